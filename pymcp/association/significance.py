"""False discovery rates, from each pair's rank correlation given depth and covariates.

The null shuffles a gene within strata. Its variance and skew follow from the two genes' margins,
so nothing is shuffled, and p-values have no floor. docs/counts.md gives the formula.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import correlate
from pymcp.association.pairwise import Genes
from pymcp.association.ranking import mean_ranks
from pymcp.data.bands import bands
from pymcp.data.compressed import lists_of
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import is_sparse, per_gene
from pymcp.execution.runner import Runner
from pymcp.kernels.normal_scores import LANES, N_STEPS, STEPS_PER_UNIT, write_steps
from pymcp.kernels.sparse_rows import sum_powers

Singles = NDArray[np.float32]


class RankCorrelations(NamedTuple):
    """Sources × genes of Spearman's correlations, and what their null needs of each gene."""

    matrix: Singles
    margins: Singles  # As `write_steps` takes them; all 0 for a gene that doesn't vary.
    sources: Genes
    n_samples: int


def _sums_of_powers(ranks: Any, strata: NDArray[np.int64], n_strata: int) -> NDArray[np.float64]:
    """Sum the ranks, their squares and their cubes within strata, as 3 × genes × strata."""
    if is_sparse(ranks):
        sums = np.zeros((ranks.shape[0], n_strata, 3))
        sum_powers(lists_of(ranks), strata, sums)
        return sums.transpose(2, 0, 1)
    values = ranks.astype(np.float64)
    squares = values * values
    powers = values, squares, squares * values
    if n_strata == 1:
        return np.array([power.sum(axis=1)[:, None] for power in powers])
    cells = (np.arange(len(ranks))[:, None] * n_strata + strata).ravel()
    each = [np.bincount(cells, power.ravel(), len(ranks) * n_strata) for power in powers]
    return np.array(each, np.float64).reshape(3, -1, n_strata)


class Null:
    """Shuffling a gene among the samples of each stratum."""

    def __init__(self, expression: Expression) -> None:
        conditioning, n_samples = expression.conditioning, expression.n_samples
        self.strata = conditioning.strata if conditioning else np.zeros(n_samples, np.int64)
        self.sizes = sizes = np.bincount(self.strata).astype(np.float64)
        self.n_margins = 2 * len(sizes) + 1
        # Slopes take degrees of freedom too, which the strata don't account for.
        widening = (n_samples - len(sizes)) / max(expression.n_free_samples - 1, 1)
        self.spread_factors = np.sqrt(widening / np.maximum(sizes - 1, 1))
        self.skew_factors = np.sqrt(sizes / np.maximum((sizes - 1) * (sizes - 2), 1))

    def margins(self, ranks: Any) -> Singles:
        """Give `RankCorrelations.margins` for some genes' ranks."""
        n_samples = len(self.strata)
        first, second, third = _sums_of_powers(ranks, self.strata, len(self.sizes))
        means = first / self.sizes
        squares = np.maximum(second - first * means, 0)
        cubes = third - 3 * second * means + 2 * first * means**2
        total = squares.sum(axis=1, keepdims=True)
        scales = np.divide(1, total, out=np.zeros_like(total), where=total > 1e-3)
        # Ties lower the variance of ranks from N²/12, by the sum of their cubed shares.
        variances = second.sum(axis=1) / n_samples - (first.sum(axis=1) / n_samples) ** 2
        ties = np.sqrt(np.clip(1 - 12 * variances / n_samples**2, 0, 1))
        spreads = squares * scales * self.spread_factors
        skews = cubes * scales**1.5 * self.skew_factors
        return np.column_stack([spreads, skews, ties]).astype(np.float32)


def rank_correlations(expression: Expression, sources: Genes, runner: Runner) -> RankCorrelations:
    ranks, null = mean_ranks(expression), Null(expression)
    matrix = correlate(ranks, sources, runner, np.float32)
    margins = per_gene("Testing", ranks.by_gene, lambda block, _: null.margins(block))
    return RankCorrelations(matrix, margins, sources, expression.n_samples)


def _rates_of_steps(counts: NDArray[np.int64], n_tests: int) -> Singles:
    """Give Benjamini and Hochberg's rate for each step, from the pairs on each."""
    p_values = np.array([math.erfc(math.sqrt(s / STEPS_PER_UNIT / 2)) for s in range(N_STEPS)])
    reaching = np.cumsum(counts[::-1])[::-1]
    rates = n_tests * p_values / np.maximum(reaching, 1)
    rates[0] = 1  # The pairs that aren't tested are on this step too.
    rates = np.minimum.accumulate(rates)
    return np.maximum(rates, np.finfo(np.float32).tiny).astype(np.float32)


def pair_fdr(tested: RankCorrelations, runner: Runner) -> Singles:
    """Give each pair's false discovery rate, in the place of its correlation."""
    matrix, margins, sources, n_samples = tested
    n_genes = len(margins)
    width = n_genes + -n_genes % LANES
    columns = np.zeros((margins.shape[1], width), np.float32)
    columns[:, :n_genes] = margins.T
    # Genes that vary in different batches have no null variance, but rounding errors.
    least_variance = 0.25 / n_samples

    def to_steps(band: slice) -> None:
        block = np.zeros((band.stop - band.start, width), np.float32)
        block[:, :n_genes] = matrix[band]
        steps = np.empty(block.shape, np.int32)
        write_steps(block, margins[sources[band]], columns, least_variance, steps)
        matrix[band] = steps[:, :n_genes]

    def count(band: slice) -> NDArray[np.int64]:
        return np.bincount(matrix[band].astype(np.intp).ravel(), minlength=N_STEPS)

    every_band = bands(matrix.shape)
    runner.update("Testing", every_band, to_steps)
    # A square matrix has each pair twice, among the tests and the discoveries alike.
    varies = margins[:, : margins.shape[1] // 2].max(axis=1) > 0
    n_tests = int(varies[sources].sum()) * (int(varies.sum()) - 1)
    rates = _rates_of_steps(np.sum(runner.collect("Testing", every_band, count), axis=0), n_tests)

    def to_rates(band: slice) -> None:
        matrix[band] = rates.take(matrix[band].astype(np.intp))

    runner.update("Testing", every_band, to_rates)
    return matrix
