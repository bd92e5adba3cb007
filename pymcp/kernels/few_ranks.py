"""Mean ranks without sorting, for genes with few different values, as counts have."""

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel

_BITS = 9
SLOTS = 1 << _BITS  # Of the table of a gene's different values, which is at most a quarter full.


@kernel
def write_few_ranks(
    values: NDArray[np.float32],
    offsets: NDArray[np.int64],
    n_samples: int,
    table: NDArray[np.uint32],
    is_done: NDArray[np.bool_],
    out: NDArray[np.float32],
) -> None:
    """As `write_mean_ranks`, for the genes whose stored values are few and positive.

    ``table`` is 3 × `SLOTS` zeros, and is left so.
    """
    bits, keys, counts, used = values.view(np.uint32), table[0], table[1], table[2]
    ranks = counts.view(np.float32)
    for gene in range(len(is_done)):
        first, last = np.uint64(offsets[gene]), np.uint64(offsets[gene + 1])
        n_used, is_done[gene] = 0, True
        for entry in range(first, last):
            key = bits[entry]
            slot = np.uint32(np.uint32(key * np.uint32(0x9E3779B1)) >> (32 - _BITS))
            while keys[slot] != key and keys[slot]:
                slot = np.uint32((slot + 1) % SLOTS)
            if not keys[slot]:
                if not values[entry] > 0 or 4 * n_used == SLOTS:
                    is_done[gene] = False
                    break
                keys[slot], place = key, n_used
                # The bits of positive numbers are in the numbers' order.
                while place and keys[used[place - 1]] > key:
                    used[place] = used[place - 1]
                    place -= 1
                used[place] = slot
                n_used += 1
            counts[slot] += 1
            out[entry] = slot
        below = (n_samples - np.int64(last - first)) / 2
        for slot in used[:n_used]:
            count = counts[slot]
            ranks[slot] = below + count / 2
            below += count
        if is_done[gene]:
            for entry in range(first, last):
                out[entry] = ranks[np.uint32(np.int32(out[entry]))]
        for slot in used[:n_used]:
            keys[slot] = counts[slot] = 0
