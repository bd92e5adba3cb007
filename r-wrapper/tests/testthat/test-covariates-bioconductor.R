set.seed(1)
samples <- data.frame(
  batch = factor(rep(c("a", "b", "c"), 30)), age = runif(90, 20, 80), row.names = paste0("s", 1:90)
)
effects <- matrix(rnorm(40 * 3), 40)[, samples$batch] + outer(rnorm(40), samples$age / 40)
counts <- matrix(rpois(40 * 90, 200 * exp(effects + rnorm(40 * 90, 0, 0.3))), 40,
  dimnames = list(paste0("g", 1:40), rownames(samples))
)
edgesOf <- function(x, ...) inferEdges(x, ..., verbose = FALSE)

test_that("covariates come as a formula, names, a table or a file", {
  experiment <- SummarizedExperiment::SummarizedExperiment(list(counts = counts), colData = samples)
  expected <- edgesOf(experiment, covariates = ~ batch + age)
  expect_lte(sum(expected$fdr < 0.05), 2)
  expect_gt(sum(edgesOf(experiment)$fdr < 0.05), 100)
  file <- tempfile(fileext = ".csv")
  utils::write.csv(samples[90:1, ], file)
  expect_equal(edgesOf(experiment, covariates = c("batch", "age")), expected)
  expect_equal(edgesOf(counts, covariates = samples[90:1, ]), expected)
  expect_equal(edgesOf(counts, covariates = data.frame(samples, row.names = NULL)), expected)
  expect_equal(edgesOf(counts, covariates = file), expected, tolerance = 1e-4)
  expect_equal(
    edgesOf(counts, covariates = samples$batch), edgesOf(experiment, covariates = "batch")
  )
  expect_lte(sum(edgesOf(experiment, covariates = ~ batch * age + poly(age, 2))$fdr < 0.05), 2)
  expect_error(edgesOf(experiment, covariates = ~donor), "donor")
  expect_error(edgesOf(experiment, covariates = "donor"), "no annotation 'donor'")
  experiment$age[3] <- NA
  expect_error(edgesOf(experiment, covariates = ~age), "'age' is missing for 1 sample: 's3'")
})

test_that("a DESeqDataSet and a DGEList bring their own size factors", {
  factors <- exp(seq(-1, 1, length.out = 90))
  expected <- edgesOf(counts, size.factors = factors, covariates = samples["batch"])
  expect_false(isTRUE(all.equal(edgesOf(counts, covariates = samples["batch"]), expected)))
  deseq <- DESeq2::DESeqDataSetFromMatrix(counts, samples, ~batch)
  DESeq2::sizeFactors(deseq) <- factors
  expect_equal(edgesOf(deseq, covariates = ~batch), expected)
  edger <- edgeR::DGEList(counts, factors^2, norm.factors = 1 / factors, samples = samples)
  expect_equal(edgesOf(edger, covariates = ~batch), expected, tolerance = 1e-4)
  expect_equal(edgesOf(deseq, normalize = "never"), edgesOf(counts, normalize = "never"))
})

test_that("our size factors for bulk counts are DESeq2's", {
  theirs <- DESeq2::estimateSizeFactorsForMatrix(counts)
  expect_equal(edgesOf(counts), edgesOf(counts, size.factors = theirs), tolerance = 1e-3)
})
