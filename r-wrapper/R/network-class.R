#' The matrix that holds a network
#'
#' A network is a named numeric matrix of regulators by targets: a `dgCMatrix` if it holds only
#' some edges, and otherwise an ordinary one. It also carries each pair's direct weight,
#' correlation and false discovery rate, for [networkEdges()]. It prints as a summary.
#'
#' Subsetting keeps all of that. Changing the scores or the names leaves only the scores, and so
#' does `as.matrix()`.
#'
#' @param x,object,e1,e2 Networks.
#' @aliases [,pymcpSparseNetwork,index,index,logical-method
#' @aliases [,pymcpSparseNetwork,index,index,missing-method
#' @aliases [,pymcpSparseNetwork,index,missing,logical-method
#' @aliases [,pymcpSparseNetwork,index,missing,missing-method
#' @aliases [,pymcpSparseNetwork,missing,index,logical-method
#' @aliases [,pymcpSparseNetwork,missing,index,missing-method
#' @aliases [,pymcpSparseNetwork,missing,missing,logical-method
#' @aliases [,pymcpSparseNetwork,missing,missing,missing-method
#' @param ... As for any matrix.
#' @return A network, or a plain matrix.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' network <- inferNetwork(simulateExpression(n.genes = 30)$expression)
#' network
#' networkEdges(network[c("G1", "G2"), ], top = 3)
#' @name pymcpNetwork
#' @aliases pymcpSparseNetwork-class
#' @import methods
#' @importClassesFrom Matrix dgCMatrix index
NULL

setOldClass(c("pymcpNetwork", "matrix"))

#' @exportClass pymcpSparseNetwork
setClass("pymcpSparseNetwork", contains = "dgCMatrix", slots = c(pymcp = "ANY"))

.columnSums <- function(scores) {
  if (isS4(scores)) {
    return(unname(Matrix::colSums(scores)))
  }
  .colSums(scores, nrow(scores), ncol(scores))
}

# Many functions change a matrix and keep its attributes. The sums show when that has happened.
# The scores are made here, since R would copy an argument to give it attributes.
.withDetails <- function(makeScores, details) {
  scores <- makeScores()
  if (is.null(details$whole)) details$whole <- dimnames(scores)
  details$dimnames <- dimnames(scores)
  details$sums <- .columnSums(scores)
  if (isS4(scores)) {
    return(new("pymcpSparseNetwork", as(scores, "CsparseMatrix"), pymcp = details))
  }
  attr(scores, "pymcp") <- details
  class(scores) <- c("pymcpNetwork", "matrix", "array")
  scores
}

.details <- function(network) {
  details <- attr(network, "pymcp")
  if (is.null(details) || !identical(details$dimnames, dimnames(network))) {
    return(NULL)
  }
  # Another processor may add up the same numbers a little differently.
  changes <- abs(.columnSums(network) - details$sums)
  if (isTRUE(all(changes <= 1e-10 * abs(details$sums)))) details
}

.subsetOf <- function(network, scores) {
  isNetwork <- length(dim(scores)) == 2 && all(dim(scores) > 0)
  details <- if (isNetwork && (is.matrix(scores) || is(scores, "dgCMatrix"))) .details(network)
  if (is.null(details)) scores else .withDetails(function() scores, details)
}

.summarise <- function(network) {
  details <- .details(network)
  parameters <- if (is.null(details)) list() else .parameters(details)
  count <- function(number) format(number, big.mark = ",")
  cat(
    "A ", parameters$method, if (!is.null(parameters$method)) " ", "network of ",
    count(nrow(network)), " x ", count(ncol(network)), " genes",
    if (!is.null(parameters$n.samples)) c(", from ", count(parameters$n.samples), " samples"),
    if (isS4(network)) c("; sparse, with ", count(length(network@x)), " scores"), "\n",
    sep = ""
  )
  corner <- network[seq_len(min(nrow(network), 5)), seq_len(min(ncol(network), 6)), drop = FALSE]
  print(signif(as.matrix(corner), 3))
  cat("See networkEdges() for its edges, and networkParameters() for how it was made.\n")
  invisible(network)
}

#' @rdname pymcpNetwork
#' @export
print.pymcpNetwork <- function(x, ...) {
  .summarise(x)
}

#' @rdname pymcpNetwork
#' @export
as.matrix.pymcpNetwork <- function(x, ...) {
  attr(x, "pymcp") <- NULL
  unclass(x)
}

#' @rdname pymcpNetwork
#' @export
`[.pymcpNetwork` <- function(x, ...) {
  .subsetOf(x, NextMethod())
}

#' @rdname pymcpNetwork
#' @export
Ops.pymcpNetwork <- function(e1, e2) {
  if (inherits(e1, "pymcpNetwork")) e1 <- as.matrix(e1)
  if (!missing(e2) && inherits(e2, "pymcpNetwork")) e2 <- as.matrix(e2)
  NextMethod()
}

#' @rdname pymcpNetwork
#' @export
setMethod("show", "pymcpSparseNetwork", function(object) .summarise(object))

.subsetSparse <- function(x, i, j, ..., drop = TRUE) {
  plain <- as(x, "dgCMatrix")
  if (nargs() == 2) {
    return(plain[i])
  }
  rows <- if (missing(i)) seq_len(nrow(x)) else i
  columns <- if (missing(j)) seq_len(ncol(x)) else j
  .subsetOf(x, plain[rows, columns, drop = drop])
}

# Matrix has a method for each of these, which would win over one for any arguments.
#' @exportMethod [
local({
  for (i in c("index", "missing")) {
    for (j in c("index", "missing")) {
      for (drop in c("logical", "missing")) {
        setMethod("[", c("pymcpSparseNetwork", i, j, drop), .subsetSparse, where = topenv())
      }
    }
  }
})
