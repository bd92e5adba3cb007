"""Turning a sparse matrix into genes × samples, or back, though neither may fit in memory.

Most files store cell after cell. Each block of cells is turned into genes × cells by itself, and
then each gene's pieces are put end to end.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import release
from pymcp.data.gene_rows import csr, index_type, runs_of
from pymcp.data.workspace import workspace
from pymcp.messages import InputError

_STAGE = "Arranging values"
_PIECES_BETWEEN_RELEASES = 8  # The system maps up to 2 MB around each one that is read.


class Compressed(NamedTuple):
    """A sparse matrix's three arrays, in memory or in a file. A line is a cell or a gene."""

    data: Any
    indices: Any
    indptr: Any
    line_length: int


class _Pieces(NamedTuple):
    """Parts of a matrix, each with its genes in order. All else of their room is unused."""

    values: NDArray[Any]
    samples: NDArray[Any]
    starts: NDArray[np.int64]  # Of each one's room.
    counts: NDArray[np.int32]  # Pieces × genes.


def value_type(dtype: Any) -> Any:
    """Single precision would turn close values into ties, so it is kept but never introduced."""
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def _turn(
    read: Callable[[int], Any],
    sizes: Sequence[int],
    shape: tuple[int, int],
    dtype: Any,
    serial: bool,
) -> tuple[_Pieces, Any]:
    """Store each piece, a CSR matrix of that shape, and give the type that holds their values."""
    place = workspace()
    starts = np.append(0, np.cumsum(sizes, dtype=np.int64))
    values = place.values((int(starts[-1]),), dtype)
    samples = place.values((int(starts[-1]),), index_type(shape[1]))
    counts = place.values((len(sizes), shape[0]), np.int32)
    needs_double = place.values((len(sizes),), np.bool_)

    def write(number: int) -> None:
        piece = read(number)
        piece.sum_duplicates()
        if not piece.data.all():
            piece.eliminate_zeros()
        entries = slice(starts[number], starts[number] + piece.nnz)
        values[entries], samples[entries] = piece.data, piece.indices
        counts[number] = np.diff(piece.indptr)
        if value_type(dtype) == np.float64:
            with np.errstate(over="ignore"):
                needs_double[number] = (piece.data.astype(np.float32) != piece.data).any()

    numbers = range(len(sizes))
    if serial:
        place.update(_STAGE, numbers, write, serial=True)
    else:
        rooms = [slice(starts[number], starts[number + 1]) for number in numbers]
        own = [slice(number, number + 1) for number in numbers]
        parts = [(values, rooms), (samples, rooms), (counts, own), (needs_double, own)]
        place.write_parts(_STAGE, numbers, write, parts)
    return _Pieces(
        values, samples, starts, counts
    ), np.float64 if needs_double.any() else np.float32


