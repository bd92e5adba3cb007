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


def rank_genes(expression: Expression, runner: Runner) -> Ranking:
    offsets = np.append(0, np.cumsum(expression.detected()))
    samples, run_starts = runner.storage.array((2, offsets[-1]), np.uint32)
    zero_starts = runner.storage.array((expression.n_genes,), np.int64)
    ranking = Ranking(offsets, samples, run_starts, zero_starts, expression.n_samples)
    is_single = expression.stored.dtype == np.float32

    def rank(genes: slice) -> None:
        values, samples = expression.packed(genes)
        record_ranks(ranking, genes.start, values, samples, _ascending(values, is_single))

    runner.update("Ranking", expression.gene_bands(), rank)
    return ranking


def mean_ranks(expression: Expression, runner: Runner) -> Expression:
    """Replace values by their mean ranks, shifted so that zeros stay zeros."""
    ranking = rank_genes(expression, runner)
    stored = runner.storage.array(expression.stored.shape, np.float64)

    def transform(genes: slice) -> None:
        ranks = np.zeros((genes.stop - genes.start, expression.n_samples))
        write_mean_ranks(ranking, genes.start, ranks)
        if expression.is_sparse:
            values, samples = expression.packed(genes)
            entries = slice(ranking.offsets[genes.start], ranking.offsets[genes.stop])
            stored[entries] = np.take_along_axis(ranks, samples, axis=1)[values != 0]
        else:
            stored.reshape(expression.by_gene.shape)[genes] = ranks

    runner.update("Ranking", expression.gene_bands(), transform)
    return expression.with_stored(stored)
