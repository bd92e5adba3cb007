"""The values that a network can hold for each pair, beside its score."""

from typing import Any, NamedTuple

import numpy as np


class Layer(NamedTuple):
    dtype: Any
    meaning: str  # In plain words, as a report shows it.
    is_column: bool = True  # Of the edge table, where they stand in this order.
    digits: int | None = None  # To which that table rounds it.
    heading: str | None = None  # In a report, where the name alone would mislead.


LAYERS = {
    "direct": Layer(
        np.float32,
        "How closely the two genes' expression goes together, before any other gene is taken into "
        "account. It is 0 for unrelated genes, and says nothing about direct regulation.",
        heading="association",
    ),
    "correlation": Layer(
        np.float16,
        "Pearson's r of the two genes, from -1 (one falls as the other rises) to 1 (they rise "
        "together), once depth and covariates are allowed for.",
        digits=3,
    ),
    "sign": Layer(
        np.int8,
        "Positive if the two genes rise and fall together, negative if one falls as the other "
        "rises. It hints at activation or repression, but shows neither. Where known edges with "
        "signs were given, it may follow those instead.",
    ),
    "support": Layer(
        np.uint32,
        "The cells or samples in which both genes are detected. An edge that rests on a few "
        "scores less.",
    ),
    "fdr": Layer(
        np.float32,
        "False discovery rate: of the pairs that are associated at least as clearly, the share "
        "expected to be so by chance. A low rate doesn't rule out a common cause. With known "
        "edges, a target can also pass by its likeness to the regulator's other known targets.",
    ),
    "stability": Layer(
        np.float16,
        "The share of reruns, each on a random half of the samples, that found this edge too.",
        digits=3,
    ),
    "known": Layer(
        np.bool_,
        "Whether the pair was given as a known edge. The default method scores it as if it had "
        "been hidden, so a high score says that the data supports it.",
    ),
    "basis": Layer(np.float32, "The weight that the score was computed from.", is_column=False),
    "kept": Layer(np.bool_, "Whether the pair is an edge.", is_column=False),
}
COLUMNS = [name for name, layer in LAYERS.items() if layer.is_column]


def dense_type(name: str) -> Any:
    """Give the type of the scores or of a layer."""
    return np.dtype(np.float32 if name == "scores" else LAYERS[name].dtype)


def sparse_type(name: str) -> Any:
    """SciPy's sparse matrices have no half precision."""
    return np.dtype(np.float32) if dense_type(name) == np.float16 else dense_type(name)
