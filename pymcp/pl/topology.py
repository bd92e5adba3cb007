"""Plots of a network's shape."""

from typing import Any

import numpy as np
import pandas as pd

from pymcp.data.network import Network
from pymcp.data.selection import default_top
from pymcp.io.network import load_network
from pymcp.messages import InputError, not_found
from pymcp.pl.axes import BLUE, GREY, RED, Axes, legend, new_axes

_SIGNS = {1: ("positive", RED), -1: ("negative", BLUE), 0: ("unsigned", GREY)}


def chosen_edges(network: Network, selection: dict[str, Any]) -> pd.DataFrame:
    """Give the selected edges; with no selection at all, two for each gene."""
    if all(value is None for value in selection.values()) and "fdr" not in network.parameters:
        return network.edges(default_top(network))
    return network.edges(**selection)


def degrees(edges: pd.DataFrame) -> "pd.Series[int]":
    """Count each gene's edges, most first."""
    ends = pd.concat([edges["source"], edges["target"]])
    return ends.value_counts().sort_index().sort_values(ascending=False, kind="stable")


def degree_distribution(network: Any, *, ax: Axes | None = None, **selection: Any) -> Axes:
    """Plot how many genes have each number of edges. ``selection`` is as in `Network.edges`."""
    edges = chosen_edges(load_network(network), selection)
    if edges.empty:
        raise InputError("there are no edges to plot")
    ax = new_axes(
        ax,
        xlabel=f"Edges of a gene, among {len(edges):,}",
        ylabel="Genes",
        xscale="log",
        yscale="log",
    )
    ax.plot(*np.unique(degrees(edges), return_counts=True), "o", color=BLUE, alpha=0.8)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:,.0f}")
        axis.set_minor_formatter("")
    return ax


def _own_edges(network: Network, gene: str, count: int) -> pd.DataFrame:
    """Give a gene's best edges, as a source or as a target."""
    rows, columns = np.flatnonzero(network.sources == gene), np.flatnonzero(network.targets == gene)
    if not len(rows) + len(columns):
        raise not_found("gene", gene, network.targets.tolist())
    outgoing = np.broadcast_arrays(rows[:, None], np.arange(network.shape[1]))
    incoming = np.broadcast_arrays(np.arange(network.shape[0]), columns[:, None])
    pairs = tuple(np.append(*ends) for ends in zip(outgoing, incoming, strict=True))
    edges = network.describe_pairs(*pairs)
    present = (edges["weight"] > 0) & (edges["source"] != edges["target"])
    edges = edges[present if network.kept is None else present & network.kept[pairs]]
    edges = edges.assign(partner=edges["target"].where(edges["source"] == gene, edges["source"]))
    return (
        edges.sort_values(["weight", "partner"], ascending=[False, True])
        .drop_duplicates("partner")
        .head(count)
    )


def neighborhood(network: Any, gene: str, *, n_neighbors: int = 15, ax: Axes | None = None) -> Axes:
    """Plot a gene's best partners, clockwise from the top; a thicker line is a higher score."""
    network = load_network(network)
    edges = _own_edges(network, gene, n_neighbors)
    ax = new_axes(ax, xlim=(-1.7, 1.7), ylim=(-1.4, 1.4), aspect="equal")
    ax.set_axis_off()
    lines = {}
    for place, edge in enumerate(edges.to_dict("records")):
        angle = 2 * np.pi * (place + 0.25) / len(edges)
        x, y = np.sin(angle), np.cos(angle)
        kind, color = _SIGNS[edge.get("sign", 0)]
        width = 0.5 + 4.5 * edge["weight"] / edges["weight"].max()
        [lines[kind]] = ax.plot([0, x], [0, y], color=color, linewidth=width, alpha=0.75, zorder=1)
        is_regulator = network.directed and edge["partner"] in network.sources
        ax.plot(x, y, "s" if is_regulator else "o", color="#333333", markersize=7)
        side = "left" if x >= 0 else "right"
        ax.text(
            1.1 * x,
            1.12 * y,
            edge["partner"],
            ha=side,
            va="center",
            fontsize="small",
            parse_math=False,
        )
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "#333333"}
    ax.text(0, 0, gene, ha="center", va="center", weight="bold", bbox=box, parse_math=False)
    if lines:
        legend(ax, dict(sorted(lines.items())), loc="lower center", ncols=3, borderaxespad=-1)
    return ax
