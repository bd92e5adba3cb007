"""MCPNet's ensemble of path lengths, with given or fitted coefficients."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pymcp.messages import InputError
from pymcp.methods import costs
from pymcp.methods.fitting import Fitting, fitting_bytes
from pymcp.methods.record import Method, Needs, Size
from pymcp.settings import references
from pymcp.settings.estimators import Estimating
from pymcp.settings.record import Options, setting
from pymcp.settings.rules import (
    SHARES,
    UNIT_FRACTION,
)

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.bands import Matrix
    from pymcp.data.expression import Expression
    from pymcp.execution.runner import Runner
    from pymcp.learning.ensemble_fit import EnsembleFit
    from pymcp.networks.network import Network

from pymcp.methods import mi
from pymcp.methods.mcp import Paths

_MOST_POINTS = 100_000


class Mixing(Fitting, Paths):
    coefficients: Sequence[float] | None = setting(
        None,
        "The shares of the direct weight and of each path length, such as 0.2,0.1,0.3,0.4. By "
        "default equal, or fitted on `known`.",
        SHARES,
    )
    stouffer: bool = setting(False, "Then apply Stouffer's transform.")
    step: float = setting(0.1, "The step of the coefficients' grid.", UNIT_FRACTION, needs="known")

    @classmethod
    def check_together(cls, given: Options) -> None:
        super().check_together(given)
        if "coefficients" in given:
            if "known" in given:
                raise InputError("give `coefficients` or `known` edges to fit them on, not both")
            length = len(given["coefficients"])
            if length != given.get("path_length", length):
                raise InputError("there must be as many `coefficients` as `path_length`")
        elif "known" in given:
            free = given.get("path_length", cls.path_length) - 1
            size = math.comb(round(1 / given.get("step", cls.step)) + free, free)
            if size > _MOST_POINTS:
                raise InputError(
                    f"this grid has over {_MOST_POINTS:,} points; use a larger `step` or a smaller "
                    "`path_length`"
                )

    def __init__(self, **given: Any) -> None:
        """Without known edges, work out the coefficients and the path length from each other."""
        super().__init__(**given)
        if self.known is None:
            equal = [1 / self.path_length] * self.path_length
            shares = tuple(map(float, equal if self.coefficients is None else self.coefficients))
            vars(self).update(coefficients=shares, path_length=len(shares))


class EnsembleSettings(Mixing, Estimating):
    pass


def fit(
    weights: Network, settings: Mixing, variants: Sequence[bool], runner: Runner
) -> tuple[list[Matrix], list[EnsembleFit]]:
    """Give the capacities, and the plain (False) or Stouffer (True) ensembles fitted on them."""
    from pymcp.evaluation.pairs import label_pairs
    from pymcp.learning.ensemble_fit import fit_coefficients
    from pymcp.learning.grid_search import GridSearch, simplex
    from pymcp.scores.capacity import capacities_up_to

    labels = label_pairs(weights, settings.known, pairs=settings.pairs)
    layers = capacities_up_to(weights, settings.path_length, runner)
    search = GridSearch(weights, layers, simplex(settings.path_length, settings.step), runner)
    return layers, fit_coefficients(search, labels.matrix, variants, settings.folds, settings.seed)


def score(weights: Network, settings: Mixing, runner: Runner) -> Network:
    from pymcp.scores.capacity import capacities_up_to
    from pymcp.scores.mcp import ensemble_network

    if settings.coefficients is None:
        _, [fitted] = fit(weights, settings, [settings.stouffer], runner)
        return fitted.network
    layers = capacities_up_to(weights, settings.path_length, runner)
    return ensemble_network(weights, layers, settings.coefficients, settings.stouffer, runner)


def run(
    expression: Expression, sources: Genes, settings: EnsembleSettings, runner: Runner
) -> Network:
    from pymcp.execution.by_bands import by_bands

    network = score(mi.run(expression, sources, settings, runner), settings, runner)
    if settings.stouffer:  # A z-score of "no weight" is not 0 by itself.
        low, high = expression.ranges()
        varies = low < high

        def without_constant_genes(band: slice) -> Matrix:
            return network.scores[band] * (varies & varies[sources[band], None])

        by_bands("Scores", network.shape, without_constant_genes, runner, out=network.scores)
    return network


def cost(size: Size, settings: EnsembleSettings) -> Needs:
    length = settings.path_length
    needs = costs.estimating(size, settings).then(costs.paths(size, length, length - 1))
    if settings.known is not None:
        working = fitting_bytes(size.n_sources * size.expression.n_genes, size.n_threads, settings)
        needs = needs.then(Needs((2 * length + 4,), working, 1_400))
    return needs.then(Needs((4,)))


METHOD = Method(
    name="ensemble",
    summary="MCPNet's mixture of several path lengths, which can be fitted on known edges.",
    settings=EnsembleSettings,
    run=run,
    cost=cost,
    directed=False,
    selects=False,
    has_null=True,
    references=(references.MCPNET,),
)
