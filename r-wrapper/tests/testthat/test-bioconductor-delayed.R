# Counts of 60 genes in 400 cells, three quarters of them 0.
cells <- local({
  set.seed(1)
  levels <- matrix(rnorm(3 * 400), 3)[rep(1:3, each = 20), ]
  counts <- matrix(rpois(60 * 400, exp(levels - 1.5)), 60)
  dimnames(counts) <- list(paste0("G", 1:60), paste0("S", 1:400))
  counts
})
sparseCells <- as(cells, "CsparseMatrix")
annotation <- data.frame(batch = rep(c("a", "b"), 200), type = rep(c("x", "y"), each = 200))

inSmallTiles <- function(code) {
  earlier <- DelayedArray::getAutoBlockSize()
  suppressMessages(DelayedArray::setAutoBlockSize(8 * 6000))
  on.exit(suppressMessages(DelayedArray::setAutoBlockSize(earlier)))
  code
}

onDisk <- function(x, ...) {
  HDF5Array::writeHDF5Array(x, with.dimnames = TRUE, ...)
}

# A matrix that notes the size of everything that is read of it, and first calls `before`.
watched <- function(x, before = function() NULL) {
  sizes <- new.env()
  note <- function(values) {
    if (length(values) > 1) {
      before()
      sizes$all <- c(sizes$all, length(values))
    }
    values
  }
  seed <- new("DelayedUnaryIsoOpStack", seed = x, OPS = list(note))
  list(matrix = DelayedArray::DelayedArray(seed), sizes = sizes)
}

# Linux lists a process's files, even those that have no name.
scratchFiles <- function() {
  files <- Sys.readlink(dir("/proc/self/fd", full.names = TRUE))
  grep("(deleted)", files, fixed = TRUE, value = TRUE)
}

asH5ad <- function(layout) {
  path <- tempfile(fileext = ".h5ad")
  lines <- if (layout == "csr_matrix") sparseCells else Matrix::t(sparseCells)
  rhdf5::h5createFile(path)
  for (group in c("X", "obs", "var")) rhdf5::h5createGroup(path, group)
  parts <- list(
    "X/data" = lines@x, "X/indices" = lines@i, "X/indptr" = lines@p,
    "obs/_index" = colnames(cells), "var/_index" = rownames(cells)
  )
  for (name in names(parts)) rhdf5::h5write(parts[[name]], path, name)
  file <- rhdf5::H5Fopen(path)
  rhdf5::h5writeAttribute(layout, file & "X", "encoding-type")
  rhdf5::h5writeAttribute(rev(dim(cells)), file & "X", "shape")
  rhdf5::h5closeAll()
  HDF5Array::H5ADMatrix(path)
}

test_that("every kind of file gives the network of the matrix in memory", {
  if (packageVersion("HDF5Array") < "1.27") {
    # Debian 12's opens no sparse file: it expects an error of rhdf5, which gives FALSE there.
    lapply(c("h5isdataset", "h5isgroup"), function(name) {
      isKind <- utils::getFromNamespace(name, "HDF5Array")
      mended <- function(...) tryCatch(suppressMessages(isKind(...)), error = function(error) FALSE)
      utils::assignInNamespace(name, mended, "HDF5Array")
    })
  }
  expected <- scoresOf(quietly(cells))
  stored <- list(
    onDisk(cells), onDisk(cells, chunkdim = c(7, 150)), onDisk(cells, as.sparse = TRUE),
    suppressWarnings(HDF5Array::writeTENxMatrix(sparseCells)), # It remarks on its own chunks.
    asH5ad("csr_matrix"), asH5ad("csc_matrix")
  )
  for (x in stored) expect_equal(scoresOf(inSmallTiles(quietly(x))), expected, tolerance = 1e-5)
  turned <- inSmallTiles(quietly(onDisk(t(cells)), genes.in = "columns"))
  expect_equal(scoresOf(turned), expected, tolerance = 1e-5)
})

test_that("delayed operations are done, in tiles that are read once", {
  change <- function(x) log2(x[60:11, -1] / 3 + 2)
  for (operation in list(change, log1p)) {
    x <- watched(operation(onDisk(cells)))
    found <- inSmallTiles(quietly(x$matrix, method = "mi"))
    expect_equal(found, quietly(operation(cells), method = "mi"), tolerance = 1e-5)
    expect_lte(max(x$sizes$all), 6000)
    expect_equal(sum(x$sizes$all[-1]), length(x$matrix)) # The first shows how sparse it is.
  }
})

test_that("an assay on disk takes every option, and gives activities", {
  holding <- function(counts) {
    SingleCellExperiment::SingleCellExperiment(
      list(counts = counts),
      colData = annotation, rowData = data.frame(symbol = paste0("X", 1:60))
    )
  }
  regulators <- c("G1", "G21", "G41")
  targets <- paste0("G", c(2:9, 22:29, 42:49))
  known <- data.frame(source = rep(regulators, each = 8), target = targets)
  results <- function(x) {
    edges <- function(...) inferEdges(x, regulators = regulators, ..., seed = 0, verbose = FALSE)
    checkpoint <- tempfile()
    list(
      edges(covariates = ~batch, fdr = 0.05, memory = "4G"), edges(known = known),
      edges(checkpoint = checkpoint), edges(checkpoint = checkpoint),
      inferEdges(x, gene.names = "symbol", subset.row = 1:30, top = 20, seed = 0, verbose = FALSE),
      lapply(inferByGroup(x, "type", seed = 0, verbose = FALSE), scoresOf),
      regulatorActivity(x, known, verbose = FALSE),
      rankRegulators(x, known, "type", covariates = ~batch, verbose = FALSE)
    )
  }
  x <- watched(onDisk(cells, as.sparse = TRUE))
  found <- inSmallTiles(results(holding(x$matrix)))
  expect_equal(found, results(holding(sparseCells)), tolerance = 1e-4)
  expect_gt(nrow(found[[1]]), 10)
  expect_lte(max(x$sizes$all), 6000)
})

test_that("bad input is named, and a bad option is refused before anything is read", {
  x <- watched(onDisk(cells))
  expect_error(quietly(x$matrix, method = "none"), "`method`")
  expect_null(x$sizes$all)
  cells[5, 390] <- NA
  expect_error(inSmallTiles(quietly(onDisk(cells))), "gene 'G5' in sample 'S390'")
  expect_error(quietly(DelayedArray::DelayedArray(matrix("a", 5, 5))), "must hold numbers")
  expect_error(quietly(x$matrix[, 1:2]), class = "pymcpError")
})

test_that("the scratch file goes after a result, an error and Ctrl-C", {
  skip_if_not(dir.exists("/proc/self/fd"))
  earlier <- scratchFiles()
  during <- NULL
  runWith <- function(event) {
    during <<- NULL
    x <- watched(DelayedArray::DelayedArray(cells), function() {
      during <<- c(during, length(setdiff(scratchFiles(), earlier)))
      if (length(during) == 3) event()
    })
    outcome <- tryCatch(
      class(inSmallTiles(quietly(x$matrix)))[1],
      error = conditionMessage, interrupt = function(condition) "stopped"
    )
    expect_equal(during[3], 1)
    for (wait in 1:100) if (length(setdiff(scratchFiles(), earlier))) Sys.sleep(0.1)
    expect_length(setdiff(scratchFiles(), earlier), 0)
    outcome
  }
  expect_identical(runWith(function() NULL), "pymcpNetwork")
  expect_identical(runWith(function() stop("the disk is gone")), "the disk is gone")
  press <- function() {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    Sys.sleep(5)
  }
  expect_identical(runWith(press), "stopped")
})
