"""Completing a symmetric matrix of which each pair was computed once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import is_on_disk, split
from pymcp.data.tiles import Tile, grid
from pymcp.execution.runner import Runner

_CACHED = 128  # The side of a block that, with its mirror image, stays in the cache.


def _tiles(matrix: NDArray[Any]) -> list[Tile]:
    # On disk, a row of a tile should be several pages long.
    side = 2048 if is_on_disk(matrix) else 512
    return grid(matrix.shape, side, max(side, 1024), lower=True)


def mirror_lower(matrix: NDArray[Any], runner: Runner) -> None:
    """Copy the lower triangle over the upper."""

    def mirror(tile: Tile) -> None:
        for part in split(tile.rows.stop - tile.rows.start, _CACHED):
            rows = slice(tile.rows.start + part.start, tile.rows.start + part.stop)
            left = slice(tile.columns.start, min(tile.columns.stop, rows.start))
            matrix[left, rows] = matrix[rows, left].T
            if tile.columns.stop > rows.start:
                block = matrix[rows, rows]
                block[:] = np.where(np.tri(len(block), dtype=bool), block, block.T)

    runner.update("Mirroring", _tiles(matrix), mirror)


def take_larger_direction(matrix: NDArray[np.float32], runner: Runner) -> None:
    """Give both directions of each pair the larger of their values."""
    from pymcp.kernels.transpose import merge_transposed

    def merge(tile: Tile) -> None:
        for row in range(tile.rows.start, tile.rows.stop, _CACHED):
            rows = row, min(row + _CACHED, tile.rows.stop)
            for column in range(tile.columns.start, min(tile.columns.stop, rows[1]), _CACHED):
                columns = column, min(column + _CACHED, tile.columns.stop)
                merge_transposed(matrix, matrix, rows, columns)
                merge_transposed(matrix, matrix, columns, rows)

    runner.update("Mirroring", _tiles(matrix), merge)
