"""The largest squared partial correlation of each linked pair, given common neighbours.

Conditions are numbered as the rows of the correlation matrix, which are the regulators or all
genes. A result of -1 says that the pair had no usable set of conditions.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.simd import count_bits, load, lowest_bit, maximum, multiply_add, store

PANEL = 32
# A gene with less of its variance left is, for these formulas, a duplicate of the conditions.
LEAST_VARIANCE = 1e-6
_CACHED_CONDITIONS = 768


class Neighbours(NamedTuple):
    """Each row's linked conditions, ascending, with its correlation to each."""

    offsets: NDArray[np.int64]
    conditions: NDArray[np.uint32]
    correlations: NDArray[np.float64]


class Graph(NamedTuple):
    correlations: NDArray[np.float64]  # Rows × genes.
    links: NDArray[np.int64]  # Genes × bit sets of their linked rows.
    gene_of_row: NDArray[np.int64]
    row_of_gene: NDArray[np.int64]  # -1 for a gene that has no row.


@kernel
def first_order_panel(
    neighbours: Neighbours,
    active_rows: NDArray[np.int64],
    cursors: NDArray[np.int64],
    correlations: NDArray[np.float64],
    gains: NDArray[np.float64],
    best: NDArray[np.float64],
) -> None:
    """Raise ``best[w]`` for the pairs of row ``active_rows[w]`` with a panel of genes.

    ``correlations`` and ``gains``, 1 / (1 - r²), are rows × the panel. A gain is NaN where the row
    is no condition for that gene, and `maximum` passes over it. ``cursors`` start at the rows'
    offsets.
    """
    for limit in range(_CACHED_CONDITIONS, len(gains) + _CACHED_CONDITIONS, _CACHED_CONDITIONS):
        for place, own_row in enumerate(active_rows):
            direct, largest = (
                load(correlations, own_row * PANEL, PANEL),
                load(best, place * PANEL, PANEL),
            )
            entry, end = np.uint64(cursors[place]), np.uint64(neighbours.offsets[own_row + 1])
            while entry < end and neighbours.conditions[entry] < limit:
                offset, own = (
                    np.int64(neighbours.conditions[entry]) * PANEL,
                    neighbours.correlations[entry],
                )
                left = multiply_add(load(correlations, offset, PANEL), -own, direct)
                gain = load(gains, offset, PANEL) * (1 / (1 - own * own))
                largest = maximum(left * left * gain, largest)
                entry += np.uint64(1)
            cursors[place] = entry
            store(best, place * PANEL, largest)


@helper
def _is_due(graph: Graph, row: int, gene: int) -> Any:
    """Say whether a pair is linked, and this is the first of its two directions."""
    return graph.links[gene, row >> 6] >> (row & 63) & 1 and not 0 <= graph.row_of_gene[gene] <= row


@kernel
def count_common(graph: Graph, start: int, stop: int, histogram: NDArray[np.int64]) -> None:
    """Count some rows' linked pairs by their number of common neighbours."""
    for row in range(start, stop):
        own = graph.links[graph.gene_of_row[row]]
        for gene in range(len(graph.links)):
            if _is_due(graph, row, gene):
                common = 0
                for word in range(len(own)):
                    common += count_bits(own[word] & graph.links[gene, word])
                histogram[common] += 1


@helper
def _list_common(graph: Graph, row: int, gene: int, common: Any, left: Any) -> int:
    """List a pair's common neighbours, with their variances and covariances with the pair."""
    count, other_row = 0, graph.row_of_gene[gene]
    for word in range(graph.links.shape[1]):
        bits = graph.links[graph.gene_of_row[row], word] & graph.links[gene, word]
        while bits:
            condition = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            column = graph.gene_of_row[condition]
            common[0, count], common[1, count] = condition, column
            left[0, count], left[1, count] = 1.0, graph.correlations[row, column]
            if other_row >= 0:  # Along a row is much faster than down a column.
                left[2, count] = graph.correlations[other_row, column]
            else:
                left[2, count] = graph.correlations[condition, gene]
            count += 1
    return count


@helper
def _best_last(left: Any, pair: Any, start: int, count: int) -> float:
    """Give the largest result over every choice of the last condition."""
    best = -1.0
    for last in range(np.uint64(start), np.uint64(count)):
        variance, with_x, with_y = left[0, last], left[1, last], left[2, last]
        # All three are times the condition's variance, which saves two divisions.
        x_left, y_left = pair[0] * variance - with_x**2, pair[1] * variance - with_y**2
        shared = pair[2] * variance - with_x * with_y
        least = LEAST_VARIANCE * variance
        if shared**2 > best * x_left * y_left and min(x_left, y_left, variance**2) > least > 0:
            best = shared**2 / (x_left * y_left)
    return best


@helper
def _best_subset(
    graph: Graph, count: int, common: Any, left: Any, pairs: Any, choices: Any
) -> float:
    """Try all subsets, taking one condition out of all later candidates at each depth."""
    best, depth, last = -1.0, 0, len(left) - 1
    choices[0] = 0
    while depth >= 0:
        choice, now, pair = choices[depth], left[depth], pairs[depth]
        if depth == last or choice >= count - (last - depth):
            if depth == last:
                best = max(best, _best_last(now, pair, choice, count))
            depth -= 1
            continue
        choices[depth] += 1
        if now[0, choice] <= LEAST_VARIANCE:
            continue
        scale, then = 1 / np.sqrt(now[0, choice]), left[depth + 1]
        on_x, on_y = now[1, choice] * scale, now[2, choice] * scale
        correlations = graph.correlations[common[0, choice]]
        for later in range(np.uint64(choice + 1), np.uint64(count)):
            now[3, later] = correlations[np.uint64(common[1, later])]
        for earlier in range(depth):
            own = left[earlier, 3, choice]
            for later in range(np.uint64(choice + 1), np.uint64(count)):
                now[3, later] -= own * left[earlier, 3, later]
        for later in range(np.uint64(choice + 1), np.uint64(count)):
            loading = now[3, later] = now[3, later] * scale
            then[0, later] = now[0, later] - loading * loading
            then[1, later] = now[1, later] - loading * on_x
            then[2, later] = now[2, later] - loading * on_y
        depth += 1
        choices[depth] = choice + 1
        pairs[depth, 0], pairs[depth, 1] = pair[0] - on_x * on_x, pair[1] - on_y * on_y
        pairs[depth, 2] = pair[2] - on_x * on_y
    return best


@kernel
def any_order_rows(
    graph: Graph,
    first_row: int,
    unlink_below: float,
    common: NDArray[np.int64],
    left: NDArray[np.float64],
    pairs: NDArray[np.float64],
    choices: NDArray[np.int64],
    best: NDArray[np.float64],
) -> None:
    """Fill ``best`` for some rows × all genes, at the order ``len(left)``.

    A pair whose result is below ``unlink_below`` leaves the graph at once.
    """
    for row in range(first_row, first_row + len(best)):
        for gene in range(len(graph.links)):
            if not _is_due(graph, row, gene):
                continue
            count = _list_common(graph, row, gene, common, left[0])
            pairs[0, 0], pairs[0, 1], pairs[0, 2] = 1.0, 1.0, graph.correlations[row, gene]
            result = best[row - first_row, gene] = _best_subset(
                graph, count, common, left, pairs, choices
            )
            if 0 <= result < unlink_below:
                graph.links[gene, row >> 6] &= ~(1 << (row & 63))
                other_row = graph.row_of_gene[gene]
                if other_row >= 0:
                    graph.links[graph.gene_of_row[row], other_row >> 6] &= ~(1 << (other_row & 63))
