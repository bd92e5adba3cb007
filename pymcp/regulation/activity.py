"""The univariate linear model: in each sample, the genes' values regressed on a regulon."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.data.sample_blocks import SampleBlocks
from pymcp.execution.runner import Runner
from pymcp.messages import InputError
from pymcp.regulation.sums import block_sums
from pymcp.regulation.weights import Weights

_LEAST_RESIDUAL = 1e-15  # Of the variance. A perfect fit gets a huge score, not an infinite one.


def activity_of_blocks(
    blocks: SampleBlocks, weights: Weights
) -> Callable[[slice], NDArray[np.float32]]:
    """Give a function for a block's samples × regulators of the slopes' t-values."""
    n_genes = np.count_nonzero(weights.is_used)
    if n_genes < 3:
        raise InputError("activity needs at least 3 genes that are not 0 in every sample")
    scales = weights.inverse_lengths
    unit_regulons = weights.matrix.multiply(scales[:, None]).tocsr()
    unit_means = weights.means * scales
    ones = np.ones(blocks.labels.n_genes)

    def compute(samples: slice) -> NDArray[np.float32]:
        products, totals, squares = block_sums(blocks.read(samples), unit_regulons, ones)
        centred = squares - totals**2 / n_genes
        inverse_lengths = np.where(centred > 1e-12 * squares, centred, np.inf) ** -0.5
        scores = np.empty(products.shape, np.float32)
        for band in bands(products.shape, 1 << 15):
            correlations = products[band] - totals[band, None] * unit_means
            correlations *= inverse_lengths[band, None]
            residuals = np.maximum(1 - correlations**2, _LEAST_RESIDUAL)
            scores[band] = correlations * np.sqrt((n_genes - 2) / residuals)
        return scores

    return compute


def activities(blocks: SampleBlocks, weights: Weights, runner: Runner) -> NDArray[np.float32]:
    shape = blocks.labels.n_samples, len(weights.regulators)
    scores = runner.storage.matrix(shape)
    compute = activity_of_blocks(blocks, weights)

    def write(samples: slice) -> None:
        scores[samples] = compute(samples)

    runner.update("Activity", blocks.blocks, write)
    return scores
