"""Adaptive partitioning MI for a panel of partners against many genes.

The first levels of the partition are read from `joint_counts` tables and tested for 8 partners
at once. The few cells that go deeper are finished from their own samples, in `members`.

An interval that can't be cut has itself as first child and nothing as second, so both axes of a
cell are always at the same level.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.adaptive.deep_cells import FOUR_PARTS, TWO_PARTS, is_uneven
from pymcp.kernels.adaptive.joint_counts import PARTNERS, count_jointly
from pymcp.kernels.adaptive.members import finish_row
from pymcp.kernels.adaptive.partners import LANES, Panel, Trees
from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.ranks import Ranking
from pymcp.kernels.simd import (
    convert,
    from_bits,
    gather,
    load,
    lowest_bit,
    prefetch,
    select,
    splat,
    store,
    to_bits,
)


@helper
def _unpack(cell: int) -> tuple[int, int, int, int]:
    """Give a queued cell's node of x, node of y, first lane, and the lanes that reach it."""
    return cell & 0xFF, (cell >> 8) & 0xFF, (cell >> 16) & 0xFF, cell >> 24


@helper
def _queue_parts(cells: Any, end: int, x_node: int, y_node: int, lane: int, cut: int) -> int:
    """Queue a cell's four parts, if it is cut in any lane, without a branch."""
    first = 2 * x_node | 2 * y_node << 8 | lane << 16 | cut << 24
    for part in range(4):
        cells[np.uint64(end + part)] = first + (part >> 1) + ((part & 1) << 8)
    return end + 4 * (cut != 0)


@helper
def _count(table: Any, corner: int, down: int, across: int) -> Any:
    below = load(table, corner + down + across, LANES) - load(table, corner + down, LANES)
    return below - (load(table, corner + across, LANES) - load(table, corner, LANES))


@helper
def _add_final(
    trees: Trees, panel: Panel, x: int, cell: int, counts: Any, logs: Any, final: int
) -> None:
    x_node, y_node, lane, _ = _unpack(cell)
    log_areas = load(panel.log_widths, y_node * PARTNERS + lane, LANES)
    terms = counts * (logs - log_areas - trees.log_widths[x, np.uint64(x_node)])
    sums = load(panel.sums, lane, LANES)
    store(panel.sums, lane, select(from_bits(final, LANES), sums + terms, sums))


@helper
def _sum_cells(ranking: Ranking, trees: Trees, panel: Panel, x: int) -> None:
    """Partition x with every partner, level by level, and leave each total in ``sums``."""
    table, cells, n_bins = panel.table, panel.cells, 1 << trees.depth
    row = (n_bins + 1) * PARTNERS
    x_inverse = trees.inverse_shares[x]
    store(panel.sums, 0, splat(0.0, PARTNERS))
    start = end = 0
    # A gene with itself would be the costliest pair of all, and is never wanted.
    partners = load(panel.genes, 0, PARTNERS)
    others = to_bits((partners < x) | (partners > x)) & ((1 << panel.n_partners) - 1)
    for lane in range(0, PARTNERS, LANES):
        end = _queue_parts(cells, end, 1, 1, lane, (others >> lane) & ((1 << LANES) - 1))
    for level in range(1, trees.depth):
        nodes, half = 1 << level, n_bins >> (level + 1)
        down, across = half * row, half * PARTNERS
        stop = end
        for position in range(np.uint64(start), np.uint64(stop)):
            x_node, y_node, lane, reached = _unpack(cells[position])
            corner = 2 * ((x_node - nodes) * down + (y_node - nodes) * across) + lane
            a, b = _count(table, corner, down, across), _count(table, corner + across, down, across)
            c = _count(table, corner + down, down, across)
            d = _count(table, corner + down + across, down, across)
            counts = a + b + c + d
            total = convert(counts, np.float64)
            x_shares = x_inverse[np.uint64(2 * x_node)], x_inverse[np.uint64(2 * x_node + 1)]
            y_shares = (
                load(panel.inverse_shares, 2 * y_node * PARTNERS + lane, LANES),
                load(panel.inverse_shares, (2 * y_node + 1) * PARTNERS + lane, LANES),
            )
            both_cut = y_shares[1] * x_shares[1] > 0.0
            critical = select(both_cut, splat(FOUR_PARTS, LANES), TWO_PARTS)
            parts = (
                convert(a, np.float64),
                convert(b, np.float64),
                convert(c, np.float64),
                convert(d, np.float64),
            )
            uneven = is_uneven(parts, total, x_shares, y_shares, critical)
            cut = reached & to_bits(uneven & (counts > 2))
            _add_final(
                trees, panel, x, cells[position], total, gather(trees.log2, counts), reached ^ cut
            )
            end = _queue_parts(cells, end, x_node, y_node, lane, cut)
        start = stop
    deep_rows = 0
    for position in range(start, end):
        x_node, y_node, lane, reached = _unpack(cells[position])
        x_bin, y_bin = x_node - n_bins, y_node - n_bins
        corner = x_bin * row + y_bin * PARTNERS + lane
        counts = _count(table, corner, row, PARTNERS)
        deep = reached & to_bits(counts > 2)
        total = convert(counts, np.float64)
        # log₂ c is c - 1 for the counts that end here, 1 and 2.
        _add_final(trees, panel, x, cells[position], total, total - 1.0, reached ^ deep)
        marks = load(panel.deep, x_bin * PARTNERS + lane, LANES)
        marks = select(from_bits(deep, LANES), marks | 1 << y_bin, marks)
        store(panel.deep, x_bin * PARTNERS + lane, marks)
        deep_rows |= (deep != 0) << x_bin
    while deep_rows:
        finish_row(ranking, trees, panel, x, lowest_bit(deep_rows))
        deep_rows &= deep_rows - 1


@helper
def _fetch_tree(trees: Trees, gene: int) -> None:
    """Start fetching a gene's tree, which is too short for the processor to foresee."""
    for node in range(0, 2 << trees.depth, 8):
        prefetch(trees.inverse_shares[gene], node)
        prefetch(trees.log_widths[gene], node)
        prefetch(trees.edges[gene], node >> 1)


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
