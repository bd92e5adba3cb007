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
from pymcp.execution.runner import Runner

Singles = NDArray[np.float32]

SPARE_COMPONENTS = 16  # Carried along, since the last few converge slowly.
PASSES = 4
_DENSE_COLUMNS = 24
_SPARSE_COLUMNS = 12
_SAMPLES_TO_SEARCH = 20_000  # Only the last pass, which gives the sizes, needs more cells.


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
    from pymcp.association.sparse_products import thin_product, thin_product_of_transpose

    of_samples = thin_product_of_transpose(expression.by_gene, columns * scales[:, None])
    # Centring and conditioning these few columns has the effect of doing so to every gene.
    for column in of_samples.T[: columns.shape[1]]:
        centred = column - column.mean(dtype=np.float64)
        if conditioning := expression.conditioning:
            centred -= conditioning.fitted(conditioning.loadings(centred))
        column[:] = centred
    return thin_product(expression.by_gene, of_samples)[:, : columns.shape[1]] * scales[:, None]


def _one_pass(
    standardized: Standardized, samples: Expression, basis: NDArray[np.float64], runner: Runner
) -> Singles:
    """Multiply by the correlations among some samples, or by something proportional to them."""
    scales = standardized.scales.astype(np.float32)

    def multiply(some: slice) -> Singles:
        columns = basis[:, some].astype(np.float32)
        if standardized.is_dense:
            return _times_dense(standardized.values, columns)
        return _times_sparse(samples, scales, columns)

    pieces = split(basis.shape[1], _DENSE_COLUMNS if standardized.is_dense else _SPARSE_COLUMNS)
    return np.hstack(runner.collect("Components", pieces, multiply))


def leading_components(standardized: Standardized, count: int, runner: Runner) -> Components:
    """Find at most ``count`` components. They are exact where there are few genes or samples."""
    expression = standardized.expression
    width = min(count + SPARE_COMPONENTS, expression.n_genes, expression.n_samples)
    product = np.empty((expression.n_genes, width), np.float32)
    # The random start goes by the genes' spreads, so that their order and names don't matter.
    order = np.argsort(-standardized.scales.astype(np.float32), kind="stable")
    product[order] = np.random.default_rng(0).normal(size=product.shape)
    searched = expression
    if not standardized.is_dense and (step := expression.n_samples // _SAMPLES_TO_SEARCH) > 1:
        searched = expression.select_samples(np.arange(0, expression.n_samples, step))
    for samples in [searched] * (PASSES - 1) + [expression]:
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
