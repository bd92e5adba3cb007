"""Networks by conditional mutual information (PCA-CMI and CMIP)."""

from dataclasses import asdict, astuple, dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import correlate, correlation_bytes, gaussian_mi
from pymcp.association.estimators import estimator_parameters, new_network
from pymcp.association.inputs import DataOptions, analysing
from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.network import Network
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.messages import InputError, log
from pymcp.options import check_options
from pymcp.scores.cmi_orders import State, any_order, first_order
from pymcp.scores.cmi_threshold import automatic_threshold


@dataclass(frozen=True)
class CmiSettings:
    """See `cmi_network`."""

    order: int = 1
    threshold: float | str = "auto"
    sweep: str = "stable"
    max_tests: float = 2e11


MATRIX_BYTES = (8, 4, 4, 1)  # For each pair: the correlation, MI, the value and the link.


def cmi_scores(
    expression: Expression, sources: Genes, settings: CmiSettings, runner: Runner
) -> Network:
    order, threshold, sweep, max_tests = astuple(settings)
    if expression.n_samples < order + 3:
        raise InputError(f"`order={order}` needs at least {order + 3} samples")
    correlations = correlate(expression, sources, runner, np.float64, precise=True)
    shape = correlations.shape
    plain = by_bands("Order 0", shape, lambda band: gaussian_mi(correlations[band] ** 2), runner)
    mi = new_network(expression, sources, plain, **estimator_parameters("pearson"))
    chosen: dict[str, Any] = {"threshold": threshold}
    if threshold == "auto":
        chosen = automatic_threshold(mi, expression.n_samples, runner)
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


def cmi_network(
    data: Any,
    *,
    order: int = CmiSettings.order,
    threshold: float | str = CmiSettings.threshold,
    sweep: str = CmiSettings.sweep,
    regulators: Any = None,
    max_tests: float = CmiSettings.max_tests,
    **options: Unpack[DataOptions],
) -> Network:
    """Keep the pairs whose Gaussian MI, given common neighbours, stays above a threshold.

    At each order L up to ``order``, a remaining pair takes its largest -½ ln(1 - r²) over all sets
    of L common neighbours, r being the partial correlation. ``to_frame()`` gives every pair's last
    value; ``edges()`` and ``kept`` give the pairs that remain.

    Parameters
    ----------
    data
        A path, AnnData, DataFrame, array or sparse matrix.
    threshold
        In nats, or ``"auto"``. The curve behind that is in ``parameters["threshold_curve"]``.
    sweep
        ``"stable"`` takes neighbours from the start of each order, so the order of the genes
        doesn't matter. ``"sequential"`` removes edges as it goes, as the original does.
    regulators
        Names, or a file of them. Only these are sources and conditions.
    max_tests
        Refuse an order above 1 that needs more partial correlations than this.
    **options
        Those of `read_expression`, and `Resources`.
    """
    settings = CmiSettings(order, threshold, sweep, max_tests)
    check_options(**asdict(settings))
    with analysing(data, regulators, options) as (expression, sources, runner):
        matrices = [size * len(sources) * expression.n_genes for size in MATRIX_BYTES]
        runner.storage.plan(correlation_bytes(expression, precise=True), matrices)
        return cmi_scores(expression, sources, settings, runner)
