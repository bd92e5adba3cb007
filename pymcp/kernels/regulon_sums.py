"""Sums over sparse samples × genes, for the activity of regulons."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.simd import convert, extract, load, multiply_add, splat

SAMPLES_AT_ONCE = 16


class Rows(NamedTuple):
    """A CSR matrix."""

    offsets: NDArray[Any]
    columns: NDArray[Any]
    values: NDArray[Any]


@kernel
def add_gene_moments(samples: Rows, moments: NDArray[np.float64]) -> None:
    """Add to genes × 2 of sums and sums of squares."""
    for entry in range(len(samples.values)):
        gene = np.uint64(samples.columns[entry])
        value = np.float64(samples.values[entry])
        moments[gene, 0] += value
        moments[gene, 1] += value * value


@kernel
def sum_regulons(
    samples: Rows,
    regulons: Rows,
    gene_weights: NDArray[np.float64],
    panel: NDArray[Any],
    sums: NDArray[np.float64],
    moments: NDArray[np.float64],
) -> None:
    """Fill ``sums``, samples × regulons, with the products of the two matrices' rows.

    ``moments`` gets each sample's sum under the ``gene_weights``, and its plain sum of squares.
    ``panel`` is scratch: genes × `SAMPLES_AT_ONCE` of zeros. With a few samples spread out in it,
    an edge costs one vector operation for all of them, and no branch depends on the data.
    """
    for first in range(0, len(sums), SAMPLES_AT_ONCE):
        n_lanes = min(SAMPLES_AT_ONCE, len(sums) - first)
        for lane in range(n_lanes):
            total = 0.0
            squares = 0.0
            start, stop = samples.offsets[first + lane], samples.offsets[first + lane + 1]
            for entry in range(np.uint64(start), np.uint64(stop)):
                gene = np.uint64(samples.columns[entry])
                panel[gene, lane] = samples.values[entry]
                value = np.float64(samples.values[entry])
                total += value * gene_weights[gene]
                squares += value * value
            moments[first + lane, 0] = total
            moments[first + lane, 1] = squares
        for regulon in range(sums.shape[1]):
            products = splat(0.0, SAMPLES_AT_ONCE)
            start, stop = regulons.offsets[regulon], regulons.offsets[regulon + 1]
            for edge in range(np.uint64(start), np.uint64(stop)):
                values = load(panel, regulons.columns[edge] * SAMPLES_AT_ONCE, SAMPLES_AT_ONCE)
                products = multiply_add(
                    convert(values, np.float64), regulons.values[edge], products
                )
            for lane in range(n_lanes):
                sums[first + lane, regulon] = extract(products, lane)
        panel[:] = 0
