"""How many pairs reach each of some cut-offs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import bands
from pymcp.execution.runner import Runner
from pymcp.networks.network import Network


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
