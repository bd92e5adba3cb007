"""Reading and filling R's vectors where they lie, through R's C interface.

reticulate copies every result twice, and its old versions can't pass a matrix to NumPy 2 at all.
Here R names a vector by its address. It never moves one, and keeps it while Python needs it.
"""

import ctypes
import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands, release, split

_TYPES = {10: np.int32, 13: np.int32, 14: np.float64, 24: np.uint8}  # Logical to raw, by SEXPTYPE.
_NA_INTEGER = -(1 << 31)
_SIDE = 256  # Of the squares in which a matrix is turned, so that they stay in the cache.


@cache
def _r_library() -> ctypes.CDLL:
    """These three functions neither allocate nor raise R's errors, which would skip Python."""
    library = ctypes.CDLL("R" if sys.platform == "win32" else None)
    results = {
        "TYPEOF": ctypes.c_int,
        "XLENGTH": ctypes.c_ssize_t,
        "DATAPTR_OR_NULL": ctypes.c_void_p,
    }
    for name, result in results.items():
        function = getattr(library, name)
        function.argtypes, function.restype = [ctypes.c_void_p], result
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


def fill(vector: NDArray[Any], values: NDArray[Any]) -> None:
    """Write an array, which may be on disk, in R's column-major order."""
    target = vector.reshape(values.shape, order="F")
    if values.ndim == 1:
        parts = split(len(values), 1 << 24)
    elif values.flags.f_contiguous:
        target, values = target.T, values.T
        parts = bands(values.shape, 1 << 22)
    else:
        for rows in split(values.shape[0], _SIDE):
            for columns in split(values.shape[1], _SIDE):
                target[rows, columns] = values[rows, columns]
            release(values)
        return
    for part in parts:
        target[part] = values[part]
        release(values)
