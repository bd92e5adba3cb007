"""The square part of a regulators × genes matrix, where a pair stands both ways."""

from dataclasses import replace

from pymcp.data.bands import Matrix, bands
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import take_larger_direction
from pymcp.networks.network import Network


def among_sources(weights: Network, runner: Runner) -> Matrix:
    """Give the weights among the sources, through which all paths run."""
    if weights.is_square:
        return weights.scores
    shape, columns = (len(weights.sources),) * 2, weights.source_columns
    return by_bands("Regulators", shape, lambda band: weights.scores[band][:, columns], runner)


def merge_directions(scores: Matrix, like: Network, runner: Runner) -> None:
    """Give each pair that a matrix holds both ways the larger of its two values."""
    if like.is_square:
        take_larger_direction(scores, runner)
        return
    inner = among_sources(replace(like, scores=scores), runner)
    take_larger_direction(inner, runner)

    def put_back(band: slice) -> None:
        scores[band, like.source_columns] = inner[band]

    runner.update("Mirroring", bands(scores.shape), put_back)