def _join(pieces: _Pieces, n_samples: int, dtype: Any) -> Any:
    from scipy import sparse

    place = workspace()
    n_pieces = len(pieces.counts)
    offsets = np.append(0, np.cumsum(pieces.counts.sum(axis=0, dtype=np.int64)))
    n_values = int(offsets[-1])
    values = place.values((n_values,), dtype)
    samples = place.values((n_values,), index_type(n_values, n_samples))
    every_band = runs_of(offsets, place.values_at_once // 2)
    sizes = np.array([pieces.counts[:, genes].sum(axis=1, dtype=np.int64) for genes in every_band])
    ends = pieces.starts[:-1] + np.cumsum(sizes, axis=0)

    def write(number: int) -> None:
        genes = every_band[number]
        entries = slice(offsets[genes.start], offsets[genes.stop])
        size = entries.stop - entries.start
        own_values, own_samples = np.empty(size, dtype), np.empty(size, index_type(size, n_samples))
        filled = 0
        for piece in np.flatnonzero(sizes[number]):
            length, end = sizes[number, piece], ends[number, piece]
            own_values[filled : filled + length] = pieces.values[end - length : end]
            own_samples[filled : filled + length] = pieces.samples[end - length : end]
            filled += length
            if piece % _PIECES_BETWEEN_RELEASES == 0:
                release(pieces.values, pieces.samples)
        # A row for each piece and gene, which are then ordered by gene.
        counts = pieces.counts[:, genes]
        stacked = csr(own_values, own_samples, np.append(0, np.cumsum(counts)), n_samples)
        joined = stacked[np.arange(counts.size).reshape(n_pieces, -1).T.ravel()]
        parts = joined.data, joined.indices, joined.indptr[::n_pieces]
        block = sparse.csr_array(parts, shape=(counts.shape[1], n_samples))
        if not block.has_canonical_format:  # Only a list of entries can come in any order.
            block.sum_duplicates()
            if block.nnz < size:
                raise InputError("the matrix lists an entry twice")
        values[entries], samples[entries] = block.data, block.indices

    if n_values:
        place.update(_STAGE, range(len(every_band)), write)
    return csr(values, samples, offsets, n_samples)


def read_pieces(
    read: Callable[[int], Any],
    sizes: Sequence[int],
    shape: tuple[int, int],
    dtype: Any,
    *,
    serial: bool = False,
) -> Any:
    """Add up CSR matrices of genes × samples, of at most the given sizes, into one."""
    pieces, final_type = _turn(read, sizes, shape, np.dtype(dtype), serial)
    return _join(pieces, shape[1], final_type)


def _at_place(lines: Any, first: int, shape: tuple[int, int], *, are_genes: bool) -> Any:
    """Give some neighbouring lines as a piece of genes × samples."""
    from scipy import sparse

    if are_genes:
        offsets = np.pad(lines.indptr, (first, shape[0] - first - lines.shape[0]), "edge")
        return sparse.csr_array((lines.data, lines.indices, offsets), shape=shape)
    turned = lines.tocsc()
    samples = turned.indices.astype(index_type(shape[1], turned.nnz), copy=False)
    samples += first
    return sparse.csr_array((turned.data, samples, turned.indptr), shape=shape)


def read_compressed(matrix: Compressed, *, lines_are_genes: bool) -> Any:
    from scipy import sparse

    offsets = np.asarray(matrix.indptr[:], np.int64)
    if offsets[0] or (np.diff(offsets) < 0).any() or offsets[-1] > matrix.data.shape[0]:
        raise ValueError("the offsets of its sparse matrix are out of order")
    shape = len(offsets) - 1, matrix.line_length
    shape = shape if lines_are_genes else (shape[1], shape[0])
    runs = runs_of(offsets, workspace().values_at_once)
    dtype = np.float32 if matrix.data.dtype == np.float16 else matrix.data.dtype

    def read(number: int) -> Any:
        own = offsets[runs[number].start : runs[number].stop + 1]
        entries = slice(int(own[0]), int(own[-1]))
        places = np.asarray(matrix.indices[entries])
        if len(places) and not 0 <= places.min() <= places.max() < matrix.line_length:
            raise ValueError("an index of its sparse matrix is out of range")
        index = index_type(len(places), matrix.line_length)
        values = np.asarray(matrix.data[entries], dtype)
        parts = values, np.asarray(places, index), (own - own[0]).astype(index)
        lines = sparse.csr_array(parts, shape=(len(own) - 1, matrix.line_length))
        return _at_place(lines, runs[number].start, shape, are_genes=lines_are_genes)

    sizes = [int(offsets[run.stop] - offsets[run.start]) for run in runs]
    return read_pieces(read, sizes, shape, dtype)


def transposed(rows: Any) -> Any:
    """Give the CSR form of a CSR matrix's transpose."""
    if rows.nnz <= workspace().values_at_once:
        return rows.T.tocsr()
    matrix = Compressed(rows.data, rows.indices, rows.indptr, rows.shape[1])
    return read_compressed(matrix, lines_are_genes=False)
