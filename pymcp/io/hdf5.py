"""Writing HDF5 files, and large matrices in them."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import each_band

# A larger file goes to the disk as it is written. Else the system's cache takes a second copy
# of it, which counts against a job's memory, and finding those pages is slower than the writing.
_MOST_CACHED = 1 << 28
_BYTES_AT_ONCE = 1 << 24
_PATIENCE = 0.05  # Seconds. A disk that holds us up for longer is better left to the cache.


class _Output(io.FileIO):
    """A file that keeps its first error from HDF5.

    Where a write fails while HDF5 closes a dataset, as on a full disk, h5py only prints the error.
    The file then lacks those values, or the process crashes.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self.failure: OSError | None = None
        self._cached = 0
        self._streams = hasattr(os, "posix_fadvise")

    def write(self, data: Any) -> int:
        whole = memoryview(data).cast("B")
        written = 0
        try:
            while self.failure is None and written < len(whole):
                written += super().write(whole[written:])
        except OSError as error:
            self.failure = error
        self._cached += written
        if self._streams and self._cached > _BYTES_AT_ONCE and self.tell() > _MOST_CACHED:
            self._leave_cache()
        return len(whole)

    def readinto(self, buffer: Any) -> int:
        """Give zeros past the end, as HDF5 expects. h5py would leave it stray memory."""
        whole = memoryview(buffer).cast("B")
        filled = 0
        while count := super().readinto(whole[filled:]):
            filled += count
        whole[filled:] = bytes(len(whole) - filled)
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return 0

    def _leave_cache(self) -> None:
        start = time.monotonic()
        os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        self._streams = time.monotonic() - start < _PATIENCE
        self._cached = 0


@contextmanager
def create_hdf5(path: Path, **options: Any) -> Iterator[h5py.File]:
    """Stand in for ``h5py.File(path, "w")``, and raise OSError if any write failed."""
    with _Output(path) as output:
        try:
            with h5py.File(output, "w", **options) as file:
                yield file
        finally:
            if output.failure is not None:
                raise output.failure


def write_matrix(group: h5py.Group, name: str, matrix: NDArray[Any]) -> h5py.Dataset:
    """Write a matrix, which may be on disk, without holding it."""
    dataset = group.create_dataset(name, matrix.shape, matrix.dtype)
    for band in each_band(matrix):
        dataset.write_direct(np.ascontiguousarray(matrix[band]), dest_sel=band)
    return dataset
