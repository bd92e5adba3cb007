"""What the MI kernels share: a vector logarithm, and the counts that conditioning expects."""

import math
from typing import Any

import numpy as np

from pymcp.kernels.compiler import helper
from pymcp.kernels.simd import convert, maximum, minimum, multiply_add, view

LEAST_EXPECTED = 0.1  # As a share of what independent genes would put in a cell.


@helper
def log2(values: Any) -> Any:
    """Give log₂ of positive single-precision lanes, from a series around the nearest power of 2."""
    bits = view(values, np.uint32)
    exponents = (bits + (0x3F800000 - 0x3F3504F3)) >> 23
    near_one = view(bits - ((exponents - 127) << 23), np.float32)
    t = (near_one - 1.0) / (near_one + 1.0)
    square = t * t
    series = multiply_add(multiply_add(square, 1 / 9, 1 / 7), square, 1 / 5)
    series = multiply_add(multiply_add(series, square, 1 / 3), square, 1.0)
    return multiply_add(series * t, 2 / math.log(2), convert(exponents, np.float32) - 127.0)


@helper
def plausible(expected: Any, observed: Any, if_independent: Any) -> Any:
    """Keep a cell's fitted count, which can be negative, from falling far below a seen one."""
    return maximum(expected, minimum(observed, if_independent * LEAST_EXPECTED))
