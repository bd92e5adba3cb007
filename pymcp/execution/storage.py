"""Where large arrays live: in memory, in memory that a node's ranks share, or on disk."""

import pickle
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp import machine
from pymcp.data.bands import DiskMap, is_on_disk, release
from pymcp.data.workspace import Workspace, working_in
from pymcp.execution.mapping import map_file, map_shared, size_of
from pymcp.execution.processes import Processes
from pymcp.messages import InputError, size_text

Result = TypeVar("Result")

# What importing and using each takes. They may not be loaded yet when a job is planned.
_LIBRARIES = {"numba": 90_000_000, "scipy.sparse": 20_000_000, "pandas": 50_000_000}
# The system's cache holds more than this as well as we could, and gives it up when it must.
_MOST_VALUES_IN_MEMORY = 5_000_000_000
# A tile's working arrays, and the pages of disk matrices that it holds.
BYTES_PER_THREAD = 80_000_000
_PAGES_PER_THREAD = 120_000_000  # More, where a tile goes through expression on disk.
_SMALL = 1 << 20  # Not worth a file.
_BYTES_BETWEEN_RELEASES = 32_000_000
_LARGEST_PAGE = 1 << 21  # The system maps a file in pieces of up to this size.


class Storage:
    """Hands out arrays, and puts on disk the matrices that the budget has no room for."""

    def __init__(self, processes: Processes, limit: int, threads: int) -> None:
        self.processes = processes
        self.threads = threads
        # Every rank must choose the same place for a matrix, so all take the tightest node's view.
        self.budget = min(processes.exchange(limit))
        self.reserved = self.planned = 0
        self.in_memory = self.in_values = self._most_in_memory = 0
        self.on_disk: list[weakref.ref[NDArray[Any]]] = []
        self._own_bytes = 0
        self._measure()

    def _measure(self) -> None:
        """Set `baseline` to what a node holds, or soon will, beside the arrays handed out here."""
        unloaded = sum(size for name, size in _LIBRARIES.items() if name not in sys.modules)
        self.release()
        self._own_bytes = max(self._own_bytes, machine.memory_in_use() - self.in_memory + unloaded)
        own = self._own_bytes + self.threads * BYTES_PER_THREAD
        self.baseline = max(self.processes.exchange(sum(self.processes.exchange_on_node(own))))

    def values_at_once(self) -> int:
        """Say how many values a thread may take of a file. It holds several copies of them."""
        n_threads = max(self.processes.exchange(self.threads * self.processes.node_size))
        affordable = (
            BYTES_PER_THREAD + max(self.budget - self.baseline, 0) // (3 * n_threads)
        ) // 60
        return min(affordable, 1 << 23)

    def spare_bytes(self) -> int:
        """Give what the plan leaves for a step between two stages."""
        return self.reserved + self.threads * BYTES_PER_THREAD // 2 + self.budget - self.planned

    def plan(self, working: int, matrices: list[int], values: int = 0) -> tuple[int, int]:
        """Set aside working memory, and give the bytes of memory and of disk that a job needs.

        ``matrices`` are the sizes of those that it holds at once, in the order of their making,
        and ``values`` that of what it makes of the expression. A job that can't run is refused
        here, before it starts.
        """
        if machine.memory_in_use() > self.budget // 8:
            machine.give_back_freed_memory()
        self._measure()
        counts = self.in_memory, self.in_values, self._most_in_memory
        held, held_values, most_held = np.max(self.processes.exchange(counts), axis=0).tolist()
        alive = [array for each in self.on_disk if (array := each()) is not None]
        spills = held_values + values > self._room_for_values()
        if alive or spills:
            working = max(working, self.threads * self.processes.node_size * _PAGES_PER_THREAD)
        self.reserved = working
        memory = self.baseline + held + working
        everything = size_text(memory + values + sum(matrices))
        if memory > self.budget:
            raise InputError(
                f"this job needs {everything} of memory, or {size_text(memory)} when it works from "
                f"disk, but `memory` is {size_text(self.budget)}; use fewer genes or `threads`"
            )
        disk = values if spills else 0
        for size in [values - disk, *matrices]:
            if memory + size <= self.budget:
                memory += size
            else:
                disk += size
        folder = tempfile.gettempdir()
        if disk and disk > (free := shutil.disk_usage(folder).free):
            raise InputError(
                f"this job needs {everything} of memory, or {size_text(disk)} of disk, but has "
                f"{size_text(self.budget)} of memory and {size_text(free)} in {folder}; use fewer "
                "genes, give `regulators`, or set TMPDIR to a larger disk"
            )
        self.planned = memory
        return max(memory, self.baseline + most_held), disk + sum(each.nbytes for each in alive)

    def array(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Give zeros in memory, one copy for each node."""
        # If any node has several ranks, all ranks of all nodes must join in the mapping.
        if self.processes.size == self.processes.n_nodes:
            return np.zeros(shape, dtype)
        return map_shared(self.processes, shape, dtype)

    def matrix(self, shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """Give zeros that are used a tile at a time, and so may be on disk."""
        return self._place(shape, dtype, self._fits(size_of(shape, dtype)), is_values=False)

    def values(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Give the same for expression, which leaves most of the memory to the network."""
        size = size_of(shape, dtype)
        wants_memory = (
            self.in_values + size <= self._room_for_values()
            or size > shutil.disk_usage(tempfile.gettempdir()).free
        )
        in_memory = size <= _SMALL or (wants_memory and self._fits(size))
        return self._place(shape, dtype, in_memory, is_values=True)

    def _fits(self, size: int) -> bool:
        return self.baseline + self.reserved + self.in_memory + size <= self.budget

    def _room_for_values(self) -> int:
        return min((self.budget - self.baseline) // 2, _MOST_VALUES_IN_MEMORY)

    def _place(
        self, shape: tuple[int, ...], dtype: DTypeLike, in_memory: bool, *, is_values: bool
    ) -> NDArray[Any]:
        if all(self.processes.exchange(in_memory)):
            array = self.array(shape, dtype)
            self._count(array.nbytes, is_values)
            weakref.finalize(array, self._count, -array.nbytes, is_values)
        else:
            array = map_file(self.processes, tempfile.gettempdir(), shape, dtype, DiskMap)
            self.on_disk = [each for each in self.on_disk if each() is not None]
            self.on_disk.append(weakref.ref(array))
        return array

    def release(self) -> None:
        """Give back the memory that the matrices on disk are holding."""
        release(*(matrix() for matrix in self.on_disk))

    @staticmethod
    def reads_between_releases(*matrices: NDArray[Any], bytes_each: int = _LARGEST_PAGE) -> int:
        """Say how many reads a tile that roams over these may make before it must `release`."""
        if not any(map(is_on_disk, matrices)):
            return sys.maxsize
        return max(1, _BYTES_BETWEEN_RELEASES // bytes_each)

    def once_per_node(self, make: Callable[[], Result]) -> Result:
        """Let each node's first rank make something, and give its other ranks the same arrays."""
        if self.processes.size == 1:
            return make()
        buffers: list[pickle.PickleBuffer] = []
        outline = b""
        if self.processes.node_rank == 0:
            with working_in(Workspace()):  # The other ranks don't join in.
                outline = pickle.dumps(make(), protocol=5, buffer_callback=buffers.append)
        sizes = [buffer.raw().nbytes for buffer in buffers]
        outline, sizes = self.processes.exchange_on_node((outline, sizes))[0]
        ends = np.cumsum([0, *(size + -size % 64 for size in sizes)])
        if len(set(self.processes.exchange(int(ends[-1])))) > 1:
            raise InputError("the nodes read different data; is the input the same file on each?")
        shared = self.array((int(ends[-1]),), np.uint8)
        parts = [shared[start : start + size] for start, size in zip(ends, sizes, strict=False)]
        for part, buffer in zip(parts, buffers, strict=False):
            part[:] = np.frombuffer(buffer.raw(), np.uint8)
        self.processes.exchange()
        result: Result = pickle.loads(outline, buffers=parts)
        return result

    def _count(self, size: int, is_values: bool) -> None:
        self.in_memory += size
        self.in_values += size * is_values
        self._most_in_memory = max(self._most_in_memory, self.in_memory)
