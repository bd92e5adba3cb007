"""The one order of edges: by score, direct weight and names, so never by the genes' places."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Pairs
from pymcp.networks.sparse import values_of

if TYPE_CHECKING:
    from pymcp.networks.network import Network

# Four integers for each pair: how good it is, its names' rank, its row and its column.
Keys = NDArray[np.uint64]
MERIT, NAMES, ROW, COLUMN = range(4)


def _descending(values: NDArray[Any]) -> NDArray[np.uint64]:
    """Map floats to integers that ascend as the floats descend."""
    bits = (values.astype(np.float32) + np.float32(0)).view(np.int32)  # Adding 0 clears -0.
    return np.where(bits < 0, bits, bits ^ 0x7FFFFFFF).view(np.uint32).astype(np.uint64)


def alphabetical_places(names: NDArray[Any]) -> NDArray[np.int64]:
    return np.argsort(np.argsort(names))


class Order:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.source_ranks = alphabetical_places(network.sources)
        self.target_ranks = alphabetical_places(network.targets)

    def keys(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Keys:
        both = {"scores": self.network.scores, "weights": self.network.weights}
        scores, weights = map(_descending, values_of(both, (rows, columns)).values())
        names = self.source_ranks[rows] * len(self.target_ranks) + self.target_ranks[columns]
        places = np.array([names, rows, columns]).view(np.uint64)
        return np.vstack([scores << np.uint64(32) | weights, places])


def pairs_of(keys: Keys) -> Pairs:
    return keys[ROW].view(np.int64), keys[COLUMN].view(np.int64)


def best(keys: Keys, count: int | None) -> Keys:
    """Keep the first ``count`` pairs, in no order."""
    if count is None or keys.shape[1] <= count:
        return keys
    last = np.partition(keys[MERIT], count - 1)[count - 1]
    chosen = keys[MERIT] < last
    tied = np.flatnonzero(keys[MERIT] == last)
    needed = count - np.count_nonzero(chosen)
    chosen[tied[np.argpartition(keys[NAMES, tied], needed - 1)[:needed]]] = True
    return keys[:, chosen]


def comes_after(keys: Keys, others: Keys) -> NDArray[np.bool_]:
    is_tied = keys[MERIT] == others[MERIT]
    return np.where(is_tied, keys[NAMES] > others[NAMES], keys[MERIT] > others[MERIT])


def _sequence(merits: NDArray[Any], names: NDArray[Any]) -> NDArray[np.int64]:
    """Sort by both. Few are tied, and one key sorts several times as fast as two."""
    order = np.argsort(merits)
    in_order = merits[order]
    same = np.flatnonzero(in_order[1:] == in_order[:-1])
    is_tied = np.zeros(len(order), bool)
    is_tied[same] = is_tied[same + 1] = True
    tied = order[is_tied]
    order[is_tied] = tied[np.lexsort((names[tied], merits[tied]))]
    return order


def sequence_within(
    owners: NDArray[Any], merits: NDArray[Any], names: NDArray[Any]
) -> NDArray[Any]:
    """Sort by all three. NumPy sorts small integers, as the owners' numbers are, by counting."""
    if merits.dtype == np.float32:  # These fit beside their owners in one key.
        return _sequence(owners.astype(np.uint64) << np.uint64(32) | _descending(-merits), names)
    order = _sequence(merits, names)
    small = owners.astype(np.min_scalar_type(owners.max(initial=0)))
    return order[np.argsort(small[order], kind="stable")]


def last_in_rows(keys: Keys, count: int) -> Keys:
    """Give each row's pair of that rank, or its last if it has fewer. The rows must ascend."""
    is_first = np.diff(pairs_of(keys)[0], prepend=-1) > 0
    starts = np.flatnonzero(is_first)
    lengths = np.diff(starts, append=len(is_first))
    sequence = sequence_within(np.cumsum(is_first), keys[MERIT], keys[NAMES])
    return keys[:, sequence[starts + np.minimum(lengths, count) - 1]]


def ranked(keys: Keys) -> Pairs:
    (rows, columns), order = pairs_of(keys), _sequence(keys[MERIT], keys[NAMES])
    return rows[order], columns[order]
