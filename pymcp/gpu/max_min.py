"""The pruned max-min product, with a thread for each pair."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.gpu.runtime import Gpu, Kept, cuda, gpu_kernel
from pymcp.kernels.max_min import STEPS_PER_CHECK

PANEL = 1024
_UPLOAD = 1 << 27  # Weights go to the GPU in bands of this many, in case not all of them fit.


@gpu_kernel
def copy_columns(matrix: Any, columns: Any, panel: Any) -> None:
    lane, row = cuda.grid(2)
    if row < panel.shape[0] and lane < panel.shape[1]:
        panel[row, lane] = matrix[row, columns[lane]]


@gpu_kernel
def keep_columns(result: Any, columns: Any, walks: Any, symmetric: bool, matrix: Any) -> None:
    lane, row = cuda.grid(2)
    if row < result.shape[0] and lane < result.shape[1] and walks[row]:
        matrix[row, columns[lane]] = result[row, lane]
        if symmetric:  # Where two threads write one element, they write the same value.
            matrix[columns[lane], row] = result[row, lane]


@gpu_kernel
def column_maxima(panel: Any, bounds: Any) -> None:
    lane, idle = cuda.grid(2)
    if lane < panel.shape[1] and not idle:
        largest = np.float32(0)
        for row in range(len(panel)):
            largest = max(largest, panel[row, lane])
        bounds[lane] = largest


@gpu_kernel
def walk(rows: Any, first_row: int, walks: Any, panel: Any, bounds: Any, out: Any) -> None:
    """``rows`` are a band of the weights, and the columns and values of their strongest, sorted."""
    weights, strongest_columns, strongest_weights = rows
    lane, row = cuda.grid(2)
    if row >= len(weights) or lane >= panel.shape[1]:
        return
    best, finished = np.float32(0), not walks[first_row + row]
    start = 0
    while not finished and start < strongest_columns.shape[1]:
        for step in range(start, start + STEPS_PER_CHECK):
            best = max(
                best, min(strongest_weights[row, step], panel[strongest_columns[row, step], lane])
            )
        start += STEPS_PER_CHECK
        finished = best >= min(bounds[lane], strongest_weights[row, start - 1])
    if not finished and start < len(panel):
        for column in range(len(panel)):
            if weights[row, column] > best:
                best = max(best, min(weights[row, column], panel[column, lane]))
    out[first_row + row, lane] = best


class MaxMinTiles:
    """Keeps the weights on the GPU, and each product for the next, as far as there is room."""

    def __init__(
        self, gpu: Gpu, steps: NDArray[np.float32], strongest: NDArray[np.uint64], n_genes: int
    ) -> None:
        self.gpu, self.steps, self.strongest, self.kept = gpu, steps, strongest, Kept(gpu)
        self.shape = len(steps), n_genes
        self.previous: Any = None
        self.product: Any = None
        self.columns_done = 0

    def start_product(self) -> None:
        """Begin the next product. Other ranks or a checkpoint may have done part of the last."""
        with self.gpu.in_use():
            self.previous = self.product if self.columns_done == self.shape[1] else None
            self.product, self.columns_done = None, 0
            if 4 * self.shape[0] * self.shape[1] < self.gpu.spare_bytes():
                self.product = self.gpu.empty(self.shape, np.float32)

    def _upload(self, band: slice) -> tuple[Any, ...]:
        strongest = self.strongest[band]
        parts = (
            self.steps[band],
            strongest.view(np.uint32)[:, ::2],
            strongest.view(np.float32)[:, 1::2],
        )
        return tuple(map(self.gpu.upload, parts))

    def __call__(
        self,
        given: Any,
        columns: NDArray[np.int64],
        active_rows: NDArray[np.int64],
        symmetric: bool,
    ) -> Any:
        """Give rows × ``columns``. ``given()`` is the last product's, for when the GPU lacks it."""
        gpu, shape = self.gpu, (self.shape[0], len(columns))
        on_host = np.ascontiguousarray(given()) if self.previous is None else None
        walks = np.zeros(shape[0], np.bool_)
        walks[active_rows] = True
        with gpu.in_use():
            on_gpu = gpu.upload(columns), gpu.upload(walks)
            if on_host is None:
                panel = gpu.empty(shape, np.float32)
                gpu.launch(copy_columns, shape[::-1], self.previous, on_gpu[0], panel)
            else:
                panel = gpu.upload(on_host)
            bounds, out = gpu.empty(shape[1:], np.float32), gpu.empty(shape, np.float32)
            gpu.launch(column_maxima, (shape[1], 1), panel, bounds)
            for band in bands(self.steps.shape, _UPLOAD):
                rows = self.kept.get(band.start, partial(self._upload, band))
                gpu.launch(
                    walk,
                    (shape[1], band.stop - band.start),
                    rows,
                    band.start,
                    on_gpu[1],
                    panel,
                    bounds,
                    out,
                )
            if self.product is not None:
                gpu.launch(keep_columns, shape[::-1], out, *on_gpu, symmetric, self.product)
                self.columns_done += len(columns)
            return out.copy_to_host()
