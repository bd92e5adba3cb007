"""Estimating a job's memory and time before it starts."""

from collections.abc import Callable
from typing import NamedTuple

from pymcp.association.support import has_sparse_genes, support_dtype
from pymcp.execution.runner import Runner
from pymcp.messages import size_text, time_text
from pymcp.methods import costs
from pymcp.methods.record import Needs, Size
from pymcp.networks.selection import BYTES_PER_EDGE, check_room_for_edges
from pymcp.workflows.job import Job

EdgeCount = Callable[[int], int]  # How many edges will be listed, of a network with so many pairs.


class Cost(NamedTuple):
    """What `pymcp.dry_run` returns. Memory and disk are bytes on each node."""

    memory: int
    disk: int
    seconds: float

    def __str__(self) -> str:
        disk = f" and {size_text(self.disk)} of scratch disk" * bool(self.disk)
        return f"{size_text(self.memory)} of memory{disk}, about {time_text(self.seconds)}"


def _job_needs(size: Size, job: Job) -> Needs:
    own = job.method.cost(size, job.settings)
    needs = own.then(costs.correlating(size, 2))
    if job.preparing.min_detected != 0 and has_sparse_genes(size.expression):
        n_samples = size.expression.n_samples
        bits = size.expression.n_genes * n_samples // 8
        needs = needs.then(Needs((support_dtype(n_samples).itemsize,), bits, 5 + n_samples / 500))
    if job.gives_fdr:
        needs = needs.then(costs.correlating(size, 4, of_ranks=True)).then(costs.RESCORING)
    n_marks = (getattr(job.settings, "known", None) is not None) + (
        job.genes.candidates is not None
    )
    needs = needs.then(Needs((1,) * n_marks))
    if n_reruns := job.stability.stability:
        # A run on half of the samples takes more than half of the time.
        reruns = 0.7 * n_reruns * own.nanoseconds_per_pair
        needs = needs.then(Needs((*own.bytes_per_pair, 2), nanoseconds_per_pair=reruns))
    return needs


def plan_job(size: Size, job: Job, runner: Runner, edges_to_list: EdgeCount | None) -> Cost:
    """Estimate the job and reserve its working memory, or refuse it as too large."""
    n_genes, storage = size.expression.n_genes, runner.storage
    n_pairs = size.n_sources * (n_genes - 1)
    if size.n_sources == n_genes and not job.method.directed:
        n_pairs //= 2
    n_edges = min(job.selection.top or 0, n_pairs)
    if edges_to_list is not None:
        n_edges = max(n_edges, edges_to_list(n_pairs))
    check_room_for_edges(n_edges, storage.budget - storage.baseline)

    needs = _job_needs(size, job)
    matrices = [each * size.n_sources * n_genes for each in needs.bytes_per_pair]
    memory, disk = storage.plan(max(needs.working_bytes, n_edges * BYTES_PER_EDGE), matrices)
    nanoseconds = n_pairs * needs.nanoseconds_per_pair
    nanoseconds += needs.nanoseconds_per_node * runner.processes.n_nodes
    nanoseconds += 20 * size.expression.stored.size + 1.5 * disk
    return Cost(memory, disk, nanoseconds / 1e9 / (runner.threads * runner.processes.size))
