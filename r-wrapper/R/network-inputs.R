# R's networks, described for Python.

.details <- function(network) {
  details <- attr(network, "pymcp")
  # After a transposition or renaming, they no longer describe this matrix.
  if (identical(details$dimnames, dimnames(network))) details
}

.asNetwork <- function(network, dtype = "float32") {
  if (.isPath(network)) {
    return(.path(network))
  }
  if (is.data.frame(network) && ncol(network) > 1 && !is.numeric(network[[2]])) {
    return(.asTable(network))
  }
  details <- .details(network)
  network <- as.matrix(.numericMatrix(network, "a network"))
  rows <- if (is.null(rownames(network))) .axisNames(network, 2) else rownames(network)
  columns <- if (is.null(colnames(network))) .axisNames(network, 1) else colnames(network)
  if (length(rows) != nrow(network) || length(columns) != ncol(network)) {
    .fail("a network that isn't square needs gene names on its rows and columns")
  }
  described <- .tagged("network",
    scores = .numbers(network, dtype), rows = .names(rows), columns = .names(columns)
  )
  if (!is.null(details)) {
    layers <- stats::setNames(details$layers, as.character(names(details$layers)))
    described <- c(described, details[c("directed", "parameters")], list(layers = layers))
    if (!is.null(details$curve)) described$curve <- .numbers(details$curve)
  }
  described
}
