"""Adaptive partitioning MI for a panel of partners against many genes.

The first levels of the partition are read from `joint_counts` tables and tested for 16 partners
at once. Each cut then adds what its four parts hold beyond their whole. The few cells that go
deeper are finished from their own samples, in `members`.

An interval that can't be cut has itself as first child and nothing as second, so both axes of a
cell are always at the same level.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.adaptive.bit_sets import fetch_sets, follow_cut
from pymcp.kernels.adaptive.deep_cells import FOUR_PARTS, TWO_PARTS, cut_gain, is_uneven
from pymcp.kernels.adaptive.joint_counts import PARTNERS, count_jointly
from pymcp.kernels.adaptive.members import finish_row
from pymcp.kernels.adaptive.partners import LANES, Panel, Trees
from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.ranks import Ranking
from pymcp.kernels.simd import (
    convert,
    count_bits,
    from_bits,
    load,
    lowest_bit,
    multiply_add,
    prefetch,
    select,
    splat,
    store,
    to_bits,
)

_DOUBT = 2e-6  # Twice the most that single precision can move one side of a test against the other.
# For each byte, the places of its set bits come first.
_SET_BITS = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable").astype(
    np.uint32
)


@helper
def _pack(x_node: int, y_node: int, first_lane: int, lanes: int) -> int:
    return x_node | y_node << 8 | first_lane << 16 | lanes << 24


@helper
def _unpack(cell: int) -> tuple[int, int, int, int]:
    """Give a cell's node of x, node of y, first lane, and the lanes from there that cut it."""
    return cell & 0xFF, (cell >> 8) & 0xFF, (cell >> 16) & 0xFF, cell >> 24


@helper
def _in_row(table: Any, corner: int, across: int) -> Any:
    middle = load(table, corner + across, LANES)
    return middle - load(table, corner, LANES), load(table, corner + 2 * across, LANES) - middle


@helper
def _parts(table: Any, corner: int, down: int, across: int) -> Any:
    """Give the counts of a cell's four parts."""
    top, middle = _in_row(table, corner, across), _in_row(table, corner + down, across)
    bottom = _in_row(table, corner + 2 * down, across)
    return middle[0] - top[0], middle[1] - top[1], bottom[0] - middle[0], bottom[1] - middle[1]


@helper
def _exactly_uneven(panel: Panel, parts: Any, x_shares: Any, y_child: int) -> int:
    a, b = convert(parts[0], np.float64), convert(parts[1], np.float64)
    c, d = convert(parts[2], np.float64), convert(parts[3], np.float64)
    second = load(panel.inverse_shares, y_child + PARTNERS, LANES)
    y_shares = load(panel.inverse_shares, y_child, LANES), second
    critical = select(second * x_shares[1] > 0.0, splat(FOUR_PARTS, LANES), TWO_PARTS)
    return to_bits(is_uneven((a, b, c, d), a + b + c + d, x_shares, y_shares, critical))


@helper
def _uneven(panel: Panel, parts: Any, x_shares: Any, y_child: int, reached: int) -> int:
    """Give the lanes that cut a cell. Single precision decides all but the closest cases."""
    counts = (parts[0] + parts[1]) + (parts[2] + parts[3])
    a, b = convert(parts[0], np.float32), convert(parts[1], np.float32)
    c, d = convert(parts[2], np.float32), convert(parts[3], np.float32)
    left = multiply_add(a * a, x_shares[0], c * c * x_shares[1])
    right = multiply_add(b * b, x_shares[0], d * d * x_shares[1])
    second = load(panel.rough_shares, y_child + PARTNERS, LANES)
    squares = multiply_add(left, load(panel.rough_shares, y_child, LANES), right * second)
    four_parts = splat(np.float32(FOUR_PARTS / 1000), LANES)
    total = convert(counts, np.float32)
    limit = total * (total + select(second * x_shares[1] > 0.0, four_parts, TWO_PARTS / 1000))
    likely = reached & to_bits((squares > limit * (1 - _DOUBT)) & (total > 2.0))
    if likely & to_bits(squares < limit * (1 + _DOUBT)):
        return likely & _exactly_uneven(panel, parts, x_shares, y_child)
    return likely


