"""Ranking each gene's samples."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.kernels.ranks import Ranking, record_ranks, write_mean_ranks

_SPARE_BITS = 29  # Those that double precision has beyond single.


def _with_places(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Put each value's column in its spare bits: that sorts three times as fast."""
    # With its place in it, a plain 0 would be subnormal, which a processor may be told to flush.
    keys = (values + 2.0**-1000).view(np.int64)
    keys |= np.arange(values.shape[1])
    return keys.view(np.float64)


def _places(keys: NDArray[np.float64]) -> NDArray[np.int64]:
    places = keys.view(np.int64)
    places &= (1 << _SPARE_BITS) - 1
    return places


def _ascending(values: NDArray[np.float64], is_single: bool) -> NDArray[np.int64]:
    """Sort each row's places."""
    if not is_single or values.shape[1] >> _SPARE_BITS:
        return np.argsort(values, axis=1)
    keys = _with_places(values)
    keys.sort()
    return _places(keys)


def rank_genes(expression: Expression, runner: Runner, *, by_place: bool = False) -> Ranking:
    """``by_place`` records where each value stands in its `packed` row, instead of its sample."""
    offsets = np.append(0, np.cumsum(expression.detected()))
    samples, run_starts = runner.values((2, offsets[-1]), np.uint32)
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


def _order_within(values: NDArray[Any], offsets: NDArray[Any]) -> NDArray[np.int64]:
    """Sort the places of each run of values between offsets."""
    runs = list(pairwise(offsets.tolist()))
    if values.dtype != np.float32:
        return np.concatenate([start + np.argsort(values[start:stop]) for start, stop in runs])
    keys = _with_places(values.astype(np.float64)[None])[0]
    for start, stop in runs:
        keys[start:stop].sort()
    return _places(keys)


def mean_ranks(expression: Expression) -> Expression:
    """Replace values by their mean ranks, shifted so that zeros stay zeros."""
    n_samples = expression.n_samples
    dtype = np.float32 if n_samples < 1 << 23 else np.float64  # Either holds every half exactly.

    def rank(block: Any, _: slice) -> NDArray[Any]:
        if expression.is_sparse:
            values, offsets = block.data, block.indptr.astype(np.int64)
        else:
            values, offsets = block.ravel(), np.arange(len(block) + 1) * n_samples
        ranks = np.empty(len(values), dtype)
        write_mean_ranks(values, offsets, _order_within(values, offsets), n_samples, ranks)
        return ranks if expression.is_sparse else ranks.reshape(block.shape)

    return expression.revalued("Ranking", rank, dtype)
