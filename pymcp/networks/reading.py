"""Networks from any file: pymcp's own, a matrix, or an edge table."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from pymcp.data.layers import COLUMNS, LAYERS
from pymcp.data.names import as_names
from pymcp.io.delimited import open_table
from pymcp.io.expression_text import read_gene_matrix
from pymcp.io.files import FilePath, is_path, reading
from pymcp.io.mcpnet_h5 import frame_groups, read_frame
from pymcp.io.network_h5 import Contents, is_network_file, read_network_h5
from pymcp.io.pair_lists import chosen_columns, read_pair_list
from pymcp.io.truth import named_pairs
from pymcp.machine import check_room
from pymcp.messages import InputError
from pymcp.networks.matrices import as_network, network_from_matrix
from pymcp.networks.network import Network
from pymcp.networks.sparse import sparse_matrices
from pymcp.settings.edges import Direction
from pymcp.settings.public import public

if TYPE_CHECKING:
    import pandas as pd


def from_contents(contents: Contents) -> Network:
    """Undo `to_contents`."""
    arrays = dict(contents.arrays)
    sources, targets = as_names(arrays.pop("sources")), as_names(arrays.pop("targets"))
    curve = arrays.pop("fdr_curve", None)
    matrices = {"scores": arrays["scores"]} | {n: arrays[n] for n in LAYERS if n in arrays}
    if "rows" in arrays:
        shape, pairs = (len(sources), len(targets)), (arrays["rows"], arrays["columns"])
        matrices = sparse_matrices(shape, pairs, matrices, mirror=not contents.directed)
    return Network(
        sources=sources,
        targets=targets,
        directed=contents.directed,
        parameters=json.loads(contents.parameters),
        fdr_curve=curve,
        **matrices,
    )


def _numbers(column: pd.Series[Any]) -> NDArray[np.float64]:
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    return column.astype(str).str.replace(",", ".").to_numpy().astype(np.float64)


def _table_values(frame: pd.DataFrame) -> dict[str, NDArray[Any]]:
    """Give the scores, and those of our own further columns that hold numbers throughout."""
    try:
        scores = _numbers(frame.iloc[:, 2]) if frame.shape[1] > 2 else np.ones(len(frame))
    except ValueError as error:
        raise InputError(f"an edge's score is not a number: {error}") from error
    if not (np.abs(scores) <= np.finfo(np.float32).max).all():
        raise InputError("an edge's score is missing or infinite")
    values = {"scores": scores}
    for name in frame.columns[3:].intersection(COLUMNS):
        if np.isfinite(numbers := _numbers(frame[name])).all():
            values[name] = np.sign(numbers) if name == "sign" else numbers
    return values


def _from_edge_table(frame: pd.DataFrame, directed: bool | None) -> Network:
    # Each pair's genes and keys, and two copies of its values.
    check_room(len(frame) * (32 + 16 * frame.shape[1]), f"a table of {len(frame):,} edges")
    genes, rows, columns = named_pairs(frame)
    values = _table_values(frame)
    forward, backward = rows * len(genes) + columns, columns * len(genes) + rows
    if directed is None and len(frame) and not np.isin(forward, backward[rows != columns]).any():
        raise InputError(
            "this edge table lists no pair both ways, so it may or may not be directed; use the "
            "network's .h5 file, or read the table with `directed` set (and save it as one)"
        )
    order = np.argsort(-values["scores"], kind="stable")  # A repeated pair takes its best row.
    matrices = sparse_matrices(
        (len(genes), len(genes)),
        (rows[order], columns[order]),
        {name: each[order] for name, each in values.items()},
        mirror=directed is False,
    )
    return Network(sources=genes, targets=genes, directed=directed is not False, **matrices)


@public(Direction)
def read_network(path: FilePath, *, directed: bool | None = None) -> Network:
    """Read a network.

    Parameters
    ----------
    path
        A network file, a matrix (MCPNet's HDF5, CSV, TSV, ``.exp``) or an edge table.
    {options}

    Returns
    -------
    A `Network`, which is sparse if the file lists edges. The other pairs then score 0.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.mcp([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).write("network.h5", top=2)
    >>> pymcp.read_network("network.h5")
    <Network: mcp, 3 × 3 genes, undirected, 2 edges>
    """
    with reading(path) as file_path:
        if h5py.is_hdf5(file_path):
            with h5py.File(file_path) as file:
                if is_network_file(file):
                    return from_contents(read_network_h5(file))
                if not frame_groups(file):
                    raise InputError("this HDF5 file holds no network")
                return network_from_matrix(*read_frame(file), copy=None)
        with open_table(file_path) as stream:
            if (frame := read_pair_list(stream)) is not None:
                return _from_edge_table(frame, directed)
            return network_from_matrix(*read_gene_matrix(stream))


def holds_network(path: FilePath) -> bool:
    """Say whether a file is one of pymcp's own."""
    with reading(path) as file_path:
        if not (file_path.is_file() and h5py.is_hdf5(file_path)):
            return False
        with h5py.File(file_path) as file:
            return is_network_file(file)


def load_network(network: Any, directed: bool | None = None, dtype: Any = np.float32) -> Network:
    """Take a path, an edge table, or whatever `as_network` takes."""
    if is_path(network):
        return read_network(network, directed=directed)
    if hasattr(network, "dtypes") and [dtype.kind for dtype in network.dtypes[:2]] == ["O", "O"]:
        directed = network.attrs.get("directed") if directed is None else directed
        return _from_edge_table(chosen_columns(network), directed)
    return as_network(network, dtype)
