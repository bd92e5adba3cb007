"""Transposition in 8 × 8 blocks held in registers, several times faster than NumPy's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.simd import interleave, load, maximum, store


@helper
def _shuffle(rows: Any) -> Any:
    (a, b), (c, d) = interleave(rows[0], rows[4]), interleave(rows[1], rows[5])
    (e, f), (g, h) = interleave(rows[2], rows[6]), interleave(rows[3], rows[7])
    return a, b, c, d, e, f, g, h


@helper
def load_transposed(matrix: NDArray[Any], row: int, column: int) -> Any:
    width = matrix.shape[1]
    corner = row * width + column
    rows = (
        load(matrix, corner, 8),
        load(matrix, corner + width, 8),
        load(matrix, corner + 2 * width, 8),
        load(matrix, corner + 3 * width, 8),
        load(matrix, corner + 4 * width, 8),
        load(matrix, corner + 5 * width, 8),
        load(matrix, corner + 6 * width, 8),
        load(matrix, corner + 7 * width, 8),
    )
    return _shuffle(_shuffle(_shuffle(rows)))


@kernel
def merge_transposed(
    source: NDArray[np.float32],
    target: NDArray[np.float32],
    rows: tuple[int, int],
    columns: tuple[int, int],
) -> None:
    """Raise ``target[i, j]`` to ``source[j, i]`` over a range of rows and columns."""
    whole_rows = rows[1] - (rows[1] - rows[0]) % 8
    whole_columns = columns[1] - (columns[1] - columns[0]) % 8
    for row in range(rows[0], whole_rows, 8):
        for column in range(columns[0], whole_columns, 8):
            block = load_transposed(source, column, row)
            for line in range(8):
                offset = (row + line) * target.shape[1] + column
                store(target, offset, maximum(load(target, offset, 8), block[line]))
    for row in range(rows[0], rows[1]):
        for column in range(whole_columns if row < whole_rows else columns[0], columns[1]):
            target[row, column] = max(target[row, column], source[column, row])
