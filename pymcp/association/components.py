"""The leading principal components of the genes' correlations, without forming that matrix.

A few passes over the samples multiply it by a thin matrix (subspace iteration). Each product is a
sum over samples, and sparse data stays sparse.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import Standardized
from pymcp.data.bands import split
from pymcp.execution.runner import Runner

Singles = NDArray[np.float32]

SPARE_COMPONENTS = 16  # Carried along, since the last few converge slowly.
PASSES = 4
_COLUMNS_AT_ONCE = 24


class Components(NamedTuple):
    """``loadings @ loadings.T`` is the part of the correlation matrix that they explain."""

    loadings: Singles  # Genes × components, the largest first.
    variances: NDArray[np.float64]
    next_variance: float  # Of the largest component that is left out.


def _times_correlations(standardized: Standardized, columns: Singles) -> Singles:
    if standardized.is_dense:
        return standardized.values @ (standardized.values.T @ columns)
    expression = standardized.expression
    scales = standardized.scales[:, None].astype(np.float32)
    of_samples = expression.by_gene.T @ (columns * scales)
    # Centring and conditioning these few columns has the effect of doing so to every gene.
    of_samples -= of_samples.mean(axis=0, dtype=np.float64)
    if conditioning := expression.conditioning:
        of_samples -= conditioning.fitted(conditioning.loadings(of_samples.T)).T
    return (expression.by_gene @ of_samples) * scales


def _one_pass(standardized: Standardized, basis: NDArray[np.float64], runner: Runner) -> Singles:
    def multiply(columns: slice) -> Singles:
        return _times_correlations(standardized, basis[:, columns].astype(np.float32))

    pieces = split(basis.shape[1], _COLUMNS_AT_ONCE)
    return np.hstack(runner.collect("Components", pieces, multiply))


def leading_components(standardized: Standardized, count: int, runner: Runner) -> Components:
    """Find at most ``count`` components. They are exact where there are few genes or samples."""
    expression = standardized.expression
    width = min(count + SPARE_COMPONENTS, expression.n_genes, expression.n_samples)
    product = np.empty((expression.n_genes, width), np.float32)
    # The random start goes by the genes' spreads, so that their order and names don't matter.
    order = np.argsort(-standardized.scales.astype(np.float32), kind="stable")
    product[order] = np.random.default_rng(0).normal(size=product.shape)
    for _ in range(PASSES):
        basis = np.linalg.qr(product.astype(np.float64)).Q
        product = _one_pass(standardized, basis, runner)

    # Nyström's form never explains more than there is, however far the iteration got.
    sizes, directions = np.linalg.eigh(basis.T @ product)
    is_real = sizes > 1e-6 * max(sizes[-1], 1)
    factors = product @ (directions[:, is_real] / np.sqrt(sizes[is_real]))
    variances, rotation = np.linalg.eigh(factors.T @ factors)
    variances = variances[::-1]
    loadings = factors @ rotation[:, ::-1][:, :count]
    next_variance = float(variances[count]) if len(variances) > count else 0.0
    return Components(loadings.astype(np.float32), variances[:count], next_variance)
