"""Plots of regulons, their activity, and modules."""

from typing import Any

import numpy as np
import pandas as pd

from pymcp.io.h5ad import is_anndata
from pymcp.messages import not_found
from pymcp.pl.axes import BLUE, GREY, RED, Axes, legend, new_axes
from pymcp.preparation.groups import sample_labels
from pymcp.preparation.sample_table import samples_of
from pymcp.regulation.pictures import (
    colour_limit,
    group_means,
    ranking_ends,
    regulon_layout,
    trait_grid,
)
from pymcp.settings.public import public
from pymcp.settings.regulation import ActivityPicture, RankingPicture, RegulonPicture

_INK = "#333333"
_LINE_INCHES = 0.19  # For one small name.


def _name_ticks(axis: Any, names: Any, **style: Any) -> None:
    labels = [str(name) for name in names]
    axis.set_ticks(range(len(labels)), labels, fontsize="small", parse_math=False, **style)
    axis.set_tick_params(length=0)


def _longest(names: Any) -> float:
    """Give the inches that the longest name takes."""
    return 0.075 * max(len(str(name)) for name in names)


def _heat_map(values: pd.DataFrame, limit: float, label: str, ax: Axes | None) -> Axes:
    width = max(1.6 + _longest(values.index) + 0.42 * values.shape[1], 4)
    height = max(0.9 + 0.7 * _longest(values.columns) + _LINE_INCHES * len(values), 3)
    ax = new_axes(ax, size=(width, height))
    image = ax.imshow(values.to_numpy(), cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    _name_ticks(ax.xaxis, values.columns, rotation=45, ha="right", rotation_mode="anchor")
    _name_ticks(ax.yaxis, values.index)
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, ax=ax, label=label, shrink=min(3 / height, 1))
    return ax


def _draw_nodes(nodes: pd.DataFrame, ax: Axes) -> None:
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": _INK}
    plain: dict[str, Any] = {"va": "center", "fontsize": "small", "parse_math": False}
    for name, x, y, is_regulator in nodes.itertuples(index=False):
        if is_regulator:
            ax.text(x, y, name, ha="center", weight="bold", bbox=box, **plain)
            continue
        side, angle = ("left", np.arctan2(y, x)) if x >= 0 else ("right", np.arctan2(-y, -x))
        turned = {"rotation": np.degrees(angle), "rotation_mode": "anchor"}
        ax.text(1.05 * x, 1.05 * y, name, ha=side, **turned, **plain)
    targets = nodes[~nodes["is_regulator"]]
    ax.plot(targets["x"], targets["y"], "o", color=_INK, markersize=4)


@public(RegulonPicture)
def regulons(
    regulons: Any, regulators: Any = None, *, ax: Axes | None = None, **options: Any
) -> Axes:
    """Plot some regulators with their strongest targets, and every edge among those genes.

    An arrow is a positive weight, and a bar a negative one. A thicker line is a stronger target.

    Parameters
    ----------
    regulons
        As for `pymcp.activity`.
    {options}
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> ax = pymcp.pl.regulons({"A": {"x": 1, "y": -2}, "B": {"y": 1, "z": 1}}, ["A", "B"])
    """
    from pymcp.workflows.regulators import load_regulons  # Late, as it loads numba.

    picture = RegulonPicture.of(options | {"regulators": regulators})
    nodes, edges = regulon_layout(load_regulons(regulons), picture)
    radius = max(2.1, _LINE_INCHES * len(nodes) / (2 * np.pi))  # In inches.
    reach = 1.1 + _longest(nodes["name"]) / radius
    limits = -reach, reach
    size = 2 * radius * reach
    ax = new_axes(ax, size=(size, size + 0.4), xlim=limits, ylim=limits, aspect="equal")
    ax.set_axis_off()
    for edge in edges.iloc[::-1].itertuples():
        arrow = {
            "arrowstyle": "-|>" if edge.sign > 0 else "|-|, widthA=0, widthB=0.3",
            "color": RED if edge.sign > 0 else BLUE,
            "linewidth": 0.4 + 1.6 * edge.strength**2,
            "alpha": 0.75,
            "shrinkB": 22 if edge.to_regulator else 4,
        }
        ax.annotate("", (edge.x_end, edge.y_end), (edge.x, edge.y), arrowprops=arrow, zorder=1)
    _draw_nodes(nodes, ax)
    key = {
        "rises with it": ax.plot([], [], "->", color=RED)[0],
        "falls with it": ax.plot([], [], "-|", color=BLUE)[0],
        "regulator": ax.plot([], [], "s", color="white", markeredgecolor=_INK, markersize=9)[0],
        "target": ax.plot([], [], "o", color=_INK, markersize=4)[0],
    }
    legend(ax, key, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, borderaxespad=0)
    return ax


