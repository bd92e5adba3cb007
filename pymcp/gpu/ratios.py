"""MCP scores: each weight over its path capacity."""

from typing import Any

import numpy as np

from pymcp.gpu.runtime import cuda, gpu_kernel
from pymcp.kernels.ratios import LARGEST_RATIO


@gpu_kernel
def find_missing_path(weights: Any, capacities: Any, found: Any) -> None:
    column, row = cuda.grid(2)
    if row >= weights.shape[0] or column >= weights.shape[1]:
        return
    if capacities[row, column] == 0 and weights[row, column] != 0:
        found[0] = True


@gpu_kernel
def divide(weights: Any, capacities: Any) -> None:
    """Put the ratios in the place of the positive capacities, rounded as on the CPU."""
    column, row = cuda.grid(2)
    if row < weights.shape[0] and column < weights.shape[1] and capacities[row, column] > 0:
        ratio = np.float64(weights[row, column]) / np.float64(capacities[row, column])
        capacities[row, column] = min(ratio, LARGEST_RATIO)
