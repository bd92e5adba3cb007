"""MCP scores and their ensembles: a pair's weight over the capacity of its indirect paths."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Matrix, bands
from pymcp.execution.by_bands import by_bands
from pymcp.execution.on_gpu import fetch
from pymcp.execution.runner import Runner
from pymcp.kernels.ratios import stack, write_ratios
from pymcp.networks.network import Network
from pymcp.scores.capacity import capacity, paths_stay_on_gpu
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


def mcp_network(weights: Network, path_length: int, runner: Runner) -> Network:
    if paths_stay_on_gpu(weights, runner):
        from pymcp.scores.gpu_capacity import WholeProducts

        products = WholeProducts(weights, runner)
        on_gpu = products.up_to(path_length)
        # The stand-in for a missing path is a mean, whose rounding only the CPU's own sum repeats.
        is_divided = products.divide_if_all_have_paths()
        scores = fetch(on_gpu, runner)
    else:
        scores, is_divided = capacity(weights, path_length, runner), False
    if not is_divided:
        ratios(weights, [weights.scores, scores], (0, 1), runner, out=scores)
    return weights.rescored(scores, method="mcp", path_length=path_length)


def ensemble_network(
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
