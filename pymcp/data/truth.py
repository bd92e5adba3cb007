"""Known edges, and known non-edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.names import Names


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """Labelled pairs of genes, as `pymcp.read_truth` returns them.

    Pair i runs from ``genes[regulators[i]]`` to ``genes[targets[i]]``, and is an edge if
    ``labels[i]``, else a known non-edge. Any ``weights`` are negative for a repression.
    """

    genes: Names
    regulators: NDArray[np.int32]
    targets: NDArray[np.int32]
    labels: NDArray[np.bool_]
    weights: NDArray[np.float32] | None = None

    def subset(self, chosen: NDArray[Any]) -> "Truth":
        weights = None if self.weights is None else self.weights[chosen]
        ends = self.regulators[chosen], self.targets[chosen]
        return Truth(self.genes, *ends, self.labels[chosen], weights)

    @cached_property
    def edges(self) -> "Truth":
        """The same without its non-edges, which in a matrix are nearly all."""
        return self.subset(np.flatnonzero(self.labels))

    def __repr__(self) -> str:
        edges = int(self.labels.sum())
        return f"<Truth: {edges:,} edges, {len(self.labels) - edges:,} non-edges>"
