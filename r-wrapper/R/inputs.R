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
.geneAnnotations <- function(x, arguments, genes) {
  columns <- if (.isSeurat(x)) {
    .seuratGenes(x, arguments[["assay.type"]], genes)
  } else if (methods::is(x, "SummarizedExperiment")) {
    SummarizedExperiment::rowData(x)
  } else if (methods::is(x, "ExpressionSet")) {
    Biobase::fData(x)
  }
  isText <- function(column) is.character(column) || is.factor(column)
  columns <- as.list(columns)
  isWanted <- vapply(columns, isText, logical(1)) | names(columns) %in% arguments[["gene.names"]]
  lapply(columns[isWanted], function(column) I(.asText(column)))
}

# Python decides which columns hold names, annotation and values, as it does for a file.
.asLoadedTable <- function(x) {
  x <- as.data.frame(x, optional = TRUE)
  rows <- if (.row_names_info(x) > 0) I(attr(x, "row.names"))
  if (is.character(rows)) rows <- .names(rows)
  if (any(lengths(x) != nrow(x))) x <- data.frame(as.list(x), check.names = FALSE) # Has matrices.
  isNumeric <- vapply(x, function(column) is.numeric(column) || all(is.na(column)), logical(1))
  numbers <- matrix(vapply(x[isNumeric], as.double, double(nrow(x))), nrow(x), sum(isNumeric))
  .tagged("table",
    headings = .names(names(x)), rows = rows,
    numbers = .numbers(numbers), numeric = I(unname(which(isNumeric)) - 1),
    text = unname(lapply(x[!isNumeric], function(column) I(.asText(column)))),
    textual = I(unname(which(!isNumeric)) - 1)
  )
}

.assay <- function(x, assay.type) {
  if (.isSeurat(x)) {
    return(.seuratValues(x, assay.type))
  } else if (inherits(x, "DGEList")) {
    return(x$counts)
  } else if (methods::is(x, "ExpressionSet")) {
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
    .fail("`assay.type` applies only to a SummarizedExperiment, ExpressionSet or Seurat object")
  }
  if (is.character(assay.type) && !assay.type %in% names) {
    .fail("`assay.type` must be one of ", toString(sQuote(names, FALSE)))
  }
  get(x, if (is.null(assay.type)) usual else assay.type)
}

# For tables with genes on both axes. A tibble has no row names, so its first column holds them.
.frameAsMatrix <- function(x) {
  x <- as.data.frame(x)
  hasNames <- ncol(x) > 1 && (!is.numeric(x[[1]]) && !is.logical(x[[1]]) ||
    grepl("^(gene.?id|entrez.*|id|gene)$", names(x)[1], ignore.case = TRUE))
  if (!hasNames || is.character(attr(x, "row.names"))) {
    return(as.matrix(x))
  }
  values <- as.matrix(x[-1])
  rownames(values) <- .asText(x[[1]])
  values
}

.numericMatrix <- function(x, what) {
  if (is.data.frame(x)) x <- .frameAsMatrix(x)
  if (methods::is(x, "DelayedArray") && DelayedArray::is_sparse(x)) {
    x <- methods::as(x, "dgCMatrix")
  }
  isPlain <- is.matrix(x) && (!is.object(x) || inherits(x, "pymcpNetwork")) # Needs no copy.
  if (!isPlain && length(dim(x)) == 2 && !methods::is(x, "sparseMatrix")) x <- as.matrix(x)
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
  if (.isPath(chosen) && utils::file_test("-f", chosen) && !chosen %in% genes) {
    return(.path(chosen))
  }
  if (is.character(chosen) || is.factor(chosen)) {
    return(.names(as.character(chosen)))
  }
  .pickedGenes(chosen, genes, argument, positions)
}

# Names are matched as regulators are, but a mask or positions mean exactly those rows.
.geneChoice <- function(chosen, genes, argument) {
  names <- .geneNames(chosen, genes, argument, TRUE)
  if (is.logical(chosen) || is.numeric(chosen)) .tagged("mask", genes = names) else names
}

.pickedGenes <- function(chosen, genes, argument, positions) {
  isMask <- is.logical(chosen) && length(chosen) == length(genes)
  if (is.null(genes) || !(isMask || positions && is.numeric(chosen)) || anyNA(genes[chosen])) {
    .fail("`", argument, "` must be gene names, or TRUE or FALSE for each gene")
  }
  .names(genes[chosen])
}

