"""The tile loop."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from itertools import count
from threading import Event
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp import machine
from pymcp.data.tiles import Bundle, Tile
from pymcp.data.workspace import Nodes, Workspace, working_in
from pymcp.execution.blas import single_threaded_blas
from pymcp.execution.checkpoint import Checkpoint
from pymcp.execution.processes import Processes, joined
from pymcp.execution.progress import Progress
from pymcp.execution.storage import Storage
from pymcp.execution.threads import choose_threads
from pymcp.messages import at_least, lowest_level
from pymcp.settings.running import Resources

if TYPE_CHECKING:
    from pymcp.gpu.runtime import Gpu

Item = TypeVar("Item")
Result = TypeVar("Result")

_GOLDEN_RATIO = 0.6180339887498949


class Runner(Workspace):
    """Hands tiles to threads. Under MPI, every rank makes the same calls in the same order."""

    def __init__(self, processes: Processes, resources: Resources) -> None:
        self.processes = processes
        self.node = processes.node_of[processes.rank]
        self.n_nodes = processes.n_nodes
        self.resources = resources
        limit = machine.memory_limit()
        self.threads = choose_threads(processes, resources.threads, limit)
        self.storage = Storage(processes, limit, self.threads)
        self.values_at_once = self.storage.values_at_once()
        self.checkpoint: Checkpoint | None = None
        self.gpu: Gpu | None = None
        if resources.device == "cuda":
            self.gpu = import_module("pymcp.gpu.runtime").Gpu(processes.node_rank)
        self._lap_start = time.monotonic()
        self._stages = 0
        self._was_interrupted = False
        self._counters = self.storage.array((2, 1), np.int64)
        self._pool = ThreadPoolExecutor(
            self.threads, "pymcp", lowest_level.set, (lowest_level.get(),)
        )

    def close(self) -> None:
        """Leave no thread behind for a fork, unless that means waiting for an unwanted tile."""
        self._pool.shutdown(wait=not self._was_interrupted)

    def lap(self) -> float:
        """Give the seconds since the run began, or since the last call."""
        earlier, self._lap_start = self._lap_start, time.monotonic()
        return self._lap_start - earlier

    def keep_in(self, checkpoint: Checkpoint) -> None:
        """Save the tiles of the job that starts now."""
        self.checkpoint = checkpoint
        self._stages = 0

    def values(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        return self.storage.values(shape, dtype)

    def fill(
        self,
        stage: str,
        matrix: NDArray[Any] | Bundle,
        tiles: Sequence[Tile],
        compute: Callable[[Tile], NDArray[Any]],
        nodes: Nodes = None,
        costs: Sequence[int] | None = None,
    ) -> None:
        """Compute a matrix's tiles, each once among all ranks, and keep them in the checkpoint."""
        self._stages += 1
        self.processes.exchange()  # No rank may still be reading what is about to change.
        # Dealt out in order of cost, they give all nodes equal shares.
        order = np.argsort(costs or [tile.size(matrix.shape) for tile in tiles], kind="stable")
        tiles = [tiles[index] for index in order]
        ranks = self.processes.deal(len(tiles), None if nodes is None else nodes[order])

        def work(index: int) -> None:
            tile = tiles[index]
            if self.checkpoint is None:
                matrix[tile] = compute(tile)
            else:
                matrix[tile] = self.checkpoint.load_or_compute(
                    self._stages, tile, matrix[tile], lambda: compute(tile)
                )

        self._loop(stage, self._of_this_node(ranks), work, is_brief=False)
        self.processes.exchange()
        self.processes.spread(matrix, tiles, ranks, self.storage.release)

    def update(
        self,
        stage: str,
        items: Sequence[Item],
        work: Callable[[Item], Any],
        *,
        serial: bool = False,
    ) -> None:
        """Change shared arrays in place, once on each node: for work cheaper than sending it."""
        own = () if serial and self.processes.node_rank else items
        self.processes.exchange()
        self._loop(stage, own, work, serial=serial, is_alone=serial, is_brief=not serial)
        self.processes.exchange()

    def collect(
        self,
        stage: str,
        items: Sequence[Item],
        compute: Callable[[Item], Result],
        nodes: Nodes = None,
    ) -> list[Result]:
        """Compute a small result for each item, and give all of them to every rank."""
        own = self._of_this_node(self.processes.deal(len(items), nodes))
        done = self._loop(stage, own, lambda index: compute(items[index]))
        shares = self.processes.exchange({own[place]: result for place, result in done.items()})
        results = {index: result for share in shares for index, result in share.items()}
        return [results[index] for index in range(len(items))]

    def of_each_node(self, value: Result) -> list[Result]:
        values = self.processes.exchange(value)
        return [values[self.processes.node_of.index(node)] for node in range(self.n_nodes)]

    def trade(
        self,
        wanted: Sequence[Item],
        make: Callable[[Item], Result],
        take: Callable[[Item, list[Result]], Any],
    ) -> None:
        leads = self.processes.node_rank == 0
        made = self._loop("Trading", wanted if leads else (), make, is_alone=True)
        received = self.processes.trade([made[place] for place in sorted(made)])
        if leads:
            take(wanted[self.node], received)
            self.storage.release()
        self.processes.exchange()

    def write_parts(
        self,
        stage: str,
        items: Sequence[Item],
        write: Callable[[Item], Result],
        parts: Sequence[tuple[NDArray[Any], Sequence[Any]]],
        nodes: Nodes = None,
    ) -> list[Result]:
        """Let each item be written once among all ranks, and copy its parts to the other nodes."""
        results = self.collect(stage, items, write, nodes)
        ranks = self.processes.deal(len(items), nodes)
        for array, indexes in parts:
            self.processes.spread(array, indexes, ranks, self.storage.release)
        return results

    def _of_this_node(self, ranks: NDArray[np.int64]) -> list[int]:
        return np.flatnonzero(np.take(self.processes.node_of, ranks) == self.node).tolist()

    def _turns(self, *, is_alone: bool) -> Callable[[], int]:
        """Count off a loop's items among the threads of all ranks on the node.

        So a slow core holds no other up.
        """
        if is_alone or self.processes.node_size == 1:
            return count().__next__
        from pymcp.kernels.turns import take_turn

        # An exchange follows every loop, so nobody is using the other counter.
        self._counters = self._counters[::-1]
        self._counters[1] = 0
        return partial(take_turn, self._counters[0])

    def _loop(
        self,
        stage: str,
        items: Sequence[Item],
        work: Callable[[Item], Result],
        *,
        serial: bool = False,
        is_alone: bool = False,
        is_brief: bool = True,
    ) -> dict[int, Result]:
        """Give, by their places, the results of those items that this rank took."""
        results: dict[int, Result] = {}
        # Mixing large and small tiles makes the share done a fair guide to the time left.
        order = sorted(
            range(len(items)), key=lambda i: i if serial else -(i + 1) * _GOLDEN_RATIO % 1
        )
        next_turn, stop = self._turns(is_alone=is_alone), Event()
        n_ranks = 1 if is_alone else self.processes.node_size

        def take_tiles() -> None:
            while not stop.is_set() and (turn := next_turn()) < len(order):
                results[order[turn]] = work(items[order[turn]])
                self.storage.release()

        n_threads = 1 if serial else min(self.threads, len(items))
        try:
            with Progress(stage, len(items), self.resources) as progress:
                if is_brief and len(items) == 1:  # Waking a thread would take longer.
                    with working_in(Workspace()):  # As in the threads: an item is no run.
                        take_tiles()
                    return results
                # This thread only waits, so it answers Ctrl-C at once, however long a tile takes.
                busy = {self._pool.submit(take_tiles) for _ in range(n_threads)}
                while busy:
                    finished, busy = wait(busy, 0.1, "FIRST_EXCEPTION")
                    for future in finished:
                        future.result()
                    progress.report(min(len(results) * n_ranks, len(items)))
                    if self.processes.has_failed_elsewhere():
                        stop.set()  # The exchange that follows every loop raises the error.
        except BaseException:
            stop.set()
            self._was_interrupted = True
            raise
        return results


@contextmanager
def running(resources: Resources) -> Iterator[Runner]:
    """Start a run, which ends on every rank if it fails on one."""
    with (
        joined(resources.comm) as processes,
        at_least(max(processes.log_level, 0 if resources.verbose else logging.WARNING)),
        machine.within(resources.memory),
        single_threaded_blas(),
        closing(Runner(processes, resources)) as runner,
        working_in(runner),
    ):
        yield runner
