"""Known edges as the learner takes them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pymcp.data.truth import Truth

_LEAST_WEIGHT = 0.01
_HIGHEST_QUANTILE = 0.97  # A few huge weights, such as -log10 of p = 0, must not silence the rest.


class Prior(NamedTuple):
    """CSR arrays of sources × genes, without self-pairs."""

    edges: Any  # Weights of at most 1, negative for a repression.
    non_edges: Any = None  # If given, the only pairs that count as false.


def _relative(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """Weights have any unit, and often a long tail. The heavier half of their sum counts fully."""
    sizes = np.nan_to_num(np.abs(weights)).astype(np.float64) + 1e-30
    sizes = np.minimum(sizes, np.quantile(sizes, _HIGHEST_QUANTILE, method="lower"))
    full = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
    return np.where(weights < 0, -1, 1) * np.clip(sizes / full, _LEAST_WEIGHT, 1)


def _matrix(pairs: Truth, sources: NDArray[np.int64]) -> Any:
    """A pair that is listed more than once keeps its largest weight, and + before -."""
    shape = len(sources), len(pairs.genes)
    weights = np.ones(len(pairs.labels), np.float32)
    if pairs.weights is not None and pairs.labels.any():
        weights = _relative(pairs.weights).astype(np.float32)
    places = np.searchsorted(sources, pairs.regulators) * shape[1] + pairs.targets
    order = np.lexsort([-weights, -np.abs(weights)])
    places, first = np.unique(places[order], return_index=True)
    return sparse.csr_array((weights[order[first]], np.divmod(places, shape[1])), shape=shape)


def as_prior(
    known: Truth, sources: NDArray[np.int64], varies: NDArray[np.bool_], *, listed_only: bool
) -> Prior:
    """``known`` has the data's genes. A gene that doesn't vary has nothing to teach."""
    known = known.subset(varies[known.regulators] & varies[known.targets])
    non_edges = _matrix(known.subset(~known.labels), sources) if listed_only else None
    return Prior(_matrix(known.edges, sources), non_edges)
