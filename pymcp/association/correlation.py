"""Pearson correlations, by BLAS in tiles, and the Gaussian MI that follows from them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.association.pairwise import Genes, PairBlock, fill_pairs
from pymcp.data.bands import split
from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner

LARGEST_SQUARE = 0.999999  # minet's cap on r², which keeps duplicates finite.
_SAMPLES_AT_ONCE, _TILE = 4096, (384, 1536)


def gaussian_mi(squares: NDArray[Any]) -> NDArray[np.float64]:
    """Give MI in nats from squared correlations."""
    return -0.5 * np.log1p(-np.minimum(squares, LARGEST_SQUARE))


class Standardized:
    """Genes with mean 0 and length 1, and constant genes all 0. Sparse data stays sparse."""

    def __init__(self, expression: Expression, dtype: DTypeLike, runner: Runner) -> None:
        self.expression, self.dtype = expression, dtype
        self.means, self.scales = runner.storage.array((2, expression.n_genes, 1), np.float64)
        if not expression.is_sparse:
            self.values = runner.storage.array(expression.by_gene.shape, dtype)
        runner.sweep("Standardising", expression.gene_bands(), self._measure)

    def _measure(self, genes: slice) -> None:
        values = self.expression.dense(genes)
        varies = values.min(axis=1) < values.max(axis=1)
        self.means[genes] = values.mean(axis=1, keepdims=True)
        values -= self.means[genes]
        lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
        np.divide(1, lengths, out=self.scales[genes, 0], where=varies & (lengths > 0))
        if not self.expression.is_sparse:
            np.multiply(values, self.scales[genes], out=self.values[genes], casting="same_kind")

    def dense(self, runner: Runner) -> NDArray[Any]:
        """Give genes × samples, for a job whose genes × genes matrices are larger anyway."""
        if not self.expression.is_sparse:
            return self.values
        values = runner.storage.array(self.expression.by_gene.shape, self.dtype)

        def write(genes: slice) -> None:
            values[genes] = np.hstack(list(self.chunks(genes)))

        runner.sweep("Standardising", self.expression.gene_bands(), write)
        return values

    def chunks(self, genes: Any) -> Iterator[NDArray[Any]]:
        """Yield some genes × a few thousand samples at a time."""
        parts = split(self.expression.n_samples, _SAMPLES_AT_ONCE)
        if not self.expression.is_sparse:
            yield from (self.values[genes, samples] for samples in parts)
            return
        by_sample = self.expression.by_gene[genes].tocsc()
        means, scales = self.means[genes, 0], self.scales[genes, 0]
        for samples in parts:
            part = by_sample[:, samples].tocoo()
            chunk = np.empty(part.shape, self.dtype)
            chunk[:] = (-means * scales)[:, None]
            chunk[part.row, part.col] = (part.data - means[part.row]) * scales[part.row]
            yield chunk

    def multiply(self, sources: Genes, targets: slice) -> NDArray[Any]:
        chunks = zip(self.chunks(sources), self.chunks(targets), strict=True)
        products = (left @ right.T for left, right in chunks)
        return sum(products, next(products))


def correlate(
    expression: Expression,
    sources: Genes,
    runner: Runner,
    dtype: DTypeLike,
    *,
    precise: bool = False,
    finish: Callable[[NDArray[Any]], NDArray[Any]] = lambda block: block,
) -> NDArray[Any]:
    """Give ``finish`` of the correlations of sources × genes.

    They are worked out in single precision, unless ``precise``: 1 - r² needs double.
    """
    standardized = Standardized(expression, np.float64 if precise else np.float32, runner)

    multiply: PairBlock = standardized.multiply
    shape = _TILE
    if runner.gpu is not None:
        from pymcp.gpu.products import ProductTiles

        multiply = ProductTiles(runner.gpu, standardized.chunks, 8 * expression.n_samples)
        shape = ProductTiles.shape

    def compute(genes: Genes, columns: slice) -> NDArray[Any]:
        return finish(multiply(genes, columns))

    return fill_pairs("Correlations", sources, expression.n_genes, shape, compute, runner, dtype)
