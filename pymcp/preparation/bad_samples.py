"""Samples that would make edges by themselves: failed libraries, and copies."""

import numpy as np
from numpy.typing import NDArray

from pymcp.data.conditioning import Doubles
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import held, per_sample, select_columns
from pymcp.preparation.units import evenly

Marks = NDArray[np.bool_]

_PROBED_GENES = 96
_PROBED_SPARSE_GENES = 2_000
_FEWEST_GENES = 20  # With fewer, one knock-out can move them all, and samples agree by chance.
_FEWEST_SCATTERED = 50  # Of fewer genes, a master regulator's knock-out can throw most far off.
_LARGEST_SHARE = 0.1  # More odd samples than this are a group, not failures.
_LEAST_DEPTH = 0.02  # Of the median.


def _probed(expression: Expression) -> NDArray[np.int64]:
    return evenly(expression.n_genes, _PROBED_GENES)


def find_empty(expression: Expression) -> Marks:
    """Mark the samples in which every gene is 0, where that can't be chance."""
    if (expression.detected() == expression.n_samples).any():
        return np.zeros(expression.n_samples, bool)
    filled = expression.genes_detected()
    return (filled == 0) & (np.median(filled) >= _FEWEST_GENES / 2)


def _repeats(expression: Expression) -> NDArray[np.int64]:
    """Give, for each sample, the first one that has the same random sum of its values."""
    sums = expression.weighted_totals(np.random.default_rng(0).uniform(1, 2, expression.n_genes))
    _, firsts, codes = np.unique(sums, return_index=True, return_inverse=True)
    return firsts[codes]


def find_copies(expression: Expression) -> Marks:
    """Mark the samples that equal an earlier one in too many values for chance."""
    samples = np.arange(expression.n_samples)
    is_copy = np.zeros(len(samples), bool)
    if (_repeats(expression.select_genes(_probed(expression))) == samples).all():
        return is_copy
    originals = _repeats(expression)
    suspects = np.flatnonzero(originals != samples)
    if not len(suspects):
        return is_copy
    copies = held(select_columns(expression.by_gene, suspects))
    theirs = held(select_columns(expression.by_gene, originals[suspects]))
    is_equal = np.ravel((copies != theirs).sum(axis=0)) == 0
    is_rich = np.ravel((copies != 0).sum(axis=0)) >= _FEWEST_GENES
    is_copy[suspects] = is_equal & is_rich
    return is_copy


def _at_most_a_few(is_odd: Marks) -> Marks:
    return is_odd & (is_odd.sum() <= max(1, _LARGEST_SHARE * len(is_odd)))


def find_shallow(depth: Doubles) -> Marks:
    return (depth == 0) | _at_most_a_few(depth < _LEAST_DEPTH * np.median(depth))


def _is_far_out(values: Doubles) -> Marks:
    distances = np.abs(values - np.median(values))
    return distances > 8 * np.median(distances)


def find_off_scale(expression: Expression) -> Marks:
    """Mark the samples in which nearly all genes are far too high or too low.

    A knock-out or a stress moves some genes, and in both directions, so it stays.
    """
    probed = _probed(expression)
    needed = max(_FEWEST_GENES, len(probed) / 2)
    # A gene that is mostly 0 has equal quartiles, and needn't be looked at.
    if np.count_nonzero(2 * expression.detected()[probed] >= expression.n_samples - 2) < needed:
        return np.zeros(expression.n_samples, bool)
    genes = expression.dense(probed)
    quartiles = np.sort(genes, axis=1)[:, np.arange(1, 4) * expression.n_samples // 4]
    lower, middle, upper = quartiles.T
    is_telling = (lower < middle) & (middle < upper)
    if is_telling.sum() < needed:
        return np.zeros(expression.n_samples, bool)
    spreads = (upper - lower)[is_telling, None] / 1.35
    scores = np.sort((genes[is_telling] - middle[is_telling, None]) / spreads, axis=0)
    low, typical, high = scores[np.arange(1, 4) * len(scores) // 4]
    is_shifted = ((low > 1) | (high < -1)) & _is_far_out(typical)
    widths = high - low
    is_odd = is_shifted | ((widths > 12 * np.median(widths)) & _is_far_out(widths))
    is_odd &= expression.n_genes >= _FEWEST_SCATTERED
    if (lower[is_telling] > 0).all():  # On a linear scale, too low a sample is no more than 0.
        ratios = np.quantile(genes[is_telling] / middle[is_telling, None], [0.5, 0.75], axis=0)
        # A program that is switched off may be half of some chosen genes, but spares the rest.
        is_odd |= (ratios[0] < 0.1) & (ratios[1] < 0.2)
    return _at_most_a_few(is_odd)


def find_inflated(expression: Expression) -> Marks:
    """Mark the samples whose non-zero values are many times the usual size."""
    if expression.n_genes < _FEWEST_GENES:
        return np.zeros(expression.n_samples, bool)
    is_filled = (expression.detected()[_probed(expression)] == expression.n_samples).all()
    probe = expression.select_genes(
        evenly(expression.n_genes, _PROBED_GENES if is_filled else _PROBED_SPARSE_GENES)
    )
    filled = probe.genes_detected()
    sizes = per_sample("Counting", probe.by_gene, lambda block, _: abs(block).sum(0, np.float64))
    levels = sizes / np.maximum(filled, 1)
    return _at_most_a_few(
        (levels > 8 * np.median(levels)) & _is_far_out(levels) & (filled >= _FEWEST_GENES)
    )
