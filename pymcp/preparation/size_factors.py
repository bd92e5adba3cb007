"""Size factors that a few large or changing genes can't move."""

from typing import Any

import numpy as np

from pymcp.data.bands import bands
from pymcp.data.conditioning import Doubles
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import kept, per_gene, per_sample, select_columns, take_rows
from pymcp.machine import check_room
from pymcp.preparation.units import evenly

_STAGE = "Size factors"
_DEEP_COUNT = 10  # From this mean on, a gene's ratios are finer than its counting noise.
_FEWEST_DEEP_GENES = 10
_SAMPLES_FOR_WEIGHTS = 4_000
_CHANCE_DISPERSION = 2.0
_BYTES_PER_RATIO = 14  # Its count, its logarithm and two marks.


def gene_means(expression: Expression) -> Doubles:
    return expression.totals() / expression.n_samples


def _median_ratios(rows: Any) -> Doubles:
    """Give each sample's median ratio to the genes' geometric means (Anders and Huber 2010)."""
    is_detected = rows > 0
    logs = np.log(rows, out=np.zeros(rows.shape, np.float32), where=is_detected)
    # A failed library has zeros everywhere, and mustn't rule out every gene.
    is_sound = is_detected.mean(axis=0) > 0.9
    is_complete = is_detected[:, is_sound].all(axis=1)
    used = is_complete if 2 * is_complete.sum() > len(rows) else slice(None)
    references = np.exp(logs.sum(axis=1, dtype=np.float64) / is_detected.sum(axis=1))[used, None]
    medians = [
        np.median(rows[:, samples][used] / references, axis=0)
        for samples in bands(rows.shape[::-1])
    ]
    return np.concatenate(medians)


def steady_weights(counts: Expression) -> Doubles:
    """Weigh each gene down by how much more it varies than counting does."""
    rows = counts.by_gene
    if counts.n_samples > _SAMPLES_FOR_WEIGHTS:
        rows = kept(select_columns(rows, evenly(counts.n_samples, _SAMPLES_FOR_WEIGHTS)))
    sums = per_gene(_STAGE, rows, lambda block, _: block.astype(np.float64).sum(axis=1))

    def depths_under(weights: Doubles) -> Doubles:
        return per_sample(_STAGE, rows, lambda block, genes: weights[genes] @ block)

    def squares_under(shares: Doubles) -> Doubles:
        return per_gene(_STAGE, rows, lambda block, _: block.astype(np.float64) ** 2 @ shares)

    weights = np.ones(counts.n_genes)
    for _ in range(4):  # A dominant gene spoils the first depths, and so every gene's dispersion.
        depths = depths_under(weights)
        shares = np.divide(depths.sum(), depths, out=np.zeros_like(depths), where=depths > 0)
        chi_squares = np.divide(squares_under(shares), sums, out=sums * 0, where=sums > 0) - sums
        dispersions = chi_squares / max(np.count_nonzero(depths), 1)
        weights = 1 / np.maximum(dispersions / _CHANCE_DISPERSION, 1)
    return weights


def estimate_size_factors(counts: Expression) -> tuple[Doubles, str]:
    """Give each sample's factor, on any scale, and the name of the method."""
    shares = counts.detected() / counts.n_samples
    is_deep = (shares >= 0.9) & (gene_means(counts) >= _DEEP_COUNT)
    if is_deep.sum() >= max(_FEWEST_DEEP_GENES, 0.25 * np.count_nonzero(shares >= 0.1)):
        check_room(_BYTES_PER_RATIO * int(is_deep.sum()) * counts.n_samples, "finding size factors")
        rows = take_rows(counts.by_gene, is_deep)
        return _median_ratios(rows.toarray() if counts.is_sparse else rows), "median ratios"
    weights = steady_weights(counts)
    return counts.weighted_totals(weights), "robust totals"
