"""The automatic threshold of CMI networks: CMIP's, but never below what noise would reach."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import gaussian_mi
from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.networks.network import Network
from pymcp.scores.counting import count_pairs

CUTOFFS = np.linspace(0, 1, 51)
_FALSE_DISCOVERY_RATE = 0.05
_PROBED_GENES, _PROBED_VALUES = 64, 1 << 20


def fit_decay(counts: NDArray[Any]) -> tuple[float, float]:
    """Fit a·exp(-b·λ) to the counts at `CUTOFFS` by least squares, and give a and b."""

    def fits(rates: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        shapes = np.exp(-np.outer(rates, CUTOFFS))
        heights = shapes @ counts / (shapes**2).sum(axis=1)  # For a given b, the best a is known.
        return heights, ((heights[:, None] * shapes - counts) ** 2).sum(axis=1)

    rates = np.geomspace(1e-4, 1e3, 200)
    for _ in range(5):
        best = int(fits(rates)[1].argmin())
        rates = np.linspace(rates[max(best - 1, 0)], rates[min(best + 1, len(rates) - 1)], 50)
    return float(fits(rates)[0][25]), float(rates[25])


def _where_tangents_meet(rate: float) -> float:
    """Give CMIP's threshold, from the tangents at the two ends of the fitted curve."""
    return float(1 / rate - 1 / np.expm1(min(rate, 700)))


def _significant_mi(discoveries: NDArray[Any], n_pairs: int, n_samples: int) -> NDArray[np.float64]:
    from scipy.special import betainccinv

    p_values = _FALSE_DISCOVERY_RATE * np.maximum(discoveries, 1) / n_pairs
    return gaussian_mi(betainccinv(0.5, (n_samples - 2) / 2, p_values))


def _noise_floor(mi: Network, n_samples: int, runner: Runner) -> float:
    """Give the MI at which correlations pass a Benjamini-Hochberg test over all pairs."""
    needed = partial(_significant_mi, n_pairs=mi.n_pairs, n_samples=n_samples)

    # The answer is the largest k at whose level k pairs pass. If only c pass at k's level, it is
    # at most c; so try many k in each pass, and narrow down from above.
    most = mi.n_pairs
    while most:
        tried = np.unique(most + 1 - np.geomspace(1, most, 400).round().astype(np.int64))[::-1]
        passing = count_pairs(mi, needed(tried), runner)
        if passing[0] >= most:
            break
        for k, count in zip(tried, passing, strict=True):
            most = min(most, int(count)) if k >= most else most
    return float(needed(np.array(most)))


def automatic_threshold(mi: Network, n_samples: int, runner: Runner) -> dict[str, Any]:
    """Give the threshold, and the curve that it came from."""
    counts = np.append(mi.n_pairs, count_pairs(mi, CUTOFFS[1:], runner))
    height, rate = fit_decay(counts)
    after_cmip = _where_tangents_meet(rate)
    floor = _noise_floor(mi, n_samples, runner)
    curve = {"cutoffs": CUTOFFS.round(2).tolist(), "edges": counts.tolist(), "a": height, "b": rate}
    return {
        "threshold": max(after_cmip, floor),
        "threshold_curve": curve | {"after_cmip": after_cmip, "noise_floor": floor},
    }


def likely_linked_share(expression: Expression, threshold: float | str) -> float:
    """Estimate from a few genes the share of pairs that pass order 0."""
    n_genes = min(expression.n_genes, _PROBED_GENES, max(2, _PROBED_VALUES // expression.n_samples))
    values = expression.dense(np.linspace(0, expression.n_genes - 1, n_genes).astype(np.int64))
    values -= values.mean(axis=1, keepdims=True)
    if conditioning := expression.conditioning:
        values -= conditioning.fitted(conditioning.loadings(values))
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-300)
    mi = np.sort(gaussian_mi((values @ values.T)[np.triu_indices(n_genes, 1)] ** 2))[::-1]
    if threshold != "auto":
        return float(np.mean(mi >= float(threshold)))
    ranks = np.arange(1, len(mi) + 1)
    passes = mi >= _significant_mi(ranks, len(mi), expression.n_free_samples)
    least = _where_tangents_meet(fit_decay((mi >= CUTOFFS[:, None]).sum(axis=1))[1])
    return float(min(ranks[passes].max(initial=0), np.count_nonzero(mi >= least)) / len(mi))
