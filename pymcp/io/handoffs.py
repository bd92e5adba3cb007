"""Edge tables in the forms that other tools read."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from pymcp.messages import InputError, not_found

if TYPE_CHECKING:
    import pandas as pd


class Handoff(NamedTuple):
    columns: tuple[str, str, str]
    separator: str | None  # None: whatever the file's suffix implies.
    has_header: bool


HANDOFFS = {
    "pyscenic": Handoff(("TF", "target", "importance"), None, has_header=True),
    "decoupler": Handoff(("source", "target", "weight"), None, has_header=True),
    "viper": Handoff(("regulator", "target", "weight"), "\t", has_header=False),
    "dream": Handoff(("regulator", "target", "weight"), "\t", has_header=False),
    "beeline": Handoff(("Gene1", "Gene2", "EdgeWeight"), "\t", has_header=True),
}


def _between_0_and_1(weights: pd.Series[float]) -> pd.Series[float]:
    lowest = min(float(weights.min()), 0)
    highest = max(float(weights.max()), 1)
    if lowest < 0 or highest > 1:  # Double precision keeps close scores apart.
        return (weights.astype(float) - lowest) / (highest - lowest)
    return weights


def _with_original_names(edges: pd.DataFrame, renamed: Collection[str]) -> pd.DataFrame:
    """Give repeated genes their one name again, and each pair its best edge.

    pySCENIC looks every name up in the expression file, which has no ``name-1``.
    """
    originals = {name: name.rpartition("-")[0] for name in renamed}
    for end in ("source", "target"):
        names = edges[end]
        edges = edges.assign(**{end: names.mask(names.isin(originals), names.map(originals))})
    edges = edges.drop_duplicates(["source", "target"])
    return edges[edges["source"] != edges["target"]]


def table_for(
    edges: pd.DataFrame, tool: str, *, directed: bool, renamed: Collection[str] = ()
) -> pd.DataFrame:
    """List edges best first, and those of an undirected network both ways, as these tools need.

    The ``renamed`` genes got their last number because their names were repeated.
    """
    import pandas as pd

    if tool not in (*HANDOFFS, "regulon"):
        raise not_found("hand-off", tool, HANDOFFS)
    if tool == "dream":
        edges["weight"] = _between_0_and_1(edges["weight"])
    else:  # The others read a score as a strength, or drop its sign.
        lowest = edges["weight"].min()
        if lowest < 0:
            edges["weight"] -= lowest
        edges = edges[edges["weight"] > 0]
    if tool in ("decoupler", "regulon") and "sign" not in edges:
        raise InputError(f"the {tool} form needs signs, which only inferred networks have")
    if not directed:
        reverse = edges.rename(columns={"source": "target", "target": "source"})
        edges = pd.concat([edges, reverse]).sort_index(kind="stable")
    if tool == "pyscenic" and len(renamed):
        edges = _with_original_names(edges, renamed)
    edges = edges.reset_index(drop=True)
    if tool == "regulon":  # What VIPER's own objects hold, for the R package.
        largest = edges.groupby("source")["weight"].transform("max")
        return edges[["source", "target"]].assign(
            tfmode=edges["correlation"], likelihood=edges["weight"] / largest
        )
    if tool == "decoupler":
        edges["weight"] = edges["weight"].mask(edges["sign"] < 0, -edges["weight"])
    return edges[["source", "target", "weight"]].set_axis(list(HANDOFFS[tool].columns), axis=1)
