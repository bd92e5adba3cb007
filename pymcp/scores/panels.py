"""Tiles for products in which every row walks across a panel of a few genes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import split
from pymcp.data.tiles import Tile
from pymcp.networks.network import Network


class Panels:
    """A panel is some columns, and all rows walk.

    In a symmetric matrix it is some rows instead, which lie together in memory, and only the
    cheaper gene of each pair walks: the other direction is left 0, to be mirrored.
    """

    def __init__(self, network: Network, costs: NDArray[Any], width: int) -> None:
        self.symmetric = not network.directed
        self.order = np.argsort(costs, kind="stable") if self.symmetric else np.arange(len(costs))
        self.places = np.argsort(self.order)
        parts, everything = split(network.shape[1], width), slice(None)
        self.tiles = [
            Tile(self.order[part], everything) if self.symmetric else Tile(everything, part)
            for part in parts
        ]

    def rows_of(self, tile: Tile) -> NDArray[np.int64]:
        if not self.symmetric:
            return self.order
        return np.flatnonzero(self.places <= self.places[tile.rows[-1]])

    def turned(self, block: NDArray[Any]) -> NDArray[Any]:
        """View a tile as rows × panel, or the other way back."""
        return block.T if self.symmetric else block
