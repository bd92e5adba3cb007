"""Expression from any file or object. A file's kind is known from its content, not its name."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

import h5py
import numpy as np

from pymcp.data.annotation import without_annotation
from pymcp.data.expression import Expression, as_gene_rows, is_sparse
from pymcp.data.missing import settle_missing
from pymcp.data.names import Names, as_names, make_unique, numbered
from pymcp.io.expression_text import read_text
from pymcp.io.files import is_path, open_bytes, reading
from pymcp.io.h5ad import from_anndata, read_h5ad
from pymcp.io.loom import read_loom
from pymcp.io.mcpnet_h5 import frame_groups, read_frame
from pymcp.io.network_h5 import is_network_file
from pymcp.io.tenx import read_tenx_folder, read_tenx_h5, tenx_groups
from pymcp.messages import InputError, log, some
from pymcp.options import check_options

_DATE = re.compile(r"\d\d?-(Mar|Sep|Oct|Dec)")


class Reading(TypedDict, total=False):
    """The options of `read_expression`, which every function that takes expression passes on."""

    genes_in: str | None
    layer: str | None
    use_raw: bool
    missing: str
    decimal: str | None


def _turned(expression: Expression) -> Expression:
    e = expression
    values = as_gene_rows(e.by_gene.T)
    return Expression(values, e.samples, e.genes, e.sample_annotations, e.gene_annotations)


def _read_hdf5(path: Path, file: h5py.File, layer: str | None) -> Expression:
    if "matrix" in file and "row_attrs" in file:
        return read_loom(file, layer)
    if tenx_groups(file):
        return read_tenx_h5(file, layer)
    if frame_groups(file):
        values, genes, samples = read_frame(file, layer)
        return Expression(as_gene_rows(values), genes, samples)
    if is_network_file(file):
        raise InputError("this is a network, not expression")
    raise InputError(f"this HDF5 file isn't h5ad, 10x, loom or MCPNet's; it holds {some(file, 8)}")


def _read_file(
    path: Path, genes_in: str | None, layer: str | None, use_raw: bool, decimal: str | None
) -> Expression:
    is_hdf5 = path.is_file() and h5py.is_hdf5(path)
    if is_hdf5:
        with h5py.File(path) as file:
            if "obs" in file and "var" in file:
                expression = read_h5ad(path, file, layer, use_raw)
                return _turned(expression) if genes_in == "rows" else expression
    if use_raw:
        raise InputError("`use_raw` applies only to AnnData")
    if is_hdf5:
        with h5py.File(path) as file:
            expression = _read_hdf5(path, file, layer)
    else:
        if path.is_file():
            with open_bytes(path) as stream:
                opening = stream.read(14)
            if opening.startswith(b"\x89HDF"):
                raise InputError("this HDF5 file is gzipped; unpack it first")
            if opening != b"%%MatrixMarket":
                return read_text(path, layer, genes_in, decimal)
        expression = read_tenx_folder(path)
    return _turned(expression) if genes_in == "columns" else expression


def _frame_values(frame: Any) -> Any:
    import pandas as pd

    if frame.size and all(
        isinstance(t, pd.SparseDtype) and t.fill_value == 0 for t in frame.dtypes
    ):
        return frame.sparse.to_coo()
    for place in np.flatnonzero([dtype.kind not in "biuf" for dtype in frame.dtypes]):
        column = frame.iloc[:, place]
        bad = pd.to_numeric(column.astype(object), errors="coerce").isna() & column.notna()
        if bad.any():
            raise InputError(
                f"row {str(bad.idxmax())!r}, column {str(column.name)!r}: {column[bad].iloc[0]!r} "
                "is not a number; names belong in the index"
            )
    if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in frame.dtypes):
        return frame.to_numpy()
    return frame.astype("Float64").to_numpy(np.float64, na_value=np.nan)


def _from_matrix(data: Any, genes_in: str | None) -> Expression:
    names: list[Names] | None = None
    if hasattr(data, "iloc") and data.ndim == 2:
        data, names = _frame_values(data), [as_names(data.index), as_names(data.columns)]
    elif np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    elif not is_sparse(data):
        data = np.asarray(data)
    if data.ndim != 2 or data.dtype.kind not in "biuf":
        raise InputError(
            "expression must be a path, AnnData, DataFrame or matrix of numbers, not "
            f"{data.ndim}-dimensional {data.dtype.name} data"
        )
    rows, columns = names or map(numbered, data.shape)
    if genes_in == "rows":
        return Expression(as_gene_rows(data), rows, columns)
    return Expression(as_gene_rows(data.T), columns, rows)


def read_expression(
    data: Any,
    *,
    genes_in: str | None = None,
    layer: str | None = None,
    use_raw: bool = False,
    missing: str = "error",
    decimal: str | None = None,
) -> Expression:
    """Read and validate expression. docs/input.md lists the formats.

    Parameters
    ----------
    data
        A path, AnnData, DataFrame, array or sparse matrix.
    genes_in
        ``"rows"`` or ``"columns"``. By default, genes are in the columns of Python objects and
        ``.h5ad`` files, and in the rows of other files.
    layer
        The matrix to read where there are several: a layer of AnnData or loom, a sheet of a
        workbook, or a genome of an old 10x file.
    use_raw
        Read AnnData's ``raw``.
    missing
        ``"error"``, ``"drop_genes"``, ``"drop_samples"``, or ``"impute"`` for each gene's median.
    decimal
        ``"."`` or ``","``, for text whose decimal mark is ambiguous. The other marks thousands.
    """
    check_options(genes_in=genes_in, missing=missing, decimal=decimal)
    if is_path(data):
        with reading(data) as path:
            expression = _read_file(path, genes_in, layer, use_raw, decimal)
            expression = settle_missing(without_annotation(expression), missing)
    else:
        if hasattr(data, "obs") and hasattr(data, "layers"):
            expression = from_anndata(data, layer, use_raw)
            expression = _turned(expression) if genes_in == "rows" else expression
        elif layer is not None or use_raw:
            raise InputError("`layer` and `use_raw` apply only to AnnData and files")
        elif isinstance(data, Expression):
            expression = _turned(data) if genes_in == "rows" else data
        else:
            expression = _from_matrix(data, genes_in)
        expression = settle_missing(without_annotation(expression), missing)
    if expression.by_gene.shape != expression.shape[::-1]:
        raise InputError(f"the matrix doesn't match its names, which are for {expression!r}")
    if dates := list(filter(_DATE.fullmatch, expression.genes)):
        log.warning(f"Some gene names look like dates that Excel made of them: {some(dates)}")
    return replace(expression, genes=make_unique(expression.genes))
