"""A set of genes' first principal component, and how surely each gene goes with it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.conditioning import Doubles

_MOST_STEPS = 300


class Eigengene(NamedTuple):
    values: Doubles  # For each sample, of length 1. The most central genes rise with it.
    memberships: Doubles  # Each gene's correlation with it.

    @property
    def reliability(self) -> float:
        """The share of its variance that isn't its genes' own noise (Armor's theta)."""
        n_genes = len(self.memberships)
        return float(n_genes / (n_genes - 1) * (1 - 1 / np.square(self.memberships).sum()))


class Profiles:
    """Genes × samples, less their fit on an orthonormal ``basis``, each scaled to length 1.

    That matrix is never formed, so sparse genes stay sparse.
    """

    def __init__(self, rows: Any, basis: Doubles) -> None:
        self.rows = rows.astype(np.float64)
        self.basis = basis
        self.squared_rows = self.rows * self.rows
        squares = self.squared_rows.sum(axis=1)
        left = squares - np.square(self.rows @ basis).sum(axis=1)
        self.scales = np.where(left > 1e-12 * squares, left, np.inf) ** -0.5

    def _combined(self, weights: Doubles) -> Doubles:
        values = (weights * self.scales) @ self.rows
        values -= self.basis @ (values @ self.basis)
        return values / max(float(np.linalg.norm(values)), 1e-300)

    def correlations(self, eigengenes: Doubles) -> Doubles:
        """Take samples × eigengenes that were found with the same basis."""
        return self.rows @ eigengenes * self.scales[:, None]

    def eigengene(self) -> Eigengene:
        """Find it by power iteration, which is quick where one component stands out."""
        # A plain average would be 0 for a module whose halves are opposite.
        memberships = np.random.default_rng(0).normal(size=len(self.scales))
        for _ in range(_MOST_STEPS):
            values = self._combined(memberships)
            earlier, memberships = memberships, self.rows @ values * self.scales
            if np.abs(memberships - earlier).max() < 1e-7:
                break
        sign = -1 if np.sum(memberships**3) < 0 else 1
        return Eigengene(sign * values, sign * memberships)

    def p_values(self, eigengene: Eigengene, is_shallow: bool) -> NDArray[np.float64]:
        """Test each gene's correlation with the eigengene of the other genes."""
        from scipy.special import stdtr

        squares = np.square(eigengene.memberships)
        variance = squares.sum()
        if variance <= 1:
            return np.ones(len(squares))
        others = np.maximum(variance**2 - (2 * variance - 1) * squares, 1e-300)
        explained = np.minimum(squares * (variance - 1) ** 2 / others, 1 - 1e-12)
        freedom = len(self.basis) - self.basis.shape[1] - 1
        squared_t = freedom * explained / (1 - explained)
        if is_shallow:  # Two rare genes that meet in one cell are correlated, but prove nothing.
            weights = np.square(eigengene.values)
            means = self.rows.mean(axis=1)
            spread = self.squared_rows @ weights - 2 * means * (self.rows @ weights) + means**2
            robust = explained / np.maximum(spread * self.scales**2, 1e-300)
            squared_t = np.minimum(squared_t, robust)
        return 2 * stdtr(freedom, -np.sqrt(squared_t))


def constant_basis(n_samples: int) -> Doubles:
    return np.full((n_samples, 1), n_samples**-0.5)


def depth_basis(detected: NDArray[np.int64]) -> Doubles:
    """Span a constant, and a curve of the number of genes that each sample has."""
    logs = np.log1p(detected)
    vectors, sizes, _ = np.linalg.svd(np.vander(logs - logs.mean(), 4), full_matrices=False)
    return vectors[:, sizes > 1e-8 * sizes[0]]
