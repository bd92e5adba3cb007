"""Passes over genes × samples, dense or CSR, that hold only a few genes at a time.

The matrix may be on disk, and so may what they make of it. Their bands depend on the matrix alone,
so that sums don't depend on threads, ranks or memory.
"""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.data.bands import bands, release, split
from pymcp.data.workspace import workspace

OfBand = Callable[[Any, slice], Any]  # Takes some genes' rows, and says which genes they are.

VALUES_IN_A_BAND = 1 << 19
_PARTIAL_SUMS = 8  # Each has a value for every sample, and they are all held at once.


def is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocsr")  # Asking SciPy would mean importing it for every run.


def runs_of(offsets: NDArray[Any], size: int) -> list[slice]:
    """Cut rows, given the offsets of their values, into runs of about so many values."""
    n_rows = len(offsets) - 1
    starts = np.searchsorted(offsets, np.arange(size, offsets[-1], size))
    edges = np.unique(np.concatenate([[0], starts, [n_rows]])).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)] or [slice(0, 0)]


def value_bands(rows: Any) -> list[slice]:
    if is_sparse(rows):
        return runs_of(rows.indptr, VALUES_IN_A_BAND)
    return bands(rows.shape, VALUES_IN_A_BAND // 2) or [slice(0, 0)]


def csr(values: Any, samples: Any, offsets: Any, n_samples: int) -> Any:
    """Wrap sorted rows without repeats or zeros. Neither they nor SciPy's checks are gone over."""
    from scipy import sparse

    parts = values, samples, offsets.astype(samples.dtype)
    rows = sparse.csr_array(parts, shape=(len(offsets) - 1, n_samples))
    rows.has_canonical_format = True
    return rows


def index_type(*sizes: int) -> Any:
    return np.int32 if max(sizes) < 1 << 31 else np.int64


def take_rows(rows: Any, genes: Any) -> Any:
    """Give ``rows[genes]``, and let go of the pages that it took."""
    if not is_sparse(rows):
        return rows[genes]
    if isinstance(genes, slice):
        start, stop, _ = genes.indices(rows.shape[0])
        offsets = rows.indptr[start : stop + 1]
        entries = slice(offsets[0], offsets[-1])
        samples = rows.indices[entries].astype(index_type(rows.shape[1], len(rows.data[entries])))
        block = csr(rows.data[entries].copy(), samples, offsets - offsets[0], rows.shape[1])
    else:
        block = rows[genes]
    release(rows.data, rows.indices)
    return block


def over_genes(stage: str, rows: Any, compute: OfBand) -> list[Any]:
    """Give a result for each band."""
    return workspace().collect(
        stage, value_bands(rows), lambda genes: compute(take_rows(rows, genes), genes)
    )


def per_gene(stage: str, rows: Any, compute: OfBand) -> NDArray[Any]:
    return np.concatenate(over_genes(stage, rows, compute))


def per_sample(stage: str, rows: Any, compute: OfBand, join: Any = np.add) -> NDArray[Any]:
    """Add up the bands' results, or join them otherwise."""

    def of_band(genes: slice) -> Any:
        result = compute(take_rows(rows, genes), genes)
        release(rows)
        return result

    every_band = value_bands(rows)
    shares = [
        every_band[some] for some in split(len(every_band), -(-len(every_band) // _PARTIAL_SUMS))
    ]
    return reduce(
        join, workspace().collect(stage, shares, lambda some: reduce(join, map(of_band, some)))
    )


def rebuilt(stage: str, rows: Any, change: OfBand) -> Any:
    """Make the matrix in which each band is replaced by what ``change`` gives, of any height."""
    every_band, place = value_bands(rows), workspace()
    if len(every_band) == 1:
        block = change(take_rows(rows, every_band[0]), every_band[0])
        return block if is_sparse(block) else np.ascontiguousarray(block)

    def measure(block: Any, genes: slice) -> tuple[NDArray[Any], int, Any, bool]:
        made = change(block, genes)
        lengths = np.diff(made.indptr) if is_sparse(made) else np.zeros(len(made), np.int32)
        return lengths, made.shape[1], made.dtype, is_sparse(made)

    lengths, (n_samples, *_), (dtype, *_), (sparse, *_) = zip(
        *over_genes(stage, rows, measure), strict=True
    )
    first_rows = np.cumsum([0, *map(len, lengths)])
    offsets = np.append(0, np.cumsum(np.concatenate(lengths), dtype=np.int64))
    n_values = int(offsets[-1])
    values = place.values((n_values,) if sparse else (len(offsets) - 1, n_samples), dtype)
    samples = place.values((n_values,), index_type(n_values, n_samples))

    def write(number: int) -> None:
        made = change(take_rows(rows, every_band[number]), every_band[number])
        start, stop = first_rows[number : number + 2]
        if sparse:
            values[offsets[start] : offsets[stop]] = made.data
            samples[offsets[start] : offsets[stop]] = made.indices
        else:
            values[start:stop] = made

    place.update(stage, range(len(every_band)), write)
    return csr(values, samples, offsets, n_samples) if sparse else values


def _without_stored_zeros(block: Any, _: slice) -> Any:
    block.eliminate_zeros()
    return block


def revalued(stage: str, rows: Any, compute: OfBand, dtype: DTypeLike) -> Any:
    """Make the matrix with new values in the same places.

    ``compute`` gives a band's: flat and only the stored ones if it is sparse, else as a block.
    """
    place = workspace()
    values = place.values(rows.data.shape if is_sparse(rows) else rows.shape, dtype)
    has_zeros = place.values((rows.shape[0] + 1,), np.bool_)

    def write(genes: slice) -> None:
        new = compute(take_rows(rows, genes), genes)
        if is_sparse(rows):
            entries = slice(rows.indptr[genes.start], rows.indptr[genes.stop])
            values[entries] = new
            has_zeros[genes.start] = not values[entries].all()
        else:
            values[genes] = new

    place.update(stage, value_bands(rows), write)
    if not is_sparse(rows):
        return values
    changed = csr(values, rows.indices, rows.indptr, rows.shape[1])
    return rebuilt(stage, changed, _without_stored_zeros) if has_zeros.any() else changed
