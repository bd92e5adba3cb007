"""Estimating a job's memory and time before it starts."""

from typing import NamedTuple

from pymcp.association.support import has_sparse_genes, support_dtype
from pymcp.execution.runner import Runner
from pymcp.messages import size_text, time_text
from pymcp.methods import costs
from pymcp.methods.record import Needs, Size
from pymcp.networks.selection import BYTES_PER_EDGE, check_room_for_edges
from pymcp.workflows.job import Job


class Cost(NamedTuple):
    """What `pymcp.dry_run` returns. Memory and disk are bytes on each node."""

    memory: int
    disk: int
    seconds: float

    def __str__(self) -> str:
        disk = f" and {size_text(self.disk)} of scratch disk" * bool(self.disk)
        return f"{size_text(self.memory)} of memory{disk}, about {time_text(self.seconds)}"


def _job_needs(size: Size, job: Job) -> Needs:
    expression = size.expression
    own = needs = job.method.cost(size, job.settings)
    if not size.is_joint and job.preparing.min_detected != 0 and has_sparse_genes(expression):
        counts = support_dtype(expression.n_samples).itemsize
        bits = expression.n_genes * expression.n_samples // 8
        needs = needs.then(Needs((counts,), 0, 5 + expression.n_samples / 1000, 0, bits, 5))
    has_known = getattr(job.settings, "known", None) is not None
    needs = needs.then(Needs((1,) * (has_known + (job.genes.candidates is not None))))

    describing = Needs()
    if job.gives_fdr and not size.is_joint:
        describing = costs.correlating(size, 4, of_ranks=True).then(costs.RESCORING)
    if not job.method.weighs_signs:  # One that does has the correlations already.
        describing = describing.then(costs.correlating(size, 2))
    if job.cuts_early:  # These matrices take the place of the method's.
        describing = describing._replace(bytes_per_pair=())
    needs = needs.then(describing)
    if n_reruns := job.stability.stability:
        # A run on half of the samples takes more than half of the time.
        reruns = 0.7 * n_reruns * own.nanoseconds_per_pair
        halves = 4 * size.n_values + own.value_bytes // 2
        needs = needs.then(Needs((*own.bytes_per_pair, 2, 2), 0, reruns, 0, halves))
    return needs


def plan_job(size: Size, job: Job, runner: Runner) -> Cost:
    """Estimate the job and reserve its working memory, or refuse it as too large."""
    n_genes, storage = size.expression.n_genes, runner.storage
    n_edges = job.most_edges(size.n_sources, n_genes) or 0
    check_room_for_edges(n_edges, storage.budget - storage.baseline)
    needs = _job_needs(size, job)
    matrices = [each * size.n_sources * n_genes for each in needs.bytes_per_pair]
    working = max(needs.working_bytes, n_edges * BYTES_PER_EDGE)
    memory, disk = storage.plan(working, matrices, needs.value_bytes)

    nanoseconds = job.n_pairs(size.n_sources, n_genes) * needs.nanoseconds_per_pair
    nanoseconds += size.n_values * needs.nanoseconds_per_value + 1.5 * disk
    nanoseconds += needs.nanoseconds_per_node * runner.processes.n_nodes
    seconds = nanoseconds / 1e9 / (runner.threads * runner.processes.size)
    return Cost(memory, disk, max(runner.processes.exchange(runner.lap())) + seconds)
