"""The two decorators that compile kernels."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from pymcp.kernels.caching import keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, whose atomic updates would make
# threads that share an array wait for each other.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_SOURCE_DIGEST = hashlib.sha256(_SOURCES + repr(numba.config.BOUNDSCHECK).encode()).hexdigest()[:10]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its code on disk where that is possible."""
    # numba names its cache after the function and notices changes to that function's file
    # only. With the digest, a change to a helper in another file counts too.
    function.__qualname__ += f"_{_SOURCE_DIGEST}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, for inlining into them."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))
