"""The one type for everything that scores pairs of genes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import take_pairs
from pymcp.data.names import Names, positions
from pymcp.data.selection import Pairs, select_pairs
from pymcp.messages import InputError, not_found

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

Matrix = NDArray[np.float32]
# The optional matrices, each shaped like the scores.
LAYERS = ("direct", "correlation", "stability", "kept")
# The parameters that still hold when another method scores the same weights.
_OF_THE_WEIGHTS = frozenset(
    """
    estimator unit bins spline_order n_samples normalized min_detected layer use_raw missing group
    """.split()
)


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Scores for sources × targets; a higher score is a more likely edge.

    Attributes
    ----------
    scores
        The matrix. In a square network, sources and targets are the same genes.
    sources, targets
        Names of its rows and columns.
    directed
        False if the network is square and symmetric.
    parameters
        How it was made.
    direct
        The weights that the scores were computed from. They order equal scores.
    correlation
        Pearson correlations, to three digits.
    stability
        The share of subsamples in which each pair was among the top edges.
    kept
        For a method that selects edges, which it kept.
    fdr_curve
        Ascending direct weights (row 0), and the false discovery rate from each upwards (row 1).
    """

    scores: Matrix
    sources: Names
    targets: Names
    directed: bool
    parameters: dict[str, Any] = field(default_factory=dict)
    direct: Matrix | None = None
    correlation: NDArray[np.float16] | None = None
    stability: NDArray[np.float16] | None = None
    kept: NDArray[np.bool_] | None = None
    fdr_curve: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        for name in ("scores", *LAYERS):
            matrix = getattr(self, name)
            if matrix is not None and matrix.shape != self.shape:
                raise InputError(
                    f"{name} has shape {matrix.shape}, but the names need {self.shape}"
                )
        if not (self.directed or self.is_square):
            raise InputError("an undirected network needs the same genes as sources and targets")

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        method = self.parameters.get("method", "given scores")
        return f"<Network: {method}, {self.shape[0]:,} × {self.shape[1]:,} genes, {kind}>"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources), len(self.targets)

    @cached_property
    def is_square(self) -> bool:
        return np.array_equal(self.sources, self.targets)

    @cached_property
    def source_columns(self) -> NDArray[np.int64]:
        """Each source's place among the targets, or -1."""
        return positions(self.sources, self.targets)

    @property
    def n_pairs(self) -> int:
        """The pairs that can be edges: no self-pair, and an undirected pair once."""
        ordered = self.scores.size - int((self.source_columns >= 0).sum())
        return ordered if self.directed else ordered // 2

    @property
    def weights(self) -> Matrix:
        """The direct weights, which for a network of MI are its scores."""
        return self.scores if self.direct is None else self.direct

    @property
    def is_excerpt(self) -> bool:
        """Whether this is only some edges of one of our networks, the others' values being lost."""
        return bool(self.parameters.get("only_selected")) and "method" in self.parameters

    def self_pairs(self, rows: slice = slice(None)) -> Pairs:
        """Index the self-pairs within some rows."""
        columns = self.source_columns[rows]
        return np.flatnonzero(columns >= 0), columns[columns >= 0]

    def locate(self, gene: str, role: str) -> int:
        """Give a gene's place among the ``"source"`` or ``"target"`` genes."""
        names = self.sources if role == "source" else self.targets
        place = int(positions([gene], names)[0])
        if place < 0:
            raise not_found(f"{role} gene", gene, names.tolist())
        return place

    def rescored(self, scores: Matrix, kept: Any = None, **parameters: Any) -> Network:
        """Make the network that a method computes from this one."""
        parameters = {k: v for k, v in self.parameters.items() if k in _OF_THE_WEIGHTS} | parameters
        return replace(
            self,
            scores=scores,
            direct=self.weights,
            kept=kept,
            stability=None,
            parameters=parameters,
        )

    def fdr_of(self, weights: NDArray[Any]) -> NDArray[np.float64]:
        """Give the false discovery rates of direct weights."""
        if self.fdr_curve is None:
            raise InputError("this network has no false discovery rates; infer it with `fdr`")
        steps, rates = self.fdr_curve
        return np.append(1.0, rates)[np.searchsorted(steps, weights, side="right")]

    def to_frame(self) -> pd.DataFrame:
        """Give the scores as a table of sources × targets."""
        import pandas as pd

        return pd.DataFrame(self.scores, index=self.sources, columns=self.targets, copy=True)

    def edges(
        self,
        top: int | None = None,
        *,
        top_per_regulator: int | None = None,
        min_weight: float | None = None,
        fdr: float | None = None,
    ) -> pd.DataFrame:
        """List edges, best first; equal scores go by direct weight, then by name.

        An undirected pair is listed once, and a self-pair never. The filters apply in the order
        ``min_weight``, ``fdr``, ``top_per_regulator``, ``top``.

        Parameters
        ----------
        top
            Keep this many edges. The other pairs are never sorted or listed.
        top_per_regulator
            Keep this many for each source; in an undirected network, for each gene.
        min_weight
            Keep scores of at least this.
        fdr
            Keep edges whose direct association has at most this false discovery rate.

        Returns
        -------
        ``source``, ``target``, ``weight`` (the score) and, as far as the network has them,
        ``direct``, ``correlation``, ``sign``, ``fdr`` and ``stability``.
        """
        return self.describe_pairs(*select_pairs(self, top, top_per_regulator, min_weight, fdr))

    def describe_pairs(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> pd.DataFrame:
        """Make the edge table for pairs given by position."""
        import pandas as pd

        table: dict[str, Any] = {"source": self.sources[rows], "target": self.targets[columns]}
        table["weight"] = take_pairs(self.scores, rows, columns)
        if self.direct is not None or self.correlation is not None:
            table["direct"] = take_pairs(self.weights, rows, columns)
        if self.correlation is not None:
            correlation = take_pairs(self.correlation, rows, columns).astype(np.float32)
            table["correlation"] = correlation.round(3)
            table["sign"] = np.sign(correlation).astype(np.int8)
        if self.fdr_curve is not None:
            table["fdr"] = self.fdr_of(table.get("direct", table["weight"]))
        if self.stability is not None:
            table["stability"] = take_pairs(self.stability, rows, columns).astype(float).round(3)
        edges = pd.DataFrame(table, copy=False)
        edges.attrs["directed"] = self.directed
        return edges

    def edges_for(self, format: str, **selection: Any) -> pd.DataFrame:
        """List edges for ``pyscenic``, ``decoupler``, ``viper``, ``dream`` or ``beeline``.

        ``selection`` takes the options of `edges`.
        """
        from pymcp.io.handoffs import table_for

        return table_for(self, format, selection)

    def to_networkx(self, **selection: Any) -> nx.Graph[str]:
        """Give a graph of the edges that the options of `edges` select."""
        from pymcp.io.graphs import to_graph

        return to_graph(self.edges(**selection), directed=self.directed)

    def write(self, path: str | PathLike[str], format: str | None = None, **selection: Any) -> None:
        """Write a file, whole or not at all.

        By default the suffix decides: ``.h5`` is the whole network; ``.tsv``, ``.csv`` and
        ``.xlsx`` are edge tables; ``.graphml`` and ``.sif`` are graphs. docs/formats.md lists
        every ``format``. ``selection`` takes the options of `edges`.
        """
        from pymcp.io.write import write_network

        write_network(self, path, format, selection)
