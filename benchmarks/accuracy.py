"""The methods' AUPRC on public data, what each part of the consensus adds, and GRNBoost2's time."""

import itertools
import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from measure import PYMCP, command, parser, row, table

import pymcp
from pymcp.execution.runner import running
from pymcp.methods.consensus import WEIGHTS
from pymcp.preparation.sources import choose_sources
from pymcp.scores.consensus import Recipe, consensus_network, consensus_parts

# Recorded AUPRC of arboreto 0.1.6 and GENIE3 1.17.1, one seed each.
PEERS = {
    "dream4-mf-1": (0.254, 0.262),
    "dream4-mf-2": (0.227, 0.271),
    "dream3-100-*": (0.230, 0.333),
    "syntren300": (0.143, 0.155),
    "bsubtilis": (0.095, 0.127),
    "beeline-mesc": (0.176, 0.207),
}
FAMILIES = {
    "DREAM4": ["dream4-mf-1", "dream4-mf-2"],
    "DREAM3": ["dream3-100-*", "dream3-50-*"],
    "NetBenchmark": ["syntren300", "rogers1000", "toy"],
    "microarray": ["bsubtilis"],
    "single cell": ["beeline-mesc"],
    "BEELINE simulated": ["beeline-gsd", "beeline-hsc"],
}
NAMES = [name for family in FAMILIES.values() for name in family]

_GRNBOOST2 = """
import sys, pandas as pd
from arboreto.core import EARLY_STOP_WINDOW_LENGTH, SGBM_KWARGS, infer_partial_network
data = pd.read_csv(sys.argv[1], sep="\\t", index_col=0).T
regulators = [name for name in open(sys.argv[2]).read().split() if name in data]
matrix = data[regulators].to_numpy()
for gene in data:
    links = infer_partial_network("GBM", SGBM_KWARGS, matrix, regulators, gene,
                                  data[gene].to_numpy(), False, EARLY_STOP_WINDOW_LENGTH, 0)
    assert len(links)
"""


class DataSet(NamedTuple):
    expression: pymcp.Expression
    truth: pymcp.Truth
    regulators: Path | None

    def auprc(self, network: pymcp.Network) -> float:
        pairs = "regulators" if self.regulators else "all"
        return pymcp.evaluate(network, self.truth, pairs=pairs, regulators=self.regulators).auprc


def read_sets(folder: Path) -> dict[str, list[DataSet]]:
    def read(each: Path) -> DataSet:
        expression, truth = (
            pymcp.read_expression(each / "expression.tsv.gz"),
            pymcp.read_truth(each / "truth.tsv"),
        )
        return DataSet(expression, truth, next(each.glob("regulators.txt"), None))

    return {name: [read(each) for each in sorted(folder.glob(name))] for name in NAMES}


def over_peers(areas: Any) -> str:
    ratios = np.array([areas[name] / max(peers) for name, peers in PEERS.items()])
    return f"{np.exp(np.log(ratios).mean()):.3f} ({ratios.min():.2f})"


def methods(options: Namespace) -> None:
    sets = read_sets(options.data)
    inferences: dict[str, Callable[[DataSet], pymcp.Network]] = {
        name: lambda data, name=name: pymcp.infer(
            data.expression, method=name, regulators=data.regulators
        )
        for name in ("consensus", "mcp", "cmi", "clr", "aracne", "mrnet")
    }
    inferences["consensus, square"] = lambda data: pymcp.infer(data.expression)
    areas = pd.DataFrame(
        {
            method: {name: np.mean([d.auprc(infer(d)) for d in sets[name]]) for name in NAMES}
            for method, infer in inferences.items()
        }
    )
    table("AUPRC", "Set", *areas.columns, "GRNBoost2", "GENIE3")
    for name, own in areas.iterrows():
        row(
            f"`{name}`",
            *(f"{area:.3f}" for area in own),
            *([f"{area:.3f}" for area in PEERS.get(name, ())] or ["", ""]),
        )
    row(
        "Over the better peer: geometric mean (least)",
        *(over_peers(areas[method]) for method in areas),
        "",
        "",
    )