@helper
def _record(panel: Panel, slot: int, cell: int, parts: Any) -> None:
    panel.tested[np.uint64(slot)] = cell
    for part in range(4):
        store(panel.parts, (4 * slot + part) * LANES, parts[part])


@helper
def _keep_cut(panel: Panel, first_slot: int, last_slot: int, end: int) -> int:
    """Add to the list those cells that are cut in some lane, without a branch."""
    for slot in range(first_slot, last_slot):
        panel.cells[np.uint64(end)] = slot
        end += _unpack(panel.tested[np.uint64(slot)])[3] != 0
    return end


@helper
def _find_cuts(trees: Trees, panel: Panel, x: int) -> tuple[int, int]:
    """List the cells that the table shows to be cut. Give where its last level's start and end."""
    table, n_bins = panel.table, 1 << trees.depth
    down, across = n_bins // 2 * (n_bins + 1) * PARTNERS, n_bins // 2 * PARTNERS
    x_inverse = trees.inverse_shares[x]
    # A gene with itself would be the costliest pair of all, and is never wanted.
    partners = load(panel.genes, 0, PARTNERS)
    others = to_bits((partners < x) | (partners > x)) & ((1 << panel.n_partners) - 1)
    slot = start = 0
    for lane in range(0, PARTNERS, LANES):
        whole = _pack(1, 1, lane, (others >> lane) & ((1 << LANES) - 1))
        _record(panel, slot, whole, _parts(table, lane, down, across))
        slot += 1
    end = _keep_cut(panel, 0, slot, 0)
    for level in range(1, trees.depth):
        nodes, down, across, first_slot = 1 << level, down >> 1, across >> 1, slot
        for position in range(np.uint64(start), np.uint64(end)):
            x_whole, y_whole, lane, reached = _unpack(
                panel.tested[np.uint64(panel.cells[position])]
            )
            first = 2 * ((2 * x_whole - nodes) * down + (2 * y_whole - nodes) * across) + lane
            for lower in range(2):
                x_node = 2 * x_whole + lower
                x_shares = x_inverse[np.uint64(2 * x_node)], x_inverse[np.uint64(2 * x_node + 1)]
                for right in range(2):
                    y_node = 2 * y_whole + right
                    parts = _parts(table, first + 2 * (lower * down + right * across), down, across)
                    cut = _uneven(panel, parts, x_shares, 2 * y_node * PARTNERS + lane, reached)
                    _record(panel, slot, _pack(x_node, y_node, lane, cut), parts)
                    slot += 1
        start, end = end, _keep_cut(panel, first_slot, slot, end)
    return start, end


@helper
def _list_cuts(panel: Panel, start: int, end: int, n_cuts: int) -> int:
    """Add the lanes in which some cells are cut to the list, and give its new length."""
    for position in range(start, end):
        slot = panel.cells[np.uint64(position)]
        lanes = _unpack(panel.tested[np.uint64(slot)])[3]
        # Eight lanes at a time are listed from a table: a loop over bits would be mispredicted.
        for first in range(0, LANES, 8):
            some = lanes >> first & 0xFF
            store(panel.cuts, n_cuts, load(_SET_BITS, 8 * some, 8) + (4 * LANES * slot + first))
            n_cuts += count_bits(some)
    return n_cuts


