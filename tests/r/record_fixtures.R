# Records the real NetBenchmark's outputs on data from our simulator, where it is installed:
#   Rscript tests/r/record_fixtures.R
library(netbenchmark)

record <- function(design, seed) {
  simulated <- pymcp::simulateExpression(
    n.genes = 24, n.samples = 200, perturbation = design, noise = 0, seed = seed
  )
  genes <- rownames(simulated$expression)
  truth <- matrix(0, 24, 24, dimnames = list(genes, genes))
  truth[as.matrix(simulated$truth[1:2])] <- 1
  clean <- as.data.frame(t(simulated$expression))
  data <- datasource.subsample(clean, experiments = 60, datasets.num = 1, seed = seed)[[1]]
  top <- round(0.2 * choose(24, 2))
  wrappers <- paste0(c("aracne", "c3net", "clr", "GeneNet", "mrnet", "mutrank", "zscore"), ".wrap")
  methods <- lapply(setNames(nm = wrappers), function(wrapper) {
    network <- do.call(wrapper, list(as.data.frame(data)))
    table <- evaluate(network, truth)
    k <- min(top, nrow(table))
    list(network = network, k = k, aupr = aupr(table, k), auroc = auroc(table, k))
  })
  list(
    data = data, true.net = truth, top = top, methods = methods,
    mim = minet::build.mim(data, estimator = "spearman")
  )
}

packages <- c("base", "netbenchmark", "minet", "c3net", "GeneNet", "pymcp")
versions <- sapply(packages, function(name) as.character(packageVersion(name)))
for (call in expression(record("multifactorial", 1), record("knockout", 2))) {
  made <- list(versions = versions, call = deparse(call), record = deparse(record))
  saveRDS(c(eval(call), made), paste0("tests/fixtures/netbenchmark-", call[[2]], ".rds"))
}
