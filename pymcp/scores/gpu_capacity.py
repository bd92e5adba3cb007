"""Path capacities on a GPU: whole, or in tiles that return to the host."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Matrix, bands
from pymcp.data.tiles import Tile
from pymcp.execution.on_gpu import on_gpu
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import take_larger_direction
from pymcp.gpu import max_min
from pymcp.gpu.matrices import columns_of
from pymcp.gpu.ratios import divide, find_missing_path
from pymcp.kernels.max_min import STEPS_PER_CHECK
from pymcp.networks.network import Network
from pymcp.scores.among_sources import among_sources
from pymcp.scores.panels import Panels


def _telling_place(n_sources: int) -> int:
    """Say which of a gene's sorted weights stands for its cost: one that only long walks reach."""
    return min(n_sources // 2, 6 * math.isqrt(n_sources))


def _genes_of(tile: Tile, panels: Panels) -> NDArray[np.int64]:
    return tile.rows if panels.symmetric else np.arange(tile.columns.start, tile.columns.stop)


class WholeProducts:
    """Multiplies by the weights again and again, without a copy to the host."""

    def __init__(self, weights: Network, runner: Runner) -> None:
        assert runner.gpu is not None
        self.runner, self.gpu = runner, runner.gpu
        with self.gpu.in_use():
            self.weights = steps = self.gpu.copy_of(weights.scores)
            if not weights.is_square:
                steps = columns_of(self.gpu, steps, self.gpu.upload(weights.source_columns))
        self.product, self.length = self.weights, 1
        self.walks = max_min.Walks(self.gpu, len(steps), steps.__getitem__)
        costs = np.empty((len(steps), 1), np.float32)
        check = np.array([_telling_place(len(steps)) // STEPS_PER_CHECK])

        def sort(band: slice) -> None:
            ceilings = self.walks.sorted_rows(band)[2]
            costs[band] = columns_of(self.gpu, ceilings, self.gpu.upload(check)).copy_to_host()

        on_gpu("Sorting", self.walks.bands, sort, runner)
        self.panels = Panels(weights, costs[:, 0], max_min.PANEL)

    def _multiply(self, previous: Any, tile: Tile) -> None:
        panels = self.panels
        columns = self.gpu.upload(_genes_of(tile, panels))
        panel = columns_of(self.gpu, previous, columns)
        self.walks.multiply(panel, columns, panels.rows_of(tile), panels.symmetric, self.product)

    def up_to(self, length: int) -> Any:
        """Go on to η_length, and give it."""
        while self.length < length:
            self.length += 1
            multiply = partial(self._multiply, self.product)
            with self.gpu.in_use():
                self.product = self.gpu.empty(self.weights.shape, np.float32)
            on_gpu(f"Paths of length {self.length}", self.panels.tiles, multiply, self.runner)
        return self.product

    def divide_if_all_have_paths(self) -> bool:
        """Turn the last product into MCP scores, unless some weight has a capacity of 0."""
        gpu, threads = self.gpu, self.weights.shape[::-1]
        with gpu.in_use():
            found = gpu.upload(np.zeros(1, np.bool_))
            gpu.launch(find_missing_path, threads, self.weights, self.product, found)
            if found.copy_to_host()[0]:
                return False
            gpu.launch(divide, threads, self.weights, self.product)
        return True


class TiledProduct:
    """As `MaxMinProduct`. Each product also stays on the GPU for the next, if there is room."""

    def __init__(self, weights: Network, runner: Runner) -> None:
        assert runner.gpu is not None
        self.runner, self.gpu = runner, runner.gpu
        steps, upload = among_sources(weights, runner), runner.gpu.upload
        self.walks = max_min.Walks(self.gpu, len(steps), lambda band: upload(steps[band]))
        place = -1 - _telling_place(len(steps))

        # The GPU's order is partly chance, but all ranks and a resumed run need the same tiles.
        def costs(band: slice) -> Matrix:
            return np.partition(steps[band], place)[:, place].copy()

        every_cost = np.concatenate(runner.collect("Sorting", bands(steps.shape), costs))
        self.panels = Panels(weights, every_cost, max_min.PANEL)
        self.product: Any = None
        self.n_tiles_done = 0

    def apply(self, stage: str, capacities: Matrix, out: Matrix) -> None:
        # Other ranks or a checkpoint may have supplied part of the last product.
        previous = self.product if self.n_tiles_done == len(self.panels.tiles) else None
        self.product, self.n_tiles_done = None, 0
        with self.gpu.in_use():
            if out.nbytes < self.gpu.spare_bytes():
                self.product = self.gpu.empty(out.shape, np.float32)
        self.runner.fill(stage, out, self.panels.tiles, partial(self._tile, capacities, previous))
        if self.panels.symmetric:
            take_larger_direction(out, self.runner)

    def _tile(self, capacities: Matrix, previous: Any, tile: Tile) -> Matrix:
        gpu, panels = self.gpu, self.panels
        given = np.ascontiguousarray(panels.turned(capacities[tile])) if previous is None else None
        with gpu.in_use():
            columns = gpu.upload(_genes_of(tile, panels))
            panel = columns_of(gpu, previous, columns) if given is None else gpu.upload(given)
            rows = panels.rows_of(tile)
            result = self.walks.multiply(panel, columns, rows, panels.symmetric, self.product)
            self.n_tiles_done += 1
        return panels.turned(gpu.download(result))
