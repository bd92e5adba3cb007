"""The two decorators that compile kernels, and the notice that compiling has begun."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, whose atomic updates would make
# threads that share an array wait for each other.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_SOURCE_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:10]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its code on disk where that is possible."""
    # numba names its cache after the function and notices changes to that function's file
    # only. With the digest, a change to a helper in another file counts too.
    function.__qualname__ += f"_{_SOURCE_DIGEST}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, for inlining into them."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):
    """Explains the pause of a first run, once."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.given = True
            logging.getLogger("pymcp").info(
                "Compiling kernels for this processor: a few seconds, on first use only"
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
