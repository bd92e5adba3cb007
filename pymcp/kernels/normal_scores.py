"""Turning rank correlations into normal scores, whose tails hold for tied and sparse genes too."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.information import log2
from pymcp.kernels.simd import convert, load, maximum, minimum, multiply_add, select, splat, store

LANES = 16
STEPS_PER_UNIT = 8  # Squared scores are rounded down to these steps: p rises by 6% at most.
N_STEPS = 256 * STEPS_PER_UNIT
_FLATNESS = 0.15  # Ranks are flatter than normal values, which makes a large r more common.
_SMALL = 0.02  # Below this, the first terms of a series are more exact than a logarithm.


@helper
def _ones() -> Any:
    return splat(np.float32(1), LANES)


@helper
def _gain_near_one(squares: Any) -> Any:
    """Give -ln(1 - r²) / r², by which a strong correlation is rarer than a normal tail says."""
    exact = log2(_ones() - squares) * -math.log(2) / squares
    return select(squares > _SMALL, exact, multiply_add(squares, 0.5, 1.0))


@helper
def _loss_to_skew(excess: Any) -> Any:
    """Give a Poisson count's deviance over its χ², when it is 1 + ``excess`` times its mean."""
    deviance = (excess + 1.0) * log2(excess + 1.0) * math.log(2) - excess
    return select(
        excess > _SMALL, deviance * 2.0 / (excess * excess), multiply_add(excess, -1 / 3, 1.0)
    )


@kernel
def write_steps(
    correlations: NDArray[np.float32],
    rows: NDArray[np.float32],
    columns: NDArray[np.float32],
    least_variance: float,
    out: NDArray[np.int32],
) -> None:
    """Give each pair's squared score, in steps. The arrays are a multiple of `LANES` wide.

    ``rows`` is genes × margins and ``columns`` margins × genes. The margins are a gene's factors of
    the null variance in each stratum, then those of the third moment, and last its share of ties.
    """
    n_strata, width = len(columns) // 2, columns.shape[1]
    zeros = splat(np.float32(0), LANES)
    for row in range(len(rows)):
        own = rows[row]
        for start in range(0, width, LANES):
            variance = third = zeros
            for index in range(n_strata):
                spreads = load(columns, index * width + start, LANES)
                skews = load(columns, (n_strata + index) * width + start, LANES)
                variance = multiply_add(spreads, own[index], variance)
                third = multiply_add(skews, own[n_strata + index], third)
            variance = maximum(variance, splat(np.float32(least_variance), LANES))
            ties = load(columns, 2 * n_strata * width + start, LANES)
            ties = maximum(ties, splat(own[2 * n_strata], LANES))
            r = load(correlations, row * width + start, LANES)
            squares = minimum(r * r, splat(np.float32(0.99999), LANES))
            excess = maximum(r * third / (variance * variance), zeros)
            scores = squares * maximum(_ones() / variance - 1.5, zeros)
            gain = _gain_near_one(squares * (_ones() - ties)) - squares * _FLATNESS
            scores *= gain * _loss_to_skew(excess)
            steps = minimum(scores * STEPS_PER_UNIT, splat(np.float32(N_STEPS - 1), LANES))
            store(out, row * width + start, convert(steps, np.int32))
