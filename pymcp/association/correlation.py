"""Pearson correlations, in tiles, and the Gaussian MI that follows from them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.association.pairwise import Genes, PairBlock, fill_pairs
from pymcp.data.bands import split
from pymcp.data.conditioning import LEAST_VARIANCE_LEFT, Doubles
from pymcp.data.expression import Expression, without_zeros
from pymcp.execution.runner import Runner

LARGEST_SQUARE = 0.999999  # minet's cap on r², which keeps duplicates finite.
_SAMPLES_AT_ONCE, _TILE = 4096, (384, 1536)
_FULLEST_SPARSE = 0.4  # Above this share of non-zeros, BLAS on a dense copy is faster.


def gaussian_mi(squares: NDArray[Any]) -> NDArray[np.float64]:
    """Give MI in nats from squared correlations."""
    return -0.5 * np.log1p(-np.minimum(squares, LARGEST_SQUARE))


def is_mostly_filled(expression: Expression) -> bool:
    return bool(expression.detected().mean() > _FULLEST_SPARSE * expression.n_samples)


def correlation_bytes(expression: Expression, *, precise: bool) -> int:
    """Give the memory that `correlate` takes beside its result."""
    if is_mostly_filled(expression):
        return (8 if precise else 4) * expression.n_genes * expression.n_samples
    return 0 if expression.is_sparse else 24 * int(expression.detected().sum())


class Standardized:
    """Genes with mean 0 and length 1, and constant genes all 0.

    What the expression's conditioning explains of a gene is taken out first. ``loadings`` are those
    of the centred gene, so sparse data is (values - means - fitted(loadings)) × scales.

    Mostly empty data is held sparse, however it came, unless ``dense`` asks for `values`.
    """

    def __init__(
        self, expression: Expression, dtype: DTypeLike, runner: Runner, *, dense: bool = False
    ) -> None:
        self.means, self.scales = runner.storage.array((2, expression.n_genes), np.float64)
        rank = expression.conditioning.rank if expression.conditioning else 0
        self.loadings = runner.storage.array((expression.n_genes, rank), np.float64)
        self.is_dense = dense or is_mostly_filled(expression)
        if self.is_dense:
            self.values = runner.storage.array(expression.by_gene.shape, dtype)
        elif not expression.is_sparse:
            rows = runner.storage.once_per_node(lambda: without_zeros(expression.by_gene))
            expression = expression.with_values(rows)
        self.expression, self.dtype = expression, dtype
        if self.is_dense:
            runner.update("Standardising", expression.gene_bands(), self._measure_dense)
        else:
            runner.update("Standardising", expression.stored_bands(), self._measure_sparse)

    def _set_scales(self, genes: slice, varies: NDArray[np.bool_], squares: Doubles) -> None:
        left = squares - np.einsum("ij,ij->i", self.loadings[genes], self.loadings[genes])
        is_left = varies & (left > LEAST_VARIANCE_LEFT * squares)
        np.divide(1, np.sqrt(np.abs(left)), out=self.scales[genes], where=is_left)

    def _measure_dense(self, genes: slice) -> None:
        values = self.expression.dense(genes)
        varies = values.min(axis=1) < values.max(axis=1)
        self.means[genes] = values.mean(axis=1)
        values -= self.means[genes, None]
        squares = np.einsum("ij,ij->i", values, values)
        if conditioning := self.expression.conditioning:
            self.loadings[genes] = conditioning.loadings(values)
            values -= conditioning.fitted(self.loadings[genes])
        self._set_scales(genes, varies, squares)
        np.multiply(values, self.scales[genes, None], out=self.values[genes], casting="same_kind")

    def _measure_sparse(self, genes: slice) -> None:
        rows = self.expression.by_gene[genes].astype(np.float64)
        n_samples, lengths = rows.shape[1], np.diff(rows.indptr)
        self.means[genes] = means = rows.sum(axis=1) / n_samples
        if conditioning := self.expression.conditioning:
            of_means = means[:, None] * conditioning.constant
            self.loadings[genes] = conditioning.loadings(rows) - of_means
        varies = lengths > 0
        if (is_filled := lengths == n_samples).any():
            varies[is_filled] = np.ptp(rows[is_filled].toarray(), axis=1) > 0
        rows.data = (rows.data - np.repeat(means, lengths)) ** 2
        self._set_scales(genes, varies, rows.sum(axis=1) + (n_samples - lengths) * means**2)

    def chunks(self, genes: Any) -> Iterator[NDArray[Any]]:
        """Yield some genes × a few thousand samples at a time, for BLAS or a GPU."""
        parts = split(self.expression.n_samples, _SAMPLES_AT_ONCE)
        if self.is_dense:
            yield from (self.values[genes, samples] for samples in parts)
            return
        by_sample = self.expression.by_gene[genes].tocsc()
        for samples in parts:
            centred = by_sample[:, samples].toarray() - self.means[genes, None]
            if conditioning := self.expression.conditioning:
                centred -= conditioning.fitted(self.loadings[genes], samples)
            yield (centred * self.scales[genes, None]).astype(self.dtype)

    @property
    def spreads(self) -> NDArray[np.float64]:
        """Each gene's standard deviation."""
        inverses = self.scales * np.sqrt(self.expression.n_samples)
        return np.divide(1, inverses, out=np.zeros_like(inverses), where=inverses > 0)


