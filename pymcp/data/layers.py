"""The values that a network can hold for each pair, beside its score."""

from typing import Any, NamedTuple

import numpy as np


class Layer(NamedTuple):
    dtype: Any
    is_column: bool = True  # Of the edge table, where they stand in this order.
    digits: int | None = None  # To which that table rounds it.


LAYERS = {
    "direct": Layer(np.float32),
    "correlation": Layer(np.float16, digits=3),
    "sign": Layer(np.int8),
    "fdr": Layer(np.float64),
    "stability": Layer(np.float16, digits=3),
    "basis": Layer(np.float32, is_column=False),
    "kept": Layer(np.bool_, is_column=False),
}
COLUMNS = [name for name, layer in LAYERS.items() if layer.is_column]


def dense_type(name: str) -> Any:
    """Give the type of the scores or of a layer."""
    return np.dtype(np.float32 if name == "scores" else LAYERS[name].dtype)


def sparse_type(name: str) -> Any:
    """SciPy's sparse matrices have no half precision."""
    return np.dtype(np.float32) if dense_type(name) == np.float16 else dense_type(name)
