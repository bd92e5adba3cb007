"""The joint histograms of one gene with a panel of 32 partners, by bit-sliced counting.

A gene's cuts don't depend on its partner, so the first few levels of them divide it into fixed
bins. For each sample and partner, one bit for each bin says "in this bin or an earlier one".
Adding those bits over the samples in one bin of the other gene, 512 counters at a time with
carry-save adders, gives a row of all 32 cumulative histograms.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.adaptive.bit_slices import in_eights, look_up, majority
from pymcp.kernels.compiler import helper
from pymcp.kernels.ranks import Ranking, entry_of, zero_count
from pymcp.kernels.simd import (
    HAS_AVX512,
    concatenate,
    convert,
    load,
    maximum,
    prefetch,
    select,
    splat,
    store,
    view,
)

PARTNERS = 32
BINS_PER_PLANE = 16  # Those counted in one pass: 64 bytes a sample, two for each partner.
_BITS_OF_BINS = np.array(
    [
        0xFF << (gene_bin % 16 - parity + 1) // 2 & 0xFF
        for parity in (0, 1)
        for gene_bin in range(32)
    ],
    np.uint8,
)
_MOST_PER_COUNT = 240  # Counters have eight bits.


def planes_shape(n_samples: int, n_bins: int) -> tuple[int, int, int]:
    """AVX-512 makes a sample's bits from its bins as it goes, and so needs no planes."""
    return 0 if HAS_AVX512 else n_samples, n_bins // BINS_PER_PLANE, 64


@helper
def spread_bins(bins: NDArray[np.uint8], planes: NDArray[np.uint8]) -> None:
    """Turn bins (samples × partners) into ``planes``."""
    for sample in range(len(planes)):
        own = load(bins, sample * PARTNERS, PARTNERS)
        for plane in range(planes.shape[1]):
            for parity in range(2):
                bits, first = splat(np.uint8(0), PARTNERS), plane * BINS_PER_PLANE + parity
                for bit in range(8):
                    bits = select(own <= first + 2 * bit, bits | (1 << bit), bits)
                store(planes[sample, plane], parity * PARTNERS, bits)


@helper
def _add_three(digit: Any, a: Any, b: Any) -> Any:
    """Give the sum and the carry."""
    return a ^ b ^ digit, majority(a, b, digit)


@helper
def _swap_bits(a: Any, b: Any, shift: int, mask: int) -> Any:
    different = ((a >> shift) ^ b) & mask
    return a ^ (different << shift), b ^ different


@helper
def _stored_bits(plane: Any, sample: int) -> Any:
    _, planes, number, n_planes = plane
    return view(load(planes, (sample * n_planes + number) * 64, 64), np.uint64)


@helper
def _made_bits(plane: Any, sample: int) -> Any:
    # Earlier bins count as the plane's first. Later ones reach 128, which is looked up as 0.
    own, first = load(plane[0], sample * PARTNERS, PARTNERS), plane[2] * BINS_PER_PLANE
    codes = concatenate(own, own)
    if plane[3] > 1:
        codes = maximum(codes, first) + (128 - BINS_PER_PLANE - first)
    return view(look_up(load(_BITS_OF_BINS, 0, 64), codes), np.uint64)


@helper
def _bits_of_both_planes(plane: Any, sample: int) -> Any:
    """Where there are only two, each can do without one of the steps of `_made_bits`."""
    own, table = load(plane[0], sample * PARTNERS, PARTNERS), load(_BITS_OF_BINS, 0, 64)
    first = look_up(table, concatenate(own, own) + (128 - BINS_PER_PLANE))
    return view(
        concatenate(first, look_up(table, maximum(concatenate(own, own), BINS_PER_PLANE))),
        np.uint64,
    )


_bits_of_plane = _made_bits if HAS_AVX512 else _stored_bits


@helper
def _add_two_samples(digit: Any, bits_of: Any, plane: Any, samples: Any, entry: int) -> Any:
    first = bits_of(plane, np.int64(samples[np.uint64(entry)]))
    second = bits_of(plane, np.int64(samples[np.uint64(entry + 1)]))
    return _add_three(digit, first, second)


@helper
def _add_eight_samples(
    b0: Any, b1: Any, b2: Any, bits_of: Any, plane: Any, samples: Any, entry: int
) -> Any:
    """Give the three lowest digits, and the carry out of them."""
    b0, twos = _add_two_samples(b0, bits_of, plane, samples, entry)
    b0, more = _add_two_samples(b0, bits_of, plane, samples, entry + 2)
    b1, fours = _add_three(b1, twos, more)
    b0, twos = _add_two_samples(b0, bits_of, plane, samples, entry + 4)
    b0, more = _add_two_samples(b0, bits_of, plane, samples, entry + 6)
    b1, more = _add_three(b1, twos, more)
    b2, eights = _add_three(b2, fours, more)
    return b0, b1, b2, eights


