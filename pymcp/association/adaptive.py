"""Adaptive partitioning MI."""

import numpy as np

from pymcp.association.pairwise import Genes, fill_pairs
from pymcp.association.ranking import rank_genes
from pymcp.data.expression import Expression
from pymcp.data.network import Matrix
from pymcp.execution.runner import Runner
from pymcp.kernels.adaptive import (
    Trees,
    adaptive_tile,
    exact_logarithms,
    fill_panel,
    grow_trees,
    new_panel,
)
from pymcp.kernels.joint_counts import PARTNERS


def table_depth(n_samples: int) -> int:
    """Say how many levels to count in full: more cost more, but leave fewer cells to finish."""
    return 4 if n_samples < 1_000 else 5 if n_samples < 20_000 else 6


def adaptive_mi(expression: Expression, sources: Genes, runner: Runner) -> Matrix:
    ranking = rank_genes(expression, runner)
    n_genes, n_samples = expression.n_genes, expression.n_samples
    depth = table_depth(n_samples)
    log2, rounding = exact_logarithms(n_samples)
    edges = runner.storage.array((n_genes, (1 << depth) + 1), np.int64)
    shares, log_widths = runner.storage.array((2, n_genes, 2 << depth), np.float64)
    trees = Trees(edges, shares, log_widths, log2, depth)
    runner.sweep("Cutting", [None], lambda _: grow_trees(ranking, trees))

    def compute(partners: Genes, genes: slice) -> Matrix:
        panel = new_panel(trees, partners, n_samples)
        fill_panel(ranking, trees, panel)
        block = np.empty((genes.stop - genes.start, PARTNERS), np.float32)
        adaptive_tile(ranking, trees, panel, genes.start, rounding, block)
        return block.T[: len(partners)]

    # Wide enough to repay the filling of the panel, yet done in about a second at most.
    width = int(np.clip(40_000_000 // (ranking.offsets[-1] // n_genes + 1), 512, 8192))
    return fill_pairs("Mutual information", sources, n_genes, (PARTNERS, width), compute, runner)
