# Each function saves what a vignette's download would, from the public data in the folder `data`.

readPbmc <- function(data) {
  path <- file.path(data, "pbmc3k/counts.h5ad")
  types <- read.csv("cell_types.csv", na.strings = "")$cell_type
  list(counts = pymcp::readExpression(path), types = factor(types))
}

seurat <- function(data) {
  pbmc <- readPbmc(data)
  object <- SeuratObject::CreateSeuratObject(pbmc$counts)
  object$seurat_annotations <- pbmc$types
  saveRDS(object, "pbmc3k_seurat.rds", compress = FALSE)
}

bioconductor <- function(data) {
  pbmc <- readPbmc(data)
  sce <- SingleCellExperiment::SingleCellExperiment(list(counts = pbmc$counts))
  sce$cell.type <- pbmc$types
  saveRDS(sce, "pbmc3k_sce.rds", compress = FALSE)
}

netbenchmark <- function(data) {
  read <- function(name, ...) read.delim(file.path(data, "syntren300", name), ...)
  expression <- as.data.frame(t(read("expression.tsv.gz", row.names = 1)))
  edges <- read("truth.tsv")
  genes <- names(expression)
  truth <- matrix(0, length(genes), length(genes), dimnames = list(genes, genes))
  truth[cbind(edges$regulator, edges$target)] <- edges$label
  saveRDS(list(expression, truth), "syntren300.rds")
}
