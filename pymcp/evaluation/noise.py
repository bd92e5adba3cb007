"""NetBenchmark's subsamples and noise. Each level is drawn within 20% of the one asked for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def _around(level: float, rng: np.random.Generator, size: Any = None) -> Any:
    return level * rng.uniform(0.8, 1.2, size)


def subsamples(
    n_samples: int, size: int, replicates: int, rng: np.random.Generator
) -> list[NDArray[np.int64]]:
    """Draw sets of samples, which don't overlap if there are enough."""
    sizes = np.minimum(_around(size, rng, replicates).round().astype(int), n_samples)
    if sizes.sum() <= n_samples:
        return np.split(rng.permutation(n_samples), np.cumsum(sizes))[:-1]
    return [rng.permutation(n_samples)[:each] for each in sizes]


def add_noise(
    by_gene: NDArray[Any], local: float, overall: float, noise_type: str, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Add noise of ``local`` percent of each gene's sd, and ``overall`` percent of the mean sd."""
    noisy = np.array(by_gene, np.float64)
    spreads = noisy.std(axis=1, ddof=1, keepdims=True)
    draw = rng.normal if noise_type == "normal" else rng.lognormal
    if local:
        scales = _around(_around(local, rng), rng, spreads.shape) / 100 * spreads
        for_constant = rng.uniform(0.01, 0.15, spreads.shape)  # As NetBenchmark does.
        noisy += draw(0, np.where(spreads > 0, scales, for_constant), noisy.shape)
    if overall:
        noisy += draw(0, _around(overall, rng) / 100 * spreads.mean(), noisy.shape)
    return noisy
