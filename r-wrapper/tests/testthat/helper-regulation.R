# Three modules of 20 genes, of which the first is raised in the second half of the cells.
planted <- local({
  set.seed(1)
  levels <- matrix(rnorm(3 * 120), 3)
  levels[1, 61:120] <- levels[1, 61:120] + 2
  values <- rbind(levels[rep(1:3, each = 20), ], matrix(0, 30, 120)) + rnorm(90 * 120, 8, 0.6)
  dimnames(values) <- list(paste0("G", 1:90), paste0("S", 1:120))
  values
})
plantedCells <- data.frame(
  condition = rep(c("ctrl", "drug"), each = 60), donor = rep(1:12, each = 10),
  age = rep(c(3.5, 1.2, 7.7), 40), row.names = colnames(planted)
)
plantedNetwork <- inferNetwork(planted, verbose = FALSE)
plantedRegulons <- suppressMessages(regulons(plantedNetwork, regulators = c("G1", "G21", "G41")))
