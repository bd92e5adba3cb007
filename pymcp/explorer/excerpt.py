"""The edges that a page holds: the network's best, and each gene's own best."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Pairs, bands, each_band, take_pairs
from pymcp.networks.filters import Filters, Marks, stored_at
from pymcp.networks.network import Network
from pymcp.networks.order import (
    COLUMN,
    MERIT,
    NAMES,
    ROW,
    Keys,
    Order,
    comes_after,
    last_in_rows,
    ranked,
)
from pymcp.networks.selection import chosen_pairs, or_default
from pymcp.networks.sparse import stored_bands
from pymcp.settings.edges import EdgeChoice

# These keep the page of 20,000 genes small enough to be mailed.
MOST_EDGES = 200_000
FEWEST_PARTNERS = 20
MOST_PARTNERS = 200

_COLUMN_BAND_ELEMENTS = 1 << 21  # A narrow band of columns would use little of each row it reads.
_TURNED = [MERIT, NAMES, COLUMN, ROW]


class Side(NamedTuple):
    """The genes as sources, or as targets."""

    degrees: NDArray[np.int64]  # How many of the counted edges each has.
    n_partners: int  # The page holds at least this many of each one's best.


class Excerpt(NamedTuple):
    pairs: Pairs  # Best first.
    n_best: int  # This many of the first are the network's best, with none left out.
    n_counted: int  # The edges that count: the network's selection, or two for each gene.
    sources: Side
    targets: Side  # In an undirected network, the same as `sources`.


def _best_in_rows(keys: Keys, count: int) -> Keys:
    last = last_in_rows(keys, count)
    return keys[:, ~comes_after(keys, last[:, np.searchsorted(last[ROW], keys[ROW])])]


class _Candidates:
    """Each gene's best pairs on one side: in its row or, if ``turned``, in its column."""

    def __init__(self, order: Order, *, turned: bool) -> None:
        self.order = order
        self.network = network = order.network
        self.turned = turned
        self.filters = Filters(network, EdgeChoice(**network.selection.in_effect()))
        n_genes = network.shape[1 if turned else 0]
        self.count = int(np.clip(MOST_EDGES // n_genes, FEWEST_PARTNERS, MOST_PARTNERS))
        self.degrees = np.zeros(n_genes, np.int64)

    def _sparse(self) -> Iterator[Pairs]:
        for entries, (rows, columns) in stored_bands(self.network.scores):
            allowed = self.network.source_columns[rows] != columns
            self.filters.narrow(allowed, rows, columns, stored_at(entries))
            genes, partners = (columns, rows) if self.turned else (rows, columns)
            genes, partners = genes[allowed], partners[allowed]
            self.degrees += np.bincount(genes, minlength=len(self.degrees))
            by_gene = np.argsort(genes, kind="stable")
            yield genes[by_gene], partners[by_gene]

    def _allowed(self, band: slice) -> tuple[NDArray[Any], Marks]:
        """Give some genes' scores, a row for each gene, and mark those that may be edges."""
        network = self.network

        def view(matrix: Any) -> NDArray[Any]:
            return np.ascontiguousarray(matrix[:, band].T) if self.turned else matrix[band]

        scores = view(network.scores).astype(np.float32, copy=False)
        allowed = scores != 0 if network.kept is None else np.ones(scores.shape, bool)
        selves = (network.target_rows if self.turned else network.source_columns)[band]
        allowed[np.flatnonzero(selves >= 0), selves[selves >= 0]] = False
        self.filters.narrow(allowed, None, None, view)
        return scores, allowed

    def _dense(self) -> Iterator[Pairs]:
        chosen = bands(self.network.shape[::-1], _COLUMN_BAND_ELEMENTS) if self.turned else None
        for band in each_band(*self.network.matrices.values(), chosen=chosen):
            scores, allowed = self._allowed(band)
            self.degrees[band] = np.count_nonzero(allowed, axis=1)
            passing = np.where(allowed, scores, np.float32(-np.inf))
            place = max(scores.shape[1] - self.count, 0)
            passing.partition(place, axis=1)
            allowed &= scores >= passing[:, place, None]
            genes, partners = np.divmod(np.flatnonzero(allowed), scores.shape[1])
            yield genes + band.start, partners

    def best(self) -> Keys:
        """Find them, and count in ``degrees`` all of each gene's pairs that may be edges."""
        found: list[Keys] = []
        for genes, partners in self._sparse() if self.network.is_sparse else self._dense():
            if not self.turned:
                found.append(_best_in_rows(self.order.keys(genes, partners), self.count))
                continue
            keys = self.order.keys(partners, genes)[_TURNED]
            if found and self.network.is_sparse:  # Each of its bands has pairs of every column.
                keys = np.hstack([found.pop()[_TURNED], keys])
                keys = keys[:, np.argsort(keys[ROW], kind="stable")]
            found.append(_best_in_rows(keys, self.count)[_TURNED])
        return np.hstack(found)


def _each_once(order: Order, keys: Keys) -> Keys:
    """Drop repeats. An undirected pair runs from its alphabetically first gene."""
    rows, columns = keys[[ROW, COLUMN]].view(np.int64)
    if not order.network.directed:
        is_first = order.source_ranks[rows] < order.target_ranks[columns]
        rows, columns = np.where(is_first, [rows, columns], [columns, rows])
    width = order.network.shape[1]
    return order.keys(*np.divmod(np.unique(rows * width + columns), width))


def _best_overall(order: Order, count: int) -> Keys:
    network = order.network
    rows, columns = chosen_pairs(network, EdgeChoice(top=count))
    if network.kept is None:  # Constant and barely seen genes score 0, and have no edges.
        is_edge = take_pairs(network.scores, rows, columns) != 0
        rows, columns = rows[is_edge], columns[is_edge]
    return order.keys(rows, columns)


def excerpt(network: Network, top: int) -> Excerpt:
    """Choose the edges, of which the ``top`` are listed, in memory that follows the genes."""
    order = Order(network)
    sides = [_Candidates(order, turned=False)]
    if network.directed:
        sides.append(_Candidates(order, turned=True))
    partners = [side.best() for side in sides]
    n_allowed = int(sides[0].degrees.sum()) // (1 if network.directed else 2)

    by_default = or_default(network, EdgeChoice()).top
    n_counted = min(n_allowed, by_default or n_allowed)
    best = _best_overall(order, max(top, by_default or min(n_counted, MOST_EDGES)))
    pairs = ranked(_each_once(order, np.hstack([best, *partners])))

    degrees = [side.degrees for side in sides]
    if by_default is not None:
        n_counted = min(n_counted, best.shape[1])
        degrees = [
            np.bincount(ends[:n_counted], minlength=size)
            for ends, size in zip(pairs, network.shape, strict=True)
        ]
        if not network.directed:
            degrees = [degrees[0] + degrees[1]]
    sources = Side(degrees[0], sides[0].count)
    targets = Side(degrees[-1], sides[-1].count)
    return Excerpt(pairs, best.shape[1], n_counted, sources, targets)
