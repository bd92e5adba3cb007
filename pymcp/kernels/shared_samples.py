"""Sums of products of sparse genes, visiting only the samples in which both are non-zero.

A gene goes through its own samples, and in each through the list of the sources that are non-zero
there. Its sums with all of those sources stay in a core's fastest cache meanwhile.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.simd import prefetch

_AHEAD = 3  # Samples. Their lists are fetched while the present one is added.


class Lists(NamedTuple):
    """A CSR matrix with sorted rows."""

    offsets: NDArray[Any]
    places: NDArray[Any]
    values: NDArray[Any]


@kernel
def add_shared_products(
    genes: Lists,
    cursors: NDArray[np.int64],
    sources: Lists,
    stop_sample: int,
    out: NDArray[np.float64],
) -> None:
    """Add to ``out``, genes × sources, the products over the samples up to ``stop_sample``.

    ``genes`` lists each gene's samples, and ``sources`` each sample's sources. ``cursors`` are each
    gene's first entry that isn't yet added, and move on.
    """
    one = np.uint64(1)
    for row in range(len(out)):
        sums = out[row]
        entry, end = np.uint64(cursors[row]), np.uint64(genes.offsets[row + 1])
        while entry < end and genes.places[entry] < stop_sample:
            upcoming = genes.places[min(entry + np.uint64(_AHEAD), end - one)]
            for line in range(sources.offsets[upcoming], sources.offsets[upcoming + 1], 16):
                prefetch(sources.values, line)
                prefetch(sources.places, line)
            sample, value = np.uint64(genes.places[entry]), np.float64(genes.values[entry])
            first, last = sources.offsets[sample], sources.offsets[sample + one]
            for other in range(np.uint64(first), np.uint64(last)):
                sums[np.uint64(sources.places[other])] += value * sources.values[other]
            entry += one
        cursors[row] = entry
