"""The pruned max-min product, with a thread for each pair."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.gpu.matrices import column_maxima, keep_columns
from pymcp.gpu.runtime import BLOCK, Gpu, Kept, cuda, gpu_kernel
from pymcp.gpu.sorting import sort_rows
from pymcp.kernels.max_min import STEPS_PER_CHECK

PANEL = 1024
_UPLOAD = 1 << 27  # Weights are sorted in bands of this many, in case not all of them fit.
_WARP = BLOCK[0]


@gpu_kernel
def walk(rows: Any, first_row: int, walks: Any, panel: Any, bounds: Any, out: Any) -> None:
    """``rows`` are a band of the weights, from `sort_rows`."""
    columns, weights, ceilings = rows
    # All rows cross a few of the panel's columns before the next few, which so stay in the cache.
    thread, group = cuda.grid(2)
    row, lane = thread // _WARP, group * _WARP + thread % _WARP
    if row >= len(weights) or lane >= panel.shape[1]:
        return
    best, bound = np.float32(0), bounds[lane] if walks[first_row + row] else np.float32(0)
    for check in range(ceilings.shape[1]):
        if best >= min(bound, ceilings[row, check]):
            break
        for offset in range(STEPS_PER_CHECK):
            step = np.uint64(check * STEPS_PER_CHECK + offset)
            best = max(best, min(weights[row, step], panel[columns[row, step], lane]))
    out[first_row + row, lane] = best


class Walks:
    """Multiplies panels by the weights among the sources. The GPU must be `in_use`."""

    def __init__(self, gpu: Gpu, n_sources: int, steps: Callable[[slice], Any]) -> None:
        """``steps`` gives a band of those weights on the GPU."""
        self.gpu, self.steps, self.kept = gpu, steps, Kept(gpu)
        self.bands = bands((n_sources, n_sources), _UPLOAD)

    def sorted_rows(self, band: slice) -> tuple[Any, Any, Any]:
        return self.kept.get(band.start, lambda: sort_rows(self.gpu, self.steps(band)))

    def multiply(
        self, panel: Any, columns: Any, active_rows: NDArray[np.int64], symmetric: bool, whole: Any
    ) -> Any:
        """Give the product of a panel, and enter it as those ``columns`` of ``whole``, if any."""
        gpu, (height, width) = self.gpu, panel.shape
        is_active = np.zeros(height, np.bool_)
        is_active[active_rows] = True
        walks, bounds = gpu.upload(is_active), column_maxima(gpu, panel)
        out = gpu.empty(panel.shape, np.float32)
        for band in self.bands:
            threads = (band.stop - band.start) * _WARP, -(-width // _WARP)
            gpu.launch(walk, threads, self.sorted_rows(band), band.start, walks, panel, bounds, out)
        if whole is not None:
            gpu.launch(keep_columns, (width, height), out, columns, walks, symmetric, whole)
        return out