def variants(
    sets: dict[str, list[DataSet]], recipe: Recipe, changes: list[dict[str, float]]
) -> Iterator[dict[str, float]]:
    """Give each set's AUPRC for one recipe, and each of some changes to the default mixture."""
    areas = np.zeros((len(changes), len(sets)))
    with running(pymcp.Resources()) as runner:
        for column, group in enumerate(sets.values()):
            for data in group:
                parts = consensus_parts(
                    data.expression,
                    choose_sources(data.expression, data.regulators),
                    recipe,
                    runner,
                )
                for index, change in enumerate(changes):
                    mixture = parts.default_mixture._replace(**change)
                    if data.regulators:
                        mixture = mixture._replace(hubs=0)
                    areas[index, column] += data.auprc(
                        consensus_network(parts, mixture, runner)
                    ) / len(group)
    return (dict(zip(sets, each, strict=True)) for each in areas)


def ablation(options: Namespace) -> None:
    sets, shown = read_sets(options.data), [*PEERS, "rogers1000", "beeline-gsd", "beeline-hsc"]
    table(
        "The consensus without each part",
        "Variant",
        *(f"`{name}`" for name in shown),
        "Over the peers",
    )
    for title, recipe, change in [
        ("As it is", {}, {}),
        ("No MI or MCP part", {}, {"mcp": 0}),
        ("No partial correlations", {}, {"mcp": 1}),
        ("MI without MCP", {"mcp_power": 0}, {}),
        ("MCP undamped", {"mcp_power": 1}, {}),
        ("No hubs", {}, {"hubs": 0}),
        ("No moderation or trust", {"moderation": 0, "least_trust": 1}, {}),
    ]:
        [areas] = variants(sets, replace(Recipe(WEIGHTS), **recipe), [change])
        row(title, *(f"{areas[name]:.3f}" for name in shown), over_peers(areas))

    changes = [
        {"mcp": mcp, "hubs": hubs} for mcp in (1 / 3, 1 / 2, 2 / 3) for hubs in (0, 0.25, 0.5)
    ]
    recipes = itertools.product((7, 10), (0.25, 0.5, 1), (7 / 3, 17 / 3, 19))
    tried = pd.DataFrame(
        areas
        for recipe in recipes
        for areas in variants(sets, Recipe(replace(WEIGHTS, bins=recipe[0]), *recipe[1:]), changes)
    )
    merit = pd.DataFrame(
        {family: np.log(tried[names]).mean(axis=1) for family, names in FAMILIES.items()}
    )
    held_out = {
        name: tried.loc[merit.drop(columns=family).mean(axis=1).idxmax(), name]
        for family, names in FAMILIES.items()
        for name in names
    }
    row(
        f"Best of {len(tried)} settings on the other families",
        *(f"{held_out[name]:.3f}" for name in shown),
        over_peers(held_out),
    )


def grnboost2(options: Namespace) -> None:
    folder = options.data / "bsubtilis"
    data, regulators = folder / "expression.tsv.gz", folder / "regulators.txt"
    own = command(PYMCP, "infer", data, "--regulators", regulators, "-o", "out.h5", repeats=5)
    theirs = command(options.arboreto, "-c", _GRNBOOST2, data, regulators)
    table("CPU time: `bsubtilis` with its regulators, all targets", "pymcp", "GRNBoost2", "Ratio")
    row(
        f"{own.cpu_seconds:.2f} s",
        f"{theirs.cpu_seconds:.0f} s",
        f"1/{theirs.cpu_seconds / own.cpu_seconds:.0f}",
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (methods, ablation, grnboost2)}
    arguments = parser(__doc__, parts)
    arguments.add_argument("--arboreto", default=sys.executable, help="a Python that has arboreto")
    chosen = arguments.parse_args()
    logging.getLogger("pymcp").setLevel(logging.WARNING)
    for part in chosen.only:
        parts[part](chosen)
