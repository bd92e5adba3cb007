"""Opening files, with one-line errors, and writing them whole or not at all."""

import bz2
import csv
import gzip
import io
import json
import os
import shutil
import socket
import stat
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import psutil

from pymcp.messages import InputError

FilePath = str | os.PathLike[str]

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open}


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


@contextmanager
def reading(path: FilePath) -> Iterator[Path]:
    """Turn whatever goes wrong with a file into one line that names it."""
    try:
        file = Path(path).expanduser()
        if stat.S_ISFIFO(file.stat().st_mode):
            raise InputError("a pipe can't be read; save it as a file")
        yield file
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{path}: not UTF-8 or UTF-16 text, nor another known format; if it is a table, save "
            "it as UTF-8"
        ) from error
    except (OSError, EOFError, zlib.error, csv.Error, KeyError, ValueError, RuntimeError) as error:
        known = isinstance(error, OSError) and error.filename and error.strerror
        cause = known or f"truncated or damaged ({' '.join(str(error).split())})"
        raise InputError(f"{path}: {cause}") from error


def starts_with(path: Path, magic: bytes) -> bool:
    with open(path, "rb") as file:
        return file.read(len(magic)) == magic


def open_bytes(path: Path) -> Any:
    packed = (opener for magic, opener in _UNPACKERS.items() if starts_with(path, magic))
    return next(packed, open)(path, "rb")


def open_text(path: Path) -> IO[str]:
    stream = open_bytes(path)
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]))


def _is_stream(path: FilePath) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _system_error(error: BaseException | None) -> str | None:
    """Find why the system refused. Libraries wrap that, and fail again when they close the file."""
    while error is not None:
        if isinstance(error, OSError) and error.errno:
            return os.strerror(error.errno)
        error = error.__context__
    return None


@contextmanager
def _explaining_failure(path: FilePath) -> Iterator[None]:
    try:
        yield
    except (InputError, BrokenPipeError):
        raise
    except Exception as error:
        cause = _system_error(error)
        if cause is None and not isinstance(error, OSError):
            raise
        raise InputError(f"can't write {path}: {cause or error}") from error


@contextmanager
def _workspace(path: FilePath) -> Iterator[tuple[Path, Path]]:
    """Give the file's real place, and the same name in a new folder beside it."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if target.is_dir() or os.fspath(path).endswith((os.sep, "/")):
        raise InputError(f"can't write {path}: it is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"can't write {path}: the file is read-only")
    prefix = f".pymcp-partial-{socket.gethostname()}-"
    for left in target.parent.glob(f"{prefix}[0-9]*@*"):  # By runs that were killed.
        process = left.name.removeprefix(prefix).partition("@")[0]
        if process.isdigit() and not psutil.pid_exists(int(process)):
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{prefix}{os.getpid()}@", dir=target.parent) as new:
        yield target, Path(new, Path(path).name)


def check_writable(path: FilePath) -> None:
    """Fail now if `writing` would fail later."""
    if not _is_stream(path):
        with _explaining_failure(path), _workspace(path) as (_, draft):
            draft.touch()


@contextmanager
def writing(path: FilePath) -> Iterator[Path]:
    """Give a draft to write, which replaces the file only once it is complete."""
    with _explaining_failure(path):
        if _is_stream(path):
            yield Path(path)
            return
        with _workspace(path) as (target, draft):
            yield draft
            if target.exists():
                shutil.copymode(target, draft)  # A private file stays private.
            draft.replace(target)
