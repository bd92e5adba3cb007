"""Keeping compiled kernels on disk, and the notice that compiling has begun.

This rests on numba's private classes, which is why pyproject.toml bounds its version. With the
public ``cache=True``, a damaged file or a full disk breaks the run, and start-up is slower
(benchmarks/start_up.py).
"""

import logging
import pickle
import zlib
from contextlib import suppress
from functools import cache
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache
from numba.core.serialize import dumps


@cache
def _explain_pause() -> None:
    logging.getLogger("pymcp").info(
        "Compiling kernels for this processor: up to half a minute, on first use only"
    )


def _checksum(code: bytes, generator: Any) -> int:
    """Cover the processor too: unlike nodes that share a folder can take the same file name."""
    return zlib.crc32(code + repr(generator.magic_tuple()).encode())


class _CheckedCode(CompileResultCacheImpl):
    """Damaged machine code would crash, or give wrong numbers."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        code = dumps(super().reduce(compiled))
        return _checksum(code, compiled.codegen), code

    def rebuild(self, target_context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, code = stored
        if checksum != _checksum(code, target_context.codegen()):
            raise ValueError("damaged code")
        return super().rebuild(target_context, pickle.loads(code))


class _Cache(FunctionCache):
    _impl_class = _CheckedCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba would first import all of its compiler and SciPy's BLAS, which takes as long
            # as a small job. Our compiled code needs neither, and other code imports them itself.
            compiled = self._load_overload(sig, target_context)
            if compiled is not None and compiled.signature.args != tuple(sig):
                raise ValueError("code for other types")  # Two processes saved at once.
        except Exception:  # Unpickling a damaged file can raise anything.
            compiled = None
            with suppress(OSError):
                self.flush()
        if compiled is None:
            _explain_pause()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # A full or read-only disk only means compiling again next time.
            super().save_overload(sig, data)


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _explain_pause()


def keep_on_disk(dispatcher: Any) -> None:
    try:
        dispatcher._cache = _Cache(dispatcher.py_func)
    except RuntimeError:  # No cache folder is writable.
        dispatcher._cache = _NoCache()
