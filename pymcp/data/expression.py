"""An expression matrix with its names."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.data.bands import bands, release, split
from pymcp.data.compressed import lists_of
from pymcp.data.conditioning import Conditioning
from pymcp.data.gene_rows import (
    Blocks,
    OfBand,
    held,
    in_shares,
    per_gene,
    rebuilt,
    revalued,
    select_columns,
    select_rows,
    take_rows,
    value_bands,
)
from pymcp.data.gene_rows import is_sparse as is_sparse
from pymcp.data.lazy_rows import LazyRows
from pymcp.data.names import Names
from pymcp.data.transposing import transposed, value_type

if TYPE_CHECKING:
    import anndata
    import pandas as pd

Annotations = dict[str, Names]


def as_gene_rows(matrix: Any) -> Any:
    """Give genes × samples in the layout that `Expression` holds. The input is never changed."""
    if isinstance(matrix, LazyRows):
        return matrix
    dtype = value_type(matrix.dtype)
    if not is_sparse(matrix):
        return np.ascontiguousarray(matrix, dtype)
    from scipy import sparse

    rows = sparse.csr_array(matrix, dtype=dtype)
    if not (rows.has_canonical_format and rows.data.all()):
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    return rows


def without_zeros(matrix: Any, height: int = 64) -> Any:
    """Do `as_gene_rows` for a dense matrix, but give a sparse one, reading a few rows at a time."""
    from scipy import sparse

    def pack(block: NDArray[Any]) -> Any:
        # SciPy's own way searches the numbers, which is five times slower than searching a mask.
        places, row_starts = np.flatnonzero(block != 0), np.arange(len(block) + 1) * block.shape[1]
        offsets = np.searchsorted(places, row_starts)
        columns = places - np.repeat(row_starts[:-1], np.diff(offsets))
        index = np.int32 if block.size < 1 << 31 else np.int64
        parts = as_gene_rows(block.ravel()[places]), columns.astype(index), offsets.astype(index)
        return sparse.csr_array(parts, shape=block.shape)

    return sparse.vstack([pack(matrix[rows]) for rows in split(len(matrix), height)])


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    """Expression values, dense or sparse, as `pymcp.read_expression` returns them.

    Attributes
    ----------
    by_gene
        Genes × samples: a contiguous array, or a CSR array without stored zeros. Within a run
        it may be `LazyRows`; see `held`.
    genes, samples
        Names.
    gene_annotations, sample_annotations
        Columns of text, such as other identifiers of the genes, or the samples' cell types.
    sample_numbers
        The samples' columns of numbers, such as their age.
    conditioning
        The depth and covariates that every association is conditioned on. `infer` sets it.
    """

    by_gene: Any
    genes: Names
    samples: Names
    gene_annotations: Annotations = field(default_factory=dict)
    sample_annotations: Annotations = field(default_factory=dict)
    sample_numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    conditioning: Conditioning | None = None

    def __repr__(self) -> str:
        return f"<Expression: {self.n_samples:,} samples × {self.n_genes:,} genes>"

    @property
    def n_genes(self) -> int:
        return len(self.genes)

    @property
    def n_samples(self) -> int:
        return len(self.samples)

    @property
    def values(self) -> Any:
        """Samples × genes, as in AnnData."""
        return held(self.by_gene).T

    @property
    def shape(self) -> tuple[int, int]:
        """Samples and genes, as in AnnData."""
        return self.n_samples, self.n_genes

    @property
    def n_free_samples(self) -> int:
        """The samples, less one for each thing beside the mean that genes are conditioned on."""
        return self.n_samples - (self.conditioning.rank - 1 if self.conditioning else 0)

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.by_gene)

    @property
    def stored(self) -> NDArray[Any]:
        """All values, flat, less the zeros of a sparse matrix."""
        return np.asarray(held(self.by_gene).data) if self.is_sparse else self.by_gene.reshape(-1)

    @property
    def n_stored(self) -> int:
        return int(self.by_gene.nnz if self.is_sparse else self.by_gene.size)

    def held(self) -> Expression:
        """Give the same with a real matrix. Within a run, a large sparse one starts as lazy."""
        return self if (rows := held(self.by_gene)) is self.by_gene else replace(self, by_gene=rows)

    def detected(self) -> NDArray[np.int64]:
        """Count each gene's non-zero samples."""
        return self._gene_counts

    @cached_property
    def _gene_counts(self) -> NDArray[np.int64]:
        if self.is_sparse:
            return np.diff(self.by_gene.indptr).astype(np.int64)
        counts = np.full(self.n_genes, self.n_samples, np.int64)
        for genes in self.gene_bands():
            is_zero = self.by_gene[genes] == 0
            if is_zero.any():
                counts[genes] -= is_zero.sum(axis=1, dtype=np.int32)
            release(self.by_gene)
        return counts

    @cached_property
    def _sample_counts(self) -> NDArray[np.int64]:
        def count(blocks: Blocks) -> NDArray[np.int32]:
            counts = np.zeros(self.n_samples, np.int32)
            for block, _ in blocks:
                if self.is_sparse:
                    from pymcp.kernels.stored_values import count_in_samples

                    count_in_samples(block.indices, counts)
                else:
                    counts += np.count_nonzero(block, axis=0)
            return counts

        return in_shares("Counting", self.by_gene, count).astype(np.int64)

    def genes_detected(self) -> NDArray[np.int64]:
        """Count each sample's non-zero genes."""
        return self._sample_counts

    @cached_property
    def _margins(self) -> NDArray[np.float64]:
        """Each gene's lowest value, highest value and sum, from one pass."""

        @np.errstate(invalid="ignore")  # These are how missing and infinite values are found.
        def measure(block: Any, _: slice) -> NDArray[np.float64]:
            margins = np.zeros((block.shape[0], 3))
            if not self.is_sparse:
                if block.size:
                    margins.T[:] = (
                        block.min(axis=1),
                        block.max(axis=1),
                        block.sum(axis=1, dtype=float),
                    )
                return margins
            lengths = np.diff(block.indptr)
            filled = np.flatnonzero(lengths)
            starts = block.indptr[filled]
            margins[filled, 0] = np.minimum.reduceat(block.data, starts)
            margins[filled, 1] = np.maximum.reduceat(block.data, starts)
            margins[filled, 2] = np.add.reduceat(block.data, starts, dtype=float)
            has_zeros = lengths < self.n_samples
            np.minimum(margins[:, 0], 0, out=margins[:, 0], where=has_zeros)
            np.maximum(margins[:, 1], 0, out=margins[:, 1], where=has_zeros)
            return margins

        return per_gene("Counting", self.by_gene, measure).T

    def ranges(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give each gene's lowest and highest value."""
        return self._margins[0], self._margins[1]

    def constant_genes(self) -> NDArray[np.bool_]:
        """Mark the genes that have one value throughout."""
        if not self.is_sparse:
            return np.equal(*self.ranges())
        is_constant = self.detected() == 0
        if len(full := np.flatnonzero(self.detected() == self.n_samples)):
            is_constant[full] = np.equal(*self.select_genes(full).ranges())
        return is_constant

    def totals(self) -> NDArray[np.float64]:
        """Give each gene's sum."""
        return self._margins[2]

    def weighted_totals(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give each sample's sum of its genes times their weights. Equal samples get equal sums."""

        def add_up(blocks: Blocks) -> NDArray[np.float64]:
            sums = np.zeros(self.n_samples)
            # Unlike BLAS, both of these add up every sample in the same order.
            for block, genes in blocks:
                if self.is_sparse:
                    from pymcp.kernels.stored_values import add_to_samples

                    add_to_samples(lists_of(block), weights[genes], sums)
                else:
                    sums += np.einsum("i,ij->j", weights[genes], block)
            return sums

        return in_shares("Counting", self.by_gene, add_up)

    def gene_bands(self) -> list[slice]:
        return bands((self.n_genes, self.n_samples), 1 << 17)

    def stored_bands(self) -> list[slice]:
        """Give bands of about equally many stored values, for work that never makes them dense."""
        return value_bands(self.by_gene)

    def dense(self, genes: Any) -> NDArray[np.float64]:
        """Give a copy of some genes × all samples."""
        rows = take_rows(self.by_gene, genes)
        return np.array(rows.toarray() if self.is_sparse else rows, np.float64)

    def packed(self, genes: slice) -> tuple[NDArray[np.float64], NDArray[np.uint32]]:
        """Give some genes' values and the sample of each, leaving out zeros where that saves."""
        if not self.is_sparse:
            values = self.dense(genes)
            return values, np.tile(np.arange(self.n_samples, dtype=np.uint32), (len(values), 1))
        rows = take_rows(self.by_gene, genes)
        lengths = np.diff(rows.indptr)
        filled = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        values, samples = np.zeros(filled.shape), np.zeros(filled.shape, np.uint32)
        values[filled] = rows.data
        samples[filled] = rows.indices
        return values, samples

    def with_values(self, by_gene: Any) -> Expression:
        return replace(self, by_gene=as_gene_rows(by_gene))

    def revalued(
        self, stage: str, compute: OfBand, dtype: DTypeLike = np.float32, *, is_cheap: bool = False
    ) -> Expression:
        """Replace the stored values, a band at a time; see `gene_rows.revalued`."""
        return replace(
            self, by_gene=revalued(stage, self.by_gene, compute, dtype, is_cheap=is_cheap)
        )

    def without_zeros(self) -> Expression:
        """Give the same in sparse form."""
        if self.is_sparse:
            return self
        rows = rebuilt("Arranging values", self.by_gene, lambda block, _: without_zeros(block))
        return replace(self, by_gene=rows)

    def turned(self) -> Expression:
        """Take the samples for genes, and the genes for samples."""
        values = as_gene_rows(self.values)
        annotations = self.sample_annotations, self.gene_annotations
        return Expression(values, self.samples, self.genes, *annotations)

    def select_genes(self, chosen: NDArray[Any]) -> Expression:
        annotations = {key: column[chosen] for key, column in self.gene_annotations.items()}
        values = select_rows(self.by_gene, chosen)
        return replace(self, by_gene=values, genes=self.genes[chosen], gene_annotations=annotations)

    def select_samples(self, chosen: NDArray[Any]) -> Expression:
        return self._of_samples(chosen, select_columns(self.by_gene, chosen))

    def sample_selector(self) -> Callable[[NDArray[Any]], Expression]:
        """Give `select_samples` in a form for many calls, each in time for its own samples."""
        if not self.is_sparse:
            return self.select_samples
        by_sample = transposed(self.by_gene)
        return lambda chosen: self._of_samples(chosen, transposed(select_rows(by_sample, chosen)))

    def _of_samples(self, chosen: NDArray[Any], by_gene: Any) -> Expression:
        annotations = {key: column[chosen] for key, column in self.sample_annotations.items()}
        return replace(
            self,
            by_gene=by_gene,
            samples=self.samples[chosen],
            sample_annotations=annotations,
            sample_numbers={key: column[chosen] for key, column in self.sample_numbers.items()},
            conditioning=self.conditioning and self.conditioning.select_samples(chosen),
        )

    def to_frame(self) -> pd.DataFrame:
        """Give a dense table of samples × genes."""
        import pandas as pd

        values = self.values.toarray() if self.is_sparse else self.values
        return pd.DataFrame(values, index=self.samples, columns=self.genes)

    def to_anndata(self) -> anndata.AnnData:
        import anndata
        import pandas as pd

        return anndata.AnnData(
            self.values,
            obs=pd.DataFrame(self.sample_numbers | self.sample_annotations, index=self.samples),
            var=pd.DataFrame(self.gene_annotations, index=self.genes),
        )
