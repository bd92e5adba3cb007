"""Pearson correlations, in tiles, and the Gaussian MI that follows from them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.association.pairwise import Genes, PairBlock, fill_pairs
from pymcp.data.bands import bands, release, split
from pymcp.data.conditioning import LEAST_VARIANCE_LEFT, Conditioning, Doubles
from pymcp.data.expression import Expression
from pymcp.data.gene_rows import held, over_genes, take_rows
from pymcp.execution.runner import Runner

LARGEST_SQUARE = 0.999999  # minet's cap on r², which keeps duplicates finite.
_SAMPLES_AT_ONCE, _TILE = 4096, (384, 1536)
_WORTH_ROUNDING = 400  # Samples.
SOURCES_AT_ONCE = 2048  # A sparse gene's sums with these fit in a core's fastest cache.
_FULLEST_SPARSE = 0.4  # Above this share of non-zeros, BLAS on a dense copy is faster.


def gaussian_mi(squares: NDArray[Any]) -> NDArray[np.float64]:
    """Give MI in nats from squared correlations."""
    return -0.5 * np.log1p(-np.minimum(squares, LARGEST_SQUARE))


def is_mostly_filled(expression: Expression) -> bool:
    return bool(expression.detected().mean() > _FULLEST_SPARSE * expression.n_samples)


def has_joint_sums(expression: Expression, runner: Runner) -> bool:
    """Say whether `joint_sums` is the fastest way to the correlations, support and rates."""
    is_single = expression.by_gene.dtype == np.float32  # As its lists are.
    return runner.gpu is None and is_single and not is_mostly_filled(expression)


def correlation_bytes(expression: Expression, sources: Genes, *, precise: bool) -> int:
    """Give the memory that `correlate` takes beside its result."""
    if is_mostly_filled(expression):
        return (8 if precise else 4) * expression.n_genes * expression.n_samples
    detected = expression.detected()
    # The sources' values are listed by sample, which takes three copies for a moment.
    lists = 8 * detected[sources].sum() + 16 * detected[sources[:SOURCES_AT_ONCE]].sum()
    return int(lists if expression.is_sparse else lists + 8 * detected.sum())


class Moments(NamedTuple):
    """What standardises some genes: (values - means - fitted(loadings)) × scales."""

    means: Doubles
    scales: Doubles  # 0 for a gene of which the conditioning leaves nothing.
    loadings: Doubles  # Of the centred genes.

    @staticmethod
    def joined(parts: Any) -> "Moments":
        return Moments(*map(np.concatenate, zip(*parts, strict=True)))

    @staticmethod
    def room(expression: Expression, runner: Runner) -> "Moments":
        means, scales = runner.storage.array((2, expression.n_genes), np.float64)
        rank = expression.conditioning.rank if expression.conditioning else 0
        return Moments(means, scales, runner.storage.array((expression.n_genes, rank), np.float64))


def _scales(squares: Doubles, loadings: Doubles, varies: NDArray[np.bool_]) -> Doubles:
    """Take what the loadings explain from each gene's sum of squares about its mean."""
    explained = np.einsum("ij,ij->i", loadings, loadings)
    is_left = varies & (explained < (1 - LEAST_VARIANCE_LEFT) * squares)
    lengths = np.sqrt(np.abs(squares - explained))
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=is_left)


def sparse_moments(rows: Any, conditioning: Conditioning | None) -> Moments:
    from pymcp.association.sparse_products import gene_moments, times_sparse

    means, squares = gene_moments(rows)
    loadings = np.zeros((len(means), 0))
    if conditioning:
        loadings = times_sparse(rows, conditioning.design) @ conditioning.whitening
        loadings -= means[:, None] * conditioning.constant
    return Moments(means, _scales(squares, loadings, squares > 0), loadings)


class Standardized:
    """Genes with mean 0 and length 1, and constant genes all 0.

    What the expression's conditioning explains of a gene is taken out first. Mostly empty data is
    held sparse, however it came, beside its `Moments`, unless ``dense`` asks for `values`.
    """

    def __init__(
        self,
        expression: Expression,
        dtype: DTypeLike,
        runner: Runner,
        *,
        dense: bool = False,
        moments: Moments | None = None,
    ) -> None:
        self.is_dense = dense or is_mostly_filled(expression)
        self.expression = expression.held() if self.is_dense else expression.without_zeros()
        self.dtype = dtype
        if moments is None and not self.is_dense:
            parts = over_genes(
                "Standardising",
                self.expression.by_gene,
                lambda rows, _: sparse_moments(rows, expression.conditioning),
            )
            moments = Moments.joined(parts)
        self.means, self.scales, self.loadings = moments or Moments.room(expression, runner)
        if self.is_dense:
            self.values = runner.values(expression.by_gene.shape, dtype)
            runner.update("Standardising", expression.gene_bands(), self._measure_dense)

    def _measure_dense(self, genes: slice) -> None:
        values = self.expression.dense(genes)
        varies = values.min(axis=1) < values.max(axis=1)
        self.means[genes] = values.sum(axis=1) / self.expression.n_samples
        values -= self.means[genes, None]
        squares = np.einsum("ij,ij->i", values, values)
        if conditioning := self.expression.conditioning:
            self.loadings[genes] = conditioning.loadings(values)
            values -= conditioning.fitted(self.loadings[genes])
        self.scales[genes] = _scales(squares, self.loadings[genes], varies)
        np.multiply(values, self.scales[genes, None], out=self.values[genes], casting="same_kind")

    def chunks(self, genes: Any) -> Iterator[NDArray[Any]]:
        """Yield some genes × a few thousand samples at a time, for BLAS or a GPU."""
        parts = split(self.expression.n_samples, _SAMPLES_AT_ONCE)
        if self.is_dense:
            for samples in parts:
                yield self.values[genes, samples]
                release(self.values)
            return
        by_sample = take_rows(self.expression.by_gene, genes).tocsc()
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

    def product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
        if n_samples >= _WORTH_ROUNDING and left.dtype == np.float32:
            from pymcp.kernels.rounded_products import rounded_product

            return rounded_product(left, right)
        return left @ right.T

    def multiply(sources: Genes, targets: slice) -> NDArray[Any]:
        products = map(product, chunks(sources), chunks(targets))
        return sum(products, next(products))

    return _TILE, multiply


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
        from pymcp.association.sparse_products import sparse_tiles

        moments = standardized.means, standardized.scales, standardized.loadings
        shape, multiply = sparse_tiles(held(expression.by_gene), sources, *moments)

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


def pair_correlations(
    expression: Expression, first: Genes, second: Genes, runner: Runner
) -> NDArray[np.float16]:
    """Give the correlations of some pairs of genes alone."""
    standardized = Standardized(expression, np.float32, runner)
    rows = standardized.values if standardized.is_dense else standardized.expression.by_gene

    def compute(some: slice) -> NDArray[Any]:
        one, other = first[some], second[some]
        if standardized.is_dense:
            return np.vecdot(rows[one], rows[other])
        products = take_rows(rows, one).astype(np.float64).multiply(take_rows(rows, other)).sum(1)
        products -= expression.n_samples * standardized.means[one] * standardized.means[other]
        products -= np.vecdot(standardized.loadings[one], standardized.loadings[other])
        return products * standardized.scales[one] * standardized.scales[other]

    parts = bands((len(first), expression.n_samples), 1 << 19)
    return np.concatenate([[], *runner.collect("Correlations", parts, compute)]).astype(np.float16)
