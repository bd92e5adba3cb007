"""Mutual information alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pymcp.methods import costs
from pymcp.methods.record import Method
from pymcp.settings import references
from pymcp.settings.estimators import Estimating

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network


def run(expression: Expression, sources: Genes, settings: Estimating, runner: Runner) -> Network:
    from pymcp.association.estimators import estimate

    return estimate(expression, sources, settings, runner)


METHOD = Method(
    name="mi",
    summary="Mutual information alone, in which indirect links score high too.",
    settings=Estimating,
    run=run,
    cost=costs.estimating,
    directed=False,
    selects=False,
    has_null=True,
    references=(references.MCPNET, references.BSPLINES),
)
