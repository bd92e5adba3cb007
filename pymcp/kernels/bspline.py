"""B-spline MI for a panel of partners against many genes.

A sample has weight in only ``order`` neighbouring bins of a gene. With the gene's samples grouped
by the first of those bins, a joint histogram takes order × bins products a sample, where a dense
matrix product would take bins × bins.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import helper, kernel
from pymcp.kernels.information import log2, plausible
from pymcp.kernels.simd import HAS_AVX512, load, multiply_add, select, splat, store

_QUARTER = 16 if HAS_AVX512 else 8  # A register.
LANES = 4 * _QUARTER
AT_ONCE = 3  # Weights are stored, and summed, in threes.
MOST_PER_SUM = 512  # Summing in two steps keeps single precision good for any number of samples.
EMPTY = 1e-12  # A bin with no more weight than this adds nothing.


class Splines(NamedTuple):
    """Every gene's non-zero samples, grouped by their first bin, with their weights."""

    bounds: NDArray[np.int64]  # Genes × the entries at which each group starts, and the last ends.
    samples: NDArray[np.uint32]
    weights: NDArray[np.float32]  # Entries × the order, padded to a multiple of three.
    zero_weights: NDArray[np.float64]  # Genes × bins: the weights of a zero, if the gene has any.
    totals: NDArray[np.float64]  # Genes × bins: the marginal histogram; empty for a constant gene.
    loadings: NDArray[np.float32]  # Genes × bins × the rank of the conditioning, or × 0.
    order: int
    n_samples: int


@helper
def _first_bin(place: float, n_groups: int) -> int:
    return min(int(place), n_groups - 1)


@helper
def _write_basis(place: float, n_groups: int, order: int, out: NDArray[np.float64]) -> None:
    """Give the non-zero basis functions at a place in [0, n_groups], by de Boor's recurrence."""
    first = _first_bin(place, n_groups)
    out[0] = 1.0
    for degree in range(1, order):
        carried = 0.0
        for index in range(degree):
            # The knots are the whole numbers, clamped at both ends.
            left, right = max(first + index + 1 - degree, 0), min(first + index + 1, n_groups)
            share = out[index] / (right - left)
            out[index], carried = carried + share * (right - place), share * (place - left)
        out[degree] = carried


@kernel
def record_splines(
    splines: Splines,
    first_gene: int,
    values: NDArray[np.float64],
    samples: NDArray[np.uint32],
    ranges: NDArray[np.float64],
    basis: NDArray[np.float64],
) -> None:
    """Enter neighbouring genes, each of whose ``bounds`` starts filled with its first entry."""
    n_groups = splines.bounds.shape[1] - 1
    for row in range(len(values)):
        gene = first_gene + row
        low, bounds = ranges[gene, 0], splines.bounds[gene]
        if ranges[gene, 1] == low:
            continue
        scale, start = n_groups / (ranges[gene, 1] - low), bounds[0]
        for value in values[row]:
            bounds[_first_bin((value - low) * scale, n_groups) if value else n_groups] += value != 0
        for group in range(1, n_groups + 1):
            bounds[group] += bounds[group - 1] - start
        # Each bound is now its group's end, and moves back to its start as the group fills.
        for column in range(values.shape[1] - 1, -1, -1):
            if values[row, column]:
                place = min((values[row, column] - low) * scale, n_groups)
                first = _first_bin(place, n_groups)
                bounds[first] -= 1
                splines.samples[bounds[first]] = samples[row, column]
                _write_basis(place, n_groups, splines.order, basis)
                for index in range(splines.order):
                    splines.weights[bounds[first], index] = basis[index]
                    splines.totals[gene, first + index] += np.float32(basis[index])
        zeros = splines.n_samples - (bounds[n_groups] - start)
        if zeros:
            place = min(-low * scale, n_groups)
            _write_basis(place, n_groups, splines.order, basis)
            for index in range(splines.order):
                splines.zero_weights[gene, _first_bin(place, n_groups) + index] = basis[index]
                splines.totals[gene, _first_bin(place, n_groups) + index] += zeros * basis[index]


@helper
def _fill_partner_values(
    splines: Splines, partners: Any, partner_bin: int, partner_values: Any
) -> None:
    """Write one bin's weights for all samples × partners."""
    for lane, gene in enumerate(partners):
        partner_values[0, lane] = splines.zero_weights[gene, partner_bin]
    for sample in range(1, len(partner_values)):
        store(partner_values, sample * LANES, load(partner_values, 0, LANES))
    for lane, gene in enumerate(partners):
        bounds = splines.bounds[gene]
        # Where a zero has weight here, every non-zero sample must overwrite it.
        everywhere = splines.zero_weights[gene, partner_bin] > 0
        for group in range(len(bounds) - 1):
            index = partner_bin - group
            inside = 0 <= index < splines.order
            if inside or everywhere:
                for entry in range(bounds[group], bounds[group + 1]):
                    weight = splines.weights[entry, index] if inside else 0.0
                    partner_values[splines.samples[entry], lane] = weight


