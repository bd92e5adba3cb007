"""Sums along sparse genes: their moments, and their products with a few dense columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.shared_samples import Lists
from pymcp.kernels.simd import load, multiply_add, splat, store

COLUMNS = 48
_CACHED_SAMPLES = 2048  # Their columns stay in a core's second cache.


@kernel
def write_moments(genes: Lists, n_samples: int, out: NDArray[np.float64]) -> None:
    """Give each gene's mean, and its sum of squares about that, which is 0 if it is constant."""
    for gene in range(len(genes.offsets) - 1):
        values: Any = genes.values[genes.offsets[gene] : genes.offsets[gene + 1]]
        total = squares = 0.0
        varies = len(values) < n_samples
        for value in values:
            total += value
            varies |= value != values[0]
        mean = total / n_samples
        for value in values:
            squares += (value - mean) ** 2
        out[0, gene] = mean
        out[1, gene] = squares + (n_samples - len(values)) * mean**2 if varies else 0.0


@kernel
def sum_powers(genes: Lists, strata: NDArray[np.int64], out: NDArray[np.float64]) -> None:
    """Add each value, its square and its cube to ``out``, which is genes × strata × 3."""
    for gene in range(len(out)):
        sums = out[gene]
        for entry in range(np.uint64(genes.offsets[gene]), np.uint64(genes.offsets[gene + 1])):
            value = np.float64(genes.values[entry])
            stratum = np.uint64(strata[np.uint64(genes.places[entry])])
            sums[stratum, 0] += value
            sums[stratum, 1] += value * value
            sums[stratum, 2] += value * value * value


@kernel
def spread_to_samples(
    genes: Lists,
    cursors: NDArray[np.int64],
    of_genes: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Add genesᵀ × ``of_genes`` to ``out``. ``cursors`` start at each gene's first entry."""
    for stop in range(_CACHED_SAMPLES, len(out) + _CACHED_SAMPLES, _CACHED_SAMPLES):
        for gene in range(len(cursors)):
            row = load(of_genes, gene * COLUMNS, COLUMNS)
            entry, end = np.uint64(cursors[gene]), np.uint64(genes.offsets[gene + 1])
            while entry < end and genes.places[entry] < stop:
                place = np.int64(genes.places[entry]) * COLUMNS
                sums = multiply_add(row, np.float32(genes.values[entry]), load(out, place, COLUMNS))
                store(out, place, sums)
                entry += np.uint64(1)
            cursors[gene] = entry


@kernel
def gather_from_samples(
    genes: Lists,
    cursors: NDArray[np.int64],
    of_samples: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Add genes × ``of_samples`` to ``out``. Summing in two steps keeps single precision good."""
    for stop in range(_CACHED_SAMPLES, len(of_samples) + _CACHED_SAMPLES, _CACHED_SAMPLES):
        for gene in range(len(cursors)):
            # LLVM keeps a running sum in registers only if its lanes are a power of 2.
            first, second = splat(np.float32(0), 32), splat(np.float32(0), 16)
            entry, end = np.uint64(cursors[gene]), np.uint64(genes.offsets[gene + 1])
            while entry < end and genes.places[entry] < stop:
                place, value = np.int64(genes.places[entry]) * COLUMNS, genes.values[entry]
                first = multiply_add(load(of_samples, place, 32), value, first)
                second = multiply_add(load(of_samples, place + 32, 16), value, second)
                entry += np.uint64(1)
            store(out[gene], 0, load(out[gene], 0, 32) + first)
            store(out[gene], 32, load(out[gene], 32, 16) + second)
            cursors[gene] = entry
