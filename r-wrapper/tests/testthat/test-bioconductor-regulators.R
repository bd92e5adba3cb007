activity <- regulatorActivity(planted, plantedRegulons)
modules <- findModules(plantedNetwork, planted, verbose = FALSE)
ranked <- rankRegulators(
  planted, plantedRegulons, "condition", "ctrl", ~age, "donor", plantedCells,
  verbose = FALSE
)
ranking <- function(x, groupby) {
  rankRegulators(x, plantedRegulons, groupby, "ctrl", ~age, "donor", verbose = FALSE)
}

test_that("a SingleCellExperiment gives and takes activities and modules", {
  assays <- list(logcounts = planted)
  sce <- SingleCellExperiment::SingleCellExperiment(assays, colData = plantedCells)
  expect_equal(ranking(sce, "condition"), ranked)
  sce <- addModules(addActivity(sce[90:1, 120:1], activity), modules)
  stored <- SummarizedExperiment::assay(SingleCellExperiment::altExp(sce, "activity"))
  expect_identical(stored, activity[, 120:1])
  genes <- SummarizedExperiment::rowData(sce)
  expect_identical(as.character(genes$module), rev(modules$table$module))
  expect_identical(SingleCellExperiment::reducedDim(sce, "module"), modules$eigengenes[120:1, ])
  expect_error(addActivity(sce, activity[, 1:5]), "the cells of `x` are not those")
})

test_that("results that carry symbols go back into an object of identifiers", {
  sce <- SingleCellExperiment::SingleCellExperiment(list(logcounts = planted))
  SummarizedExperiment::rowData(sce)$symbol <- rownames(planted)
  rownames(sce) <- paste0("ENSG", 1:90)
  expect_identical(suppressMessages(regulatorActivity(sce, plantedRegulons)), activity)
  expect_identical(dimnames(quietly(sce, gene.names = "symbol")), dimnames(plantedNetwork))
  expect_length(SingleCellExperiment::rowPair(addNetwork(sce, plantedNetwork, top = 7), "mcp"), 7)
  stored <- SummarizedExperiment::rowData(addModules(sce, modules))$module.membership
  expect_identical(stored, modules$table$membership)
})

test_that("a Seurat object goes in and out", {
  counts <- Matrix::Matrix(round(2^(planted - 4)), sparse = TRUE)
  seurat <- SeuratObject::CreateSeuratObject(counts, meta.data = plantedCells)
  expect_identical(readExpression(seurat), counts)
  seurat <- SeuratObject::SetAssayData(seurat, "data", Matrix::Matrix(planted, sparse = TRUE))
  expect_identical(as.matrix(readExpression(seurat)), planted)
  expect_identical(quietly(seurat, assay.type = "RNA/counts"), quietly(counts))
  expect_error(quietly(seurat, assay.type = "ADT"), "must be an assay \\(RNA\\)")
  expect_error(quietly(seurat, assay.type = "scale.data"), "'RNA' has no scale.data")
  expect_named(inferByGroup(seurat, "condition", verbose = FALSE), c("ctrl", "drug"))
  SeuratObject::Idents(seurat) <- "condition"
  expect_equal(ranking(seurat, "ident"), ranked)

  seurat <- addNetwork(addModules(addActivity(seurat, activity), modules), plantedNetwork, top = 7)
  expect_identical(as.matrix(SeuratObject::GetAssayData(seurat[["activity"]])), activity)
  expect_identical(as.character(seurat[["RNA"]][[]]$module), modules$table$module)
  expect_equal(SeuratObject::Embeddings(seurat, "module"), modules$eigengenes, ignore_attr = TRUE)
  expect_identical(seurat@misc$mcp, networkEdges(plantedNetwork, top = 7))
  expect_identical(SeuratObject::DefaultAssay(seurat), "RNA")
})
