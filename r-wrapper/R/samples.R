# What is known about the samples: covariates and size factors.

.sampleAnnotation <- function(x) {
  if (.isSeurat(x)) {
    .seuratCells(x)
  } else if (methods::is(x, "SummarizedExperiment")) {
    as.list(SummarizedExperiment::colData(x))
  } else if (methods::is(x, "ExpressionSet")) {
    as.list(Biobase::pData(x))
  } else if (inherits(x, "DGEList")) {
    as.list(x$samples)
  }
}

# Takes the name of an annotation column, a file, or a label for each sample, by name or in order.
.asLabels <- function(labels, annotation, isReadByPython, argument) {
  if (.isPath(labels) && labels %in% names(annotation)) {
    I(.asText(annotation[[labels]]))
  } else if (.isPath(labels)) {
    if (!isReadByPython && !file.exists(labels)) {
      .fail("`", argument, "`: the samples have no annotation '", labels, "'")
    }
    labels
  } else if (!is.null(names(labels))) {
    as.list(stats::setNames(.asText(labels), names(labels)))
  } else if (!is.null(labels)) {
    I(.asText(labels))
  }
}

# Gives a formula's variables as columns.
.formulaColumns <- function(formula, annotation) {
  if (length(formula) != 2) .fail("`covariates`: the formula must be one-sided, as in ~ batch")
  frame <- tryCatch(
    stats::model.frame(formula, annotation, na.action = stats::na.pass),
    error = function(error) .fail("`covariates`: ", conditionMessage(error))
  )
  terms <- stats::terms(frame)
  columns <- as.list(frame)
  for (term in attr(terms, "term.labels")[attr(terms, "order") > 1]) {
    involved <- frame[attr(terms, "factors")[, term] > 0]
    columns[[term]] <- if (any(vapply(involved, is.numeric, logical(1)))) {
      design <- stats::model.matrix(terms, frame)
      design[, attr(design, "assign") == match(term, attr(terms, "term.labels"))]
    } else {
      interaction(involved, drop = TRUE)
    }
  }
  columns
}

# Describes columns for Python, which matches any `samples` by name.
.asSampleTable <- function(columns, samples = NULL) {
  columns <- lapply(columns, function(column) if (is.matrix(column)) column[, ] else column)
  frame <- data.frame(columns, check.names = FALSE) # Splits the matrices of poly() and its like.
  described <- lapply(frame, function(column) {
    if (is.numeric(column)) .numbers(column) else I(.asText(column))
  })
  if (!is.null(samples)) described[["(sample)"]] <- .names(samples)
  described
}

# Takes a formula, names of annotation columns, a file, a table, or a value for each sample.
.perSample <- function(given, x, argument, annotation = .sampleAnnotation(x)) {
  if (is.null(given)) {
    NULL
  } else if (inherits(given, "formula")) {
    if (.isPath(x)) I(all.vars(given)) else .asSampleTable(.formulaColumns(given, annotation))
  } else if (is.character(given) && all(given %in% names(annotation))) {
    .asSampleTable(annotation[given])
  } else if (is.character(given) && is.null(dim(given)) && is.null(names(given))) {
    .asNamesOrLabels(given, annotation, argument)
  } else {
    .valuesPerSample(given, x, argument)
  }
}

.asNamesOrLabels <- function(given, annotation, argument) {
  if (utils::file_test("-f", given[1])) {
    given[1] <- .path(given[1])
  } else if (length(annotation) && length(given) != length(annotation[[1]])) {
    absent <- setdiff(given, names(annotation))
    .fail("`", argument, "`: the samples have no annotation '", absent[1], "'")
  }
  I(.asText(given))
}

.valuesPerSample <- function(given, x, argument) {
  if (!is.list(given) && is.null(dim(given))) {
    return(.asSampleTable(stats::setNames(list(unname(given)), argument), names(given)))
  }
  frame <- as.data.frame(given, optional = !is.null(colnames(given)))
  isNamed <- is.character(attr(frame, "row.names")) && (.isPath(x) || !is.null(colnames(x)))
  .asSampleTable(as.list(frame), if (isNamed) rownames(frame))
}

# Gives the size factors that DESeq2 or edgeR has already worked out for these counts.
.ownSizeFactors <- function(x, assay.type) {
  if (inherits(x, "DGEList")) {
    # Plain library sizes are less robust than our own estimate.
    if (any(x$samples$norm.factors != 1)) x$samples$lib.size * x$samples$norm.factors
  } else if (methods::is(x, "DESeqDataSet") && all(assay.type %in% c("counts", 1))) {
    byGene <- DESeq2::normalizationFactors(x)
    unname(if (is.null(byGene)) DESeq2::sizeFactors(x) else exp(colMeans(log(byGene))))
  }
}

.withSamples <- function(arguments) {
  x <- arguments[["x"]]
  factors <- arguments[["size.factors"]]
  if (is.null(factors) && !identical(arguments[["normalize"]], "never")) {
    factors <- .ownSizeFactors(x, arguments[["assay.type"]])
  }
  arguments$size.factors <- .perSample(factors, x, "size.factors")
  arguments$covariates <- .perSample(arguments[["covariates"]], x, "covariates")
  arguments
}
