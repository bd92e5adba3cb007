# R's networks, described for Python.

.asNetwork <- function(network, dtype = "float32") {
  if (.isPath(network)) {
    return(.path(network))
  }
  if (is.data.frame(network) && ncol(network) > 1 && !is.numeric(network[[2]])) {
    return(.asTable(network))
  }
  details <- .details(network)
  network <- .numericMatrix(network, "a network")
  rows <- if (is.null(rownames(network))) .axisNames(network, 2) else rownames(network)
  columns <- if (is.null(colnames(network))) .axisNames(network, 1) else colnames(network)
  if (length(rows) != nrow(network) || length(columns) != ncol(network)) {
    .fail("a network that isn't square needs gene names on its rows and columns")
  }
  isSparse <- methods::is(network, "sparseMatrix")
  described <- .tagged("network",
    scores = if (isSparse) .asValues(network) else .numbers(network, dtype),
    rows = .names(rows), columns = .names(columns)
  )
  if (!is.null(details)) {
    whole <- if (is.null(details$whole)) details$dimnames else details$whole
    described$details <- list(
      sources = .names(whole[[1]]), targets = .names(whole[[2]]), directed = details$directed,
      parameters = details$parameters,
      layers = stats::setNames(details$layers, as.character(names(details$layers))),
      curve = if (!is.null(details$curve)) .numbers(details$curve)
    )
  }
  described
}
