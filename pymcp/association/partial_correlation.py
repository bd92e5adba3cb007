"""Shrunken partial correlations: each pair given all the other sources.

They come from the inverse of R + ridge·I, where R is the correlation matrix of the sources. The
ridge leaves small components of R alone and flattens large ones, such as a common factor.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import Standardized, correlate
from pymcp.association.pairwise import Genes, fill_pairs
from pymcp.data.bands import Matrix, split
from pymcp.data.expression import Expression
from pymcp.data.tiles import grid
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import mirror_lower

_BLOCK, _TILE = 256, (512, 1024)


def _invert_with_ridge(matrix: Matrix, ridge: float, runner: Runner) -> None:
    """Invert a positive semi-definite matrix plus a ridge in place, by blocked Gauss-Jordan steps.

    Unlike a LAPACK call, this runs in tiles: on our threads, in single precision, and from disk.
    """
    blocks = split(len(matrix), _BLOCK)
    for pivot in blocks:

        def scale(_: None, pivot: slice = pivot) -> None:
            identity = np.eye(pivot.stop - pivot.start, dtype=np.float32)
            inverse = np.linalg.inv(matrix[pivot, pivot] + ridge * identity)
            matrix[pivot, pivot] = identity
            matrix[pivot] = inverse @ matrix[pivot]

        def eliminate(rows: slice, pivot: slice = pivot) -> None:
            factors = matrix[rows, pivot].copy()
            matrix[rows, pivot] = 0
            matrix[rows] -= factors @ matrix[pivot]

        runner.update("Partial correlations", [None], scale)
        runner.update("Partial correlations", [rows for rows in blocks if rows != pivot], eliminate)


def _multiply(left: Matrix, right: Matrix, runner: Runner, *, symmetric: bool = False) -> Matrix:
    product = runner.storage.matrix((len(left), right.shape[1]))
    tiles = grid(product.shape, *_TILE, lower=symmetric)
    runner.fill(
        "Partial correlations", product, tiles, lambda t: left[t.rows] @ right[:, t.columns]
    )
    if symmetric:
        mirror_lower(product, runner)
    return product


def _through_samples(expression: Expression, ridge: float, runner: Runner) -> Matrix:
    """With fewer samples than genes, invert samples × samples instead (Woodbury's identity)."""
    # Sparse data is made dense, which is still smaller than the genes × genes result.
    genes = Standardized(expression, np.float32, runner, dense=True).values
    inverse = _multiply(genes.T, genes, runner, symmetric=True)
    _invert_with_ridge(inverse, ridge, runner)
    solved = _multiply(genes, inverse, runner)
    scales = 1 / np.sqrt(1 - np.einsum("ij,ij->i", solved, genes))

    def compute(rows: Genes, columns: slice) -> NDArray[Any]:
        block = (solved[rows] * scales[rows, None]) @ genes[columns].T
        return np.abs(block * scales[columns])

    return fill_pairs(
        "Partial correlations", np.arange(len(genes)), len(genes), _TILE, compute, runner
    )


def partial_correlations(
    expression: Expression, sources: Genes, ridge: float, runner: Runner
) -> tuple[Matrix, NDArray[np.float16] | None]:
    """Give absolute partial correlations, and the plain ones if they were needed on the way."""
    n_genes, n_sources = expression.n_genes, len(sources)
    if n_sources == n_genes > expression.n_samples:
        return _through_samples(expression, ridge, runner), None
    correlations = correlate(expression, sources, runner, np.float32)
    plain = runner.storage.matrix(correlations.shape, np.float16)
    square = n_sources == n_genes
    inverse = correlations if square else runner.storage.matrix((n_sources, n_sources))

    def set_up(rows: slice) -> None:
        plain[rows], inverse[rows] = correlations[rows], correlations[rows][:, sources]
        np.fill_diagonal(inverse[rows, rows], 1)

    runner.update("Partial correlations", split(n_sources, _BLOCK), set_up)
    _invert_with_ridge(inverse, ridge, runner)
    scales = 1 / np.sqrt(
        np.concatenate(
            runner.collect(
                "Partial correlations",
                split(n_sources, _BLOCK),
                lambda rows: inverse[rows, rows].diagonal().copy(),
            )
        )
    )

    def among_sources(rows: slice) -> None:
        inverse[rows] = np.abs(inverse[rows] * scales[rows, None] * scales)
        np.fill_diagonal(inverse[rows, rows], 0)

    def for_other_genes(columns: slice) -> None:
        # Regress these genes on the sources; a coefficient and the residual give the correlation.
        coefficients = inverse @ correlations[:, columns]
        residuals = 1 + ridge - np.einsum("ij,ij->j", coefficients, correlations[:, columns])
        coefficients = np.abs(coefficients * scales[:, None])
        correlations[:, columns] = coefficients / np.sqrt(np.abs(residuals) + coefficients**2)

    def put_back(rows: slice) -> None:
        correlations[rows, sources] = inverse[rows]

    if not square:
        runner.update("Partial correlations", split(n_genes, _BLOCK), for_other_genes)
    runner.update("Partial correlations", split(n_sources, _BLOCK), among_sources)
    mirror_lower(inverse, runner)  # Rounding leaves the inverse not quite symmetric.
    if not square:
        runner.update("Partial correlations", split(n_sources, _BLOCK), put_back)
    return correlations, plain
