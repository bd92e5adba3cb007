test_that("Bioconductor's objects give the matrix's network", {
  expected <- quietly(expression)
  assays <- list(counts = round(expression), logcounts = Matrix::Matrix(expression, sparse = TRUE))
  sce <- SingleCellExperiment::SingleCellExperiment(assays)
  expect_identical(quietly(sce), expected)
  expect_identical(quietly(sce, assay.type = "counts"), quietly(round(expression)))
  expect_identical(quietly(SummarizedExperiment::SummarizedExperiment(list(expression))), expected)
  expect_identical(quietly(Biobase::ExpressionSet(expression)), expected)
  expect_error(
    quietly(sce, assay.type = "tpm"), "`assay.type` must be one of 'counts', 'logcounts'"
  )
  SummarizedExperiment::rowData(sce)$symbol <- paste0("X", 1:30)
  expect_identical(rownames(quietly(sce, regulators = "X4")), "G4")
  sce$type <- factor(rep(c("x", "y"), 40))
  expect_named(inferByGroup(sce, "type", verbose = FALSE), c("x", "y"))
})

test_that("addNetwork fills rowPair, score first", {
  sce <- SingleCellExperiment::SingleCellExperiment(list(logcounts = expression))
  network <- quietly(sce, regulators = simulated$regulators)
  sce <- addNetwork(sce[30:1, ], network, name = "own", top = 12)
  hits <- SingleCellExperiment::rowPair(sce, "own")
  ends <- cbind(rownames(sce)[S4Vectors::from(hits)], rownames(sce)[S4Vectors::to(hits)])
  expect_length(hits, 12)
  expect_identical(S4Vectors::mcols(hits)[[1]], network[ends])
  expect_error(addNetwork(sce[1:5, ], network), "`x` lacks 25 of the network's genes")
})

test_that("no sample of a Bioconductor object is dropped for its name", {
  colnames(expression)[1:3] <- c("GC", "end", "Total")
  summarized <- SummarizedExperiment::SummarizedExperiment(list(expression))
  for (x in list(summarized, Biobase::ExpressionSet(expression))) {
    expect_identical(readExpression(x), expression)
  }
  SummarizedExperiment::rowData(summarized)$entrez <- 1e5 + 0:29
  found <- readExpression(summarized, gene.names = "entrez")
  expect_identical(rownames(found)[1:2], c("100000", "100001"))
})

test_that("a sparse DelayedArray stays sparse", {
  sparse <- Matrix::Matrix(expression * (expression > 3), sparse = TRUE)
  delayed <- DelayedArray::DelayedArray(sparse)
  sce <- SingleCellExperiment::SingleCellExperiment(list(logcounts = log1p(delayed)))
  expect_identical(readExpression(delayed), sparse)
  expect_identical(readExpression(sce), log1p(sparse))
  expect_identical(readExpression(DelayedArray::DelayedArray(expression)), expression)
})
