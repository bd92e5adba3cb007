"""The data processing inequality, as ARACNE applies it."""

import numpy as np

from pymcp.data.bands import Matrix
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.networks.network import Network
from pymcp.scores.capacity import capacity


def dpi_network(weights: Network, tolerance: float, runner: Runner) -> Network:
    scores = capacity(weights, 2, runner)

    def keep(band: slice) -> Matrix:
        return weights.scores[band] * (weights.scores[band] >= (1 - tolerance) * scores[band])

    by_bands("Scores", weights.shape, keep, runner, out=scores)
    kept = by_bands("Edges", weights.shape, lambda band: scores[band] > 0, runner, np.bool_)
    return weights.rescored(scores, kept, method="aracne", tolerance=tolerance)
