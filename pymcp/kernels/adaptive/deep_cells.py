"""The χ² test of a cell, and partitioning one cell to the end from its own samples."""

from typing import Any

import numpy as np

from pymcp.kernels.adaptive.partners import WINDOW, Panel
from pymcp.kernels.compiler import helper
from pymcp.kernels.ranks import Ranking, find_cut, inverse_shares
from pymcp.kernels.simd import count_bits, load, to_bits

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
def cell_term(log2: Any, count: int, x_width: int, y_width: int) -> Any:
    """Give a final cell's c·log₂(c / (u·v))."""
    return count * (log2[np.uint64(count)] - log2[np.uint64(x_width)] - log2[np.uint64(y_width)])


@helper
def cut_gain(count_terms: Any, parts: Any, x_logs: Any, y_logs: Any) -> Any:
    """Give the `cell_term`s of four parts, less that of their whole, from the `log_shares`."""
    a, b, c, d = parts
    gain = count_terms[np.uint64(a)] + count_terms[np.uint64(b)]
    gain += count_terms[np.uint64(c)] + count_terms[np.uint64(d)]
    gain -= count_terms[np.uint64(a + b + c + d)]
    return (
        gain
        - ((a + b) * x_logs[0] + (c + d) * x_logs[1])
        - ((a + c) * y_logs[0] + (b + d) * y_logs[1])
    )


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
def _below(ranks: Any, start: int, cut: int) -> Any:
    return to_bits(load(ranks, start, WINDOW) < cut)


@helper
def _first(count: int) -> int:
    """Give the bits of a window's first members."""
    return (1 << count) - 1 if count < WINDOW else -1


@helper
def finish_cell(ranking: Ranking, log2: Any, panel: Panel, x: int, y: int, cell: Any) -> Any:
    """Partition one cell to the end, and give the sum of its `cell_term`s.

    A large cell's members are sorted into its parts. Those that fit one window stay where they
    are, and a bit for each says whether it is ``inside`` the part at hand.
    """
    start, count, x_low, x_high, y_low, y_high = cell
    x_ranks, y_ranks, stack = panel.members[0], panel.members[1], panel.stack
    inside, waiting, total = _first(count), np.uint64(0), 0.0
    while True:
        x_cut, y_cut = find_cut(ranking, x, x_low, x_high), find_cut(ranking, y, y_low, y_high)
        x_bits, y_bits = _below(x_ranks, start, x_cut), _below(y_ranks, start, y_cut)
        x_first, y_first = count_bits(inside & x_bits), count_bits(inside & y_bits)
        both = count_bits(inside & x_bits & y_bits)
        for done in range(WINDOW, count, WINDOW):
            x_bits = _first(count - done) & _below(x_ranks, start + done, x_cut)
            y_bits = _first(count - done) & _below(y_ranks, start + done, y_cut)
            x_first, y_first = x_first + count_bits(x_bits), y_first + count_bits(y_bits)
            both += count_bits(x_bits & y_bits)
        parts = both, x_first - both, y_first - both, count - x_first - y_first + both
        if is_uneven(
            parts,
            count,
            inverse_shares(x_low, x_cut, x_high),
            inverse_shares(y_low, y_cut, y_high),
            FOUR_PARTS if x_cut < x_high and y_cut < y_high else TWO_PARTS,
        ):
            if count > WINDOW:
                _partition(x_ranks, y_ranks, start, start + count, x_cut)
                _partition(y_ranks, x_ranks, start, start + x_first, y_cut)
                _partition(y_ranks, x_ranks, start + x_first, start + count, y_cut)
            for part in range(4):
                size, entry = parts[part], stack[waiting]
                x_range = (x_cut, x_high) if part & 2 else (x_low, x_cut)
                y_range = (y_cut, y_high) if part & 1 else (y_low, y_cut)
                bits = (~x_bits if part & 2 else x_bits) & (~y_bits if part & 1 else y_bits)
                entry[0], entry[1], entry[2] = (
                    start,
                    size,
                    _first(size) if count > WINDOW else inside & bits,
                )
                (entry[3], entry[4]), (entry[5], entry[6]) = x_range, y_range
                start += size * (count > WINDOW)
                waiting += np.uint64(size > 2)
                ends = size * (size <= 2)
                total += cell_term(log2, ends, x_range[1] - x_range[0], y_range[1] - y_range[0])
        else:
            total += cell_term(log2, count, x_high - x_low, y_high - y_low)
        if waiting == 0:
            return total
        waiting -= np.uint64(1)
        entry = stack[waiting]
        start, count, inside = entry[0], entry[1], entry[2]
        x_low, x_high, y_low, y_high = entry[3], entry[4], entry[5], entry[6]
