"""What a regulator's known targets say about each gene, with that gene's own labels hidden."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.learning.ridge import HeldOutRidge
from pymcp.learning.similarity import (
    OF_SIGNS,
    SCALES,
    Likeness,
    Profiles,
    Singles,
    directions,
    gene_points,
)

_DENSEST = 0.1  # The largest share of known edges among regulators × examples.
_PAIRS_AT_FULL_DETAIL = 1e8  # With more to score, fewer landmarks keep the time in bounds.
_LEAST_DETAIL = 0.25


def choose_examples(
    known: Any, varies: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.int64]:
    """Give the genes to learn from: those that have a known regulator.

    Any other may only be unstudied. But a prior of few regulators lists hardly any gene that is not
    a target of each, so some others are then added as counter-examples.
    """
    is_target = np.bincount(known.indices, minlength=len(varies)) > 0
    mean_targets = known.nnz / np.count_nonzero(np.diff(known.indptr))
    lacking = max(0, round(mean_targets / _DENSEST) - np.count_nonzero(is_target))
    others = rng.permutation(np.flatnonzero(varies & ~is_target))[:lacking]
    return np.append(np.flatnonzero(is_target), others)


def other_targets(known: Any) -> Singles:
    """Give, for each pair of some rows, the summed weight of its regulator's other known edges."""
    weights = abs(known).toarray()
    return np.maximum(weights.sum(axis=1, keepdims=True) - weights, 0)


def _damping(others: Singles) -> Singles:
    """Undamped, the large regulons would have all the say."""
    return np.cbrt(others + 1)


class Evidence:
    """Fits for all regulators at once. Known edges are a CSR array of signed weights."""

    def __init__(self, profiles: Profiles, known: Any, examples: NDArray[np.int64]) -> None:
        self.profiles = profiles
        counts = abs(known).sum(axis=1)
        counts = np.maximum(counts[counts > 0], 1)
        # A regulator with no known edge stands at this count. It is low if many regulators have
        # only one or two, and typical if the prior covers a few regulators well.
        self.usual_count = np.float32(1 / np.mean(1 / counts))
        detail = np.clip(_PAIRS_AT_FULL_DETAIL / (len(counts) * known.shape[1]), _LEAST_DETAIL, 1)
        no_decoys = profiles.loadings[:0]
        # Landmarks from every level of expression stand for the rest, and need no seed.
        by_level = examples[np.argsort(profiles.means[examples], kind="stable")]
        self.likenesses = []
        self.ridges = []
        for scale in SCALES:
            points = gene_points(profiles, no_decoys, scale)
            count = min(int(scale.landmarks * detail), len(examples))
            likeness = Likeness(points[by_level[np.arange(count) * len(examples) // count]], scale)
            self.likenesses.append(likeness)
            self.ridges.append(HeldOutRidge(likeness.features(points), examples, scale.ridge))
        self.of_signs = None
        if (known.data < 0).any():
            self.of_signs = HeldOutRidge(
                directions(profiles, no_decoys, OF_SIGNS), examples, OF_SIGNS.ridge
            )

    def of_counts(self, others: Singles) -> Singles:
        """Say how many targets the regulator has, from `other_targets`."""
        return np.log((others + 1) / (self.usual_count + 1)) * (others > 0)

    def of_resemblance(self, known: Any, others: Singles) -> Iterator[Singles]:
        """Yield, for each scale, how much each gene is like the regulator's known targets."""
        damping = _damping(others)
        for ridge in self.ridges:
            yield np.divide(ridge.predict(abs(known), centred=True), damping)
        if self.of_signs is not None:  # An activated target mirrors a repressed one.
            mirrored = np.abs(self.of_signs.predict(known, centred=False))
            yield np.divide(mirrored, damping)

    def of_decoys(self, known: Any, decoys: Singles) -> Iterator[Singles]:
        """Yield what `of_resemblance` would for further genes with these loadings."""
        damping = _damping(abs(known).sum(axis=1)[:, None])
        after_genes = slice(known.shape[1], None)
        for likeness, ridge in zip(self.likenesses, self.ridges, strict=True):
            points = gene_points(self.profiles, decoys, likeness.scale)[after_genes]
            yield likeness.combined(ridge.coefficients(abs(known), centred=True), points) / damping
        if self.of_signs is not None:
            points = directions(self.profiles, decoys, OF_SIGNS)[after_genes]
            yield np.abs(self.of_signs.coefficients(known, centred=False) @ points.T) / damping
