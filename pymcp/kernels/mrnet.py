"""MRNET's greedy choice of genes for each target."""

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.simd import convert, extract, load, lowest_bit, maximum, splat, store, to_bits

LANES = 16


@kernel
def mrnet_rows(
    relevances: NDArray[np.float64],
    between: NDArray[np.float32],
    scratch: NDArray[np.float64],
    out: NDArray[np.float32],
) -> None:
    """Score the candidates (columns) of each target (row) in the order of their picking.

    ``relevances``, which is used up, and the two rows of ``scratch`` are padded with zeros to
    whole vectors. ``between`` holds the weights among the candidates.
    """
    redundancy, merit = scratch[0], scratch[1]
    n_candidates, width = len(between), relevances.shape[1]
    whole = n_candidates - n_candidates % LANES
    for target, relevance in enumerate(relevances):
        for start in range(0, width, LANES):
            store(redundancy, start, splat(0.0, LANES))
        for n_picked in range(n_candidates):
            # Merits are kept times the number picked, which is exact and needs no division.
            scale, tops = max(n_picked, 1), splat(0.0, LANES)
            for start in range(0, width, LANES):
                merits = load(relevance, start, LANES) * scale - load(redundancy, start, LANES)
                store(merit, start, merits)
                tops = maximum(tops, merits)
            top = 0.0
            for lane in range(LANES):
                top = max(top, extract(tops, lane))
            if top <= 0:
                break
            pick = 0
            while not to_bits(load(merit, pick, LANES) >= top):
                pick += LANES
            pick += lowest_bit(to_bits(load(merit, pick, LANES) >= top))
            out[target, pick], relevance[pick] = top / scale, 0
            for start in range(0, whole, LANES):
                added = convert(load(between[pick], start, LANES), np.float64)
                store(redundancy, start, load(redundancy, start, LANES) + added)
            for rest in range(whole, n_candidates):
                redundancy[rest] += between[pick, rest]
