"""Tiles: the parts of a matrix that are computed one at a time.

They depend on the job, never on threads or ranks, so that results and checkpoints don't. Only where
nodes share the genes out is a tile cut in two at each border.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import split


class Tile(NamedTuple):
    """An index into a matrix."""

    rows: Any  # A slice, or an array of row numbers.
    columns: slice

    def size(self, shape: tuple[int, ...]) -> int:
        rows = range(shape[0])[self.rows] if isinstance(self.rows, slice) else self.rows
        return len(rows) * len(range(shape[1])[self.columns])


def grid(shape: tuple[int, ...], height: int, width: int, *, lower: bool = False) -> list[Tile]:
    """Cover a matrix, or only its lower triangle, with tiles of at most the given size."""
    return [
        Tile(rows, columns)
        for rows in split(shape[0], height)
        for columns in split(rows.stop if lower else shape[1], width)
    ]


class Bundle:
    """Matrices whose tiles are computed together, and are saved and sent as one run of bytes.

    Those ``of_columns`` describe the columns alone, and have them in their first axis.
    """

    def __init__(
        self, of_pairs: Sequence[NDArray[Any]], of_columns: Sequence[NDArray[Any]]
    ) -> None:
        self.of_pairs = of_pairs
        self.of_columns = of_columns
        self.shape = of_pairs[0].shape

    def _views(self, tile: Tile) -> list[NDArray[Any]]:
        return [m[tile] for m in self.of_pairs] + [m[tile.columns] for m in self.of_columns]

    def pack(self, blocks: Sequence[NDArray[Any]]) -> NDArray[np.uint8]:
        both = zip(blocks, (*self.of_pairs, *self.of_columns), strict=True)
        parts = (np.ascontiguousarray(block, matrix.dtype) for block, matrix in both)
        return np.concatenate([part.reshape(-1).view(np.uint8) for part in parts])

    def __getitem__(self, tile: Tile) -> NDArray[np.uint8]:
        return self.pack(self._views(tile))

    def __setitem__(self, tile: Tile, packed: NDArray[np.uint8]) -> None:
        for view in self._views(tile):
            view[:] = packed[: view.nbytes].view(view.dtype).reshape(view.shape)
            packed = packed[view.nbytes :]
