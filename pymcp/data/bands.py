"""Passing over a matrix a few rows at a time, so that one on disk never fills the memory."""

import mmap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Pairs = tuple[NDArray[np.int64], NDArray[np.int64]]  # Rows and columns.

BAND_ELEMENTS = 1 << 18  # A band and its temporaries stay in a core's cache.


class DiskMap(mmap.mmap):
    """The memory behind a matrix that lives in a scratch file."""


def split(length: int, size: int) -> list[slice]:
    """Cut a range into pieces of ``size``; the last may be shorter."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def bands(shape: tuple[int, ...], elements: int = BAND_ELEMENTS) -> list[slice]:
    return split(shape[0], max(1, elements // max(1, shape[1])))


def _owner(array: Any) -> Any:
    while isinstance(array, np.ndarray):
        array = array.base
    return array


def is_on_disk(matrix: Any) -> bool:
    return isinstance(_owner(matrix), DiskMap)


def release(*matrices: Any) -> None:
    """Give back the memory that reading or writing took, for those matrices that are on disk."""
    if not hasattr(mmap, "MADV_DONTNEED"):  # Windows takes such pages back when it needs them.
        return
    for matrix in filter(is_on_disk, matrices):
        _owner(matrix).madvise(mmap.MADV_DONTNEED)


def each_band(*matrices: Any, chosen: Iterable[slice] | None = None) -> Iterator[slice]:
    """Yield bands of equally shaped matrices, releasing each after use. Skips a None."""
    for band in bands(matrices[0].shape) if chosen is None else chosen:
        yield band
        release(*matrices)


def take_pairs(matrix: Any, rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[Any]:
    """Give ``matrix[rows, columns]``, whether it is dense, sparse or on disk."""
    if not len(rows):  # SciPy would give a matrix.
        return np.empty(0, matrix.dtype)
    if not is_on_disk(matrix):
        return matrix[rows, columns]
    order, values = np.argsort(rows), np.empty(len(rows), matrix.dtype)
    # Only the bands that hold a pair are visited: callers come once for each band of their own.
    band_of = rows[order] // max(1, BAND_ELEMENTS // matrix.shape[1])
    for chosen in np.split(order, np.flatnonzero(np.diff(band_of)) + 1):
        values[chosen] = matrix[rows[chosen], columns[chosen]]
        release(matrix)
    return values


class DenseBands:
    """A sparse matrix as the writers of dense ones need it: filled in a band at a time."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix
        self.shape = matrix.shape
        self.dtype = matrix.dtype
        self.nbytes = matrix.shape[0] * matrix.shape[1] * matrix.dtype.itemsize

    def __getitem__(self, band: slice) -> NDArray[Any]:
        return self.matrix[band].toarray()
