"""Turning a sparse matrix into genes × samples, or back, though neither may fit in memory.

Most files store cell after cell. Each block of cells is turned into a piece of genes × cells by
itself, and a gene is its stretches of all pieces. Under MPI each node reads only some of the
blocks, and then trades them for whole genes.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.compressed import index_type, offsets_of, runs_of
from pymcp.data.gene_rows import PARTIAL_SUMS, held, kept, nodes_of, stored, take_rows, value_bands
from pymcp.data.lazy_rows import LazyRows, Numbers, Pieces, Store
from pymcp.data.workspace import workspace

_STAGE = "Arranging values"
_MOST_IN_A_PIECE = 1 << 22  # Turning a larger one would miss the cache.
_SHORT = 1 << 16  # What 16 bits count.


class Compressed(NamedTuple):
    """A sparse matrix's three arrays, in memory or in a file. A line is a cell or a gene."""

    data: Any
    indices: Any
    indptr: Any
    line_length: int


class _Source(NamedTuple):
    """Pieces, each a CSR matrix of all genes × a range of the samples."""

    read: Callable[[int], Any]
    sizes: Sequence[int]  # The most entries that each can have.
    ranges: Sequence[slice]
    shape: tuple[int, int]


def value_type(dtype: Any) -> Any:
    """Single precision would turn close values into ties, so it is kept but never introduced."""
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def _survives(values: NDArray[Any], dtype: Any) -> bool:
    with np.errstate(invalid="ignore", over="ignore"):
        return values.dtype == dtype or bool((values.astype(dtype) == values).all())


def _turn(
    source: _Source, numbers: Numbers, dtype: Any, *, serial: bool = False
) -> tuple[Pieces, Any] | None:
    """Store this node's pieces, and give the least type that is enough to work with.

    Give None instead if the type was 16-bit counts, and some value on some node is no such count.
    """
    place = workspace()
    rooms = offsets_of(np.take(source.sizes, numbers))
    is_short = all(each.stop - each.start <= _SHORT for each in source.ranges)
    values = place.values((int(rooms[-1]),), dtype)
    samples = place.values(values.shape, np.uint16 if is_short else index_type(source.shape[1]))
    offsets = place.values((len(numbers), source.shape[0] + 1), index_type(*source.sizes))
    narrow = np.float32 if dtype == np.float64 else dtype
    is_lossy = place.values((1,), np.bool_)  # Whether some value doesn't fit that type.

    def write(own: int) -> None:
        if dtype == np.uint16 and is_lossy[0]:
            return
        piece = source.read(int(numbers[own]))
        piece.sum_duplicates()
        if not piece.data.all():
            piece.eliminate_zeros()
        if not _survives(piece.data, narrow):
            is_lossy[0] = True
            if dtype == np.uint16:
                return
        entries = slice(rooms[own], rooms[own] + piece.nnz)
        values[entries], samples[entries], offsets[own] = piece.data, piece.indices, piece.indptr

    place.update(_STAGE, range(len(numbers)), write, serial=serial)
    loses = any(place.of_each_node(bool(is_lossy[0])))
    if loses and dtype == np.uint16:
        return None
    firsts = np.array([source.ranges[number].start for number in numbers], np.int64)
    pieces = Pieces(values, samples, offsets[:, :-1], offsets[:, 1:], rooms[:-1], firsts)
    return pieces, dtype if loses else np.float32


def _dealt_out(lengths: NDArray[Any]) -> Numbers:
    """Give each node a run of the things that have these lengths, about an equal share."""
    return offsets_of(lengths)[:-1] * workspace().n_nodes // (np.sum(lengths, dtype=np.int64) + 1)


