"""Known edges, and known non-edges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pymcp.data.names import Names


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """Labelled pairs of genes, as `pymcp.read_truth` returns them.

    Pair i runs from ``genes[regulators[i]]`` to ``genes[targets[i]]``, and is an edge if
    ``labels[i]``, else a known non-edge.
    """

    genes: Names
    regulators: NDArray[np.int32]
    targets: NDArray[np.int32]
    labels: NDArray[np.bool_]

    @cached_property
    def edges(self) -> "Truth":
        """The same without its non-edges, which in a matrix are nearly all."""
        true = np.flatnonzero(self.labels)
        return Truth(self.genes, self.regulators[true], self.targets[true], self.labels[true])

    def __repr__(self) -> str:
        edges = int(self.labels.sum())
        return f"<Truth: {edges:,} edges, {len(self.labels) - edges:,} non-edges>"
