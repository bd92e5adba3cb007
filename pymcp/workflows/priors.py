"""What known edges and candidates do to the network of any method."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pymcp.association.pairwise import Genes
from pymcp.data.bands import bands
from pymcp.data.expression import Expression
from pymcp.data.truth import Truth
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.networks.network import Network
from pymcp.workflows.job import Job


def _marks(network: Network, pairs: Truth, sources: Genes, runner: Runner) -> NDArray[np.bool_]:
    """Mark the edges among ``pairs``; in an undirected network, both ways."""
    marks = runner.storage.matrix(network.shape, np.bool_)
    rows = np.searchsorted(sources, pairs.edges.regulators)
    columns = pairs.edges.targets

    def mark(band: slice) -> None:
        for starts, ends in [(rows, columns)] + [(columns, rows)] * (not network.directed):
            inside = (band.start <= starts) & (starts < band.stop)
            marks[starts[inside], ends[inside]] = True

    runner.update("Marking", bands(network.shape, 1 << 23), mark)
    return marks


def _only_candidates(network: Network, kept: NDArray[np.bool_], runner: Runner) -> Network:
    if (own := network.kept) is not None:
        by_bands("Marking", kept.shape, lambda band: kept[band] & own[band], runner, out=kept)
    scores = network.scores
    # A new matrix where the scores are also the direct weights, which stay whole.
    out = None if network.weights is scores else scores
    restricted = by_bands(
        "Marking", kept.shape, lambda band: np.where(kept[band], scores[band], 0), runner, out=out
    )
    return replace(network, scores=restricted, direct=network.weights, kept=kept)


def with_priors(
    network: Network, expression: Expression, sources: Genes, job: Job, runner: Runner
) -> Network:
    """Learn from known edges and flag them, then keep only the candidates."""
    if (known := getattr(job.settings, "known", None)) is not None:
        if job.method.learn is not None:
            network = job.method.learn(network, expression, sources, job.settings, runner)
        network = replace(network, known=_marks(network, known, sources, runner))
    if (candidates := job.genes.candidates) is not None:
        network = _only_candidates(network, _marks(network, candidates, sources, runner), runner)
    return network
