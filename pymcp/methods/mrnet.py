"""MRNET."""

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
    from pymcp.scores.mrnet import mrnet_network

    return mrnet_network(mi.run(expression, sources, settings, runner), runner)


def cost(size: Size, settings: Estimating) -> Needs:
    picking = Needs((4, 1), nanoseconds_per_pair=0.1 * size.n_sources)
    return costs.estimating(size, settings).then(picking)


METHOD = Method(
    name="mrnet",
    summary="Keeps, for each gene, the partners that say most about it and least about each other.",
    settings=Estimating,
    run=run,
    cost=cost,
    directed=False,
    selects=True,
    has_null=True,
    references=(references.MRNET,),
)
