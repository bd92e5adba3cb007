test_that("loading the package starts no Python", {
  expect_match(inNewSession("library(pymcp); cat(reticulate::py_available())"), "FALSE$")
})

test_that("a missing or mismatched core gets a message with the fix", {
  dir.create(fake <- file.path(tempfile(), "pymcp"), recursive = TRUE)
  run <- function(source) {
    writeLines(source, file.path(fake, "__init__.py"))
    inNewSession("pymcp::simulateExpression()", paste0("PYTHONPATH=", dirname(fake)))
  }
  expect_match(run("__version__ = '0.0.0'"), "Python side is 0.0.0: run pymcp::installPymcp")
  output <- run("import a_module_that_is_absent")
  expect_match(output, "Python side is missing.*installPymcp")
  expect_no_match(output, "Traceback")
})

test_that("the log arrives as messages", {
  messages <- capture_messages(inferNetwork(round(expression * 10)))
  expect_match(messages, "Found 30 genes . 80 samples", all = FALSE)
  expect_match(messages, "`normalize = \"never\"`", all = FALSE)
  expect_silent(quietly(expression))
})

test_that("mclapply works once Python has run", {
  expected <- quietly(expression)
  results <- parallel::mclapply(1:2, function(i) quietly(expression), mc.cores = 2)
  expect_identical(results, list(expected, expected))
})

test_that("Ctrl-C stops a run, and the next one works", {
  output <- inNewSession(c(
    "library(pymcp)",
    "x <- simulateExpression(n.genes = 200)$expression",
    "compiled <- inferNetwork(x, stability = 2)",
    "press <- function(m) system(paste('(sleep 1; kill -INT', Sys.getpid(), ')'), wait = FALSE)",
    "endless <- function() inferNetwork(x, stability = 1e4)",
    "cat(tryCatch({press(); endless()}, interrupt = function(i) 'stopped'), '')",
    "cat(dim(mcpScores(cor(t(x)))), reticulate::import('threading')$active_count())"
  ))
  expect_match(output, "stopped 200 200 1$")
})