@helper
def _listed_cut(panel: Panel, number: Any) -> Any:
    """Give a cut's nodes of x and y, its lane, and the counts of its parts."""
    place, step, parts = np.uint64(panel.cuts[number]), np.uint64(LANES), panel.parts
    x_node, y_node, first, _ = _unpack(panel.tested[place // np.uint64(4 * LANES)])
    a, b = np.int64(parts[place]), np.int64(parts[place + step])
    c, d = np.int64(parts[place + step + step]), np.int64(parts[place + np.uint64(3 * LANES)])
    return (x_node, y_node), np.uint64(first) + place % step, (a, b, c, d)


@helper
def _add_gains(trees: Trees, panel: Panel, x: int, n_cuts: int) -> None:
    """Replace each cut cell's `cell_term` in the sums by those of its parts."""
    x_logs, y_logs = trees.log_shares[x], panel.log_shares
    for number in range(np.uint64(n_cuts)):
        (x_node, y_node), lane, parts = _listed_cut(panel, number)
        of_x = x_logs[np.uint64(2 * x_node)], x_logs[np.uint64(2 * x_node + 1)]
        of_y = y_logs[np.uint64(2 * y_node), lane], y_logs[np.uint64(2 * y_node + 1), lane]
        panel.sums[lane] += cut_gain(trees.count_terms, parts, of_x, of_y)


@helper
def _follow_cuts(trees: Trees, panel: Panel, x: int, first: int, last: int) -> int:
    rows = 0
    for number in range(np.uint64(first), np.uint64(last)):
        nodes, lane, parts = _listed_cut(panel, number)
        rows |= follow_cut(trees, panel, x, lane, nodes, parts)
    return rows


@helper
def _mark_deep(panel: Panel, n_bins: int, start: int, end: int) -> int:
    """Mark those parts of the last level's cuts that could be cut again, and give their rows."""
    rows = 0
    for position in range(4 * start, 4 * end):
        slot = panel.cells[np.uint64(position >> 2)]
        x_whole, y_whole, lane, reached = _unpack(panel.tested[np.uint64(slot)])
        x_bin = 2 * x_whole + (position >> 1 & 1) - n_bins
        y_bin = 2 * y_whole + (position & 1) - n_bins
        deep = reached & to_bits(load(panel.parts, (4 * slot + (position & 3)) * LANES, LANES) > 2)
        marks = load(panel.deep, x_bin * PARTNERS + lane, LANES)
        marks = select(from_bits(deep, LANES), marks | 1 << y_bin, marks)
        store(panel.deep, x_bin * PARTNERS + lane, marks)
        rows |= (deep != 0) << x_bin
    return rows


@helper
def _sum_cells(ranking: Ranking, trees: Trees, panel: Panel, x: int) -> None:
    """Partition x with every partner, and leave each total of `cell_term`s in ``sums``."""
    store(panel.sums, 0, splat(-trees.count_terms[ranking.n_samples], PARTNERS))
    start, end = _find_cuts(trees, panel, x)
    n_above = _list_cuts(panel, 0, start, 0)
    n_cuts = _list_cuts(panel, start, end, n_above)
    _add_gains(trees, panel, x, n_cuts)
    if len(trees.sets):
        deep_rows = _follow_cuts(trees, panel, x, n_above, n_cuts)
    else:
        deep_rows = _mark_deep(panel, 1 << trees.depth, start, end)
    while deep_rows:
        finish_row(ranking, trees, panel, x, lowest_bit(deep_rows))
        deep_rows &= deep_rows - 1


@helper
def _fetch_tree(trees: Trees, gene: int) -> None:
    """Start fetching a gene's tree, which is too short for the processor to foresee."""
    for node in range(0, (8 if len(trees.sets) else 2) << trees.depth, 8):
        prefetch(trees.inverse_shares[gene], node)
        prefetch(trees.log_shares[gene], node >> (len(trees.sets) > 0))
    for edge in range(0, trees.edges.shape[1], 8):
        prefetch(trees.edges[gene], edge)
    fetch_sets(trees, gene)


@kernel
def adaptive_tile(
    ranking: Ranking,
    trees: Trees,
    panel: Panel,
    first_gene: int,
    out: NDArray[np.float32],
) -> None:
    """Fill ``out``, the genes from ``first_gene`` on × the partners' lanes, with MI in bits."""
    for row in range(len(out)):
        gene = first_gene + row
        _fetch_tree(trees, gene + 1 if row + 1 < len(out) else gene)
        count_jointly(
            ranking, gene, trees.edges[gene], panel.bins, panel.planes, panel.edges, panel.table
        )
        _sum_cells(ranking, trees, panel, gene)
        bits = load(panel.sums, 0, PARTNERS) / ranking.n_samples + trees.log2[ranking.n_samples]
        store(
            out, row * PARTNERS, convert(select(bits > 2 * trees.rounding, bits, 0.0), np.float32)
        )
