"""Networks by conditional mutual information (PCA-CMI and CMIP)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import correlate, gaussian_mi
from pymcp.association.estimators import new_network
from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.messages import InputError, log
from pymcp.networks.network import Network
from pymcp.scores.cmi_orders import State, any_order, first_order
from pymcp.scores.cmi_threshold import automatic_threshold
from pymcp.settings.estimators import Estimating


def cmi_scores(
    expression: Expression,
    sources: Genes,
    runner: Runner,
    *,
    order: int,
    threshold: float | str,
    sweep: str,
    max_tests: float,
) -> Network:
    if expression.n_free_samples < order + 3:
        raise InputError(f"`order={order}` needs at least {order + 3} samples")
    correlations = correlate(expression, sources, runner, np.float64, precise=True)
    shape = correlations.shape
    plain = by_bands("Order 0", shape, lambda band: gaussian_mi(correlations[band] ** 2), runner)
    mi = new_network(expression, sources, plain, **Estimating(estimator="pearson").described())
    chosen: dict[str, Any] = {"threshold": threshold}
    if threshold == "auto":
        chosen = automatic_threshold(mi, expression.n_free_samples, runner)
        log.info(f"Automatic threshold: {chosen['threshold']:.4g} nats")
    least = float(chosen["threshold"])
    values = by_bands("Order 0", shape, plain.__getitem__, runner)
    varies = np.less(*expression.ranges())

    def is_linked(band: slice) -> NDArray[np.bool_]:
        linked = (values[band] >= least) & varies & varies[sources[band], None]
        linked[mi.self_pairs(band)] = False
        return linked

    linked = by_bands("Edges", shape, is_linked, runner, np.bool_)
    network = mi.rescored(values, linked, method="cmi", order=order, sweep=sweep, **chosen)
    state = State(network, linked, correlations)
    for size in range(1, min(order, len(sources)) + 1):
        if size == 1 and sweep == "stable":
            first_order(state, runner)
        else:
            any_order(state, size, least if sweep == "sequential" else None, max_tests, runner)
        by_bands("Edges", shape, is_linked, runner, out=linked)
    return network