.asExpression <- function(x, arguments, inTiles) {
  values <- .assay(x, arguments[["assay.type"]])
  inTiles <- inTiles && .isDelayed(values)
  if (!inTiles) values <- .numericMatrix(values, "the expression")
  annotations <- .geneAnnotations(x, arguments, rownames(values))
  genes.in <- arguments[["genes.in"]]
  if (!is.null(genes.in) && !isTRUE(genes.in %in% c("rows", "columns"))) {
    .fail("`genes.in` must be \"rows\" or \"columns\"")
  }
  if (identical(genes.in, "columns")) {
    values <- if (inTiles) DelayedArray::aperm(values) else Matrix::t(values)
    annotations <- list()
  }
  described <- .tagged("expression",
    annotations = annotations, plain = is.matrix(x),
    genes = .names(.axisNames(values, 1)), samples = .names(.axisNames(values, 2))
  )
  c(described, if (inTiles) list(tiles = .asTiles(values)) else list(values = .asValues(values)))
}

# Gives Python's `data`, and the options for reading it, for a function's `x`.
.withData <- function(arguments, inTiles = TRUE) {
  x <- arguments[["x"]]
  for (name in intersect(c("genes.file", "samples.file"), names(arguments))) {
    arguments[[name]] <- .path(arguments[[name]])
  }
  if (.isPath(x)) {
    if (!is.null(arguments[["assay.type"]])) arguments$layer <- arguments[["assay.type"]]
    arguments$data <- .path(x)
  } else if (is.data.frame(x) || methods::is(x, "DataFrame")) {
    arguments$data <- .asLoadedTable(.assay(x, arguments[["assay.type"]]))
  } else {
    arguments$data <- .asExpression(x, arguments, inTiles)
    arguments$genes.in <- NULL
  }
  arguments[setdiff(names(arguments), c("x", "assay.type"))]
}

# Gives the name of each gene of an object, as Python will have it; or NULL where that is unclear.
.namesOfGenes <- function(arguments) {
  data <- arguments[["data"]]
  if (!is.list(data)) {
    return(NULL)
  }
  if (data[["$"]] == "expression" && is.null(arguments[["gene.names"]])) {
    return(make.unique(unclass(data$genes), sep = "-"))
  }
  reading <- arguments[intersect(c("data", "genes.in", "gene.names", "samples"), names(arguments))]
  if (data[["$"]] == "expression") { # Its values have no bearing on the names.
    reading$data$tiles <- NULL
    reading$data$values <- NULL
    shape <- lengths(data[c("genes", "samples")], use.names = FALSE)
    reading$data$values <- .asValues(Matrix::sparseMatrix(integer(), integer(), dims = shape))
  }
  read <- function() .python("read_expression", c(reading, missing = "impute"))
  genes <- rownames(suppressMessages(suppressWarnings(read())))
  # Positions count the rows of `x`, so none may have been left out.
  given <- if (data[["$"]] == "table") nrow(data$numbers$values) else length(data$genes)
  if (length(genes) == given || identical(arguments[["genes.in"]], "columns")) genes
}

# Turns a function's `x`, `assay.type`, `genes.in` and choices of genes into Python's arguments.
.withExpression <- function(arguments) {
  if (!is.null(arguments[["genes"]])) .fail("unused argument `genes`; in R it is `subset.row`")
  arguments <- .withData(arguments)
  delayedAssign("genes", .namesOfGenes(arguments)) # Only masks and positions need them.
  arguments$regulators <- .geneNames(arguments[["regulators"]], genes, "regulators", FALSE)
  arguments$exclude <- .geneChoice(arguments[["exclude"]], genes, "exclude")
  chosen <- .geneChoice(arguments[["subset.row"]], genes, "subset.row")
  arguments$subset.row <- NULL
  arguments[["genes"]] <- chosen
  arguments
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

# Gives the arguments that the calling function was given, with those in its dots. Python has the
# same defaults, and refuses an argument that doesn't apply.
.arguments <- function(frame = parent.frame()) {
  declared <- formals(sys.function(sys.parent()))
  isWanted <- function(name) {
    is.name(declared[[name]]) || !eval(call("missing", as.name(name)), frame)
  }
  given <- Filter(isWanted, setdiff(names(declared), "..."))
  own <- lapply(stats::setNames(nm = given), get, envir = frame)
  c(own, if ("..." %in% names(declared)) eval(quote(list(...)), frame))
}
