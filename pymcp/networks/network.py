"""The one type for everything that scores pairs of genes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Matrix, Pairs, take_pairs
from pymcp.data.expression import is_sparse
from pymcp.data.layers import COLUMNS, LAYERS, dense_type
from pymcp.data.names import Names, as_names, make_unique, positions
from pymcp.io.graphs import to_graph
from pymcp.machine import check_room
from pymcp.messages import InputError, counted, not_found
from pymcp.networks.regulons import cut_regulons
from pymcp.networks.selection import chosen_pairs, ranked_pairs
from pymcp.networks.sparse import sparse_matrices, stored_bands, stored_pairs, values_of
from pymcp.networks.writing import handed_off, write_network
from pymcp.settings.edges import EdgeChoice, Selection, Writing
from pymcp.settings.public import public
from pymcp.settings.regulation import Cutting

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

# The parameters that still hold when another method scores the same weights.
_OF_THE_WEIGHTS = frozenset(
    """
    estimator unit bins spline_order n_samples normalized min_detected layer use_raw missing group
    renamed_genes n_free_samples excess_kurtosis input_unit covariates samples_left_out data
    """.split()
)


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Scores for sources × targets; a higher score is a more likely edge.

    A dense network has every pair, in NumPy arrays. A sparse one has only its edges, in SciPy's
    CSR arrays, and all other pairs score 0. Each matrix but the scores may be None.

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
        Each pair's own weight, such as its mutual information. It orders equal scores.
    correlation
        Pearson correlations given depth and covariates, to three digits.
    stability
        The share of subsamples in which each pair was among the top edges.
    kept
        Which pairs are edges: in a sparse network, and for a method that selects.
    fdr
        Each pair's false discovery rate.
    fdr_curve
        In its place, in files from pymcp 0.1: ascending direct weights (row 0), and the rate from
        each upwards (row 1).
    sign
        Each pair's own, where it doesn't follow from ``correlation``.
    support
        The samples in which both genes are detected, if some genes are mostly 0.
    known
        Which pairs were given as known edges.
    basis
        The weights that the scores were computed from, if those are not ``direct``, as in
        ``mcp(clr(mi))``.
    """

    scores: Any
    sources: Names
    targets: Names
    directed: bool
    parameters: dict[str, Any] = field(default_factory=dict)
    direct: Any = None
    correlation: Any = None
    stability: Any = None
    kept: Any = None
    fdr_curve: NDArray[np.float64] | None = None
    sign: Any = None
    fdr: Any = None
    basis: Any = None
    support: Any = None
    known: Any = None

    def __post_init__(self) -> None:
        for name, matrix in self.matrices.items():
            if matrix.shape != self.shape:
                raise InputError(
                    f"{name} has shape {matrix.shape}, but the names need {self.shape}"
                )
        if not (self.directed or self.is_square):
            raise InputError("an undirected network needs the same genes as sources and targets")

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        method = self.parameters.get("method", "given scores")
        edges = f", {counted(self.n_held, 'edge')}" if self.is_sparse else ""
        return f"<Network: {method}, {self.shape[0]:,} × {self.shape[1]:,} genes, {kind}{edges}>"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sources), len(self.targets)

    @property
    def matrices(self) -> dict[str, Any]:
        """The scores, and the other matrices that it has, by name."""
        every = {name: getattr(self, name) for name in ("scores", *LAYERS)}
        return {name: matrix for name, matrix in every.items() if matrix is not None}

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.scores)

    @cached_property
    def is_square(self) -> bool:
        return np.array_equal(self.sources, self.targets)

    @cached_property
    def source_columns(self) -> NDArray[np.int64]:
        """Each source's place among the targets, or -1."""
        return positions(self.sources, self.targets)

    @cached_property
    def target_rows(self) -> NDArray[np.int64]:
        """Each target's place among the sources, or -1."""
        return positions(self.targets, self.sources)

    @property
    def n_pairs(self) -> int:
        """The pairs that can be edges: no self-pair, and an undirected pair once."""
        ordered = self.shape[0] * self.shape[1] - int((self.source_columns >= 0).sum())
        return ordered if self.directed else ordered // 2

    @cached_property
    def n_held(self) -> int:
        """Those of `n_pairs` whose values it holds."""
        if not self.is_sparse:
            return self.n_pairs
        ordered = sum(
            int(np.count_nonzero(self.source_columns[rows] != columns))
            for _, (rows, columns) in stored_bands(self.scores)
        )
        return ordered if self.directed else ordered // 2

    @property
    def weights(self) -> Any:
        """The direct weights, which for a network of MI are its scores."""
        return self.scores if self.direct is None else self.direct

    @property
    def computed_from(self) -> Any:
        """The weights that the scores were computed from."""
        return self.weights if self.basis is None else self.basis

    @property
    def selection(self) -> Selection:
        """The choice of edges that it was made with, which `edges` takes by default."""
        return Selection.of(self.parameters)

    @property
    def has_selection(self) -> bool:
        """Whether only some of its pairs count as edges."""
        return self.kept is not None or bool(self.selection.in_effect())

    @property
    def is_excerpt(self) -> bool:
        """Whether this is only some edges of one of our networks, the others' values being lost."""
        is_ours = "method" in self.parameters or self.direct is not None
        return is_ours and self.n_held < self.n_pairs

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
        """Make the network that a method computes from this one's scores."""
        parameters = {k: v for k, v in self.parameters.items() if k in _OF_THE_WEIGHTS} | parameters
        return replace(
            self,
            scores=scores,
            direct=self.weights,
            basis=None if self.direct is None else self.scores,
            kept=kept,
            stability=None,
            parameters=parameters,
        )

    def with_layer(self, name: str, matrix: NDArray[Any]) -> Network:
        """Add a dense matrix, of which a sparse network takes only its own pairs."""
        if not self.is_sparse:
            added: dict[str, Any] = {name: matrix}
        else:
            pairs = stored_pairs(self.scores)
            added = sparse_matrices(self.shape, pairs, {name: take_pairs(matrix, *pairs)})
        return replace(self, **added)

    def values_at(self, pairs: Pairs) -> dict[str, NDArray[Any]]:
        """Give what each matrix but ``kept`` holds for some pairs."""
        found = values_of({n: m for n, m in self.matrices.items() if n != "kept"}, pairs)
        return {name: each.astype(dense_type(name), copy=False) for name, each in found.items()}

    def fdr_of(self, weights: NDArray[Any]) -> NDArray[np.float64]:
        """Give the false discovery rates of direct weights."""
        if self.fdr_curve is None:
            raise InputError("this network has no false discovery rates; infer it with `fdr`")
        steps, rates = self.fdr_curve
        return np.append(1.0, rates)[np.searchsorted(steps, weights, side="right")]

    def describe_pairs(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> pd.DataFrame:
        """Make the edge table for pairs given by position."""
        import pandas as pd

        listed = {n: m for n, m in self.matrices.items() if n == "scores" or n in COLUMNS}
        found = values_of(listed, (rows, columns))
        scores = found["scores"]
        if "correlation" in found:
            found.setdefault("direct", scores)
            found.setdefault("sign", np.sign(found["correlation"]).astype(np.int8))
        if "fdr" not in found and self.fdr_curve is not None:
            found["fdr"] = self.fdr_of(found.get("direct", scores))
        table = {"source": self.sources[rows], "target": self.targets[columns], "weight": scores}
        for name in filter(found.__contains__, COLUMNS):
            digits = LAYERS[name].digits
            table[name] = found[name] if digits is None else found[name].astype(float).round(digits)
        edges = pd.DataFrame(table)
        edges.attrs["directed"] = self.directed
        return edges

    @public(EdgeChoice)
    def edges(self, top: int | None = None, **choice: Any) -> pd.DataFrame:
        """List edges, best first; equal scores go by direct weight, then by name.

        An undirected pair is listed once, and a self-pair never. The filters apply in the order
        ``regulators`` and ``genes``, ``min_weight``, ``fdr``, ``top_per_regulator``, ``top``. The
        pairs that are left out are never sorted or listed.

        Parameters
        ----------
        {options}

        Returns
        -------
        A table of ``source``, ``target``, ``weight`` (the score) and, as far as the network has
        them, ``direct``, ``correlation``, ``sign``, ``support``, ``fdr``, ``stability`` and
        ``known``.

        Examples
        --------
        >>> import pymcp
        >>> network = pymcp.infer(pymcp.simulate(50, 200).expression)
        >>> network.edges(top=2, regulators=["G7"])["source"].tolist()
        ['G7', 'G7']
        """
        return self.describe_pairs(*ranked_pairs(self, EdgeChoice.of(choice | {"top": top})))

    @public(EdgeChoice)
    def select(self, top: int | None = None, **choice: Any) -> Network:
        """Keep only the edges that `edges` would list.

        Parameters
        ----------
        {options}

        Returns
        -------
        A sparse network of the same genes.

        Examples
        --------
        >>> import pymcp
        >>> pymcp.mcp([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).select(top=2)
        <Network: mcp, 3 × 3 genes, undirected, 2 edges>
        """
        choice["top"] = top
        pairs = chosen_pairs(self, EdgeChoice.of(choice))
        held = sparse_matrices(self.shape, pairs, self.values_at(pairs), mirror=not self.directed)
        return replace(self, **held, parameters=self.parameters | Selection.of(choice).in_effect())

    @public(Cutting)
    def regulons(self, **options: Any) -> pd.DataFrame:
        """Give each regulator's signed targets, as many as the evidence supports.

        A target must pass the false discovery rate. It must then be among the regulator's ten
        best, or score near the best of both genes. The log names regulons that are nearly the
        same, and `pymcp.similar_regulons` lists them all.

        Parameters
        ----------
        {options}

        Returns
        -------
        A table of ``source``, ``target`` and ``weight``, which is the score with the sign of the
        correlation. `pymcp.activity` and decoupler take it.

        Examples
        --------
        >>> import pymcp
        >>> data = pymcp.simulate(100, 200)
        >>> list(pymcp.infer(data.expression, regulators=data.regulators).regulons().columns)
        ['source', 'target', 'weight']
        """
        return cut_regulons(self, Cutting.of(options))

    def renamed(self, names: Any) -> Network:
        """Give the genes other names, such as symbols for identifiers.

        Parameters
        ----------
        names
            A dict or Series from the present names. A gene without a new name keeps its own, and
            repeated names are made unique.

        Returns
        -------
        A network that shares this one's matrices.

        Examples
        --------
        >>> import pymcp
        >>> pymcp.mcp([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).renamed({"0": "SPI1"}).sources.tolist()
        ['SPI1', '1', '2']
        """
        import pandas as pd

        given = {str(old): new for old, new in names.items() if not pd.isna(new) and new != ""}
        genes = as_names(dict.fromkeys([*self.targets, *self.sources]))
        new = make_unique(as_names(given.get(gene, gene) for gene in genes))
        sources, targets = new[positions(self.sources, genes)], new[positions(self.targets, genes)]
        return replace(self, sources=sources, targets=targets)

    def to_dense(self) -> Network:
        """Give the network in NumPy arrays. A pair that a sparse one lacks scores 0."""
        if not self.is_sparse:
            return self
        pair_bytes = sum(matrix.dtype.itemsize for matrix in self.matrices.values())
        check_room(self.shape[0] * self.shape[1] * pair_bytes, "every pair of this network")
        dense = {
            name: matrix.toarray().astype(dense_type(name), copy=False)
            for name, matrix in self.matrices.items()
        }
        return replace(self, **dense)

    def to_frame(self) -> pd.DataFrame:
        """Give the scores as a dense table of sources × targets."""
        import pandas as pd

        scores = Network(self.scores, self.sources, self.targets, self.directed).to_dense().scores
        return pd.DataFrame(scores, self.sources, self.targets, copy=not self.is_sparse)

    @public(EdgeChoice)
    def edges_for(self, format: str, **choice: Any) -> pd.DataFrame:
        """List edges as another tool reads them.

        Parameters
        ----------
        format : {'pyscenic', 'decoupler', 'viper', 'pyviper', 'dream', 'beeline'}
        {options}

        Returns
        -------
        That tool's columns. An undirected edge stands both ways.

        Examples
        --------
        >>> import pymcp
        >>> list(pymcp.infer(pymcp.simulate(50, 200).expression).edges_for("pyscenic", top=9))
        ['TF', 'target', 'importance']
        """
        edges = self.edges(**choice)
        return next(handed_off(self, [edges], format, float(edges["weight"].min())))

    @public(EdgeChoice)
    def to_networkx(self, **choice: Any) -> nx.Graph[str]:
        """Make a graph of the edges that `edges` would list.

        Parameters
        ----------
        {options}

        Returns
        -------
        A ``Graph`` or ``DiGraph``, whose edges have the edge table's columns.

        Examples
        --------
        >>> import pymcp
        >>> pymcp.mcp([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).to_networkx(top=2).number_of_edges()
        2
        """
        return to_graph(self.edges(**choice), directed=self.directed)

    @public(Writing, EdgeChoice)
    def write(self, path: str | PathLike[str], format: str | None = None, **choice: Any) -> None:
        """Write a file, whole or not at all.

        Parameters
        ----------
        path
            ``.h5`` is the network itself; ``.tsv``, ``.csv`` and ``.xlsx`` are edge tables;
            ``.graphml`` and ``.sif`` are graphs.
        {options}

        Returns
        -------
        None.

        Examples
        --------
        >>> import pymcp
        >>> pymcp.mcp([[0, 3, 1], [3, 0, 2], [1, 2, 0]]).write("edges.tsv", top=2)
        """
        write_network(self, path, format, choice)
