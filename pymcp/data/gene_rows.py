"""Passes over genes × samples, dense, CSR or lazy, that hold only a few genes at a time.

The matrix may be on disk, and so may what they make of it. Their bands depend only on the matrix
and on how nodes share it, so that sums don't depend on threads or memory. What is made of
`LazyRows` is lazy too, unless it is small.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import groupby, starmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.data.bands import bands, release
from pymcp.data.compressed import csr, index_type, lists_of, offsets_of, runs_of
from pymcp.data.lazy_rows import LazyRows, Numbers, Store
from pymcp.data.workspace import Nodes, workspace

# Takes some genes' rows, and says which genes they are: by a slice, or by their numbers.
OfBand = Callable[[Any, Any], Any]
Blocks = Iterator[tuple[Any, slice]]

VALUES_IN_A_BAND = 1 << 19
PARTIAL_SUMS = 8  # Each has a value for every sample, and they are all held at once.


def is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "nnz")  # Asking SciPy would mean importing it for every run.


def nodes_of(rows: Any, parts: list[slice]) -> Nodes:
    """Say which node holds each part's genes, unless all do."""
    nodes = getattr(rows, "nodes", None)
    return None if nodes is None else np.append(nodes, 0)[[part.start for part in parts]]


def node_changes(rows: Any) -> Numbers:
    """Give the genes that another node holds than the gene before."""
    nodes = getattr(rows, "nodes", None)
    return np.flatnonzero(np.diff([] if nodes is None else nodes)) + 1


