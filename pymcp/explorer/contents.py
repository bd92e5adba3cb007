"""The tables that a page's scripts work from."""

from typing import Any

import numpy as np
import pandas as pd

from pymcp.data.names import Names, positions
from pymcp.explorer.excerpt import Excerpt
from pymcp.explorer.packing import Packer
from pymcp.explorer.wording import COLUMNS, Words
from pymcp.methods import METHODS
from pymcp.networks.network import Network


def all_genes(network: Network) -> Names:
    """Give the targets, then the sources that aren't among them."""
    return np.concatenate([network.targets, network.sources[network.source_columns < 0]])


def gene_table(network: Network, chosen: Excerpt) -> pd.DataFrame:
    genes = all_genes(network)
    if not network.directed:
        return pd.DataFrame({"gene": genes, "edges": chosen.sources.degrees})
    as_source, as_target = np.zeros((2, len(genes)), np.int64)
    as_source[positions(network.sources, genes)] = chosen.sources.degrees
    as_target[: network.shape[1]] = chosen.targets.degrees
    counts = {"edges": as_source + as_target, "as_source": as_source, "as_target": as_target}
    return pd.DataFrame({"gene": genes} | counts)


def direction_is_assumed(network: Network) -> bool:
    """Say whether edges run one way only because some genes were given as the regulators."""
    if not network.directed or "method" not in network.parameters:
        return False
    method = METHODS.get(network.parameters["method"])
    if network.known is not None:  # Known edges have a direction, which the scores follow.
        return False
    return not network.is_square and (method is None or not method.directed)


def _described(packer: Packer, name: str, table: pd.DataFrame) -> dict[str, Any]:
    columns = []
    for column, values in table.items():
        words = COLUMNS[name].get(column, Words(column.replace("_", " "), ""))
        precision = 4 if (name, column) == ("edges", "weight") else 3
        columns.append({"name": column} | words._asdict() | packer.column(values, precision))
    return {"length": len(table), "columns": columns}


def page_contents(
    network: Network, chosen: Excerpt, tables: dict[str, pd.DataFrame], top: int
) -> tuple[dict[str, Any], str]:
    """Describe the edges and the other ``tables``, and give their packed numbers."""
    source_places = positions(network.sources, tables["genes"]["gene"])
    rows, columns = chosen.pairs
    edges = network.describe_pairs(rows, columns).assign(source=source_places[rows], target=columns)
    packer = Packer()
    described = {
        "directed": network.directed,
        "regulators": [] if network.is_square else source_places.tolist(),
        "directionIsAssumed": direction_is_assumed(network),
        "hasSelection": network.has_selection,
        "nListed": min(top, chosen.n_best),
        "nBest": chosen.n_best,
        "nCounted": chosen.n_counted,
        "nPartners": {"source": chosen.sources.n_partners, "target": chosen.targets.n_partners},
        "tables": {
            name: _described(packer, name, table)
            for name, table in ({"edges": edges} | tables).items()
        },
    }
    if "modules" in tables:
        from pymcp.regulation.modules import UNASSIGNED  # Late, as it loads numba.

        described["unassigned"] = UNASSIGNED
    return described, packer.as_text()
