"""Opening expression for reading in blocks of samples."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

import h5py
import numpy as np

from pymcp.data.bands import is_on_disk, release, split
from pymcp.data.expression import Expression
from pymcp.data.sample_blocks import SampleBlocks, Samples, read_rows, without_values
from pymcp.data.transposing import transposed
from pymcp.io.blocks import read_dense
from pymcp.io.expression import read_expression
from pymcp.io.files import is_path, reading
from pymcp.io.h5ad import (
    Stored,
    assemble,
    holds_anndata,
    is_anndata,
    is_zarr,
    locate_in_object,
    locate_in_store,
    open_zarr,
)
from pymcp.settings.inputs import Reading

_SAMPLES_BETWEEN_RELEASES = 8  # The system maps up to 2 MB around each one that is read.


def _locate(data: Any, given: Reading, open_files: ExitStack) -> Stored | None:
    """Find AnnData's matrix, unless the options need all of its values at once."""
    others = given.in_effect().keys() - {"layer", "use_raw", "gene_names", "missing"}
    if others or given.missing != "error":
        return None
    if is_anndata(data):
        return locate_in_object(data, given.layer, given.use_raw)
    if not is_path(data):
        return None
    with reading(data) as path:
        if is_zarr(path):
            return locate_in_store(path, open_zarr(path), given.layer, given.use_raw)
        if path.is_file() and h5py.is_hdf5(path):
            file = open_files.enter_context(h5py.File(path))
            if holds_anndata(file):
                return locate_in_store(path, file, given.layer, given.use_raw)
    return None


def _in_place(
    stored: Stored, gene_names: str | None, guard: Callable[[], AbstractContextManager[Any]]
) -> SampleBlocks | None:
    from anndata.io import sparse_dataset
    from scipy import sparse

    with guard():
        if hasattr(stored.matrix, "keys"):  # In a file, a sparse matrix is a group.
            stored = stored._replace(matrix=sparse_dataset(stored.matrix))
        if stored.matrix is None or 0 in stored.matrix.shape:
            return None
        if (layout := getattr(stored.matrix, "format", "dense")) not in ("csr", "dense"):
            return None
        empty = sparse.csr_array(stored.matrix.shape, dtype=np.float32)
        named = assemble(stored._replace(matrix=empty), gene_names)
        labels = read_expression(named, gene_names=gene_names)
    if labels.shape != stored.matrix.shape:  # Some of its rows are not genes.
        return None

    def read(samples: Samples) -> Any:
        with guard():
            return read_rows(stored.matrix, samples)

    return SampleBlocks(labels, read, layout == "csr")


def by_sample(expression: Expression) -> SampleBlocks:
    """Do `SampleBlocks.of`, for values that may be on disk or need to go there."""
    from scipy import sparse

    if not expression.is_sparse:
        if not is_on_disk(expression.by_gene):
            return SampleBlocks.of(expression)
        if 2 * expression.detected().sum() < expression.by_gene.size:
            expression = expression.without_zeros()
    matrix: Any = (transposed if expression.is_sparse else read_dense)(expression.by_gene)
    arrays = (matrix.data, matrix.indices) if expression.is_sparse else (matrix,)
    stack = partial(sparse.vstack, format="csr") if expression.is_sparse else np.vstack

    def read(samples: Samples) -> Any:
        if isinstance(samples, slice) or not any(map(is_on_disk, arrays)):
            return read_rows(matrix, samples)
        parts = []
        for some in split(len(samples), _SAMPLES_BETWEEN_RELEASES):
            parts.append(read_rows(matrix, samples[some]))
            release(*arrays)
        return stack(parts)

    return SampleBlocks(without_values(expression), read, expression.is_sparse)


@contextmanager
def open_blocks(data: Any, given: Reading) -> Iterator[SampleBlocks]:
    """Leave AnnData's matrix where it is, in memory or in its file. Read anything else whole."""
    with ExitStack() as open_files:
        blocks = None
        if (stored := _locate(data, given, open_files)) is not None:
            guard: Any = partial(reading, data) if is_path(data) else nullcontext
            blocks = _in_place(stored, given.gene_names, guard)
        yield blocks or by_sample(read_expression(data, **given.in_effect()))
