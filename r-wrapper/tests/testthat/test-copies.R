# Gives the sizes of the vectors of at least so many bytes that R makes for some code.
allocations <- function(code, least) {
  log <- tempfile()
  Rprofmem(log, threshold = least)
  on.exit(Rprofmem(NULL))
  force(code)
  Rprofmem(NULL)
  as.double(sub(" ?:.*", "", grep("^[0-9]", readLines(log), value = TRUE)))
}

test_that("R makes a network's bytes once, and none to send it back", {
  skip_if_not(capabilities("profmem"))
  x <- simulateExpression(n.genes = 700, n.samples = 400, seed = 1)$expression
  networkEdges(quietly(x), top = 3) # Loading code takes memory too.
  made <- allocations(network <- quietly(x), 700^2)
  layers <- lapply(attr(network, "pymcp")$layers, function(layer) layer$values)
  expect_equal(sum(made), 8 * 700^2 + sum(lengths(layers)), tolerance = 1e-3)
  expect_length(allocations(networkEdges(network, top = 3), 700^2), 0)
})

test_that("matrices large enough for Python to allocate arrive whole, and are not copied", {
  set.seed(1)
  x <- matrix(rnorm(2100 * 12), 2100, dimnames = list(paste0("g", 1:2100), NULL))
  expected <- -log1p(-cor(t(x))^2 * (1 - diag(2100))) / 2
  for (rows in list(1:2100, 2:2100)) {
    regulators <- if (length(rows) < 2100) rownames(x)[rows]
    found <- mutualInfo(x, estimator = "pearson", regulators = regulators, verbose = FALSE)
    gc()
    expect_lt(max(abs(unclass(found) - expected[rows, ])), 1e-5)
  }
  skip_if_not(capabilities("profmem"))
  expect_length(allocations(mutualInfo(x, estimator = "pearson", verbose = FALSE), 8 * 2100^2), 1)
})

test_that("Python changes none of the vectors that it reads in place", {
  weights <- cor(t(expression))
  diag(weights) <- NA
  weights[2, 1] <- weights[2, 1] * (1 + 1e-9)
  network <- quietly(expression)
  before <- serialize(list(weights, network, expression), NULL)
  evaluateNetwork(weights, simulated$truth)
  networkEdges(mcpScores(network), top = 3)
  quietly(expression, normalize = "always")
  expect_identical(serialize(list(weights, network, expression), NULL), before)
})

test_that("a sequence that R hasn't spelt out, and a whole number's NA, arrive as their values", {
  expect_identical(
    quietly(expression, covariates = data.frame(age = 1:80)),
    quietly(expression, covariates = data.frame(age = 1:80 + 0))
  )
  counts <- round(expression)
  storage.mode(counts) <- "integer"
  counts[2, 3] <- NA
  expect_error(quietly(counts), "1 missing .* value, first gene 'G2' in sample 'S3'")
})

test_that("a saved network opens, also with its bytes in pieces", {
  network <- quietly(expression)
  expected <- networkEdges(network, top = 20)
  saved <- unserialize(serialize(network, NULL))
  expect_identical(networkEdges(saved, top = 20), expected)
  attr(saved, "pymcp")$layers <- lapply(attr(saved, "pymcp")$layers, function(layer) {
    layer$values <- list(layer$values[1:8], layer$values[-(1:8)])
    layer
  })
  expect_identical(networkEdges(saved, top = 20), expected)
})
