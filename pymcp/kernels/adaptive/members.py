"""Finishing the cells that go deeper than the count table, a row of the table at a time.

One pass over a bin's samples finds the members of all such cells in its row, for every partner.
"""

from typing import Any

import numpy as np

from pymcp.kernels.adaptive.deep_cells import cell_term, finish_cell
from pymcp.kernels.adaptive.joint_counts import PARTNERS
from pymcp.kernels.adaptive.partners import Panel, Trees
from pymcp.kernels.compiler import helper
from pymcp.kernels.ranks import Ranking, entry_of, find_cut
from pymcp.kernels.simd import load, lowest_bit, prefetch, splat, store, to_bits

_AHEAD = 16  # Samples. Enough to hide a read from the last cache.


@helper
def _ranks_of(panel: Panel, lane: Any, y_bin: int) -> Any:
    low, high = panel.edges[np.uint64(y_bin), lane], panel.edges[np.uint64(y_bin + 1), lane]
    return np.int64(low), np.int64(high)


@helper
def _place_cells(ranking: Ranking, trees: Trees, panel: Panel, x: int, x_bin: int) -> int:
    """List the row's deep cells, give each a place among the members, and count them."""
    x_low, x_high = trees.edges[x, x_bin], trees.edges[x, x_bin + 1]
    x_is_cut = find_cut(ranking, x, x_low, x_high) < x_high
    above, below, deep = panel.table[x_bin], panel.table[x_bin + 1], panel.deep[x_bin]
    store(panel.wanted, 0, splat(np.uint8(255), PARTNERS))  # No bin is this high.
    lanes, listed, place = to_bits(load(deep, 0, PARTNERS) > 0), 0, 1
    while lanes:
        lane = np.uint64(lowest_bit(lanes))
        lanes &= lanes - 1
        y_bins, deep[lane] = deep[lane], 0
        while y_bins:
            y_bin = lowest_bit(y_bins)
            y_bins &= y_bins - 1
            left, right = np.uint64(y_bin), np.uint64(y_bin + 1)
            y_low, y_high = _ranks_of(panel, lane, y_bin)
            count: Any = np.int64(below[right, lane] - below[left, lane])
            count -= np.int64(above[right, lane] - above[left, lane])
            if not (x_is_cut or find_cut(ranking, panel.genes[lane], y_low, y_high) < y_high):
                continue
            panel.sums[lane] -= cell_term(trees.log2, count, x_high - x_low, y_high - y_low)
            panel.wanted[0, lane], panel.wanted[1, lane] = min(panel.wanted[0, lane], y_bin), y_bin
            panel.next_member[left, lane] = place
            cell = panel.listed[np.uint64(listed)]
            cell[0], cell[1], cell[2], cell[3] = lane, y_bin, place, count
            listed, place = listed + 1, place + count
    return listed


@helper
def _collect_stored(ranking: Ranking, panel: Panel, first: int, last: int) -> None:
    """Enter the two ranks of each of some entries of x in those of its cells that are listed."""
    lowest, highest = load(panel.wanted, 0, PARTNERS), load(panel.wanted, PARTNERS, PARTNERS)
    hits, found = panel.hits, np.uint64(0)
    for entry in range(np.uint64(first), np.uint64(last)):
        bins = load(panel.bins, np.int64(ranking.samples[entry]) * PARTNERS, PARTNERS)
        lanes = to_bits((bins >= lowest) & (bins <= highest))
        hits[found] = (np.int64(entry) - first) << PARTNERS | lanes
        found += np.uint64(lanes != 0)
    for hit in range(np.int64(found)):
        upcoming = hits[np.minimum(np.uint64(hit + _AHEAD), found - np.uint64(1))]
        row = np.int64(ranking.samples[np.uint64(first + (upcoming >> PARTNERS))]) * PARTNERS
        prefetch(panel.ranks, row)
        prefetch(panel.ranks, row + PARTNERS // 2)
        own = np.uint64(first + (hits[np.uint64(hit)] >> PARTNERS))
        lanes = hits[np.uint64(hit)] & ((1 << PARTNERS) - 1)
        sample, x_rank = ranking.samples[own], ranking.run_starts[own]
        while lanes:
            lane = np.uint64(lowest_bit(lanes))
            lanes &= lanes - 1
            y_bin = panel.bins[sample, lane]
            place = panel.next_member[y_bin, lane]  # Place 0 takes those of unlisted cells.
            panel.members[0, place], panel.members[1, place] = x_rank, panel.ranks[sample, lane]
            panel.next_member[y_bin, lane] = place + (place > 0)


@helper
def _add_zeros(ranking: Ranking, panel: Panel, x: int, y: int, ranks: Any, places: Any) -> None:
    """Fill a cell's remaining ``places`` with the zeros of x, found among y's ``ranks``."""
    first, last = ranking.offsets[x], ranking.offsets[x + 1]
    if last > first and panel.stored_by[ranking.samples[first]] != x:
        for entry in range(first, last):
            panel.stored_by[ranking.samples[entry]] = x
    member, stop = places
    for zero in range(member, stop):
        panel.members[0, zero] = ranking.zero_starts[x]
    for entry in range(entry_of(ranking, y, ranks[0]), entry_of(ranking, y, ranks[1])):
        if member < stop:
            panel.members[1, member] = ranking.run_starts[entry]
            member += panel.stored_by[ranking.samples[entry]] != x
    for zero in range(member, stop):
        panel.members[1, zero] = ranking.zero_starts[y]


@helper
def finish_row(ranking: Ranking, trees: Trees, panel: Panel, x: int, x_bin: int) -> None:
    """Add to the partners' sums what the cells that ``panel.deep`` marks in one row gain."""
    listed = _place_cells(ranking, trees, panel, x, x_bin)
    if not listed:
        return
    x_ranks = trees.edges[x, x_bin], trees.edges[x, x_bin + 1]
    _collect_stored(
        ranking, panel, entry_of(ranking, x, x_ranks[0]), entry_of(ranking, x, x_ranks[1])
    )
    for number in range(np.uint64(listed)):
        cell = panel.listed[number]
        lane, y_bin, start, count = np.uint64(cell[0]), cell[1], cell[2], cell[3]
        y = panel.genes[lane]
        y_ranks = _ranks_of(panel, lane, y_bin)
        end, panel.next_member[y_bin, lane] = np.int64(panel.next_member[y_bin, lane]), 0
        if end < start + count:
            _add_zeros(ranking, panel, x, y, y_ranks, (end, start + count))
        panel.sums[lane] += finish_cell(
            ranking, trees.log2, panel, x, y, (start, count, *x_ranks, *y_ranks)
        )
