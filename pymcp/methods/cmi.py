"""CMIP's network by conditional mutual information."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pymcp.methods import costs
from pymcp.methods.record import Method, Needs, Size
from pymcp.settings import references
from pymcp.settings.record import Settings, setting
from pymcp.settings.rules import (
    AUTO_OR_NUMBER,
    POSITIVE,
    whole,
)

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network


class CmiSettings(Settings):
    order: int = setting(1, "The most genes that a pair is conditioned on.", whole(0))
    threshold: float | str = setting(
        "auto", "The mutual information, in nats, that a pair must keep.", AUTO_OR_NUMBER
    )
    sweep: Literal["stable", "sequential"] = setting(
        "stable",
        "stable doesn't depend on the order of the genes; sequential removes edges as it goes, as "
        "the original does.",
    )
    max_tests: float = setting(
        2e11,
        "Refuse an order above 1 that needs more partial correlations than this.",
        POSITIVE,
        changes_scores=False,  # Raising it is how a refused order goes on from its checkpoint.
    )


def run(expression: Expression, sources: Genes, settings: CmiSettings, runner: Runner) -> Network:
    from pymcp.scores.cmi import cmi_scores

    return cmi_scores(expression, sources, runner, **settings.in_effect())


def cost(size: Size, settings: CmiSettings) -> Needs:
    from pymcp.scores.cmi_threshold import likely_linked_share

    # It holds each pair's correlation, MI, latest value and link.
    needs = costs.correlating(size, 8, 4, 4, 1, precise=True)
    n_genes = size.expression.n_genes
    if settings.order and settings.sweep == "stable":
        # Order 1 lists each source's neighbours among the sources, with their correlations.
        linked = likely_linked_share(size.expression, settings.threshold) * size.n_sources / n_genes
        needs = needs.then(Needs((round(4 * linked), round(8 * linked))))
    links_as_bits = size.n_sources * n_genes // 8
    return needs.then(Needs((), links_as_bits, 100 + 0.03 * size.n_sources))


METHOD = Method(
    name="cmi",
    summary="CMIP's yes-or-no network: the linear relations that no common neighbour explains.",
    settings=CmiSettings,
    run=run,
    cost=cost,
    directed=False,
    selects=True,
    has_null=True,
    references=(references.CMIP,),
)
