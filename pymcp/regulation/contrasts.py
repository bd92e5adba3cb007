"""Tests of contrasts in a linear model, for many responses, as two sums over blocks of samples."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.conditioning import Doubles

# Takes a function of a block's samples and their responses, and adds up its arrays over all blocks.
SumOverSamples = Callable[[Callable[[slice, Doubles], Sequence[Doubles]]], Sequence[Doubles]]

TOLERANCE = 1e-10  # Of a scatter matrix's eigenvalues, relative to the largest.


def in_one_block(responses: Doubles) -> SumOverSamples:
    return lambda measure: measure(slice(0, len(responses)), responses)


def indicators(codes: NDArray[Any], n_levels: int) -> Any:
    """Give sparse samples × levels. The code -1 leaves a row empty."""
    from scipy import sparse

    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(codes), n_levels))


class Tested(NamedTuple):
    """Each is contrasts × responses."""

    effects: Doubles
    p_values: Doubles


class LinearModel:
    """A sparse design of samples × terms, which may be redundant. An empty row takes no part."""

    def __init__(self, design: Any, contrasts: Doubles) -> None:
        self.design = design.tocsr()
        self.is_used = np.diff(self.design.indptr) > 0
        sizes, directions = np.linalg.eigh((design.T @ design).toarray())
        is_spanned = sizes > TOLERANCE * sizes[-1]
        self.whitening = directions[:, is_spanned] / np.sqrt(sizes[is_spanned])
        self.n_samples = np.count_nonzero(self.is_used)
        self.freedom = self.n_samples - np.count_nonzero(is_spanned)
        contrasts = np.pad(contrasts, ((0, 0), (0, design.shape[1] - contrasts.shape[1])))
        unspanned = np.abs(contrasts @ directions[:, ~is_spanned])
        self.is_estimable = unspanned.max(axis=1, initial=0) < 1e-6
        self.contrasts = contrasts @ self.whitening

    def _basis(self, samples: slice) -> Doubles:
        """Give some rows of an orthonormal basis of the design."""
        return self.design[samples] @ self.whitening

    def test(self, sum_over_samples: SumOverSamples) -> Tested:
        """Test by the larger of the usual variance and the one that allows unequal spreads (HC2).

        The first fails when a small group holds an outlier, and the second when it happens to hold
        none of a rare kind of cell. Activities have both.
        """
        from scipy.special import stdtr

        (fit,) = sum_over_samples(lambda samples, values: [self._basis(samples).T @ values])

        def measure(samples: slice, values: Doubles) -> list[Doubles]:
            basis = self._basis(samples)
            squares = np.square(values - basis @ fit)
            influences = np.square(basis @ self.contrasts.T)
            # A sample that the model fits exactly says nothing of the spread.
            slack = 1 - np.square(basis).sum(axis=1, keepdims=True)
            weights = influences / np.where(slack > 1e-8, slack, np.inf)
            usual = self.is_used[samples] @ squares
            return [usual, weights.T @ squares, np.square(influences).sum(axis=0)]

        squares, robust, fourth_powers = sum_over_samples(measure)
        effects = self.contrasts @ fit
        factors = np.square(self.contrasts).sum(axis=1)
        variances = np.maximum(np.outer(factors, squares / self.freedom), robust)
        # Satterthwaite's degrees of freedom: the samples that carry the contrast, less the fit's.
        freedom = np.maximum(factors**2 / fourth_powers * self.freedom / self.n_samples, 1)
        rounding = 1e-24 * np.square(fit).sum(axis=0) + np.finfo(float).tiny
        t_values = np.abs(effects) / np.sqrt(variances + rounding)
        return Tested(effects, 2 * stdtr(freedom[:, None], -t_values))


def false_discovery_rates(p_values: Doubles) -> Doubles:
    """Benjamini and Hochberg's, over the whole array. SciPy's would take a second to import."""
    flat = p_values.ravel()
    descending = np.argsort(-flat)
    rates = np.empty(len(flat))
    rates[descending] = np.minimum.accumulate(
        flat[descending] * len(flat) / np.arange(len(flat), 0, -1)
    )
    return rates.reshape(p_values.shape)
