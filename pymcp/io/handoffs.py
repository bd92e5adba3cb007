"""Edge tables in the forms that other tools read."""

from __future__ import annotations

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


def table_for(edges: pd.DataFrame, tool: str, *, directed: bool) -> pd.DataFrame:
    """List edges best first, and those of an undirected network both ways, as these tools need."""
    import pandas as pd

    if tool not in (*HANDOFFS, "regulon"):
        raise not_found("hand-off", tool, HANDOFFS)
    if tool != "dream":  # The others read a score as a strength, or drop its sign.
        lowest = edges["weight"].min()
        if lowest < 0:
            edges["weight"] -= lowest
        edges = edges[edges["weight"] > 0]
    if tool in ("decoupler", "regulon") and "sign" not in edges:
        raise InputError(f"the {tool} form needs signs, which only inferred networks have")
    if not directed:
        reverse = edges.rename(columns={"source": "target", "target": "source"})
        edges = pd.concat([edges, reverse]).sort_index(kind="stable")
    edges = edges.reset_index(drop=True)
    if tool == "regulon":  # What VIPER's own objects hold, for the R package.
        largest = edges.groupby("source")["weight"].transform("max")
        return edges[["source", "target"]].assign(
            tfmode=edges["correlation"], likelihood=edges["weight"] / largest
        )
    if tool == "decoupler":
        edges["weight"] = edges["weight"].mask(edges["sign"] < 0, -edges["weight"])
    return edges[["source", "target", "weight"]].set_axis(list(HANDOFFS[tool].columns), axis=1)
