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
        samples = rows.indices[entries].astype(
            index_type(rows.shape[1], int(offsets[-1] - offsets[0]))
        )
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


def rebuilt(stage: str, rows: Any, change: OfBand, *, is_small: bool = False) -> Any:
    """Make the matrix in which each band is replaced by what ``change`` gives.

    A sparse band's size isn't known ahead, so each is made twice unless the result ``is_small``.
    """
    every_band, place = value_bands(rows), workspace()
    if is_small or len(every_band) == 1:
        return _stacked(over_genes(stage, rows, change))

    def made(genes: slice) -> Any:
        return change(take_rows(rows, genes), genes)

    first = made(every_band[0])
    if not is_sparse(first):
        dense = place.values((rows.shape[0], first.shape[1]), first.dtype)
        place.update(stage, every_band, lambda genes: dense.__setitem__(genes, made(genes)))
        return dense
    lengths = per_gene(stage, rows, lambda block, genes: np.diff(change(block, genes).indptr))
    return _written(stage, lengths, first.shape[1], first.dtype, every_band, made)


def _stacked(blocks: list[Any]) -> Any:
    if not is_sparse(blocks[0]):
        return np.ascontiguousarray(blocks[0] if len(blocks) == 1 else np.vstack(blocks))
    from scipy import sparse

    return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")


def _written(
    stage: str,
    lengths: NDArray[Any],
    n_samples: int,
    dtype: DTypeLike,
    every_band: list[slice],
    make: Callable[[slice], Any],
) -> Any:
    """Make a CSR matrix whose rows have known lengths, a band at a time."""
    place = workspace()
    offsets = np.append(0, np.cumsum(lengths, dtype=np.int64))
    n_values = int(offsets[-1])
    values = place.values((n_values,), dtype)
    samples = place.values((n_values,), index_type(n_values, n_samples))

    def write(band: slice) -> None:
        block = make(band)
        entries = slice(offsets[band.start], offsets[band.stop])
        values[entries], samples[entries] = block.data, block.indices

    place.update(stage, every_band, write)
    return csr(values, samples, offsets, n_samples)


def select_rows(rows: Any, chosen: NDArray[Any]) -> Any:
    """Give ``rows[chosen]``, for a mask or places."""
    chosen = np.arange(rows.shape[0])[chosen]
    if not is_sparse(rows):
        place = workspace()
        dense = place.values((len(chosen), rows.shape[1]), rows.dtype)
        place.update(
            "Selecting", bands(dense.shape), lambda b: dense.__setitem__(b, rows[chosen[b]])
        )
        return dense
    lengths = rows.indptr[chosen + 1] - rows.indptr[chosen]
    every_band = runs_of(np.append(0, np.cumsum(lengths, dtype=np.int64)), VALUES_IN_A_BAND)
    return _written(
        "Selecting",
        lengths,
        rows.shape[1],
        rows.dtype,
        every_band,
        lambda b: take_rows(rows, chosen[b]),
    )


def select_columns(rows: Any, chosen: NDArray[Any]) -> Any:
    """Give ``rows[:, chosen]``, for a mask or places."""
    chosen = np.arange(rows.shape[1])[chosen]
    new_places = np.full(rows.shape[1], -1, index_type(rows.shape[1]))
    new_places[chosen] = np.arange(len(chosen))
    is_chosen = new_places >= 0
    ascends = (np.diff(chosen) > 0).all()

    def select(block: Any, _: slice) -> Any:
        if not is_sparse(block):
            return block.take(chosen, axis=1)
        if not ascends:
            return block[:, chosen].sorted_indices()
        # SciPy's own way takes time for every column, in every band.
        entries = np.flatnonzero(is_chosen.take(block.indices))
        samples = new_places.take(block.indices.take(entries))
        return csr(
            block.data.take(entries), samples, np.searchsorted(entries, block.indptr), len(chosen)
        )

    n_values = (rows.nnz if is_sparse(rows) else rows.size) * len(chosen) / max(rows.shape[1], 1)
    return rebuilt("Selecting", rows, select, is_small=n_values < 4 * VALUES_IN_A_BAND)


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
