"""The matrix that every estimator fills: regulators × genes, or all genes × all genes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.data.tiles import Tile, grid
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import mirror_lower

Genes = NDArray[np.int64]
PairBlock = Callable[[Genes, slice], NDArray[Any]]


def self_pairs(genes: Genes, columns: slice) -> tuple[Genes, Genes]:
    """Give the places in a tile where a gene meets itself."""
    inside = np.flatnonzero((columns.start <= genes) & (genes < columns.stop))
    return inside, genes[inside] - columns.start


def fill_pairs(
    stage: str,
    sources: Genes,
    n_genes: int,
    tile_shape: tuple[int, int],
    compute: PairBlock,
    runner: Runner,
    dtype: DTypeLike = np.float32,
    *,
    symmetric: bool = True,
) -> NDArray[Any]:
    """Compute sources × genes, each pair of a symmetric square once. Self-pairs are 0."""
    matrix = runner.storage.matrix((len(sources), n_genes), dtype)
    mirrors = symmetric and len(sources) == n_genes

    def compute_tile(tile: Tile) -> NDArray[Any]:
        block = compute(sources[tile.rows], tile.columns)
        block[self_pairs(sources[tile.rows], tile.columns)] = 0
        return block

    runner.fill(stage, matrix, grid(matrix.shape, *tile_shape, lower=mirrors), compute_tile)
    if mirrors:
        mirror_lower(matrix, runner)
    return matrix
