"""Testing the cells just below a shallow table from bit sets, without finding their members.

Each gene has a set of samples for each binary digit of their bin, two levels deeper than the table.
A cell's counts are then the sizes of intersections. Few such cells turn out to be cut.
"""

from typing import Any

import numpy as np

from pymcp.kernels.adaptive.deep_cells import FOUR_PARTS, TWO_PARTS, cut_gain, is_uneven
from pymcp.kernels.adaptive.partners import Panel, Trees
from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.ranks import Ranking, entry_of, zero_count
from pymcp.kernels.simd import (
    HAS_AVX512,
    add_up,
    count_bits,
    load,
    lowest_bit,
    prefetch,
    splat,
    to_bits,
)

TABLE_DEPTH = 4
N_DIGITS = TABLE_DEPTH + 2
MOST_SAMPLES = 20_000  # Beyond this a deeper table is faster. Counts must fit in 16 bits.
_WORDS = 8 if HAS_AVX512 else 4  # At once.


def sets_shape(n_genes: int, n_samples: int) -> tuple[int, int, int, int]:
    return n_genes, -(-n_samples // (64 * _WORDS)), N_DIGITS, _WORDS


@kernel
def fill_sets(ranking: Ranking, trees: Trees, first: int, last: int, bins: Any) -> None:
    """Enter some genes from trees of full depth. ``bins`` is a zero for each bit of a set."""
    for gene in range(first, last):
        edges, sets = trees.edges[gene], trees.sets[gene]
        for gene_bin in range(1 << N_DIGITS if zero_count(ranking, gene) else 0):
            if edges[gene_bin] <= ranking.zero_starts[gene] < edges[gene_bin + 1]:
                for sample in range(ranking.n_samples):
                    bins[sample] = gene_bin
        stop = ranking.offsets[gene]
        for gene_bin in range(1 << N_DIGITS):
            start, stop = stop, entry_of(ranking, gene, edges[gene_bin + 1])
            for entry in range(np.uint64(start), np.uint64(stop)):
                bins[ranking.samples[entry]] = gene_bin
        for word in range(len(sets) * _WORDS):
            some = load(bins, 64 * word, 64)
            for digit in range(N_DIGITS):
                has_digit = (some & (1 << (N_DIGITS - 1 - digit))) > 0
                sets[word // _WORDS, digit, word % _WORDS] = to_bits(has_digit)


@helper
def fetch_sets(trees: Trees, gene: int) -> None:
    if len(trees.sets):
        for word in range(0, min(trees.sets[gene].size, 512), 8):
            prefetch(trees.sets[gene], word)


@helper
def _digit(sets: Any, block: int, digit: int) -> Any:
    return load(sets, (block * N_DIGITS + digit) * _WORDS, _WORDS)


@helper
def _in_node(sets: Any, block: int, node: int, level: int) -> Any:
    samples = _digit(sets, block, 0) ^ (node >> level - 1 & 1) - 1
    for digit in range(1, level):
        samples &= _digit(sets, block, digit) ^ (node >> level - 1 - digit & 1) - 1
    return samples


@helper
def _sizes(samples: Any, x_later: Any, y_later: Any) -> Any:
    """Count those in the second half of x, of y, and of both, each in 16 bits of a word."""
    in_x = samples & x_later
    in_y = count_bits(samples & y_later) << 16
    return count_bits(in_x) + in_y + (count_bits(in_x & y_later) << 32)


@helper
def _parts(count: int, sizes: Any) -> Any:
    x_later, y_later, both = (
        add_up(sizes) & 0xFFFF,
        add_up(sizes) >> 16 & 0xFFFF,
        add_up(sizes) >> 32,
    )
    return count - x_later - y_later + both, y_later - both, x_later - both, both


@helper
def _parts_of_parts(trees: Trees, x: int, y: int, nodes: Any, level: int, counts: Any) -> Any:
    x_sets, y_sets = trees.sets[x], trees.sets[y]
    a = b = c = d = splat(np.uint64(0), _WORDS)
    for block in range(len(x_sets)):
        inside = _in_node(x_sets, block, nodes[0], level) & _in_node(y_sets, block, nodes[1], level)
        lower, right = inside & _digit(x_sets, block, level), _digit(y_sets, block, level)
        later = _digit(x_sets, block, level + 1), _digit(y_sets, block, level + 1)
        upper = inside ^ lower
        a += _sizes(upper ^ (upper & right), *later)
        b += _sizes(upper & right, *later)
        c += _sizes(lower ^ (lower & right), *later)
        d += _sizes(lower & right, *later)
    return _parts(counts[0], a), _parts(counts[1], b), _parts(counts[2], c), _parts(counts[3], d)


@helper
def _of_children(values: Any, gene: int, node: int) -> tuple[float, float]:
    own, first = values[np.uint64(gene)], np.uint64(2 * node)
    return own[first], own[first + np.uint64(1)]


@helper
def _part_of(nodes: Any, part: int) -> tuple[int, int]:
    return 2 * nodes[0] + (part >> 1), 2 * nodes[1] + (part & 1)


@helper
def _is_cut(trees: Trees, x: int, y: int, nodes: Any, parts: Any) -> Any:
    x_shares = _of_children(trees.inverse_shares, x, nodes[0])
    y_shares = _of_children(trees.inverse_shares, y, nodes[1])
    critical = FOUR_PARTS if x_shares[1] * y_shares[1] > 0 else TWO_PARTS
    count = parts[0] + parts[1] + parts[2] + parts[3]
    return (count > 2) & is_uneven(parts, count, x_shares, y_shares, critical)


@helper
def _cut_parts(trees: Trees, x: int, y: int, nodes: Any, parts: Any) -> int:
    """Give a bit for each of a cell's parts that is cut in turn."""
    return (
        _is_cut(trees, x, y, _part_of(nodes, 0), parts[0])
        | _is_cut(trees, x, y, _part_of(nodes, 1), parts[1]) << 1
        | _is_cut(trees, x, y, _part_of(nodes, 2), parts[2]) << 2
        | _is_cut(trees, x, y, _part_of(nodes, 3), parts[3]) << 3
    )


@helper
def follow_cut(trees: Trees, panel: Panel, x: int, lane: Any, nodes: Any, counts: Any) -> int:
    """Add what the parts of one of the table's last cuts gain by being cut once more.

    A part that goes deeper still is marked in ``panel.deep`` instead. Give the rows of those.
    """
    y, rows = panel.genes[lane], 0
    parts = _parts_of_parts(trees, x, y, nodes, TABLE_DEPTH - 1, counts)
    cut = _cut_parts(trees, x, y, nodes, parts)
    while cut:
        own, own_parts = _part_of(nodes, lowest_bit(cut)), parts[lowest_bit(cut)]
        cut &= cut - 1
        if _cut_parts(trees, x, y, own, _parts_of_parts(trees, x, y, own, TABLE_DEPTH, own_parts)):
            x_bin, y_bin = own[0] - (1 << TABLE_DEPTH), own[1] - (1 << TABLE_DEPTH)
            panel.deep[x_bin, lane] |= 1 << y_bin
            rows |= 1 << x_bin
        else:
            x_logs = _of_children(trees.log_shares, x, own[0])
            y_logs = _of_children(trees.log_shares, y, own[1])
            panel.sums[lane] += cut_gain(trees.count_terms, own_parts, x_logs, y_logs)
    return rows
