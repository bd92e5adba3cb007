.withInference <- function(arguments) {
  arguments <- .withExpression(.withSamples(arguments))
  arguments$known <- .asTruth(arguments[["known"]])
  arguments$candidates <- .asTruth(arguments[["candidates"]])
  arguments$checkpoint <- .path(arguments[["checkpoint"]])
  # A resumed run must have the seed of the one that it resumes.
  if (is.null(arguments[["checkpoint"]])) arguments$seed <- .seed(arguments[["seed"]])
  arguments
}

#' Infer a gene network
#'
#' `inferNetwork` returns every pair's score. `inferEdges` returns the best edges without bringing
#' the matrix into R. `inferByGroup` infers one network for each cell type or condition. `dryRun`
#' only checks the input and estimates the cost.
#'
#' Naming an argument that the method doesn't use is an error.
#'
#' @param x Expression with genes in rows: a matrix, data frame, sparse matrix,
#'   `SummarizedExperiment`, `SingleCellExperiment`, `ExpressionSet`, `DGEList` or Seurat object, or
#'   the path of a file. A `DelayedMatrix`, such as an `HDF5Array`, is read in blocks, also as an
#'   assay. It may be larger than memory, given room for a copy in `TMPDIR`.
#' @param assay.type The assay to use; by default `"logcounts"` if there is one, else the first.
#'   For Seurat an assay, a layer or both, as in `"RNA/counts"`; by default the active assay's data.
#' @param method `"consensus"`, `"mcp"`, `"ensemble"`, `"cmi"`, `"mi"`, `"clr"`,
#'   `"aracne"` or `"mrnet"`.
#' @param regulators Gene names, or a file of them. The network is then regulators by genes.
#' @param subset.row The genes to keep, once counts have been normalised over all genes. Any
#'   `regulators` are kept too.
#' @param exclude Genes to leave out then, even if they are regulators: ribosomal ones, say.
#' @param covariates Batches and continuous variables to condition on, for one pooled network: a
#'   formula such as `~ batch + age`, names of columns of the samples' annotation, a data frame
#'   with a row for each sample, or its file.
#' @param normalize `"auto"` recognises the unit, normalises, conditions on depth and leaves out
#'   failed samples; `"always"` takes the values for counts; `"never"` leaves values and samples as
#'   they are.
#' @param input.unit `"counts"`, `"linear"` (TPM or CPM without a logarithm), `"log"`, `"scaled"`
#'   or `"residuals"`, where it is not to be guessed.
#' @param size.factors A factor for each sample, by which counts are divided. By default those of a
#'   `DESeqDataSet` or `DGEList`, and else estimated.
#' @param min.detected Genes that are non-zero in fewer samples score 0. Default: 10, or a tenth of
#'   the samples if that is less. With 0, edges that rest on few cells don't sink either.
#' @param estimator,bins,spline.order See [mutualInfo()].
#' @param path.length,coefficients,stouffer,tolerance See [mcpScores()].
#' @param known Known edges, with any signs or weights, in any form that [evaluateNetwork()] takes
#'   as truth. `"consensus"` learns each regulator's targets from them, and scores each as if it had
#'   been hidden. The edge table flags them in the column `known`.
#' @param pairs,folds,step With `known`; see [fitEnsemble()].
#' @param candidates The only pairs that can be edges, in the same forms.
#' @param order,threshold,sweep,max.tests See [cmiNetwork()].
#' @param fdr Give edges a false discovery rate, as `"consensus"` always does, and list only those
#'   at or below this one.
#' @param stability,stability.top Rerun on this many halves of the samples, and give each pair the
#'   share of runs that had it among the `stability.top` best (default: twice the genes).
#' @param top,top.per.regulator,min.weight Keep only the edges that [networkEdges()] would list.
#'   The matrix is then sparse.
#' @param seed By default drawn from R's generator, so that [set.seed()] governs it.
#' @param checkpoint A folder for finished work. The same call resumes from it.
#' @param ... For `inferNetwork`, the options of [readExpression()], and the resources: `threads`,
#'   `memory` (such as `"16G"`), `device` (`"cpu"` or `"cuda"`) and `verbose`. For the others, the
#'   arguments of `inferNetwork`.
#' @return `inferNetwork`: a [pymcpNetwork], which is a named numeric matrix of regulators by
#'   targets. `inferEdges`: a data frame. `inferByGroup`: a named list of
#'   matrices. `dryRun`: a list of `memory` and `disk` in bytes, and `seconds`.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' data <- simulateExpression(n.genes = 50, n.samples = 200)
#' network <- inferNetwork(data$expression, regulators = data$regulators)
#' networkEdges(network, top = 5)
#' @export
inferNetwork <- function(x, assay.type = NULL, method = "consensus", regulators = NULL,
                         subset.row = NULL, normalize = "auto", min.detected = NULL,
                         estimator = "adaptive", bins = 10, spline.order = 3, path.length = 4,
                         coefficients = NULL, stouffer = FALSE, known = NULL, pairs = "auto",
                         folds = 5, step = 0.1, order = 1, threshold = "auto", sweep = "stable",
                         max.tests = 2e11, tolerance = 0, fdr = NULL, stability = NULL,
                         stability.top = NULL, seed = NULL, checkpoint = NULL, top = NULL,
                         top.per.regulator = NULL, min.weight = NULL, covariates = NULL,
                         input.unit = NULL, size.factors = NULL, candidates = NULL, exclude = NULL,
                         ...) {
  arguments <- .arguments()
  .python("infer", .withInference(arguments))
}

