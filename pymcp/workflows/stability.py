"""How often an edge comes back when the method is rerun on half of the samples."""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.execution.by_bands import by_bands
from pymcp.execution.progress import Progress
from pymcp.execution.runner import Runner
from pymcp.messages import InputError, at_least
from pymcp.networks.selection import chosen_pairs, or_default
from pymcp.preparation.sources import FEWEST_SAMPLES
from pymcp.settings.edges import EdgeChoice
from pymcp.workflows.job import Job
from pymcp.workflows.priors import with_priors


def check_halves(n_samples: int) -> None:
    if n_samples < 2 * FEWEST_SAMPLES:
        raise InputError(f"`stability` needs at least {2 * FEWEST_SAMPLES} samples")


def edge_stability(
    expression: Expression, sources: Genes, job: Job, runner: Runner
) -> NDArray[np.float16]:
    """Give `Network.stability`."""
    rng = np.random.default_rng(job.stability.seed)
    n_runs = job.stability.stability or 0
    counts = runner.storage.matrix((len(sources), expression.n_genes), np.uint16)

    def count(samples: NDArray[np.int64]) -> None:
        half = expression.select_samples(samples)
        network = job.score(half, sources, runner)
        choice = or_default(network, EdgeChoice(top=job.stability.stability_top))
        network = with_priors(network, half, sources, job, runner)
        above_zero = replace(choice, min_weight=float(np.finfo(np.float32).tiny))
        rows, columns = chosen_pairs(network, above_zero)
        if not network.directed:
            rows, columns = np.append(rows, columns), np.append(columns, rows)
        runner.update("Counting", [None], lambda _: np.add.at(counts, (rows, columns), 1))

    with Progress("Subsamples", n_runs, runner.resources) as progress:
        for done in range(n_runs):
            progress.report(done)
            with at_least(logging.ERROR):
                count(np.sort(rng.permutation(expression.n_samples)[: expression.n_samples // 2]))
    return by_bands(
        "Counting", counts.shape, lambda band: counts[band] / n_runs, runner, np.float16
    )
