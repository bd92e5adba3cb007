test_that("the stages add up to inferNetwork", {
  mi <- mutualInfo(expression, verbose = FALSE)
  stages <- list(
    mcp = mcpScores, ensemble = ensembleScores, clr = clrScores, aracne = dpiScores,
    mrnet = mrnetScores
  )
  for (method in names(stages)) {
    expect_identical(scoresOf(stages[[method]](mi)), scoresOf(quietly(expression, method = method)))
  }
  expect_equal(
    scoresOf(mcpScores(mi, 2)), scoresOf(mi) / scoresOf(pathCapacity(mi, 2)), tolerance = 1e-6
  )
  cmi <- cmiNetwork(expression, verbose = FALSE)
  expect_identical(scoresOf(cmi), scoresOf(quietly(expression, method = "cmi")))
  expect_true(all(networkEdges(cmi)$weight >= networkParameters(cmi)$threshold))
  family <- mcpFamily(mi)
  expect_named(family, c("R2", "R3", "R4", "M4", "M4Z"))
  expect_equal(scoresOf(stoufferScores(family$M4)), scoresOf(family$M4Z))
})

test_that("networks survive saveRDS and files", {
  network <- quietly(expression, regulators = simulated$regulators)
  expect_true(is.matrix(network) && is.double(network))
  saveRDS(network, path <- tempfile())
  expect_identical(networkEdges(readRDS(path), top = 9), networkEdges(network, top = 9))
  expect_identical(readNetwork(writeNetwork(network, tempfile(fileext = ".h5"))), network)
  edges <- inferEdges(
    expression, regulators = simulated$regulators, top = 9, seed = 0, verbose = FALSE
  )
  expect_identical(edges, networkEdges(network, top = 9))
  expect_identical(edges$weight, network[cbind(edges$source, edges$target)])
  expect_equal(
    edges$correlation, cor(t(expression))[cbind(edges$source, edges$target)], tolerance = 2e-3
  )
  expect_named(networkEdges(t(network), top = 1), c("source", "target", "weight"))
  expect_warning(none <- networkEdges(network, min.weight = 1e9), "`min.weight = 1000000000`")
  expect_identical(dim(none), c(0L, 7L))
})

test_that("files are read and written", {
  write.csv(expression, path <- tempfile(fileext = ".csv"))
  expect_equal(readExpression(path), expression)
  write.csv(simulated$truth, path)
  expect_identical(readTruth(path)[1:3], simulated$truth[1:3])
  expect_equal(readTruth(path)$weight, simulated$truth$sign)
  page <- writeReport(quietly(expression), tempfile(fileext = ".html"), simulated$truth)
  expect_match(readLines(page), "AUPRC", all = FALSE)
})

test_that("a fit reports what evaluation finds", {
  fit <- fitEnsemble(mutualInfo(expression, verbose = FALSE), simulated$truth, verbose = FALSE)
  expect_equal(evaluateNetwork(fit$network, simulated$truth)$auprc, fit$training.auprc)
  expect_equal(max(fit$grid$training.auprc), fit$training.auprc)
  adjacency <- matrix(0, 30, 30, dimnames = dimnames(fit$network))
  adjacency[as.matrix(simulated$truth[1:2])] <- 1
  expect_equal(evaluateNetwork(fit$network, adjacency)$auprc, fit$training.auprc)
})

test_that("set.seed governs what is random", {
  draw <- function(seed) {
    set.seed(seed)
    list(simulateExpression(n.genes = 5), inferNetwork(expression, stability = 3, verbose = FALSE))
  }
  first <- draw(1)
  expect_identical(draw(1), first)
  expect_false(any(mapply(identical, draw(2), first)))
})

