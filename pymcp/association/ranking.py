"""Ranking each gene's samples."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.kernels.few_ranks import SLOTS, write_few_ranks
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
    is_single = expression.by_gene.dtype == np.float32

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


def _sorted_ranks(values: NDArray[Any], offsets: Any, n_samples: int, out: NDArray[Any]) -> None:
    offsets = offsets.astype(np.int64)
    write_mean_ranks(values, offsets, _order_within(values, offsets), n_samples, out)


def stored_ranks(rows: Any, dtype: Any = np.float32) -> NDArray[Any]:
    """Give the mean ranks of some sparse genes' stored values, counted from that of zero."""
    ranks, is_done = np.empty(rows.nnz, dtype), np.zeros(rows.shape[0], np.bool_)
    if rows.dtype == dtype == np.float32:
        table = np.zeros((3, SLOTS), np.uint32)
        write_few_ranks(rows.data, rows.indptr, rows.shape[1], table, is_done, ranks)
    edges = np.flatnonzero(np.diff(is_done, prepend=True, append=True))
    for start, stop in edges.reshape(-1, 2):
        offsets = rows.indptr[start : stop + 1]
        entries = slice(offsets[0], offsets[-1])
        _sorted_ranks(rows.data[entries], offsets - offsets[0], rows.shape[1], ranks[entries])
    return ranks


def mean_ranks(expression: Expression) -> Expression:
    """Replace values by their mean ranks, shifted so that zeros stay zeros."""
    n_samples = expression.n_samples
    dtype = np.float32 if n_samples < 1 << 23 else np.float64  # Either holds every half exactly.

    def rank(block: Any, _: slice) -> NDArray[Any]:
        if expression.is_sparse:
            return stored_ranks(block, dtype)
        ranks = np.empty(block.shape, dtype)
        _sorted_ranks(
            block.ravel(), np.arange(len(block) + 1) * n_samples, n_samples, ranks.ravel()
        )
        return ranks

    return expression.revalued("Ranking", rank, dtype)
