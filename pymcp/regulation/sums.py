"""The sums over blocks of samples from which activities and rankings follow."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pymcp.data.bands import split
from pymcp.data.conditioning import Doubles
from pymcp.data.expression import is_sparse
from pymcp.data.missing import settle_missing
from pymcp.data.sample_blocks import SampleBlocks
from pymcp.execution.runner import Runner
from pymcp.kernels.regulon_sums import SAMPLES_AT_ONCE, Rows, add_gene_moments, sum_regulons

_MOST_PARTIAL_SUMS = 32


def sum_over_blocks(
    stage: str,
    blocks: Sequence[slice],
    measure: Callable[[slice], Sequence[Doubles]],
    runner: Runner,
) -> list[Doubles]:
    """Add up some arrays over all blocks, in an order that doesn't depend on the threads."""

    def add_up(some: slice) -> list[Doubles]:
        first, *others = blocks[some]
        totals = list(measure(first))
        for block in others:
            totals = [total + part for total, part in zip(totals, measure(block), strict=True)]
        return totals

    shares = split(len(blocks), -(-len(blocks) // _MOST_PARTIAL_SUMS))
    by_array = zip(*runner.collect(stage, shares, add_up), strict=True)
    return [sum(parts[1:], parts[0]) for parts in by_array]


def _as_rows(matrix: Any) -> Rows:
    return Rows(matrix.indptr, matrix.indices, matrix.data)


class GeneMoments(NamedTuple):
    means: Doubles
    mean_squares: Doubles

    @property
    def variances(self) -> Doubles:
        """0 for a gene that varies by rounding alone."""
        variances = self.mean_squares - self.means**2
        return np.where(variances > 1e-12 * self.mean_squares, variances, 0)


def gene_moments(blocks: SampleBlocks, runner: Runner) -> GeneMoments:
    """Measure the genes, and refuse values that are missing or infinite."""

    def measure(samples: slice) -> list[Doubles]:
        block = blocks.read(samples)
        moments = np.zeros((block.shape[1], 2))
        if is_sparse(block):
            add_gene_moments(_as_rows(block), moments)
        else:
            moments[:, 0] = block.sum(axis=0, dtype=np.float64)
            moments[:, 1] = np.einsum("ij,ij->j", block, block, dtype=np.float64)
        if not np.isfinite(moments).all():
            settle_missing(blocks.expression(samples), "error")
        return [moments]

    (moments,) = sum_over_blocks("Genes", blocks.blocks, measure, runner)
    return GeneMoments(*moments.T / blocks.labels.n_samples)


class BlockSums(NamedTuple):
    of_regulons: Doubles  # Samples × regulons.
    totals: Doubles  # Of each sample, under the genes' weights.
    squares: Doubles


def block_sums(block: Any, regulons: Any, gene_weights: Doubles) -> BlockSums:
    """Multiply samples × genes by a CSR matrix of regulons × genes."""
    if not is_sparse(block):
        by_gene = np.ascontiguousarray(block.T, np.float64)
        squares = np.einsum("ij,ij->j", by_gene, by_gene)
        return BlockSums((regulons @ by_gene).T, gene_weights @ by_gene, squares)
    sums = np.empty((block.shape[0], regulons.shape[0]))
    moments = np.empty((block.shape[0], 2))
    panel = np.zeros((block.shape[1], SAMPLES_AT_ONCE), block.dtype)
    sum_regulons(_as_rows(block), _as_rows(regulons), gene_weights, panel, sums, moments)
    return BlockSums(sums, moments[:, 0], moments[:, 1])
