"""Edge tables in the forms that other tools read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pymcp.messages import InputError, not_found

if TYPE_CHECKING:
    import pandas as pd


class Handoff(NamedTuple):
    columns: tuple[str, ...]
    separator: str | None  # None: whatever the file's suffix implies.
    has_header: bool


HANDOFFS = {
    "pyscenic": Handoff(("TF", "target", "importance"), None, has_header=True),
    "decoupler": Handoff(("source", "target", "weight"), None, has_header=True),
    "viper": Handoff(("regulator", "target", "weight"), "\t", has_header=False),
    "pyviper": Handoff(("regulator", "target", "mor", "likelihood"), None, has_header=True),
    "dream": Handoff(("regulator", "target", "weight"), "\t", has_header=False),
    "beeline": Handoff(("Gene1", "Gene2", "EdgeWeight"), "\t", has_header=True),
}


def _with_original_names(
    edges: pd.DataFrame, renamed: Collection[str], seen: set[tuple[str, str]]
) -> pd.DataFrame:
    """Give repeated genes their one name again, and each pair its best edge.

    pySCENIC looks every name up in the expression file, which has no ``name-1``. ``seen`` collects
    the pairs of such genes that have been listed.
    """
    originals = {name: name.rpartition("-")[0] for name in renamed}
    for end in ("source", "target"):
        names = edges[end]
        edges = edges.assign(**{end: names.mask(names.isin(originals), names.map(originals))})
    ends = edges[["source", "target"]]
    is_kept = (ends["source"] != ends["target"]).to_numpy(copy=True)
    may_repeat = ends.isin(list(originals.values())).any(axis=1).to_numpy()
    pairs = ends[may_repeat].itertuples(index=False, name=None)
    for row, pair in zip(np.flatnonzero(may_repeat), pairs, strict=True):
        is_kept[row] &= pair not in seen
        seen.add(pair)
    return edges[is_kept]


def viper_table(edges: pd.DataFrame, largest: dict[str, float]) -> pd.DataFrame:
    """Give VIPER's mode of regulation and likelihood. ``largest`` collects each regulator's best.

    The mode is how sure the sign is, not how strong the correlation: VIPER scores the share
    1 - |mode| of a target without regard to its direction.
    """
    for regulator, weight in edges.groupby("source")["weight"].max().items():
        largest.setdefault(regulator, weight)
    certainty = 1 - edges["fdr"] if "fdr" in edges else 1.0
    likelihood = edges["weight"] / edges["source"].map(largest).astype(float)
    table = edges[["source", "target"]].rename(columns={"source": "regulator"})
    return table.assign(mor=edges["sign"] * certainty, likelihood=likelihood)


def _in_form(edges: pd.DataFrame, tool: str, largest: dict[str, float]) -> pd.DataFrame:
    if tool in ("decoupler", "pyviper") and "sign" not in edges:
        raise InputError(f"the {tool} form needs signs, which only inferred networks have")
    if tool == "pyviper":
        return viper_table(edges, largest)
    if tool == "decoupler":
        edges["weight"] = edges["weight"].mask(edges["sign"] < 0, -edges["weight"])
    return edges[["source", "target", "weight"]].set_axis(list(HANDOFFS[tool].columns), axis=1)


def tables_for(
    pieces: Iterable[pd.DataFrame],
    tool: str,
    *,
    lowest: float,
    directed: bool,
    renamed: Collection[str],
) -> Iterator[pd.DataFrame]:
    """List edges best first, and those of an undirected network both ways, as these tools need.

    ``lowest`` is the last edge's score. The ``renamed`` genes got their last number because their
    names were repeated.
    """
    import pandas as pd

    if tool not in HANDOFFS:
        raise not_found("hand-off", tool, HANDOFFS)
    shift = -lowest if lowest < 0 else 0
    highest = 1.0
    seen: set[tuple[str, str]] = set()
    largest: dict[str, float] = {}
    for edges in pieces:
        if tool == "dream":  # It takes scores from 0 to 1. Double precision keeps close ones apart.
            highest = max([highest, *edges["weight"].iloc[:1]])
            if highest + shift > 1:
                edges["weight"] = (edges["weight"].astype(float) + shift) / (highest + shift)
        else:  # The others read a score as a strength, or drop its sign.
            edges["weight"] += shift
            edges = edges[edges["weight"] > 0]
        if not directed:
            reverse = edges.rename(columns={"source": "target", "target": "source"})
            edges = pd.concat([edges, reverse]).sort_index(kind="stable")
        if tool == "pyscenic" and len(renamed):
            edges = _with_original_names(edges, renamed, seen)
        yield _in_form(edges.reset_index(drop=True), tool, largest)
