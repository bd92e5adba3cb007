"""A counter that processes can share."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.simd import any_intrinsic


@any_intrinsic
def _add_one(typing: Any, counter: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), emit


@kernel
def take_turn(counter: NDArray[np.int64]) -> int:
    """Give 0, 1, 2 …, each to one caller only."""
    return _add_one(counter)
