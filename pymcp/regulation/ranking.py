"""Ranking the regulators of groups of samples.

Each sample gets one number for a regulon, and the test is across samples. So however its targets
are correlated, that is part of the spread which the test sees.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pymcp.data.conditioning import Doubles
from pymcp.data.sample_blocks import SampleBlocks
from pymcp.execution.runner import Runner
from pymcp.regulation.comparison import Comparison
from pymcp.regulation.contrasts import false_discovery_rates
from pymcp.regulation.sums import GeneMoments, block_sums, sum_over_blocks
from pymcp.regulation.weights import Weights

if TYPE_CHECKING:
    import pandas as pd


def _gene_scales(moments: GeneMoments) -> Doubles:
    """Standardise the genes, but don't let one that hardly varies count as much as the others."""
    variances = moments.variances
    varies = variances > 0
    return varies / np.sqrt(variances + np.median(variances[varies]))


def _regulon_levels(
    blocks: SampleBlocks, weights: Weights, moments: GeneMoments
) -> Callable[[slice], Doubles]:
    """Give a function for the slopes of a block's standardised genes on regulons of length 1."""
    scales = _gene_scales(moments)
    regulons = weights.matrix.multiply(weights.inverse_lengths[:, None]).multiply(scales).tocsr()
    means = weights.means * weights.inverse_lengths
    average = regulons @ moments.means - means * (scales @ moments.means)

    def compute(samples: slice) -> Doubles:
        levels, totals, _ = block_sums(blocks.read(samples), regulons, scales)
        levels -= totals[:, None] * means + average
        return levels

    return compute


def ranked_regulators(
    blocks: SampleBlocks,
    weights: Weights,
    moments: GeneMoments,
    comparison: Comparison,
    runner: Runner,
) -> pd.DataFrame:
    import pandas as pd

    levels_of = _regulon_levels(blocks, weights, moments)

    def sum_over_samples(measure: Callable[[slice, Doubles], Sequence[Doubles]]) -> list[Doubles]:
        return sum_over_blocks(
            "Testing", blocks.blocks, lambda samples: measure(samples, levels_of(samples)), runner
        )

    scores, p_values = comparison.test(sum_over_samples)
    rows = np.repeat(np.arange(len(scores)), scores.shape[1])
    columns = np.argsort(-scores, axis=1, kind="stable").ravel()
    return pd.DataFrame(
        {
            "group": comparison.groups[rows],
            "regulator": weights.regulators[columns],
            "score": scores[rows, columns],
            "p": p_values[rows, columns],
            "fdr": false_discovery_rates(p_values)[rows, columns],
        }
    )
