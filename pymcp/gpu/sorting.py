"""Putting each row's weights nearly in descending order, by counting them into narrow buckets.

The order within a bucket is left to chance. A walk is exact all the same, because it stops by the
largest weight that is really still to come.
"""

import math
from typing import Any

import numpy as np

from pymcp.gpu.matrices import column_maxima
from pymcp.gpu.runtime import Gpu, cuda, device_function, gpu_kernel
from pymcp.kernels.max_min import STEPS_PER_CHECK

_OCTAVES = 32  # Weights further below the largest than this share the last bucket.
_MOST_BUCKETS = 8192


@device_function
def _bucket(weight: Any, top: Any, n_buckets: int) -> int:
    """``top`` is log₂ of the largest weight."""
    if weight > 0:
        place = (top - math.log2(weight)) * np.float32(n_buckets / _OCTAVES)
        if place < n_buckets:
            return max(int(place), 0)
    return n_buckets - 1


@gpu_kernel
def count_buckets(weights: Any, top: Any, counts: Any) -> None:
    column, row = cuda.grid(2)
    if row < weights.shape[0] and column < weights.shape[1]:
        cuda.atomic.add(counts, (_bucket(weights[row, column], top, len(counts)), row), 1)


@gpu_kernel
def start_buckets(counts: Any) -> None:
    """Turn the counts, buckets × rows, into each bucket's first place."""
    row, idle = cuda.grid(2)
    if row < counts.shape[1] and not idle:
        start = 0
        for bucket in range(len(counts)):
            count = counts[bucket, row]
            counts[bucket, row] = start
            start += count


@gpu_kernel
def fill_buckets(weights: Any, top: Any, places: Any, columns: Any, ordered: Any) -> None:
    column, row = cuda.grid(2)
    if row < weights.shape[0] and column < weights.shape[1]:
        weight = weights[row, column]
        place = cuda.atomic.add(places, (_bucket(weight, top, len(places)), row), 1)
        columns[row, place], ordered[row, place] = column, weight


@gpu_kernel
def find_ceilings(ordered: Any, ceilings: Any) -> None:
    row, idle = cuda.grid(2)
    if row < len(ordered) and not idle:
        largest = np.float32(0)
        for check in range(ceilings.shape[1] - 1, -1, -1):
            for step in range(STEPS_PER_CHECK):
                largest = max(largest, ordered[row, check * STEPS_PER_CHECK + step])
            ceilings[row, check] = largest


def sort_rows(gpu: Gpu, weights: Any) -> tuple[Any, Any, Any]:
    """Give the columns and weights in order, and the largest weight from each check onwards."""
    height, width = weights.shape
    n_checks = -(-width // STEPS_PER_CHECK)
    top = np.log2(max(column_maxima(gpu, weights).copy_to_host().max(), np.finfo(np.float32).tiny))
    counts = gpu.zeros((min(width, _MOST_BUCKETS), height), np.int32)
    columns = gpu.zeros((height, n_checks * STEPS_PER_CHECK), np.uint32)
    ordered = gpu.zeros(columns.shape, np.float32)
    ceilings = gpu.empty((height, n_checks), np.float32)
    gpu.launch(count_buckets, (width, height), weights, top, counts)
    gpu.launch(start_buckets, (height, 1), counts)
    gpu.launch(fill_buckets, (width, height), weights, top, counts, columns, ordered)
    gpu.launch(find_ceilings, (height, 1), ordered, ceilings)
    return columns, ordered, ceilings
