"""Counting the samples in which both of two genes are detected, from a bit for each sample."""

import numpy as np
from numpy.typing import NDArray

from pymcp.kernels.compiler import kernel
from pymcp.kernels.simd import count_bits


@kernel
def count_shared(
    rows: NDArray[np.int64], columns: NDArray[np.int64], out: NDArray[np.int64]
) -> None:
    """Add to ``out`` the bits that ``rows`` (genes × words) share with ``columns`` (words × genes).

    With the genes in the last axis, the innermost loop becomes vector code.
    """
    for row in range(len(rows)):
        counts = out[row]
        for word in range(len(columns)):
            own, others = rows[row, word], columns[word]
            if own:
                for column in range(len(others)):
                    counts[column] += count_bits(own & others[column])
