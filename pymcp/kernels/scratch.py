"""Working arrays for kernels, which allocate nothing themselves."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_CACHE_LINE = 64


def aligned_zeros(
    shape: tuple[int, ...], dtype: DTypeLike, zeros: Callable[..., Any] = np.zeros
) -> NDArray[Any]:
    """Allocate at the start of a cache line, since a vector across two takes twice as long."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = zeros((size + _CACHE_LINE,), np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def in_lanes(values: NDArray[Any], lanes: int, dtype: DTypeLike) -> NDArray[Any]:
    """Move the first axis, of partners, to the end, and pad it with zeros to whole vectors."""
    moved = aligned_zeros((*values.shape[1:], lanes), dtype)
    moved[..., : len(values)] = np.moveaxis(values, 0, -1)
    return moved
