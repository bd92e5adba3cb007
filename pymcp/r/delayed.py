"""R's DelayedMatrix, which may be larger than memory, as a backed AnnData.

R reads it a tile at a time, with its delayed operations. That is slow and works on R's thread
alone, so it is done once, into a scratch file that is then read as any ``.h5ad`` is.
"""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata.io import sparse_dataset
from scipy import sparse

from pymcp.data.bands import split
from pymcp.data.expression import is_sparse, without_zeros
from pymcp.data.workspace import workspace
from pymcp.messages import InputError, size_text

_FULLEST_SPARSE = 0.4
_PROBED_VALUES = 1 << 20
_LEAST_ASSUMED_FILL = 0.05  # The first samples may be emptier than the rest.
_VALUES_IN_A_CHUNK = 1 << 16
_SPARE_DISK = 1 << 24  # HDF5 can't close a file cleanly on a full disk.


def _check_disk(size: int) -> None:
    folder = tempfile.gettempdir()
    if size + _SPARE_DISK > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"the copy of this expression needs more than the {size_text(free)} left in {folder}; "
            "set TMPDIR to a larger disk before R starts"
        )


def _in_whole_chunks(size: int, chunk: int) -> int:
    """A compressed chunk is unpacked again for every tile that touches it."""
    return max(size // chunk * chunk or size, 1)


class SparseWriter:
    """Adds lines, which are samples or else genes, to one of AnnData's sparse matrices."""

    def __init__(self, group: h5py.Group, shape: tuple[int, int], *, by_gene: bool) -> None:
        layout = "csc_matrix" if by_gene else "csr_matrix"
        group.attrs.update({"encoding-type": layout, "encoding-version": "0.1.0", "shape": shape})
        growing = {"maxshape": (None,), "chunks": (_VALUES_IN_A_CHUNK,)}
        self.data = group.create_dataset("data", (0,), np.float64, **growing)
        self.indices = group.create_dataset("indices", (0,), np.int32, **growing)
        self.offsets = group.create_dataset("indptr", (shape[by_gene] + 1,), np.int64)

    def add(self, lines: slice, block: Any) -> None:
        """Take the next lines, as the rows of a CSR matrix."""
        _check_disk(12 * block.nnz)
        start = len(self.data)
        for stored, values in (self.data, block.data), (self.indices, block.indices):
            stored.resize((start + block.nnz,))
            stored[start:] = values
        self.offsets[lines.start : lines.stop + 1] = block.indptr.astype(np.int64) + start


@dataclass(eq=False)
class DelayedExpression:
    """Has what `io/h5ad.py` asks of AnnData. Nothing is read until a job asks for ``X``."""

    read: Callable[[slice, slice], Any]  # Some genes × some samples, dense or CSC.
    var: pd.DataFrame
    obs: pd.DataFrame
    chunk: tuple[int, int]  # The genes and samples that its file stores together.
    block_length: int  # The most values, zeros included, that R is to read at once.
    scratch: ExitStack
    layers: dict[str, Any] = field(default_factory=dict)
    raw: None = None
    isbacked: bool = True

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.obs), len(self.var)

    @cached_property
    def X(self) -> Any:
        n_samples, n_genes = self.shape
        if not (n_samples and n_genes):
            return np.zeros(self.shape)
        nameless = self.scratch.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        file = self.scratch.enter_context(h5py.File(nameless, "w"))
        probed = min(n_samples, max(min(_PROBED_VALUES, self.block_length) // n_genes, 1))
        probe = self.read(slice(0, n_genes), slice(0, probed))
        fill = (probe.nnz if is_sparse(probe) else np.count_nonzero(probe)) / (n_genes * probed)
        if is_sparse(probe) or fill <= _FULLEST_SPARSE:
            return self._copy_sparse(file, max(fill, _LEAST_ASSUMED_FILL), is_sparse(probe))
        return self._copy_dense(file)

    def _copy_dense(self, file: h5py.File) -> h5py.Dataset:
        n_samples, n_genes = self.shape
        _check_disk(8 * n_samples * n_genes)
        stored = file.create_dataset("X", self.shape, np.float64)
        size = min(self.block_length, workspace().values_at_once)
        # Few genes of very many samples would be written in very short runs.
        width = max(size // n_genes, min(self.chunk[1], size // min(n_genes, 512)))
        width = _in_whole_chunks(width, self.chunk[1])

        def copy(samples: slice) -> None:
            for genes in self._gene_runs(size // (samples.stop - samples.start)):
                stored[samples, genes] = self.read(genes, samples).T

        workspace().update("Reading from R", split(n_samples, width), copy, serial=True)
        return stored

    def _gene_runs(self, height: int) -> list[slice]:
        n_genes = len(self.var)
        return split(
            n_genes, n_genes if height >= n_genes else _in_whole_chunks(height, self.chunk[0])
        )

    def _copy_sparse(self, file: h5py.File, fill: float, comes_sparse: bool) -> Any:
        n_samples, n_genes = self.shape
        at_once = workspace().values_at_once
        held = int(at_once / fill)  # With the zeros.
        size = min(self.block_length, held if comes_sparse else at_once)
        # Where a file has gene after gene, every block of samples would read all of it.
        by_gene = comes_sparse and self.chunk[0] < n_genes and self.chunk[1] >= n_samples > 1
        writer = SparseWriter(file.create_group("X"), self.shape, by_gene=by_gene)

        def copy_genes(genes: slice, /) -> None:
            writer.add(genes, self.read(genes, slice(0, n_samples)).tocsr())

        def copy_samples(samples: slice, /) -> None:
            runs = self._gene_runs(size // (samples.stop - samples.start))
            tiles = (self.read(genes, samples).T for genes in runs)
            packed = [tile if is_sparse(tile) else without_zeros(tile).tocsr() for tile in tiles]
            writer.add(samples, sparse.hstack(packed, format="csr"))

        if by_gene:
            runs, copy = self._gene_runs(size // n_samples), copy_genes
        else:
            width = max(size // n_genes, min(self.chunk[1], held // n_genes, size))
            runs, copy = split(n_samples, _in_whole_chunks(width, self.chunk[1])), copy_samples
        workspace().update("Reading from R", runs, copy, serial=True)
        return sparse_dataset(file["X"])
