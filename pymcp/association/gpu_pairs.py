"""Filling the matrix of pairs on the GPU itself, where the next stage can find it."""

import numpy as np

from pymcp.association.pairwise import Genes, fill_pairs
from pymcp.data.bands import Matrix
from pymcp.data.tiles import Tile, grid
from pymcp.execution.on_gpu import fetch, on_gpu, stays_on_gpu
from pymcp.execution.runner import Runner
from pymcp.gpu.matrices import place_tile
from pymcp.gpu.runtime import PairTiles


def fill_pairs_on_gpu(
    stage: str, sources: Genes, n_genes: int, tiles: PairTiles, runner: Runner
) -> Matrix:
    """As `fill_pairs`, for tiles that are exactly symmetric and have 0 for self-pairs."""
    gpu, shape, mirrors = tiles.gpu, (len(sources), n_genes), len(sources) == n_genes
    if not stays_on_gpu(4 * len(sources) * n_genes, runner):
        return fill_pairs(stage, sources, n_genes, tiles.shape, tiles, runner)
    with gpu.in_use():
        whole = gpu.empty(shape, np.float32)

    def compute(tile: Tile) -> None:
        block = tiles.on_gpu(sources[tile.rows], tile.columns)
        corner = tile.rows.start, tile.columns.start
        gpu.launch(place_tile, block.shape[::-1], block, *corner, mirrors, whole)

    on_gpu(stage, grid(shape, *tiles.shape, lower=mirrors), compute, runner)
    matrix = fetch(whole, runner)
    gpu.keep_copy(matrix, whole)
    return matrix
