"""The matrices of a sparse network. All store its edges, even where a value is 0."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import BAND_ELEMENTS, Pairs, take_pairs
from pymcp.data.compressed import runs_of
from pymcp.data.layers import sparse_type
from pymcp.machine import check_room

_BYTES_PER_PAIR = 50  # While they are sorted.
_WORTH_ONE_SEARCH = 1_000  # Pairs.


def sparse_matrices(
    shape: tuple[int, int], pairs: Pairs, values: dict[str, NDArray[Any]], *, mirror: bool = False
) -> dict[str, Any]:
    """Give ``kept``, and a CSR array for each name in ``values``, which has a value for each pair.

    ``mirror`` adds each pair's other direction. Of a pair that comes twice, the first counts.
    """
    from scipy import sparse

    rows, columns = (np.asarray(places, np.int64) for places in pairs)
    if len(rows) and not (0 <= rows.min() <= rows.max() < shape[0]):
        raise ValueError("an edge's source is not among the genes")
    if len(rows) and not (0 <= columns.min() <= columns.max() < shape[1]):
        raise ValueError("an edge's target is not among the genes")
    n_stored = len(rows) * (1 + mirror)
    if n_stored > BAND_ELEMENTS:  # Asking the system takes longer than storing a few.
        check_room(_BYTES_PER_PAIR * n_stored, f"a network of {len(rows):,} edges")
    keys = rows * shape[1] + columns
    if mirror:
        keys = np.column_stack([keys, columns * shape[1] + rows]).ravel()
    keys, first = np.unique(keys, return_index=True)
    if mirror:
        first //= 2
    index = np.int32 if len(keys) < 1 << 31 else np.int64
    offsets = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1]).astype(index)
    places = (keys % shape[1]).astype(index)
    stored = {name: each[first].astype(sparse_type(name)) for name, each in values.items()}
    stored["kept"] = np.ones(len(keys), np.bool_)
    return {name: sparse.csr_array((each, places, offsets), shape) for name, each in stored.items()}


def stored_pairs(matrix: Any) -> Pairs:
    """Give the pairs of a CSR matrix, in the order of its values."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return rows, matrix.indices.astype(np.int64)


def stored_bands(matrix: Any) -> Iterator[tuple[slice, Pairs]]:
    """Yield the same for a few rows at a time, after their place among its values."""
    for band in runs_of(matrix.indptr, BAND_ELEMENTS):
        offsets = matrix.indptr[band.start : band.stop + 1]
        entries = slice(offsets[0], offsets[-1])
        rows = np.repeat(np.arange(band.start, band.stop), np.diff(offsets))
        yield entries, (rows, matrix.indices[entries].astype(np.int64))


def values_of(matrices: dict[str, Any], pairs: Pairs) -> dict[str, NDArray[Any]]:
    """Give what each of a network's matrices holds for some pairs. Sparse ones share a search."""
    first = next(iter(matrices.values()))
    rows, columns = pairs
    if not getattr(first, "nnz", 0) or len(rows) < _WORTH_ONE_SEARCH:
        return {name: take_pairs(matrix, rows, columns) for name, matrix in matrices.items()}
    # Bisection, for the last entry of each pair's row that isn't beyond its column.
    entries, ends = first.indptr[rows].astype(np.int64), first.indptr[rows + 1].astype(np.int64)
    for bit in reversed(range(int((ends - entries).max()).bit_length())):
        probes = np.minimum(entries + (1 << bit), ends - 1)
        entries = np.where(first.indices[probes] <= columns, probes, entries)
    is_stored = (ends > first.indptr[rows]) & (first.indices.take(entries, mode="clip") == columns)
    return {
        name: np.where(is_stored, matrix.data.take(entries, mode="clip"), matrix.dtype.type(0))
        for name, matrix in matrices.items()
    }


def take_genes(
    matrices: dict[str, Any], rows: NDArray[np.int64], columns: NDArray[np.int64]
) -> dict[str, Any]:
    """Give some rows × some columns of a sparse network's matrices."""
    new_rows, new_columns = (np.full(size, -1) for size in matrices["scores"].shape)
    new_rows[rows] = np.arange(len(rows))
    new_columns[columns] = np.arange(len(columns))
    old_rows, old_columns = stored_pairs(matrices["scores"])
    stays = (new_rows[old_rows] >= 0) & (new_columns[old_columns] >= 0)
    old_rows, old_columns = old_rows[stays], old_columns[stays]
    values = {name: take_pairs(each, old_rows, old_columns) for name, each in matrices.items()}
    pairs = new_rows[old_rows], new_columns[old_columns]
    return sparse_matrices((len(rows), len(columns)), pairs, values)
