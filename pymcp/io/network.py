"""Networks from any file: pymcp's own, a matrix, or an edge table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from pymcp.data.matrices import as_network, network_from_matrix, network_from_pairs
from pymcp.data.network import Network
from pymcp.io.delimited import open_table
from pymcp.io.expression_text import read_gene_matrix
from pymcp.io.files import FilePath, is_path, reading
from pymcp.io.mcpnet_h5 import frame_groups, read_frame
from pymcp.io.network_h5 import is_network_file, read_network_h5
from pymcp.io.pair_lists import chosen_columns, read_pair_list
from pymcp.io.truth import named_pairs
from pymcp.messages import InputError

if TYPE_CHECKING:
    import pandas as pd


def _from_edge_table(frame: pd.DataFrame, directed: bool | None) -> Network:
    genes, rows, columns = named_pairs(frame)
    scores = np.ones(len(frame), np.float32)
    if frame.shape[1] > 2:
        try:
            scores = (
                frame.iloc[:, 2].astype(str).str.replace(",", ".").to_numpy().astype(np.float32)
            )
        except ValueError as error:
            raise InputError(f"an edge's score is not a number: {error}") from error
        if not np.isfinite(scores).all():
            raise InputError("an edge's score is missing or infinite")
    forward, backward = rows * len(genes) + columns, columns * len(genes) + rows
    if directed is None and not np.isin(forward, backward[rows != columns]).any():
        raise InputError(
            "this edge table lists no pair both ways, so it may or may not be directed; use the "
            "network's .h5 file, or read the table with `directed` set (and save it as one)"
        )
    order = np.argsort(scores)  # Where a pair comes twice, its larger score is written last.
    pairs = rows[order], columns[order]
    if directed is False:
        pairs = np.minimum(*pairs), np.maximum(*pairs)
    return network_from_pairs(
        pairs,
        {"scores": scores[order]},
        directed=directed is not False,
        sources=genes,
        targets=genes,
    )


def read_network(path: FilePath, *, directed: bool | None = None) -> Network:
    """Read a network file, a matrix (MCPNet's HDF5, CSV, TSV, ``.exp``) or an edge table.

    Parameters
    ----------
    directed
        For an edge table, whose unlisted pairs score 0: whether an edge runs one way only.
    """
    with reading(path) as file_path:
        if h5py.is_hdf5(file_path):
            with h5py.File(file_path) as file:
                if is_network_file(file):
                    return read_network_h5(file)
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
