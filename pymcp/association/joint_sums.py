"""All that the default needs of pairs of sparse genes, from one visit to their shared cells.

That is their correlation, the correlation of their ranks, and the number of those cells. Genes are
ranked as they are read, so nothing the size of the expression is made, but for the sources' lists.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import SOURCES_AT_ONCE, Moments, Standardized, sparse_moments
from pymcp.association.pairwise import Genes, self_pairs
from pymcp.association.ranking import stored_ranks
from pymcp.association.significance import Null, RankCorrelations
from pymcp.association.sparse_products import paired_products, tile_width
from pymcp.association.support import support_dtype
from pymcp.data.bands import Matrix, split
from pymcp.data.compressed import csr, runs_of
from pymcp.data.conditioning import Conditioning, Doubles
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import (
    changed_lazily,
    chosen_lazily,
    node_changes,
    nodes_of,
    over_genes,
    take_rows,
)
from pymcp.data.tiles import Bundle, Tile
from pymcp.data.transposing import transposed
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import mirror_lower


class JointSums(NamedTuple):
    standardized: Standardized
    correlations: Matrix
    of_ranks: RankCorrelations
    support: NDArray[Any]


class _Genes(NamedTuple):
    """Some genes' values and ranks. Those without zeros are shifted to a mean of about 0.

    Only such a gene can have a mean so far above its spread that single precision would lose that.
    """

    values: Any
    ranks: Any
    shifts: Doubles

    @staticmethod
    def of(rows: Any) -> "_Genes":
        ranks = csr(stored_ranks(rows), rows.indices, rows.indptr, rows.shape[1])
        shifts = np.zeros(rows.shape[0])
        for gene in np.flatnonzero(np.diff(rows.indptr) == rows.shape[1]):
            own = rows.data[rows.indptr[gene] : rows.indptr[gene + 1]]
            shifts[gene] = shift = own.dtype.type(own.mean(dtype=np.float64))
            own -= shift
        return _Genes(rows, ranks, shifts)

    def moments(self, conditioning: Conditioning | None) -> list[Moments]:
        return [sparse_moments(each, conditioning) for each in (self.values, self.ranks)]


def _with_ranks(rows: Any, _: Any) -> Any:
    """Make each value a complex number, so that its rank goes wherever it does."""
    both, genes = np.empty(rows.nnz, np.complex64), _Genes.of(rows)
    both.real, both.imag = genes.values.data, genes.ranks.data
    return csr(both, rows.indices, rows.indptr, rows.shape[1])


class _Sources:
    """Some of the sources: their values and ranks listed by sample, and the moments of each."""

    def __init__(self, rows: Any, genes: Genes, conditioning: Conditioning | None) -> None:
        chosen = chosen_lazily(rows, genes)
        paired = changed_lazily(chosen, _with_ranks, chosen.lengths, chosen.n_samples, np.complex64)
        self.by_sample = transposed(paired)

        parts = over_genes("Standardising", chosen, lambda b, _: _Genes.of(b).moments(conditioning))
        self.moments = [Moments.joined(each) for each in zip(*parts, strict=True)]


def _correlations(products: Doubles, targets: Moments, sources: Moments, n_samples: int) -> Doubles:
    """Give sources × targets, from the targets × sources of plain sums of products."""
    theirs = np.column_stack([targets.loadings, targets.means * n_samples])
    block = theirs @ np.column_stack([sources.loadings, sources.means]).T
    np.subtract(products, block, out=block)
    block *= sources.scales
    block *= targets.scales[:, None]
    return block.T


def joint_sums(expression: Expression, sources: Genes, runner: Runner) -> JointSums:
    expression = expression.without_zeros()
    rows, conditioning, null = expression.by_gene, expression.conditioning, Null(expression)
    n_genes, n_samples = rows.shape
    shares = split(len(sources), SOURCES_AT_ONCE)
    listed = {some.start: _Sources(rows, sources[some], conditioning) for some in shares}

    kinds = np.float32, np.float32, support_dtype(n_samples)
    matrices = [runner.storage.matrix((len(sources), n_genes), kind) for kind in kinds]
    moments = Moments.room(expression, runner)
    margins = runner.storage.array((n_genes, null.n_margins), np.float32)
    bundle = Bundle(matrices, [*moments, margins])

    def add_up(genes: slice, own: _Sources) -> tuple[Any, ...]:
        targets = _Genes.of(take_rows(rows, genes))
        products = paired_products(targets.values, targets.ranks.data, own.by_sample)
        return products, *targets.moments(conditioning), null.margins(targets.ranks), targets.shifts

    def compute(tile: Tile) -> NDArray[np.uint8]:
        own, first = listed[tile.rows.start], tile.columns.start
        offsets = rows.indptr[first : tile.columns.stop + 1]
        runs = runs_of(offsets - offsets[0], runner.values_at_once)
        parts = (add_up(slice(first + run.start, first + run.stop), own) for run in runs)
        of_runs, of_values, of_ranks, of_margins, shifts = zip(*parts, strict=True)
        products = of_runs[0] if len(runs) == 1 else np.concatenate(of_runs)
        measured = Moments.joined(of_values), Moments.joined(of_ranks)
        blocks = [
            _correlations(products[..., kind], measured[kind], own.moments[kind], n_samples)
            for kind in range(2)
        ]
        blocks.append(products[..., 2].T)
        for block in blocks:
            block[self_pairs(sources[tile.rows], tile.columns)] = 0
        unshifted = measured[0]._replace(means=measured[0].means + np.concatenate(shifts))
        return bundle.pack([*blocks, *unshifted, np.concatenate(of_margins)])

    mirrors = len(sources) == n_genes
    columns = runs_of(np.arange(n_genes + 1), tile_width(rows), node_changes(rows))
    tiles = [Tile(r, c) for r in shares for c in columns if not mirrors or c.start < r.stop]
    nodes = nodes_of(rows, [tile.columns for tile in tiles])
    costs = [
        listed[r.start].by_sample.nnz * int(rows.indptr[c.stop] - rows.indptr[c.start])
        for r, c in tiles
    ]
    runner.fill("Correlations", bundle, tiles, compute, nodes, costs)
    for matrix in matrices if mirrors else ():
        mirror_lower(matrix, runner)
    correlations, of_ranks, support = matrices
    standardized = Standardized(expression, np.float32, runner, moments=moments)
    tested = RankCorrelations(of_ranks, margins, sources, n_samples)
    return JointSums(standardized, correlations, tested, support)
