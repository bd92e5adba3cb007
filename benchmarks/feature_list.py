"""What features.py times: each feature's code in every interface, and its baseline."""

from typing import Any, NamedTuple


class Feature(NamedTuple):
    name: str
    python: str
    baseline_name: str
    baseline: str  # Python, or after "mcpnet" that program's estimator and arguments.
    cli: str = ""
    r: str = ""
    anndata: str = ""


# The options that name an object in Python and R, and what stands for it on the command line.
_OBJECTS = {"regulators": "regulators.txt", "truth": "truth.tsv", "batches": "batch"}


def inference(name: str, baseline_name: str, baseline: str, **options: Any) -> Feature:
    flags = " ".join(f"--{key} {_OBJECTS.get(value, value)}" for key, value in options.items())
    given = ", ".join(
        f"{key}={value if value in _OBJECTS else repr(value)}" for key, value in options.items()
    )
    return Feature(
        name,
        f"pymcp.infer(x, {given})",
        baseline_name,
        baseline,
        f"infer data.h5ad -o out.h5 {flags}",
        f"inferNetwork(x, {given})",
        f"pymcp.tl.infer(adata, {given})",
    )


def stage(name: str, in_r: str, baseline: str) -> Feature:
    return Feature(
        f"`{name}` of stored MI",
        f"pymcp.{name}(mi)",
        "NumPy",
        baseline,
        f"{name} mi.h5 -o out.h5",
        f"{in_r}(mi)",
    )


def reader(name: str, file: str, baseline_name: str, baseline: str) -> Feature:
    return Feature(
        f"Read {name}",
        f"pymcp.read_expression({file!r})",
        baseline_name,
        baseline.replace("@", repr(file)),
        f"infer {file} --dry-run",
        f"readExpression({file!r})",
    )


def writer(name: str, file: str, form: str, baseline_name: str, baseline: str) -> Feature:
    return Feature(
        f"Write {name}",
        f"net.write({file!r}, {form!r}, top=15_000)",
        baseline_name,
        f"t = b.top_edges(scores, 15_000); {baseline}",
        f"edges net.h5 -o {file} --format {form} --top 15000",
        f"writeNetwork(net, {file!r}, {form!r}, top = 15000)",
    )


def estimator(name: str, baseline_name: str, baseline: str) -> Feature:
    return Feature(
        f"MI, {name}",
        f"pymcp.mutual_info(x, estimator={name!r})",
        baseline_name,
        baseline,
        f"mi data.h5ad -o out.h5 --estimator {name}",
        f"mutualInfo(x, estimator = {name!r})",
    )


_CURVES = "metrics.PrecisionRecallDisplay.from_predictions(labels[pairs], net.scores[pairs]).ax_"
FEATURES = [
    inference("The default", "MCPNet's `mcp`", "mcpnet 1 -m 3", method="consensus"),
    inference(
        "With covariates",
        "pandas, then a call",
        "pymcp.infer(b.centred(dense, batches))",
        covariates="batches",
    ),
    inference(
        "With known edges",
        "A call, then scikit-learn",
        "b.learned(dense, x.genes, regulators, truth)",
        regulators="regulators",
        known="truth",
    ),
    inference("With stability, 5 runs", "5 calls and NumPy", "b.stability(dense, 5)", stability=5),
    inference("`mcp`", "MCPNet", "mcpnet 1 -m 3", method="mcp"),
    inference("`cmi`", "NumPy", "b.first_order_cmi(dense, threshold)", method="cmi"),
    inference(
        "`mi` by Pearson, with FDR",
        "SciPy",
        "b.fdr(dense)",
        method="mi",
        estimator="pearson",
        fdr=1,
    ),
    estimator("bspline", "MCPNet", "mcpnet 0"),
    stage("clr", "clrScores", "b.clr(w)"),
    Feature(
        "Regulons",
        "net.regulons(regulators=regulators)",
        "NumPy",
        "b.top_per_row(scores.loc[regulators], min(200, len(scores)))",
        "regulons net.h5 --regulators regulators.txt -o out.tsv",
        "regulons(net, regulators)",
    ),
    Feature(
        "Activity",
        "pymcp.activity(x, table)",
        "decoupler",
        "dc.mt.ulm(adata, table)",
        "activity data.h5ad regulons.tsv -o out.h5",
        "regulatorActivity(x, table)",
        "pymcp.tl.activity(adata, table)",
    ),
    Feature(
        "Ranked regulators",
        "pymcp.rank_regulators(x, table, groupby=batches)",
        "decoupler",
        "dc.mt.ulm(adata, table); dc.tl.rankby_group(dc.pp.get_obsm(adata, 'score_ulm'), 'batch')",
        "regulators data.h5ad regulons.tsv --groupby batch -o out.tsv",
        "rankRegulators(x, table, batches)",
    ),
    Feature(
        "Modules",
        "pymcp.modules(net, x)",
        "SciPy's linkage",
        "b.modules(dense)",
        "modules net.h5 data.h5ad -o out.tsv",
        "findModules(net, x)",
        "pymcp.tl.modules(adata)",
    ),
    Feature(
        "Evaluate",
        "pymcp.evaluate(net, truth)",
        "scikit-learn",
        "metrics.average_precision_score(labels[pairs], net.scores[pairs])",
        "evaluate net.h5 truth.tsv",
        "evaluateNetwork(net, truth)",
    ),
    Feature(
        "Top edges",
        "net.edges(10_000)",
        "NumPy",
        "b.top_edges(scores, 10_000)",
        "edges net.h5 --top 10000",
        "networkEdges(net, 10000)",
        "pymcp.tl.get_network(adata).edges(10_000)",
    ),
    reader("text", "data.tsv", "pandas", "pd.read_csv(@, sep='\\t', index_col=0)"),
    reader("h5ad", "data.h5ad", "anndata", "ad.read_h5ad(@)"),
    reader("10x HDF5", "tenx.h5", "scanpy", "sc.read_10x_h5(@)"),
    Feature(
        "Read a network",
        "pymcp.read_network('net.h5')",
        "`numpy.load`",
        "dict(np.load('net.npz'))",
        "",
        "readNetwork('net.h5')",
    ),
    Feature(
        "Write a network",
        "net.write('out.h5')",
        "`numpy.savez`",
        "np.savez('out.npz', net.scores, net.direct, net.correlation)",
        "edges net.h5 -o out.h5",
        "writeNetwork(net, 'out.h5')",
    ),
    writer(
        "edges",
        "out.tsv",
        "edges",
        "pandas",
        "t.assign(a=t.weight, b=t.weight, c=1, d=t.weight).to_csv('out.tsv')",
    ),
    writer(
        "GraphML",
        "out.graphml",
        "graphml",
        "networkx",
        "t = t.assign(a=t.weight, b=t.weight, c=1, d=t.weight); "
        "nx.write_graphml(nx.from_pandas_edgelist(t, edge_attr=True), 'out.graphml')",
    ),
    Feature(
        "Report",
        "pymcp.report(net, 'out.html', truth=truth)",
        "4 scikit-learn plots",
        f"[{_CURVES}.figure.savefig('out.png', dpi=130) for _ in range(4)]; plt.close('all'); "
        f"b.top_edges(scores, 1000).to_html()",
        "report net.h5 -o out.html --truth truth.tsv",
        "writeReport(net, 'out.html', truth)",
    ),
]
