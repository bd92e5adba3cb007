# Values between R and Python. pymcp/r/messages.py describes the form.

.pieceLength <- 2^22 # Elements. R's raw vectors and reticulate's copies stay small.

.pieces <- function(length) {
  starts <- seq(0, by = .pieceLength, length.out = ceiling(length / .pieceLength))
  lapply(starts, function(start) c(start, min(start + .pieceLength, length)))
}

.tagged <- function(tag, ...) {
  c(list("$" = tag), list(...))
}

# Marks numbers to be sent as a buffer. Whole and logical ones become doubles first, as Python
# would take their NA for a number.
.numbers <- function(values, dtype = "float64") {
  structure(list(values = values, dtype = dtype), class = "pymcpNumbers")
}

.names <- function(names) {
  I(enc2utf8(ifelse(is.na(names), "NA", as.character(names))))
}

.sendNumbers <- function(numbers, call) {
  buffer <- call$new_buffer()
  values <- numbers$values
  if (is.list(values)) { # Raw pieces, as they came from Python.
    lapply(values, call$put)
    return(.tagged("array", buffer = buffer, dtype = numbers$dtype, shape = I(-1)))
  }
  convert <- if (numbers$dtype == "int32") as.integer else as.double
  for (piece in .pieces(length(values))) {
    part <- if (diff(piece) == length(values)) values else values[(piece[1] + 1):piece[2]]
    call$put(writeBin(convert(part), raw()))
  }
  shape <- if (is.null(dim(values))) length(values) else dim(values)
  .tagged("array", buffer = buffer, dtype = numbers$dtype, shape = I(shape))
}

.encode <- function(value, call) {
  functions <- list()
  describe <- function(value) {
    if (inherits(value, "pymcpNumbers")) {
      .sendNumbers(value, call)
    } else if (is.function(value)) {
      functions[[length(functions) + 1]] <<- value
      .tagged("function", index = length(functions))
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
  list(text = as.character(text), functions = functions)
}

.receiveArray <- function(array, call) {
  shape <- unlist(array$shape)
  pieces <- lapply(.pieces(prod(shape)), function(piece) {
    bytes <- call$take(array$buffer, array$kind, piece[1], piece[2])
    if (array$kind == "raw") bytes else readBin(bytes, array$kind, piece[2] - piece[1])
  })
  if (array$kind == "raw") {
    return(.numbers(pieces, array$dtype))
  }
  values <- if (length(pieces)) unlist(pieces) else vector(array$kind)
  if (length(shape) > 1) dim(values) <- shape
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
      text = as.character(unlist(value$levels))[build(value$codes)],
      list = stats::setNames(lapply(value$values, build), unlist(value$names)),
      frame = list2DF(build(value$columns)),
      matrix = structure(parts$values, dimnames = list(parts$rows, parts$columns)),
      sparse = Matrix::sparseMatrix(
        i = parts$i, p = parts$p, x = parts$x, index1 = FALSE,
        dims = lengths(parts[c("rows", "columns")], use.names = FALSE),
        dimnames = list(parts$rows, parts$columns)
      ),
      network = {
        scores <- build(value$scores)
        details <- list(
          dimnames = dimnames(scores), directed = value$directed, parameters = value$parameters,
          curve = if (!is.null(value$curve)) build(value$curve),
          layers = lapply(value$layers, build)
        )
        attr(scores, "pymcp") <- structure(details, class = "pymcpDetails")
        scores
      }
    )
  }
  build(jsonlite::parse_json(text))
}

# Gives a result's fields R's kind of name.
.dotted <- function(result) {
  stats::setNames(result, chartr("_", ".", names(result)))
}
