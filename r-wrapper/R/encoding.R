# Values between R and Python. pymcp/r/encoding.py describes the form.

.pieceLength <- 2^17 # Doubles. R's raw vectors and reticulate's copies stay in the cache.

# Cuts `count` things into pieces, each given as the number before it and its last.
.pieces <- function(count, size = .pieceLength) {
  starts <- seq(0, by = size, length.out = ceiling(count / size))
  lapply(starts, function(start) c(start, min(start + size, count)))
}

# R would let the spent pieces of a large matrix pile up to about its own size.
.dropSpent <- function(pieceNumber) {
  if (pieceNumber %% 16 == 0) gc(full = FALSE)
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
  values <- numbers$values
  if (is.list(values)) { # Raw pieces, as they came from Python.
    buffer <- call$new_buffer(sum(as.double(lengths(values))), "uint8")
    for (piece in values) call$put(piece, "raw")
    return(.tagged("array", buffer = buffer, dtype = numbers$dtype, shape = I(-1)))
  }
  buffer <- call$new_buffer(length(values), numbers$dtype)
  kind <- if (numbers$dtype == "int32") "integer" else "double"
  pieces <- .pieces(length(values))
  for (number in seq_along(pieces)) {
    part <- values[(pieces[[number]][1] + 1):pieces[[number]][2]]
    call$put(writeBin(as.vector(part, kind), raw()), kind)
    .dropSpent(number)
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

.readNumbers <- function(bytes, kind) {
  connection <- rawConnection(bytes) # readBin() is ten times slower on the bytes themselves.
  on.exit(close(connection))
  readBin(connection, kind, length(bytes) / if (kind == "double") 8 else 4)
}

.receiveArray <- function(array, call, names = NULL) {
  shape <- unlist(array$shape)
  height <- if (length(shape) > 1) shape[1] else 1
  take <- function(piece) call$take(array$buffer, array$kind, piece[1], piece[2])
  if (array$kind == "raw") {
    return(.numbers(lapply(.pieces(shape, 8 * .pieceLength), take), array$dtype))
  }
  pieces <- .pieces(shape[length(shape)], ceiling(.pieceLength / max(height, 1)))
  values <- matrix(vector(array$kind, 1), height, shape[length(shape)], dimnames = names)
  for (number in seq_along(pieces)) {
    piece <- pieces[[number]]
    values[, (piece[1] + 1):piece[2]] <- .readNumbers(take(piece), array$kind)
    .dropSpent(number)
  }
  if (length(shape) == 1) dim(values) <- NULL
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
      text = as.character(unlist(value$levels))[build(value$codes)],
      list = stats::setNames(lapply(value$values, build), unlist(value$names)),
      frame = list2DF(build(value$columns)),
      matrix = .receiveArray(value$values, call, lapply(value$names, build)),
      sparse = Matrix::sparseMatrix(
        i = parts$i, p = parts$p, x = parts$x, index1 = FALSE,
        dims = lengths(parts[c("rows", "columns")], use.names = FALSE),
        dimnames = list(parts$rows, parts$columns)
      ),
      network = {
        layers <- lapply(value$layers, build) # Python frees them before the scores need room.
        scores <- build(value$scores)
        details <- list(
          whole = dimnames(scores), directed = value$directed, parameters = value$parameters,
          curve = if (!is.null(value$curve)) build(value$curve), layers = layers
        )
        .withDetails(scores, details)
      }
    )
  }
  build(jsonlite::parse_json(text))
}

# Gives a result's fields R's kind of name.
.dotted <- function(result) {
  stats::setNames(result, chartr("_", ".", names(result)))
}
