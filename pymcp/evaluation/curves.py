"""Ranking metrics. All follow from where the negatives fall among the positives' scores."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands, release
from pymcp.evaluation.pairs import NEGATIVE, POSITIVE

Doubles = NDArray[np.float64]


def average_precision(positives: NDArray[Any], negatives_reached: NDArray[Any]) -> Any:
    """Give AUPRC along the last axis, from each step's positives and the negatives up to it."""
    found = np.cumsum(positives, axis=-1)
    precision = found / np.maximum(found + negatives_reached, 1)
    return (precision * positives).sum(axis=-1) / np.maximum(found[..., -1], 1)


class Ranked(NamedTuple):
    """One step for each distinct score of a positive, best first."""

    thresholds: NDArray[Any]
    positives: NDArray[np.int64]  # With exactly this score.
    above: NDArray[np.int64]  # Negatives with a higher score.
    reached: NDArray[np.int64]  # Negatives with at least this score.
    n_negatives: int

    @property
    def n_positives(self) -> int:
        return int(self.positives.sum())

    def corners(self) -> tuple[Doubles, Doubles]:
        """Give the true and false positives at every corner of the curves, from none to all."""
        found = np.cumsum(self.positives)
        true = np.column_stack([found - self.positives, found]).ravel()
        false = np.column_stack([self.above, self.reached]).ravel()
        true, false = np.r_[0.0, true, found[-1]], np.r_[0.0, false, self.n_negatives]
        moved = np.append(True, np.diff(true + false) > 0)
        return true[moved], false[moved]

    @property
    def auroc(self) -> float:
        true, false = self.corners()
        return float(np.trapezoid(true / true[-1], false / false[-1]))

    def expected_true(self, rows: Any) -> Any:
        """Give the true positives among the first so many pairs; ties share theirs evenly."""
        true, false = self.corners()
        return np.interp(rows, true + false, true)


def rank(scores: NDArray[Any], labels: NDArray[np.int8], negatives_at_zero: int = 0) -> Ranked:
    """Compare a matrix with its labels, a band at a time, beside further negatives that score 0."""
    every_band = bands(scores.shape, 1 << 21)

    def chosen(band: slice, label: int) -> NDArray[Any]:
        values: NDArray[Any] = scores[band][labels[band] == label]
        release(scores)
        return values

    true_scores = np.concatenate([chosen(band, POSITIVE) for band in every_band])
    thresholds, positives = np.unique(true_scores, return_counts=True)
    above = negatives_at_zero * (thresholds < 0)
    reached = negatives_at_zero * (thresholds <= 0)
    n_negatives = negatives_at_zero
    for band in every_band:
        negatives = np.sort(chosen(band, NEGATIVE))
        above += len(negatives) - np.searchsorted(negatives, thresholds, side="right")
        reached += len(negatives) - np.searchsorted(negatives, thresholds, side="left")
        n_negatives += len(negatives)
    return Ranked(thresholds[::-1], positives[::-1], above[::-1], reached[::-1], n_negatives)
