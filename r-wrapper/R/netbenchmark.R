.wrap <- function(data, method, ...) {
  # NetBenchmark's data is never counts, and its random stream must not depend on the method.
  network <- inferNetwork(data,
    method = method, genes.in = "columns", normalize = "never", seed = 0, verbose = FALSE, ...
  )
  as.matrix(network)
}

# Gives the user's method's scores, or its error, described for Python.
.runOwnMethod <- function(method, data) {
  run <- function() {
    result <- as.matrix(method(data))
    result[is.na(result)] <- 0 # As NetBenchmark does.
    if (is.null(dimnames(result)) && all(dim(result) == ncol(data))) {
      dimnames(result) <- list(names(data), names(data))
    }
    .asNetwork(result, "float64")
  }
  tryCatch(run(), error = function(error) .tagged("failure", text = conditionMessage(error)))
}

#' Wrappers for NetBenchmark
#'
#' Name them in the `methods` of `netbenchmark()` or `netbenchmark.data()`. `consensus.wrap` is
#' pymcp's default method.
#'
#' @param data A data frame or matrix of samples by genes.
#' @param ... Further arguments of [inferNetwork()].
#' @return A named square matrix.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' dim(mcp.wrap(t(simulateExpression(n.genes = 30)$expression)))
#' @export
mcp.wrap <- function(data, ...) {
  .wrap(data, "mcp", ...)
}

#' @rdname mcp.wrap
#' @export
cmi.wrap <- function(data, ...) {
  .wrap(data, "cmi", ...)
}

#' @rdname mcp.wrap
#' @export
consensus.wrap <- function(data, ...) {
  .wrap(data, "consensus", ...)
}

.asMethods <- function(methods, frame) {
  methods <- if (is.function(methods)) list(own = methods) else as.list(methods)
  labels <- if (is.null(names(methods))) rep("", length(methods)) else names(methods)
  byName <- !nzchar(labels) & vapply(methods, .isPath, logical(1))
  labels[byName] <- unlist(methods[byName])
  if (!all(nzchar(labels)) || anyDuplicated(labels)) {
    .fail("each function or list in `methods` needs a name of its own")
  }
  lapply(stats::setNames(methods, labels), function(method) {
    if (is.list(method)) {
      method$regulators <- .geneNames(method[["regulators"]], NULL, "regulators", FALSE)
      method$known <- .asTruth(method[["known"]])
      method$candidates <- .asTruth(method[["candidates"]])
      stats::setNames(method, chartr(".", "_", names(method)))
    } else if (.isPath(method) && endsWith(method, ".wrap")) {
      get(method, envir = frame, mode = "function")
    } else {
      method
    }
  })
}

#' Compare methods by NetBenchmark's protocol
#'
#' Every method sees the same noisy subsamples, and is scored by [netbenchmarkScores()].
#'
#' @inheritParams inferNetwork
#' @inheritParams evaluateNetwork
#' @param methods Names of pymcp's methods or of NetBenchmark wrappers. In a named list, also
#'   lists of arguments for [inferNetwork()], and functions from a data frame of samples by genes
#'   to a matrix of scores. One that fails is named in a warning, and scores `NaN`.
#' @param regulators Gene names, or a file of them. Every method is then judged on only these.
#' @param n.samples,local.noise,global.noise The size of a subsample, and noise as a percentage of
#'   each gene's sd and of the mean sd. Vectors are swept.
#' @param noise.type `"normal"` or `"lognormal"`.
#' @param replicates Data sets for each setting.
#' @param ... The options of [readExpression()], and the resources of [inferNetwork()].
#' @return A list of data frames: every run's `table`, its `summary`, and paired Wilcoxon `tests`.
#'   `plotBenchmark` draws it, and returns it invisibly.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' data <- simulateExpression(n.genes = 40, n.samples = 400)
#' methods <- list("mcp", correlation = function(data) abs(cor(data)))
#' result <- benchmarkMethods(data$expression, data$truth, methods, n.samples = 60)
#' plotBenchmark(result)
#' @export
benchmarkMethods <- function(x, truth, methods = c("consensus", "mcp", "clr"), assay.type = NULL,
                             n.samples = 150, local.noise = 20, global.noise = 0,
                             noise.type = "normal", replicates = 5, top.percent = 20, seed = NULL,
                             regulators = NULL, ...) {
  arguments <- .arguments()
  arguments <- .withExpression(arguments)
  arguments$truth <- .asTruth(truth)
  arguments$methods <- if (!is.null(methods)) .asMethods(methods, parent.frame())
  arguments$seed <- .seed(seed)
  result <- .dotted(.python("benchmark", arguments))
  lapply(result, function(part) if (is.data.frame(part)) .dotted(part) else part)
}

#' @rdname benchmarkMethods
#' @param result What `benchmarkMethods` returned.
#' @param metric `"aupr"`, `"auroc"` or `"cpu.seconds"`.
#' @export
plotBenchmark <- function(result, metric = c("aupr", "auroc", "cpu.seconds")) {
  metric <- match.arg(metric)
  table <- result$table
  label <- paste0(toupper(metric), result$top.percent)
  if (metric == "cpu.seconds") label <- "CPU seconds"
  method <- factor(table$method, unique(table$method))
  colours <- grDevices::hcl.colors(nlevels(method), "Dark 3")
  settings <- table[c("n.samples", "local.noise", "global.noise")]
  swept <- Filter(function(levels) length(unique(levels)) > 1, settings)
  if (length(swept)) {
    means <- tapply(table[[metric]], list(swept[[1]], method), mean)
    margins <- c(graphics::par("mai")[1:2], 0.3, .inches(levels(method)) + 0.5)
    old <- graphics::par(mai = margins)
    on.exit(graphics::par(old))
    graphics::matplot(as.numeric(rownames(means)), means,
      type = "o", pch = 19, lty = 1, col = colours, xlab = names(swept)[1], ylab = label,
      ylim = c(0, max(means))
    )
    graphics::legend(graphics::par("usr")[2], graphics::par("usr")[4], levels(method),
      col = colours, pch = 19, bty = "n", cex = .small, xpd = NA
    )
  } else {
    graphics::boxplot(table[[metric]] ~ method, col = colours, xlab = "", ylab = label)
  }
  invisible(result)
}
