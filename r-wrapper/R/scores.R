.fromWeights <- function(name, arguments) {
  arguments[[1]] <- .asNetwork(arguments[[1]])
  arguments$known <- .asTruth(arguments[["known"]])
  if (!is.null(arguments[["known"]])) arguments$seed <- .seed(arguments[["seed"]])
  for (choice in intersect(c("regulators", "genes"), names(arguments))) {
    arguments[[choice]] <- .geneNames(arguments[[choice]], NULL, choice, FALSE)
  }
  .python(name, arguments)
}

#' Scores from a matrix of weights
#'
#' * `pathCapacity`: each pair's largest bottleneck weight among paths of a given length.
#' * `mcpScores`: the pair's weight over that capacity.
#' * `ensembleScores`: the weight over a mixture of itself and the capacities.
#' * `stoufferScores`, `clrScores`: z-scores within the pair's row and column, combined.
#' * `dpiScores`: the weights that no path of length 2 beats (ARACNE).
#' * `mrnetScores`: relevance less redundancy (MRNET).
#'
#' @param mi,network A square matrix, one of regulators by genes with names, or the path of a file.
#'   All but `stoufferScores` drop its signs.
#' @param path.length The steps of the indirect paths, from 2 to 1,000.
#' @param coefficients For the direct weight and each path length; they sum to 1. Equal by default.
#' @param stouffer Whether to apply `stoufferScores` to the ensemble.
#' @param tolerance Keep weights that fall short by up to this share.
#' @param ... The resources of [inferNetwork()].
#' @return A named numeric matrix.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' mi <- mutualInfo(simulateExpression(n.genes = 30)$expression)
#' networkEdges(mcpScores(mi, path.length = 4), top = 5)
#' @export
mcpScores <- function(mi, path.length = 4, ...) {
  arguments <- .arguments()
  .fromWeights("mcp", arguments)
}

#' @rdname mcpScores
#' @export
pathCapacity <- function(mi, path.length = 4, ...) {
  arguments <- .arguments()
  .fromWeights("path_capacity", arguments)
}

#' @rdname mcpScores
#' @export
ensembleScores <- function(mi, coefficients = NULL, stouffer = FALSE, path.length = 4, ...) {
  arguments <- .arguments()
  .fromWeights("ensemble", arguments)
}

#' @rdname mcpScores
#' @export
stoufferScores <- function(network, ...) {
  .fromWeights("stouffer", list(network = network, ...))
}

#' @rdname mcpScores
#' @export
clrScores <- function(mi, ...) {
  .fromWeights("clr", list(mi = mi, ...))
}

#' @rdname mcpScores
#' @export
dpiScores <- function(mi, tolerance = 0, ...) {
  arguments <- .arguments()
  .fromWeights("dpi", arguments)
}

#' @rdname mcpScores
#' @export
mrnetScores <- function(mi, ...) {
  .fromWeights("mrnet", list(mi = mi, ...))
}

#' Fit an ensemble on known edges
#'
#' `fitEnsemble` finds the coefficients of [ensembleScores()] with the best AUPRC on known pairs.
#' `mcpFamily` gives the MCPNet paper's R2, R3, R4, M4 and M4Z from one pass.
#'
#' @inheritParams mcpScores
#' @inheritParams inferNetwork
#' @param mi A matrix of weights, as for [mcpScores()].
#' @param known Known edges, in any form that [evaluateNetwork()] takes as truth.
#' @param path.length,step The longest path and the grid's step.
#' @param pairs Which pairs are negatives; see [evaluateNetwork()].
#' @param folds The folds of the cross-validation.
#' @return `fitEnsemble`: a list of `coefficients`, `network`, every point of the `grid`,
#'   `training.auprc`, and `cv.auprc`, which is the figure to report. `mcpFamily`: a list of
#'   matrices.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' data <- simulateExpression(n.genes = 50, n.samples = 200)
#' fitEnsemble(mutualInfo(data$expression), data$truth)$cv.auprc
#' @export
fitEnsemble <- function(mi, known, stouffer = FALSE, path.length = 4, step = 0.1, pairs = "auto",
                        folds = 5, seed = NULL, ...) {
  arguments <- .arguments()
  fit <- .dotted(.fromWeights("fit_ensemble", arguments))
  fit$grid <- .dotted(fit$grid)
  fit
}

#' @rdname fitEnsemble
#' @export
mcpFamily <- function(mi, known = NULL, coefficients = NULL, path.length = 4, step = 0.1,
                      pairs = "auto", folds = 5, seed = NULL, ...) {
  arguments <- .arguments()
  .fromWeights("mcp_family", arguments)
}
