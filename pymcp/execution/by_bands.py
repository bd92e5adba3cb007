"""Matrices whose rows are cheap to compute."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.data.bands import bands
from pymcp.execution.runner import Runner


def by_bands(
    stage: str,
    shape: tuple[int, ...],
    compute: Callable[[slice], Any],
    runner: Runner,
    dtype: DTypeLike = np.float32,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Make, or overwrite, a matrix whose rows are cheap to compute."""
    matrix = runner.storage.matrix(shape, dtype) if out is None else out
    runner.update(stage, bands(shape), lambda band: matrix.__setitem__(band, compute(band)))
    return matrix
