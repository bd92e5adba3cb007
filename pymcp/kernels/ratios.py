"""A weight over a mixture of path capacities: MCP scores, ensembles, and the search among them.

A stack holds the direct weights in its first row and the capacities in the others, each row
padded to whole vectors.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.simd import (
    convert,
    extract,
    gather,
    load,
    maximum,
    minimum,
    select,
    splat,
    store,
    view,
)
from pymcp.kernels.zscores import mean_z

LANES = 16
LARGEST_RATIO = float(np.finfo(np.float32).max)
# Scores are bucketed by the logarithm of their distance above the lowest threshold.
OCTAVES, _BITS_PER_OCTAVE = 8, 12
N_BUCKETS = (OCTAVES + 2) << _BITS_PER_OCTAVE


class Bins(NamedTuple):
    """For each of some grid points, the positives' scores as bounds of bins for the negatives."""

    thresholds: NDArray[np.float32]  # Ascending, then infinity.
    spans: NDArray[np.float32]  # The lowest and highest threshold.
    firsts: NDArray[np.uint32]  # Per bucket, the thresholds in earlier buckets.
    counts: NDArray[np.uint32]  # Points × folds × the number of thresholds that a score reaches.


def stack(blocks: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """Stack equally shaped blocks: rows × blocks × padded columns."""
    height, width = blocks[0].shape
    stacked = np.empty((height, len(blocks), width + -width % LANES), np.float32)
    stacked[:, :, width:] = 0
    for index, block in enumerate(blocks):
        stacked[:, index, :width] = block
    return stacked


@helper
def _ratios(stacked: Any, start: int, coefficients: Any, fallback: float) -> Any:
    # In double precision, so that equal weights and capacities give exactly 1.
    weights = convert(load(stacked, start, LANES), np.float64)
    mixture = weights * coefficients[0]
    for index in range(1, len(coefficients)):
        capacities = load(stacked, index * stacked.shape[1] + start, LANES)
        mixture += convert(capacities, np.float64) * coefficients[index]
    return convert(
        minimum(weights / select(mixture > 0.0, mixture, fallback), LARGEST_RATIO), np.float32
    )


@kernel
def write_ratios(
    stacks: NDArray[np.float32],
    coefficients: NDArray[np.float64],
    fallback: float,
    out: NDArray[np.float32],
) -> None:
    """Score each stack into a row of ``out``. A mixture of 0 is replaced by ``fallback``."""
    for row in range(len(stacks)):
        for start in range(0, out.shape[1], LANES):
            store(out[row], start, _ratios(stacks[row], start, coefficients, fallback))


@kernel
def sum_ratios(
    stacks: NDArray[np.float32],
    grid: NDArray[np.float64],
    fallbacks: NDArray[np.float64],
    out: NDArray[np.float64],
) -> None:
    """Add to ``out[row, point]`` the sum of that stack's scores, and of their squares."""
    for row in range(len(stacks)):
        for point in range(len(grid)):
            sums = squares = splat(0.0, LANES)
            for start in range(0, stacks.shape[2], LANES):
                ratios = convert(
                    _ratios(stacks[row], start, grid[point], fallbacks[point]), np.float64
                )
                sums, squares = sums + ratios, squares + ratios * ratios
            for lane in range(LANES):
                out[row, point, 0] += extract(sums, lane)
                out[row, point, 1] += extract(squares, lane)


@helper
def _pair_scores(
    stacked: Any, ends: Any, start: int, coefficients: Any, fallback: float, z_lines: Any
) -> Any:
    scores = _ratios(stacked, start, coefficients, fallback)
    if len(z_lines) == 0:
        return scores
    rows, columns = load(ends[0], start, LANES), load(ends[1], start, LANES)
    doubles = convert(scores, np.float64)
    in_row = doubles * gather(z_lines[0], rows) - gather(z_lines[1], rows)
    in_column = doubles * gather(z_lines[0], columns) - gather(z_lines[1], columns)
    return convert(mean_z(in_row, in_column), np.float32)


@kernel
def write_pair_scores(
    stacked: NDArray[np.float32],
    ends: NDArray[np.uint32],
    coefficients: NDArray[np.float64],
    fallback: float,
    z_lines: NDArray[np.float64],
    out: NDArray[np.float32],
) -> None:
    """Score the first pairs of a stack, as Stouffer does if their two ``ends`` have ``z_lines``."""
    for start in range(0, len(out), LANES):
        store(out, start, _pair_scores(stacked, ends, start, coefficients, fallback, z_lines))


@helper
def _buckets(scores: Any, span: Any) -> Any:
    floor = max((span[1] - span[0]) / np.float32(1 << OCTAVES), np.float32(1e-30))
    above = minimum(maximum(scores, span[0]), span[1]) - span[0] + floor
    return (view(above, np.uint32) - view(splat(np.float32(floor), LANES), np.uint32)) >> (
        23 - _BITS_PER_OCTAVE
    )


@kernel
def bin_negatives(
    stacked: NDArray[np.float32],
    ends: NDArray[np.uint32],
    chunks: NDArray[np.int64],
    grid: NDArray[np.float64],
    fallbacks: NDArray[np.float64],
    z_lines: NDArray[np.float64],
    bins: Bins,
    scores: NDArray[np.float32],
    buckets: NDArray[np.uint32],
) -> None:
    """Count pairs into ``bins``. Each row of ``chunks`` is a fold, a first pair and a length."""
    for point in range(len(grid)):
        thresholds, firsts = bins.thresholds[point], bins.firsts[point]
        for start in range(0, len(thresholds), LANES):
            store(buckets, 0, _buckets(load(thresholds, start, LANES), bins.spans[point]))
            for lane in range(LANES):
                firsts[buckets[lane] + 1] += thresholds[start + lane] < np.inf
        for bucket in range(1, len(firsts)):
            firsts[bucket] += firsts[bucket - 1]
    for chunk in range(len(chunks)):
        fold, first, length = chunks[chunk, 0], chunks[chunk, 1], chunks[chunk, 2]
        for point in range(len(grid)):
            for start in range(0, length, LANES):
                some = _pair_scores(
                    stacked, ends, first + start, grid[point], fallbacks[point], z_lines[point]
                )
                store(scores, start, some)
                store(buckets, start, _buckets(some, bins.spans[point]))
            thresholds, firsts = bins.thresholds[point], bins.firsts[point]
            counts = bins.counts[point, fold]
            for pair in range(np.uint64(length)):
                reached = np.uint64(firsts[buckets[pair]])
                # Few buckets hold two thresholds, so one step without a branch nearly always does.
                reached += np.uint64(thresholds[reached] <= scores[pair])
                if thresholds[reached] <= scores[pair]:
                    beyond = np.uint64(firsts[buckets[pair] + np.uint32(1)])
                    while reached < beyond:
                        middle = (reached + beyond) >> np.uint64(1)
                        if thresholds[middle] <= scores[pair]:
                            reached = middle + np.uint64(1)
                        else:
                            beyond = middle
                counts[reached] += np.uint32(1)
