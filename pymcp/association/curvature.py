"""Dependence that a straight line misses: each gene's correlation with the other's square."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import Standardized, multiplier
from pymcp.association.pairwise import Genes, fill_pairs
from pymcp.data.bands import Matrix
from pymcp.execution.runner import Runner

Singles = NDArray[np.float32]

_LEAST_BEND = 1e-3  # A gene with two values has a square that is a line, but for rounding.


class Shapes(NamedTuple):
    """Of each standardised gene z, which has length 1."""

    cubes: Singles  # Σz³: how much of z there is in z².
    scales: Singles  # What gives the rest of z² length 1, or 0 if there is none.
    kurtosis: Singles


def gene_shapes(standardized: Standardized, runner: Runner) -> Shapes:
    def sums(genes: slice) -> NDArray[np.float64]:
        values = standardized.values[genes].astype(np.float64)
        squares = values * values
        return np.stack([np.vecdot(squares, values), np.vecdot(squares, squares)])

    expression = standardized.expression
    cubes, fourths = np.hstack(runner.collect("Curves", expression.gene_bands(), sums))
    rest = fourths - cubes**2 - 1 / expression.n_samples
    bends = rest > _LEAST_BEND * fourths
    scales = np.divide(1, np.sqrt(np.abs(rest)), out=np.zeros_like(rest), where=bends)
    kurtosis = np.maximum(fourths * expression.n_samples, 1)
    return Shapes(*(each.astype(np.float32) for each in (cubes, scales, kurtosis)))


def curvatures(
    standardized: Standardized, shapes: Shapes, sources: Genes, runner: Runner
) -> Matrix:
    """Give, for sources × genes, the variance of each that the other's square explains, summed."""
    n_genes = len(shapes.cubes)

    def chunks(rows: Any) -> Iterator[Singles]:
        """Number the genes' squares after the genes. A tile's side is all of one kind."""
        numbers = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
        if numbers[0] < n_genes:
            yield from standardized.chunks(rows)
            return
        genes = numbers - n_genes
        for chunk in standardized.chunks(genes):
            # The square needs no centring, since the gene that it is multiplied by is centred.
            bend = chunk - shapes.cubes[genes, None]
            bend *= chunk
            bend *= shapes.scales[genes, None]
            yield bend

    tile_shape, multiply = multiplier(chunks, standardized.expression.n_samples, runner)

    def compute(rows: Genes, columns: slice) -> Matrix:
        squared_columns = slice(columns.start + n_genes, columns.stop + n_genes)
        return np.square(multiply(rows + n_genes, columns)) + np.square(
            multiply(rows, squared_columns)
        )

    return fill_pairs("Curves", sources, n_genes, tile_shape, compute, runner)
