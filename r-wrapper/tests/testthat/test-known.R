regulons <- function() {
  set.seed(1)
  truth <- data.frame(
    source = rep(paste0("R", 1:8), each = 30), target = paste0("T", 1:240), mor = c(1, 1, -1)
  )
  activities <- matrix(stats::rnorm(8 * 120), 8)
  signal <- rbind(0 * activities, activities[rep(1:8, each = 30), ] * truth$mor)
  x <- signal + stats::rnorm(length(signal))
  dimnames(x) <- list(c(unique(truth$source), truth$target), paste0("S", 1:120))
  list(x = x, truth = truth, known = truth[c(TRUE, FALSE), ], regulators = unique(truth$source))
}

test_that("known edges are learned from, with their signs, and flagged", {
  data <- regulons()
  network <- inferNetwork(data$x, regulators = data$regulators, known = data$known, seed = 0)
  edges <- merge(networkEdges(network, top = 240), data$truth)
  expect_gt(nrow(edges), 230)
  expect_identical(edges$known, edges$target %in% data$known$target)
  expect_gt(mean(edges$sign == edges$mor), 0.95)
  again <- inferNetwork(data$x,
    regulators = data$regulators, known = readTruth(data$known), seed = 0
  )
  expect_identical(networkEdges(again, top = 240), networkEdges(network, top = 240))
})

test_that("only candidates can be edges", {
  data <- regulons()
  edges <- inferEdges(data$x, regulators = data$regulators, candidates = data$known, top = 500)
  expect_setequal(paste(edges$source, edges$target), paste(data$known$source, data$known$target))
})
