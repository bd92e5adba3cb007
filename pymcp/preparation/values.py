"""What `infer` does to expression first: normalising counts, and silencing barely seen genes."""

import math

import numpy as np

from pymcp.data.bands import split
from pymcp.data.expression import Expression
from pymcp.messages import InputError, counted, log


def looks_like_counts(expression: Expression) -> bool:
    """Say whether the values are whole, not negative, not merely 0 and 1, and not ranks."""
    stored = expression.stored
    for part in split(len(stored), 1 << 18):
        if stored[part].min() < 0 or (stored[part] != np.rint(stored[part])).any():
            return False
    # Ranks, and values put in equally full bins, give every gene the same total.
    totals = expression.by_gene.sum(axis=1, dtype=np.float64)
    return bool(stored.size and stored.max() > 1 and totals.min() < totals.max())


def normalize_depth(expression: Expression) -> Expression:
    """Scale each sample to the median total and take log1p, as scanpy's defaults do."""
    stored = expression.stored
    if stored.size and stored.min() < 0:
        raise InputError('negative values can\'t be counts; set `normalize="never"`')
    depths = np.ravel(expression.by_gene.sum(axis=0, dtype=np.float64))
    factors = np.divide(np.median(depths[depths > 0]), depths, out=depths * 0, where=depths > 0)
    result = np.empty(stored.shape, np.float32)
    for part in split(
        len(stored), expression.n_samples * max(1, (1 << 18) // expression.n_samples)
    ):
        if expression.is_sparse:
            result[part] = np.log1p(stored[part] * factors[expression.by_gene.indices[part]])
        else:
            result[part] = np.log1p(stored[part].reshape(-1, len(factors)) * factors).ravel()
    return expression.with_stored(result)


def normalized(expression: Expression, normalize: str) -> tuple[Expression, bool]:
    if normalize == "never" or (normalize == "auto" and not looks_like_counts(expression)):
        return expression, False
    log.info(
        "Normalising counts to the median depth, then taking log1p"
        + '; `normalize="never"` turns this off' * (normalize == "auto")
    )
    return normalize_depth(expression), True


def default_min_detected(n_samples: int) -> int:
    return min(10, math.ceil(n_samples / 10))


def silence_rare_genes(expression: Expression, min_detected: int) -> Expression:
    """Make the genes that are non-zero in too few samples constant, so that they score 0."""
    detected = expression.detected()
    rare = (detected > 0) & (detected < min_detected)
    if not rare.any():
        return expression
    log.info(
        f"Scoring 0 for {counted(np.count_nonzero(rare), 'gene')} detected in fewer than "
        f"{min_detected} samples (`min_detected`)"
    )
    lengths = detected if expression.is_sparse else expression.n_samples
    return expression.with_stored(expression.stored * np.repeat(~rare, lengths))
