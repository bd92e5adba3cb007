"""Expression that is visited a block of samples at a time, and so may stay in its file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands, split
from pymcp.data.expression import Expression, as_gene_rows, is_sparse
from pymcp.messages import InputError

Samples = slice | NDArray[np.int64]  # Ascending.

_SPARSE_HEIGHT = 1024


def without_values(expression: Expression) -> Expression:
    """Keep only the names and annotations."""
    from scipy import sparse

    return replace(expression, by_gene=sparse.csr_array(expression.by_gene.shape, dtype=np.float32))


def _rows_of(matrix: Any, samples: Samples) -> Any:
    if not (is_sparse(matrix) and isinstance(samples, slice)):
        return matrix[samples]
    from scipy import sparse

    # SciPy's own slicing would look at every value.
    offsets = matrix.indptr[samples.start : samples.stop + 1]
    entries = slice(offsets[0], offsets[-1])
    parts = matrix.data[entries], matrix.indices[entries], offsets - offsets[0]
    return sparse.csr_array(parts, shape=(len(offsets) - 1, matrix.shape[1]))


def read_rows(matrix: Any, samples: Samples) -> Any:
    """Give some rows of a dense or CSR matrix, in memory or not, as floating-point numbers."""
    from scipy import sparse

    rows = _rows_of(matrix, samples)
    dtype = np.float32 if np.can_cast(rows.dtype, np.float32) else np.float64
    if not is_sparse(rows):
        return np.asarray(rows, dtype)
    rows = sparse.csr_array(rows, dtype=dtype)
    # Kernels check no bounds.
    in_range = rows.indices.min(initial=0) >= 0 and rows.indices.max(initial=0) < rows.shape[1]
    if not in_range or (np.diff(rows.indptr) < 0).any():
        raise InputError("the sparse matrix is damaged: an index is out of range")
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


@dataclass(frozen=True, eq=False)
class SampleBlocks:
    """``read`` gives some samples × all genes, as an array or CSR. They must not be changed."""

    labels: Expression  # Without values.
    read: Callable[[Samples], Any]
    is_sparse: bool

    @classmethod
    def of(cls, expression: Expression) -> "SampleBlocks":
        matrix = expression.values.tocsr() if expression.is_sparse else expression.values
        labels = without_values(expression)
        return cls(labels, lambda samples: read_rows(matrix, samples), expression.is_sparse)

    @property
    def blocks(self) -> list[slice]:
        if self.is_sparse:
            return split(self.labels.n_samples, _SPARSE_HEIGHT)
        return bands(self.labels.shape, 1 << 21)

    def expression(self, samples: Samples) -> Expression:
        values = as_gene_rows(self.read(samples).T)
        return Expression(values, self.labels.genes, self.labels.samples[samples])

    def transformed(self, transform: Callable[[Any], Any]) -> "SampleBlocks":
        return replace(self, read=lambda samples: transform(self.read(samples)))
