"""The χ² test of a cell, and partitioning one cell to the end from its own samples."""

from typing import Any

import numpy as np

from pymcp.kernels.compiler import helper
from pymcp.kernels.partners import Panel
from pymcp.kernels.ranks import Ranking, entry_of, find_cut, inverse_shares

# χ² at 5%, for four parts and for two, in thousandths so that even cuts are tested exactly.
FOUR_PARTS, TWO_PARTS = 7815.0, 3841.0


@helper
def is_uneven(parts: Any, total: Any, x_shares: Any, y_shares: Any, critical: Any) -> Any:
    """Test a cell's four counts by χ², for scalars or vectors, alike if x and y are swapped."""
    a, b, c, d = parts
    diagonal = a * a * (y_shares[0] * x_shares[0]) + d * d * (y_shares[1] * x_shares[1])
    across = b * b * (y_shares[1] * x_shares[0]) + c * c * (y_shares[0] * x_shares[1])
    return (diagonal + across) * 1000.0 > total * (total * 1000.0 + critical)


@helper
def _collect_members(ranking: Ranking, panel: Panel, x: int, lane: int, cell: Any) -> None:
    """List the two ranks of each of a cell's samples."""
    count, x_low, x_high, y_low, y_high = cell
    x_ranks, y_ranks, ranks = panel.members[0], panel.members[1], panel.ranks[lane]
    found = np.uint64(0)
    for entry in range(
        np.uint64(entry_of(ranking, x, x_low)), np.uint64(entry_of(ranking, x, x_high))
    ):
        rank = ranks[ranking.samples[entry]]
        x_ranks[found], y_ranks[found] = ranking.run_starts[entry], rank
        found += np.uint64(np.uint32(rank - y_low) < np.uint32(y_high - y_low))
    if found == count:
        return
    # The others are zeros of x: find them among the partner's samples.
    first, last = ranking.offsets[x], ranking.offsets[x + 1]
    if last > first and panel.stored_by[ranking.samples[first]] != x:
        for entry in range(first, last):
            panel.stored_by[ranking.samples[entry]] = x
    y, member = panel.genes[lane], np.int64(found)
    for entry in range(entry_of(ranking, y, y_low), entry_of(ranking, y, y_high)):
        y_ranks[member] = ranking.run_starts[entry]
        member += panel.stored_by[ranking.samples[entry]] != x
    for zero in range(member, count):
        y_ranks[zero] = ranking.zero_starts[y]
    for zero in range(np.int64(found), count):
        x_ranks[zero] = ranking.zero_starts[x]


@helper
def _partition(keys: Any, others: Any, start: int, stop: int, cut: int) -> None:
    """Move the members whose key is below the cut to the front."""
    front = np.uint64(start)
    for member in range(np.uint64(start), np.uint64(stop)):
        key, other = keys[member], others[member]
        keys[member], others[member] = keys[front], others[front]
        keys[front], others[front] = key, other
        front += np.uint64(key < cut)


@helper
def finish_cell(ranking: Ranking, log2: Any, panel: Panel, x: int, lane: int, cell: Any) -> Any:
    """Partition one cell to the end, and give its sum of c·log₂(c / (u·v))."""
    count, x_low, x_high, y_low, y_high = cell
    y, stack = panel.genes[lane], panel.stack
    x_ranks, y_ranks = panel.members[0], panel.members[1]
    start = waiting = 0
    total, collected = 0.0, False
    while True:
        uneven = False
        if count > 2:
            x_cut, y_cut = find_cut(ranking, x, x_low, x_high), find_cut(ranking, y, y_low, y_high)
            if x_cut < x_high or y_cut < y_high:
                if not collected:
                    _collect_members(ranking, panel, x, lane, cell)
                    collected = True
                x_first = y_first = both = 0
                for member in range(np.uint64(start), np.uint64(start + count)):
                    x_first += x_ranks[member] < x_cut
                    y_first += y_ranks[member] < y_cut
                    both += (x_ranks[member] < x_cut) & (y_ranks[member] < y_cut)
                parts = both, x_first - both, y_first - both, count - x_first - y_first + both
                uneven = is_uneven(
                    parts,
                    count,
                    inverse_shares(x_low, x_cut, x_high),
                    inverse_shares(y_low, y_cut, y_high),
                    FOUR_PARTS if x_cut < x_high and y_cut < y_high else TWO_PARTS,
                )
        if uneven:
            _partition(x_ranks, y_ranks, start, start + count, x_cut)
            _partition(y_ranks, x_ranks, start, start + x_first, y_cut)
            _partition(y_ranks, x_ranks, start + x_first, start + count, y_cut)
            for part in range(4):
                entry = stack[waiting]
                entry[0], entry[1] = start, parts[part]
                entry[2], entry[3] = (x_cut, x_high) if part & 2 else (x_low, x_cut)
                entry[4], entry[5] = (y_cut, y_high) if part & 1 else (y_low, y_cut)
                start += parts[part]
                waiting += parts[part] > 0
        else:
            total += count * (log2[count] - log2[x_high - x_low] - log2[y_high - y_low])
        if waiting == 0:
            return total
        waiting -= 1
        entry = stack[waiting]
        start, count = entry[0], entry[1]
        x_low, x_high, y_low, y_high = entry[2], entry[3], entry[4], entry[5]
