"""The headline figures: whole processes on two threads, beside MCPNet's C++, minet and NumPy."""

import json
import logging
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import baselines
import inputs
import numpy as np
import pandas as pd
from measure import PYMCP, Usage, call, command, parser, row, table

import pymcp
from pymcp.io.mcpnet_h5 import write_frame
from pymcp.learning.grid_search import simplex

# What holds numba, OpenBLAS and NumPy to the instructions of a processor without AVX-512.
AVX2 = (
    "NUMBA_CPU_NAME=haswell",
    "NUMBA_CPU_FEATURES=+avx2,+bmi2",
    "OPENBLAS_CORETYPE=Haswell",
    "NPY_DISABLE_CPU_FEATURES=X86_V4 AVX512_ICL AVX512_SPR",
)


def mcpnet(program: Path | None, data: Path, *arguments: object, estimator: int = 1) -> Usage:
    if program is None:
        sys.exit("give --mcpnet, the path of its mcpnet program")
    common = "-i", data, "-o", "out", "--single", "-t", 2, "--mi-method", estimator
    usage = command(program.resolve(), *common, *arguments)
    if "Computed,MI," not in usage.log:
        sys.exit("MCPNet skipped its MI stage: its mi_input flag must be initialised")
    return usage


def ours(*words: object, repeats: int = 5, variables: tuple[str, ...] = ()) -> Usage:
    command("env", *variables, PYMCP, *words, "--threads", 2)  # Warms numba's cache.
    return command("env", *variables, PYMCP, *words, "--threads", 2, repeats=repeats)


def beside(job: str, own: Usage, theirs: Usage) -> None:
    row(job, own, theirs, f"{theirs.seconds / own.seconds:.1f}×")


def _headline(options: Namespace, peer: Path, variables: tuple[str, ...]) -> None:
    large = inputs.simulated(options.cache, 5_716, 2_577)
    bsubtilis = inputs.bsubtilis(options.cache, options.data)
    run = partial(ours, "infer", "-o", "out.h5", repeats=9, variables=variables)
    theirs = mcpnet(peer, large, "-m", 3)
    beside("`mcp`, 5,716 × 2,577", run(large, "--method", "mcp"), theirs)
    beside("The default, 5,716 × 2,577, beside their `mcp`", run(large), theirs)
    theirs = sorted(mcpnet(peer, bsubtilis, "-m", 3) for _ in range(3))[1]
    beside("`mcp`, `bsubtilis`, 4,218 × 266", run(bsubtilis, "--method", "mcp"), theirs)
    own = ours("mi", bsubtilis, "-o", "out.h5", "--estimator", "bspline", variables=variables)
    beside("B-spline MI, `bsubtilis`", own, mcpnet(peer, bsubtilis, estimator=0))


def cpp(options: Namespace) -> None:
    table("Beside MCPNet's C++", "Job", "pymcp", "MCPNet", "Ratio")
    _headline(options, options.mcpnet, ())


def avx2(options: Namespace) -> None:
    if options.mcpnet_avx2 is None:
        sys.exit("give --mcpnet-avx2, the path of an mcpnet program built with -march=haswell")
    table("Both held to AVX2", "Job", "pymcp", "MCPNet", "Ratio")
    _headline(options, options.mcpnet_avx2, AVX2)


def many_genes(options: Namespace) -> None:
    table("Many genes", "Job", "pymcp", "MCPNet", "Ratio")
    path = inputs.simulated(options.cache, 15_000, 300)
    own = ours("infer", path, "-o", "out.h5", "--method", "mcp", repeats=3)
    beside("`mcp`, 15,000 × 300", own, mcpnet(options.mcpnet, path, "-m", 3))


