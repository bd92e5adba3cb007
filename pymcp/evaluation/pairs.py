"""Which of a network's pairs are scored, and which of those are true."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import split
from pymcp.data.names import Names, positions
from pymcp.data.network import Network
from pymcp.data.truth import Truth
from pymcp.messages import InputError, some

UNSCORED, NEGATIVE, POSITIVE = -1, 0, 1


class Labels(NamedTuple):
    matrix: NDArray[np.int8]  # Shaped like the network. An unordered pair is scored once.
    directed: bool
    pairs: str
    missing_genes: int  # Genes of the truth that the network lacks.


def check_overlap(sources: Names, targets: Names, truth: Truth) -> NDArray[np.bool_]:
    """Refuse a truth that has no edge in the network, and mark which of its genes are in it."""
    is_source, is_target = (positions(truth.genes, names) >= 0 for names in (sources, targets))
    known = is_source | is_target
    if not known.any():
        raise InputError(
            f"the network and the truth share no genes: the network has {some(targets)}, "
            f"the truth {some(truth.genes) or 'none'}"
        )
    starts, ends = truth.edges.regulators, truth.edges.targets
    if not (is_source[starts] & is_target[ends] & (starts != ends)).any():
        raise InputError(
            "the truth has no positives among the network's pairs; "
            f"{known.sum():,} of its {len(known):,} genes are in the network"
        )
    return known


def locate(network: Network, truth: Truth, *, reverse: bool = False) -> tuple[NDArray[Any], ...]:
    """Give the rows, columns and labels of the listed pairs that the network has."""
    ends = (truth.targets, truth.regulators) if reverse else (truth.regulators, truth.targets)
    rows = positions(truth.genes, network.sources).astype(np.int32)[ends[0]]
    columns = positions(truth.genes, network.targets).astype(np.int32)[ends[1]]
    present = (rows >= 0) & (columns >= 0) & (ends[0] != ends[1])
    return rows[present], columns[present], truth.labels[present]


def larger_direction(matrix: NDArray[Any], network: Network) -> NDArray[Any]:
    """Give a copy in which each pair that the network has both ways has its larger value."""
    if network.is_square:
        return np.asarray(np.maximum(matrix, matrix.T))
    rows, columns = network.self_pairs()
    merged, inner = matrix.copy(), np.ix_(rows, columns)
    merged[inner] = np.maximum(matrix[inner], matrix[inner].T)
    return merged


def _clear_second_direction(matrix: NDArray[np.int8], network: Network) -> None:
    row_of_column = positions(network.targets, network.sources)
    for rows in split(len(matrix), 256):
        own = np.arange(rows.start, rows.stop)[:, None]
        matrix[rows][(row_of_column > own) & (network.source_columns[rows, None] >= 0)] = UNSCORED


def label_pairs(
    network: Network,
    truth: Truth,
    *,
    directed: bool | None = None,
    pairs: str = "auto",
    regulators: Any = None,
    exclude: Truth | None = None,
) -> Labels:
    """See `pymcp.evaluate` for the options."""
    known = check_overlap(network.sources, network.targets, truth)
    directed = (network.directed or regulators is not None) if directed is None else directed
    if pairs == "auto":
        whole = network.is_square and regulators is None
        pairs = "listed" if not truth.labels.all() else "all" if whole else "regulators"
    is_source = np.ones(len(network.sources), bool)
    if regulators is not None:
        is_source = positions(network.sources, regulators) >= 0

    matrix = np.full(network.shape, NEGATIVE if pairs == "all" else UNSCORED, np.int8)
    if pairs != "listed":
        truth = truth.edges
    directions = [False] if directed else [False, True]
    located = [locate(network, truth, reverse=reverse) for reverse in directions]
    if pairs == "listed":
        for rows, columns, _ in located:
            matrix[rows, columns] = NEGATIVE
    if pairs == "regulators":
        rows, columns, labels = located[0]
        edges = labels & is_source[rows]
        matrix[np.ix_(np.unique(rows[edges]), np.unique(columns[edges]))] = NEGATIVE
    if pairs != "regulators" or directed:
        for rows, columns, labels in located:
            matrix[rows[labels], columns[labels]] = POSITIVE
    else:
        matrix[rows[edges], columns[edges]] = POSITIVE
    matrix[~is_source] = UNSCORED
    if not directed and (regulators is not None or pairs == "regulators"):
        matrix = larger_direction(matrix, network)
    if exclude is not None:
        # A symmetric network gives away a pair's other direction too.
        for reverse in [False] if directed and network.directed else [False, True]:
            matrix[locate(network, exclude, reverse=reverse)[:2]] = UNSCORED
    matrix[network.self_pairs()] = UNSCORED
    if not directed:
        _clear_second_direction(matrix, network)

    if matrix.max() < POSITIVE:
        raise InputError("the truth has no positives among the pairs that are left to score")
    if not (matrix == NEGATIVE).any():
        raise InputError('every scored pair is a true edge; set `pairs="all"` or list negatives')
    return Labels(matrix, directed, pairs, int((~known).sum()))
