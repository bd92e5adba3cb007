"""Adaptive partitioning MI."""

import time

import numpy as np

from pymcp.association.correlation import is_mostly_filled
from pymcp.association.pairwise import Genes, PairBlock, fill_pairs
from pymcp.association.ranking import rank_genes
from pymcp.data.bands import Matrix, bands
from pymcp.data.conditioning import Conditioning, Doubles
from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.kernels.adaptive.bit_sets import MOST_SAMPLES, TABLE_DEPTH, fill_sets, sets_shape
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
from pymcp.kernels.scratch import aligned_zeros, in_lanes
from pymcp.messages import log

_DEPTHS = (4, 5, 6)
CONDITIONED_DEPTH = 4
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
    edges = trees.edges[:, :: 1 << (trees.depth - depth)].copy()
    sets = trees.sets if depth == TABLE_DEPTH else trees.sets[:0]
    return trees._replace(edges=edges, sets=sets, depth=depth)


def cut_genes(ranking: Ranking, runner: Runner, *, with_sets: bool) -> Trees:
    n_genes, deepest = len(ranking.zero_starts), _DEPTHS[-1]
    edges = runner.storage.array((n_genes, (1 << deepest) + 1), np.int64)
    shares, log_shares = runner.storage.array((2, n_genes, 2 << deepest), np.float64)
    log2, rounding = exact_logarithms(ranking.n_samples)
    shape = sets_shape(n_genes * with_sets, ranking.n_samples)
    sets = aligned_zeros(shape, np.uint64, runner.values)
    terms = log2 * np.arange(len(log2))
    trees = Trees(edges, shares, log_shares, log2, rounding, terms, sets, deepest)

    def cut(genes: slice) -> None:
        grow_trees(ranking, trees, genes.start, genes.stop)
        if with_sets:
            bins = np.zeros(64 * shape[2], np.uint8)
            fill_sets(ranking, trees, genes.start, genes.stop, bins)

    runner.update("Cutting", bands((n_genes, ranking.offsets[-1] // n_genes + 1)), cut)
    return trees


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


def _node_loadings(
    ranking: Ranking, trees: Trees, genes: slice, conditioning: Conditioning
) -> Doubles:
    """Give the loadings of being in each node of a tree, as genes × nodes × rank."""
    edges, n_bins = trees.edges[genes], 1 << trees.depth
    n_zeros = ranking.n_samples - np.diff(ranking.offsets)[genes, None]
    zeros_before = np.clip(edges - ranking.zero_starts[genes, None], 0, n_zeros)
    bounds = ranking.offsets[genes, None] + edges - zeros_before
    of_bins = conditioning.loadings_between(bounds, ranking.samples)
    of_zeros = conditioning.constant - of_bins.sum(axis=1)
    holds_zeros = np.diff(zeros_before) > 0
    nodes = np.zeros((len(edges), 2 * n_bins, conditioning.rank))
    nodes[:, n_bins:] = of_bins + holds_zeros[:, :, None] * of_zeros[:, None]
    for level in reversed(range(trees.depth)):
        children = nodes[:, 2 << level : 4 << level]
        nodes[:, 1 << level : 2 << level] = children[:, ::2] + children[:, 1::2]
    return nodes


def _conditioned_tiles(
    expression: Expression, ranking: Ranking, trees: Trees, runner: Runner
) -> PairBlock:
    from pymcp.kernels.adaptive.conditioned import conditioned_tile

    conditioning = expression.conditioning
    assert conditioning is not None
    shape = expression.n_genes, 2 << trees.depth, conditioning.rank
    loadings = runner.storage.array(shape, np.float32)

    def record(genes: slice) -> None:
        loadings[genes] = _node_loadings(ranking, trees, genes, conditioning)

    runner.update("Cutting", expression.stored_bands(), record)
    varies = trees.inverse_shares[:, 3] > 0

    def compute(partners: Genes, genes: slice) -> Matrix:
        panel = new_panel(trees, partners, ranking.n_samples)
        fill_panel(ranking, trees, panel)
        partner_loadings = in_lanes(loadings[partners], PARTNERS, np.float32)
        block = np.empty((genes.stop - genes.start, PARTNERS), np.float32)
        conditioned_tile(ranking, trees, panel, loadings, partner_loadings, genes.start, block)
        return np.maximum(block.T[: len(partners)], 0) * (varies[partners, None] & varies[genes])

    return compute


def _plain_tiles(ranking: Ranking, trees: Trees, sources: Genes, runner: Runner) -> PairBlock:
    [depth] = runner.collect("Tuning", [trees], lambda trees: choose_depth(ranking, trees, sources))
    trees = _at_depth(trees, depth)
    return lambda partners, genes: _compute(ranking, trees, partners, genes)[0]


def adaptive_mi(expression: Expression, sources: Genes, runner: Runner) -> Matrix:
    ranking, n_genes = rank_genes(expression, runner), expression.n_genes
    if runner.gpu is not None and expression.conditioning:
        log.info("Adaptive MI that is conditioned on depth or covariates stays on the CPU")
    elif runner.gpu is not None:
        from pymcp.association.gpu_pairs import fill_pairs_on_gpu
        from pymcp.gpu.adaptive import AdaptiveTiles

        tiles = AdaptiveTiles(runner.gpu, ranking)
        return fill_pairs_on_gpu("Mutual information", sources, n_genes, tiles, runner)
    suits_sets = expression.n_samples <= MOST_SAMPLES and is_mostly_filled(expression)
    trees = cut_genes(ranking, runner, with_sets=suits_sets and not expression.conditioning)
    if expression.conditioning:
        trees = _at_depth(trees, CONDITIONED_DEPTH)
        compute = _conditioned_tiles(expression, ranking, trees, runner)
    else:
        compute = _plain_tiles(ranking, trees, sources, runner)
    # Wide enough to repay the filling of the panel, yet done in about a second at most.
    width = int(np.clip(40_000_000 // (ranking.offsets[-1] // n_genes + 1), 512, 8192))
    return fill_pairs("Mutual information", sources, n_genes, (PARTNERS, width), compute, runner)
