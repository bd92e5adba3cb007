# Values between R and Python. pymcp/r/encoding.py describes the form.

.tagged <- function(tag, ...) {
  c(list("$" = tag), list(...))
}

# Marks numbers to be sent as a buffer, with the type that they are to have in Python.
.numbers <- function(values, dtype = "float64") {
  structure(list(values = values, dtype = dtype), class = "pymcpNumbers")
}

.names <- function(names) {
  I(enc2utf8(replace(as.character(names), is.na(names), "NA")))
}

# Python reads the vectors where they lie. If it `mayShare` them it needs no copy, and the result
# must be kept until it has finished.
.encode <- function(value, call, mayShare = FALSE) {
  functions <- list()
  vectors <- list()
  send <- function(values, dtype) {
    if (is.list(values)) values <- unlist(values) # A saved network may have its bytes in pieces.
    shape <- if (is.null(dim(values))) length(values) else dim(values)
    if (!typeof(values) %in% c("double", "integer", "logical", "raw")) values <- as.double(values)
    put <- function() {
      type <- if (is.raw(values)) "uint8" else dtype
      .whole(call$put(rlang::obj_address(values), type, mayShare))
    }
    if (is.null(buffer <- put())) {
      values <- .subset(values, seq_along(values))
      buffer <- put()
    }
    vectors[[length(vectors) + 1]] <<- values
    .tagged("array", buffer = buffer, dtype = dtype, shape = I(if (is.raw(values)) -1 else shape))
  }
  describe <- function(value) {
    if (inherits(value, "pymcpNumbers")) {
      send(value$values, value$dtype)
    } else if (is.function(value)) {
      functions[[length(functions) + 1]] <<- value
      tag <- if (inherits(value, "pymcpReader")) "reader" else "function"
      .tagged(tag, index = length(functions))
    } else if (is.list(value)) {
      lapply(value, describe)
    } else if (is.factor(value)) {
      as.character(value)
    } else {
      value
    }
  }
  # Infinity and NA go as text, which the options refuse; as null they would mean the default.
  text <- jsonlite::toJSON(
    describe(value),
    auto_unbox = TRUE, digits = I(17), na = "string", null = "null"
  )
  list(text = as.character(text), functions = functions, vectors = vectors)
}

# Python writes straight into the new vector.
.receiveArray <- function(array, call, names = NULL) {
  shape <- as.double(unlist(array$shape))
  holder <- vector("list", 1)
  if (is.infinite(mem.maxVSize())) {
    .whole(call$allocate(rlang::obj_address(holder), array$kind, prod(shape)))
  }
  values <- if (is.null(holder[[1]])) vector(array$kind, prod(shape)) else holder[[1]]
  holder[1] <- list(NULL)
  on.exit(values <- NULL) # reticulate keeps this frame, and R copies what is held twice.
  .whole(call$take(array$buffer, rlang::obj_address(values)))
  if (array$kind == "raw") {
    return(.numbers(values, array$dtype))
  }
  if (length(shape) > 1) {
    dim(values) <- shape
    dimnames(values) <- names
  }
  values
}

.decode <- function(text, call) {
  build <- function(value) {
    if (!is.list(value)) {
      return(if (is.null(value)) NA else value)
    }
    parts <- if (!is.null(value$parts)) build(value$parts)
    switch(value[["$"]],
      array = .receiveArray(value, call),
      logical = build(value$values) != 0,
      text = {
        levels <- as.character(unlist(value$levels))
        if (is.null(value$codes)) levels else levels[build(value$codes)]
      },
      list = stats::setNames(lapply(value$values, build), unlist(value$names)),
      frame = list2DF(build(value$columns)),
      matrix = .receiveArray(value$values, call, lapply(value$names, build)),
      sparse = new("dgCMatrix",
        i = parts$i, p = parts$p, x = as.double(parts$x),
        Dim = lengths(parts[c("rows", "columns")], use.names = FALSE),
        Dimnames = list(parts$rows, parts$columns)
      ),
      network = {
        layers <- lapply(value$layers, build) # Python frees them before the scores need room.
        details <- list(
          directed = value$directed, parameters = value$parameters,
          curve = if (!is.null(value$curve)) build(value$curve), layers = layers
        )
        .withDetails(function() build(value$scores), details)
      }
    )
  }
  build(jsonlite::parse_json(text))
}

# Gives a result's fields R's kind of name.
.dotted <- function(result) {
  stats::setNames(result, chartr("_", ".", names(result)))
}
