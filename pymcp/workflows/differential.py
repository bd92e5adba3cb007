"""The edges that differ between two networks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.bands import take_pairs
from pymcp.data.conditioning import Doubles
from pymcp.data.expression import Expression
from pymcp.data.names import as_names, positions
from pymcp.messages import InputError
from pymcp.networks.network import Network
from pymcp.networks.reading import load_network
from pymcp.networks.selection import or_default, ranked_pairs
from pymcp.preparation.units import evenly
from pymcp.settings.edges import EdgeChoice, Selection
from pymcp.settings.public import public

if TYPE_CHECKING:
    import pandas as pd

_FOR_UNEQUAL_CELLS = 2.0
_PROBED_GENES = 128


def _known_values(network: Network, rows: Any, columns: Any) -> pd.DataFrame:
    edges = network.describe_pairs(rows, columns)
    if network.is_excerpt:  # Its other pairs are unknown, not 0.
        is_lost = ~take_pairs(network.kept, rows, columns)
        edges.loc[is_lost, edges.columns.intersection(["weight", "correlation"])] = np.nan
    return edges


def excess_kurtosis(expression: Expression) -> float:
    """Say how heavy the tails of the well-detected genes are: the ninth decile, among a few."""
    probed = evenly(expression.n_genes, _PROBED_GENES)
    kurtoses = []
    for gene in probed[2 * expression.detected()[probed] > expression.n_samples]:
        [values] = expression.dense([gene])  # One at a time: together they may not fit in memory.
        if np.ptp(values) > 0:
            squares = (values - values.mean()) ** 2
            kurtoses.append((squares**2).mean() / squares.mean() ** 2)
    if not kurtoses:
        return 0.0
    kurtoses.sort()
    return round(max(float(kurtoses[len(kurtoses) * 9 // 10]) - 3, 0), 1)


def _fisher(network: Network, edges: pd.DataFrame) -> tuple[Doubles, Doubles]:
    """Give Fisher's transform of each correlation, and its variance.

    Normal values would give 1 / (n - 3). Heavy tails add to that, and a correlation that comes from
    the c cells with both genes is no surer than that count, whose relative variance is 1 / c.
    """
    n_samples = network.parameters.get("n_free_samples", network.parameters["n_samples"])
    values = np.arctanh(edges["correlation"].to_numpy(float).clip(-0.999, 0.999))
    relative = np.full(len(values), network.parameters.get("excess_kurtosis", 0) / 2 / n_samples)
    if "support" in edges:
        cells = edges["support"].to_numpy(float).clip(1, n_samples)
        relative += _FOR_UNEQUAL_CELLS * (1 / cells - 1 / n_samples) * (values > 0)
    return values, 1 / max(n_samples - 3, 1) + relative * values**2


def _rates(z: Doubles, n_tests: int) -> Doubles:
    """Give Benjamini and Hochberg's rates among all pairs, since the data chose the listed ones."""
    from scipy.special import ndtr

    order = np.argsort(-np.abs(z))[: np.count_nonzero(~np.isnan(z))]
    raw = 2 * ndtr(-np.abs(z[order])) * n_tests / np.arange(1, len(order) + 1)
    rates = np.full(len(z), np.nan)
    rates[order] = np.minimum.accumulate(np.minimum(raw, 1)[::-1])[::-1]
    return rates


@public(Selection.records("top", "fdr"))
def differential_edges(
    first: Any, second: Any, *, top: int | None = None, fdr: float | None = None
) -> pd.DataFrame:
    """List the edges that one of two networks has and the other lacks.

    Each network's edges are chosen as in `Network.edges`; with no selection of its own, its best,
    twice as many as there are genes. An edge near the cut changes sides by chance, so rows are
    ordered by ``z``: Fisher's statistic for the difference between the two correlations, with a
    larger variance where they rest on few cells.

    Parameters
    ----------
    first, second
        Networks of the same genes, or their files.
    {options}

    Returns
    -------
    ``source``, ``target``, ``only_in`` (the group's name, else ``first`` or ``second``), each
    network's weight and correlation, ``z``, and ``fdr``: the false discovery rate of the
    difference. What a network saved with ``top`` lacks is NaN.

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
    (ours, our_variance), (theirs, their_variance) = map(_fisher, (one, other), sides.values())
    table["z"] = (ours - theirs) / np.sqrt(our_variance + their_variance)
    table["fdr"] = _rates(table["z"].to_numpy(), one.n_pairs)
    return pd.DataFrame(
        table.sort_values("z", key=abs, ascending=False, kind="stable", ignore_index=True)
    )
