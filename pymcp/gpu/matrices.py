"""Moving parts of matrices within the GPU, and their maxima."""

from typing import Any

import numpy as np

from pymcp.gpu.runtime import Gpu, cuda, gpu_kernel

_ROWS_PER_THREAD = 128


@gpu_kernel
def place_tile(tile: Any, first_row: int, first_column: int, mirrors: bool, matrix: Any) -> None:
    lane, place = cuda.grid(2)
    row, column = first_row + place, first_column + lane
    if place < tile.shape[0] and lane < tile.shape[1] and (column <= row or not mirrors):
        matrix[row, column] = tile[place, lane]
        if mirrors:
            matrix[column, row] = tile[place, lane]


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
def raise_maxima(matrix: Any, maxima: Any) -> None:
    column, part = cuda.grid(2)
    first = part * _ROWS_PER_THREAD
    if column < matrix.shape[1] and first < len(matrix):
        largest = np.float32(0)
        for row in range(first, min(first + _ROWS_PER_THREAD, len(matrix))):
            largest = max(largest, matrix[row, column])
        cuda.atomic.max(maxima, column, largest)


def columns_of(gpu: Gpu, matrix: Any, columns: Any) -> Any:
    panel = gpu.empty((len(matrix), len(columns)), np.float32)
    gpu.launch(copy_columns, panel.shape[::-1], matrix, columns, panel)
    return panel


def column_maxima(gpu: Gpu, matrix: Any) -> Any:
    """Give each column's largest value, or 0."""
    height, width = matrix.shape
    maxima = gpu.upload(np.zeros(width, np.float32))
    gpu.launch(raise_maxima, (width, -(-height // _ROWS_PER_THREAD)), matrix, maxima)
    return maxima
