"""Choosing a network's genes and its sources."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.names import as_names, positions
from pymcp.data.regulators import GeneMask, NoGeneMatched, find_genes, match_regulators
from pymcp.io.regulators import read_regulators
from pymcp.messages import InputError, counted, log
from pymcp.settings.inputs import GeneChoice

FEWEST_SAMPLES = 4
_IS_REGULATOR = "`regulators`"  # An annotation: the gene's name for a regulator, else empty.


def _listed_marks(given: Any, expression: Expression, noun: str) -> NDArray[np.bool_]:
    if isinstance(given, GeneMask):
        return positions(expression.genes, given.genes) >= 0
    is_one_name = isinstance(given, str) and given in expression.genes
    listed = as_names([given]) if is_one_name else read_regulators(given)
    marks = np.zeros(expression.n_genes, bool)
    marks[find_genes(listed, expression, noun)] = True
    return marks


def _excluded(given: Any, expression: Expression) -> NDArray[np.bool_]:
    """Mark the genes to leave out. There may well be none: they may have gone already."""
    try:
        return _listed_marks(given, expression, "excluded gene")
    except NoGeneMatched as error:
        log.warning(f"`exclude` leaves nothing out: {error}")
        return np.zeros(expression.n_genes, bool)


def keep_genes(expression: Expression, choice: GeneChoice) -> Expression:
    """Keep the chosen genes and the regulators, less the excluded genes."""
    if choice.genes is None and choice.exclude is None:
        return expression
    is_allowed = np.ones(expression.n_genes, bool)
    if isinstance(choice.genes, GeneMask) and choice.genes.among is not None:
        is_allowed = positions(expression.genes, choice.genes.among) >= 0
    if choice.exclude is not None:
        is_excluded = _excluded(choice.exclude, expression)
        log.info(f"Excluding {counted(np.count_nonzero(is_excluded), 'gene')}")
        is_allowed &= ~is_excluded
    is_chosen = np.ones(expression.n_genes, bool)
    if choice.genes is not None:
        is_chosen = _listed_marks(choice.genes, expression, "chosen gene")
    if choice.regulators is not None:
        # Matched among all genes, so that an excluded one isn't reported as missing.
        is_regulator = _listed_marks(read_regulators(choice.regulators), expression, "regulator")
        is_regulator &= is_allowed
        if not is_regulator.any():
            raise InputError("all of the `regulators` are among the genes that are left out")
        if added := np.count_nonzero(is_regulator & ~is_chosen):
            log.info(f"Keeping {counted(added, 'regulator')} beside the chosen genes")
        is_chosen |= is_regulator
        marks = {_IS_REGULATOR: np.where(is_regulator, expression.genes, "")}
        expression = replace(expression, gene_annotations=expression.gene_annotations | marks)
    return expression.select_genes(is_chosen & is_allowed)


def choose_sources(expression: Expression, regulators: Any) -> Genes:
    """Log what was found, check that it is enough, and give the genes of the network's rows."""
    found = f"{counted(expression.n_genes, 'gene')} × {counted(expression.n_samples, 'sample')}"
    log.info(f"Found {found}")
    sources = np.arange(expression.n_genes)
    if regulators is not None:
        if _IS_REGULATOR in expression.gene_annotations:
            sources = np.flatnonzero(expression.gene_annotations[_IS_REGULATOR] != "")
        else:
            sources = match_regulators(read_regulators(regulators), expression)
        log.info(f"Using {counted(len(sources), 'regulator')}")
    if expression.n_samples < FEWEST_SAMPLES or expression.n_genes < 2:
        raise InputError(
            f"too few {'genes' if expression.n_genes < 2 else 'samples'}: found {found}, but "
            f"need at least 2 genes and {FEWEST_SAMPLES} samples"
        )
    return sources


def report_constant(expression: Expression) -> None:
    if constant := np.count_nonzero(expression.constant_genes()):
        log.info(f"Scoring 0 for {counted(constant, 'constant gene')}")
