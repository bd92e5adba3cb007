"""Which of a network's pairs are scored, and which of those are true."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Pairs, each_band
from pymcp.data.names import Names, positions
from pymcp.data.truth import Truth
from pymcp.machine import check_room
from pymcp.messages import InputError, some
from pymcp.networks.network import Network

UNSCORED, NEGATIVE, POSITIVE = -1, 0, 1
_BYTES_PER_LABEL = 50  # While the pairs are sorted.
Marks = NDArray[np.bool_]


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


def _locate(network: Network, truth: Truth, *, both_ways: bool) -> tuple[Pairs, Marks]:
    """Give the listed pairs that the network has, and their labels."""
    starts, ends, labels = truth.regulators, truth.targets, truth.labels
    if both_ways:
        starts, ends, labels = np.append(starts, ends), np.append(ends, starts), np.tile(labels, 2)
    rows = positions(truth.genes, network.sources).astype(np.int32)[starts]
    columns = positions(truth.genes, network.targets).astype(np.int32)[ends]
    present = (rows >= 0) & (columns >= 0) & (starts != ends)
    return (rows[present], columns[present]), labels[present]


def _only(pairs: Pairs, chosen: Marks) -> Pairs:
    return pairs[0][chosen], pairs[1][chosen]


def mirrored(network: Network, pairs: Pairs) -> Pairs:
    """Give each pair's other direction, or the pair itself if the network has no other."""
    rows, columns = network.target_rows[pairs[1]], network.source_columns[pairs[0]]
    has_other = (rows >= 0) & (columns >= 0)
    return np.where(has_other, rows, pairs[0]), np.where(has_other, columns, pairs[1])


def larger_direction(matrix: NDArray[Any], network: Network) -> NDArray[Any]:
    """Give a copy in which each pair that the network has both ways has its larger value."""
    if network.is_square:
        return np.asarray(np.maximum(matrix, matrix.T))
    rows, columns = network.self_pairs()
    merged, inner = matrix.copy(), np.ix_(rows, columns)
    merged[inner] = np.maximum(matrix[inner], matrix[inner].T)
    return merged


@dataclass(frozen=True, eq=False)
class Labels:
    """The scored pairs: some rows × some columns, and the listed ones, less the excluded.

    If they are unordered, each is scored once, in the later of its two rows.
    """

    network: Network
    directed: bool
    pairs: str
    missing_genes: int  # Genes of the truth that the network lacks.
    whole_rows: Marks
    whole_columns: Marks
    listed: Pairs
    is_true: Marks  # Of the listed.
    excluded: Pairs

    def _once(self, pairs: Pairs) -> Pairs:
        if self.directed:
            return pairs
        rows, columns = mirrored(self.network, pairs)
        is_later = rows > pairs[0]
        return np.where(is_later, rows, pairs[0]), np.where(is_later, columns, pairs[1])

    @cached_property
    def matrix(self) -> NDArray[np.int8]:
        """Every pair's label, shaped like the network."""
        network = self.network
        # Finding the larger direction and checking the result each take a copy.
        check_room(3 * network.shape[0] * network.shape[1], "labelling every pair")
        matrix = np.full(network.shape, UNSCORED, np.int8)
        matrix[self.whole_rows] = np.where(self.whole_columns, NEGATIVE, UNSCORED)
        matrix[self.listed] = NEGATIVE
        matrix[_only(self.listed, self.is_true)] = POSITIVE
        if not self.directed:
            if not (self.whole_rows.all() and self.pairs == "all"):  # Else it is symmetric already.
                matrix = larger_direction(matrix, network)
            for band in each_band(matrix):
                is_earlier = np.arange(band.start, band.stop)[:, None] < network.target_rows
                matrix[band][is_earlier & (network.source_columns[band, None] >= 0)] = UNSCORED
        matrix[self.excluded] = UNSCORED
        matrix[network.self_pairs()] = UNSCORED
        _check_both_kinds(matrix.max() == POSITIVE, bool((matrix == NEGATIVE).any()))
        return matrix

    def _in_whole_lines(self, pairs: Pairs) -> Marks:
        directions = [pairs] if self.directed else [pairs, mirrored(self.network, pairs)]
        inside = [
            self.whole_rows[rows] & self.whole_columns[columns] for rows, columns in directions
        ]
        return np.any(inside, axis=0) & (self.network.source_columns[pairs[0]] != pairs[1])

    def beside(self, edges: Pairs) -> tuple[Pairs, NDArray[np.int8], int]:
        """Label the given pairs and the listed ones, and count the negatives among all others."""
        shape = self.network.shape
        check_room(_BYTES_PER_LABEL * (len(edges[0]) + len(self.listed[0])), "labelling the edges")

        def flat(pairs: Pairs) -> NDArray[np.intp]:
            return np.ravel_multi_index(self._once(pairs), shape)

        listed, excluded = flat(self.listed), flat(self.excluded)
        places = np.unique(np.concatenate([flat(edges), listed, excluded]))
        rows, columns = np.divmod(places, shape[1])
        inside = self._in_whole_lines((rows, columns))
        labels = np.where(inside, NEGATIVE, UNSCORED).astype(np.int8)
        labels[np.searchsorted(places, listed)] = NEGATIVE
        labels[np.searchsorted(places, listed[self.is_true])] = POSITIVE
        labels[np.searchsorted(places, excluded)] = UNSCORED

        own_rows, own_columns = self.network.self_pairs()
        in_both = int(np.count_nonzero(self.whole_rows[own_rows] & self.whole_columns[own_columns]))
        n_inside = int(self.whole_rows.sum()) * int(self.whole_columns.sum()) - in_both
        if not self.directed:
            n_inside -= in_both * (in_both - 1) // 2
        n_others = n_inside - int(inside.sum())
        _check_both_kinds(POSITIVE in labels, NEGATIVE in labels or n_others > 0)
        return (rows, columns), labels, n_others


def _check_both_kinds(has_positives: bool, has_negatives: bool) -> None:
    if not has_positives:
        raise InputError("the truth has no positives among the pairs that are left to score")
    if not has_negatives:
        raise InputError('every scored pair is a true edge; set `pairs="all"` or list negatives')


def label_pairs(
    network: Network,
    truth: Truth,
    *,
    directed: bool | None = None,
    pairs: str = "auto",
    regulators: Names | None = None,
    exclude: Truth | None = None,
) -> Labels:
    """See `pymcp.evaluate` for the options."""
    known = check_overlap(network.sources, network.targets, truth)
    directed = (network.directed or regulators is not None) if directed is None else directed
    if pairs == "auto":
        whole = network.is_square and regulators is None
        pairs = "listed" if not truth.labels.all() else "all" if whole else "regulators"
    is_source = np.ones(network.shape[0], bool)
    if regulators is not None:
        is_source = positions(network.sources, regulators) >= 0

    both_ways = not directed and pairs != "regulators"
    listed, is_true = _locate(
        network, truth if pairs == "listed" else truth.edges, both_ways=both_ways
    )
    is_true = is_true[is_source[listed[0]]]
    listed = _only(listed, is_source[listed[0]])
    rows = is_source & (pairs == "all")
    columns = np.full(network.shape[1], pairs == "all")
    if pairs == "regulators":
        rows[listed[0]] = columns[listed[1]] = True

    excluded = listed[0][:0], listed[1][:0]
    if exclude is not None:  # A symmetric network gives away a pair's other direction too.
        excluded, _ = _locate(network, exclude, both_ways=not (directed and network.directed))
    missing = int((~known).sum())
    return Labels(network, directed, pairs, missing, rows, columns, listed, is_true, excluded)
