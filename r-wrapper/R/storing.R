.checkHolder <- function(x) {
  if (!.isSeurat(x) && !methods::is(x, "SingleCellExperiment")) {
    .fail("`x` must be a SingleCellExperiment or a Seurat object, not ", class(x)[1])
  }
}

# Gives the place of each of the object's cells among some samples.
.cellPlaces <- function(x, samples, what) {
  cells <- .axisNames(x, 2)
  if (identical(cells, samples)) { # Names may repeat.
    return(seq_along(cells))
  }
  if (!all(cells %in% samples) || anyDuplicated(samples)) {
    .fail("the cells of `x` are not those of ", what)
  }
  match(cells, samples)
}

# Gives the names by which a result knows the genes of `x`: its row names, or a column of symbols.
.namesInResult <- function(x, found, assay.type = NULL) {
  own <- if (.isSeurat(x)) rownames(.seuratChoice(x, assay.type)$assay) else .axisNames(x, 1)
  others <- lapply(.geneAnnotations(x, list(assay.type = assay.type), own), function(column) {
    ifelse(nzchar(column), unclass(column), own)
  })
  candidates <- lapply(c(list(own), others), make.unique, sep = "-")
  candidates[[which.max(vapply(candidates, function(names) sum(found %in% names), integer(1)))]]
}

#' Store activities and modules with the cells
#'
#' `addActivity` makes an `altExp` of a `SingleCellExperiment`, with the assay `"activity"`, or an
#' assay of a Seurat object. `addModules` fills the genes' columns `name` and `name.membership`, and
#' stores the eigengenes as the reduced dimensions `name`.
#'
#' @param x A `SingleCellExperiment` or Seurat object.
#' @param activity From [regulatorActivity()].
#' @param modules From [findModules()].
#' @param name The name under which it is stored.
#' @param assay.type The Seurat assay that has the genes, if it isn't the default one.
#' @return `x`.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' if (requireNamespace("SingleCellExperiment")) {
#'   expression <- simulateExpression(n.genes = 100, n.samples = 200)$expression
#'   sce <- SingleCellExperiment::SingleCellExperiment(list(logcounts = expression))
#'   network <- inferNetwork(sce)
#'   sce <- addActivity(sce, regulatorActivity(sce, network))
#'   sce <- addModules(sce, findModules(network, sce))
#' }
#' @export
addActivity <- function(x, activity, name = "activity") {
  .checkHolder(x)
  if (!is.matrix(activity) || !is.numeric(activity)) {
    .fail("`activity` must be the matrix that regulatorActivity() gives")
  }
  activity <- activity[, .cellPlaces(x, colnames(activity), "`activity`"), drop = FALSE]
  colnames(activity) <- colnames(x)
  if (.isSeurat(x)) {
    assay <- SeuratObject::CreateAssayObject(data = activity)
    SeuratObject::Key(assay) <- .seuratKey(name)
    suppressWarnings(x[[name]] <- assay) # Seurat 5 would remark that it has no counts.
  } else {
    held <- SummarizedExperiment::SummarizedExperiment(list(activity = activity))
    SingleCellExperiment::altExp(x, name) <- held
  }
  x
}

#' @rdname addActivity
#' @export
addModules <- function(x, modules, name = "module", assay.type = NULL) {
  .checkHolder(x)
  table <- modules$table
  rows <- match(.namesInResult(x, table$gene, assay.type), table$gene)
  if (all(is.na(rows))) .fail("`x` has none of the modules' genes")
  levels <- c(colnames(modules$eigengenes), "unassigned")
  columns <- data.frame(
    factor(ifelse(is.na(rows), "unassigned", table$module[rows]), levels),
    ifelse(is.na(rows), 0, table$membership[rows])
  )
  names(columns) <- paste0(name, c("", ".membership"))
  eigengenes <- modules$eigengenes
  eigengenes <- eigengenes[.cellPlaces(x, rownames(eigengenes), "`modules`"), , drop = FALSE]
  rownames(eigengenes) <- colnames(x)
  if (!.isSeurat(x)) {
    SummarizedExperiment::rowData(x)[names(columns)] <- columns
    SingleCellExperiment::reducedDim(x, name) <- eigengenes
    return(x)
  }
  choice <- .seuratChoice(x, assay.type)
  rownames(columns) <- rownames(choice$assay)
  x[[choice$name]] <- SeuratObject::AddMetaData(choice$assay, columns)
  if (ncol(eigengenes)) {
    key <- .seuratKey(name)
    colnames(eigengenes) <- paste0(key, seq_len(ncol(eigengenes)))
    x[[name]] <- SeuratObject::CreateDimReducObject(eigengenes, key = key, assay = choice$name)
  }
  x
}
