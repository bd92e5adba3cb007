"""Sums of products over samples, for correlations."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.gpu.runtime import BLOCK, SIDE, Gpu, Kept, PairTiles, cuda, gpu_kernel

_ROWS, _COLUMNS = 8, 4  # Each thread's share of the result, held in registers.
_WARP = BLOCK[0]


@gpu_kernel
def add_products(left: Any, right: Any, is_first: bool, out: Any) -> None:
    """Add leftᵀ · right, both samples × genes, to ``out``; or set it, if ``is_first``."""
    thread, row = cuda.grid(2)
    row, column = row * _ROWS, thread // _WARP * _WARP * _COLUMNS + thread % _WARP
    height, width = out.shape
    if row >= height or column >= width:
        return
    sums, values = (
        cuda.local.array((_ROWS, _COLUMNS), out.dtype),
        cuda.local.array(_COLUMNS, out.dtype),
    )
    for i in range(_ROWS):
        for j in range(_COLUMNS):
            sums[i, j] = 0
    for sample in range(len(left)):
        for j in range(_COLUMNS):
            values[j] = right[sample, min(column + j * _WARP, width - 1)]
        for i in range(_ROWS):
            factor = left[sample, min(row + i, height - 1)]
            for j in range(_COLUMNS):
                sums[i, j] += factor * values[j]
    for i in range(_ROWS):
        for j in range(_COLUMNS):
            if row + i < height and column + j * _WARP < width:
                earlier = 0 if is_first else out[row + i, column + j * _WARP]
                out[row + i, column + j * _WARP] = earlier + sums[i, j]


@gpu_kernel
def transpose(matrix: Any, out: Any) -> None:
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = matrix[column, row]


class ProductTiles(PairTiles):
    shape = SIDE, SIDE

    def __init__(
        self, gpu: Gpu, chunks: Callable[[Any], Iterator[NDArray[Any]]], n_bytes: int
    ) -> None:
        """``chunks`` yields some genes × a few samples at a time, ``n_bytes`` for each gene."""
        self.gpu, self.chunks, self.n_bytes = gpu, chunks, n_bytes
        self.kept = Kept(gpu)

    def _by_sample(self, chunk: NDArray[Any]) -> Any:
        turned = self.gpu.empty(chunk.shape[::-1], chunk.dtype)
        self.gpu.launch(transpose, (len(chunk), chunk.shape[1]), self.gpu.upload(chunk), turned)
        return turned

    def _chunks_on_gpu(self, genes: NDArray[np.int64]) -> Any:
        uploads = map(self._by_sample, self.chunks(genes))
        if genes.tobytes() in self.kept.items or len(genes) * self.n_bytes < self.gpu.spare_bytes():
            return self.kept.get(genes.tobytes(), lambda: list(uploads))
        return uploads

    def on_gpu(self, sources: NDArray[np.int64], targets: slice) -> Any:
        columns = np.arange(targets.start, targets.stop)
        threads = -(-len(columns) // (_WARP * _COLUMNS)) * _WARP, -(-len(sources) // _ROWS)
        both = zip(self._chunks_on_gpu(sources), self._chunks_on_gpu(columns), strict=True)
        for index, (left, right) in enumerate(both):
            if index == 0:
                out = self.gpu.empty((len(sources), len(columns)), left.dtype)
            self.gpu.launch(add_products, threads, left, right, index == 0, out)
        return out