def search(options: Namespace) -> None:
    table("The ensemble search", "Job", "pymcp", "MCPNet", "Ratio")
    # The paper's size. MCPNet reads a label matrix only if it has the expression matrix's shape.
    path, truth = inputs.simulated(options.cache, 2_000, 2_000), pymcp.simulate(2_000, 2_000).truth
    genes = pymcp.read_expression(path).genes
    labels = pd.crosstab(truth["regulator"], truth["target"]).reindex(
        index=genes, columns=genes, fill_value=0
    )
    adjacency = (labels | labels.T).to_numpy(np.int8)
    matrix = inputs.cached(
        options.cache / "labels.h5", lambda p: write_frame(p, adjacency, genes, genes)
    )
    points = pd.DataFrame(simplex(4, 0.1) / 10).rename(index=str, columns=str)
    grid = inputs.cached(options.cache / "grid.h5", lambda p: inputs.save(points.T, p))
    script = "$0 mi $1 -o mi.h5 --threads 2 && $0 family mi.h5 --known $2 -o out.h5 --threads 2"
    own = command("sh", "-c", script, PYMCP, path, matrix, repeats=5)
    theirs = mcpnet(options.mcpnet, path, "-m", 4, "-f", grid, "--eval", "-x", matrix)
    if (
        theirs.log.count("Combo Stouffer AUPR") != len(points)
        or f"pos {len(truth)} neg" not in theirs.log
    ):
        sys.exit("MCPNet did not score the grid on these labels")
    beside("MI and both ensemble searches, 2,000 × 2,000, all pairs labelled", own, theirs)


def cmi(options: Namespace) -> None:
    table("Order-1 CMI", "Job", "pymcp", "NumPy", "Ratio")
    values = pymcp.read_expression(inputs.bsubtilis(options.cache, options.data)).values
    network = pymcp.cmi_network(values)
    threshold = network.parameters["threshold"]
    theirs = call(
        lambda: np.testing.assert_allclose(
            baselines.first_order_cmi(values, threshold)[::9], network.scores[::9], atol=1e-5
        )
    )
    beside(
        "`bsubtilis`, in memory",
        call(lambda: pymcp.cmi_network(values, threshold=threshold)),
        theirs,
    )
    path = inputs.simulated(options.cache, 15_000, 50)
    row(
        "15,000 × 50, whole process",
        ours("infer", path, "-o", "out.h5", "--method", "cmi", repeats=1),
        "",
        "",
    )


def start_up(options: Namespace) -> None:
    table("Small jobs and start-up", "Job", "Time and peak memory")
    path = inputs.simulated(options.cache, 100, 100, ".tsv")
    row("`pymcp --help`", command(PYMCP, "--help", repeats=9))
    for method in ("consensus", "mcp"):
        job = "infer", path, "-o", "out.tsv", "--method", method
        with tempfile.TemporaryDirectory() as empty:
            first = command("env", f"NUMBA_CACHE_DIR={empty}", PYMCP, *job)
        row(f"100 × 100 text to edges, `{method}`, the very first run", first)
        row("The same, later", ours(*job))
        frame = pymcp.read_expression(path).to_frame()
        pymcp.infer(frame, method=method)
        row(
            "The same, a repeated call in Python",
            call(lambda f=frame, m=method: pymcp.infer(f, method=m)),
        )
    path = inputs.simulated(options.cache, 20_000, 1_000, ".tsv")
    row("Reading 20,000 × 1,000 text", call(lambda: pymcp.read_expression(path)))
    row("The same by `pandas.read_csv`", call(lambda: pd.read_csv(path, sep="\t", index_col=0)))


def r(options: Namespace) -> None:
    table("From R, once Python has started", "Job", "pymcp", "Beside", "Ratio")
    log = command("Rscript", Path(__file__).resolve().with_name("peers.R"), options.data).log
    seconds = json.loads(log.splitlines()[-1])
    frame = pymcp.read_expression(options.data / "bsubtilis" / "expression.tsv.gz").to_frame()
    for method in ("consensus", "mcp"):
        pymcp.infer(frame.iloc[:, :300], method=method)
        in_python = call(lambda method=method: pymcp.infer(frame, method=method)).seconds
        row(
            f"`{method}`, `bsubtilis`",
            f"{seconds.pop(method):.2f} s",
            f"{in_python:.2f} s in Python",
            "",
        )
    for job, (own, theirs) in seconds.items():
        row(f"{job}, `rogers1000`", f"{own:.3f} s", f"{theirs:.2f} s", f"{theirs / own:.1f}×")


def main(description: str | None, parts: dict[str, Callable[[Namespace], None]]) -> None:
    arguments = parser(description, parts)
    arguments.add_argument("--mcpnet", type=Path, help="the path of MCPNet's mcpnet program")
    arguments.add_argument("--mcpnet-avx2", type=Path, help="the same, built for AVX2")
    chosen = arguments.parse_args()
    logging.getLogger("pymcp").setLevel(logging.WARNING)
    for part in chosen.only:
        parts[part](chosen)


if __name__ == "__main__":
    parts = cpp, avx2, many_genes, search, cmi, start_up, r
    main(__doc__, {part.__name__.replace("_", "-"): part for part in parts})
