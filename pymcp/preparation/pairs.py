"""Finding listed pairs, such as known edges or candidates, among the data's genes."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.matching import match_names
from pymcp.data.regulators import check_axis
from pymcp.data.truth import Truth
from pymcp.io.truth import read_truth
from pymcp.messages import InputError, counted, log, some

Places = NDArray[np.int64]


def _each_place(names: NDArray[Any], starts: Places, places: Places) -> tuple[Places, Places]:
    """Repeat each entry for every place of its name. Give the entries' numbers, and the places."""
    counts = np.diff(starts)[names]
    entries = np.repeat(np.arange(len(names)), counts)
    repeats = np.arange(len(entries)) - (np.cumsum(counts) - counts)[entries]
    return entries, places[starts[names[entries]] + repeats]


def _in_data(listed: Truth, expression: Expression, option: str, every_row: bool) -> Truth:
    check_axis(listed.genes, expression, f"genes of `{option}`")
    matches = match_names(listed.genes, expression.genes, expression.gene_annotations)
    if not matches.places:
        raise InputError(
            f"`{option}` and the data share no genes: the data has {some(expression.genes)}, and "
            f"`{option}` {some(listed.genes) or 'none'}; `gene_names` chooses another column"
        )
    for route, names in matches.routes.items():
        log.info(f"`{option}`: matched {counted(len(names), 'gene')} by {route}: {some(names)}")
    if unclear := matches.ambiguous:
        log.warning(
            f"`{option}`: left out {counted(len(unclear), 'name')} that could be several genes: "
            + some(unclear)
        )
    found = [matches.places.get(name, [])[: None if every_row else 1] for name in listed.genes]
    starts = np.cumsum([0, *map(len, found)])
    places = np.array([place for each in found for place in each])
    entries, regulators = _each_place(listed.regulators, starts, places)
    again, targets = _each_place(listed.targets[entries], starts, places)
    return replace(
        listed.subset(entries[again]),
        genes=expression.genes,
        regulators=regulators[again].astype(np.int32),
        targets=targets.astype(np.int32),
    )


def read_pairs(
    given: Any, option: str, expression: Expression, sources: Genes, *, every_row: bool
) -> Truth:
    """Read the pairs that an option lists, and keep those of the network, with the data's genes.

    A gene that the data repeats stands for ``every_row`` of it, or else for its first.
    """
    listed = read_truth(given)
    pairs = _in_data(listed, expression, option, every_row)
    pairs = pairs.subset(np.isin(pairs.regulators, sources) & (pairs.regulators != pairs.targets))
    edges = pairs.edges
    if not len(edges.labels):
        raise InputError(
            f"`{option}` has no positives among the network's pairs: its regulators are "
            f"{some(listed.genes[np.unique(listed.regulators)])}, and the network's "
            + some(expression.genes[sources])
        )
    log.info(
        f"`{option}`: using {counted(len(edges.labels), 'edge')} of the "
        f"{np.count_nonzero(listed.labels):,} listed, from "
        + counted(len(np.unique(edges.regulators)), "regulator")
    )
    return pairs
