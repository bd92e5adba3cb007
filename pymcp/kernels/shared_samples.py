"""Sums of products of sparse genes, visiting only the samples in which both are non-zero.

A gene goes through its own samples, and in each through the list of the sources that are non-zero
there. Its sums with all of those sources stay in a core's fastest cache meanwhile.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.simd import (
    concatenate,
    convert,
    interleave,
    load,
    multiply_add,
    prefetch,
    splat,
    store,
)

_MOST_PER_SUM = 512  # Summing in two steps keeps single precision good for any number of samples.
PAIRED_SUMS = 4  # Three, and one that fills the vector.


class Lists(NamedTuple):
    """A CSR matrix with sorted rows."""

    offsets: NDArray[Any]
    places: NDArray[Any]
    values: NDArray[Any]


@helper
def _fetch(sources: Lists, first: int, last: int, values_each: int) -> None:
    """Start bringing some entries of the lists into the cache."""
    for line in range(first, last, 16):
        prefetch(sources.places, line)
        for part in range(values_each):
            prefetch(sources.values, line * values_each + 16 * part)


@kernel
def add_shared_products(
    genes: Lists,
    cursors: NDArray[np.int64],
    sources: Lists,
    samples: tuple[int, int],
    out: NDArray[np.float64],
) -> None:
    """Add to ``out``, genes × sources, the products over a range of samples.

    ``genes`` lists each gene's samples, and ``sources`` each sample's sources. ``cursors`` are each
    gene's first entry that isn't yet added, and move on.
    """
    one, stop_sample = np.uint64(1), samples[1]
    _fetch(sources, sources.offsets[samples[0]], sources.offsets[stop_sample], 1)
    for row in range(len(out)):
        sums = out[row]
        entry, end = np.uint64(cursors[row]), np.uint64(genes.offsets[row + 1])
        while entry < end and genes.places[entry] < stop_sample:
            sample, value = np.uint64(genes.places[entry]), np.float64(genes.values[entry])
            first, last = sources.offsets[sample], sources.offsets[sample + one]
            for other in range(np.uint64(first), np.uint64(last)):
                sums[np.uint64(sources.places[other])] += value * sources.values[other]
            entry += one
        cursors[row] = entry


@kernel
def add_paired_products(
    genes: Lists,
    seconds: NDArray[np.float32],
    cursors: NDArray[np.int64],
    sources: Lists,
    samples: tuple[int, int],
    recent: NDArray[np.float32],
    out: NDArray[np.float64],
) -> None:
    """Do the same for two values of each entry, and count the samples, all in one vector.

    A gene's second values are in ``seconds``, and a source's each follow its first. The sums are
    ``out`` plus ``recent``, whose single precision lets a gene's stay in the fastest cache.
    """
    one, ones = np.uint64(1), splat(np.float32(1), 2)
    _fetch(sources, sources.offsets[samples[0]], sources.offsets[samples[1]], 2)
    for row in range(len(out)):
        sums, first = recent[row], np.uint64(genes.offsets[row])
        entry, end = np.uint64(cursors[row]), np.uint64(genes.offsets[row + 1])
        while entry < end and genes.places[entry] < samples[1]:
            both = splat(np.float32(genes.values[entry]), 2), splat(seconds[entry], 2)
            own = concatenate(interleave(*both)[0], ones)
            sample = np.uint64(genes.places[entry])
            for other in range(sources.offsets[sample], sources.offsets[sample + one]):
                theirs = concatenate(load(sources.values, 2 * other, 2), ones)
                place = PAIRED_SUMS * np.int64(sources.places[np.uint64(other)])
                store(sums, place, multiply_add(theirs, own, load(sums, place, PAIRED_SUMS)))
            entry += one
            if (entry - first) % np.uint64(_MOST_PER_SUM) == 0:
                for each in range(0, sums.size, PAIRED_SUMS):
                    more = convert(load(sums, each, PAIRED_SUMS), np.float64)
                    store(out[row], each, load(out[row], each, PAIRED_SUMS) + more)
                    store(sums, each, splat(np.float32(0), PAIRED_SUMS))
        cursors[row] = entry
