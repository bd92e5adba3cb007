"""Correlations of sparse genes with a panel of 32 partners, visiting only their non-zeros."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.simd import load, multiply_add, prefetch, splat, store

PARTNERS = 32
CACHED_SAMPLES = 2048  # So many samples of all partners stay in a core's cache.


class SparseGenes(NamedTuple):
    """A CSR matrix with sorted rows, and what standardises each row."""

    offsets: NDArray[Any]
    samples: NDArray[Any]
    values: NDArray[Any]
    means: NDArray[np.float64]
    scales: NDArray[np.float64]
    n_samples: int


@kernel
def correlate_sparse(
    genes: SparseGenes,
    partners: NDArray[np.int64],
    first_gene: int,
    partner_values: NDArray[np.float64],
    cursors: NDArray[np.int64],
    out: NDArray[np.float64],
) -> None:
    """Fill ``out``, zeros for the genes from ``first_gene`` on × the partners' lanes.

    ``cursors`` starts as the first entries of those genes, and then of the partners.
    """
    for lane, partner in enumerate(partners):
        partner_values[0, lane] = -genes.means[partner] * genes.scales[partner]
    at_zero, totals = load(partner_values, 0, PARTNERS), splat(0.0, PARTNERS)
    for start in range(0, genes.n_samples, len(partner_values)):
        stop = min(start + len(partner_values), genes.n_samples)
        for sample in range(stop - start):
            store(partner_values, sample * PARTNERS, at_zero)
        for lane, partner in enumerate(partners):
            entry = cursors[len(out) + lane]
            while entry < genes.offsets[partner + 1] and genes.samples[entry] < stop:
                centred = genes.values[entry] - genes.means[partner]
                partner_values[genes.samples[entry] - start, lane] = centred * genes.scales[partner]
                entry += 1
            cursors[len(out) + lane] = entry
        for sample in range(stop - start):
            totals += load(partner_values, sample * PARTNERS, PARTNERS)
        for row in range(len(out)):
            for line in range(0, 64, 16):
                prefetch(genes.samples, cursors[row + 1] + line)
                prefetch(genes.values, cursors[row + 1] + line)
            own, last = np.uint64(cursors[row]), np.uint64(genes.offsets[first_gene + row + 1])
            sums = load(out, row * PARTNERS, PARTNERS)
            while own < last and genes.samples[own] < stop:
                others = load(partner_values, (genes.samples[own] - start) * PARTNERS, PARTNERS)
                sums = multiply_add(others, genes.values[own], sums)
                own += np.uint64(1)
            store(out, row * PARTNERS, sums)
            cursors[row] = own
    for row in range(len(out)):
        # The totals are 0 but for rounding, which a large mean would magnify.
        sums = load(out, row * PARTNERS, PARTNERS) - totals * genes.means[first_gene + row]
        store(out, row * PARTNERS, sums * genes.scales[first_gene + row])
