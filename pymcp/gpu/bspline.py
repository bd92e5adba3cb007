"""B-spline MI, with a thread for each pair, summed as on the CPU: a few weights of x at a time."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.gpu.runtime import SIDE, Gpu, Kept, PairTiles, cuda, gpu_kernel
from pymcp.kernels.bspline import AT_ONCE, EMPTY, MOST_PER_SUM, Splines
from pymcp.kernels.information import LEAST_EXPECTED

_ROWS = 64 + AT_ONCE  # The most bins, and room for the padding of the weights.


@gpu_kernel
def spread_weights(genes: Any, order: int, dense: Any) -> None:
    """Write out bins × samples × genes."""
    bounds, samples, weights, zero_weights, _, _ = genes
    gene, gene_bin = cuda.grid(2)
    if gene >= dense.shape[2] or gene_bin >= dense.shape[0]:
        return
    for sample in range(dense.shape[1]):
        dense[gene_bin, sample, gene] = zero_weights[gene, gene_bin]
    for group in range(bounds.shape[1] - 1):
        index = gene_bin - group
        for entry in range(bounds[gene, group], bounds[gene, group + 1]):
            dense[gene_bin, samples[entry], gene] = (
                weights[entry, index] if 0 <= index < order else 0
            )


@gpu_kernel
def bspline_pairs(genes: Any, dense: Any, y_totals: Any, y_loadings: Any, out: Any) -> None:
    bounds, samples, weights, zero_weights, totals, loadings = genes
    y, x = cuda.grid(2)
    if x >= out.shape[0] or y >= out.shape[1]:
        return
    n_bins, n_samples, _ = dense.shape
    joint, total = cuda.local.array(_ROWS, np.float64), 0.0
    for y_bin in range(n_bins):
        for row in range(n_bins + AT_ONCE):
            joint[row] = 0
        for group in range(bounds.shape[1] - 1):
            for index in range(0, weights.shape[1], AT_ONCE):
                for start in range(bounds[x, group], bounds[x, group + 1], MOST_PER_SUM):
                    first = second = third = np.float32(0)
                    for entry in range(start, min(start + MOST_PER_SUM, bounds[x, group + 1])):
                        weight = dense[y_bin, samples[entry], y]
                        first += weight * weights[entry, index]
                        second += weight * weights[entry, index + 1]
                        third += weight * weights[entry, index + 2]
                    joint[group + index] += first
                    joint[group + index + 1] += second
                    joint[group + index + 2] += third
        among_zeros = y_totals[y, y_bin]
        for x_bin in range(n_bins):
            among_zeros -= joint[x_bin]
        for x_bin in range(n_bins):
            cell = joint[x_bin] + among_zeros * zero_weights[x, x_bin]
            if cell > 0 and totals[x, x_bin] > EMPTY and y_totals[y, y_bin] > EMPTY:
                expected = totals[x, x_bin] * y_totals[y, y_bin] / n_samples
                if loadings.shape[2]:
                    fitted = 0.0
                    for index in range(loadings.shape[2]):
                        fitted += loadings[x, x_bin, index] * y_loadings[y, y_bin, index]
                    expected = max(fitted, min(cell, expected * LEAST_EXPECTED))
                total += cell * math.log2(cell / expected)
    out[x, y] = max(total / n_samples, 0.0)


class SplineTiles(PairTiles):
    def __init__(self, gpu: Gpu, splines: Splines) -> None:
        self.gpu, self.splines, self.kept = gpu, splines, Kept(gpu)
        side = min(max(2**28 // (splines.n_samples * splines.totals.shape[1]), 32), SIDE)
        self.shape = side, side

    def _upload(self, genes: NDArray[np.int64]) -> tuple[Any, ...]:
        splines, bounds = self.splines, self.splines.bounds[genes]
        pieces = [slice(start, stop) for start, stop in bounds[:, [0, -1]]]
        lengths = bounds[:, -1] - bounds[:, 0]
        bounds = bounds - bounds[:, :1] + (np.cumsum(lengths) - lengths)[:, None]
        samples, weights = (
            np.concatenate([array[p] for p in pieces])
            for array in (splines.samples, splines.weights)
        )
        margins = splines.zero_weights[genes], splines.totals[genes], splines.loadings[genes]
        return tuple(map(self.gpu.upload, (bounds, samples, weights, *margins)))

    def _spread(self, genes: NDArray[np.int64]) -> tuple[Any, ...]:
        arrays, n_bins = self._upload(genes), self.splines.totals.shape[1]
        dense = self.gpu.empty((n_bins, self.splines.n_samples, len(genes)), np.float32)
        self.gpu.launch(spread_weights, (len(genes), n_bins), arrays, self.splines.order, dense)
        return dense, *arrays[-2:]

    def on_gpu(self, sources: NDArray[np.int64], targets: slice) -> Any:
        columns = np.arange(targets.start, targets.stop)
        x = self.kept.get(sources.tobytes(), partial(self._upload, sources))
        y = self.kept.get((targets.start, targets.stop), partial(self._spread, columns))
        out = self.gpu.empty((len(sources), len(columns)), np.float32)
        self.gpu.launch(bspline_pairs, out.shape[::-1], x, *y, out)
        return out
