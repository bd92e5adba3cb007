"""Where passes over expression run, and where their results go.

Outside a run, that is this thread and its memory. Within one, it is the run's threads, ranks and
scratch disk, so that reading and preparing need not know how large the data is.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.machine import check_room

Item = TypeVar("Item")
Result = TypeVar("Result")
Nodes = NDArray[np.int64] | None  # For each item, the node that must do it; else any may.

_WORTH_A_CHECK = 1 << 24  # Bytes. Asking the system takes longer than filling a smaller array.


class Workspace:
    values_at_once = 1 << 22  # What a thread may hold of a matrix, with a few copies.
    node = 0  # This one's number.
    n_nodes = 1

    def values(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Give zeros, which only `update` and `write_parts` may write to."""
        if (size := math.prod(shape) * np.dtype(dtype).itemsize) > _WORTH_A_CHECK:
            check_room(size, "this expression")
        return np.zeros(shape, dtype)

    def collect(
        self,
        stage: str,
        items: Sequence[Item],
        compute: Callable[[Item], Result],
        nodes: Nodes = None,
    ) -> list[Result]:
        return [compute(item) for item in items]

    def of_each_node(self, value: Result) -> list[Result]:
        """Give every node's value of something on which its ranks agree."""
        return [value]

    def trade(
        self,
        wanted: Sequence[Item],
        make: Callable[[Item], Result],
        take: Callable[[Item, list[Result]], Any],
    ) -> None:
        """Let each node make its part of what every node wants, and take all parts of its own."""
        take(wanted[0], [make(wanted[0])])

    def update(
        self,
        stage: str,
        items: Sequence[Item],
        work: Callable[[Item], Any],
        *,
        serial: bool = False,
    ) -> None:
        for item in items:
            work(item)

    def write_parts(
        self,
        stage: str,
        items: Sequence[Item],
        write: Callable[[Item], Result],
        parts: Sequence[tuple[NDArray[Any], Sequence[Any]]],
        nodes: Nodes = None,
    ) -> list[Result]:
        """Like `collect`, where item i also writes the i-th listed part of each of some arrays."""
        return self.collect(stage, items, write)


_current: ContextVar[Workspace] = ContextVar("workspace", default=Workspace())  # noqa: B039


def workspace() -> Workspace:
    return _current.get()


@contextmanager
def working_in(chosen: Workspace) -> Iterator[None]:
    earlier = _current.set(chosen)
    try:
        yield
    finally:
        _current.reset(earlier)
