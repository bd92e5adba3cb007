test_that("matrices, frames and sparse matrices give the same network", {
  expected <- quietly(expression, method = "mcp")
  expect_identical(dimnames(expected), list(rownames(expression), rownames(expression)))
  tibbleLike <- data.frame(gene = rownames(expression), expression, row.names = NULL)
  sparse <- Matrix::Matrix(expression, sparse = TRUE)
  for (x in list(as.data.frame(expression), tibbleLike, sparse)) {
    expect_identical(quietly(x, method = "mcp"), expected)
  }
  expect_identical(quietly(t(expression), method = "mcp", genes.in = "columns"), expected)
})

test_that("a square matrix has its genes in rows", {
  square <- expression[, 1:30]
  squares <- pmin(cor(t(square))^2, 0.999999) * (1 - diag(30))
  mi <- mutualInfo(square, estimator = "pearson", verbose = FALSE)
  expect_equal(scoresOf(mi), -log(1 - squares) / 2, tolerance = 1e-6)
})

test_that("integers are numbers, and their NA is missing", {
  counts <- round(expression * 10)
  whole <- counts
  storage.mode(whole) <- "integer"
  expect_identical(quietly(whole), quietly(counts))
  whole["G3", "S5"] <- NA
  expect_error(quietly(whole), "1 missing.*'G3' in sample 'S5'.*`missing = \"impute\"`")
  expect_error(quietly(whole > 30), "1 missing")
  expect_warning(network <- quietly(whole, missing = "drop_genes"), class = "pymcpWarning")
  expect_false("G3" %in% rownames(network))
})

test_that("one regulator is a name, and gives one row", {
  expect_identical(
    dimnames(quietly(expression, regulators = "G7")), list("G7", rownames(expression))
  )
  mask <- rownames(expression) == "G7"
  expect_identical(quietly(expression, regulators = mask), quietly(expression, regulators = "G7"))
  expect_error(quietly(expression, regulators = 7), "`regulators` must be gene names")
})

test_that("names stay text", {
  odd <- c("NA", "007", "1e3", "Su(H)", "\u03b1-Tub84B", "a\"b\\c")
  rownames(expression)[1:6] <- odd
  network <- quietly(expression, subset.row = 1:6)
  expect_identical(rownames(network), odd)
  expect_setequal(unlist(networkEdges(network)[1:2]), odd)
})

test_that("a matrix larger than one piece arrives whole", {
  set.seed(1)
  weights <- matrix(sample(1000, 2100^2, replace = TRUE), 2100) * (1 - diag(2100))
  back <- readNetwork(writeNetwork(weights, tempfile(fileext = ".h5")))
  expect_true(identical(unname(scoresOf(back)), weights))
})

test_that("errors use R's names and have no traceback", {
  error <- expect_error(quietly(expression, method = "mcp", path.length = 1), class = "pymcpError")
  expect_identical(
    conditionMessage(error), "`path.length` must be a whole number from 2 to 1,000, not 1"
  )
  expect_error(quietly(expression, no.such = 1), "^unused argument `no.such`$")
  expect_error(quietly(expression, threads = NA_real_), "`threads` must be")
  expect_error(quietly(t(expression), regulators = c("G1", "G2")), "wrong way round.*`genes.in`")
  spoilt <- data.frame(gene = c("a", "b"), s1 = 1:2, s2 = "x", s3 = 3:4)
  expect_error(quietly(spoilt), "column 's2': 'x' is not a number.*`samples`")
  expect_error(quietly(tempfile()), "No such file")
})

