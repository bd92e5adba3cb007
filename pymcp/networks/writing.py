"""Choosing an output format, and writing a network in it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pymcp.data.bands import DenseBands, each_band, split, take_pairs
from pymcp.io.files import FilePath, writing
from pymcp.io.graphs import write_graphml, write_sif
from pymcp.io.handoffs import tables_for
from pymcp.io.network_h5 import Contents, write_network_h5
from pymcp.io.write import choose_format, write_edges, write_handoff, write_named_matrix
from pymcp.messages import InputError
from pymcp.networks.selection import ranked_pieces
from pymcp.networks.sparse import stored_pairs
from pymcp.settings.as_json import to_json
from pymcp.settings.edges import EdgeChoice
from pymcp.settings.record import Options

if TYPE_CHECKING:
    import pandas as pd

    from pymcp.networks.network import Network

_ROWS_AT_ONCE = 1 << 16
NO_RELATIONS = "this method keeps every pair; for relations, choose some with `top` or `fdr`"


def to_contents(network: Network) -> Contents:
    """Give a network as plain arrays: a sparse one as its pairs, an undirected pair once."""
    arrays = network.matrices
    if network.is_sparse:
        rows, columns = stored_pairs(network.scores)
        if not network.directed:
            rows, columns = rows[rows <= columns], columns[rows <= columns]
        arrays = network.values_at((rows, columns))
        arrays |= {"rows": rows.astype(np.int32), "columns": columns.astype(np.int32)}
    arrays |= {"sources": network.sources, "targets": network.targets}
    if network.fdr_curve is not None:
        arrays["fdr_curve"] = network.fdr_curve
    return Contents(network.directed, to_json(network.parameters), arrays)


def _write_relations(network: Network, path: Path, choice: Options) -> None:
    if not choice and not network.has_selection:
        raise InputError(NO_RELATIONS)
    relations = DenseBands(network.select(**choice).kept.astype(np.int8))
    write_named_matrix(path, relations, network.sources, network.targets)


def edge_tables(network: Network, choice: Options) -> Iterator[pd.DataFrame]:
    """Yield what `Network.edges` gives, in one or more pieces."""
    for rows, columns in ranked_pieces(network, EdgeChoice.of(choice)):
        for part in split(max(len(rows), 1), _ROWS_AT_ONCE):
            yield network.describe_pairs(rows[part], columns[part])


def handed_off(
    network: Network, pieces: Iterable[pd.DataFrame], tool: str, lowest: float
) -> Iterator[pd.DataFrame]:
    renamed = network.parameters.get("renamed_genes", ())
    return tables_for(pieces, tool, lowest=lowest, directed=network.directed, renamed=renamed)


def _lowest_if_negative(network: Network, choice: Options) -> float:
    """Give the last chosen edge's score, without ranking the edges twice if none is below 0."""
    scores = network.scores
    parts = [scores.data] if network.is_sparse else (scores[band] for band in each_band(scores))
    if not any((part < 0).any() for part in parts):
        return 0
    pieces = ranked_pieces(network, EdgeChoice.of(choice))
    return min(float(take_pairs(scores, rows[-1:], columns[-1:]).sum()) for rows, columns in pieces)


def write_network(network: Network, path: FilePath, format: str | None, choice: Options) -> None:
    """See `Network.write`."""
    format = choose_format(path, format, selects=bool(choice))
    with writing(path) as draft:
        if format == "network":
            write_network_h5(to_contents(network.select(**choice) if choice else network), draft)
        elif format == "matrix":
            scores = DenseBands(network.scores) if network.is_sparse else network.scores
            write_named_matrix(draft, scores, network.sources, network.targets)
        elif format == "relations":
            _write_relations(network, draft, choice)
        elif format == "graphml":
            write_graphml(edge_tables(network, choice), draft, directed=network.directed)
        elif format == "sif":
            write_sif(edge_tables(network, choice), draft)
        elif format == "edges":
            write_edges(edge_tables(network, choice), draft)
        else:
            lowest = _lowest_if_negative(network, choice)
            tables = handed_off(network, edge_tables(network, choice), format, lowest)
            write_handoff(tables, draft, format)
