"""The one path from a job's input to what its method runs on.

Everything is read and checked here, so that bad input stops a job before its long work.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import has_joint_sums
from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.execution.runner import Runner
from pymcp.io.expression import is_read_in_blocks, open_expression
from pymcp.io.files import is_path
from pymcp.messages import counted, log
from pymcp.methods.record import Size
from pymcp.preparation.cleaning import clean
from pymcp.preparation.covariates import without_covariate_effects
from pymcp.preparation.groups import group_members, group_selector, sample_labels
from pymcp.preparation.pairs import read_pairs
from pymcp.preparation.rare_genes import default_min_detected, silence_rare_genes
from pymcp.preparation.sources import choose_sources, keep_genes, report_constant
from pymcp.settings.record import Options
from pymcp.workflows.cost import Cost, plan_job
from pymcp.workflows.digests import digest_of, input_digest
from pymcp.workflows.job import Job
from pymcp.workflows.stability import check_halves

_GROUP = "`groupby`"


class Loaded(NamedTuple):
    expression: Expression
    facts: Options  # What was found and done, for the network's parameters.
    digest: str  # Of the input, if there is a checkpoint.


Loader = Callable[[], Loaded]


@dataclass(frozen=True)
class Prepared:
    job: Job  # With any known edges and candidates read.
    expression: Expression
    sources: Genes
    facts: Options
    cost: Cost
    digest: str


def _read(data: Any, job: Job, runner: Runner) -> Expression:
    """All ranks share a file that is read in blocks. One on each node reads any other input."""
    if is_read_in_blocks(data) or runner.processes.size == 1:
        return open_expression(data, job.reading)
    return runner.storage.once_per_node(lambda: open_expression(data, job.reading).held())


def load(data: Any, job: Job, runner: Runner, groupby: Any = None) -> Loaded:
    """Read, normalise over all genes, then keep the chosen ones."""
    expression = _read(data, job, runner)
    digest = "" if job.checkpointing.checkpoint is None else input_digest(expression, job.preparing)
    groups = {}
    if groupby is not None:  # As an annotation, the labels stay with their samples.
        groups = {_GROUP: sample_labels(groupby, expression)}
        expression = replace(expression, sample_annotations=expression.sample_annotations | groups)
    expression, facts = clean(expression, job.preparing, groups)
    if is_path(data):
        facts = facts | {"data": Path(data).absolute().name}
    return Loaded(keep_genes(expression, job.genes), facts, digest)


def group_loaders(data: Any, groupby: Any, job: Job, runner: Runner) -> dict[str, Loader]:
    """Load the data once, and give for each group a function that takes its samples."""
    expression, facts, digest = load(data, job, runner, groupby)
    members = group_members(_GROUP, expression)
    select = group_selector(expression, len(members))

    def load_group(name: str, samples: NDArray[np.int64]) -> Loaded:
        log.info(f"Group {name!r}")
        return Loaded(select(samples), facts | {"group": name}, digest + digest_of(samples))

    return {name: partial(load_group, name, samples) for name, samples in members.items()}


def _with_pairs_read(job: Job, expression: Expression, sources: Genes) -> Job:
    if (known := getattr(job.settings, "known", None)) is not None:
        # A second row of a target would give its label away when it is hidden.
        known = read_pairs(known, "known", expression, sources, every_row=False)
        job = replace(job, settings=replace(job.settings, known=known))
    if job.genes.candidates is not None:
        pairs = read_pairs(job.genes.candidates, "candidates", expression, sources, every_row=True)
        job = replace(job, genes=replace(job.genes, candidates=pairs))
    return job


def prepare(loader: Loader, job: Job, runner: Runner) -> Prepared:
    runner.lap()  # Reading and preparing count towards the estimate.
    expression, facts, digest = loader()
    sources = choose_sources(expression, job.genes.regulators)
    report_constant(expression)
    if job.stability.stability:
        check_halves(expression.n_samples)
    least = job.preparing.min_detected
    if least is None:
        least = default_min_detected(expression.n_samples)
    facts = facts | {"min_detected": least}
    expression = silence_rare_genes(expression, least)
    expression = without_covariate_effects(expression)
    is_joint = job.method.takes_lazy_rows and has_joint_sums(expression, runner)
    if not is_joint:
        expression = expression.held()
    job = _with_pairs_read(job, expression, sources)

    size = Size(expression, sources, runner.threads * runner.processes.node_size, is_joint)
    cost = plan_job(size, job, runner)
    threads = counted(runner.threads * runner.processes.size, "thread")
    log.info(f"Method {job.method.name} on {threads}: {cost}")
    return Prepared(job, expression, sources, facts, cost, digest)
