"""The experiments of MCPNet (Pan et al. 2023).

The paper's expression data is unavailable, so these run on NetBenchmark's syntren300, and on
`pymcp.simulate` with the paper's yeast topology.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pymcp.data.expression import Expression
from pymcp.data.truth import Truth
from pymcp.evaluation.evaluate import evaluate
from pymcp.evaluation.noise import add_noise
from pymcp.evaluation.pairs import NEGATIVE, POSITIVE, UNSCORED, label_pairs
from pymcp.evaluation.simulation import simulate
from pymcp.execution.runner import running
from pymcp.io.expression import read_expression
from pymcp.io.truth import read_truth
from pymcp.learning.grid_search import GridSearch, simplex
from pymcp.networks.network import Network
from pymcp.scores.capacity import capacities_up_to
from pymcp.settings.running import Resources
from pymcp.workflows.ensembles import mcp_family
from pymcp.workflows.infer import mutual_info
from pymcp.workflows.stages import clr, dpi, mcp, mrnet

_NOISE_LEVELS = (0, 0), (20, 10), (25, 0), (50, 0), (75, 0), (100, 0)
# For each percentage of the pairs: the paper's mean and sd, for all genes and for regulators.
_PARTIAL_TRUTH = {
    0.5: ("0.4135 ± 0.0118", "0.4979 ± 0.0088"),
    1: ("0.4169 ± 0.0045", "0.4999 ± 0.0063"),
    2: ("0.4173 ± 0.0040", "0.5025 ± 0.0050"),
    5: ("0.4184 ± 0.0023", "0.5054 ± 0.0036"),
    10: ("0.4201 ± 0.0026", "0.5070 ± 0.0036"),
}


class DataSet(NamedTuple):
    name: str
    expression: Expression
    truth: Truth

    def mi(self, with_regulators: bool = False) -> Network:
        regulators = self.truth.genes[np.unique(self.truth.regulators)] if with_regulators else None
        return mutual_info(self.expression, regulators=regulators)


def hub_to_target(truth: Truth) -> Truth:
    """Direct a topology that lists each pair both ways, from the gene with more edges."""
    degrees = np.bincount(truth.regulators, minlength=len(truth.genes))
    ranks = np.argsort(np.argsort(degrees, kind="stable"))
    kept = ranks[truth.regulators] > ranks[truth.targets]
    return truth.subset(kept)


def read_sets(folder: Path) -> list[DataSet]:
    syntren = folder / "syntren300"
    yeast = hub_to_target(read_truth(folder / "gnw2000" / "truth.tsv"))
    simulated = simulate(n_samples=len(yeast.genes), topology=yeast, noise=0).expression
    return [
        DataSet(
            "syntren300",
            read_expression(syntren / "expression.tsv.gz"),
            read_truth(syntren / "truth.tsv"),
        ),
        DataSet("simulated yeast", read_expression(simulated), yeast),
    ]


def _all_methods(mi: Network, truth: Truth) -> dict[str, float]:
    networks = mcp_family(mi, truth) | {
        "MI": mi,
        "CLR": clr(mi),
        "ARACNE": dpi(mi),
        "MRNET": mrnet(mi),
    }
    return {name: evaluate(network, truth).auprc for name, network in networks.items()}


def _path_lengths(data: DataSet) -> Iterator[dict[str, Any]]:
    mi = data.mi()
    yield {f"L = {length}": evaluate(mcp(mi, length), data.truth).auprc for length in range(2, 9)}


def _noise(data: DataSet, replicates: int) -> Iterator[dict[str, Any]]:
    rng, clean = np.random.default_rng(0), data.expression
    for local, overall in _NOISE_LEVELS:
        noisy = (
            add_noise(clean.by_gene, local, overall, "normal", rng)
            for _ in range(replicates if local else 1)
        )
        results = pd.DataFrame(
            _all_methods(mutual_info(clean.with_values(each)), data.truth) for each in noisy
        )
        yield {"Local / global": f"{local} / {overall}"} | {
            str(k): v for k, v in results.mean().items()
        }


def _modes(data: DataSet) -> Iterator[dict[str, Any]]:
    for mode in ("all genes", "regulators"):
        yield {"Mode": mode} | _all_methods(data.mi(mode == "regulators"), data.truth)


def _partial_truth(data: DataSet, repeats: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(0)
    for with_regulators in (False, True):
        mi = data.mi(with_regulators)
        labels, r4 = label_pairs(mi, data.truth).matrix, evaluate(mcp(mi), data.truth).auprc
        classes = [np.flatnonzero(labels == label) for label in (POSITIVE, NEGATIVE)]
        with running(Resources()) as runner:
            search = GridSearch(mi, capacities_up_to(mi, 4, runner), simplex(4, 0.1), runner)

            def areas(chosen: Any, points: Any = None, search: GridSearch = search) -> Any:
                sample = search.gather(chosen, np.zeros_like(chosen), 1)
                return search.areas(sample, stouffer=False, points=points)[:, 0]

            with_all = areas(labels).max()
            for percent, paper in _PARTIAL_TRUTH.items():
                held_out = []
                for _ in range(repeats):
                    training, testing = np.full_like(labels, UNSCORED), labels.copy()
                    for pairs in classes:
                        drawn = rng.choice(
                            pairs, max(1, round(len(pairs) * percent / 100)), replace=False
                        )
                        training.flat[drawn], testing.flat[drawn] = labels.flat[drawn], UNSCORED
                    held_out.append(areas(testing, areas(training).argmax(keepdims=True))[0])
                yield {
                    "Mode": "regulators" if with_regulators else "all genes",
                    "Known": f"{percent}%",
                    "Held out": f"{np.mean(held_out):.4f} ± {np.std(held_out):.4f}",
                    "Above R4": f"{np.mean(np.array(held_out) > r4):.0%}",
                    "R4": r4,
                    "Fitted on all": with_all,
                    "Paper, on its yeast": paper[with_regulators],
                }


def tables(folder: Path, replicates: int, repeats: int) -> Iterator[tuple[str, pd.DataFrame]]:
    sets = read_sets(folder)
    experiments: dict[str, Any] = {
        "AUPRC by path length": _path_lengths,
        f"AUPRC by noise, mean of {replicates} replicates": lambda data: _noise(data, replicates),
        "AUPRC with and without regulators": _modes,
        f"AUPRC of M4 fitted on partial truth, {repeats} repeats": lambda data: _partial_truth(
            data, repeats
        ),
    }
    for title, rows_of in experiments.items():
        yield (
            f"MCPNet: {title}",
            pd.DataFrame({"Data": data.name} | row for data in sets for row in rows_of(data)),
        )