test_that("edges are explained, compared and passed on", {
  network <- quietly(expression, method = "mcp")
  why <- explainEdge(network, "G1", "G2")
  expect_equal(why$direct / why$capacity, network["G1", "G2"], tolerance = 1e-6)
  graph <- asIgraph(network, top = 10)
  expect_false(igraph::is_directed(graph))
  expect_identical(igraph::E(graph)$weight, networkEdges(network, top = 10)$weight)
  regulon <- asRegulon(quietly(expression, regulators = c("G1", "G2")), top.per.regulator = 4)
  expect_s3_class(regulon, "regulon")
  expect_identical(lengths(regulon$G1), c(tfmode = 4L, likelihood = 4L))
  correlations <- cor(t(expression))["G1", names(regulon$G1$tfmode)]
  expect_identical(sign(regulon$G1$tfmode), sign(correlations))
  expect_gt(abs(regulon$G1$tfmode[[1]]), 0.99) # VIPER ignores the direction of the rest.
  expect_identical(max(regulon$G2$likelihood), 1)
  groups <- inferByGroup(expression, rep(c("a_1", "b"), 40), method = "mi", verbose = FALSE)
  expect_identical(
    scoresOf(groups$b), scoresOf(quietly(expression[, c(FALSE, TRUE)], method = "mi"))
  )
  expect_setequal(differentialEdges(groups$a_1, groups$b, top = 20)$only.in, c("a_1", "b"))
  expect_gt(dryRun(expression, verbose = FALSE)$memory, 0)
})

test_that("the protocol takes our methods, wrappers and any function", {
  flat <- function(data) matrix(NA, ncol(data), ncol(data))
  methods <- list("mcp", "mcp.wrap", same = list(method = "mcp", path.length = 4), flat = flat)
  result <- benchmarkMethods(expression, simulated$truth, methods, n.samples = 40, verbose = FALSE)
  areas <- split(result$table$aupr, result$table$method)
  expect_identical(areas$mcp.wrap, areas$mcp)
  expect_identical(areas$same, areas$mcp)
  expect_identical(areas$flat, areas$random)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plotBenchmark(result), result)
  failing <- list(own = function(data) stop("my own error"))
  expect_warning(
    result <- benchmarkMethods(expression, simulated$truth, c(failing, "mi"), replicates = 1),
    "'own' failed.*my own error"
  )
  expect_identical(is.na(result$table$aupr), c(TRUE, FALSE, FALSE))
})

test_that("wrappers take samples by genes and give a bare matrix", {
  for (wrapper in list(mcp.wrap, cmi.wrap, consensus.wrap)) {
    network <- wrapper(as.data.frame(t(expression)))
    expect_identical(
      attributes(network), list(dim = c(30L, 30L), dimnames = rep(dimnames(expression)[1], 2))
    )
  }
})

test_that("matrices of many pieces cross in both directions unchanged", {
  wide <- simulateExpression(n.genes = 900, n.samples = 160, seed = 1)$expression
  path <- tempfile(fileext = ".h5")
  for (regulators in list(NULL, rownames(wide)[1:400])) {
    network <- quietly(wide, method = "clr", estimator = "pearson", regulators = regulators)
    expected <- -0.5 * log(1 - cor(t(wide))[rownames(network), ]^2)
    edges <- networkEdges(network, top = 5000)
    pairs <- as.matrix(edges[1:2])
    expect_equal(edges$weight, network[pairs])
    expect_equal(edges$direct, expected[pairs], tolerance = 1e-6)
    writeNetwork(network, path)
    expect_identical(scoresOf(readNetwork(path)), scoresOf(network))
  }
})

test_that("the report takes regulons and ranked regulators as data frames", {
  ranked <- data.frame(group = "ill", regulator = "G1", score = -2.5, p = 1e-9, fdr = NA)
  page <- writeReport(
    quietly(expression), tempfile(fileext = ".html"),
    regulons = data.frame(source = "G1", target = c("G3", "G2"), weight = c(1, -0.5)),
    ranked.regulators = ranked, title = "Liver"
  )
  text <- paste(readLines(page), collapse = "")
  for (part in c("report: Liver", '"levels": ["G3", "G2"]', '"levels": ["ill"]')) {
    expect_true(grepl(part, text, fixed = TRUE), label = part)
  }
})
