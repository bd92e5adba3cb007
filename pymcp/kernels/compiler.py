"""The two decorators that compile kernels, and the notice that compiling has begun."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, whose atomic updates would make
# threads that share an array wait for each other.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_SOURCE_DIGEST = hashlib.sha256(_SOURCES + repr(numba.config.BOUNDSCHECK).encode()).hexdigest()[:10]


@cache
def _explain_pause() -> None:
    logging.getLogger("pymcp").info(
        "Compiling kernels for this processor: a few seconds, on first use only"
    )


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _explain_pause()


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all of its compiler and SciPy's BLAS, which takes longer than
        # a small job. Code that is already compiled needs neither.
        compiled = None
        with self._guard_against_spurious_io_errors():
            compiled = self._load_overload(sig, target_context)
        if compiled is None:
            _explain_pause()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk only means compiling again next time.
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its code on disk where that is possible."""
    # numba names its cache after the function and notices changes to that function's file
    # only. With the digest, a change to a helper in another file counts too.
    function.__qualname__ += f"_{_SOURCE_DIGEST}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:  # No cache folder is writable.
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, for inlining into them."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))
