"""MRNET: for each target, the genes that are most relevant and least redundant."""

from typing import Any, Unpack

import numpy as np

from pymcp.data.network import Matrix, Network
from pymcp.data.tiles import Tile
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Resources, running
from pymcp.kernels.mrnet import LANES, mrnet_rows
from pymcp.kernels.scratch import aligned_zeros
from pymcp.scores.among_sources import among_sources, merge_directions
from pymcp.scores.panels import Panels
from pymcp.scores.weights import as_weights


def mrnet(mi: Any, **resources: Unpack[Resources]) -> Network:
    """Pick genes for each target by their weight less their mean weight to those picked before.

    Picking stops when that is no longer positive, and a pair's score is the larger of its two
    directions. Of two genes with equal merit the earlier is picked, as in minet.
    ``mi`` holds weights, as for `mcp`.
    """
    with running(resources) as runner:
        weights = as_weights(mi, runner)
        between, scores = among_sources(weights, runner), runner.storage.matrix(weights.shape)
        n_sources = len(between)
        width = n_sources + -n_sources % LANES
        panels = Panels(weights, np.arange(n_sources), 8 if n_sources > 2_000 else 64)

        def compute(tile: Tile) -> Matrix:
            given = panels.turned(weights.scores[tile]).T
            relevances = aligned_zeros((len(given), width), np.float64)
            relevances[:, :n_sources] = given
            block = np.zeros(given.shape, np.float32)
            mrnet_rows(relevances, between, aligned_zeros((2, width), np.float64), block)
            return panels.turned(block.T)

        runner.fill("MRNET", scores, panels.tiles, compute)
        merge_directions(scores, weights, runner)
        kept = by_bands("Edges", weights.shape, lambda band: scores[band] > 0, runner, np.bool_)
        return weights.rescored(scores, kept, method="mrnet")
