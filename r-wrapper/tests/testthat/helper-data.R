simulated <- simulateExpression(n.genes = 30, n.samples = 80, seed = 1)
expression <- simulated$expression

quietly <- function(x, ...) {
  inferNetwork(x, ..., verbose = FALSE, seed = 0)
}

scoresOf <- function(network) {
  as.matrix(network)
}

# Runs R code in a new session, and gives what it printed.
inNewSession <- function(code, env = character()) {
  script <- tempfile(fileext = ".R")
  writeLines(code, script)
  rscript <- file.path(R.home("bin"), "Rscript")
  output <- suppressWarnings(
    system2(rscript, script, stdout = TRUE, stderr = TRUE, env = c("R_TESTS=", env))
  )
  paste(output, collapse = "\n")
}
