"""Expression from any file or object. A file's kind is known from its content, not its name."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pymcp.data.annotation import without_annotations, without_summaries
from pymcp.data.expression import Expression
from pymcp.data.missing import settle_missing
from pymcp.data.names import ORIGINAL_NAME, Names, make_unique
from pymcp.io.delimited import open_table
from pymcp.io.expression_text import read_text
from pymcp.io.files import FilePath, is_path, open_bytes, reading
from pymcp.io.frames import LoadedTable, NamedMatrix, read_loaded_table, read_matrix
from pymcp.io.h5ad import from_anndata, holds_anndata, is_anndata, is_zarr, open_zarr, read_anndata
from pymcp.io.loom import read_loom
from pymcp.io.matrix_market import read_matrix_market
from pymcp.io.mcpnet_h5 import frame_groups, read_frame
from pymcp.io.naming import take_names
from pymcp.io.network_h5 import is_network_file
from pymcp.io.sample_labels import read_sample_names
from pymcp.io.table import Hints, turned
from pymcp.io.tenx import read_tenx_h5, tenx_groups
from pymcp.messages import InputError, log, not_found, some
from pymcp.settings.inputs import Reading
from pymcp.settings.public import public

_DATE = re.compile(r"\d\d?-(Mar|Sep|Oct|Dec)")


@dataclass(frozen=True)
class _Request(Hints):
    """All that the user has said, with what only some formats take."""

    layer: str | None = None
    use_raw: bool = False
    genes_file: FilePath | None = None
    samples_file: FilePath | None = None

    def allow(self, source: str, *options: str) -> None:
        """Refuse an option that would be ignored."""
        for option in ("layer", "use_raw", "header", "genes_file", "samples_file"):
            if option not in options and getattr(self, option) is not getattr(_Request, option):
                raise InputError(f"`{option}` doesn't apply to {source}")


def _renamed(expression: Expression, gene_names: str | None) -> Expression:
    """Name the genes by one of their annotations, and keep the earlier names as another."""
    if gene_names is None:
        return expression
    columns = {"row_names": expression.genes} | expression.gene_annotations
    columns.pop(ORIGINAL_NAME, None)
    genes, columns = take_names(columns, gene_names)
    return replace(expression, genes=genes, gene_annotations=columns)


def _from_anndata(expression: Expression, request: _Request) -> Expression:
    request.allow("AnnData", "layer", "use_raw")
    expression = expression.turned() if request.genes_in == "rows" else expression
    return _renamed(expression, request.gene_names)


def _from_table(expression: Expression, request: _Request) -> Expression:
    """Only in a table can what stands among the samples be a description of the genes."""
    expression = _renamed(expression, request.gene_names)
    return without_annotations(expression) if request.samples is None else expression


def _read_hdf5(path: Path, file: h5py.File, request: _Request) -> Expression:
    layer, gene_names = request.layer, request.gene_names
    if holds_anndata(file):
        return _from_anndata(read_anndata(path, file, layer, request.use_raw, gene_names), request)
    request.allow("this HDF5 file, which isn't AnnData", "layer")
    is_turned = request.genes_in == "columns"
    if "matrix" in file and "row_attrs" in file:
        expression = read_loom(file, layer, gene_names)
    elif tenx_groups(file):
        expression = read_tenx_h5(file, layer, gene_names)
    elif frame_groups(file):
        values, rows, columns = read_frame(file, layer)
        expression = Expression(values, rows, columns)
        return _from_table(turned(expression) if is_turned else expression, request)
    elif is_network_file(file):
        raise InputError("this is a network, not expression")
    else:
        raise InputError(
            f"this HDF5 file isn't h5ad, h5mu, 10x, loom or MCPNet's; it holds {some(file, 8)}"
        )
    return expression.turned() if is_turned else expression


def _read_file(path: Path, request: _Request) -> Expression:
    if is_zarr(path):
        choice = request.layer, request.use_raw, request.gene_names
        return _from_anndata(read_anndata(path, open_zarr(path), *choice), request)
    if path.is_file():
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                return _read_hdf5(path, file, request)
        with open_bytes(path) as stream:
            opening = stream.read(14)
        if opening.startswith(b"\x89HDF"):
            raise InputError("this HDF5 file is gzipped; unpack it first")
        if opening != b"%%MatrixMarket":
            request.allow("a table", "layer", "header")
            with open_table(path, request.layer) as stream:
                return read_text(stream, request)
    request.allow("Matrix Market files", "genes_file", "samples_file")
    return read_matrix_market(path, request, request.genes_file, request.samples_file)


def _read_object(data: Any, request: _Request) -> Expression:
    if is_anndata(data):
        expression = from_anndata(data, request.layer, request.use_raw, request.gene_names)
        return _from_anndata(expression, request)
    request.allow("a matrix or data frame in memory")
    if isinstance(data, Expression):
        return _renamed(data.turned() if request.genes_in == "rows" else data, request.gene_names)
    if isinstance(data, NamedMatrix):
        return _from_table(data.expression, request)
    if isinstance(data, LoadedTable):
        return read_loaded_table(data.frame, request)
    if not hasattr(data, "columns"):
        return _renamed(read_matrix(data, request.genes_in), request.gene_names)
    if request.gene_names is not None:
        return read_loaded_table(data, request)
    if request.samples is not None and request.genes_in == "rows":  # The others may be text.
        is_chosen = data.columns.map(str).isin(request.samples)
        data = data.loc[:, is_chosen] if is_chosen.sum() >= len(request.samples) else data
    return _from_table(read_matrix(data, request.genes_in), request)


def _with_samples(expression: Expression, chosen: Names) -> Expression:
    places = defaultdict(list)
    for place, sample in enumerate(expression.samples):
        places[sample].append(place)
    for sample in chosen:
        if sample not in places:
            raise InputError(f"`samples`: {not_found('sample', sample, places)}")
    order = np.array([place for sample in chosen for place in places[sample]])
    if np.array_equal(order, np.arange(expression.n_samples)):
        return expression
    return expression.select_samples(order)


def _with_unique_genes(expression: Expression) -> Expression:
    if dates := list(filter(_DATE.fullmatch, expression.genes)):
        log.warning(f"Some gene names look like dates that Excel made of them: {some(dates)}")
    unique = make_unique(expression.genes)
    if unique is expression.genes:
        return expression
    annotations = expression.gene_annotations | {ORIGINAL_NAME: expression.genes}
    return replace(expression, genes=unique, gene_annotations=annotations)


def _checked(expression: Expression, samples: Names | None, missing: str) -> Expression:
    if expression.by_gene.shape != expression.shape[::-1]:
        raise InputError(f"the matrix doesn't match its names, which are for {expression!r}")
    if samples is not None:
        expression = _with_samples(expression, samples)
    return _with_unique_genes(settle_missing(without_summaries(expression), missing))


def is_read_in_blocks(data: Any) -> bool:
    """Say whether `read_expression` would go through a file a part at a time."""
    if not is_path(data):
        return bool(getattr(data, "isbacked", False))
    with reading(data) as path:
        if path.is_dir():
            return True
        if not h5py.is_hdf5(path):
            return ".mtx" in path.name.lower()
        with h5py.File(path) as file:
            return holds_anndata(file) or bool(tenx_groups(file))


@public(Reading)
def read_expression(data: Any, **options: Any) -> Expression:
    """Read and validate expression.

    Parameters
    ----------
    data
        AnnData, a DataFrame, array or sparse matrix; or the path of an h5ad, zarr, h5mu, 10x,
        Matrix Market, loom, HDF5, GCT, GEO, ``.exp``, Excel or text file.
    {options}

    Returns
    -------
    An `Expression`: its ``genes``, ``samples`` and ``values`` (samples × genes).

    Examples
    --------
    >>> import pymcp
    >>> pymcp.simulate(50, 200).expression.T.to_csv("expression.csv")
    >>> pymcp.read_expression("expression.csv")
    <Expression: 200 samples × 50 genes>
    """
    return open_expression(data, Reading.of(options)).held()


def open_expression(data: Any, given: Reading) -> Expression:
    """Do the same, but leave a large sparse matrix as lazy rows."""
    request = _Request(
        genes_in=given.genes_in,
        gene_names=given.gene_names,
        samples=None if given.samples is None else read_sample_names(given.samples),
        header=None if given.header is None else bool(given.header),
        decimal=given.decimal,
        layer=given.layer,
        use_raw=bool(given.use_raw),
        genes_file=given.genes_file,
        samples_file=given.samples_file,
    )
    if not is_path(data):
        return _checked(_read_object(data, request), request.samples, given.missing)
    with reading(data) as path:
        return _checked(_read_file(path, request), request.samples, given.missing)