def _traded(own_samples: LazyRows, stored_type: Any) -> LazyRows:
    """Turn this node's part of every gene into all of its own genes."""
    place = workspace()
    lengths = np.sum(place.of_each_node(own_samples.lengths), axis=0)
    whole = replace(own_samples, lengths=lengths, nodes=_dealt_out(lengths))
    store = Store(whole, stored_type)
    parts = value_bands(whole, place.values_at_once // 2)
    nodes = np.asarray(nodes_of(whole, parts))
    of_nodes = [[parts[n] for n in np.flatnonzero(nodes == node)] for node in range(place.n_nodes)]

    def join(genes: slice, blocks: list[Any]) -> None:
        offsets = np.array([block.indptr for block in blocks], np.int64)
        pieces = Pieces(
            np.concatenate([block.data for block in blocks]),
            np.concatenate([block.indices for block in blocks]),
            offsets[:, :-1],
            offsets[:, 1:],
            offsets_of(offsets[:, -1])[:-1],
            np.zeros(len(blocks), np.int64),
        )
        numbers = np.arange(genes.stop - genes.start)
        store.write(genes, pieces.join(numbers, whole.n_samples, whole.dtype))

    for turn in range(max(map(len, of_nodes))):
        wanted = [own[turn] if turn < len(own) else slice(0, 0) for own in of_nodes]
        place.trade(wanted, lambda genes: take_rows(own_samples, genes), join)
    return store.as_rows(parts, lengths, whole.dtype)


def read_pieces(
    read: Callable[[int], Any],
    sizes: Sequence[int],
    shape: tuple[int, int],
    dtype: Any,
    *,
    serial: bool = False,
) -> LazyRows:
    """Add up CSR matrices of genes × samples, of at most the given sizes. Every node reads all."""
    source = _Source(read, sizes, [slice(0, shape[1])] * len(sizes), shape)
    turned = _turn(source, np.arange(len(sizes)), value_type(dtype), serial=serial)
    assert turned is not None
    rows = turned[0].as_rows(shape[1], turned[1])
    if workspace().n_nodes > 1:
        rows = replace(rows, nodes=_dealt_out(rows.lengths))

    def in_order(block: Any, _: Any) -> Any:
        block.has_canonical_format = block.has_sorted_indices = False
        block.sum_duplicates()
        block.eliminate_zeros()
        return block

    return stored(_STAGE, rows, in_order, rows.dtype, size=workspace().values_at_once // 2)


def _line_runs(offsets: Numbers, size: int, *, are_genes: bool) -> list[slice]:
    cuts = () if are_genes else np.arange(_SHORT, len(offsets) - 1, _SHORT)
    return runs_of(offsets, min(size, workspace().values_at_once, _MOST_IN_A_PIECE), cuts)


def read_compressed(matrix: Compressed, *, lines_are_genes: bool) -> LazyRows:
    from scipy import sparse

    offsets = np.asarray(matrix.indptr[:], np.int64)
    if offsets[0] or (np.diff(offsets) < 0).any() or offsets[-1] > matrix.data.shape[0]:
        raise ValueError("the offsets of its sparse matrix are out of order")
    shape = len(offsets) - 1, matrix.line_length
    shape = shape if lines_are_genes else (shape[1], shape[0])
    runs = _line_runs(offsets, _MOST_IN_A_PIECE, are_genes=lines_are_genes)
    dtype = value_type(matrix.data.dtype)

    def read(number: int) -> Any:
        own = offsets[runs[number].start : runs[number].stop + 1]
        entries = slice(int(own[0]), int(own[-1]))
        places = np.asarray(matrix.indices[entries])
        if len(places) and not 0 <= places.min() <= places.max() < matrix.line_length:
            raise ValueError("an index of its sparse matrix is out of range")
        index = index_type(len(places), matrix.line_length)
        own = (own - own[0]).astype(index)
        parts = np.asarray(matrix.data[entries], dtype), np.asarray(places, index)
        if not lines_are_genes:
            return sparse.csc_array((*parts, own), shape=(shape[0], len(own) - 1)).tocsr()
        own = np.pad(own, (runs[number].start, shape[0] - runs[number].stop), "edge")
        return sparse.csr_array((*parts, own), shape=shape, copy=True)

    place = workspace()
    sizes = np.array([offsets[run.stop] - offsets[run.start] for run in runs])
    ranges = [slice(0, shape[1])] * len(runs) if lines_are_genes else runs
    source = _Source(read, sizes.tolist(), ranges, shape)
    numbers = np.flatnonzero(_dealt_out(sizes) == place.node)
    # Other values than counts show in the first piece, as a rule, so little is read twice.
    turned = _turn(source, numbers, np.uint16) or _turn(source, numbers, dtype)
    assert turned is not None
    pieces, dtype = turned
    rows = pieces.as_rows(shape[1], dtype)
    stored_type = np.uint16 if pieces.values.dtype == np.uint16 else dtype
    if place.n_nodes > 1:
        return _traded(rows, stored_type)
    if pieces.is_on_disk:  # There, a gene is read much faster in one stretch.
        return kept(rows, stored_type, place.values_at_once // 2)
    return rows


def transposed(rows: Any) -> Any:
    """Give the CSR form of the transpose of sparse rows, on every node."""
    if getattr(rows, "nodes", None) is not None:
        rows = held(rows)
    if rows.nnz <= min(workspace().values_at_once, 1 << 20):
        return take_rows(rows, slice(None)).T.tocsr()
    runs = _line_runs(rows.indptr, rows.nnz // PARTIAL_SUMS + 1, are_genes=False)
    sizes = [int(rows.indptr[run.stop] - rows.indptr[run.start]) for run in runs]
    source = _Source(lambda n: take_rows(rows, runs[n]).T.tocsr(), sizes, runs, rows.shape[::-1])
    turned = _turn(source, np.arange(len(runs)), rows.dtype)
    assert turned is not None
    return held(turned[0].as_rows(rows.shape[0], rows.dtype))
