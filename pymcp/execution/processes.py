"""The processes that share a run: this one alone, or the ranks of an MPI communicator."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.workspace import Nodes
from pymcp.messages import InputError

# What each launcher calls the number of ranks and this one's rank.
_LAUNCHERS = (
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("PMI_SIZE", "PMI_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
)


def launched_as() -> tuple[int, int]:
    """Give the number of ranks that a launcher started, and this process's rank."""
    for size, rank in _LAUNCHERS:
        # An interactive shell is one task, however many its SLURM step has.
        if size in os.environ and not (size.startswith("SLURM") and "SLURM_PTY_PORT" in os.environ):
            return int(os.environ[size]), int(os.environ.get(rank, 0))
    return 1, 0


def world() -> Any:
    """Give MPI's world, having checked that it is the one that the launcher started."""
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            "`mpi` needs mpi4py and an MPI library: install pymcp's 'mpi' extra, and your "
            f"cluster's MPI or the mpich package ({str(error).splitlines()[0]})"
        ) from error
    started = launched_as()[0]
    if MPI.COMM_WORLD.size == 1 < started:
        raise InputError(
            f"the launcher started {started} ranks, but they can't see each other: it doesn't "
            f"match mpi4py's library, {MPI.get_vendor()[0]}; use that library's mpiexec"
        )
    return MPI.COMM_WORLD


class Processes:
    """One process, and the interface that `MpiProcesses` gives to several."""

    rank = node_rank = 0
    size = node_size = n_nodes = 1
    node_of: Sequence[int] = (0,)  # For each rank.

    @property
    def log_level(self) -> int:
        """Only the first rank speaks."""
        return logging.CRITICAL if self.rank else logging.NOTSET

    def exchange(self, value: Any = None) -> list[Any]:
        """Wait for every rank, and give each one's value."""
        return [value]

    def exchange_on_node(self, value: Any) -> list[Any]:
        """Wait for every rank, and give the values of those on this node."""
        return [value]

    def deal(self, n_items: int, nodes: Nodes) -> NDArray[np.int64]:
        """Give each item a rank: all take turns, or those on the node that is named for it."""
        ranks = np.arange(n_items) % self.size
        for node in range(0 if nodes is None else self.n_nodes):
            own = np.flatnonzero(nodes == node)
            ranks[own] = np.resize(np.flatnonzero(np.equal(self.node_of, node)), len(own))
        return ranks

    def spread(self, matrix: Any, tiles: Sequence[Any], ranks: Any, after_each: Any) -> None:
        """Copy ``matrix[tiles[i]]``, which ``ranks[i]`` computed, to the other nodes."""

    def trade(self, parcels: list[Any]) -> list[Any]:
        """Let each node's first rank send a parcel to every node, and give it those for its own."""
        return parcels

    def has_failed_elsewhere(self) -> bool:
        return False

    def close(self, error: BaseException | None) -> None:
        """End the run, on every rank if it failed on this one."""


class MpiProcesses(Processes):
    """Ranks that all run the same code.

    Every wait begins in `exchange`. So a rank that fails has only to join one more exchange,
    with its error, to meet the others wherever they are and end them too.
    """

    def __init__(self, comm: Any) -> None:
        from mpi4py import MPI
        from mpi4py.util import pkl5

        self.comm = pkl5.Intracomm(comm.Dup())  # This kind sends objects above 2³¹ bytes too.
        self.rank, self.size = comm.rank, comm.size
        node = self.comm.Split_type(MPI.COMM_TYPE_SHARED, key=self.rank)
        self.node_rank, self.node_size = node.rank, node.size
        self.leaders = self.comm.Split(0 if node.rank == 0 else MPI.UNDEFINED, self.rank)
        self.node_of = self.comm.allgather(node.bcast(self.leaders.rank if node.rank == 0 else 0))
        self.n_nodes = max(self.node_of) + 1
        self.failed = False
        node.Free()

    def _meet(self, value: Any, failure: str | None) -> list[Any]:
        others = [rank for rank in range(self.size) if rank != self.rank]
        alarms = [self.comm.Isend(b"!", rank) for rank in others if failure is not None]
        arrival = self.comm.Ibarrier()
        while not arrival.Test():  # MPI's own wait spins, on a core that other ranks could use.
            time.sleep(2e-4)
        answers = list(self.comm.allgather((value, failure)))
        for rank in others:
            if answers[rank][1] is not None:
                self.comm.Recv(bytearray(1), rank)
        for alarm in alarms:
            alarm.Wait()
        return answers

    def has_failed_elsewhere(self) -> bool:
        return bool(self.comm.Iprobe())

    def exchange(self, value: Any = None) -> list[Any]:
        answers = self._meet(value, None)
        for rank, (_, failure) in enumerate(answers):
            if failure is not None:
                self.failed = True
                raise InputError(f"rank {rank}: {failure}")
        return [answer for answer, _ in answers]

    def exchange_on_node(self, value: Any) -> list[Any]:
        nodes = zip(self.exchange(value), self.node_of, strict=True)
        return [answer for answer, node in nodes if node == self.node_of[self.rank]]

    def trade(self, parcels: list[Any]) -> list[Any]:
        self.exchange()
        return list(self.leaders.alltoall(parcels)) if self.node_rank == 0 else []

    def spread(self, matrix: Any, tiles: Sequence[Any], ranks: Any, after_each: Any) -> None:
        if self.n_nodes == 1:
            return
        # A tile at a time keeps every message far below MPI's limit of 2³¹ elements.
        for index, tile in enumerate(tiles if self.node_rank == 0 else ()):
            block, owner = np.ascontiguousarray(matrix[tile]), self.node_of[ranks[index]]
            self.leaders.Bcast(block.view(np.uint8), root=owner)
            if owner != self.leaders.rank:
                matrix[tile] = block
            after_each()
        self.exchange()

    def close(self, error: BaseException | None) -> None:
        try:
            if error is None:
                self.exchange()
            elif not self.failed:
                self._meet(None, str(error) if isinstance(error, InputError) else repr(error))
        finally:
            self.comm.Free()
            if self.node_rank == 0:
                self.leaders.Free()


@contextmanager
def joined(comm: Any) -> Iterator[Processes]:
    """Work with the ranks of a communicator, if there is one. An error on any ends them all."""
    processes = Processes() if comm is None else MpiProcesses(comm)
    try:
        yield processes
    except BaseException as error:
        processes.close(error)
        raise
    processes.close(None)
