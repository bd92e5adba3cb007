"""Reading and checking the weights that a stage starts from."""

from dataclasses import replace
from typing import Any

import numpy as np

from pymcp.data.bands import Matrix, bands, is_on_disk
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.io.files import is_path
from pymcp.messages import InputError, some
from pymcp.networks.network import Network
from pymcp.networks.reading import load_network

_INFINITY = np.float32(np.inf).view(np.uint32)


def whole_network(given: Any, runner: Runner) -> Network:
    """Take a stage's input, which must have every pair's value."""

    def load() -> Network:
        network = load_network(given)
        if network.is_excerpt:
            raise InputError("this network holds only its top edges, but this needs every pair")
        return network.to_dense()

    if not is_path(given):
        return load()
    network = runner.storage.once_per_node(load)
    held = sum(matrix.nbytes for matrix in network.matrices.values() if not is_on_disk(matrix))
    runner.storage.plan(held, [network.scores.nbytes])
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


def describe_weights() -> str:
    """Give the help for the argument that `as_weights` takes."""
    forms = "a `Network`, DataFrame, square array or file"
    return f"mi\n    Weights, symmetric or not: {forms}. Signs are dropped."
