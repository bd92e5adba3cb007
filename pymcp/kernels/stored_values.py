"""Passes over a sparse matrix's stored values, which NumPy would do in several steps each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.shared_samples import Lists


@kernel
def copy_stretches(
    values: NDArray[Any],
    samples: NDArray[Any],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    first_samples: NDArray[np.int64],
    cursors: NDArray[np.int64],
    out: Lists,
) -> None:
    """Append to each gene its stretch of each piece. ``starts`` and ``ends`` are pieces × genes."""
    for piece in range(len(starts)):
        shift = first_samples[piece]
        for gene in range(starts.shape[1]):
            start, place = np.uint64(starts[piece, gene]), np.uint64(cursors[gene])
            length = ends[piece, gene] - starts[piece, gene]
            for step in range(np.uint64(length)):
                out.values[place + step] = values[start + step]
            for step in range(np.uint64(length)):
                out.places[place + step] = samples[start + step] + shift
            cursors[gene] += length


@kernel
def keep_samples(genes: Lists, new_places: NDArray[Any], out: Lists) -> None:
    """Copy the entries whose new place isn't negative. ``out`` may be ``genes`` itself."""
    filled = start = np.uint64(0)
    for gene in range(len(genes.offsets) - 1):
        end = np.uint64(genes.offsets[gene + 1])
        for entry in range(start, end):  # Without a branch, which would often be guessed wrong.
            place = new_places[np.uint64(genes.places[entry])]
            out.values[filled], out.places[filled] = genes.values[entry], place
            filled += np.uint64(place >= 0)
        out.offsets[gene + 1], start = filled, end


@kernel
def count_in_samples(samples: NDArray[Any], out: NDArray[np.int32]) -> None:
    for sample in samples:
        out[np.uint64(sample)] += 1


@kernel
def add_to_samples(genes: Lists, weights: NDArray[np.float64], out: NDArray[np.float64]) -> None:
    """Add each value, times its gene's weight, to its sample's sum."""
    for gene, weight in enumerate(weights):
        for entry in range(np.uint64(genes.offsets[gene]), np.uint64(genes.offsets[gene + 1])):
            out[np.uint64(genes.places[entry])] += weight * genes.values[entry]


@kernel
def look_up_whole(genes: Lists, table: NDArray[np.float32], is_wanted: Any, out: Any) -> None:
    """Replace the wanted genes' values by the table's. Unmark those that have other values."""
    last = np.float32(len(table) - 1)
    for gene in range(len(is_wanted)):
        start, end = np.uint64(genes.offsets[gene]), np.uint64(genes.offsets[gene + 1])
        if is_wanted[gene]:
            misses = 0
            for entry in range(start, end):
                value = genes.values[entry]
                misses += not (value >= 0) & (value <= last) & (np.floor(value) == value)
            is_wanted[gene] = misses == 0
        if is_wanted[gene]:
            for entry in range(start, end):
                out[entry] = table[np.uint32(np.int32(genes.values[entry]))]
