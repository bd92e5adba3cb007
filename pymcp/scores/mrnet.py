"""MRNET: for each target, the genes that are most relevant and least redundant."""

import numpy as np

from pymcp.data.bands import Matrix
from pymcp.data.tiles import Tile
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.kernels.mrnet import LANES, mrnet_rows
from pymcp.kernels.scratch import aligned_zeros
from pymcp.networks.network import Network
from pymcp.scores.among_sources import among_sources, merge_directions
from pymcp.scores.panels import Panels


def mrnet_network(weights: Network, runner: Runner) -> Network:
    between = among_sources(weights, runner)
    scores = runner.storage.matrix(weights.shape)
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
