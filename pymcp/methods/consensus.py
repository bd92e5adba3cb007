"""The default method."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from pymcp.methods import costs
from pymcp.methods.fitting import Fitting
from pymcp.methods.record import Method, Needs, Size
from pymcp.settings import references

if TYPE_CHECKING:
    from pymcp.association.pairwise import Genes
    from pymcp.data.expression import Expression
    from pymcp.data.truth import Truth
    from pymcp.execution.runner import Runner
    from pymcp.networks.network import Network


def run(expression: Expression, sources: Genes, settings: Fitting, runner: Runner) -> Network:
    from pymcp.association.correlation import Standardized, has_joint_sums
    from pymcp.scores.consensus import Recipe, consensus_network

    if not has_joint_sums(expression, runner):
        standardized = Standardized(expression, "float32", runner)
        return consensus_network(standardized, sources, Recipe(), runner)

    from pymcp.association.joint_sums import joint_sums
    from pymcp.association.significance import pair_fdr

    sums = joint_sums(expression, sources, runner)
    network = consensus_network(sums.standardized, sources, Recipe(), runner, sums.correlations)
    return replace(network, support=sums.support, fdr=pair_fdr(sums.of_ranks, runner))


def learn(
    network: Network, expression: Expression, sources: Genes, settings: Fitting, runner: Runner
) -> Network:
    from pymcp.learning.rescoring import learn_from

    return learn_from(network, expression, sources, runner, **settings.in_effect())


def _learning_cost(size: Size, known: Truth) -> Needs:
    n_genes = size.expression.n_genes
    n_regulators = len(set(known.regulators.tolist()))
    landmarks = min(len(set(known.targets.tolist())) + 100, 2_048)
    # Each gene and decoy has features at three scales, and a fit copies the largest set.
    features = 4 * min(n_genes + 4_096, 5 * n_genes) * 2.6 * landmarks
    sampled = 12 * min(n_regulators * n_genes, 1e7)
    blocks = 40 * min(n_regulators, 128) * n_genes * size.n_threads
    fitting = 0.1 * n_genes * landmarks**2 * size.n_threads + 200 * size.n_values
    scoring = (50 + 0.1 * landmarks) * n_regulators / size.n_sources
    working = features + max(sampled, blocks) + 80 * len(known.labels)
    return Needs((1,), int(working), scoring, fitting)


def _joint_cost(size: Size) -> Needs:
    from pymcp.association.components import SAMPLES_TO_MEASURE
    from pymcp.association.support import support_dtype

    expression = size.expression
    n_listed = int(expression.detected()[size.sources].sum())
    n_measured = expression.n_samples // max(1, expression.n_samples // SAMPLES_TO_MEASURE)
    shared_samples = (
        n_listed / size.n_sources * size.n_values / expression.n_genes / expression.n_samples
    )
    return Needs(
        bytes_per_pair=(4, 4, support_dtype(expression.n_samples).itemsize, 4, 2),
        working_bytes=1_500 * expression.n_genes + 1_500 * n_measured,
        nanoseconds_per_pair=shared_samples + 40,
        value_bytes=12 * n_listed,
        nanoseconds_per_value=40,
    )


def _plain_cost(size: Size) -> Needs:
    from pymcp.association.correlation import is_mostly_filled

    expression = size.expression
    # Two products for the curves, then the passes that find the components.
    curves = 2 * costs.product_nanoseconds(size) if is_mostly_filled(expression) else 0
    components = 8 * 4 * 48 * expression.n_genes + 120 * expression.n_samples * size.n_threads
    scoring = Needs((), components, curves + 50, nanoseconds_per_value=15)
    return costs.correlating(size, 4, 4, 2).then(scoring)


def cost(size: Size, settings: Fitting) -> Needs:
    needs = _joint_cost(size) if size.is_joint else _plain_cost(size)
    return needs if settings.known is None else needs.then(_learning_cost(size, settings.known))


METHOD = Method(
    name="consensus",
    summary="Scores a pair highly if its genes go together unusually closely for them, also "
    "beyond the broad patterns that many genes share. Given known edges, it learns from them too.",
    settings=Fitting,
    run=run,
    learn=learn,
    cost=cost,
    directed=False,
    selects=False,
    has_null=True,
    always_gives_fdr=True,
    weighs_signs=True,
    takes_lazy_rows=True,
    references=(references.CLR,),
)
