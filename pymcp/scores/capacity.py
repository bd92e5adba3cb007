"""Path capacities: η₁ = W and η₍L+1₎ = W ⊗ η_L, where ⊗ is the max-min product."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pymcp.data.bands import Matrix, bands, split
from pymcp.data.tiles import Tile
from pymcp.execution.on_gpu import fetch, stays_on_gpu
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import take_larger_direction
from pymcp.kernels.max_min import PANEL, scan_rows, sort_strongest, strongest_count, walk_rows
from pymcp.kernels.scratch import aligned_zeros
from pymcp.kernels.transpose import merge_transposed
from pymcp.networks.network import Network
from pymcp.scores.among_sources import among_sources
from pymcp.scores.panels import Panels

if TYPE_CHECKING:
    from pymcp.scores.gpu_capacity import TiledProduct


class MaxMinProduct:
    """Multiplies by the weights among the sources, whose sorted rows serve every product."""

    def __init__(self, weights: Network, runner: Runner) -> None:
        self.runner = runner
        self.steps = among_sources(weights, runner)
        n_sources = len(self.steps)
        self.strongest = runner.storage.array((n_sources, strongest_count(n_sources)), np.uint64)

        def sort(band: slice) -> None:
            self.strongest[band] = sort_strongest(self.steps[band])

        runner.update("Sorting", bands(self.steps.shape, 1 << 16), sort)
        # A gene with few strong weights ends its walks soonest.
        costs = self.strongest[:, min(n_sources, self.strongest.shape[1]) // 2]
        self.panels = Panels(weights, costs, PANEL)

    def apply(self, stage: str, capacities: Matrix, out: Matrix) -> None:
        """Multiply the weights, or the last product, into ``out``.

        That may be ``capacities`` itself, since a tile reads only what it overwrites.
        """
        self.runner.fill(stage, out, self.panels.tiles, partial(self._tile, capacities))
        if self.panels.symmetric:
            take_larger_direction(out, self.runner)

    def _tile(self, capacities: Matrix, tile: Tile) -> Matrix:
        given = capacities[tile]
        n_sources = len(self.steps)
        panel, result = aligned_zeros((2, n_sources, PANEL), np.float32)
        if self.panels.symmetric:
            merge_transposed(given, panel, (0, n_sources), (0, len(given)))
        else:
            panel[:, : given.shape[1]] = given
        strongest = self.strongest.view(np.uint32), self.strongest.view(np.float32)
        rows = self.panels.rows_of(tile)
        unfinished = np.empty_like(rows)
        n_unfinished = walk_rows(*strongest, rows, panel, result, unfinished)
        steps, panel_bits, result_bits = (
            each.view(np.uint32) for each in (self.steps, panel, result)
        )
        for some in split(n_unfinished, self.runner.storage.reads_between_releases(self.steps)):
            scan_rows(steps, unfinished[some], panel_bits, result_bits)
            self.runner.storage.release()
        if not self.panels.symmetric:
            return result[:, : given.shape[1]]
        block = np.zeros(given.shape, np.float32)
        merge_transposed(result, block, (0, len(block)), (0, n_sources))
        return block


def _product(weights: Network, runner: Runner) -> "MaxMinProduct | TiledProduct":
    if runner.gpu is None:
        return MaxMinProduct(weights, runner)
    from pymcp.scores.gpu_capacity import TiledProduct

    return TiledProduct(weights, runner)


def paths_stay_on_gpu(weights: Network, runner: Runner) -> bool:
    """Say whether the weights, two products and the sorted weights can all stay there."""
    return stays_on_gpu(4 * (3 * weights.scores.size + 3 * len(weights.sources) ** 2), runner)


def capacities_up_to(weights: Network, length: int, runner: Runner) -> list[Matrix]:
    """Give η₁ … η_length."""
    found = [weights.scores]
    if paths_stay_on_gpu(weights, runner):
        from pymcp.scores.gpu_capacity import WholeProducts

        products = WholeProducts(weights, runner)
        return found + [fetch(products.up_to(step), runner) for step in range(2, length + 1)]
    product = _product(weights, runner)
    for step in range(2, length + 1):
        found.append(runner.storage.matrix(weights.shape))
        product.apply(f"Paths of length {step}", found[-2], found[-1])
    return found


def capacity(weights: Network, length: int, runner: Runner) -> Matrix:
    """Give η_length alone, in the memory of one matrix."""
    if paths_stay_on_gpu(weights, runner):
        from pymcp.scores.gpu_capacity import WholeProducts

        return fetch(WholeProducts(weights, runner).up_to(length), runner)
    product = _product(weights, runner)
    result = runner.storage.matrix(weights.shape)
    for step in range(2, length + 1):
        product.apply(f"Paths of length {step}", weights.scores if step == 2 else result, result)
    return result


def capacity_network(weights: Network, path_length: int, runner: Runner) -> Network:
    scores = capacity(weights, path_length, runner)
    return weights.rescored(scores, method="path_capacity", path_length=path_length)
