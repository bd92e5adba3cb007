"""Adaptive partitioning MI."""

import time

import numpy as np

from pymcp.association.pairwise import Genes, fill_pairs
from pymcp.association.ranking import rank_genes
from pymcp.data.bands import Matrix
from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.kernels.adaptive.joint_counts import PARTNERS
from pymcp.kernels.adaptive.partners import (
    Trees,
    exact_logarithms,
    fill_panel,
    grow_trees,
    new_panel,
)
from pymcp.kernels.adaptive.tile import adaptive_tile
from pymcp.kernels.ranks import Ranking

_DEPTHS = (4, 5, 6)
_WORTH_A_TRIAL = 2e9  # Pairs × samples.


def _compute(ranking: Ranking, trees: Trees, partners: Genes, genes: slice) -> tuple[Matrix, float]:
    """Give partners × genes, and the seconds that it took once the panel was ready."""
    panel = new_panel(trees, partners, ranking.n_samples)
    fill_panel(ranking, trees, panel)
    block = np.empty((genes.stop - genes.start, PARTNERS), np.float32)
    start = time.perf_counter()
    adaptive_tile(ranking, trees, panel, genes.start, block)
    return block.T[: len(partners)], time.perf_counter() - start


def _at_depth(trees: Trees, depth: int) -> Trees:
    return trees._replace(edges=trees.edges[:, :: 1 << (trees.depth - depth)].copy(), depth=depth)


def choose_depth(ranking: Ranking, trees: Trees, sources: Genes) -> int:
    """Try a few pairs at each depth of the count tables. The depth never changes a result.

    A deeper table costs more but leaves fewer cells to finish one by one; which is faster depends
    on the processor, and on how strongly the genes are related.
    """
    n_genes = len(trees.edges)
    if len(sources) * n_genes * ranking.n_samples < _WORTH_A_TRIAL or ranking.n_samples < 400:
        return _DEPTHS[ranking.n_samples >= 1_000]
    partners = sources[:: -(-len(sources) // PARTNERS)].copy()
    genes = slice(n_genes // 2, min(n_genes // 2 + max(16, 400_000 // ranking.n_samples), n_genes))
    trials = [_at_depth(trees, depth) for depth in _DEPTHS]
    seconds = [[_compute(ranking, trial, partners, genes)[1] for trial in trials] for _ in range(2)]
    return _DEPTHS[np.min(seconds, axis=0).argmin()]


def adaptive_mi(expression: Expression, sources: Genes, runner: Runner) -> Matrix:
    ranking, n_genes, deepest = rank_genes(expression, runner), expression.n_genes, _DEPTHS[-1]
    if runner.gpu is not None:
        from pymcp.gpu.adaptive import AdaptiveTiles

        tiles = AdaptiveTiles(runner.gpu, ranking)
        return fill_pairs("Mutual information", sources, n_genes, tiles.shape, tiles, runner)
    edges = runner.storage.array((n_genes, (1 << deepest) + 1), np.int64)
    shares, log_widths = runner.storage.array((2, n_genes, 2 << deepest), np.float64)
    trees = Trees(edges, shares, log_widths, *exact_logarithms(expression.n_samples), deepest)
    runner.update("Cutting", [trees], lambda trees: grow_trees(ranking, trees))
    [depth] = runner.collect("Tuning", [trees], lambda trees: choose_depth(ranking, trees, sources))
    trees = _at_depth(trees, depth)

    def compute(partners: Genes, genes: slice) -> Matrix:
        return _compute(ranking, trees, partners, genes)[0]

    # Wide enough to repay the filling of the panel, yet done in about a second at most.
    width = int(np.clip(40_000_000 // (ranking.offsets[-1] // n_genes + 1), 512, 8192))
    return fill_pairs("Mutual information", sources, n_genes, (PARTNERS, width), compute, runner)
