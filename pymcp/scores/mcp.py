"""MCP scores and their ensembles: a pair's weight over the capacity of its indirect paths."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.data.network import Matrix, Network
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Resources, Runner, running
from pymcp.kernels.ratios import stack, write_ratios
from pymcp.options import check_options
from pymcp.scores.capacity import capacities_up_to, capacity
from pymcp.scores.weights import as_weights
from pymcp.scores.zscores import combine_z


def fallbacks(
    weights: Network, layers: Sequence[Matrix], grid: NDArray[np.float64], runner: Runner
) -> NDArray[np.float64] | None:
    """For each mixture of layers, give what stands in for it where it is 0; None if that is never.

    That is the mean of its positive values, self-pairs apart, or 1 if it has none.
    """
    every_band = bands(weights.shape)

    def lacks_path(band: slice) -> bool:
        empty = (layer[band] == 0 for layer in layers[1:] if layer[band].min() == 0)
        return any(weights.scores[band][where].any() for where in empty)

    if not any(runner.collect("Checking", every_band, lacks_path)):
        return None
    supports, support_of = np.unique(grid > 0, axis=0, return_inverse=True)

    def tally(band: slice) -> NDArray[np.float64]:
        blocks = np.array([layer[band] for layer in layers])
        blocks[:, *weights.self_pairs(band)] = 0
        positive = [np.count_nonzero(blocks[support].any(axis=0)) for support in supports]
        return np.append(blocks.sum(axis=(1, 2), dtype=np.float64), positive)

    sums, counts = np.split(
        np.sum(runner.collect("Checking", every_band, tally), axis=0), [len(layers)]
    )
    counts = counts[support_of]
    return np.divide(grid @ sums, counts, out=np.ones(len(grid)), where=counts > 0)


def ratios(
    weights: Network,
    layers: Sequence[Matrix],
    coefficients: Sequence[float],
    runner: Runner,
    out: Matrix | None = None,
) -> Matrix:
    """Divide the weights, which are the first layer, by a mixture of the layers."""
    mixture = np.array(coefficients, np.float64)
    stand_ins = fallbacks(weights, layers, mixture[None], runner)
    fallback = 1.0 if stand_ins is None else stand_ins[0]

    def compute(band: slice) -> Matrix:
        stacks = stack([layer[band] for layer in layers])
        block = np.empty(stacks.shape[::2], np.float32)
        write_ratios(stacks, mixture, fallback, block)
        return block[:, : weights.shape[1]]

    return by_bands("Scores", weights.shape, compute, runner, out=out)


def mcp(mi: Any, path_length: int = 4, **resources: Unpack[Resources]) -> Network:
    """Score each pair by its weight over its path capacity: ρ = W / η.

    A score above 1 says that no path of this length explains the pair as well as its own edge.
    A pair that has no such path is divided by the mean positive capacity instead.

    Parameters
    ----------
    mi
        Weights, symmetric or not: a `Network`, DataFrame, square array or file. Signs are dropped.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.mcp([[0, 3, 1], [3, 0, 2], [1, 2, 0]], path_length=2).scores[0].tolist()
    [0.0, 3.0, 0.5]
    """
    check_options(path_length=path_length)
    with running(resources) as runner:
        weights = as_weights(mi, runner)
        scores = capacity(weights, path_length, runner)
        ratios(weights, [weights.scores, scores], (0, 1), runner, out=scores)
        return weights.rescored(scores, method="mcp", path_length=path_length)


def ensemble_of(
    weights: Network,
    layers: Sequence[Matrix],
    coefficients: Sequence[float],
    stouffer: bool,
    runner: Runner,
) -> Network:
    scores = ratios(weights, layers, coefficients, runner)
    if stouffer:
        combine_z(weights.rescored(scores), "stouffer", runner, out=scores)
    used = [float(coefficient) for coefficient in coefficients]
    return weights.rescored(scores, method="ensemble", coefficients=used, stouffer=bool(stouffer))


def ensemble(
    mi: Any,
    coefficients: Sequence[float] = (0.25, 0.25, 0.25, 0.25),
    stouffer: bool = False,
    **resources: Unpack[Resources],
) -> Network:
    """Score each pair by W / (a₁W + a₂η₂ + a₃η₃ + …).

    Parameters
    ----------
    mi
        Weights, as for `mcp`.
    coefficients
        a₁, a₂, … up to any longest path. They are at least 0, and sum to 1.
    stouffer
        Then apply `pymcp.stouffer`.
    """
    check_options(coefficients=coefficients, stouffer=stouffer)
    with running(resources) as runner:
        weights = as_weights(mi, runner)
        layers = capacities_up_to(weights, len(coefficients), runner)
        return ensemble_of(weights, layers, coefficients, stouffer, runner)
