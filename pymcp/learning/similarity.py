"""How alike two genes are, at three scales, as features whose products are that likeness."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular

Singles = NDArray[np.float32]

COMPONENTS = 128  # The most that any scale uses.
_SHARE_OF_LEVELS = 0.15  # Of a cosine: what the genes' means and spreads decide.
_JITTER = 1e-3  # Keeps the landmarks' matrix definite in single precision, duplicates and all.


class Profiles(NamedTuple):
    """All that learning needs of the expression. Each part is a sum over samples."""

    loadings: Singles  # Genes × components of the correlation matrix, the largest first.
    means: NDArray[np.float64]
    spreads: NDArray[np.float64]  # Standard deviations; 0 for a gene that doesn't vary.
    n_samples: int


class Scale(NamedTuple):
    """The likeness exp(sharpness · (c - 1)), for the cosine c between two genes' components."""

    components: int
    flattened: bool  # Whether large components count no more than middling ones.
    sharpness: float
    ridge: float
    landmarks: int  # With more examples than this, the likeness is approximate.


# From broad programmes, which a few known targets can point to, down to single operons.
SCALES = (
    Scale(components=16, flattened=False, sharpness=2, ridge=3, landmarks=384),
    Scale(components=48, flattened=True, sharpness=2, ridge=3, landmarks=768),
    Scale(components=COMPONENTS, flattened=True, sharpness=4, ridge=0.3, landmarks=2048),
)
OF_SIGNS = SCALES[1]


def directions(profiles: Profiles, decoys: Singles, scale: Scale) -> Singles:
    """Give the components of each gene, then of each decoy, at length 1."""
    loadings = profiles.loadings[:, : scale.components]
    points = np.vstack([loadings, decoys[:, : scale.components]])
    if scale.flattened:
        n_genes = int(np.count_nonzero(profiles.spreads))
        mean_variance = n_genes / min(n_genes, profiles.n_samples)
        points /= np.sqrt(np.square(loadings).sum(axis=0) + mean_variance)
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)


def _on_half_circle(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Place genes by their rank, so that the cosine falls with the distance in rank."""
    # Rounded, since means and spreads of scaled data differ only by rounding.
    _, places, counts = np.unique(values.round(3), return_inverse=True, return_counts=True)
    angles = np.pi * (np.cumsum(counts) - counts / 2)[places] / len(values)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def gene_points(profiles: Profiles, decoys: Singles, scale: Scale) -> Singles:
    """Give each gene, then each decoy, a point of length 1. A decoy has some gene's level."""
    varying = np.flatnonzero(profiles.spreads)
    unit = np.median(profiles.spreads[varying])
    levels = np.hstack(
        [_on_half_circle(each / unit) for each in (profiles.means, profiles.spreads)]
    )
    models = varying[np.linspace(0, len(varying) - 1, len(decoys)).astype(int)]
    parts = [
        directions(profiles, decoys, scale) * np.sqrt(1 - _SHARE_OF_LEVELS),
        np.vstack([levels, levels[models]]) * np.sqrt(_SHARE_OF_LEVELS / 2),
    ]
    return np.hstack(parts, dtype=np.float32)


def factor(products: Singles, added: float) -> Singles:
    """Give L, where LLᵀ is ``products``, which is overwritten, with ``added`` on its diagonal."""
    products[np.diag_indices_from(products)] += added
    return cholesky(products, lower=True, overwrite_a=True, check_finite=False)


def whiten(features: Singles, lower: Singles) -> Singles:
    """Give features · L⁻ᵀ, overwriting the features."""
    return solve_triangular(lower, features.T, lower=True, overwrite_b=True, check_finite=False).T


def unwhiten(coefficients: Singles, lower: Singles) -> Singles:
    """Turn coefficients of whitened features into those of the features themselves."""
    return solve_triangular(lower, coefficients.T, lower=True, trans="T", check_finite=False).T


class Likeness:
    """Features by Nyström's method, whose products are exact where one point is a landmark."""

    def __init__(self, landmarks: Singles, scale: Scale) -> None:
        self.landmarks = landmarks
        self.scale = scale
        self.lower = factor(self._to_landmarks(landmarks), _JITTER)

    def _to_landmarks(self, points: Singles) -> Singles:
        likeness = points @ self.landmarks.T
        likeness -= 1
        likeness *= self.scale.sharpness
        return np.exp(likeness, out=likeness)

    def features(self, points: Singles) -> Singles:
        return whiten(self._to_landmarks(points), self.lower)

    def combined(self, coefficients: Singles, points: Singles) -> Singles:
        """Give coefficients · featuresᵀ, which for a few rows costs far less than the features."""
        return unwhiten(coefficients, self.lower) @ self._to_landmarks(points).T