def value_bands(rows: Any, size: int | None = None) -> list[slice]:
    if is_sparse(rows):
        return runs_of(rows.indptr, size or VALUES_IN_A_BAND, node_changes(rows))
    return bands(rows.shape, (size or VALUES_IN_A_BAND) // 2) or [slice(0, 0)]


def _take_lazy(rows: LazyRows, genes: Numbers) -> Any:
    place = workspace()
    if rows.nodes is None or place.n_nodes == 1:  # Within an item of work, there is one node.
        return rows.make(genes)
    shares = [genes[rows.nodes[genes] == node] for node in range(place.n_nodes)]
    blocks = place.collect("Selecting", shares, rows.make, np.arange(place.n_nodes))
    return _stacked(blocks)[np.argsort(np.argsort(rows.nodes[genes], kind="stable"))]


def take_rows(rows: Any, genes: Any) -> Any:
    """Give ``rows[genes]``, and let go of the pages that it took. Sparse ones are a copy."""
    if not is_sparse(rows):
        return rows[genes]
    if isinstance(rows, LazyRows):
        return _take_lazy(rows, np.arange(rows.shape[0])[genes])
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


def over_genes(stage: str, rows: Any, compute: OfBand, size: int | None = None) -> list[Any]:
    """Give a result for each band."""
    parts = value_bands(rows, size)
    return workspace().collect(
        stage, parts, lambda genes: compute(take_rows(rows, genes), genes), nodes_of(rows, parts)
    )


def per_gene(stage: str, rows: Any, compute: OfBand, size: int | None = None) -> NDArray[Any]:
    return np.concatenate(over_genes(stage, rows, compute, size))


def in_shares(
    stage: str,
    rows: Any,
    compute: Callable[[Blocks], NDArray[Any]],
    join: Any = np.add,
    size: int | None = None,
) -> NDArray[Any]:
    """Add up, or join otherwise, what ``compute`` makes of each of a few shares of the bands."""

    def blocks(share: list[slice]) -> Blocks:
        for genes in share:
            yield take_rows(rows, genes), genes
            release(rows)

    parts = value_bands(rows, size)
    nodes, in_a_share = nodes_of(rows, parts), -(-len(parts) // PARTIAL_SUMS)
    groups = groupby(range(len(parts)), lambda n: (n // in_a_share, nodes is None or nodes[n]))
    shares = [[parts[number] for number in numbers] for _, numbers in groups]
    nodes = nodes_of(rows, [share[0] for share in shares])
    results = workspace().collect(stage, shares, lambda share: compute(blocks(share)), nodes)
    return reduce(join, results)


def per_sample(stage: str, rows: Any, compute: OfBand, join: Any = np.add) -> NDArray[Any]:
    """Add up the bands' results, or join them otherwise."""
    return in_shares(stage, rows, lambda blocks: reduce(join, starmap(compute, blocks)), join)


def _stacked(blocks: list[Any]) -> Any:
    if not is_sparse(blocks[0]):
        return np.ascontiguousarray(blocks[0] if len(blocks) == 1 else np.vstack(blocks))
    from scipy import sparse

    return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")


def held(rows: Any, stage: str = "Arranging values") -> Any:
    """Make lazy rows into a CSR matrix, on every node. Others are given as they are."""
    if not isinstance(rows, LazyRows):
        return rows
    place, offsets = workspace(), rows.indptr
    values = place.values((rows.nnz,), rows.dtype)
    samples = place.values((rows.nnz,), index_type(rows.nnz, rows.n_samples))
    parts = value_bands(rows)

    def write(genes: slice) -> None:
        block = take_rows(rows, genes)
        entries = slice(offsets[genes.start], offsets[genes.stop])
        values[entries], samples[entries] = block.data, block.indices

    if rows.nodes is None:
        place.update(stage, parts, write)
    else:
        rooms = [slice(offsets[genes.start], offsets[genes.stop]) for genes in parts]
        written = [(values, rooms), (samples, rooms)]
        place.write_parts(stage, parts, write, written, nodes_of(rows, parts))
    return csr(values, samples, offsets, rows.n_samples)


def stored(
    stage: str,
    rows: LazyRows,
    change: OfBand,
    dtype: DTypeLike,
    stored_type: Any = None,
    size: int | None = None,
) -> LazyRows:
    """Make the rows once and for all. ``change`` may take entries from a band, but add none."""
    place, store = workspace(), Store(rows, stored_type or dtype)
    parts = value_bands(rows, size)
    lengths = place.values(rows.lengths.shape, np.int64)

    def write(genes: slice) -> Numbers:
        lengths[genes] = store.write(genes, change(take_rows(rows, genes), genes))
        return lengths[genes]

    if rows.nodes is None:
        place.update(stage, parts, write)
        return store.as_rows(parts, lengths, dtype)
    shared = place.collect(stage, parts, write, nodes_of(rows, parts))
    return store.as_rows(parts, np.concatenate(shared), dtype)


def kept(rows: Any, stored_type: Any = None, size: int | None = None) -> Any:
    """Make lazy rows once, on the nodes that have them, if many passes are to come."""
    if not isinstance(rows, LazyRows):
        return rows
    return stored("Arranging values", rows, lambda block, _: block, rows.dtype, stored_type, size)


def changed_lazily(
    rows: Any, change: OfBand, lengths: Numbers, n_samples: int, dtype: DTypeLike
) -> LazyRows:
    def make(genes: Numbers) -> Any:
        return change(take_rows(rows, genes), genes)

    return LazyRows(lengths, n_samples, dtype, make, getattr(rows, "nodes", None))


def rebuilt(stage: str, rows: Any, change: OfBand, *, is_small: bool = False) -> Any:
    """Make the matrix in which each band is replaced by what ``change`` gives.

    A sparse band's size isn't known ahead, so each is made twice unless the result ``is_small``.
    """
    every_band, place = value_bands(rows), workspace()
    if is_small or len(every_band) == 1:
        return _stacked(over_genes(stage, rows, change))

    def made(genes: slice) -> Any:
        return change(take_rows(rows, genes), genes)

    first = made(slice(0, 1))
    if not is_sparse(first):
        dense = place.values((rows.shape[0], first.shape[1]), first.dtype)
        place.update(stage, every_band, lambda genes: dense.__setitem__(genes, made(genes)))
        return dense
    lengths = per_gene(stage, rows, lambda block, genes: np.diff(change(block, genes).indptr))
    costs = np.diff(rows.indptr) if is_sparse(rows) else np.full(len(lengths), rows.shape[1])

    def make(genes: Numbers) -> Any:
        """What is left may be a small part of what is read, which must still be a band's worth."""
        runs = runs_of(offsets_of(costs[genes]), VALUES_IN_A_BAND)
        return _stacked([change(take_rows(rows, genes[run]), genes[run]) for run in runs])

    nodes = getattr(rows, "nodes", None)
    changed = LazyRows(lengths.astype(np.int64), first.shape[1], first.dtype, make, nodes)
    return changed if isinstance(rows, LazyRows) else held(changed, stage)


def chosen_lazily(rows: Any, chosen: Numbers) -> LazyRows:
    nodes = getattr(rows, "nodes", None)
    return LazyRows(
        (rows.indptr[chosen + 1] - rows.indptr[chosen]).astype(np.int64),
        rows.shape[1],
        rows.dtype,
        lambda genes: take_rows(rows, chosen[genes]),
        None if nodes is None else nodes[chosen],
    )


def emptied(rows: Any, is_emptied: NDArray[np.bool_]) -> Any:
    """Give the matrix with the marked genes all 0."""
    if not is_sparse(rows):
        return rebuilt("Selecting", rows, lambda block, genes: block * ~is_emptied[genes, None])
    lengths = np.diff(rows.indptr).astype(np.int64) * ~is_emptied

    def make(genes: Numbers) -> Any:
        block = take_rows(rows, genes[~is_emptied[genes]])
        return csr(block.data, block.indices, offsets_of(lengths[genes]), rows.shape[1])

    left = LazyRows(lengths, rows.shape[1], rows.dtype, make, getattr(rows, "nodes", None))
    return left if isinstance(rows, LazyRows) else held(left, "Selecting")


def select_rows(rows: Any, chosen: NDArray[Any]) -> Any:
    """Give ``rows[chosen]``, for a mask or places."""
    chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
    if is_sparse(rows):
        selected = chosen_lazily(rows, chosen)
        return selected if isinstance(rows, LazyRows) else held(selected, "Selecting")
    place = workspace()
    dense = place.values((len(chosen), rows.shape[1]), rows.dtype)
    place.update("Selecting", bands(dense.shape), lambda b: dense.__setitem__(b, rows[chosen[b]]))
    return dense


def select_columns(rows: Any, chosen: NDArray[Any], *, is_small: bool = False) -> Any:
    """Give ``rows[:, chosen]``, for a mask or places."""
    chosen = np.arange(rows.shape[1])[chosen]
    new_places = np.full(rows.shape[1], -1, index_type(rows.shape[1]))
    new_places[chosen] = np.arange(len(chosen))
    ascends = (np.diff(chosen) > 0).all()

    def select(block: Any, _: Any) -> Any:
        if not is_sparse(block):
            return block.take(chosen, axis=1)
        if not ascends:
            return block[:, chosen].sorted_indices()
        from pymcp.kernels.stored_values import keep_samples

        # SciPy's own way takes time for every column, in every band.
        keep_samples(lists_of(block), new_places, lists_of(block))
        kept = slice(block.indptr[-1])
        return csr(block.data[kept].copy(), block.indices[kept].copy(), block.indptr, len(chosen))

    n_values = (rows.nnz if is_sparse(rows) else rows.size) * len(chosen) / max(rows.shape[1], 1)
    return rebuilt("Selecting", rows, select, is_small=is_small or n_values < 4 * VALUES_IN_A_BAND)


def _without_stored_zeros(block: Any, _: Any) -> Any:
    block.eliminate_zeros()
    return block


def revalued(
    stage: str, rows: Any, compute: OfBand, dtype: DTypeLike, *, is_cheap: bool = False
) -> Any:
    """Make the matrix with new values in the same places.

    ``compute`` gives a band's: flat and only the stored ones if it is sparse, else as a block. If
    that ``is_cheap``, and turns no value into 0, lazy rows have it done whenever they are read.
    """
    if isinstance(rows, LazyRows):

        def change(block: Any, genes: Any) -> Any:
            block.data = np.asarray(compute(block, genes), dtype)
            return block if is_cheap or block.data.all() else _without_stored_zeros(block, genes)

        if is_cheap:
            return changed_lazily(rows, change, rows.lengths, rows.n_samples, dtype)
        return stored(stage, rows, change, dtype)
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
