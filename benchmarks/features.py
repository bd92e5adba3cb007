"""Every feature, through each interface that offers it, beside a peer or baseline.

Each row of feature_list.py is run on three inputs from a model other than the simulator's. Python
and AnnData are timed in memory, with the memory that they add. R is timed once Python has started.
The command line is a whole process, reading and writing included.
"""

import importlib
import json
import logging
import os
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import h5py
import inputs
import numpy as np
import pandas as pd
from feature_list import FEATURES, Feature
from measure import PYMCP, Usage, call, command, parser, row, table
from peers import mcpnet
from scipy import sparse

import pymcp

INPUTS = {
    "small": ("200 genes × 60 samples, dense, strongly correlated", (200, 60, 1.5)),
    "deep": ("800 genes × 12,000 cells, sparse, weakly correlated", (800, 12_000, 0.25, 0.9)),
    "large": ("6,000 genes × 400 samples, dense, moderately correlated", (6_000, 400, 0.6)),
}
PATIENCE = 30  # Seconds, for a baseline in Python.
MODULES = {
    "b": "baselines",
    "sc": "scanpy",
    "dc": "decoupler",
    "ad": "anndata",
    "nx": "networkx",
    "stats": "scipy.stats",
}
MODULES |= {"metrics": "sklearn.metrics", "plt": "matplotlib.pyplot"}


_IN_R = """
library(pymcp)
x <- readExpression("data.h5ad"); mi <- readNetwork("mi.h5"); net <- readNetwork("net.h5")
truth <- read.delim("truth.tsv"); regulators <- readLines("regulators.txt")
table <- read.delim("regulons.tsv"); batches <- rep_len(c("a", "b", "c"), ncol(x))
time <- function(code) system.time(suppressMessages(eval(str2lang(code))))[["elapsed"]]
seconds <- sapply(commandArgs(TRUE), function(code) min(time(code), time(code)))
cat("\\n", jsonlite::toJSON(seconds))
"""


def write_formats(frame: pd.DataFrame) -> None:
    """Write samples × genes in several formats, into the working folder."""
    for name in ("data.tsv", "data.h5"):
        inputs.save(frame, Path(name))
    genes, matrix = frame.columns.to_numpy("S"), sparse.csc_array(frame.T)
    with h5py.File("tenx.h5", "w") as file:
        group = file.create_group("genome")
        group.update(
            data=matrix.data, indices=matrix.indices, indptr=matrix.indptr, shape=matrix.shape
        )
        group.update(genes=genes, gene_names=genes, barcodes=frame.index.to_numpy("S"))


def set_up(size: tuple[Any, ...]) -> dict[str, Any]:
    """Write the input's files, and give the names that the features' code uses."""
    names = {name: importlib.import_module(module) for name, module in MODULES.items()}
    adata = inputs.factors(*size)
    if sparse.issparse(adata.X):
        names["sc"].pp.log1p(adata)
    batches = np.array(list("abc"))[np.arange(adata.n_obs) % 3]
    adata.obs["batch"] = batches
    adata.write_h5ad("data.h5ad")
    x, regulators = pymcp.read_expression(adata), list(adata.var_names[::10])
    mi, net = pymcp.mutual_info(x), pymcp.infer(x)
    regulons = pymcp.infer(x, regulators=regulators).edges(top_per_regulator=40).iloc[:, :3]
    truth = regulons.sample(2 * x.n_genes, random_state=0).iloc[:, :2]
    labels = pd.crosstab(truth["source"], truth["target"]).reindex(
        index=x.genes, columns=x.genes, fill_value=0
    )
    write_formats(x.to_frame())
    mi.write("mi.h5")
    net.write("net.h5")
    np.savez("net.npz", net.scores, net.direct, net.correlation)
    truth.to_csv("truth.tsv", sep="\t", index=False)
    regulons.to_csv("regulons.tsv", sep="\t", index=False)
    Path("regulators.txt").write_text("\n".join(regulators))
    pymcp.tl.infer(adata)
    names["dc"].mt.ulm(adata.copy(), regulons)  # Compiles.
    threshold = pymcp.cmi_network(x).parameters["threshold"]
    names |= {
        "x": x,
        "adata": adata,
        "mi": mi,
        "net": net,
        "truth": truth,
        "regulators": regulators,
        "threshold": threshold,
        "table": regulons,
        "batches": batches,
    }
    names |= {
        "dense": x.to_frame().to_numpy(),
        "w": mi.scores,
        "scores": net.to_frame(),
        "pairs": np.triu_indices(x.n_genes, 1),
    }
    return globals() | names | {"labels": (labels | labels.T).to_numpy()}


def measure_input(
    title: str, size: tuple[Any, ...], features: list[Feature], peer: Path | None
) -> None:
    names, files = set_up(size), list(Path.cwd().iterdir())
    in_r: dict[str, float] = {}
    if shutil.which("Rscript"):
        codes = [feature.r for feature in features if feature.r]
        log = command("Rscript", "-e", _IN_R, *codes, inputs=files).log
        in_r = dict(zip(codes, json.loads(log.splitlines()[-1]), strict=True))

    def in_python(code: str, patience: float | None = None) -> Usage:
        return call(lambda: exec(code, names), patience)

    def in_shell(words: str) -> Usage:
        return command(PYMCP, *words.split(), inputs=files, repeats=3)

    def beside(feature: Feature, own: float) -> tuple[str, str]:
        """Give the baseline's time, and its ratio to ours."""
        if not feature.baseline.startswith("mcpnet"):
            if (theirs := in_python(feature.baseline, PATIENCE).seconds) > PATIENCE:
                return f"over {PATIENCE} s", f"over {PATIENCE / own:.0f}×"
            return f"{theirs:.3g} s", f"{theirs / own:.1f}×"
        if peer is None:
            return "not run", ""
        # A whole process beside a whole process, both reading MCPNet's kind of file.
        words = feature.baseline.split()
        theirs = mcpnet(
            peer, Path("data.h5").resolve(), *words[2:], estimator=int(words[1])
        ).seconds
        own = in_shell(feature.cli.replace("data.h5ad", "data.h5")).seconds
        return f"{theirs:.3g} s, beside {own:.3g} s", f"{theirs / own:.1f}×"

    table(title, "Feature", "Python", "AnnData", "Command line", "R", "Beside", "Its time", "Ratio")
    for feature in features:
        own = in_python(feature.python)
        row(
            feature.name,
            own,
            in_python(feature.anndata) if feature.anndata else "",
            in_shell(feature.cli) if feature.cli else "",
            f"{in_r[feature.r]:.3g} s" if feature.r in in_r else "",
            feature.baseline_name,
            *beside(feature, own.seconds),
        )


if __name__ == "__main__":
    arguments = parser(__doc__, INPUTS)
    arguments.add_argument("--mcpnet", type=Path, help="the path of MCPNet's mcpnet program")
    arguments.add_argument("--match", default="", help="only the features whose name holds this")
    chosen = arguments.parse_args()
    program = chosen.mcpnet and chosen.mcpnet.resolve()
    logging.getLogger("pymcp").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    os.environ["MPLBACKEND"] = "agg"
    for name in chosen.only:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            measure_input(
                *INPUTS[name], [each for each in FEATURES if chosen.match in each.name], program
            )
