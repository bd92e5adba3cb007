"""Ranking each gene's samples."""

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.kernels.ranks import Ranking, record_ranks, write_mean_ranks

_SPARE_BITS = 29  # Those that double precision has beyond single.


def _ascending(values: NDArray[np.float64], is_single: bool) -> NDArray[np.int64]:
    """Sort each row's places. Values that can carry their own sort three times as fast."""
    if not is_single or values.shape[1] >> _SPARE_BITS:
        return np.argsort(values, axis=1)
    # With its place in it, a plain 0 would be subnormal, which a processor may be told to flush.
    keys = (values + 2.0**-1000).view(np.int64)
    keys |= np.arange(values.shape[1])
    keys.view(np.float64).sort()
    keys &= (1 << _SPARE_BITS) - 1
    return keys


def rank_genes(expression: Expression, runner: Runner, *, by_place: bool = False) -> Ranking:
    """``by_place`` records where each value stands in its `packed` row, instead of its sample."""
    offsets = np.append(0, np.cumsum(expression.detected()))
    samples, run_starts = runner.storage.array((2, offsets[-1]), np.uint32)
    zero_starts = runner.storage.array((expression.n_genes,), np.int64)
    ranking = Ranking(offsets, samples, run_starts, zero_starts, expression.n_samples)
    is_single = expression.stored.dtype == np.float32

    def rank(genes: slice) -> None:
        values, samples = expression.packed(genes)
        if by_place and expression.is_sparse:
            samples[:] = np.arange(samples.shape[1])
        record_ranks(ranking, genes.start, values, samples, _ascending(values, is_single))

    runner.update("Ranking", expression.gene_bands(), rank)
    return ranking


def mean_ranks(expression: Expression, runner: Runner) -> Expression:
    """Replace values by their mean ranks, shifted so that zeros stay zeros."""
    ranking = rank_genes(expression, runner, by_place=True)
    stored = runner.storage.array(expression.stored.shape, np.float64)

    def transform(genes: slice) -> None:
        if not expression.is_sparse:
            write_mean_ranks(ranking, genes.start, stored.reshape(expression.by_gene.shape)[genes])
            return
        offsets = ranking.offsets[genes.start : genes.stop + 1]
        lengths = np.diff(offsets)
        ranks = np.empty((len(lengths), lengths.max()))
        write_mean_ranks(ranking, genes.start, ranks)
        stored[offsets[0] : offsets[-1]] = ranks[np.arange(ranks.shape[1]) < lengths[:, None]]

    runner.update("Ranking", expression.gene_bands(), transform)
    return expression.with_stored(stored)
