"""Finding listed regulators, or other chosen genes, among the genes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.data.matching import match_names
from pymcp.data.names import Names
from pymcp.messages import InputError, counted, log, some


class GeneMask(NamedTuple):
    """Genes that were chosen by position, and so are exactly these rows."""

    genes: Names
    among: Names | None = None  # No other gene may be used, even as a regulator.


class NoGeneMatched(InputError):
    """None of the genes on a list is in the data."""


def check_axis(names: Iterable[str], expression: Expression, what: str) -> None:
    """Refuse when names that should be genes match the samples better."""
    wanted = set(names)
    as_samples = len(wanted.intersection(expression.samples))
    if as_samples > len(wanted.intersection(expression.genes)):
        raise InputError(
            f"{as_samples:,} of the {what} match the sample names, not the genes: the matrix is "
            "the wrong way round; set `genes_in` to the other axis"
        )


def find_genes(listed: Names, expression: Expression, noun: str) -> NDArray[np.int64]:
    """Give the listed genes' places, in the data's order, and log how they were found.

    ``noun`` is what the messages call one of them.
    """
    if not len(listed):
        raise NoGeneMatched(f"the list of {noun}s is empty")
    check_axis(listed, expression, f"{noun}s")
    matches = match_names(listed, expression.genes, expression.gene_annotations)
    ambiguous, absent = matches.ambiguous, matches.absent
    unclear = f"{counted(len(ambiguous), noun)} could be several genes: {some(ambiguous)}"
    if not matches.places:
        raise NoGeneMatched(
            f"no {noun} matched: {unclear}"
            if ambiguous
            else f"no {noun} matched: the list has {some(absent)}, but the genes are named "
            f"{some(expression.genes)}; `gene_names` chooses another column of names"
        )
    for route, names in matches.routes.items():
        log.info(f"Matched {counted(len(names), noun)} by {route}: {some(names)}")
    if repeated := [name for name, places in matches.places.items() if len(places) > 1]:
        log.info(
            f"Using every row of {counted(len(repeated), 'repeated ' + noun)}: {some(repeated)}"
        )
    if ambiguous:
        log.warning(f"Left out because {unclear}")
    if absent:
        total = len(set(listed))
        log.info(f"{len(absent):,} of {total:,} {noun}s are not in the data: {some(absent)}")
    return np.unique([place for places in matches.places.values() for place in places])


def match_regulators(listed: Names, expression: Expression) -> NDArray[np.int64]:
    return find_genes(listed, expression, "regulator")
