"""Silencing the genes that are barely seen."""

import math
from dataclasses import replace

import numpy as np

from pymcp.data.expression import Expression
from pymcp.data.gene_rows import emptied
from pymcp.messages import counted, log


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

    return replace(expression, by_gene=emptied(expression.by_gene, rare))