#' @rdname inferNetwork
#' @export
inferEdges <- function(x, ...) {
  .python("infer_edges", .withInference(list(x = x, ...)))
}

#' @rdname inferNetwork
#' @param groupby A label for each sample, matched by name if it has names; or the name of a
#'   column of the samples' annotation.
#' @export
inferByGroup <- function(x, groupby, ...) {
  groupby <- .asLabels(groupby, .sampleAnnotation(x), .isPath(x), "groupby")
  .python("infer_by_group", c(.withInference(list(x = x, ...)), list(groupby = groupby)))
}

#' @rdname inferNetwork
#' @export
dryRun <- function(x, ...) {
  .python("dry_run", .withInference(list(x = x, ...)))
}

#' Mutual information between genes
#'
#' The values are used just as they are: nothing is normalised.
#'
#' @inheritParams inferNetwork
#' @param estimator `"adaptive"` or `"bspline"`, in bits; `"pearson"` or `"spearman"`,
#'   as Gaussian mutual information in nats.
#' @param bins,spline.order For B-splines.
#' @param ... The options of [readExpression()], and the resources of [inferNetwork()].
#' @return A named numeric matrix.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' mi <- mutualInfo(simulateExpression(n.genes = 30)$expression, estimator = "spearman")
#' @export
mutualInfo <- function(x, assay.type = NULL, estimator = "adaptive", regulators = NULL, bins = 10,
                       spline.order = 3, ...) {
  arguments <- .arguments()
  .python("mutual_info", .withExpression(arguments))
}

#' A network by conditional mutual information
#'
#' Keeps the pairs whose Gaussian mutual information, given common neighbours, stays above a
#' threshold (PCA-CMI and CMIP).
#'
#' @inheritParams mutualInfo
#' @param order The most genes to condition on.
#' @param threshold In nats, or `"auto"`.
#' @param sweep `"stable"` doesn't depend on the order of the genes; `"sequential"`
#'   reproduces the original.
#' @param max.tests Refuse an order above 1 that needs more tests.
#' @return A matrix of every pair's last value. [networkEdges()] lists the pairs that remain.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' networkEdges(cmiNetwork(simulateExpression(n.genes = 30)$expression), top = 5)
#' @export
cmiNetwork <- function(x, assay.type = NULL, order = 1, threshold = "auto", sweep = "stable",
                       regulators = NULL, max.tests = 2e11, ...) {
  arguments <- .arguments()
  .python("cmi_network", .withExpression(arguments))
}
