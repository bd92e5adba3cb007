"""The public sets with a truth, how they are scored, and the figures to compare with."""

import os
import subprocess
import sys
from argparse import Namespace
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

import pymcp

Marks = NDArray[np.bool_]

RELEASED = "3fccfe1"
MEASURED = ["bsubtilis", "ecoli-m3d", "yeast-ko", "beeline-mesc", "beeline-hhep", "beeline-mhsc-l"]
DROPLET = "pbmc3k"  # Its truth, CollecTRI, knows nothing of the cell type.
FAMILIES = {
    "bacteria": MEASURED[:2],
    "yeast": MEASURED[2:3],
    "single cell": MEASURED[3:],
    "DREAM4": ["dream4-mf-1", "dream4-mf-2"],
    "DREAM3": ["dream3-100-*", "dream3-50-*"],
    "NetBenchmark": ["syntren300", "rogers1000", "toy"],
    "BEELINE simulated": ["beeline-gsd", "beeline-hsc"],
}
SIMULATED = [name for names in FAMILIES.values() for name in names if name not in MEASURED]

# Recorded AUPRC, one seed each; docs/accuracy.md has the versions.
PEER_NAMES = "GRNBoost2", "GENIE3", "PORTIA", "RegDiffusion"
PEERS = {
    "bsubtilis": (0.095, 0.127, None, None),
    "ecoli-m3d": (0.070, None, 0.080, None),
    "yeast-ko": (0.045, 0.047, 0.054, None),
    "beeline-mesc": (0.176, 0.207, 0.157, 0.234),
    "beeline-hhep": (0.047, None, 0.042, 0.057),
    "beeline-mhsc-l": (0.267, 0.312, 0.175, 0.344),
    "dream4-mf-1": (0.254, 0.262, None, None),
    "dream4-mf-2": (0.227, 0.271, None, None),
    "dream3-100-*": (0.230, 0.333, None, None),
    "syntren300": (0.143, 0.155, None, None),
}

_RUN_RELEASED = """
import sys, numpy, pymcp
out, data, *regulators = sys.argv[1:]
numpy.save(out, pymcp.infer(data, regulators=(regulators or [None])[0], verbose=False).scores)
"""


def geometric_mean(ratios: Any) -> Any:
    return np.exp(np.log(ratios).mean(axis=0))


@dataclass(frozen=True, eq=False)
class PublicSet:
    folder: Path
    cache: Path

    @property
    def path(self) -> Path:
        return next(self.folder.glob("*.h5ad"), self.folder / "expression.tsv.gz")

    @property
    def regulators(self) -> Path | None:
        return next(self.folder.glob("regulators.txt"), None)

    @cached_property
    def expression(self) -> pymcp.Expression:
        return pymcp.read_expression(self.path)

    def infer(self, **options: Any) -> pymcp.Network:
        return pymcp.infer(self.expression, regulators=self.regulators, **options)

    @cached_property
    def default(self) -> pymcp.Network:
        return self.infer()

    @cached_property
    def released_scores(self) -> NDArray[np.float32]:
        """Run the released version's default, from this repository's history."""
        code = self.cache / RELEASED
        saved = code / f"{self.folder.name}.npy"
        if not saved.exists():
            code.mkdir(parents=True, exist_ok=True)
            archive = ["git", "archive", RELEASED, "pymcp"]
            packed = subprocess.check_output(archive, cwd=Path(__file__).parents[1])
            subprocess.run(["tar", "x"], input=packed, cwd=code, check=True)
            files = [file.resolve() for file in (saved, self.path, self.regulators) if file]
            environment = os.environ | {"PYTHONPATH": str(code.resolve())}
            command = [sys.executable, "-c", _RUN_RELEASED, *files]
            subprocess.run(command, cwd=code, env=environment, check=True)
        return np.load(saved)

    def signs(self, file: str) -> NDArray[np.int8]:
        """Give a file's edges as a matrix shaped like the network, without self-pairs."""
        edges = pymcp.read_truth(self.folder / file).edges
        rows = pd.Index(self.default.sources).get_indexer(edges.genes)[edges.regulators]
        columns = pd.Index(self.default.targets).get_indexer(edges.genes)[edges.targets]
        inside = (rows >= 0) & (columns >= 0) & (edges.regulators != edges.targets)
        matrix = np.zeros(self.default.shape, np.int8)
        signs = 1 if edges.weights is None else np.sign(edges.weights[inside])
        matrix[rows[inside], columns[inside]] = signs
        return matrix

    @cached_property
    def truth(self) -> NDArray[np.int8]:
        return self.signs("../collectri.tsv.gz" if self.folder.name == DROPLET else "truth.tsv")

    def scored(self, truth: NDArray[Any]) -> Marks:
        """Mark the regulators with a true edge × the targets of one, or all unordered pairs."""
        if self.regulators is None:
            return np.tri(len(truth), k=-1, dtype=bool)
        pairs = np.outer(truth.any(axis=1), truth.any(axis=0))
        pairs[self.default.self_pairs()] = False
        return pairs

    def auprc(self, scores: NDArray[Any]) -> float:
        is_true = self.truth != 0
        scored = self.scored(is_true)
        if self.regulators is None:
            is_true |= is_true.T
        return float(average_precision_score(is_true[scored], scores[scored]))


@cache
def _public_set(folder: Path, cache: Path) -> PublicSet:
    return PublicSet(folder, cache)


def sets_named(options: Namespace, pattern: str) -> list[PublicSet]:
    return [_public_set(folder, options.cache) for folder in sorted(options.data.glob(pattern))]
