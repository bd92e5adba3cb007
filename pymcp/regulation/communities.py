"""Communities of a network, by the Leiden algorithm."""

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import take_pairs
from pymcp.networks.network import Network
from pymcp.networks.order import alphabetical_places
from pymcp.networks.regulons import best_partners, ranks_within
from pymcp.settings.regulation import Communities

_PARTNERS = 10
# With regulators, a gene is tied to its best few, among those for which it is a likely target.
_REGULATORS = 3
_LIKELY_TARGETS = 500
# Modularity lumps more together the larger the graph, so the resolution grows with it.
_GENES_AT_PLAIN_RESOLUTION = 2_000


def communities(network: Network, settings: Communities) -> list[NDArray[np.object_]]:
    """Give the names of each community's genes."""
    from graspologic_native import leiden_csr
    from scipy import sparse

    count = _PARTNERS if network.is_square else _LIKELY_TARGETS
    rows, columns = best_partners(network, count, settings.fdr)
    if not len(rows):
        return []
    scores = take_pairs(network.scores, rows, columns).astype(np.float64)
    if not network.is_square:
        ranks = ranks_within(columns, scores, alphabetical_places(network.sources)[rows])
        is_best = ranks < _REGULATORS
        rows, columns, scores = rows[is_best], columns[is_best], scores[is_best]

    # The nodes are in alphabetical order, so that the order of the genes doesn't matter.
    genes, nodes = np.unique(np.append(network.sources, network.targets), return_inverse=True)
    ends = nodes[rows], nodes[len(network.sources) + columns]
    graph = sparse.csr_array((scores / scores.max(), ends), shape=(len(genes), len(genes)))
    graph = graph + graph.T
    n_linked = int(np.count_nonzero(np.diff(graph.indptr)))
    _, found = leiden_csr(
        graph.indptr.astype(np.int64),
        graph.indices.astype(np.int32),
        graph.data,
        len(genes),
        resolution=settings.resolution * max(n_linked / _GENES_AT_PLAIN_RESOLUTION, 1.0),
        iterations=3,
        seed=int(settings.seed),
    )
    labels = np.array([found[node] for node in range(len(genes))])
    order = np.argsort(labels, kind="stable")
    every = np.split(genes[order], np.flatnonzero(np.diff(labels[order])) + 1)
    return [members for members in every if len(members) > 1]
