"""Weighing the kinds of evidence by logistic regression, and by how much they help."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

Doubles = NDArray[np.float64]

_PENALTY = 1
# A prior from another source, such as ChIP, may ignore co-expression, which still marks the targets
# that respond. So the default's score keeps at least these log-odds for each standard deviation.
_LEAST_DEFAULT_WEIGHT = 0.18
# The gain in log-likelihood that counts for nothing: what chance gives, and a little for each edge.
_CHANCE_GAIN = 5
_IDLE_GAIN_PER_EDGE = 0.03


class Sample(NamedTuple):
    """Pairs to learn from."""

    evidence: Doubles  # Pairs × kinds: the default's score, centred, the count, then the others.
    labels: Doubles  # From 0 to 1.
    weights: Doubles  # How many pairs each stands for.

    def subset(self, chosen: NDArray[np.bool_]) -> "Sample":
        return Sample(self.evidence[chosen], self.labels[chosen], self.weights[chosen])


class Fit(NamedTuple):
    coefficients: Doubles  # 0 for the kinds that were left out.
    intercept: float
    loss: float


class Weights(NamedTuple):
    """``evidence @ of_kinds + offset`` is on the scale of the first kind, the default's."""

    of_kinds: Doubles
    offset: float


def _logistic(sample: Sample, n_kinds: int, n_edges: float) -> Fit:
    """Fit the first kinds of evidence.

    No coefficient may be negative. Leaving a label out lowers its own pair's evidence a little, and
    a negative one could read the label back from that.
    """
    design = np.column_stack([sample.evidence[:, :n_kinds], np.ones(len(sample.labels))])
    weights = sample.weights / n_edges  # A loss near 1 suits the optimiser's tolerances.
    penalties = np.append(np.full(n_kinds, _PENALTY / n_edges), 0)
    expected = np.zeros(n_kinds + 1)
    expected[0] = 1

    def loss(coefficients: Doubles) -> tuple[float, Doubles]:
        odds = design @ coefficients
        surprise = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds))) - sample.labels * odds
        pull = penalties * (coefficients - expected)
        gradient = (weights * (expit(odds) - sample.labels)) @ design + pull
        return weights @ surprise + pull @ (coefficients - expected) / 2, gradient

    start = np.append(np.zeros(n_kinds), -np.log(weights.sum()))
    bounds = [*[(0, None)] * n_kinds, (None, None)]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    coefficients = np.zeros(sample.evidence.shape[1])
    coefficients[:n_kinds] = best.x[:-1]
    return Fit(coefficients, best.x[-1], best.fun * n_edges)


def weigh(sample: Sample) -> Weights | None:
    """Weigh the evidence, shrinking towards the default alone. Give None if that is as good."""
    if sample.labels.all() or not sample.labels.any():
        return None
    n_edges = float(sample.weights @ sample.labels)
    full = _logistic(sample, sample.evidence.shape[1], n_edges)
    gain = _logistic(sample, 1, n_edges).loss - full.loss
    idle = _CHANCE_GAIN + _IDLE_GAIN_PER_EDGE * n_edges
    if gain <= idle:
        return None
    trust = 1 - idle / gain
    coefficients = trust * full.coefficients
    coefficients[0] = max(full.coefficients[0], _LEAST_DEFAULT_WEIGHT)
    # A regulator with no known edge has only the default's score. So a learned edge is given the
    # score at which an edge of a usual regulator would, by the default alone, have the same odds.
    plain = _logistic(sample, 2, n_edges)
    slope = max(plain.coefficients[0], coefficients[0])
    return Weights(coefficients / slope, trust * (full.intercept - plain.intercept) / slope)
