"""The weight matrix W that scores start from."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pymcp.data.bands import bands
from pymcp.data.network import LAYERS, Matrix, Network
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import take_larger_direction
from pymcp.io.files import is_path
from pymcp.io.network import load_network
from pymcp.messages import InputError, some

_INFINITY = np.float32(np.inf).view(np.uint32)


def by_bands(
    stage: str,
    shape: tuple[int, ...],
    compute: Callable[[slice], Any],
    runner: Runner,
    dtype: DTypeLike = np.float32,
    out: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Make, or overwrite, a matrix whose rows are cheap to compute."""
    matrix = runner.storage.matrix(shape, dtype) if out is None else out
    runner.sweep(stage, bands(shape), lambda band: matrix.__setitem__(band, compute(band)))
    return matrix


def whole_network(given: Any, runner: Runner) -> Network:
    """Take a stage's input, which must have every pair's value."""
    if is_path(given):
        network = runner.storage.once_per_node(lambda: load_network(given))
        matrices = (getattr(network, name) for name in ("scores", *LAYERS))
        runner.storage.plan(
            sum(m.nbytes for m in matrices if m is not None), [network.scores.nbytes]
        )
    else:
        network = load_network(given)
    if network.is_excerpt:
        raise InputError("this network holds only its top edges, but this stage needs every pair")
    return network


def as_weights(mi: Any, runner: Runner) -> Network:
    """Take absolute values and clear the self-pairs, in a copy only if that changes anything."""
    network = whole_network(mi, runner)
    if network.source_columns.min() < 0:
        absent = network.sources[network.source_columns < 0]
        raise InputError(f"each row's gene must be among the columns too, unlike {some(absent)}")
    given = network.scores

    def is_ready(band: slice) -> bool:
        # As integers, negative and non-finite floats are all at least infinity.
        in_range = given[band].view(np.uint32).max() < _INFINITY
        return bool(in_range and not given[band][network.self_pairs(band)].any())

    usable = given.dtype == np.float32 and given.flags.carray
    if usable and all(runner.collect("Checking", bands(given.shape), is_ready)):
        return network

    def cleaned(band: slice) -> Matrix:
        block = np.abs(given[band], dtype=np.float32)
        block[network.self_pairs(band)] = 0
        if not np.isfinite(block).all():
            raise InputError("the weights include missing or infinite values")
        return block

    return replace(network, scores=by_bands("Checking", given.shape, cleaned, runner))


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

    runner.sweep("Mirroring", bands(scores.shape), put_back)


def count_pairs(weights: Network, cutoffs: NDArray[Any], runner: Runner) -> NDArray[np.int64]:
    """Count the pairs whose weight reaches each of some ascending, positive cut-offs."""
    limits = cutoffs.astype(np.float32)

    def count(band: slice) -> NDArray[np.int64]:
        block = weights.scores[band]
        if not weights.directed:
            block = np.tril(block[:, : band.stop], band.start)
        values = np.sort(block.compress((block >= limits[0]).ravel()))
        return len(values) - np.searchsorted(values, limits)

    every_band = bands(weights.shape, 1 << 20)
    return np.asarray(np.sum(runner.collect("Counting", every_band, count), axis=0))
