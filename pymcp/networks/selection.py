"""Choosing a network's edges, in memory that grows with the number chosen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.bands import Pairs, each_band
from pymcp.machine import memory_limit
from pymcp.messages import InputError, size_text
from pymcp.networks.filters import Filters, Marks
from pymcp.networks.order import MERIT, NAMES, Keys, Order, best, best_in_rows, pairs_of, ranked
from pymcp.networks.sparse import stored_pairs
from pymcp.settings.edges import EdgeChoice, Selection

if TYPE_CHECKING:
    from pymcp.networks.network import Network

BYTES_PER_EDGE = 150  # At the peak of sorting and listing.


def check_room_for_edges(count: int, limit: int) -> None:
    if count and count * BYTES_PER_EDGE > limit:
        raise InputError(
            f"listing {count:,} edges needs {size_text(count * BYTES_PER_EDGE)} of memory, but "
            f"there is {size_text(max(limit, 0))}; choose fewer with `top`"
        )


def or_default(network: Network, choice: EdgeChoice) -> EdgeChoice:
    """Where some edges must be chosen and nothing says which, take two for each gene."""
    if network.has_selection or Selection.of(vars(choice)).in_effect():
        return choice
    return replace(choice, top=2 * network.shape[1])


class _Chooser:
    def __init__(self, network: Network, choice: EdgeChoice) -> None:
        own = network.selection
        self.network = network
        self.choice = EdgeChoice(**own.in_effect() | choice.in_effect())
        self.filters = Filters(network, self.choice)
        self.order = Order(network)
        self.floor = -np.inf  # No lower score can still reach the top.
        self.limit = memory_limit()
        if not self.filters.tests and self.filters.takes_all_genes and not self.per_row:
            check_room_for_edges(min(self.top or network.n_held, network.n_held), self.limit)

    @property
    def top(self) -> int | None:
        return self.choice.top

    @property
    def per_row(self) -> int | None:
        return self.choice.top_per_regulator

    def _is_listed_direction(self, rows: Any, columns: Any) -> Marks:
        """An undirected pair runs from its alphabetically first gene, if that may be a source."""
        is_first = self.order.source_ranks[rows] < self.order.target_ranks[columns]
        if self.filters.takes_all_genes:
            return is_first
        return is_first | ~(self.filters.is_source[columns] & self.filters.is_target[rows])

    def _sparse_candidates(self) -> Iterator[Pairs]:
        rows, columns = stored_pairs(self.network.scores)
        allowed = self.network.source_columns[rows] != columns
        self.filters.narrow(allowed, rows, columns, attrgetter("data"))
        if not self.network.directed and not self.per_row:
            allowed &= self._is_listed_direction(rows, columns)
        yield rows[allowed], columns[allowed]

    def _dense_candidates(self) -> Iterator[Pairs]:
        """Yield each band's pairs that pass the filters and may be good enough."""
        network, every_column = self.network, np.arange(self.network.shape[1])
        for band in each_band(*network.matrices.values()):
            scores = network.scores[band]
            band_rows = np.arange(band.start, band.stop)[:, None]
            allowed = scores >= self.floor
            allowed[network.self_pairs(band)] = False
            self.filters.narrow(allowed, band_rows, every_column, itemgetter(band))
            if self.per_row:
                place = max(scores.shape[1] - self.per_row, 0)
                passing = np.where(allowed, scores, np.float32(-np.inf))
                passing.partition(place, axis=1)
                allowed &= scores >= passing[:, place, None]
            elif not network.directed:
                allowed &= self._is_listed_direction(band_rows, every_column)
            places = np.flatnonzero(allowed)
            if self.top and not self.per_row and len(places) > self.top:
                values = scores.ravel()[places]
                self.floor = np.partition(values, -self.top)[-self.top]
                places = places[values >= self.floor]
            rows, columns = np.divmod(places, scores.shape[1])
            yield rows + band.start, columns

    def _without_mirror_images(self, keys: Keys) -> Keys:
        """List a pair that both of its genes chose from the alphabetically first."""
        n_genes = self.network.shape[1]
        source_ranks, target_ranks = np.divmod(keys[NAMES].view(np.int64), n_genes)
        mirrored = (target_ranks * n_genes + source_ranks).view(np.uint64)
        is_alone = ~np.isin(mirrored, keys[NAMES], assume_unique=True)
        return keys[:, (source_ranks < target_ranks) | is_alone]

    def _candidates(self) -> Iterator[Pairs]:
        return self._sparse_candidates() if self.network.is_sparse else self._dense_candidates()

    def pairs(self) -> Pairs:
        if self.top or self.per_row:
            return pairs_of(self.keys())
        found: list[Pairs] = []
        held = 0
        for pairs in self._candidates():
            found.append(pairs)
            held += len(pairs[0])
            check_room_for_edges(held, self.limit)
        self.filters.warn_if_none_left()
        rows, columns = zip(*found, strict=True)
        return np.concatenate(rows), np.concatenate(columns)

    def keys(self) -> Keys:
        found: list[Keys] = []
        held = 0
        for pairs in self._candidates():
            keys = self.order.keys(*pairs)
            found.append(best_in_rows(keys, self.per_row) if self.per_row else keys)
            held += found[-1].shape[1]
            check_room_for_edges(min(held, self.top or held), self.limit)
            if self.top and not self.per_row and held >= 2 * self.top:
                keys = best(np.hstack(found), self.top)
                found, held = [keys], self.top
                rows, columns = pairs_of(keys)
                worst = keys[MERIT].argmax()
                self.floor = self.network.scores[rows[worst], columns[worst]]
        keys = np.hstack(found)
        if self.per_row and not self.network.directed:
            keys = self._without_mirror_images(keys)
        self.filters.warn_if_none_left()
        return best(keys, self.top)


def chosen_pairs(network: Network, choice: EdgeChoice) -> Pairs:
    """Give the rows and columns of the edges that `Network.edges` lists, in no order."""
    return _Chooser(network, choice).pairs()


def ranked_pairs(network: Network, choice: EdgeChoice) -> Pairs:
    """Give the same, best first."""
    return ranked(_Chooser(network, choice).keys())
