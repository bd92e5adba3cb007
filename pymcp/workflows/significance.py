"""False discovery rates of direct associations, against a permutation null."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.association.estimators import estimate
from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.names import numbered
from pymcp.execution.runner import Runner
from pymcp.networks.network import Network
from pymcp.scores.counting import count_pairs
from pymcp.settings.estimators import Estimating

_STEPS = 2_000


def null_size(n_pairs: int, values_per_gene: float) -> int:
    """Say how many null pairs to compute. Twenty for each real pair let a lone edge reach 5%."""
    return int(min(20 * n_pairs, max(n_pairs / 10, 3e8 / (values_per_gene + 100), 200_000)))


def shuffled(expression: Expression, genes: Genes, rng: np.random.Generator) -> Expression:
    """Copy some genes, each with its samples in an order of its own. Its ties stay as they were."""
    values, n_samples = expression.by_gene[genes], expression.n_samples
    if expression.is_sparse:
        pieces = np.split(values.indices, values.indptr[1:-1])
        samples = np.concatenate([rng.choice(n_samples, len(p), replace=False) for p in pieces])
        ordered = np.concatenate([np.sort(p) for p in np.split(values.data, values.indptr[1:-1])])
        values = type(values)((ordered, samples, values.indptr), shape=values.shape)
    else:
        # Drawn as for sparse data, so that the way of storing makes no difference.
        for row in values:
            stored = np.sort(row[row != 0])
            row[:] = 0
            row[rng.choice(n_samples, len(stored), replace=False)] = stored
    return Expression(None, numbered(len(genes)), expression.samples).with_values(values)


def _null_weights(
    expression: Expression,
    sources: Genes,
    targets: Genes,
    size: int,
    network: Network,
    seed: int,
    runner: Runner,
) -> NDArray[Any]:
    rng = np.random.default_rng(seed)

    def draw(genes: Genes, count: int) -> Genes:
        return np.resize(rng.permutation(genes), count)

    side = math.isqrt(size if network.directed else 2 * size) + 2
    genes = np.append(draw(sources, side), draw(targets, side if network.directed else 0))
    null = runner.storage.once_per_node(lambda: shuffled(expression, genes, rng))
    weights = estimate(null, np.arange(side), Estimating.of(network.parameters), runner).scores
    return (
        weights[:, side:].ravel() if network.directed else weights[np.tri(side, k=-1, dtype=bool)]
    )


def fdr_curve(
    expression: Expression, sources: Genes, network: Network, seed: int, runner: Runner
) -> NDArray[np.float64]:
    """Give `Network.fdr_curve`: Benjamini-Hochberg, on p-values from one null for all pairs."""
    varies = np.less(*expression.ranges())
    sources, targets = sources[varies[sources]], np.flatnonzero(varies)
    n_pairs = len(sources) * (len(targets) - 1) // (1 if network.directed else 2)
    if n_pairs <= 0:
        return np.empty((2, 0))
    size = null_size(n_pairs, expression.detected()[targets].mean())
    null = np.sort(_null_weights(expression, sources, targets, size, network, seed, runner))
    # Every one of the largest null weights is a step, and ever fewer of the smaller ones.
    places = len(null) - np.unique(np.geomspace(1, len(null), _STEPS).round().astype(np.int64))
    # Equal tables of counts can differ by rounding, and must not count as above the null.
    steps = np.unique(null[places] * np.float32(1 + 1e-5) + np.float32(1e-7))
    p_values = (1 + len(null) - np.searchsorted(null, steps)) / (1 + len(null))
    direct = Network(network.weights, network.sources, network.targets, network.directed)
    rates = n_pairs * p_values / np.maximum(count_pairs(direct, steps, runner), 1)
    return np.array([steps, np.minimum.accumulate(np.minimum(rates, 1))])
