"""Plots of a network's shape."""

from typing import Any

import numpy as np
import pandas as pd

from pymcp.data.bands import take_pairs
from pymcp.messages import InputError, not_found
from pymcp.networks.network import Network
from pymcp.networks.reading import load_network
from pymcp.networks.selection import or_default
from pymcp.pl.axes import BLUE, GREY, RED, Axes, LineCollection, LogLocator, legend, new_axes
from pymcp.settings.edges import EdgeChoice
from pymcp.settings.judging import Neighborhood
from pymcp.settings.public import public

_SIGNS = {1: ("positive", RED), -1: ("negative", BLUE), 0: ("unsigned", GREY)}


def _chosen_edges(network: Network, choice: dict[str, Any]) -> pd.DataFrame:
    """Give the selected edges; with no selection at all, two for each gene."""
    return network.edges(**or_default(network, EdgeChoice.of(choice)).in_effect())


@public(EdgeChoice)
def degree_distribution(network: Any, *, ax: Axes | None = None, **selection: Any) -> Axes:
    """Plot how many genes have each number of edges.

    Parameters
    ----------
    network
        A `Network` or its file. Where nothing selects edges, the best count, two for each gene.
    ax
        Where to draw; by default a new figure.
    {options}

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> ax = pymcp.pl.degree_distribution(pymcp.infer(pymcp.simulate().expression), top=200)
    """
    edges = _chosen_edges(load_network(network), selection)
    if edges.empty:
        raise InputError("there are no edges to plot")
    return draw_degrees(pd.concat([edges["source"], edges["target"]]).value_counts(), ax=ax)


def draw_degrees(degrees: Any, *, ax: Axes | None) -> Axes:
    """Plot the numbers of edges of all genes that have any."""
    ax = new_axes(
        ax,
        xlabel=f"Edges of a gene, among {degrees.sum() // 2:,}",
        ylabel="Genes",
        xscale="log",
        yscale="log",
    )
    ax.plot(*np.unique(degrees, return_counts=True), "o", color=BLUE, alpha=0.8)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:,g}")
    ax.minorticks_off()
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
    edges = edges[present if network.kept is None else present & take_pairs(network.kept, *pairs)]
    edges = edges.assign(partner=edges["target"].where(edges["source"] == gene, edges["source"]))
    return (
        edges.sort_values(["weight", "partner"], ascending=[False, True])
        .drop_duplicates("partner")
        .head(count)
    )


@public(Neighborhood)
def neighborhood(
    network: Any, gene: str, *, n_neighbors: int = Neighborhood.n_neighbors, ax: Axes | None = None
) -> Axes:
    """Plot a gene's best partners, clockwise from the top; a thicker line is a higher score.

    Parameters
    ----------
    network
        A `Network` or its file.
    gene
        Its name.
    {options}
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> ax = pymcp.pl.neighborhood(pymcp.infer(pymcp.simulate().expression), "G7")
    """
    network = load_network(network)
    edges = _own_edges(network, gene, n_neighbors)
    ax = new_axes(ax, xlim=(-1.7, 1.7), ylim=(-1.4, 1.4), aspect="equal")
    ax.set_axis_off()
    angles = 2 * np.pi * (np.arange(len(edges)) + 0.25) / max(len(edges), 1)
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    weights, signs = edges["weight"].to_numpy(), np.asarray(edges.get("sign", 0 * angles))
    lines = {}
    for sign, (kind, color) in _SIGNS.items():
        if (own := signs == sign).any():
            spokes = [[(0, 0), place] for place in places[own]]
            widths = 0.5 + 4.5 * weights[own] / weights.max()
            lines[kind] = LineCollection(
                spokes, color=color, linewidths=widths, alpha=0.75, zorder=1
            )
            ax.add_collection(lines[kind])
    is_regulator = edges["partner"].isin(network.sources).to_numpy() & network.directed
    for marker, marked in (("s", is_regulator), ("o", ~is_regulator)):
        ax.plot(*places[marked].T, marker, color="#333333", markersize=7)
    for (x, y), partner in zip(places * (1.1, 1.12), edges["partner"], strict=True):
        side = "left" if x >= 0 else "right"
        ax.text(x, y, partner, ha=side, va="center", fontsize="small", parse_math=False)
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "#333333"}
    ax.text(0, 0, gene, ha="center", va="center", weight="bold", bbox=box, parse_math=False)
    if lines:
        legend(ax, dict(sorted(lines.items())), loc="lower center", ncols=3, borderaxespad=-1)
    return ax
