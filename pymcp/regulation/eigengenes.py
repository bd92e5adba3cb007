"""A set of genes' first principal component, and how surely each gene goes with it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import is_on_disk, release, split
from pymcp.data.compressed import runs_of
from pymcp.data.conditioning import Doubles
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import VALUES_IN_A_BAND, is_sparse, take_rows
from pymcp.machine import memory_left

_MOST_STEPS = 300
_BYTES_PER_VALUE = 12
_GENES_BETWEEN_RELEASES = 8  # The system maps up to 2 MB around each one that is read.


class Eigengene(NamedTuple):
    values: Doubles  # For each sample, of length 1. The most central genes rise with it.
    memberships: Doubles  # Each gene's correlation with it.

    @property
    def reliability(self) -> float:
        """The share of its variance that isn't its genes' own noise (Armor's theta)."""
        n_genes = len(self.memberships)
        return float(n_genes / (n_genes - 1) * (1 - 1 / np.square(self.memberships).sum()))


def _read(by_gene: Any, genes: NDArray[np.int64]) -> Any:
    """Give some rows in double precision."""
    if not is_on_disk(by_gene.data if is_sparse(by_gene) else by_gene):
        return by_gene[genes].astype(np.float64, copy=False)
    from scipy import sparse

    parts = []
    for some in split(len(genes), _GENES_BETWEEN_RELEASES):
        parts.append(take_rows(by_gene, genes[some]).astype(np.float64, copy=False))
        release(by_gene)
    return sparse.vstack(parts, format="csr") if is_sparse(by_gene) else np.vstack(parts)


class Profiles:
    """Some genes × samples, less their fit on an orthonormal ``basis``, each scaled to length 1.

    That matrix is never formed, so sparse genes stay sparse. The bands of genes that there is no
    room for are read again for each product.
    """

    def __init__(self, expression: Expression, genes: NDArray[np.int64], basis: Doubles) -> None:
        self.by_gene = expression.by_gene
        self.genes = genes
        self.basis = basis
        lengths = np.full(len(genes), expression.n_samples)
        if expression.is_sparse:
            lengths = expression.detected()[genes]
        offsets = np.append(0, np.cumsum(lengths))
        self.bands = runs_of(offsets, VALUES_IN_A_BAND)
        room = memory_left() // (3 * _BYTES_PER_VALUE) if len(self.bands) > 1 else offsets[-1]
        self.held = [_read(self.by_gene, genes[b]) for b in self.bands if offsets[b.stop] <= room]
        squares = self._per_gene(lambda rows: (rows * rows).sum(axis=1))
        left = squares - np.square(self._times(basis)).sum(axis=1)
        self.scales = np.where(left > 1e-12 * squares, left, np.inf) ** -0.5

    def _rows(self) -> Iterator[Any]:
        yield from self.held
        for band in self.bands[len(self.held) :]:
            yield _read(self.by_gene, self.genes[band])

    def _per_gene(self, compute: Callable[[Any], Doubles]) -> Doubles:
        return np.concatenate([compute(rows) for rows in self._rows()])

    def _times(self, of_samples: Doubles) -> Doubles:
        return self._per_gene(lambda rows: rows @ of_samples)

    def _combined(self, weights: Doubles) -> Doubles:
        weights, values = weights * self.scales, np.zeros(len(self.basis))
        for band, rows in zip(self.bands, self._rows(), strict=True):
            values += weights[band] @ rows
        return values - self.basis @ (values @ self.basis)

    def correlations(self, eigengenes: Doubles) -> Doubles:
        """Take samples × eigengenes that were found with the same basis."""
        return self._times(eigengenes) * self.scales[:, None]

    def eigengene(self) -> Eigengene:
        """Find it by Lanczos's method: the best mixture of the steps of a power iteration."""
        # A plain average would be 0 for a module whose halves are opposite.
        step = np.random.default_rng(0).normal(size=len(self.scales))
        steps = images = np.empty((0, len(step)))
        for _ in range(min(_MOST_STEPS, len(step))):
            step -= steps @ step @ steps
            steps = np.vstack([steps, step / np.linalg.norm(step)])
            images = np.vstack([images, self._times(self._combined(steps[-1])) * self.scales])
            variances, mixtures = np.linalg.eigh(steps @ images.T)
            best = mixtures[:, -1]
            step = best @ images - variances[-1] * best @ steps  # What is still wrong.
            if np.abs(step).max() < 1e-8:
                break
        values = self._combined(best @ steps)
        values /= max(float(np.linalg.norm(values)), 1e-300)
        memberships = self._times(values) * self.scales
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
            means = self._per_gene(lambda rows: rows.mean(axis=1))
            spread = self._per_gene(lambda rows: (rows * rows) @ weights)
            spread += means**2 - 2 * means * self._times(weights)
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
