"""MCPNet's maximum-capacity-path score."""

from __future__ import annotations

from contextlib import nullcontext
from typing import TYPE_CHECKING

from pymcp.methods import costs
from pymcp.methods.record import Method, Needs, Size
from pymcp.settings import references
from pymcp.settings.estimators import Estimating
from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import (
    LONGEST_PATH,
    whole,
)

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network

from pymcp.methods import mi


class Paths(Settings):
    path_length: int = setting(
        4,
        "The steps of the indirect paths; in an ensemble, of the longest.",
        whole(2, LONGEST_PATH),
    )


class McpSettings(Paths, Estimating):
    pass


def run(expression: Expression, sources: Genes, settings: McpSettings, runner: Runner) -> Network:
    from pymcp.scores.mcp import mcp_network

    with nullcontext() if runner.gpu is None else runner.gpu.keeping_copies():
        weights = mi.run(expression, sources, settings, runner)
        return mcp_network(weights, settings.path_length, runner)


def cost(size: Size, settings: McpSettings) -> Needs:
    paths = costs.paths(size, settings.path_length)
    return costs.estimating(size, settings).then(paths).then(costs.RESCORING)


METHOD = Method(
    name="mcp",
    summary="MCPNet's score: a pair's mutual information over that of its best indirect path.",
    settings=McpSettings,
    run=run,
    cost=cost,
    directed=False,
    selects=False,
    has_null=True,
    references=(references.MCPNET,),
)
