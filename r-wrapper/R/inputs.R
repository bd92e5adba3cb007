# R's objects, described for Python.

.isPath <- function(x) {
  is.character(x) && length(x) == 1 && is.null(dim(x))
}

.path <- function(x) {
  if (!is.null(x)) normalizePath(x, mustWork = FALSE)
}

.axisNames <- function(x, axis) {
  names <- dimnames(x)[[axis]]
  if (is.null(names)) as.character(seq_len(dim(x)[axis])) else names
}

.asText <- function(column) {
  text <- if (is.double(column)) sprintf("%.15g", column) else as.character(column)
  enc2utf8(ifelse(is.na(column), "", text))
}

.asTable <- function(frame) {
  .tagged("frame", columns = lapply(frame, function(column) I(.asText(column))))
}

# Gives the genes' other identifiers, which regulators may match.
.geneAnnotations <- function(x) {
  columns <- if (methods::is(x, "SummarizedExperiment")) {
    SummarizedExperiment::rowData(x)
  } else if (methods::is(x, "ExpressionSet")) {
    Biobase::fData(x)
  }
  isText <- function(column) is.character(column) || is.factor(column)
  lapply(Filter(isText, as.list(columns)), function(column) I(.asText(column)))
}

.frameAsMatrix <- function(x) {
  x <- as.data.frame(x)
  names <- NULL
  holdsNames <- function() {
    is.character(x[[1]]) || is.factor(x[[1]]) ||
      grepl("^(gene.?id|entrez.*|id|gene)$", names(x)[1], ignore.case = TRUE)
  }
  if (ncol(x) > 1 && is.integer(attr(x, "row.names")) && holdsNames()) {
    names <- .asText(x[[1]]) # A tibble has no row names.
    x <- x[-1]
  }
  numeric <- vapply(x, function(column) is.numeric(column) || is.logical(column), logical(1))
  if (!all(numeric)) {
    .fail("column '", names(x)[!numeric][1], "' is not numeric; names belong in the row names")
  }
  x <- as.matrix(x)
  if (!is.null(names)) rownames(x) <- names
  x
}

.assay <- function(x, assay.type) {
  if (methods::is(x, "ExpressionSet")) {
    names <- Biobase::assayDataElementNames(x)
    usual <- "exprs"
    get <- Biobase::assayDataElement
  } else if (methods::is(x, "SummarizedExperiment")) {
    names <- SummarizedExperiment::assayNames(x)
    usual <- if ("logcounts" %in% names) "logcounts" else 1
    get <- SummarizedExperiment::assay
  } else if (is.null(assay.type)) {
    return(x)
  } else {
    .fail("`assay.type` applies only to a SummarizedExperiment or an ExpressionSet")
  }
  if (is.character(assay.type) && !assay.type %in% names) {
    .fail("`assay.type` must be one of ", toString(sQuote(names, FALSE)))
  }
  get(x, if (is.null(assay.type)) usual else assay.type)
}

.numericMatrix <- function(x, what) {
  if (is.data.frame(x)) x <- .frameAsMatrix(x)
  if (length(dim(x)) == 2 && !methods::is(x, "sparseMatrix")) x <- as.matrix(x)
  if (!methods::is(x, "sparseMatrix") && !(is.matrix(x) && (is.numeric(x) || is.logical(x)))) {
    .fail(what, " must be a numeric matrix, or something that holds one, not ", class(x)[1])
  }
  x
}

.asValues <- function(x) {
  if (!methods::is(x, "sparseMatrix")) {
    return(.numbers(x))
  }
  for (class in c("dMatrix", "generalMatrix", "CsparseMatrix")) x <- methods::as(x, class)
  .tagged("sparse",
    x = .numbers(x@x), i = .numbers(x@i, "int32"), p = .numbers(x@p, "int32"), shape = dim(x)
  )
}

.geneNames <- function(chosen, genes, argument, positions) {
  if (is.null(chosen)) {
    return(NULL)
  }
  if (is.data.frame(chosen) && ncol(chosen) == 1) chosen <- chosen[[1]]
  if (.isPath(chosen) && !chosen %in% genes && utils::file_test("-f", chosen)) {
    return(.path(chosen))
  }
  if (is.character(chosen) || is.factor(chosen)) {
    return(.names(as.character(chosen)))
  }
  .pickedGenes(chosen, genes, argument, positions)
}

.pickedGenes <- function(chosen, genes, argument, positions) {
  isMask <- is.logical(chosen) && length(chosen) == length(genes)
  if (is.null(genes) || !(isMask || positions && is.numeric(chosen)) || anyNA(genes[chosen])) {
    .fail("`", argument, "` must be gene names, or TRUE or FALSE for each gene")
  }
  .names(genes[chosen])
}

# Turns a function's `x`, `assay.type`, `genes.in` and choices of genes into Python's arguments.
.withExpression <- function(arguments) {
  if (!is.null(arguments[["genes"]])) .fail("unused argument `genes`; in R it is `subset.row`")
  x <- arguments[["x"]]
  genes <- NULL
  if (.isPath(x)) {
    if (!is.null(arguments[["assay.type"]])) arguments$layer <- arguments[["assay.type"]]
    arguments$data <- .path(x)
  } else {
    annotations <- .geneAnnotations(x)
    x <- .numericMatrix(.assay(x, arguments[["assay.type"]]), "the expression")
    if (!is.null(arguments[["genes.in"]])) {
      if (!isTRUE(arguments$genes.in %in% c("rows", "columns"))) {
        .fail("`genes.in` must be \"rows\" or \"columns\"")
      }
      if (arguments$genes.in == "columns") {
        x <- Matrix::t(x)
        annotations <- list()
      }
      arguments$genes.in <- NULL
    }
    arguments$data <- .tagged("expression",
      values = .asValues(x), genes = .names(.axisNames(x, 1)), samples = .names(.axisNames(x, 2)),
      annotations = annotations
    )
    genes <- make.unique(.axisNames(x, 1), sep = "-")
  }
  arguments$regulators <- .geneNames(arguments[["regulators"]], genes, "regulators", FALSE)
  arguments$genes <- .geneNames(arguments[["subset.row"]], genes, "subset.row", TRUE)
  arguments[setdiff(names(arguments), c("x", "assay.type", "subset.row"))]
}

.asTruth <- function(truth) {
  if (is.null(truth) || .isPath(truth)) {
    return(.path(truth))
  }
  if (is.matrix(truth) && is.character(truth)) truth <- as.data.frame(truth)
  if (is.data.frame(truth)) {
    isWide <- ncol(truth) > 4 || is.character(attr(truth, "row.names"))
    if (!isWide || !all(vapply(truth, is.numeric, logical(1)))) {
      return(.asTable(truth))
    }
  }
  truth <- as.matrix(.numericMatrix(truth, "the truth"))
  rows <- if (is.null(rownames(truth))) .axisNames(truth, 2) else rownames(truth)
  .tagged("matrix",
    values = .numbers(truth), rows = .names(rows), columns = .names(.axisNames(truth, 2))
  )
}

# Gives the calling function's arguments, with those in its dots.
.arguments <- function(frame = parent.frame()) {
  names <- names(formals(sys.function(sys.parent())))
  own <- lapply(stats::setNames(nm = setdiff(names, "...")), get, envir = frame)
  c(own, if ("..." %in% names) eval(quote(list(...)), frame))
}
