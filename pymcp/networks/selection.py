"""Choosing a network's edges, in memory that grows with the number chosen."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.bands import Pairs, each_band, take_pairs
from pymcp.machine import memory_left
from pymcp.messages import InputError, size_text
from pymcp.networks.filters import Filters, Marks, stored_at
from pymcp.networks.order import (
    MERIT,
    ROW,
    Keys,
    Order,
    best,
    comes_after,
    last_in_rows,
    pairs_of,
    ranked,
)
from pymcp.networks.sparse import stored_bands
from pymcp.settings.edges import EdgeChoice, Selection

if TYPE_CHECKING:
    from pymcp.networks.network import Network

BYTES_PER_EDGE = 150  # At the peak of sorting or listing.
FEWEST_AT_ONCE = 1 << 18  # Each piece of a long list takes a pass over the network.


def check_room_for_edges(count: int, room: int, *, is_all: bool = True) -> None:
    if count and count * BYTES_PER_EDGE > room:
        size = "at least " * (not is_all) + size_text(count * BYTES_PER_EDGE)
        raise InputError(
            f"holding {count:,} edges{' or more' * (not is_all)} needs {size} of memory, but "
            f"{size_text(max(room, 0))} is left; choose fewer with `top`, or write them to a table"
        )


def or_default(network: Network, choice: EdgeChoice) -> EdgeChoice:
    """Where some edges must be chosen and nothing says which, take two for each gene."""
    if network.has_selection or Selection.of(vars(choice)).in_effect():
        return choice
    return replace(choice, top=2 * network.shape[1])


class _Chooser:
    """Goes over a network's pairs, as often as it is asked, and yields the chosen ones."""

    def __init__(self, network: Network, choice: EdgeChoice) -> None:
        choice = EdgeChoice(**network.selection.in_effect() | choice.in_effect())
        self.network = network
        self.top = choice.top
        self.per_row = choice.top_per_regulator
        is_listed = network.is_sparse and network.directed
        if (
            self.per_row
            and is_listed
            and np.diff(network.scores.indptr).max(initial=0) <= self.per_row
        ):
            self.per_row = None  # It leaves nothing out.
        self.filters = Filters(network, choice)
        self.order = Order(network)
        self.room = memory_left()
        # Pairs with scores outside these bounds are passed over quickly.
        self.row_floors = np.full(network.shape[0], -np.inf, np.float32)
        self.floor = -np.inf
        self.ceiling = np.inf
        self.row_ends = None if self.per_row is None else self._find_row_ends(self.per_row)

    def _is_listed_direction(self, rows: Any, columns: Any) -> Marks:
        """An undirected pair runs from its alphabetically first gene, if that may be a source."""
        is_first = self.order.source_ranks[rows] < self.order.target_ranks[columns]
        if self.filters.takes_all_genes:
            return is_first
        return is_first | ~(self.filters.is_source[columns] & self.filters.is_target[rows])

    def _passing(self, narrow: Callable[[Any, Marks], None] | None = None) -> Iterator[Pairs]:
        """Yield the pairs that pass the filters. ``narrow`` may rule out more of a dense band's."""
        network = self.network
        lists_once = not network.directed and self.per_row is None
        if network.is_sparse:
            for entries, (rows, columns) in stored_bands(network.scores):
                allowed = network.source_columns[rows] != columns
                self.filters.narrow(allowed, rows, columns, stored_at(entries))
                if lists_once:
                    allowed &= self._is_listed_direction(rows, columns)
                yield rows[allowed], columns[allowed]
            return
        every_column = np.arange(network.shape[1])
        for band in each_band(*network.matrices.values()):
            # Single precision is what orders edges.
            scores = network.scores[band].astype(np.float32, copy=False)
            band_rows = np.arange(band.start, band.stop)[:, None]
            allowed = scores >= np.maximum(self.row_floors[band, None], np.float32(self.floor))
            if self.ceiling < np.inf:
                allowed &= scores <= np.float32(self.ceiling)
            allowed[network.self_pairs(band)] = False
            self.filters.narrow(allowed, band_rows, every_column, itemgetter(band))
            if lists_once:
                allowed &= self._is_listed_direction(band_rows, every_column)
            if narrow is not None:
                narrow(scores, allowed)
            rows, columns = np.divmod(np.flatnonzero(allowed), scores.shape[1])
            yield rows + band.start, columns

    def _find_row_ends(self, count: int) -> Keys:
        """Give the key of the last pair that each row chooses."""

        def to_best_in_rows(scores: Any, allowed: Marks) -> None:
            place = max(scores.shape[1] - count, 0)
            passing = np.where(allowed, scores, np.float32(-np.inf))
            if 2 * np.count_nonzero(allowed) < allowed.size:
                passing.sort(axis=1)  # So many equal values would slow a partition down.
            else:
                passing.partition(place, axis=1)
            allowed &= scores >= passing[:, place, None]

        ends = np.zeros((4, self.network.shape[0]), np.uint64)
        for pairs in self._passing(to_best_in_rows):
            last = last_in_rows(self.order.keys(*pairs), count)
            ends[:, last[ROW]] = last
            self.row_floors[last[ROW]] = take_pairs(self.network.scores, *pairs_of(last))
        return ends

    def _chosen_by_their_rows(self, keys: Keys, ends: Keys) -> Marks:
        rows, columns = pairs_of(keys)
        chosen = ~comes_after(keys, ends[:, rows])
        if self.network.directed:
            return chosen
        by_both = ~comes_after(self.order.keys(columns, rows), ends[:, columns])
        return chosen & (~by_both | self._is_listed_direction(rows, columns))

    def _score_of(self, key: Keys) -> float:
        return float(take_pairs(self.network.scores, *pairs_of(key))[0])

    def best_keys(self, count: int | None, after: Keys | None = None) -> Keys:
        """Give the best pairs, in no order: all, or so many; and only those after a given one."""
        self.floor = -np.inf
        self.ceiling = np.inf if after is None else self._score_of(after)

        def to_best(scores: Any, allowed: Marks) -> None:
            if count is not None and np.count_nonzero(allowed) > count:
                self.floor = np.partition(scores[allowed], -count)[-count]
                allowed &= scores >= self.floor

        found: list[Keys] = []
        held = 0
        # Only those that can win need keys, which is known early if keys rule out no others.
        for pairs in self._passing(to_best if after is None and self.row_ends is None else None):
            keys = self.order.keys(*pairs)
            if self.row_ends is not None:
                keys = keys[:, self._chosen_by_their_rows(keys, self.row_ends)]
            found.append(keys if after is None else keys[:, comes_after(keys, after)])
            held += found[-1].shape[1]
            if count is None:
                check_room_for_edges(held, self.room, is_all=False)
            elif 2 * held >= 3 * count:
                keys = np.hstack(found)
                found.clear()
                found.append(best(keys, count))
                held = count
                self.floor = self._score_of(found[0][:, [found[0][MERIT].argmax()]])
        if after is None:
            self.filters.warn_if_none_left()
        keys = np.hstack(found)
        found.clear()
        return best(keys, count)

    def all_keys(self) -> Keys:
        """Give all chosen pairs at once, or refuse if there are too many."""
        is_plain = not self.filters.tests and self.filters.takes_all_genes and not self.per_row
        most = self.network.n_held if is_plain else 0
        if self.top is None or self.top * BYTES_PER_EDGE <= self.room:
            check_room_for_edges(0 if self.top else most, self.room)
            return self.best_keys(self.top)
        check_room_for_edges(min(self.top, most), self.room)
        return best(self.best_keys(None), self.top)


def chosen_pairs(network: Network, choice: EdgeChoice) -> Pairs:
    """Give the rows and columns of the edges that `Network.edges` lists, in no order."""
    return pairs_of(_Chooser(network, choice).all_keys())


def ranked_pairs(network: Network, choice: EdgeChoice) -> Pairs:
    """Give the same, best first."""
    return ranked(_Chooser(network, choice).all_keys())


def ranked_pieces(network: Network, choice: EdgeChoice) -> Iterator[Pairs]:
    """Yield the same in pieces that fit in memory. The last may be empty."""
    chooser = _Chooser(network, choice)
    at_once = max(FEWEST_AT_ONCE, chooser.room // (2 * BYTES_PER_EDGE))
    left = chooser.top or network.n_held + 1
    last = None
    while left:
        count = min(at_once, left)
        rows, columns = ranked(chooser.best_keys(count, last))
        yield rows, columns
        if len(rows) < count:
            return
        left -= count
        last = chooser.order.keys(rows[-1:], columns[-1:])
