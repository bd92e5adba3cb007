"""Mutual information by any of the estimators."""

from typing import Any, Unpack

import numpy as np

from pymcp.association.correlation import correlate, gaussian_mi
from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.network import Network
from pymcp.data.regulators import match_regulators
from pymcp.execution.runner import Resources, Runner, running
from pymcp.io.expression import Reading, read_expression
from pymcp.io.regulators import read_regulators
from pymcp.messages import InputError, counted, log
from pymcp.options import check_options

FEWEST_SAMPLES = 4


class DataOptions(Reading, Resources, total=False):
    """How to read the expression, and what its analysis may use."""


def split_options(options: DataOptions) -> tuple[Any, Any]:
    """Give the options for reading, and those for running."""
    reading = {name: value for name, value in options.items() if name in Reading.__annotations__}
    return reading, {name: value for name, value in options.items() if name not in reading}


def choose_sources(expression: Expression, regulators: Any) -> Genes:
    """Log what was found, check that it is enough, and give the genes of the network's rows."""
    found = f"{counted(expression.n_genes, 'gene')} × {counted(expression.n_samples, 'sample')}"
    log.info(f"Found {found}")
    sources = np.arange(expression.n_genes)
    if regulators is not None:
        sources = match_regulators(read_regulators(regulators), expression)
        log.info(f"Using {counted(len(sources), 'regulator')}")
    if expression.n_samples < FEWEST_SAMPLES or expression.n_genes < 2:
        raise InputError(
            f"too few {'genes' if expression.n_genes < 2 else 'samples'}: found {found}, but "
            f"need at least 2 genes and {FEWEST_SAMPLES} samples"
        )
    return sources


def report_constant(expression: Expression) -> None:
    low, high = expression.ranges()
    if constant := np.count_nonzero(low == high):
        log.info(f"Scoring 0 for {counted(constant, 'constant gene')}")


def estimator_parameters(
    estimator: str = "adaptive", bins: int | None = None, spline_order: int | None = None
) -> dict[str, Any]:
    """Check an estimator's options, and complete them with their defaults and its unit."""
    check_options(estimator=estimator, bins=bins, spline_order=spline_order)
    unit = "bits" if estimator in ("adaptive", "bspline") else "nats"
    if estimator != "bspline":
        if bins is not None or spline_order is not None:
            raise InputError('`bins` and `spline_order` apply only to `estimator="bspline"`')
        return {"estimator": estimator, "unit": unit}
    bins, spline_order = bins or 10, spline_order or 3
    if spline_order > bins:
        raise InputError(f"`spline_order` ({spline_order}) can't exceed `bins` ({bins})")
    return {
        "estimator": estimator,
        "unit": unit,
        "bins": int(bins),
        "spline_order": int(spline_order),
    }


def new_network(expression: Expression, sources: Genes, scores: Any, **parameters: Any) -> Network:
    directed = len(sources) < expression.n_genes
    parameters["n_samples"] = expression.n_samples
    return Network(scores, expression.genes[sources], expression.genes, directed, parameters)


def estimate(
    expression: Expression, sources: Genes, parameters: dict[str, Any], runner: Runner
) -> Network:
    """Compute MI as `estimator_parameters` describe it. numba is loaded only where needed."""
    estimator = parameters["estimator"]
    if estimator == "adaptive":
        from pymcp.association.adaptive import adaptive_mi

        scores = adaptive_mi(expression, sources, runner)
    elif estimator == "bspline":
        from pymcp.association.bspline import bspline_mi

        scores = bspline_mi(
            expression, sources, runner, parameters["bins"], parameters["spline_order"]
        )
    else:
        if estimator == "spearman":
            from pymcp.association.ranking import mean_ranks

            expression = mean_ranks(expression, runner)
        scores = correlate(
            expression,
            sources,
            runner,
            np.float32,
            precise=True,
            finish=lambda r: gaussian_mi(r * r),
        )
    return new_network(expression, sources, scores, **parameters | {"method": "mi"})


def mutual_info(
    data: Any,
    *,
    estimator: str = "adaptive",
    regulators: Any = None,
    bins: int | None = None,
    spline_order: int | None = None,
    **options: Unpack[DataOptions],
) -> Network:
    """Compute the mutual information between genes, from the values just as they are.

    Parameters
    ----------
    data
        A path, AnnData, DataFrame, array or sparse matrix.
    estimator
        ``"adaptive"`` partitioning or ``"bspline"``, in bits; or the Gaussian MI of ``"pearson"``
        or ``"spearman"`` correlations, -½ ln(1 - r²), in nats.
    regulators
        Names, or a file of them. Only regulators × genes is then computed.
    bins, spline_order
        For B-splines; 10 and 3 by default.
    **options
        Those of `read_expression`, and `Resources`.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.mutual_info(pymcp.simulate(30, 100).expression, estimator="spearman")
    <Network: mi, 30 × 30 genes, undirected>
    """
    parameters = estimator_parameters(estimator, bins, spline_order)
    reading, resources = split_options(options)
    with running(resources) as runner:
        expression = runner.storage.once_per_node(lambda: read_expression(data, **reading))
        sources = choose_sources(expression, regulators)
        report_constant(expression)
        runner.storage.plan(20 * expression.stored.size, [4 * len(sources) * expression.n_genes])
        return estimate(expression, sources, parameters, runner)
