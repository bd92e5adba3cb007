"""Adaptive partitioning MI given depth and covariates, for a panel of partners against many genes.

A cell's expected count is the product of the loadings of its two intervals, not of their widths.
Only the levels in the `joint_counts` table have loadings, so the partition ends there.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.adaptive.joint_counts import PARTNERS, count_jointly
from pymcp.kernels.adaptive.partners import Panel, Trees
from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.information import log2, plausible
from pymcp.kernels.ranks import Ranking
from pymcp.kernels.simd import convert, from_bits, load, multiply_add, select, splat, store, to_bits

# χ² at 1%, for four parts and for two. With few counts, cuts by chance would drown the signal.
FOUR_PARTS, TWO_PARTS = 11.345, 6.635
_EVERY_LANE = (1 << PARTNERS) - 1


@helper
def _counts(table: Any, row: int, column: int) -> Any:
    return load(table, (row * table.shape[1] + column) * PARTNERS, PARTNERS)


@helper
def _part(
    panel: Panel, edges: Any, own: Any, partners: Any, x_node: int, y_node: int, span: int
) -> Any:
    """Give a cell's observed and expected counts. Its intervals are ``span`` bins wide."""
    n_bins, table = len(edges) - 1, panel.table
    top = x_node * span - n_bins
    left = y_node * span - n_bins
    height = edges[top + span] - edges[top]
    expected = splat(np.float32(0), PARTNERS)
    if height == 0:
        return expected, expected
    to_bottom = _counts(table, top + span, left + span) - _counts(table, top + span, left)
    to_top = _counts(table, top, left + span) - _counts(table, top, left)
    observed = convert(to_bottom - to_top, np.float32)
    for index in range(own.shape[1]):
        loadings = load(partners, (y_node * own.shape[1] + index) * PARTNERS, PARTNERS)
        expected = multiply_add(loadings, own[x_node, index], expected)
    widths = convert(_counts(table, n_bins, left + span) - _counts(table, n_bins, left), np.float32)
    return observed, plausible(expected, observed, widths * (height / edges[n_bins]))


@helper
def _information(observed: Any, expected: Any) -> Any:
    return select(observed > 0.0, observed * log2(observed / expected), 0.0)


@helper
def _square_over(observed: Any, expected: Any) -> Any:
    return select(observed > 0.0, observed * observed / expected, 0.0)


@helper
def _sum_cells(trees: Trees, panel: Panel, x: int, own: Any, partners: Any) -> Any:
    """Give Σ c·log₂(c / expected) over the final cells, as the sum of what each cut adds."""
    edges, waiting, n_bins = trees.edges[x], panel.stack, 1 << trees.depth
    sums = splat(np.float32(0), PARTNERS)
    waiting[0, 0] = waiting[0, 1] = 1
    waiting[0, 2] = n_bins // 2
    waiting[0, 3] = _EVERY_LANE
    n_waiting = 1
    while n_waiting:
        n_waiting -= 1
        x_node, y_node = 2 * waiting[n_waiting, 0], 2 * waiting[n_waiting, 1]
        span, reached = waiting[n_waiting, 2], waiting[n_waiting, 3]
        a = _part(panel, edges, own, partners, x_node, y_node, span)
        b = _part(panel, edges, own, partners, x_node, y_node + 1, span)
        c = _part(panel, edges, own, partners, x_node + 1, y_node, span)
        d = _part(panel, edges, own, partners, x_node + 1, y_node + 1, span)
        observed = (a[0] + d[0]) + (b[0] + c[0])
        expected = (a[1] + d[1]) + (b[1] + c[1])
        x_is_cut = trees.inverse_shares[x, x_node + 1] > 0
        y_is_cut = load(panel.inverse_shares, (y_node + 1) * PARTNERS, PARTNERS) > 0.0
        if span < n_bins // 2:  # The whole square is always cut.
            squares = (_square_over(*a) + _square_over(*d)) + (_square_over(*b) + _square_over(*c))
            chi_square = squares * expected / observed - observed
            both_cut = from_bits(to_bits(y_is_cut) * x_is_cut, PARTNERS)
            critical = select(both_cut, splat(np.float32(FOUR_PARTS), PARTNERS), TWO_PARTS)
            reached &= to_bits((chi_square > critical) & (observed > 2.0))
        if not reached:
            continue
        parts = (_information(*a) + _information(*d)) + (_information(*b) + _information(*c))
        gain = parts - _information(observed, expected) if span < n_bins // 2 else parts
        sums += select(from_bits(reached, PARTNERS), gain, 0.0)
        for part in range(4 if span > 1 else 0):
            waiting[n_waiting, 0] = x_node + (part >> 1)
            waiting[n_waiting, 1] = y_node + (part & 1)
            waiting[n_waiting, 2] = span // 2
            waiting[n_waiting, 3] = reached
            n_waiting += 1
    return sums


@kernel
def conditioned_tile(
    ranking: Ranking,
    trees: Trees,
    panel: Panel,
    loadings: NDArray[np.float32],
    partner_loadings: NDArray[np.float32],
    first_gene: int,
    out: NDArray[np.float32],
) -> None:
    """Fill ``out``, the genes from ``first_gene`` on × the partners' lanes, with MI in bits.

    ``loadings`` is genes × nodes × rank, and ``partner_loadings`` nodes × rank × lanes.
    """
    for row in range(len(out)):
        gene = first_gene + row
        count_jointly(
            ranking, gene, trees.edges[gene], panel.bins, panel.planes, panel.edges, panel.table
        )
        sums = _sum_cells(trees, panel, gene, loadings[gene], partner_loadings)
        store(out, row * PARTNERS, sums * (1 / ranking.n_samples))
