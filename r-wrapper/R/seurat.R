# Seurat's objects, of versions 4 and 5.

.isSeurat <- function(x) {
  inherits(x, "Seurat")
}

.seuratLayers <- c("data", "counts", "scale.data")

# Gives an assay and any layer, from "RNA", "counts" or "RNA/counts".
.seuratChoice <- function(x, assay.type) {
  assays <- names(x@assays)
  parts <- unlist(strsplit(as.character(assay.type), "/", fixed = TRUE))
  hasAssay <- isTRUE(parts[1] %in% assays)
  layer <- if (hasAssay) parts[-1] else parts
  if (length(layer) > 1 || !all(layer %in% .seuratLayers)) {
    .fail(
      "`assay.type` must be an assay (", toString(assays), "), a layer (",
      toString(.seuratLayers), "), or both, as in \"", assays[1], "/counts\""
    )
  }
  name <- if (hasAssay) parts[1] else SeuratObject::DefaultAssay(x)
  list(assay = x@assays[[name]], name = name, layer = layer)
}

.seuratLayer <- function(assay, layer) {
  if (!inherits(assay, "StdAssay")) {
    return(methods::slot(assay, layer))
  }
  # Version 5 may split a layer by sample, as counts.1, counts.2 and so on.
  ofVersion5 <- function(name) getExportedValue("SeuratObject", name)
  pieces <- grep(paste0("^", layer, "($|\\.)"), ofVersion5("Layers")(assay), value = TRUE)
  if (length(pieces) > 1) {
    assay <- ofVersion5("JoinLayers")(assay, layers = layer, new = layer)
    pieces <- layer
  }
  if (length(pieces)) ofVersion5("LayerData")(assay, layer = pieces)
}

# Gives genes by cells, with the cells in the order of the object's annotation.
.seuratValues <- function(x, assay.type) {
  choice <- .seuratChoice(x, assay.type)
  wanted <- if (length(choice$layer)) choice$layer else c("data", "counts")
  for (layer in wanted) {
    values <- .seuratLayer(choice$assay, layer)
    if (!length(dim(values)) || !all(dim(values) > 0)) next
    if (!all(colnames(x) %in% colnames(values))) {
      .fail("the ", layer, " of the assay '", choice$name, "' lack some cells; subset the object")
    }
    return(if (identical(colnames(x), colnames(values))) values else values[, colnames(x)])
  }
  .fail("the assay '", choice$name, "' has no ", paste(wanted, collapse = " or "))
}

.seuratGenes <- function(x, assay.type, genes) {
  assay <- .seuratChoice(x, assay.type)$assay
  assay[[]][match(genes, rownames(assay)), , drop = FALSE]
}

.seuratCells <- function(x) {
  cells <- as.list(x@meta.data)
  if (is.null(cells[["ident"]])) cells$ident <- unname(SeuratObject::Idents(x)[colnames(x)])
  cells
}

# Seurat refuses two assays or reductions with one key, and keys that aren't letters and digits.
.seuratKey <- function(name) {
  paste0(sub("^([^a-z])", "x\\1", gsub("[^a-z0-9]", "", tolower(name))), "_")
}
