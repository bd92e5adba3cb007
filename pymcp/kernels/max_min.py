"""The max-min product of a weight matrix with a panel of 32 columns, exact but pruned.

A row of weights is walked from its largest entry down, and the walk stops when the next weight
could no longer raise any of the panel's 32 results. Rows for which that takes too long,
as between two modules that are only weakly joined, are gone through whole.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.simd import (
    HAS_AVX512,
    load,
    maximum,
    minimum,
    prefetch,
    splat,
    store,
    to_bits,
)

PANEL = 32
STEPS_PER_CHECK = 8
_SCANNED_LANES = 32 if HAS_AVX512 else 16  # Four rows' results must stay in the registers.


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


@kernel
def walk_rows(
    strongest_columns: NDArray[np.uint32],
    strongest_weights: NDArray[np.float32],
    active_rows: NDArray[np.int64],
    panel: NDArray[np.float32],
    out: NDArray[np.float32],
    unfinished: NDArray[np.int64],
) -> int:
    """For each active row s, set ``out[s]`` to the largest ``min(weights[s, k], panel[k])``.

    The two ``strongest`` arrays are views of `sort_strongest`: even entries of the first are
    columns, and odd entries of the second their weights. Lists and counts the rows whose walk
    didn't end among those, which are left for `scan_rows`.
    """
    # No result exceeds its column's maximum, so an empty column can't hold a walk up.
    bounds = splat(np.float32(0), PANEL)
    for row in range(len(panel)):
        bounds = maximum(bounds, load(panel, row * PANEL, PANEL))
    width = strongest_columns.shape[1]
    n_unfinished = in_a_row = 0
    for position, own_row in enumerate(active_rows):
        upcoming = active_rows[min(position + 4, len(active_rows) - 1)]
        for line in range(4):
            prefetch(strongest_columns, upcoming * width + 16 * line)
        columns, values = strongest_columns[own_row], strongest_weights[own_row]
        best = splat(np.float32(0), PANEL)
        # Where walk after walk fails, most of them are given up early.
        longest = width // 8 if in_a_row % 16 > 2 else width
        for start in range(0, longest, 2 * STEPS_PER_CHECK):
            prefetch(columns, start + 128)
            for step in range(STEPS_PER_CHECK):
                entry = np.uint64(start + 2 * step)
                weight = values[entry + np.uint64(1)]
                through = load(panel, np.int64(columns[entry]) * PANEL, PANEL)
                best = maximum(best, minimum(through, weight))
            if not to_bits(best < minimum(bounds, weight)):
                in_a_row = 0
                break
        else:
            if longest < 2 * len(panel):
                unfinished[n_unfinished] = own_row
                n_unfinished += 1
                in_a_row += 1
        store(out, own_row * PANEL, best)
    return n_unfinished


@kernel
def scan_rows(
    weights: NDArray[np.uint32],
    rows: NDArray[np.int64],
    panel: NDArray[np.uint32],
    out: NDArray[np.uint32],
) -> None:
    """Do the same without pruning, four rows at a time, on the floats' bits.

    Those are in the same order, and processors compare more integers than floats at once.
    """
    last = len(rows) - 1
    for first in range(0, len(rows), 4):
        own = (
            rows[first],
            rows[min(first + 1, last)],
            rows[min(first + 2, last)],
            rows[min(first + 3, last)],
        )
        of_a, of_b, of_c, of_d = weights[own[0]], weights[own[1]], weights[own[2]], weights[own[3]]
        for lane in range(0, PANEL, _SCANNED_LANES):
            a = b = c = d = splat(np.uint32(0), _SCANNED_LANES)
            for column in range(np.uint64(len(panel))):
                through = load(panel, np.int64(column) * PANEL + lane, _SCANNED_LANES)
                a = maximum(a, minimum(through, of_a[column]))
                b = maximum(b, minimum(through, of_b[column]))
                c = maximum(c, minimum(through, of_c[column]))
                d = maximum(d, minimum(through, of_d[column]))
            for place, best in enumerate((a, b, c, d)):
                store(out, own[place] * PANEL + lane, best)
