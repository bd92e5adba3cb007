"""The one place that imports CUDA: choosing a GPU, launching kernels, keeping data on it."""

import mmap
import threading
import types
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numpy as np
from numba import cuda as cuda
from numpy.typing import NDArray

from pymcp.messages import InputError, ignoring_warnings

Function = TypeVar("Function", bound=Callable[..., Any])

SIDE = 2048  # The most genes along a tile of pairs.
BLOCK = 32, 4  # A warp lies along the first axis, which is the last of every array that it reads.


def gpu_kernel(function: Function) -> Any:
    return cuda.jit(function)


def device_function(function: Function) -> Function:
    return cast(Function, cuda.jit(device=True)(function))


def shared_with_cpu(helper: Any) -> Any:
    """Compile one of the CPU's helpers, and those that it calls, for the GPU."""
    function = helper.py_func
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if hasattr(names.get(name), "py_func"):
            names[name] = shared_with_cpu(names[name])
    return device_function(types.FunctionType(function.__code__, names))


@gpu_kernel
def clear(matrix: Any) -> None:
    column, row = cuda.grid(2)
    if row < matrix.shape[0] and column < matrix.shape[1]:
        matrix[row, column] = 0


class Gpu:
    def __init__(self, rank_on_node: int) -> None:
        if not cuda.is_available():
            raise InputError(
                "`device=\"cuda\"` needs an NVIDIA GPU with its driver, and pymcp's 'cuda' extra, "
                "but no usable GPU was found"
            )
        # A scheduler that shows each rank only its own GPU makes this 0 for all.
        self.index = rank_on_node % len(cuda.gpus)
        self._lock = threading.Lock()
        self._copies: list[tuple[Any, Any]] | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Take the GPU for one tile, while other threads prepare or store theirs."""
        # Small tiles needn't fill the GPU.
        with self._lock, cuda.gpus[self.index], ignoring_warnings(message=".*Grid size"):
            try:
                yield
                cuda.synchronize()  # So that a kernel's time and errors fall to its own stage.
            except Exception as error:
                if "CUDA_ERROR" not in str(error):  # The driver's errors have no public class.
                    raise
                raise InputError(f"the GPU failed: {error}") from error

    @contextmanager
    def keeping_copies(self) -> Iterator[None]:
        """Let stages hand matrices on within the GPU. Nothing may change them on the host."""
        self._copies = []
        try:
            yield
        finally:
            self._copies = None

    def keep_copy(self, matrix: Any, on_gpu: Any) -> None:
        if self._copies is not None:
            self._copies.append((matrix, on_gpu))

    def copy_of(self, matrix: Any) -> Any:
        """Give a matrix on the GPU, sending it unless an earlier stage has left it there."""
        kept = [on_gpu for each, on_gpu in self._copies or () if each is matrix]
        return kept[0] if kept else self.upload(matrix)

    def download(self, on_gpu: Any, out: Any = None) -> Any:
        """Copy to the host. Call this outside `in_use`."""
        out = np.empty(on_gpu.shape, on_gpu.dtype) if out is None else out
        # New memory costs more than the copy, and here all threads can pay for it at once.
        out.reshape(-1)[:: mmap.PAGESIZE // out.itemsize] = 0
        with self.in_use():
            on_gpu.copy_to_host(out)
        return out

    @staticmethod
    def spare_bytes() -> float:
        """Give what may be kept, leaving half of the memory for the tile in hand."""
        free, total = cuda.current_context().get_memory_info()
        return float(free if np.isinf(total) else free - total / 2)

    @staticmethod
    def upload(array: Any) -> Any:
        # CUDA has no empty arrays.
        filled = array if array.size else np.zeros((1, *array.shape[1:]), array.dtype)
        return cuda.to_device(np.ascontiguousarray(filled))

    @staticmethod
    def empty(shape: tuple[int, ...], dtype: Any) -> Any:
        return cuda.device_array(shape, dtype)

    def zeros(self, shape: tuple[int, int], dtype: Any) -> Any:
        matrix = self.empty(shape, dtype)
        self.launch(clear, shape[::-1], matrix)
        return matrix

    @staticmethod
    def launch(kernel: Any, threads: tuple[int, int], *arguments: Any) -> None:
        """Run a kernel with at least so many threads along each axis."""
        kernel[tuple(-(-count // size) for count, size in zip(threads, BLOCK, strict=True)), BLOCK](
            *arguments
        )


class PairTiles:
    """Computes tiles of sources × genes."""

    gpu: Gpu
    shape: tuple[int, int]

    def on_gpu(self, sources: NDArray[np.int64], targets: slice) -> Any:
        """Give a tile that is still on the GPU, which must be `in_use`."""
        raise NotImplementedError

    def __call__(self, sources: NDArray[np.int64], targets: slice) -> Any:
        with self.gpu.in_use():
            tile = self.on_gpu(sources, targets)
        return self.gpu.download(tile)


class Kept:
    """A stage's data on the GPU. What there is no room to keep is made again for each tile."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.items: dict[Hashable, Any] = {}

    def get(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key in self.items:
            return self.items[key]
        item = make()
        if self.gpu.spare_bytes() > 0:
            self.items[key] = item
        return item
