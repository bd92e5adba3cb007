"""Arrays in files that a node's ranks all map. The files have no name, so a kill leaves nothing."""

import math
import mmap
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.execution.processes import Processes
from pymcp.messages import InputError, size_text

_SHARED_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else tempfile.gettempdir()
_HUGE_PAGE, _MADV_COLLAPSE = 1 << 21, 25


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


def _on_huge_pages(processes: Processes, descriptor: int, size: int) -> tuple[mmap.mmap, int]:
    """Map a file from its second huge page on, and give that place in the mapping.

    Linux gives NumPy's own arrays huge pages, but shared memory only on this request. With small
    ones, making, mapping and freeing them takes a tenth of a large job's time.
    """
    # Addresses must agree with file offsets, and a second mapping lands where the first was.
    with mmap.mmap(descriptor, size + _HUGE_PAGE) as trial:
        skipped = np.frombuffer(trial, np.uint8).ctypes.data % _HUGE_PAGE
    memory = mmap.mmap(descriptor, size + _HUGE_PAGE, offset=skipped)
    pages = range(_HUGE_PAGE - skipped, size - skipped + 1, _HUGE_PAGE)
    for some in (pages[processes.node_rank :: processes.node_size], pages):
        with suppress(OSError):  # Before Linux 6.1, or with no huge page free.
            for start in some:
                memory[start]  # A huge page must start from a small one, which reading makes.
                memory.madvise(_MADV_COLLAPSE, start, _HUGE_PAGE)
        processes.exchange()
    return memory, pages.start


def map_shared(processes: Processes, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Give zeros in shared memory."""
    size = size_of(shape, dtype)
    # Containers often allow little there; the system caches any other file nearly as well.
    if not all(processes.exchange(size + 2 * _HUGE_PAGE < shutil.disk_usage(_SHARED_MEMORY).free)):
        return map_file(processes, tempfile.gettempdir(), shape, dtype, mmap.mmap)
    if size < 4 * _HUGE_PAGE or sys.platform != "linux":
        return map_file(processes, _SHARED_MEMORY, shape, dtype, mmap.mmap)
    with _nameless_file(processes, _SHARED_MEMORY, size + 2 * _HUGE_PAGE) as descriptor:
        memory, start = _on_huge_pages(processes, descriptor, size)
    return np.ndarray(shape, dtype, memory, start)