def multiplier(
    chunks: Callable[[Any], Iterator[NDArray[Any]]], n_samples: int, runner: Runner
) -> tuple[tuple[int, int], PairBlock]:
    """Give a tile's shape, and a function for the products of the rows that ``chunks`` yields."""
    if runner.gpu is not None:
        from pymcp.gpu.products import ProductTiles

        return ProductTiles.shape, ProductTiles(runner.gpu, chunks, 8 * n_samples)

    def multiply(sources: Genes, targets: slice) -> NDArray[Any]:
        both = zip(chunks(sources), chunks(targets), strict=True)
        products = (left @ right.T for left, right in both)
        return sum(products, next(products))

    return _TILE, multiply


def _sparse_tiles(standardized: Standardized) -> tuple[tuple[int, int], PairBlock]:
    from pymcp.kernels.scratch import aligned_zeros
    from pymcp.kernels.sparse_products import (
        CACHED_SAMPLES,
        PARTNERS,
        SparseGenes,
        correlate_sparse,
    )

    rows, means, scales = standardized.expression.by_gene, standardized.means, standardized.scales
    genes = SparseGenes(rows.indptr, rows.indices, rows.data, means, scales, rows.shape[1])
    loadings = standardized.loadings * scales[:, None]

    def multiply(partners: Genes, targets: slice) -> NDArray[Any]:
        partner_values = aligned_zeros((min(CACHED_SAMPLES, genes.n_samples), PARTNERS), np.float64)
        block = aligned_zeros((targets.stop - targets.start, PARTNERS), np.float64)
        cursors = np.concatenate([genes.offsets[targets], genes.offsets[partners]], dtype=np.int64)
        correlate_sparse(genes, partners, targets.start, partner_values, cursors, block)
        if loadings.size:
            block[:, : len(partners)] -= loadings[targets] @ loadings[partners].T
        return block.T[: len(partners)]

    return (PARTNERS, 2048), multiply


def correlations_of(
    standardized: Standardized,
    sources: Genes,
    runner: Runner,
    dtype: DTypeLike,
    finish: Callable[[NDArray[Any]], NDArray[Any]] = lambda block: block,
) -> NDArray[Any]:
    expression = standardized.expression
    if standardized.is_dense or runner.gpu is not None:
        shape, multiply = multiplier(standardized.chunks, expression.n_samples, runner)
    else:
        shape, multiply = _sparse_tiles(standardized)

    def compute(genes: Genes, columns: slice) -> NDArray[Any]:
        return finish(multiply(genes, columns))

    return fill_pairs("Correlations", sources, expression.n_genes, shape, compute, runner, dtype)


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

    ``precise`` rules out single precision, which is too little for 1 - r².
    """
    standardized = Standardized(expression, np.float64 if precise else np.float32, runner)
    return correlations_of(standardized, sources, runner, dtype, finish)