test_that("tables as R users have them", {
  expected <- quietly(expression[-2, ], regulators = "G7")
  frame <- data.frame(gene = rownames(expression), Length = 1:30, expression, row.names = NULL)
  writeLines("G7", file <- tempfile())
  for (regulators in list(file, data.frame(tf = "G7"))) {
    expect_warning(found <- quietly(frame[-2, ], regulators = regulators), "'Length'")
    expect_identical(found, expected)
  }
  numbered <- data.frame(gene_id = 1e5 + 0:29, expression, row.names = NULL)
  expect_identical(rownames(quietly(numbered))[1], "100000")
  groups <- stats::setNames(rep(c("x", "y"), c(30, 50)), colnames(expression))
  byGroup <- function(groups) {
    inferByGroup(expression, groups, method = "mi", seed = 1, verbose = FALSE)
  }
  expect_identical(byGroup(rev(groups)), byGroup(unname(groups)))
  network <- quietly(expression, method = "mi")
  expect_warning(evaluateNetwork(networkEdges(network, top = 50), simulated$truth, FALSE), "some")
  result <- evaluateNetwork(networkEdges(network), simulated$truth, FALSE)
  expect_equal(result$auprc, evaluateNetwork(network, simulated$truth)$auprc)
})

test_that("Python's name for the choice of genes is refused, not ignored", {
  expect_error(quietly(expression, genes = c("G1", "G2")), "subset.row", class = "pymcpError")
})

test_that("a data frame is read as the same table in a file is", {
  counts <- round(expression * 10)
  entrez <- as.character(2025 + 1000 * 0:29)
  symbols <- replace(rownames(counts), 2, "NA")
  tables <- list(
    data.frame(counts, row.names = entrez),
    data.frame(counts, row.names = symbols),
    data.frame(Gene = symbols, GeneLength = 1:30, biotype = "coding", counts, row.names = NULL),
    data.frame(Hugo_Symbol = c("", rownames(counts)[-1]), Entrez_Gene_Id = entrez, counts,
      row.names = NULL
    )
  )
  readers <- list(
    utils::read.csv, data.table::fread,
    function(file) readr::read_csv(file, show_col_types = FALSE)
  )
  read <- function(x) suppressMessages(suppressWarnings(readExpression(x)))
  for (table in tables) {
    utils::write.csv(table, file <- tempfile(), row.names = .row_names_info(table) > 0)
    expected <- read(file)
    expect_identical(unname(expected), unname(counts))
    for (reader in readers) {
      frame <- suppressMessages(reader(file))
      expect_identical(read(frame), expected)
      expect_identical(read(frame[-c(3, 7), ]), expected[-c(3, 7), ])
    }
  }
  utils::write.csv(tables[[1]], file)
  expect_identical(rownames(read(utils::read.csv(file, row.names = 1))), entrez)
})

test_that("masks and positions count a data frame's rows", {
  frame <- data.frame(gene = rownames(expression), expression, row.names = NULL)
  network <- quietly(frame, regulators = frame$gene == "G7", subset.row = 5:9)
  expect_identical(dimnames(network), list("G7", paste0("G", 5:9)))
})

test_that("readExpression can be told what is what", {
  frame <- data.frame(probe = 1:3 * 111, code = c("a", "b", "c"), GC = 1:3, s = 4:6, t = 7:9)
  expected <- matrix(c(4, 5, 6, 1, 2, 3), 3, dimnames = list(frame$code, c("s", "GC")))
  utils::write.csv(frame, file <- tempfile(), row.names = FALSE)
  for (x in list(frame, file)) {
    found <- suppressMessages(readExpression(x, gene.names = "code", samples = c("s", "GC")))
    expect_identical(found, expected)
  }
  writeLines(c("a,1,5", "b,2,2"), file)
  expect_identical(rownames(readExpression(file, header = FALSE)), c("a", "b"))
  Matrix::writeMM(Matrix::Matrix(expected, sparse = TRUE), file)
  writeLines(rownames(expected), genes <- tempfile())
  writeLines(colnames(expected), samples <- tempfile())
  found <- readExpression(file, genes.file = genes, samples.file = samples)
  expect_identical(as.matrix(found), expected)
  expect_warning(found <- readExpression(expected), "'GC'.*`samples`")
  expect_identical(colnames(found), "s")
})
