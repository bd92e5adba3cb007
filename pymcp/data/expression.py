"""An expression matrix with its names."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands, split
from pymcp.data.conditioning import Conditioning
from pymcp.data.names import Names

if TYPE_CHECKING:
    import anndata
    import pandas as pd

Annotations = dict[str, Names]


def is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocsr")  # Asking SciPy would mean importing it for every run.


def as_gene_rows(matrix: Any) -> Any:
    """Give genes × samples in the layout that `Expression` holds. The input is never changed."""
    # Single precision would turn close values into ties, so it is kept but never introduced.
    dtype = np.float32 if np.can_cast(matrix.dtype, np.float32) else np.float64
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
        Genes × samples: a contiguous array, or a CSR array without stored zeros.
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
        return self.by_gene.T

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
        return np.asarray(self.by_gene.data) if self.is_sparse else self.by_gene.reshape(-1)

    def detected(self) -> NDArray[np.int64]:
        """Count each gene's non-zero samples."""
        if self.is_sparse:
            return np.diff(self.by_gene.indptr).astype(np.int64)
        counts = np.full(self.n_genes, self.n_samples, np.int64)
        for genes in self.gene_bands():
            is_zero = self.by_gene[genes] == 0
            if is_zero.any():
                counts[genes] -= is_zero.sum(axis=1, dtype=np.int32)
        return counts

    def genes_detected(self) -> NDArray[np.int64]:
        """Count each sample's non-zero genes."""
        if self.is_sparse:
            samples = self.by_gene.indices
            parts = (
                samples[part] for part in split(len(samples), 1 << 20)
            )  # bincount widens them.
            counts = (np.bincount(part, minlength=self.n_samples) for part in parts)
            return sum(counts, np.zeros(self.n_samples, np.int64))
        return np.count_nonzero(self.by_gene, axis=0)

    def ranges(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Give each gene's lowest and highest value."""
        low, high = self.by_gene.min(axis=1), self.by_gene.max(axis=1)
        if self.is_sparse:
            low, high = low.toarray().ravel(), high.toarray().ravel()
        return low.astype(np.float64), high.astype(np.float64)

    def gene_bands(self) -> list[slice]:
        return bands((self.n_genes, self.n_samples), 1 << 17)

    def stored_bands(self) -> list[slice]:
        """Give bands of about equally many stored values, for work that never makes them dense."""
        if not self.is_sparse:
            return self.gene_bands()
        offsets = self.by_gene.indptr
        starts = np.searchsorted(offsets, np.arange(0, offsets[-1], 1 << 18), side="right") - 1
        bounds = np.unique([0, *starts, self.n_genes]).tolist()
        return [slice(start, stop) for start, stop in pairwise(bounds)]

    def dense(self, genes: Any) -> NDArray[np.float64]:
        """Give a copy of some genes × all samples."""
        rows = self.by_gene[genes]
        return np.array(rows.toarray() if self.is_sparse else rows, np.float64)

    def packed(self, genes: slice) -> tuple[NDArray[np.float64], NDArray[np.uint32]]:
        """Give some genes' values and the sample of each, leaving out zeros where that saves."""
        if not self.is_sparse:
            values = self.dense(genes)
            return values, np.tile(np.arange(self.n_samples, dtype=np.uint32), (len(values), 1))
        bounds = self.by_gene.indptr[genes.start : genes.stop + 1]
        lengths = np.diff(bounds)
        filled = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        values, samples = np.zeros(filled.shape), np.zeros(filled.shape, np.uint32)
        values[filled] = self.by_gene.data[bounds[0] : bounds[-1]]
        samples[filled] = self.by_gene.indices[bounds[0] : bounds[-1]]
        return values, samples

    def with_values(self, by_gene: Any) -> Expression:
        return replace(self, by_gene=as_gene_rows(by_gene))

    def with_stored(self, stored: NDArray[Any]) -> Expression:
        """Replace `stored`, keeping the places of a sparse matrix's values."""
        old = self.by_gene
        if self.is_sparse:
            return self.with_values(type(old)((stored, old.indices, old.indptr), shape=old.shape))
        return self.with_values(stored.reshape(old.shape))

    def turned(self) -> Expression:
        """Take the samples for genes, and the genes for samples."""
        values = as_gene_rows(self.by_gene.T)
        annotations = self.sample_annotations, self.gene_annotations
        return Expression(values, self.samples, self.genes, *annotations)

    def select_genes(self, chosen: NDArray[Any]) -> Expression:
        annotations = {key: column[chosen] for key, column in self.gene_annotations.items()}
        values = as_gene_rows(self.by_gene[chosen])
        return replace(self, by_gene=values, genes=self.genes[chosen], gene_annotations=annotations)

    def select_samples(self, chosen: NDArray[Any]) -> Expression:
        annotations = {key: column[chosen] for key, column in self.sample_annotations.items()}
        return replace(
            self,
            by_gene=as_gene_rows(self.by_gene[:, chosen]),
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
