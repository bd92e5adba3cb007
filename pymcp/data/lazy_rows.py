"""Sparse genes × samples that exist only a few genes at a time.

An atlas is then held once, in a compact form, however many steps select or normalise it. Under MPI
each node holds only some of its genes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import is_on_disk, release, split
from pymcp.data.compressed import csr, index_type, offsets_of
from pymcp.data.workspace import Nodes, workspace

Numbers = NDArray[np.int64]

_PIECES_BETWEEN_RELEASES = 8  # The system maps up to 2 MB around each one that is read.


@dataclass(frozen=True, eq=False)
class LazyRows:
    """Other packages read these only through the functions of `gene_rows`."""

    lengths: Numbers  # How many values each gene stores.
    n_samples: int
    dtype: Any
    make: Callable[[Numbers], Any]  # Gives some genes as a CSR matrix that the caller may change.
    nodes: Nodes = None  # The one that holds each gene, unless all hold all.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lengths), self.n_samples

    @cached_property
    def indptr(self) -> Numbers:
        return offsets_of(self.lengths)

    @property
    def nnz(self) -> int:
        return int(self.indptr[-1])


class Pieces(NamedTuple):
    """Parts of a matrix, in each of which a gene has one stretch of entries."""

    values: NDArray[Any]
    samples: NDArray[Any]  # Counted from the piece's first, so that 16 bits mostly do.
    starts: NDArray[Any]  # Pieces × genes, counted from the piece's first entry.
    ends: NDArray[Any]
    first_entries: Numbers
    first_samples: Numbers

    def join(self, genes: Numbers, n_samples: int, dtype: Any) -> Any:
        """Put each gene's stretches end to end."""
        from pymcp.kernels.shared_samples import Lists
        from pymcp.kernels.stored_values import copy_stretches

        starts = self.starts[:, genes] + self.first_entries[:, None]
        ends = self.ends[:, genes] + self.first_entries[:, None]
        starts, ends = np.ascontiguousarray(starts), np.ascontiguousarray(ends)
        offsets = offsets_of((ends - starts).sum(axis=0))
        size = int(offsets[-1])
        out = Lists(offsets, np.empty(size, index_type(size, n_samples)), np.empty(size, dtype))
        cursors = offsets[:-1].copy()
        at_once = _PIECES_BETWEEN_RELEASES if self.is_on_disk else max(len(starts), 1)
        for some in split(len(starts), at_once):
            stretches = starts[some], ends[some], self.first_samples[some]
            copy_stretches(self.values, self.samples, *stretches, cursors, out)
            release(self.values, self.samples)
        return csr(out.values, out.places, offsets, n_samples)

    @property
    def is_on_disk(self) -> bool:
        return is_on_disk(self.values) or is_on_disk(self.samples)

    def as_rows(self, n_samples: int, dtype: Any) -> LazyRows:
        lengths = self.ends.sum(axis=0, dtype=np.int64) - self.starts.sum(axis=0, dtype=np.int64)
        return LazyRows(lengths, n_samples, dtype, lambda genes: self.join(genes, n_samples, dtype))


class Store:
    """Room for this node's genes of some rows, one after another."""

    def __init__(self, like: LazyRows, stored_type: Any) -> None:
        place = workspace()
        self.like = like
        self.is_here = (
            np.full(len(like.lengths), True) if like.nodes is None else like.nodes == place.node
        )
        self.rooms = offsets_of(like.lengths * self.is_here)
        self.values = place.values((int(self.rooms[-1]),), stored_type)
        self.samples = place.values((int(self.rooms[-1]),), index_type(like.n_samples))

    def write(self, genes: slice, block: Any) -> Numbers:
        """Store some genes, which may have become shorter, and give their lengths."""
        entries = slice(self.rooms[genes.start], self.rooms[genes.start] + block.nnz)
        self.values[entries], self.samples[entries] = block.data, block.indices
        return np.diff(block.indptr).astype(np.int64)

    def as_rows(self, written: list[slice], lengths: Numbers, dtype: Any) -> LazyRows:
        """Give the rows, from the bands in which they were written."""
        starts = offsets_of(lengths)[:-1]
        for genes in written:
            starts[genes] += self.rooms[genes.start] - starts[genes][:1]
        zero = np.zeros(1, np.int64)
        piece = Pieces(
            self.values, self.samples, starts[None], (starts + lengths)[None], zero, zero
        )
        n_samples, is_here = self.like.n_samples, self.is_here

        def make(genes: Numbers) -> Any:
            if not is_here[genes].all():
                raise RuntimeError("a gene was asked of a node that doesn't hold it")
            return piece.join(genes, n_samples, dtype)

        return LazyRows(lengths, n_samples, dtype, make, self.like.nodes)