@helper
def _add_weighted(sums: Any, partner_values: Any, place: Any, weights: Any) -> Any:
    values = load(partner_values, place, _QUARTER)
    return (
        multiply_add(values, weights[0], sums[0]),
        multiply_add(values, weights[1], sums[1]),
        multiply_add(values, weights[2], sums[2]),
    )


@helper
def _add_to(joint: Any, place: int, sums: Any) -> None:
    for row in range(AT_ONCE):
        store(joint, place + row * LANES, load(joint, place + row * LANES, _QUARTER) + sums[row])


@helper
def _sum_jointly(splines: Splines, gene: int, partner_values: Any, joint: Any) -> None:
    """Set ``joint`` to the gene's bins × the partners, over the gene's non-zero samples.

    The partners go a quarter at a time, since AVX2 has one register to spare for their values.
    """
    for row in range(len(joint)):
        store(joint, row * LANES, splat(np.float32(0), LANES))
    bounds, weights, zeros = splines.bounds[gene], splines.weights, splat(np.float32(0), _QUARTER)
    for group in range(len(bounds) - 1):
        for index in range(0, weights.shape[1], AT_ONCE):
            for start in range(bounds[group], bounds[group + 1], MOST_PER_SUM):
                a = b = c = d = zeros, zeros, zeros
                stop = min(start + MOST_PER_SUM, bounds[group + 1])
                for entry in range(np.uint64(start), np.uint64(stop)):
                    place = np.int64(splines.samples[entry]) * LANES
                    own = (
                        weights[entry, np.uint64(index)],
                        weights[entry, np.uint64(index + 1)],
                        weights[entry, np.uint64(index + 2)],
                    )
                    a = _add_weighted(a, partner_values, place, own)
                    b = _add_weighted(b, partner_values, place + _QUARTER, own)
                    c = _add_weighted(c, partner_values, place + 2 * _QUARTER, own)
                    d = _add_weighted(d, partner_values, place + 3 * _QUARTER, own)
                for quarter, sums in enumerate((a, b, c, d)):
                    _add_to(joint, (group + index) * LANES + quarter * _QUARTER, sums)


@helper
def _expected(loadings: Any, partner_loadings: Any) -> Any:
    """Give the weight that depth and covariates alone would put in a cell."""
    expected = splat(np.float32(0), LANES)
    for index in range(len(loadings)):
        row = load(partner_loadings, index * LANES, LANES)
        expected = multiply_add(row, loadings[index], expected)
    return expected


@kernel
def bspline_tile(
    splines: Splines,
    partners: NDArray[np.int64],
    partner_totals: NDArray[np.float32],
    partner_loadings: NDArray[np.float32],
    first_gene: int,
    partner_values: NDArray[np.float32],
    joint: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Add MI in bits to ``out``: the genes from ``first_gene`` on × the partners' lanes."""
    n_bins = splines.totals.shape[1]
    for partner_bin in range(n_bins):
        _fill_partner_values(splines, partners, partner_bin, partner_values)
        totals = load(partner_totals, partner_bin * LANES, LANES)
        scale = select(totals > EMPTY, splat(np.float32(splines.n_samples), LANES) / totals, 0.0)
        for row in range(len(out)):
            gene = first_gene + row
            _sum_jointly(splines, gene, partner_values, joint)
            among_zeros = totals
            has_zeros = splines.bounds[gene, -1] - splines.bounds[gene, 0] < splines.n_samples
            for gene_bin in range(n_bins * has_zeros):
                among_zeros -= load(joint, gene_bin * LANES, LANES)
            bits = splat(np.float32(0), LANES)
            for gene_bin in range(n_bins):
                if splines.totals[gene, gene_bin] > EMPTY:
                    cells = load(joint, gene_bin * LANES, LANES)
                    cells = multiply_add(among_zeros, splines.zero_weights[gene, gene_bin], cells)
                    total = splines.totals[gene, gene_bin]
                    ratios = cells * scale * (1 / total)
                    is_filled = ratios > 1e-30
                    if splines.loadings.shape[2]:
                        own = splines.loadings[gene, gene_bin]
                        expected = _expected(own, partner_loadings[partner_bin])
                        if_independent = totals * (total / splines.n_samples)
                        ratios = cells / plausible(expected, cells, if_independent)
                    bits += select(is_filled, cells * log2(ratios), 0.0)
            bits = multiply_add(bits, 1 / splines.n_samples, load(out, row * LANES, LANES))
            store(out, row * LANES, bits)
