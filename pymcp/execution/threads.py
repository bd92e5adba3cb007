"""How many threads a process starts."""

import os

from pymcp import machine
from pymcp.execution.processes import Processes
from pymcp.execution.storage import BYTES_PER_THREAD
from pymcp.messages import counted, log


def _warn_of_binding(wanted: int | None, n_own: int) -> None:
    """Unless told otherwise, Open MPI ties each rank to one core or one socket."""
    if (n_ranks := os.environ.get("OMPI_COMM_WORLD_LOCAL_SIZE")) is None:
        return
    on_node = min(machine.cores_without_binding(), machine.core_quota())
    share = int(min(on_node // int(n_ranks), machine.cores_per_task()))
    if n_own < min(share, wanted or share):
        log.warning(
            f"Open MPI has bound this rank to {counted(n_own, 'core')} of the {share} that it "
            "could use; start mpiexec with --bind-to none"
        )


def choose_threads(processes: Processes, wanted: int | None, memory: int) -> int:
    """Give the wanted number, or else this rank's share of its node's cores."""
    own = machine.allowed_cores()
    on_node = min(len(set().union(*processes.exchange_on_node(own))), machine.core_quota())
    _warn_of_binding(wanted, len(own))
    if wanted:
        return int(wanted)
    # The threads' working memory takes at most a quarter of the budget.
    affordable = min(on_node, memory // (4 * BYTES_PER_THREAD)) // processes.node_size
    return int(max(1, min(len(own), machine.cores_per_task(), affordable)))
