"""Small things about CSR matrices, which SciPy would do with more checks and copies."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pymcp.kernels.shared_samples import Lists


def runs_of(offsets: NDArray[Any], size: int, cuts: Any = ()) -> list[slice]:
    """Cut rows, given the offsets of their values, into runs of about so many values."""
    n_rows = len(offsets) - 1
    starts = np.searchsorted(offsets, np.arange(size, offsets[-1], size))
    edges = np.unique(np.concatenate([[0], starts, cuts, [n_rows]]).astype(np.int64)).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)] or [slice(0, 0)]


def offsets_of(lengths: NDArray[Any]) -> NDArray[np.int64]:
    return np.append(0, np.cumsum(lengths, dtype=np.int64))


def index_type(*sizes: int) -> Any:
    return np.int32 if max(sizes) < 1 << 31 else np.int64


def csr(values: Any, samples: Any, offsets: Any, n_samples: int) -> Any:
    """Wrap sorted rows without repeats or zeros. Neither they nor SciPy's checks are gone over."""
    from scipy import sparse

    parts = values, samples, offsets.astype(samples.dtype)
    rows = sparse.csr_array(parts, shape=(len(offsets) - 1, n_samples))
    rows.has_canonical_format = True
    return rows


def lists_of(rows: Any, some: slice = slice(None)) -> Lists:
    """Give some rows as kernels take them, without a copy."""
    from pymcp.kernels.shared_samples import Lists

    start, stop, _ = some.indices(rows.shape[0])
    return Lists(rows.indptr[start : stop + 1], rows.indices, rows.data)
