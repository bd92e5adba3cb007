"""Testing the cells just below a shallow table from bit sets, without finding their members.

Each gene has a set of samples for each binary digit of their bin, two levels deeper than the table.
A cell's counts are then the sizes of intersections. Few such cells turn out to be cut.
"""

from typing import Any

import numpy as np

from pymcp.kernels.adaptive.bit_slices import pick_bits
from pymcp.kernels.adaptive.deep_cells import FOUR_PARTS, TWO_PARTS, cut_gain, is_uneven
from pymcp.kernels.adaptive.partners import Panel, Trees
from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.ranks import Ranking, entry_of, zero_count
from pymcp.kernels.simd import (
    HAS_AVX512,
    add_up,
    count_bits,
    has,
    load,
    lowest_bit,
    prefetch,
    splat,
    store,
    to_bits,
)

TABLE_DEPTH = 4
N_DIGITS = TABLE_DEPTH + 2
MOST_SAMPLES = 20_000  # Beyond this a deeper table is faster. Counts have 16 bits.
_WORDS = 8 if HAS_AVX512 else 4  # At once.


def sets_shape(n_genes: int, n_samples: int) -> tuple[int, int, int]:
    return n_genes, N_DIGITS, -(-n_samples // (64 * _WORDS)) * _WORDS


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
        for word in range(sets.shape[1]):
            some = load(bins, 64 * word, 64)
            for digit in range(N_DIGITS):
                has_digit = (some & (1 << (N_DIGITS - 1 - digit))) > 0
                sets[digit, word] = to_bits(has_digit)


@helper
def fetch_sets(trees: Trees, gene: int) -> None:
    if len(trees.sets):
        for word in range(0, min(trees.sets[gene].size, 512), 8):
            prefetch(trees.sets[gene], word)


@helper
def _digit(sets: Any, digit: int, word: int) -> Any:
    return load(sets, digit * sets.shape[1] + word, _WORDS)


@helper
def _in_node(sets: Any, word: int, node: int, level: int) -> Any:
    samples = _digit(sets, 0, word) ^ (node >> level - 1 & 1) - 1
    for digit in range(1, level):
        samples &= _digit(sets, digit, word) ^ (node >> level - 1 - digit & 1) - 1
    return samples


@helper
def _sizes(samples: Any, x_later: Any, y_later: Any) -> Any:
    """Count those in the second half of x, of y, and of both, each in 16 bits of a word."""
    in_x = samples & x_later
    in_y = count_bits(samples & y_later) << 16
    return count_bits(in_x) + in_y + (count_bits(in_x & y_later) << 32)


@helper
def _add_sizes(sizes: Any, inside: Any, lower: Any, right: Any, x_later: Any, y_later: Any) -> Any:
    """Add the `_sizes` of each of a cell's parts, from words or vectors of its next two digits."""
    below, above = inside & lower, inside ^ (inside & lower)
    return (
        sizes[0] + _sizes(above ^ (above & right), x_later, y_later),
        sizes[1] + _sizes(above & right, x_later, y_later),
        sizes[2] + _sizes(below ^ (below & right), x_later, y_later),
        sizes[3] + _sizes(below & right, x_later, y_later),
    )


@helper
def _sizes_by_vectors(x_sets: Any, y_sets: Any, nodes: Any, level: int, _: Any) -> Any:
    zeros = splat(np.uint64(0), _WORDS)
    sizes = zeros, zeros, zeros, zeros
    for word in range(0, x_sets.shape[1], _WORDS):
        inside = _in_node(x_sets, word, nodes[0], level) & _in_node(y_sets, word, nodes[1], level)
        lower, x_later = _digit(x_sets, level, word), _digit(x_sets, level + 1, word)
        right, y_later = _digit(y_sets, level, word), _digit(y_sets, level + 1, word)
        sizes = _add_sizes(sizes, inside, lower, right, x_later, y_later)
    return add_up(sizes[0]), add_up(sizes[1]), add_up(sizes[2]), add_up(sizes[3])


@helper
def _sizes_by_picking(x_sets: Any, y_sets: Any, nodes: Any, level: int, inside: Any) -> Any:
    """Where vectors have no instruction that counts bits, pack the cell's few into a word first."""
    for word in range(0, len(inside), _WORDS):
        both = _in_node(x_sets, word, nodes[0], level) & _in_node(y_sets, word, nodes[1], level)
        store(inside, word, both)
    sizes = 0, 0, 0, 0
    filled = lower = right = x_later = y_later = 0
    for word in range(np.uint64(len(inside))):
        samples = np.int64(inside[word])
        if filled + count_bits(samples) > 64:
            sizes = _add_sizes(sizes, -1, lower, right, x_later, y_later)
            filled = lower = right = x_later = y_later = 0
        lower |= pick_bits(x_sets[level, word], samples) << (filled & 63)
        right |= pick_bits(y_sets[level, word], samples) << (filled & 63)
        x_later |= pick_bits(x_sets[level + 1, word], samples) << (filled & 63)
        y_later |= pick_bits(y_sets[level + 1, word], samples) << (filled & 63)
        filled += count_bits(samples)
    return _add_sizes(sizes, -1, lower, right, x_later, y_later)


_sizes_of_parts = (
    _sizes_by_picking if has("bmi2") and not has("avx512vpopcntdq") else _sizes_by_vectors
)


@helper
def _parts(count: int, sizes: int) -> Any:
    x_later, y_later, both = sizes & 0xFFFF, sizes >> 16 & 0xFFFF, sizes >> 32
    return count - x_later - y_later + both, y_later - both, x_later - both, both


@helper
def _parts_of_parts(
    trees: Trees, inside: Any, x: int, y: int, nodes: Any, level: int, counts: Any
) -> Any:
    a, b, c, d = _sizes_of_parts(trees.sets[x], trees.sets[y], nodes, level, inside)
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
    y, rows, inside = panel.genes[lane], 0, panel.inside
    parts = _parts_of_parts(trees, inside, x, y, nodes, TABLE_DEPTH - 1, counts)
    cut = _cut_parts(trees, x, y, nodes, parts)
    while cut:
        own, own_parts = _part_of(nodes, lowest_bit(cut)), parts[lowest_bit(cut)]
        cut &= cut - 1
        if _cut_parts(
            trees, x, y, own, _parts_of_parts(trees, inside, x, y, own, TABLE_DEPTH, own_parts)
        ):
            x_bin, y_bin = own[0] - (1 << TABLE_DEPTH), own[1] - (1 << TABLE_DEPTH)
            panel.deep[x_bin, lane] |= 1 << y_bin
            rows |= 1 << x_bin
        else:
            x_logs = _of_children(trees.log_shares, x, own[0])
            y_logs = _of_children(trees.log_shares, y, own[1])
            panel.sums[lane] += cut_gain(trees.count_terms, own_parts, x_logs, y_logs)
    return rows
