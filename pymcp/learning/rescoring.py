"""Changing a network by what known edges teach."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from pymcp.association.components import leading_components
from pymcp.association.correlation import Standardized
from pymcp.association.pairwise import Genes
from pymcp.data.bands import split
from pymcp.data.expression import Expression
from pymcp.data.truth import Truth
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import take_larger_direction
from pymcp.learning.prior import Prior, as_prior
from pymcp.learning.similarity import COMPONENTS, Profiles
from pymcp.learning.targets import ROWS_AT_ONCE, Learner, learn_targets
from pymcp.messages import InputError, log
from pymcp.networks.network import Network


def gene_profiles(expression: Expression, runner: Runner) -> Profiles:
    standardized = Standardized(expression, np.float32, runner)
    loadings = leading_components(standardized, COMPONENTS, runner).loadings
    return Profiles(loadings, standardized.means, standardized.spreads, expression.n_samples)


def _take_smaller_direction(matrix: NDArray[np.float32], runner: Runner) -> None:
    def negate() -> None:
        by_bands("Learning", matrix.shape, lambda band: -matrix[band], runner, out=matrix)

    negate()
    take_larger_direction(matrix, runner)
    negate()


def _rescored(network: Network, learner: Learner, prior: Prior, runner: Runner) -> Network:
    """Change the scores and the false discovery rates in place."""
    scores = network.scores
    fdr = network.fdr
    correlation = network.correlation
    signs = None
    if learner.evidence.of_signs is not None and network.directed:
        signs = by_bands(
            "Learning", scores.shape, lambda b: np.sign(correlation[b]), runner, np.int8
        )

    def rescore(rows: NDArray[np.int64]) -> None:
        learned = learner.score(prior.edges[rows], scores[rows])
        is_pair = np.arange(scores.shape[1]) != network.source_columns[rows, None]
        scores[rows] = learned.scores * is_pair
        if fdr is not None:  # A second chance to pass costs a factor of 2.
            fdr[rows] = np.where(is_pair, np.minimum(fdr[rows], 2 * learned.fdr), fdr[rows])
        if signs is not None:
            signs[rows] = np.where(learned.signs * is_pair, learned.signs, signs[rows])

    covered = np.flatnonzero(np.diff(prior.edges.indptr))
    runner.update(
        "Learning", [covered[some] for some in split(len(covered), ROWS_AT_ONCE)], rescore
    )
    if not network.directed:
        take_larger_direction(scores, runner)
        if fdr is not None:
            _take_smaller_direction(fdr, runner)
    return replace(network, sign=signs)


def learn_from(
    network: Network,
    expression: Expression,
    sources: Genes,
    runner: Runner,
    *,
    known: Truth,
    pairs: str,
    folds: int,
    seed: int,
) -> Network:
    """Rescore the default's network. ``known`` has the data's genes, and only its sources."""
    if pairs == "listed" and known.labels.all():
        raise InputError('`pairs="listed"` needs known non-edges, with the label 0')
    profiles = gene_profiles(expression, runner)
    prior = as_prior(known, sources, profiles.spreads > 0, listed_only=pairs == "listed")
    if not prior.edges.nnz:
        log.warning("Kept the default scores: no known edge joins two genes that vary")
        return replace(network, parameters=network.parameters | {"learned": False})
    with threadpool_limits(1, "blas"):  # SciPy has a BLAS of its own, loaded after the run began.
        learner, figures = learn_targets(
            profiles,
            prior,
            network.scores,
            sources,
            all_genes=pairs == "all",
            folds=folds,
            seed=seed,
        )
    report = (
        f"cross-validated AUPRC {figures.cv_auprc:.3f}, against {figures.default_cv_auprc:.3f} by "
        f"default and {figures.count_cv_auprc:.3f} by each regulator's count of known targets"
    )
    if learner is None:
        log.warning(f"Kept the default scores, as the known edges add nothing to them: {report}")
    else:
        log.info(f"Learned from the known edges: {report}")
        network = _rescored(network, learner, prior, runner)
    found = {"learned": learner is not None, **figures._asdict()}
    return replace(network, parameters=network.parameters | found)
