"""Arrays in files that a node's ranks all map. The files have no name, so a kill leaves nothing."""

import math
import mmap
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.execution.processes import Processes
from pymcp.messages import InputError, size_text

_SHARED_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else tempfile.gettempdir()


def size_of(shape: tuple[int, ...], dtype: DTypeLike) -> int:
    return math.prod(shape) * np.dtype(dtype).itemsize


@contextmanager
def _nameless_file(processes: Processes, folder: str, size: int) -> Iterator[int]:
    with (
        tempfile.NamedTemporaryFile(dir=folder)
        if processes.node_rank == 0
        else nullcontext() as made
    ):
        name = processes.exchange_on_node(made and made.name)[0]
        # Windows opens a temporary file again only for those who call it temporary too.
        flags = os.O_RDWR | getattr(os, "O_TEMPORARY", 0)
        descriptor = os.dup(made.fileno()) if made else os.open(name, flags)
        processes.exchange()
    try:
        os.ftruncate(descriptor, size)
        yield descriptor
        if processes.node_rank == 0 and hasattr(os, "posix_fallocate"):
            os.posix_fallocate(descriptor, 0, size)  # Else running out of room is a crash, later.
    except OSError as error:
        raise InputError(f"no room for {size_text(size)} in {folder}: {error}") from error
    finally:
        os.close(descriptor)
    processes.exchange()


def map_file(
    processes: Processes,
    folder: str,
    shape: tuple[int, ...],
    dtype: DTypeLike,
    kind: type[mmap.mmap],
) -> NDArray[Any]:
    """Give zeros in a folder."""
    size = max(size_of(shape, dtype), 1)
    with _nameless_file(processes, folder, size) as descriptor:
        memory = kind(descriptor, size)
    return np.ndarray(shape, dtype, memory)


def map_shared(processes: Processes, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Give zeros in shared memory."""
    # Containers often allow little there; the system caches any other file nearly as well.
    fits = all(processes.exchange(size_of(shape, dtype) < shutil.disk_usage(_SHARED_MEMORY).free))
    folder = _SHARED_MEMORY if fits else tempfile.gettempdir()
    return map_file(processes, folder, shape, dtype, mmap.mmap)
