"""ARACNE."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pymcp.methods import costs
from pymcp.methods.record import Method, Needs, Size
from pymcp.settings import references
from pymcp.settings.estimators import Estimating
from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import (
    FRACTION,
)

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network

from pymcp.methods import mi


class Pruning(Settings):
    tolerance: float = setting(
        0.0, "Keep a weight that falls short of its best path's by up to this share.", FRACTION
    )


class AracneSettings(Pruning, Estimating):
    pass


def run(
    expression: Expression, sources: Genes, settings: AracneSettings, runner: Runner
) -> Network:
    from pymcp.scores.dpi import dpi_network

    return dpi_network(mi.run(expression, sources, settings, runner), settings.tolerance, runner)


def cost(size: Size, settings: AracneSettings) -> Needs:
    marking = costs.RESCORING.then(Needs((1,)))
    return costs.estimating(size, settings).then(costs.paths(size, 2)).then(marking)


METHOD = Method(
    name="aracne",
    summary="Removes the weakest edge of every triangle of genes.",
    settings=AracneSettings,
    run=run,
    cost=cost,
    directed=False,
    selects=True,
    has_null=True,
    references=(references.ARACNE,),
)
