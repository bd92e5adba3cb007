pythonOf <- c(
  inferNetwork = "infer", mutualInfo = "mutual_info", cmiNetwork = "cmi_network",
  mcpScores = "mcp", pathCapacity = "path_capacity", ensembleScores = "ensemble",
  stoufferScores = "stouffer", clrScores = "clr", dpiScores = "dpi", mrnetScores = "mrnet",
  fitEnsemble = "fit_ensemble", mcpFamily = "mcp_family", networkEdges = "edges",
  explainEdge = "explain", differentialEdges = "differential_edges", evaluateNetwork = "evaluate",
  netbenchmarkScores = "netbenchmark_scores", simulateExpression = "simulate",
  benchmarkMethods = "benchmark", readExpression = "read_expression", readNetwork = "read_network",
  readTruth = "read_truth", writeNetwork = "write", writeReport = "report"
)

python <- reticulate::py_run_string("
import inspect, json, typing, pymcp

def arguments(name):
    function = getattr(pymcp.Network, name, None) or getattr(pymcp, name)
    found = {'named': [], 'keywords': []}
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind != parameter.VAR_KEYWORD:
            found['named'].append(parameter.name)
            continue
        for options in typing.get_args(typing.get_type_hints(function)[parameter.name]):
            found['keywords'] += options.__annotations__
    return json.dumps(found)
")

pythonArguments <- function(name) {
  text <- python$arguments(name)
  lapply(jsonlite::parse_json(text), function(names) chartr("_", ".", unlist(names)))
}

test_that("R's arguments are Python's, and have no defaults of their own", {
  inDots <- c(pythonArguments("mutual_info")$keywords, "...")
  for (name in names(pythonOf)) {
    own <- formals(getExportedValue("pymcp", name))
    theirs <- pythonArguments(pythonOf[[name]])
    wanted <- setdiff(c(theirs$named, setdiff(theirs$keywords, inDots)), c("data", "self"))
    wanted[wanted == "genes"] <- "subset.row"
    given <- names(own)[if (theirs$named[1] %in% c("data", "self")) -1 else TRUE]
    expect_setequal(setdiff(given, c("assay.type", "...")), wanted)
    expect_true(all(vapply(own, function(d) is.null(d) || is.name(d), logical(1))), label = name)
    if (length(theirs$keywords)) expect_true("..." %in% names(own), label = name)
  }
})

test_that("every Python function has its R function", {
  core <- reticulate::import("pymcp")
  public <- grep("^[a-z]", unlist(core$`__all__`), value = TRUE)
  modules <- c("association", "data", "evaluation", "execution", "io", "scores", "workflows")
  covered <- c(pythonOf, "infer_by_group", "dry_run", "tl", "pl", "messages", "version", modules)
  expect_identical(setdiff(public, covered), character())
})
