"""Path capacities: η₁ = W and η₍L+1₎ = W ⊗ η_L, where ⊗ is the max-min product."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from pymcp.data.bands import BYTES_BETWEEN_RELEASES, bands, is_on_disk
from pymcp.data.network import Matrix, Network
from pymcp.data.tiles import Tile
from pymcp.execution.runner import Resources, Runner, running
from pymcp.execution.symmetry import take_larger_direction
from pymcp.kernels.max_min import PANEL, max_min_panel, sort_strongest, strongest_count
from pymcp.kernels.scratch import aligned_zeros
from pymcp.kernels.transpose import merge_transposed
from pymcp.options import check_options
from pymcp.scores.among_sources import among_sources
from pymcp.scores.panels import Panels
from pymcp.scores.weights import as_weights


class MaxMinProduct:
    """Multiplies by the weights among the sources, whose sorted rows serve every product."""

    def __init__(self, weights: Network, runner: Runner) -> None:
        self.runner, self.steps = runner, among_sources(weights, runner)
        n_sources = len(self.steps)
        self.strongest = runner.storage.array((n_sources, strongest_count(n_sources)), np.uint64)

        def sort(band: slice) -> None:
            self.strongest[band] = sort_strongest(self.steps[band])

        runner.update("Sorting", bands(self.steps.shape, 1 << 16), sort)
        self.on_gpu, width = None, PANEL
        if runner.gpu is not None:
            from pymcp.gpu import max_min

            self.on_gpu = max_min.MaxMinTiles(
                runner.gpu, self.steps, self.strongest, weights.shape[1]
            )
            width = max_min.PANEL
        # A gene with few strong weights ends its walks soonest.
        self.panels = Panels(
            weights, self.strongest[:, min(n_sources, self.strongest.shape[1]) // 2], width
        )

    def apply(self, stage: str, capacities: Matrix, out: Matrix) -> None:
        """Multiply the weights, or the last product, into ``out``.

        That may be ``capacities`` itself, since a tile reads only what it overwrites.
        """
        compute = partial(self._tile if self.on_gpu is None else self._gpu_tile, capacities)
        if self.on_gpu is not None:
            self.on_gpu.start_product()
        self.runner.fill(stage, out, self.panels.tiles, compute)
        if self.panels.symmetric:
            take_larger_direction(out, self.runner)

    def _gpu_tile(self, capacities: Matrix, tile: Tile) -> Matrix:
        assert self.on_gpu is not None
        panels = self.panels
        columns = tile.rows if panels.symmetric else np.arange(capacities.shape[1])[tile.columns]
        result = self.on_gpu(
            lambda: panels.turned(capacities[tile]), columns, panels.rows_of(tile), panels.symmetric
        )
        return panels.turned(result)

    def _tile(self, capacities: Matrix, tile: Tile) -> Matrix:
        given, n_sources = capacities[tile], len(self.steps)
        panel, result = aligned_zeros((2, n_sources, PANEL), np.float32)
        if self.panels.symmetric:
            merge_transposed(given, panel, (0, n_sources), (0, len(given)))
        else:
            panel[:, : given.shape[1]] = given
        strongest, active_rows = (
            (self.strongest.view(np.uint32), self.strongest.view(np.float32)),
            self.panels.rows_of(tile),
        )
        # The system maps a disk matrix in pieces of up to 2 MB.
        most_scans = BYTES_BETWEEN_RELEASES >> 21 if is_on_disk(self.steps) else n_sources
        while len(active_rows):
            active_rows = active_rows[
                max_min_panel(self.steps, *strongest, active_rows, most_scans, panel, result) :
            ]
            self.runner.storage.release()
        if not self.panels.symmetric:
            return result[:, : given.shape[1]]
        block = np.zeros(given.shape, np.float32)
        merge_transposed(result, block, (0, len(block)), (0, n_sources))
        return block


def capacities_up_to(weights: Network, length: int, runner: Runner) -> list[Matrix]:
    """Give η₁ … η_length."""
    product, found = MaxMinProduct(weights, runner), [weights.scores]
    for step in range(2, length + 1):
        found.append(runner.storage.matrix(weights.shape))
        product.apply(f"Paths of length {step}", found[-2], found[-1])
    return found


def capacity(weights: Network, length: int, runner: Runner) -> Matrix:
    """Give η_length alone, in the memory of one matrix."""
    product, result = MaxMinProduct(weights, runner), runner.storage.matrix(weights.shape)
    for step in range(2, length + 1):
        product.apply(f"Paths of length {step}", weights.scores if step == 2 else result, result)
    return result


def path_capacity(mi: Any, path_length: int = 4, **resources: Unpack[Resources]) -> Network:
    """Give each pair the largest bottleneck weight among its paths of a given length.

    Paths may revisit genes. In a network of regulators × genes, they pass through regulators only.

    Parameters
    ----------
    mi
        Weights, symmetric or not: a `Network`, DataFrame, square array or file. Signs are dropped.

    Examples
    --------
    >>> import pymcp
    >>> float(pymcp.path_capacity([[0, 3, 1], [3, 0, 2], [1, 2, 0]], path_length=2).scores[0, 2])
    2.0
    """
    check_options(path_length=path_length)
    with running(resources) as runner:
        weights = as_weights(mi, runner)
        scores = capacity(weights, path_length, runner)
        return weights.rescored(scores, method="path_capacity", path_length=path_length)
