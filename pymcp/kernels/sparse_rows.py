"""Sums along sparse genes: their moments, and their products with a few dense columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.shared_samples import Lists
from pymcp.kernels.simd import load, multiply_add, prefetch, splat, store

COLUMNS = 16  # A sample's fill one cache line.
_AHEAD = 16
_MOST_PER_SUM = 1024  # Summing in two steps keeps single precision good for any number of samples.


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
def spread_to_samples(
    genes: Lists, of_genes: NDArray[np.float32], out: NDArray[np.float32]
) -> None:
    """Add genesᵀ × ``of_genes`` to ``out``."""
    for gene in range(len(of_genes)):
        row, last = load(of_genes, gene * COLUMNS, COLUMNS), genes.offsets[gene + 1]
        for entry in range(np.uint64(genes.offsets[gene]), np.uint64(last)):
            ahead = np.uint64(min(np.int64(entry) + _AHEAD, last - 1))
            prefetch(out, np.int64(genes.places[ahead]) * COLUMNS)
            place = np.int64(genes.places[entry]) * COLUMNS
            store(out, place, multiply_add(row, genes.values[entry], load(out, place, COLUMNS)))


@kernel
def gather_from_samples(
    genes: Lists, of_samples: NDArray[np.float32], out: NDArray[np.float32]
) -> None:
    """Set ``out`` to genes × ``of_samples``."""
    for gene in range(len(out)):
        total, last = splat(np.float32(0), COLUMNS), genes.offsets[gene + 1]
        for start in range(genes.offsets[gene], last, _MOST_PER_SUM):
            part = splat(np.float32(0), COLUMNS)
            for entry in range(np.uint64(start), np.uint64(min(start + _MOST_PER_SUM, last))):
                ahead = np.uint64(min(np.int64(entry) + _AHEAD, last - 1))
                prefetch(of_samples, np.int64(genes.places[ahead]) * COLUMNS)
                row = load(of_samples, np.int64(genes.places[entry]) * COLUMNS, COLUMNS)
                part = multiply_add(row, genes.values[entry], part)
            total += part
        store(out, gene * COLUMNS, total)
