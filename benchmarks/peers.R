# The R side of peers.py. Needs pymcp, minet and netbenchmark. Prints seconds as JSON.
library(pymcp)

read <- function(set, file) file.path(commandArgs(TRUE), set, file)
fastest <- function(job) min(replicate(3, system.time(suppressMessages(job()))[["elapsed"]]))

bsubtilis <- readExpression(read("bsubtilis", "expression.tsv.gz"))
seconds <- sapply(c("consensus", "mcp"), simplify = FALSE, function(method) {
  fastest(function() inferNetwork(bsubtilis, method = method))
})

rogers <- readExpression(read("rogers1000", "expression.tsv.gz"))
frame <- as.data.frame(t(rogers))
for (method in c("clr", "aracne", "mrnet")) {
  theirs <- getExportedValue("minet", method)
  seconds[[paste(toupper(method), "from expression, beside minet")]] <- c(
    fastest(function() inferNetwork(rogers, method = method, estimator = "spearman")),
    fastest(function() theirs(minet::build.mim(frame, estimator = "spearman")))
  )
}

network <- minet::clr(minet::build.mim(frame, estimator = "spearman"))
truth <- network * 0
truth[as.matrix(readTruth(read("rogers1000", "truth.tsv"))[1:2])] <- 1
seconds[["Scoring, beside NetBenchmark's `evaluate`"]] <- c(
  fastest(function() netbenchmarkScores(network, truth)),
  fastest(function() netbenchmark::evaluate(network, truth))
)
cat("\n", jsonlite::toJSON(seconds, auto_unbox = TRUE), "\n")
