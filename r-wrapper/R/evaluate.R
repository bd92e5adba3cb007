#' Score a network against known edges
#'
#' Genes are matched by name, and self-pairs are never scored. `netbenchmarkScores` gives
#' NetBenchmark's AUPR20 and AUROC20.
#'
#' @param network A matrix of scores, a data frame of edges, or the path of either.
#' @param truth A data frame of regulator, target and any label (0 for a known non-edge), a matrix
#'   with regulators in rows, or the path of either.
#' @param directed Score ordered pairs. By default a symmetric network is scored on unordered ones.
#' @param pairs `"listed"`, `"all"`, or `"regulators"` (those with a true edge, by the targets of
#'   one). `"auto"` is the first if the truth lists negatives, else the second for a square network
#'   and the third for any other.
#' @param regulators Score only these rows.
#' @param exclude Pairs to leave out, such as those that a fit has seen.
#' @param top,min.weight,fdr Select the edges for `tpr`, `fpr`, `ppv` and `accuracy`.
#' @return `evaluateNetwork`: a list with `auprc`, `auroc`, `early.precision`, the random
#'   `baseline`, what was scored, and the curves. `netbenchmarkScores`: `aupr` and `auroc`.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' data <- simulateExpression(n.genes = 50, n.samples = 200)
#' evaluateNetwork(inferNetwork(data$expression), data$truth)$auprc
#' @export
evaluateNetwork <- function(network, truth, directed = NULL, pairs = "auto", regulators = NULL,
                            exclude = NULL, top = NULL, min.weight = NULL, fdr = NULL) {
  arguments <- .arguments()
  arguments$network <- .asNetwork(network, "float64") # Rounding the scores would add ties.
  arguments$truth <- .asTruth(truth)
  arguments$exclude <- .asTruth(exclude)
  arguments$regulators <- .geneNames(regulators, rownames(network), "regulators", FALSE)
  .dotted(.python("evaluate", arguments))
}

#' @rdname evaluateNetwork
#' @param top.percent The percentage of pairs to score.
#' @export
netbenchmarkScores <- function(network, truth, top.percent = 20) {
  arguments <- list(network = .asNetwork(network, "float64"), truth = .asTruth(truth))
  unlist(.python("netbenchmark_scores", c(arguments, list(top.percent = top.percent))))
}

#' Simulate expression with its true network
#'
#' @inheritParams inferNetwork
#' @param n.genes The size of the random scale-free network.
#' @param n.samples By default one more than there are genes.
#' @param topology Edges to use instead, in any form that [evaluateNetwork()] takes as truth.
#' @param perturbation `"multifactorial"` or `"knockout"`.
#' @param noise The sd of the log-normal measurement error.
#' @return A list of `expression` (genes by samples), `truth` and `regulators`.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' set.seed(1)
#' dim(simulateExpression(n.genes = 30, n.samples = 100)$expression)
#' @export
simulateExpression <- function(n.genes = 100, n.samples = NULL, topology = NULL,
                               perturbation = "multifactorial", noise = 0.1, seed = NULL) {
  arguments <- .arguments()
  arguments$topology <- .asTruth(topology)
  arguments$seed <- .seed(seed)
  .python("simulate", arguments)
}
