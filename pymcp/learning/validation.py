"""How well a fit ranks known edges that it has not seen, beside two rankings that need no fit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.evaluation.curves import average_precision
from pymcp.learning.stack import Doubles, Sample, weigh


class Figures(NamedTuple):
    """Mean AUPRCs over folds of target genes."""

    cv_auprc: float
    default_cv_auprc: float
    count_cv_auprc: float  # Of ranking by each regulator's number of known targets alone.


def _area(scores: Doubles, sample: Sample) -> float:
    _, steps = np.unique(-scores, return_inverse=True)
    is_edge = sample.labels > 0
    negatives = np.cumsum(np.bincount(steps, sample.weights * ~is_edge))
    return float(average_precision(np.bincount(steps, sample.weights * is_edge), negatives))


def cross_validate(sample: Sample, rows: NDArray[np.int64], folds: NDArray[np.int64]) -> Figures:
    """Score each fold with weights from the others. Each pair has a regulator's row and a fold."""
    is_edge = sample.labels > 0
    areas = []
    for fold in np.unique(folds[is_edge]):
        is_held = folds == fold
        held = sample.subset(is_held)
        default = held.evidence[:, 0]
        weights = weigh(sample.subset(~is_held))
        learned = default if weights is None else held.evidence @ weights.of_kinds
        counts = np.bincount(rows, is_edge & ~is_held)[rows[is_held]]
        areas.append([_area(scores, held) for scores in (learned, default, counts)])
    return Figures(*np.mean(areas, axis=0).tolist())
