"""Each gene's samples in rank order, and the rule that cuts an interval of ranks."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel


class Ranking(NamedTuple):
    """Every gene's non-zero samples, largest value first. Zeros are one run, and not stored.

    Gene g's entries are ``offsets[g]:offsets[g + 1]`` of ``samples`` and ``run_starts``.
    """

    offsets: NDArray[np.int64]
    samples: NDArray[np.uint32]
    run_starts: NDArray[np.uint32]  # The first rank of the entry's run of equal values.
    zero_starts: NDArray[np.int64]  # Per gene, the first rank of its zeros.
    n_samples: int


@kernel
def record_ranks(
    ranking: Ranking,
    first_gene: int,
    values: NDArray[np.float64],
    samples: NDArray[np.uint32],
    ascending: NDArray[np.int64],
) -> None:
    """Enter neighbouring genes, given the order of their values. Zeros may be left out."""
    for row in range(len(values)):
        gene = first_gene + row
        start = entry = ranking.offsets[gene]
        zeros = zero_count(ranking, gene)
        positives = run_start = 0
        previous = np.nan
        for place in range(values.shape[1] - 1, -1, -1):
            column = np.uint64(ascending[row, place])
            value = values[row, column]
            if value == 0:
                continue
            if value != previous:
                run_start = entry - start + (zeros if value < 0 else 0)
            positives += value > 0
            previous = value
            ranking.samples[entry] = samples[row, column]
            ranking.run_starts[entry] = run_start
            entry += 1
        ranking.zero_starts[gene] = positives


@helper
def zero_count(ranking: Ranking, gene: int) -> Any:
    return ranking.n_samples - (ranking.offsets[gene + 1] - ranking.offsets[gene])


@helper
def entry_of(ranking: Ranking, gene: int, rank: int) -> Any:
    """Give the first stored entry at or after a rank."""
    zeros_before = min(max(rank - ranking.zero_starts[gene], 0), zero_count(ranking, gene))
    return ranking.offsets[gene] + rank - zeros_before


@helper
def find_cut(ranking: Ranking, gene: int, low: int, high: int) -> Any:
    """Give the run boundary nearest the interval's midpoint, or ``high`` if it is one run."""
    if high - low < 2:
        return high
    middle = (low + high) >> 1
    start = ranking.zero_starts[gene]
    end = start + zero_count(ranking, gene)
    if not start <= middle < end:
        entry = entry_of(ranking, gene, middle)
        start = np.int64(ranking.run_starts[entry])
        if start == middle:
            return middle
        # Where the run's start could be the cut, an end further away needn't be found.
        last, beyond = entry, entry_of(ranking, gene, high)
        beyond = min(beyond, entry + middle - start) if start > low else beyond
        while beyond - last > 1:
            probe = (last + beyond) >> 1
            if ranking.run_starts[probe] == start:
                last = probe
            else:
                beyond = probe
        end = middle + beyond - entry
    return start if start > low and middle - start <= end - middle else end


@helper
def inverse_shares(low: int, cut: int, high: int) -> tuple[float, float]:
    """Give one over the share of samples expected on each side of a cut; 0 for an empty side."""
    if cut == high:
        return 1.0, 0.0
    if cut == (low + high) >> 1:
        return 2.0, 2.0
    return (high - low) / (cut - low), (high - low) / (high - cut)


@kernel
def write_mean_ranks(
    values: NDArray[Any],
    offsets: NDArray[np.int64],
    ascending: NDArray[np.int64],
    n_samples: int,
    out: NDArray[Any],
) -> None:
    """Give genes' values their mean ranks, counted from that of zero. Zeros may be left out."""
    for gene in range(len(offsets) - 1):
        first, last = offsets[gene], offsets[gene + 1]
        first_zero = first
        while first_zero < last and values[ascending[first_zero]] < 0:
            first_zero += 1
        first_positive = first_zero
        while first_positive < last and values[ascending[first_positive]] == 0:
            out[ascending[first_positive]] = 0
            first_positive += 1
        half_zeros = (n_samples - (last - first) + first_positive - first_zero + 1) / 2
        below = first, first_zero, 1 - half_zeros - first_zero
        above = first_positive, last, half_zeros - first_positive
        for start, end, shift in (below, above):
            while start < end:
                value, stop = values[np.uint64(ascending[start])], start + 1
                while stop < end and values[np.uint64(ascending[stop])] == value:
                    stop += 1
                for entry in range(start, stop):
                    out[np.uint64(ascending[entry])] = (start + stop - 1) / 2 + shift
                start = stop
