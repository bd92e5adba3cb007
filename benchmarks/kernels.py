"""The kernels' time for a pair, on older processors, and on weights that defeat the pruning."""

import re
from argparse import Namespace

import inputs
import numpy as np
from measure import PYMCP, call, command, row, table
from peers import AVX2, main, mcpnet

import pymcp

# What numba is told to compile for. Below AVX2, BLAS and NumPy still use all that they can.
TARGETS = {
    "This processor": (),
    "AVX2": AVX2,
    "SSE4.2": ("NUMBA_CPU_NAME=nehalem", "NUMBA_CPU_FEATURES="),
    "SSE2": ("NUMBA_CPU_NAME=generic",),
}


def per_pair(options: Namespace) -> None:
    table("Nanoseconds a pair, on one thread", "Stage", "5,716 × 2,577", "`bsubtilis`")
    sizes = {
        inputs.simulated(options.cache, 5_716, 2_577): 5_716,
        inputs.bsubtilis(options.cache, options.data): 4_218,
    }
    for name, stage, job in [
        ("Adaptive MI", "Mutual information", ("mi",)),
        ("B-spline MI", "Mutual information", ("mi", "--estimator", "bspline")),
        ("One max-min product", "Paths of length 3", ("infer", "--method", "mcp")),
    ]:
        runs = (
            command(PYMCP, *job, path, "--threads", 1, "--timings", repeats=3) for path in sizes
        )
        times = zip(runs, sizes.values(), strict=True)
        row(name, *(f"{run.stages[stage] * 2e9 / n_genes**2:.3g}" for run, n_genes in times))


def instructions(options: Namespace) -> None:
    table("`bsubtilis`, whole process", "Compiled for", "`mcp`", "B-spline MI")
    path = inputs.bsubtilis(options.cache, options.data)
    jobs = ("infer", "--method", "mcp"), ("mi", "--estimator", "bspline")
    for name, variables in TARGETS.items():
        runs = (
            command("env", *variables, PYMCP, *job, path, "-o", "out.h5", repeats=3) for job in jobs
        )
        row(name, *(f"{run.seconds:.2f} s" for run in runs))


def worst_case(options: Namespace) -> None:
    table("`mcp` of 4,218 genes' weights, in memory", "Weights", "pymcp", "Ratio to MCPNet's stage")
    path = inputs.bsubtilis(options.cache, options.data)
    log = mcpnet(options.mcpnet, path, "-m", 3).log
    # Its products are dense, so their time doesn't depend on the weights.
    theirs = sum(map(float, re.findall(r"^Computed,MCP.*?([\d.]+),sec", log, re.MULTILINE)))
    mi = pymcp.mutual_info(path).scores
    genes = np.arange(len(mi))
    noise = np.triu(np.random.default_rng(0).random(mi.shape, np.float32), 1)
    noise += noise.T
    for name, weights in {
        "MI of `bsubtilis`": mi,
        "Uniformly random": noise,
        "Falling with the distance along a line": len(mi) - np.abs(genes - genes[:, None]),
        "Two cliques, weakly joined": noise + (genes % 2 == genes[:, None] % 2),
    }.items():
        network = weights.astype(np.float32)
        np.fill_diagonal(network, 0)
        own = call(lambda network=network: pymcp.mcp(network)).seconds
        row(name, f"{own:.2f} s", f"{theirs / own:.1f}×")


if __name__ == "__main__":
    parts = {"per-pair": per_pair, "instructions": instructions, "worst-case": worst_case}
    main(__doc__, parts)
