"""The max-min product of a weight matrix with a panel of 32 columns, exact but pruned.

A row of weights is walked from its largest entry down, and the walk stops when the next weight
could no longer raise any of the panel's 32 results.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.simd import (
    extract,
    load,
    lowest_bit,
    maximum,
    minimum,
    prefetch,
    splat,
    store,
    to_bits,
)

PANEL = 32
STEPS_PER_CHECK = 8


def strongest_count(n_columns: int) -> int:
    """Say how much of each row to sort. Walks over random weights take about 2√n steps."""
    wanted = min(n_columns, 12 * math.isqrt(n_columns) + 64)
    return -(-wanted // STEPS_PER_CHECK) * STEPS_PER_CHECK


def sort_strongest(weights: NDArray[np.float32]) -> NDArray[np.uint64]:
    """Give each row's largest weights, descending, each as its bits above its column."""
    n_rows, n_columns = weights.shape
    length = strongest_count(n_columns)
    # Non-negative floats sort as their bits do, and NumPy sorts integers with vector code.
    halves = np.zeros((n_rows, max(n_columns, length), 2), np.uint32)
    halves[:, :n_columns, 0] = np.arange(n_columns)
    halves[:, :n_columns, 1] = weights.view(np.uint32)
    keys = halves.view(np.uint64)[:, :, 0]
    keys.partition(-length)
    keys[:, -length:].sort()
    return keys[:, : -length - 1 : -1]


@helper
def _scan_rest(row: Any, panel: Any, ceiling: float, bounds: Any, best: Any) -> Any:
    """Go on through the unsorted rest of a row, whose weights are at most ``ceiling``."""
    whole = len(row) - len(row) % PANEL
    for start in range(0, whole, PANEL):
        if start % 1024 == 0:
            floor, still_open = np.float32(np.inf), to_bits(best < bounds)
            for lane in range(PANEL):
                floor = min(floor, extract(best, lane)) if still_open >> lane & 1 else floor
        weights = load(row, start, PANEL)
        useful = to_bits((weights > floor) & (weights <= ceiling))
        while useful:
            column = np.uint64(start + lowest_bit(useful))
            useful &= useful - 1
            best = maximum(
                best, minimum(load(panel, column * np.uint64(PANEL), PANEL), row[column])
            )
    for rest in range(whole, len(row)):
        best = maximum(best, minimum(load(panel, rest * PANEL, PANEL), row[rest]))
    return best


@kernel
def max_min_panel(
    weights: NDArray[np.float32],
    strongest_columns: NDArray[np.uint32],
    strongest_weights: NDArray[np.float32],
    active_rows: NDArray[np.int64],
    most_scans: int,
    panel: NDArray[np.float32],
    out: NDArray[np.float32],
) -> int:
    """For each active row s, set ``out[s]`` to the largest ``min(weights[s, k], panel[k])``.

    The two ``strongest`` arrays are views of `sort_strongest`: even entries of the first are
    columns, and odd entries of the second their weights. Returns the number of rows done, which
    is short of all once ``most_scans`` of them had to read on in ``weights`` itself.
    """
    # No result exceeds its column's maximum, so an empty column can't hold a walk up.
    bounds = splat(np.float32(0), PANEL)
    for row in range(len(panel)):
        bounds = maximum(bounds, load(panel, row * PANEL, PANEL))
    width = strongest_columns.shape[1]
    for position, own_row in enumerate(active_rows):
        upcoming = active_rows[min(position + 4, len(active_rows) - 1)]
        for line in range(4):
            prefetch(strongest_columns, upcoming * width + 16 * line)
        columns, values = strongest_columns[own_row], strongest_weights[own_row]
        best = splat(np.float32(0), PANEL)
        for start in range(0, width, 2 * STEPS_PER_CHECK):
            prefetch(columns, start + 128)
            for step in range(STEPS_PER_CHECK):
                entry = np.uint64(start + 2 * step)
                weight = values[entry + np.uint64(1)]
                through = load(panel, np.int64(columns[entry]) * PANEL, PANEL)
                best = maximum(best, minimum(through, weight))
            if not to_bits(best < minimum(bounds, weight)):
                break
        else:
            if width < 2 * len(panel):
                best = _scan_rest(weights[own_row], panel, weight, bounds, best)
                most_scans -= 1
        store(out, own_row * PANEL, best)
        if most_scans == 0:
            return position + 1
    return len(active_rows)
