"""Order-1 partial correlations, with a thread for each pair."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.gpu.runtime import Gpu, Kept, cuda, gpu_kernel
from pymcp.kernels.cmi import Neighbours

PANEL = 256
_UPLOAD = 1 << 25


@gpu_kernel
def first_order_pairs(
    neighbours: Any, first_row: int, active_rows: Any, correlations: Any, gains: Any, best: Any
) -> None:
    """As the CPU's `first_order_panel`, for the active rows of a band."""
    offsets, conditions, own, own_gains = neighbours
    lane, place = cuda.grid(2)
    if place >= len(active_rows) or lane >= best.shape[1]:
        return
    row = active_rows[place] - first_row
    if not 0 <= row < len(offsets) - 1:
        return
    direct, largest = correlations[active_rows[place], lane], -1.0
    for entry in range(offsets[row], offsets[row + 1]):
        left = direct - own[entry] * correlations[conditions[entry], lane]
        square = left * left * (gains[conditions[entry], lane] * own_gains[entry])
        if square > largest:  # Never so for NaN.
            largest = square
    best[place, lane] = largest


class FirstOrderTiles:
    def __init__(self, gpu: Gpu, neighbours: Neighbours) -> None:
        self.gpu, self.neighbours, self.kept = gpu, neighbours, Kept(gpu)

    def _upload(self, band: slice) -> tuple[Any, ...]:
        offsets = self.neighbours.offsets[band.start : band.stop + 1]
        conditions, own = (array[offsets[0] : offsets[-1]] for array in self.neighbours[1:])
        return tuple(
            map(self.gpu.upload, (offsets - offsets[0], conditions, own, 1 / (1 - own * own)))
        )

    def __call__(
        self, active_rows: NDArray[np.int64], correlations: NDArray[Any], gains: NDArray[Any]
    ) -> Any:
        with self.gpu.in_use():
            panel = tuple(map(self.gpu.upload, (active_rows, correlations, gains)))
            best = self.gpu.empty((len(active_rows), gains.shape[1]), np.float64)
            for band in bands((len(gains),) * 2, _UPLOAD):
                rows = self.kept.get(band.start, partial(self._upload, band))
                self.gpu.launch(first_order_pairs, best.shape[::-1], rows, band.start, *panel, best)
            return best.copy_to_host()