@public(ActivityPicture)
def activity(
    scores: Any, groupby: Any, *, key: str = "activity", ax: Axes | None = None, **options: Any
) -> Axes:
    """Plot the regulators' mean activity in each group, in standard deviations over all samples.

    Parameters
    ----------
    scores
        What `pymcp.activity` gives, or an AnnData after `pymcp.tl.activity`.
    groupby
        A label for each sample, a mapping or file of them, or a column of the AnnData's obs.
    key
        Where the AnnData's obsm has the scores.
    {options}
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200).expression
    >>> ax = pymcp.pl.activity(pymcp.activity(data, pymcp.infer(data)), ["leaf", "root"] * 100)
    """
    if is_anndata(scores):
        if key not in scores.obsm:
            raise not_found("activity in obsm named", key, list(scores.obsm))
        if isinstance(groupby, str):
            if groupby not in scores.obs:
                raise not_found("column of obs", groupby, list(scores.obs))
            groupby = scores.obs[groupby].to_numpy()
        scores = scores.obsm[key]
    labels = sample_labels(groupby, samples_of(scores))
    means = group_means(scores, labels, ActivityPicture.of(options))
    return _heat_map(means, colour_limit(means), "Mean activity (SD)", ax)


@public(RankingPicture)
def ranked_regulators(
    table: pd.DataFrame, group: Any = None, *, ax: Axes | None = None, **options: Any
) -> Axes:
    """Plot a group's most raised and most lowered regulators.

    Parameters
    ----------
    table
        What `pymcp.rank_regulators` gives.
    {options}
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200).expression
    >>> table = pymcp.rank_regulators(data, pymcp.infer(data), ["leaf", "root"] * 100)
    >>> ax = pymcp.pl.ranked_regulators(table, "leaf")
    """
    picture = RankingPicture.of(options | {"group": group})
    shown = ranking_ends(table, picture)
    size = 5.6, max(1.3 + _LINE_INCHES * len(shown), 2.5)
    ax = new_axes(ax, size=size, xlabel="Difference in the targets' level (score)")
    colors = np.where(shown["is_significant"], np.where(shown["score"] < 0, BLUE, RED), GREY)
    ax.barh(range(len(shown)), shown["score"], color=colors)
    ax.axvline(0, color=_INK, linewidth=0.8)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    _name_ticks(ax.yaxis, shown["regulator"])
    ax.spines["left"].set_visible(False)
    ax.set_title(str(shown["group"].iloc[0]), parse_math=False)
    kinds = {"more active": RED, "less active": BLUE, f"FDR above {picture.fdr:g}": GREY}
    key = {kind: ax.plot([], [], "s", color=color)[0] for kind, color in kinds.items()}
    legend(ax, key, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def module_traits(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the correlation of each module with each trait, with stars for significance.

    Parameters
    ----------
    table
        What ``Modules.traits`` gives, or some of its rows.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(200, 200).expression
    >>> found = pymcp.modules(pymcp.infer(data), data)
    >>> ax = pymcp.pl.module_traits(found.traits({"age": range(200)}))
    """
    correlations, stars, key = trait_grid(table)
    ax = _heat_map(correlations, 1, "Correlation with the eigengene", ax)
    for (row, column), mark in np.ndenumerate(stars.to_numpy()):
        color = "white" if abs(correlations.iloc[row, column]) > 0.55 else _INK
        ax.text(column, row + 0.15, mark, ha="center", va="center", color=color, fontsize="small")
    ax.set_title(key, fontsize="small")
    return ax
