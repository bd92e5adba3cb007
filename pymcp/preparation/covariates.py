"""Covariates: checking them, and taking their effects out of the genes that have no zeros."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.conditioning import LEAST_VARIANCE_LEFT
from pymcp.data.expression import Expression
from pymcp.data.names import as_names
from pymcp.messages import InputError, counted, log, some
from pymcp.preparation.sample_columns import Columns, sample_columns
from pymcp.preparation.sources import FEWEST_SAMPLES

MOST_LEVELS = 1_000
_FEW_LEVELS = 20


def _are_codes(numbers: NDArray[np.float64]) -> bool:
    """Say whether numbers stand for batches: a few whole ones, or 1, 2, 3, …, each used often."""
    levels = np.unique(numbers)
    if (levels != np.rint(levels)).any():
        return False
    if len(levels) <= _FEW_LEVELS:
        return 3 * len(levels) <= len(numbers)
    is_counting = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    return bool(is_counting and _FEW_LEVELS * len(levels) <= len(numbers))


def read_covariates(given: Any, expression: Expression) -> Columns:
    """Give each covariate's values: labels, as objects, for batches, and else numbers."""
    covariates = {}
    described = []
    for name, values in sample_columns(given, expression, "covariates").items():
        is_missing = values == "" if values.dtype == object else ~np.isfinite(values)
        if is_missing.any():
            raise InputError(
                f"the covariate {name!r} is missing for {counted(is_missing.sum(), 'sample')}: "
                f"{some(expression.samples[is_missing])}; fill it in, or leave them out"
            )
        if values.dtype != object and _are_codes(values):
            values = as_names(f"{number:.0f}" for number in values)
        n_levels = len(set(values))
        most = min(MOST_LEVELS, len(values) // 2)
        if values.dtype == object and n_levels > most:
            raise InputError(
                f"the covariate {name!r} has too many levels: {n_levels:,} among {len(values):,} "
                f"samples, where {most:,} is the most; if it is continuous, give it as numbers"
            )
        if n_levels == 1:
            log.warning(
                f"The covariate {name!r} is the same for all samples, so it changes nothing"
            )
            continue
        covariates[name] = values
        kind = f"{n_levels:,} levels" if values.dtype == object else "continuous"
        described.append(f"{name!r} ({kind})")
    if described:
        log.info(f"Conditioning on {', '.join(described)}")
    return covariates


def without_covariate_effects(expression: Expression) -> Expression:
    """Subtract what the conditioning explains from each gene that has no zeros to keep.

    The estimators condition anyway, but a large shift between batches would use up their bins.
    """
    conditioning = expression.conditioning
    if conditioning is None or not conditioning.covariates:
        return expression
    no_variation = f"the `covariates` {some(conditioning.covariates, 8)} leave no variation"
    if expression.n_free_samples < FEWEST_SAMPLES:
        raise InputError(
            f"{no_variation}: they take {conditioning.rank:,} degrees of freedom from "
            f"{expression.n_samples:,} samples; give fewer"
        )
    is_filled = expression.detected() == expression.n_samples
    if not is_filled.any():
        return expression

    def adjust(block: Any, band: slice) -> NDArray[Any]:
        rows = np.flatnonzero(is_filled[band])
        stored = block.data if expression.is_sparse else block.copy()
        if not len(rows):
            return stored
        values = expression.dense(band.start + rows)
        means = values.mean(axis=1, keepdims=True)
        values -= means
        residuals = values - conditioning.fitted(conditioning.loadings(values))
        residuals[residuals.var(axis=1) <= LEAST_VARIANCE_LEFT * values.var(axis=1)] = 0
        if expression.is_sparse:
            stored[block.indptr[rows, None] + np.arange(expression.n_samples)] = residuals + means
        else:
            stored[rows] = residuals + means
        return stored

    adjusted = expression.revalued("Conditioning", adjust, expression.by_gene.dtype)
    if adjusted.constant_genes().all():
        raise InputError(f"{no_variation}: they explain every gene")
    return adjusted
