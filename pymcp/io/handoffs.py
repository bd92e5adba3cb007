"""Edge tables in the forms that other tools read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pymcp.data.network import Network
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


def table_for(network: Network, tool: str, selection: dict[str, Any]) -> pd.DataFrame:
    """List edges best first, and those of an undirected network both ways: these tools need that."""
    import pandas as pd

    if tool not in HANDOFFS:
        raise not_found("hand-off", tool, HANDOFFS)
    edges = network.edges(**selection)
    if tool != "dream":  # The others read a score as a strength, or drop its sign.
        lowest = edges["weight"].min()
        if lowest < 0:
            edges["weight"] -= lowest
        edges = edges[edges["weight"] > 0]
    weights = edges["weight"].to_numpy()
    if tool == "decoupler":
        if "sign" not in edges:
            raise InputError("decoupler needs signs, which only networks from `infer` have")
        weights = np.where(edges["sign"] < 0, -weights, weights)
    ends = edges[["source", "target"]].to_numpy()
    if not network.directed:
        ends, weights = np.hstack([ends, ends[:, ::-1]]).reshape(-1, 2), np.repeat(weights, 2)
    return pd.DataFrame(dict(zip(HANDOFFS[tool].columns, (*ends.T, weights), strict=True)))
