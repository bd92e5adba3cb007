"""Reading and filling R's vectors where they lie, through R's C interface.

reticulate copies every result twice, and its old versions can't pass a matrix to NumPy 2 at all.
Here R names a vector by its address. It never moves one, and keeps it while Python needs it.
"""

import ctypes
import mmap
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands, release, split
from pymcp.machine import allowed_cores

_TYPES = {10: np.int32, 13: np.int32, 14: np.float64, 24: np.uint8}  # Logical to raw, by SEXPTYPE.
_KINDS = {"integer": 13, "double": 14, "raw": 24}
_WORTH_THREADS, _MOST_THREADS = 1 << 25, 4  # Bytes; and what it takes to keep the memory busy.
_MARGIN = 1 << 26
_NA_INTEGER = -(1 << 31)
_SIDE = 256  # Of the squares in which a matrix is turned, so that they stay in the cache.


@cache
def _r_library() -> ctypes.CDLL:
    library = ctypes.CDLL("R" if sys.platform == "win32" else None)
    pointer, size, number = ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int
    signatures: dict[str, list[Any]] = {
        "TYPEOF": [number, pointer],
        "XLENGTH": [size, pointer],
        "DATAPTR_OR_NULL": [pointer, pointer],
        "Rf_allocVector": [pointer, number, size],
        "SET_VECTOR_ELT": [pointer, pointer, size, pointer],
    }
    if sys.platform == "linux":
        signatures["madvise"] = [number, pointer, size, number]
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def view(address: str) -> NDArray[Any] | None:
    """Give a vector's values, or None if R holds only a rule for them, as it does for ``1:n``."""
    library, vector = _r_library(), int(address, 16)
    dtype, length = np.dtype(_TYPES[library.TYPEOF(vector)]), library.XLENGTH(vector)
    if not length:
        return np.empty(0, dtype)
    if (start := library.DATAPTR_OR_NULL(vector)) is None:
        return None
    return np.frombuffer((ctypes.c_char * (length * dtype.itemsize)).from_address(start), dtype)


def converted(values: NDArray[Any], dtype: str, *, may_share: bool) -> NDArray[Any]:
    """Give R's values in a type: as a copy, or read-only where they need none and may be shared."""
    if may_share and values.dtype == dtype:
        values.flags.writeable = False
        return values
    with np.errstate(all="ignore"):  # What isn't finite is refused later, by name.
        copy = values.astype(dtype)
    if values.dtype.kind == "i" and copy.dtype.kind == "f" and values.min(initial=0) == _NA_INTEGER:
        copy[values == _NA_INTEGER] = np.nan
    return copy


def allocate(holder: str, kind: str, length: float) -> None:
    """Put a large new vector in R's list, where that is safe: an error of R's would skip Python.

    R's own would first be filled with zeros, on small pages, which takes as long as many a job.
    """
    size = int(length) * np.dtype(_TYPES[_KINDS[kind]]).itemsize
    if sys.platform != "linux" or size < _WORTH_THREADS:
        return
    np.empty(size + _MARGIN, np.uint8)  # If the system refuses this much, Python hears of it first.
    library = _r_library()
    vector = library.Rf_allocVector(_KINDS[kind], int(length))
    library.SET_VECTOR_ELT(int(holder, 16), 0, vector)
    start = library.DATAPTR_OR_NULL(vector)
    library.madvise(start + -start % mmap.PAGESIZE, size - mmap.PAGESIZE, mmap.MADV_HUGEPAGE)


def fill(vector: NDArray[Any], values: NDArray[Any]) -> None:
    """Write an array, which may be on disk, in R's column-major order."""
    target = vector.reshape(values.shape, order="F")
    if values.ndim > 1 and values.flags.f_contiguous:
        target, values = target.T, values.T
    is_turned = values.ndim > 1 and not target.flags.c_contiguous

    def copy(rows: slice) -> None:
        if is_turned:
            for columns in split(values.shape[1], _SIDE):
                target[rows, columns] = values[rows, columns]
        else:
            target[rows] = values[rows]
        release(values)

    parts = split(len(values), _SIDE) if is_turned else bands((*values.shape, 1), 1 << 22)
    if vector.nbytes < _WORTH_THREADS:
        list(map(copy, parts))
        return
    with ThreadPoolExecutor(min(len(allowed_cores()), _MOST_THREADS)) as pool:
        list(pool.map(copy, parts))
