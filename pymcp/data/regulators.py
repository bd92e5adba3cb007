"""Finding listed regulators among the genes."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.data.names import Names, positions
from pymcp.messages import InputError, counted, log, some


def check_axis(names: Iterable[str], expression: Expression, what: str) -> None:
    """Refuse when names that should be genes match the samples better."""
    wanted = set(names)
    as_samples = len(wanted.intersection(expression.samples))
    if as_samples > len(wanted.intersection(expression.genes)):
        raise InputError(
            f"{as_samples:,} of the {what} match the sample names, not the genes: the matrix is "
            "the wrong way round; set `genes_in` to the other axis"
        )


def _places(identifiers: Names, *, fold_case: bool) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, identifier in enumerate(identifiers):
        places[identifier.casefold() if fold_case else identifier].append(place)
    return places


def match_regulators(listed: Names, expression: Expression) -> NDArray[np.int64]:
    """Give the listed regulators' places among the genes, in the genes' order.

    A name that isn't a gene's is looked for in the gene annotations, then in another letter
    case, and taken where that leads to one gene only.
    """
    if not len(listed):
        raise InputError("the list of regulators is empty")
    names = list(dict.fromkeys(listed))
    check_axis(names, expression, "regulators")
    exact = positions(names, expression.genes)
    found = set(exact[exact >= 0].tolist())
    left = [name for name, place in zip(names, exact, strict=True) if place < 0]
    ambiguous: list[str] = []
    columns = {"gene names": expression.genes} | {
        f"column {key!r}": column for key, column in expression.gene_annotations.items()
    }
    for fold_case in (False, True):
        tables = {key: _places(ids, fold_case=fold_case) for key, ids in columns.items() if left}
        matched = defaultdict(list)
        unmatched: list[str] = []
        for name in left:
            key = name.casefold() if fold_case else name
            hits = {place: where for where, table in tables.items() for place in table.get(key, ())}
            if len(hits) == 1:
                place, where = hits.popitem()
                found.add(place)
                matched[where].append(name)
            else:
                (ambiguous if hits else unmatched).append(name)
        for where, those in matched.items():
            how = f"{where}{', in another letter case' * fold_case}"
            log.info(f"Matched {counted(len(those), 'regulator')} by {how}: {some(those)}")
        left = unmatched
    unclear = f"{counted(len(ambiguous), 'regulator')} could be several genes: {some(ambiguous)}"
    if not found:
        raise InputError(
            f"no regulator matched: {unclear}"
            if ambiguous
            else f"no regulator matched: the list has {some(names)}, "
            f"but the genes are named {some(expression.genes)}"
        )
    if ambiguous:
        log.warning(f"Left out because {unclear}")
    if left:
        log.info(f"{len(left):,} of {len(names):,} regulators are not in the data: {some(left)}")
    return np.array(sorted(found), np.int64)
