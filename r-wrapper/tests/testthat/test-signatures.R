pythonOf <- c(
  inferNetwork = "infer", mutualInfo = "mutual_info", cmiNetwork = "cmi_network",
  mcpScores = "mcp", pathCapacity = "path_capacity", ensembleScores = "ensemble",
  stoufferScores = "stouffer", clrScores = "clr", dpiScores = "dpi", mrnetScores = "mrnet",
  fitEnsemble = "fit_ensemble", mcpFamily = "mcp_family", networkEdges = "edges",
  explainEdge = "explain", differentialEdges = "differential_edges", evaluateNetwork = "evaluate",
  netbenchmarkScores = "netbenchmark_scores", simulateExpression = "simulate",
  benchmarkMethods = "benchmark", readExpression = "read_expression", readNetwork = "read_network",
  readTruth = "read_truth", writeNetwork = "write", writeReport = "report",
  regulons = "regulons", similarRegulons = "similar_regulons", regulatorActivity = "activity",
  rankRegulators = "rank_regulators", findModules = "modules", moduleTraits = "module_traits"
)

python <- reticulate::py_run_string("
import inspect, json, pymcp
from pymcp.settings.inputs import Reading

def defaults(name):
    function = getattr(pymcp.Network, name, None) or getattr(pymcp, name)
    parameters = inspect.signature(function).parameters.values()
    found = {p.name: 'required' if p.default is p.empty else p.default for p in parameters}
    return json.dumps(found)

in_dots = json.dumps([*Reading.records(), *pymcp.Resources.records()])
")

fromPython <- function(text) {
  jsonlite::parse_json(text, simplifyVector = TRUE)
}

test_that("R's arguments and their defaults are Python's", {
  for (name in names(pythonOf)) {
    own <- as.list(formals(getExportedValue("pymcp", name)))
    theirs <- fromPython(python$defaults(pythonOf[[name]]))
    if (names(theirs)[1] %in% c("data", "self")) {
      own <- own[-1]
      theirs <- theirs[-1]
    }
    names(own)[names(own) == "x"] <- "data"
    if ("subset.row" %in% names(own)) names(own)[names(own) == "subset.row"] <- "genes"
    names(own) <- chartr(".", "_", names(own))
    passedOn <- c(fromPython(python$in_dots), if (name == "writeNetwork") names(theirs))
    expectAmong <- function(some, all) expect_identical(setdiff(some, all), character(), name)
    expectAmong(names(theirs), c(names(own), if ("___" %in% names(own)) passedOn))
    expectAmong(names(own), c(names(theirs), "assay_type", "___"))
    for (argument in setdiff(intersect(names(own), names(theirs)), "seed")) { # R draws its own.
      default <- if (is.name(own[[argument]])) "required" else eval(own[[argument]])
      expect_equal(default, theirs[[argument]], label = paste(name, argument))
    }
  }
})

test_that("every Python function has its R function", {
  core <- reticulate::import("pymcp")
  isFunction <- function(name) inherits(core[[name]], "python.builtin.function")
  public <- Filter(isFunction, grep("^[a-z]", unlist(core$`__all__`), value = TRUE))
  covered <- c(pythonOf, "infer_by_group", "dry_run")
  expect_identical(setdiff(public, covered), character())
})
