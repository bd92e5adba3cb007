"""Graphs for networkx and Cytoscape."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pymcp.io.text_output import as_cells, create_text
from pymcp.messages import InputError

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

_GRAPHML_START = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)


def check_plain_names(edges: pd.DataFrame, format: str) -> None:
    """Refuse names that a format without quoting can't hold."""
    for name in {*edges.iloc[:, 0].unique(), *edges.iloc[:, 1].unique()}:
        if re.search(r"[\x00-\x1f]", name):
            raise InputError(f"{format} can't hold the control character in the name {name!r}")


def to_graph(edges: pd.DataFrame, *, directed: bool) -> nx.Graph[str]:
    import networkx as nx

    graph: nx.Graph[str] = nx.DiGraph() if directed else nx.Graph()
    values = edges.iloc[:, 2:].to_dict("records")  # Python's own numbers.
    graph.add_edges_from(zip(edges["source"], edges["target"], values, strict=True))
    return graph


def _graphml_keys(edges: pd.DataFrame) -> Iterator[str]:
    yield '<key id="name" for="node" attr.name="name" attr.type="string"/>\n'  # Cytoscape's label.
    for name, dtype in edges.dtypes.iloc[2:].items():
        kind = {"f": "double", "b": "boolean"}.get(dtype.kind, "long")
        yield f'<key id="{name}" for="edge" attr.name="{name}" attr.type="{kind}"/>\n'


def write_graphml(pieces: Iterable[pd.DataFrame], path: Path, *, directed: bool) -> None:
    """Write each gene before its first edge. networkx would hold the whole graph three times."""
    from xml.sax.saxutils import escape, quoteattr

    quoted: dict[str, str] = {}
    with create_text(path) as file:
        for number, edges in enumerate(pieces):
            check_plain_names(edges, "GraphML")
            if number == 0:
                file.writelines([_GRAPHML_START, *_graphml_keys(edges)])
                file.write(f'<graph edgedefault="{"directed" if directed else "undirected"}">\n')
            sources, targets = edges["source"].tolist(), edges["target"].tolist()
            for gene in dict.fromkeys(sources + targets):
                if gene not in quoted:
                    quoted[gene] = quoteattr(gene)
                    file.write(
                        f'<node id={quoted[gene]}><data key="name">{escape(gene)}</data></node>\n'
                    )
            data = "".join(f'<data key="{name}">{{}}</data>' for name in edges.columns[2:])
            line = f"<edge source={{}} target={{}}>{data}</edge>\n"
            values = (as_cells(column.to_numpy()) for _, column in edges.iloc[:, 2:].items())
            ends = map(quoted.get, sources), map(quoted.get, targets)
            file.writelines(map(line.format, *ends, *values))
        file.write("</graph></graphml>\n")


def write_sif(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    """Write source, relation and target; with tabs between them, names may hold spaces."""
    words = {1: "positive", -1: "negative", 0: "linked"}
    with create_text(path) as file:
        for edges in pieces:
            check_plain_names(edges, "SIF")
            signs = edges["sign"] if "sign" in edges else [0] * len(edges)
            for source, sign, target in zip(edges["source"], signs, edges["target"], strict=True):
                file.write(f"{source}\t{words[sign]}\t{target}\n")
