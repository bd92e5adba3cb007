"""The data processing inequality, as ARACNE applies it."""

from typing import Any, Unpack

import numpy as np

from pymcp.data.network import Matrix, Network
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Resources, running
from pymcp.options import check_options
from pymcp.scores.capacity import capacity
from pymcp.scores.weights import as_weights


def dpi(mi: Any, tolerance: float = 0.0, **resources: Unpack[Resources]) -> Network:
    """Keep each weight that is at least (1 - tolerance) · η₂; all others become 0.

    ``mi`` holds weights, as for `mcp`.
    """
    check_options(tolerance=tolerance)
    with running(resources) as runner:
        weights = as_weights(mi, runner)
        scores = capacity(weights, 2, runner)

        def keep(band: slice) -> Matrix:
            return weights.scores[band] * (weights.scores[band] >= (1 - tolerance) * scores[band])

        by_bands("Scores", weights.shape, keep, runner, out=scores)
        kept = by_bands("Edges", weights.shape, lambda band: scores[band] > 0, runner, np.bool_)
        return weights.rescored(scores, kept, method="aracne", tolerance=tolerance)
