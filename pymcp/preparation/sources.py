"""Choosing a network's genes and its sources."""

from typing import Any

import numpy as np

from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.regulators import check_axis, match_regulators
from pymcp.io.regulators import read_regulators
from pymcp.messages import InputError, counted, log
from pymcp.networks.filters import marked

FEWEST_SAMPLES = 4


def keep_genes(expression: Expression, genes: Any) -> Expression:
    listed = read_regulators(genes)
    check_axis(listed, expression, "`genes`")
    return expression.select_genes(marked(listed, expression.genes, "genes"))


def choose_sources(expression: Expression, regulators: Any) -> Genes:
    """Log what was found, check that it is enough, and give the genes of the network's rows."""
    found = f"{counted(expression.n_genes, 'gene')} × {counted(expression.n_samples, 'sample')}"
    log.info(f"Found {found}")
    sources = np.arange(expression.n_genes)
    if regulators is not None:
        sources = match_regulators(read_regulators(regulators), expression)
        log.info(f"Using {counted(len(sources), 'regulator')}")
    if expression.n_samples < FEWEST_SAMPLES or expression.n_genes < 2:
        raise InputError(
            f"too few {'genes' if expression.n_genes < 2 else 'samples'}: found {found}, but "
            f"need at least 2 genes and {FEWEST_SAMPLES} samples"
        )
    return sources


def report_constant(expression: Expression) -> None:
    low, high = expression.ranges()
    if constant := np.count_nonzero(low == high):
        log.info(f"Scoring 0 for {counted(constant, 'constant gene')}")
