"""Cutting a network into regulons, and finding those that are nearly the same.

docs/regulators.md gives the rule and what it was measured on.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Pairs, bands, take_pairs
from pymcp.messages import InputError, counted, log
from pymcp.networks.filters import marked
from pymcp.networks.order import alphabetical_places, sequence_within
from pymcp.networks.selection import chosen_pairs
from pymcp.settings.edges import EdgeChoice
from pymcp.settings.regulation import Cutting, Overlap

if TYPE_CHECKING:
    import pandas as pd

    from pymcp.networks.network import Network

_SHARE_OF_BEST = 0.65
_ALWAYS_KEPT = 10  # Else a faint regulator would lose every target to brighter ones.


def has_fdr(network: Network) -> bool:
    return network.fdr is not None or network.fdr_curve is not None


def best_partners(network: Network, count: int, fdr: float) -> Pairs:
    """Give each source's best targets among those that pass. An undirected edge runs both ways."""
    choice = EdgeChoice(top_per_regulator=count, fdr=fdr if has_fdr(network) else None)
    rows, columns = chosen_pairs(network, choice)
    is_edge = take_pairs(network.scores, rows, columns) > 0
    rows, columns = rows[is_edge], columns[is_edge]
    if network.directed:
        return rows, columns
    return np.append(rows, columns), np.append(columns, rows)


def ranks_within(owners: NDArray[Any], scores: NDArray[Any], names: NDArray[Any]) -> NDArray[Any]:
    """Give each edge's place among its owner's, from 0 for the best. Ties go by ``names``."""
    order, sizes = sequence_within(owners, -scores, names), np.bincount(owners)
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def _best_of(owners: NDArray[np.int64], scores: NDArray[Any]) -> NDArray[np.float64]:
    """Give, for each edge, the best score among its owner's."""
    best = np.zeros(owners.max(initial=0) + 1)
    np.maximum.at(best, owners, scores.astype(np.float64))
    return best[owners]


def cut_regulons(network: Network, cutting: Cutting) -> pd.DataFrame:
    """See `Network.regulons`."""
    if network.sign is None and network.correlation is None:
        raise InputError("regulons need signs, which only inferred networks have")
    if cutting.max_targets < cutting.min_targets:
        raise InputError("`max_targets` must be at least `min_targets`")
    if not has_fdr(network):
        log.warning("This network has no false discovery rates, so only scores decide its regulons")
    rows, columns = best_partners(network, cutting.max_targets, cutting.fdr)
    scores = take_pairs(network.scores, rows, columns)
    ranks = ranks_within(rows, scores, alphabetical_places(network.targets)[columns])
    best = np.sqrt(_best_of(rows, scores) * _best_of(columns, scores))
    is_kept = (scores >= _SHARE_OF_BEST * best) | (ranks < max(_ALWAYS_KEPT, cutting.min_targets))
    is_kept &= ranks < cutting.max_targets
    is_wanted = np.ones(network.shape[0], bool)
    if cutting.regulators is not None:
        is_wanted = marked(cutting.regulators, network.sources, "regulators")
    sizes = np.bincount(rows[is_kept], minlength=network.shape[0]) * is_wanted
    kept = np.flatnonzero(is_kept & (sizes[rows] >= cutting.min_targets))
    kept = kept[np.lexsort((ranks[kept], alphabetical_places(network.sources)[rows[kept]]))]

    edges = network.describe_pairs(rows[kept], columns[kept])
    edges["weight"] = edges["weight"].mask(edges["sign"] < 0, -edges["weight"])
    edges.attrs.clear()
    regulons = edges[["source", "target", "weight"]].copy()
    _report_sizes(sizes[is_wanted], cutting.min_targets)
    report_similar(regulons)
    return regulons


def _report_sizes(sizes: NDArray[np.int64], least: int) -> None:
    found = sizes[sizes >= least]
    if not len(found):
        log.warning(f"No regulons: no regulator has {counted(least, 'target')} with evidence")
        return
    log.info(
        f"{len(found):,} of {counted(len(sizes), 'regulator')} have a regulon, of {found.min():,} "
        f"to {found.max():,} targets (median {np.median(found):,.0f})"
    )


def similar_pairs(regulons: pd.DataFrame, min_jaccard: float) -> pd.DataFrame:
    """See `pymcp.similar_regulons`. The table must have no pair twice."""
    import pandas as pd
    from scipy import sparse

    rows, sources = pd.factorize(regulons["source"], sort=True)
    columns, targets = pd.factorize(regulons["target"])
    shape = len(sources), len(targets)
    members = sparse.csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape)
    by_target = members.T.tocsr()
    sizes = np.bincount(rows, minlength=len(sources))
    found = [np.empty((3, 0), np.int64)]
    for band in bands((len(sources), len(sources)), 1 << 22):
        common = (members[band] @ by_target).tocoo()
        first, second, shared = common.row + band.start, common.col, common.data
        is_similar = shared / (sizes[first] + sizes[second] - shared) >= min_jaccard
        found.append(np.array([first, second, shared])[:, is_similar & (first < second)])
    first, second, shared = np.hstack(found)
    jaccard = shared / (sizes[first] + sizes[second] - shared)
    names = np.asarray(sources, object)
    pairs = {"first": names[first], "second": names[second], "shared": shared, "jaccard": jaccard}
    order = np.lexsort((second, first, -shared, -jaccard))
    return pd.DataFrame(pairs).iloc[order].reset_index(drop=True)


def report_similar(regulons: pd.DataFrame) -> None:
    pairs = similar_pairs(regulons, Overlap.min_jaccard)
    if len(pairs):
        largest = pairs.nlargest(3, "shared").itertuples()
        examples = "; ".join(f"{p.first} and {p.second} share {p.shared} targets" for p in largest)
        log.info(
            f"Nearly the same, and so hard to tell apart: {counted(len(pairs), 'pair')} of "
            f"regulons ({examples})"
        )
