"""Context likelihood of relatedness."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pymcp.methods import costs
from pymcp.methods.record import Method, Needs, Size
from pymcp.settings import references
from pymcp.settings.estimators import Estimating

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network

from pymcp.methods import mi


def run(expression: Expression, sources: Genes, settings: Estimating, runner: Runner) -> Network:
    from pymcp.scores.zscores import clr_network

    return clr_network(mi.run(expression, sources, settings, runner), runner)


def cost(size: Size, settings: Estimating) -> Needs:
    return costs.estimating(size, settings).then(Needs((4,))).then(costs.RESCORING)


METHOD = Method(
    name="clr",
    summary="Mutual information against each of the two genes' backgrounds.",
    settings=Estimating,
    run=run,
    cost=cost,
    directed=False,
    selects=False,
    has_null=True,
    references=(references.CLR,),
)
