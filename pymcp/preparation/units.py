"""Recognising the unit of expression values, from a few of the samples and genes."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.conditioning import Doubles
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import select_columns

Unit = Literal["counts", "linear", "log", "scaled", "residuals"]

_PROBED_SAMPLES = 32
_PROBED_GENES = 128
_LARGEST_LOG = 25  # Even log₂ of a gene's reads stays below this.
LOG_BASES = (math.e, 2.0, 10.0)


def evenly(length: int, most: int) -> NDArray[np.int64]:
    """Choose at most so many places, spread over a range."""
    return np.arange(0, length, max(1, -(-length // most)))


def some_samples(expression: Expression) -> Doubles:
    """Give a few samples × all genes, without empty samples."""
    probed = evenly(expression.n_samples, _PROBED_SAMPLES)
    columns = select_columns(expression.by_gene, probed, is_small=True)
    samples = np.array(columns.toarray() if expression.is_sparse else columns, np.float64).T
    return samples[samples.any(axis=1)]


def _centred_unit(expression: Expression) -> Unit:
    """Tell apart the units that have negative values."""
    genes = expression.dense(evenly(expression.n_genes, _PROBED_GENES))
    genes = genes[genes.min(axis=1) < genes.max(axis=1)]
    if not len(genes) or np.mean(np.abs(genes.mean(axis=1)) < genes.std(axis=1)) < 0.9:
        return "log"
    lowest = genes.min(axis=1)
    at_lowest = np.count_nonzero(genes == lowest[:, None], axis=1)
    had_zeros = (lowest < 0) & (at_lowest > max(2, 0.1 * expression.n_samples))
    # Levels such as -1, 0 and 1 repeat their lowest too, but it is the same for all genes.
    if had_zeros.mean() >= 0.2 and len(np.unique(lowest[had_zeros])) > 0.1 * had_zeros.sum() + 1:
        return "scaled"
    return "residuals" if is_sparse_residual(genes).mean() >= 0.3 else "log"


def is_sparse_residual(genes: Doubles) -> NDArray[np.bool_]:
    """Mark the genes that are mostly a little below 0, as the residuals of zeros are."""
    is_positive = genes > 0
    is_mostly_negative = np.count_nonzero(genes < 0, axis=1) > 0.7 * genes.shape[1]
    squares = genes**2
    has_spikes = (squares * is_positive).sum(axis=1) > 0.7 * squares.sum(axis=1)
    return is_mostly_negative & (has_spikes | ~is_positive.any(axis=1))


def is_whole(values: Doubles) -> bool:
    """Say whether the non-zero values are whole. A few may have been estimated or imputed."""
    filled = values[values != 0]
    return bool(np.count_nonzero(filled == np.rint(filled)) >= 0.8 * len(filled))


def have_equal_totals(samples: Doubles) -> bool:
    totals = samples.sum(axis=1)
    return bool(np.median(np.abs(totals / np.median(totals) - 1)) < 0.01)


def _are_ranks(expression: Expression, samples: Doubles) -> bool:
    """Ranks, and values put in equally full bins, give every gene or sample the same values."""
    totals = expression.totals()
    is_flat = samples.max() <= 2 * samples.mean()
    return bool(totals.min() == totals.max() or (is_flat and np.ptp(samples.sum(axis=1)) == 0))


def _totals_show_depth(samples: Doubles) -> bool:
    """Say whether samples with larger totals detect more genes, as with counts but not TPM."""
    detected = np.count_nonzero(samples, axis=1)
    if have_equal_totals(samples) or np.ptp(detected) == 0:
        return False
    return bool(np.corrcoef(np.log(samples.sum(axis=1)), detected)[0, 1] > 0.7)


def _likely_unit(expression: Expression) -> Unit:
    samples = some_samples(expression)
    if not samples.size:
        return "log"
    if samples.min() < 0:
        return _centred_unit(expression)
    if is_whole(samples):
        return (
            "log"
            if expression.ranges()[1].max() <= 1 or _are_ranks(expression, samples)
            else "counts"
        )
    # Medians over samples, so that a failed one decides nothing.
    largest = np.median(samples.max(axis=1))
    is_skewed = np.median(samples.max(axis=1) / samples.mean(axis=1)) > 3
    has_zeros = np.mean(samples == 0) > 0.1
    if is_skewed and largest > _LARGEST_LOG * (1 if has_zeros else 3):
        return "counts" if has_zeros and _totals_show_depth(samples) else "linear"
    return "log"


def detect_unit(expression: Expression) -> Unit:
    """Give the unit. ``"log"`` stands for any values that are fit to be used as they are."""
    unit = _likely_unit(expression)
    return "log" if unit in ("counts", "linear") and expression.ranges()[0].min() < 0 else unit


class Origin(NamedTuple):
    """How normalised values came from a linear scale."""

    base: float | None  # Of the logarithm of 1 + x, if one was taken.
    from_counts: bool  # Whether each sample is whole multiples of its smallest value.
    by_total: bool  # Whether the samples were scaled to equal totals of these very genes.


def without_log(values: NDArray[Any], base: float | None) -> Doubles:
    if base is None:
        return values.astype(np.float64)
    return np.expm1(np.minimum(values, 2 * _LARGEST_LOG, dtype=np.float64) * math.log(base))


def single_counts(samples: Doubles) -> Doubles:
    """Give the value of one count in each sample: its smallest, or the step between small ones."""
    ordered = np.sort(samples, axis=1)
    smallest = np.where(ordered > 0, ordered, np.inf).min(axis=1)
    steps = np.diff(ordered, axis=1)
    is_telling = (steps > 0) & (ordered[:, 1:] < 20 * smallest[:, None])
    step = np.where(is_telling, steps, np.inf).min(axis=1, initial=np.inf)
    with np.errstate(invalid="ignore"):  # An empty sample has neither.
        return smallest / np.fmax(np.rint(smallest / step), 1)


def _are_scaled_counts(samples: Doubles) -> bool:
    multiples = samples / single_counts(samples)[:, None]
    # Larger multiples would magnify the rounding in a text file.
    telling = multiples[(multiples > 1.01) & (multiples < 12.5)]
    is_near = np.abs(telling - np.rint(telling)) < 0.02 * telling.clip(max=4)
    return bool(len(telling) >= 2 * len(samples) and is_near.mean() > 0.9)


def find_origin(expression: Expression, unit: Unit) -> Origin | None:
    """Say how ``"linear"`` or ``"log"`` values were made, or None if logarithms don't show it."""
    samples = some_samples(expression)
    if not samples.size or samples.min() < 0:
        return None
    if unit == "linear":
        return Origin(None, _are_scaled_counts(samples), have_equal_totals(samples))
    if samples.all() and expression.n_genes > 2_000:  # Among so many, counts would have a zero.
        return None
    for base in LOG_BASES:
        linear = without_log(samples, base)
        if _are_scaled_counts(linear):
            return Origin(base, True, have_equal_totals(linear))
    for base in LOG_BASES:
        totals = without_log(samples, base).sum(axis=1)
        # Quantile-normalised values have equal totals on every scale, the logarithms' too.
        is_equal = np.median(np.abs(totals / np.median(totals) - 1)) < 1e-4
        logs = samples.sum(axis=1)
        if is_equal and np.median(np.abs(logs / np.median(logs) - 1)) > 1e-3:
            return Origin(base, False, True)
    return None
