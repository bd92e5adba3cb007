"""The edges that differ between two networks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.bands import take_pairs
from pymcp.data.names import as_names, positions
from pymcp.messages import InputError
from pymcp.networks.network import Network
from pymcp.networks.reading import load_network
from pymcp.networks.selection import or_default, ranked_pairs
from pymcp.settings.edges import EdgeChoice, Selection
from pymcp.settings.public import public

if TYPE_CHECKING:
    import pandas as pd


def _known_values(network: Network, rows: Any, columns: Any) -> pd.DataFrame:
    edges = network.describe_pairs(rows, columns)
    if network.is_excerpt:  # Its other pairs are unknown, not 0.
        is_lost = ~take_pairs(network.kept, rows, columns)
        edges.loc[is_lost, edges.columns.intersection(["weight", "correlation"])] = np.nan
    return edges


@public(Selection.records("top", "fdr"))
def differential_edges(
    first: Any, second: Any, *, top: int | None = None, fdr: float | None = None
) -> pd.DataFrame:
    """List the edges that one of two networks has and the other lacks.

    Each network's edges are chosen as in `Network.edges`; with no selection of its own, its best,
    twice as many as there are genes. An edge near the cut changes sides by chance, so rows are
    ordered by ``z``: Fisher's statistic for the difference between the two correlations.

    Parameters
    ----------
    first, second
        Networks of the same genes, or their files.
    {options}

    Returns
    -------
    ``source``, ``target``, ``only_in`` (the group's name, else ``first`` or ``second``), each
    network's weight and correlation, and ``z``. What a network saved with ``top`` lacks is NaN.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200).expression
    >>> pymcp.differential_edges(pymcp.infer(data[:100]), pymcp.infer(data[100:])).columns[2]
    'only_in'
    """
    import pandas as pd

    one, other = load_network(first), load_network(second)
    if one.directed != other.directed or any(
        set(ours) != set(theirs)
        for ours, theirs in ((one.sources, other.sources), (one.targets, other.targets))
    ):
        raise InputError("the two networks must have the same regulators and genes")
    to_other = positions(one.sources, other.sources), positions(one.targets, other.targets)

    def chosen(network: Network) -> Any:
        rows, columns = ranked_pairs(network, or_default(network, EdgeChoice(top=top, fdr=fdr)))
        rows = positions(network.sources, one.sources)[rows]
        columns = positions(network.targets, one.targets)[columns]
        return rows * one.shape[1] + columns

    in_one, in_other = chosen(one), chosen(other)
    only = in_one[~np.isin(in_one, in_other)], in_other[~np.isin(in_other, in_one)]
    rows, columns = np.divmod(np.concatenate(only), one.shape[1])
    sides = {
        "first": _known_values(one, rows, columns),
        "second": _known_values(other, to_other[0][rows], to_other[1][columns]),
    }
    names = [one.parameters.get("group", "first"), other.parameters.get("group", "second")]
    table = sides["first"][["source", "target"]].assign(
        only_in=np.repeat(as_names(names), [len(side) for side in only])
    )
    for column in ("weight", "correlation"):
        if all(column in side for side in sides.values()):
            table = table.assign(
                **{f"{column}_{name}": side[column] for name, side in sides.items()}
            )
    if "correlation_first" not in table or not all(
        "n_samples" in network.parameters for network in (one, other)
    ):
        return table
    fisher = np.arctanh(table[["correlation_first", "correlation_second"]].clip(-0.999, 0.999))
    error = np.sqrt(sum(1 / (network.parameters["n_samples"] - 3) for network in (one, other)))
    table["z"] = (fisher["correlation_first"] - fisher["correlation_second"]) / error
    return pd.DataFrame(
        table.sort_values("z", key=abs, ascending=False, kind="stable", ignore_index=True)
    )