@helper
def _count_bits(bits_of: Any, plane: Any, samples: Any, start: int, stop: int) -> Any:
    """Count each of a plane's bits over some samples: eight vectors of byte counts."""
    b0 = b1 = b2 = b3 = b4 = b5 = b6 = b7 = bits_of(plane, 0) & 0
    # The odd samples come first, while no carry can reach the higher digits.
    entry = start
    while (stop - entry) & 7:
        carry = bits_of(plane, np.int64(samples[np.uint64(entry)]))
        b0, carry = b0 ^ carry, b0 & carry
        b1, b2 = b1 ^ carry, b2 ^ (b1 & carry)
        entry += 1
    if (stop - entry) & 8:
        b0, b1, b2, b3 = _add_eight_samples(b0, b1, b2, bits_of, plane, samples, entry)
        entry += 8
    while entry < stop:
        b0, b1, b2, eights = _add_eight_samples(b0, b1, b2, bits_of, plane, samples, entry)
        b0, b1, b2, more = _add_eight_samples(b0, b1, b2, bits_of, plane, samples, entry + 8)
        b3, carry = _add_three(b3, eights, more)
        b4, carry = b4 ^ carry, b4 & carry
        b5, carry = b5 ^ carry, b5 & carry
        b6, b7 = b6 ^ carry, b7 ^ (b6 & carry)
        entry += 16
    # Transposing each 8 × 8 block of bits turns eight binary digits into eight whole counts.
    b0, b4 = _swap_bits(b0, b4, 4, 0x0F0F0F0F0F0F0F0F)
    b1, b5 = _swap_bits(b1, b5, 4, 0x0F0F0F0F0F0F0F0F)
    b2, b6 = _swap_bits(b2, b6, 4, 0x0F0F0F0F0F0F0F0F)
    b3, b7 = _swap_bits(b3, b7, 4, 0x0F0F0F0F0F0F0F0F)
    b0, b2 = _swap_bits(b0, b2, 2, 0x3333333333333333)
    b1, b3 = _swap_bits(b1, b3, 2, 0x3333333333333333)
    b4, b6 = _swap_bits(b4, b6, 2, 0x3333333333333333)
    b5, b7 = _swap_bits(b5, b7, 2, 0x3333333333333333)
    b0, b1 = _swap_bits(b0, b1, 1, 0x5555555555555555)
    b2, b3 = _swap_bits(b2, b3, 1, 0x5555555555555555)
    b4, b5 = _swap_bits(b4, b5, 1, 0x5555555555555555)
    b6, b7 = _swap_bits(b6, b7, 1, 0x5555555555555555)
    return b0, b1, b2, b3, b4, b5, b6, b7


@helper
def _add_counts(counts: Any, table: Any, source: int, target: int, first_plane: int) -> None:
    """Set the table's row at ``target`` to that at ``source`` plus the counts of some planes."""
    for bit in range(8):
        for plane, some in enumerate(in_eights(counts[bit])):
            column = (1 + (first_plane + plane) * BINS_PER_PLANE + 2 * bit) * PARTNERS
            added = convert(view(some, np.uint8), table.dtype)
            store(table, target + column, load(table, source + column, 64) + added)


@helper
def count_jointly(
    ranking: Ranking,
    gene: int,
    edges: NDArray[np.int64],
    bins: NDArray[np.uint8],
    planes: NDArray[np.uint8],
    partner_edges: NDArray[Any],
    table: NDArray[Any],
) -> None:
    """Set ``table[i, j, p]`` to the samples in the gene's first i bins and partner p's first j."""
    n_bins, samples = len(edges) - 1, ranking.samples
    row, n_planes = (n_bins + 1) * PARTNERS, n_bins // BINS_PER_PLANE
    has_zeros, stop = zero_count(ranking, gene) > 0, ranking.offsets[gene]
    for gene_bin in range(n_bins if has_zeros else n_bins - 1):
        start, stop = stop, entry_of(ranking, gene, edges[gene_bin + 1])
        source, target = gene_bin * row, (gene_bin + 1) * row
        for entry in range(start, min(stop, start + 256), 16):
            prefetch(samples, entry + 1024)
            if n_planes > 1:  # For the cells that go deeper than the table.
                prefetch(ranking.run_starts, entry)
        while True:
            end = min(start + _MOST_PER_COUNT, stop)
            done = 0
            if n_planes == 1:  # As constants, these save two instructions in five.
                only = _count_bits(_bits_of_plane, (bins, planes, 0, 1), samples, start, end)
                _add_counts(only, table, source, target, 0)
                done = 1
            if HAS_AVX512:  # noqa: SIM102  Alone, the test lets numba leave the branch out.
                if n_planes == 2:
                    both = _count_bits(_bits_of_both_planes, (bins,), samples, start, end)
                    _add_counts(both, table, source, target, 0)
                    done = 2
            for number in range(done, n_planes):  # Later ones find the samples in the cache.
                plane = bins, planes, number, n_planes
                counts = _count_bits(_bits_of_plane, plane, samples, start, end)
                _add_counts(counts, table, source, target, number)
            if end == stop:
                break
            start, source = end, target
    if not has_zeros:  # The last row is the partners' own totals.
        for column in range(PARTNERS, row, PARTNERS):
            store(table, n_bins * row + column, load(partner_edges, column, PARTNERS))
        return
    # The gene's zeros are whatever the partners' bins still lack, so they cost nothing to count.
    first = 1
    while edges[first] <= ranking.zero_starts[gene]:
        first += 1
    for column in range(PARTNERS, row, PARTNERS):
        zeros = load(partner_edges, column, PARTNERS) - load(table, n_bins * row + column, PARTNERS)
        for offset in range(first * row + column, table.size, row):
            store(table, offset, load(table, offset, PARTNERS) + zeros)
