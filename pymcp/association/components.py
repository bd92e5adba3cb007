"""The leading principal components of the genes' correlations, without forming that matrix.

A few passes over the samples multiply it by a thin matrix (subspace iteration). Each product is a
sum over samples, and sparse data stays sparse.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import Standardized
from pymcp.data.bands import bands, each_band, split
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import Blocks, in_shares, kept, per_gene
from pymcp.execution.runner import Runner
from pymcp.kernels.scratch import aligned_zeros
from pymcp.kernels.sparse_rows import COLUMNS

Singles = NDArray[np.float32]

SPARE_COMPONENTS = 16  # Carried along, since the last few converge slowly.
PASSES = 4
_DENSE_COLUMNS = 24
# Components too weak to show in so many cells hardly change a score.
SAMPLES_TO_SEARCH = 10_000
SAMPLES_TO_MEASURE = 100_000  # For the last pass, which then gives a loading to about 0.003.
_VALUES_AT_ONCE = 1 << 21  # Enough that a cell's columns are used often while they are cached.
_STAGE = "Components"


class Components(NamedTuple):
    """``loadings @ loadings.T`` is the part of the correlation matrix that they explain."""

    loadings: Singles  # Genes × components, the largest first.
    variances: NDArray[np.float64]
    next_variance: float  # Of the largest component that is left out.


def _times_dense(values: Singles, columns: Singles) -> Singles:
    parts = bands(values.shape, 1 << 22)
    of_samples = np.zeros((values.shape[1], columns.shape[1]), np.float32)
    for genes in each_band(values, chosen=parts):
        of_samples += values[genes].T @ columns[genes]
    return np.vstack([values[genes] @ of_samples for genes in each_band(values, chosen=parts)])


def _times_sparse(expression: Expression, scales: Singles, columns: Singles) -> Singles:
    from pymcp.association.sparse_products import add_transposed_product, thin_product

    width = columns.shape[1]
    of_genes = aligned_zeros((len(columns), COLUMNS), np.float32)
    of_genes[:, :width] = columns * scales[:, None]

    def spread(blocks: Blocks) -> Singles:
        sums = aligned_zeros((expression.n_samples, COLUMNS), np.float32)
        for block, genes in blocks:
            add_transposed_product(block, of_genes[genes], sums)
        return sums

    rows = expression.by_gene
    sums = in_shares(_STAGE, rows, spread, size=_VALUES_AT_ONCE)
    # Centring and conditioning these few columns has the effect of doing so to every gene.
    means = sums.mean(axis=0, dtype=np.float64)
    of_samples = aligned_zeros(sums.shape, np.float32)
    np.subtract(sums, means, out=of_samples, casting="same_kind")
    if conditioning := expression.conditioning:
        of_samples -= conditioning.fitted(conditioning.loadings(of_samples.T)).T
    products = per_gene(_STAGE, rows, lambda b, _: thin_product(b, of_samples), _VALUES_AT_ONCE)
    return products[:, :width] * scales[:, None]


def _one_pass(
    standardized: Standardized, samples: Expression, basis: NDArray[np.float64], runner: Runner
) -> Singles:
    """Multiply by the correlations, as some of the samples show them."""
    columns = basis.astype(np.float32)
    if not standardized.is_dense:
        scales, pieces = standardized.scales.astype(np.float32), split(basis.shape[1], COLUMNS)
        product = np.hstack([_times_sparse(samples, scales, columns[:, some]) for some in pieces])
        return product * (standardized.expression.n_samples / samples.n_samples)

    def multiply(some: slice) -> Singles:
        return _times_dense(standardized.values, columns[:, some].copy())

    return np.hstack(runner.collect(_STAGE, split(basis.shape[1], _DENSE_COLUMNS), multiply))


def _thinned(standardized: Standardized, fewest: int) -> Expression:
    """Take every second, third, … cell of sparse data, as long as so many are left."""
    expression = standardized.expression
    if standardized.is_dense or (step := expression.n_samples // fewest) < 2:
        return expression
    return expression.select_samples(np.arange(0, expression.n_samples, step))


def leading_components(standardized: Standardized, count: int, runner: Runner) -> Components:
    """Find at most ``count`` components. They are exact where there are few genes or samples."""
    expression = standardized.expression
    width = min(count + SPARE_COMPONENTS, expression.n_genes, expression.n_samples)
    product = np.empty((expression.n_genes, width), np.float32)
    # The random start goes by the genes' spreads, so that their order and names don't matter.
    order = np.argsort(-standardized.scales.astype(np.float32), kind="stable")
    product[order] = np.random.default_rng(0).normal(size=product.shape)
    searched = _thinned(standardized, SAMPLES_TO_SEARCH)
    if searched is not expression:
        searched = searched.with_values(kept(searched.by_gene))
    for samples in [searched] * (PASSES - 1) + [_thinned(standardized, SAMPLES_TO_MEASURE)]:
        basis = np.linalg.qr(product.astype(np.float64)).Q
        product = _one_pass(standardized, samples, basis, runner)

    # Nyström's form never explains more than there is, however far the iteration got.
    sizes, directions = np.linalg.eigh(basis.T @ product)
    is_real = sizes > 1e-6 * max(sizes[-1], 1)
    factors = product @ (directions[:, is_real] / np.sqrt(sizes[is_real]))
    variances, rotation = np.linalg.eigh(factors.T @ factors)
    variances = variances[::-1]
    loadings = factors @ rotation[:, ::-1][:, :count]
    next_variance = float(variances[count]) if len(variances) > count else 0.0
    return Components(loadings.astype(np.float32), variances[:count], next_variance)
