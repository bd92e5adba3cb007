"""Mutual information by any of the estimators."""

from typing import Any

import numpy as np

from pymcp.association.correlation import correlate, gaussian_mi
from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.names import renamed_genes
from pymcp.execution.runner import Runner
from pymcp.networks.network import Network
from pymcp.settings.estimators import Estimating


def new_network(expression: Expression, sources: Genes, scores: Any, **parameters: Any) -> Network:
    """Name a matrix of sources × genes. `Job.score` marks that of a directed method as directed."""
    directed = len(sources) < expression.n_genes
    parameters["n_samples"] = expression.n_samples
    if renamed := renamed_genes(expression.genes, expression.gene_annotations):
        parameters["renamed_genes"] = renamed
    return Network(scores, expression.genes[sources], expression.genes, directed, parameters)


def estimate(
    expression: Expression, sources: Genes, settings: Estimating, runner: Runner
) -> Network:
    """Compute MI. numba is loaded only where needed."""
    estimator = settings.estimator
    if estimator == "adaptive":
        from pymcp.association.adaptive import adaptive_mi

        scores = adaptive_mi(expression, sources, runner)
    elif estimator == "bspline":
        from pymcp.association.bspline import bspline_mi

        scores = bspline_mi(expression, sources, runner, settings.bins, settings.spline_order)
    else:
        if estimator == "spearman":
            from pymcp.association.ranking import mean_ranks

            expression = mean_ranks(expression)
        scores = correlate(
            expression,
            sources,
            runner,
            np.float32,
            precise=True,
            finish=lambda r: gaussian_mi(r * r),
        )
    return new_network(expression, sources, scores, method="mi", **settings.described())
