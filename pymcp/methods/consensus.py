"""The default method."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from pymcp.methods import costs
from pymcp.methods.fitting import Fitting, fitting_needs
from pymcp.methods.record import Method, Needs, Size
from pymcp.settings import references
from pymcp.settings.estimators import Estimating
from pymcp.settings.record import Options

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network


WEIGHTS = Estimating(estimator="bspline", bins=7)


def run(expression: Expression, sources: Genes, settings: Fitting, runner: Runner) -> Network:
    from pymcp.learning.consensus_fit import fit_mixture
    from pymcp.scores.consensus import Recipe, consensus_network, consensus_parts

    parts = consensus_parts(expression, sources, Recipe(WEIGHTS), runner)
    mixture = parts.default_mixture
    figures: Options = {}
    if settings.known is not None:
        mixture, figures = fit_mixture(parts, **settings.in_effect())
    network = consensus_network(parts, mixture, runner, out=parts.mcp)
    return replace(network, parameters=network.parameters | figures)


def cost(size: Size, settings: Fitting) -> Needs:
    inverted = min(size.n_sources, size.expression.n_samples)
    partial = Needs((4,), 0, 3 * costs.product_nanoseconds(size) + 60, 0.02 * inverted**3)
    needs = costs.correlating(size, of_ranks=True).then(costs.estimating(size, WEIGHTS))
    return needs.then(partial).then(costs.paths(size, 4)).then(fitting_needs(size, settings))


METHOD = Method(
    name="consensus",
    summary="MCP scores and partial correlations together. It has nothing to tune.",
    settings=Fitting,
    run=run,
    cost=cost,
    directed=False,
    selects=False,
    has_null=True,
    always_gives_fdr=True,
    weighs_signs=True,
    references=(references.MCPNET, references.BSPLINES, references.CLR),
)
