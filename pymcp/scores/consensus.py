"""The default method: MCP scores and partial correlations, each against its background.

docs/methods.md gives the formula, and docs/choosing.md what each part contributes.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.correlation import correlate
from pymcp.association.estimators import estimate
from pymcp.association.pairwise import Genes
from pymcp.association.partial_correlation import partial_correlations
from pymcp.association.ranking import mean_ranks
from pymcp.data.bands import Matrix, bands
from pymcp.data.expression import Expression
from pymcp.execution.by_bands import by_bands
from pymcp.execution.runner import Runner
from pymcp.networks.network import Network
from pymcp.scores.mcp import mcp_network
from pymcp.scores.zscores import combine_z
from pymcp.settings.estimators import Estimating


@dataclass(frozen=True)
class Recipe:
    """The consensus's constants. Users never set these; benchmarks/accuracy.py varies them."""

    weights: Estimating
    mcp_power: float = 0.5  # The MCP part is ρ to this power times MI to the rest.
    ridge: float = 7 / 3  # That is, 70% shrinkage towards the identity.
    moderation: float = 0.25
    least_trust: float = 0.5


class Mixture(NamedTuple):
    """The weights of the parts, which known edges can change."""

    mcp: float  # The partial correlations get the rest.
    hubs: float


class Parts(NamedTuple):
    mi: Network
    mcp: Matrix
    partial: Matrix
    trust: NDArray[np.float32]  # Per gene.
    hubs: NDArray[np.float32]  # Per gene.

    @property
    def default_mixture(self) -> Mixture:
        # Being a hub is evidence of being a regulator, which a list of regulators has settled.
        return Mixture(mcp=0.5, hubs=0.0 if self.mi.directed else 0.5)

    def mix(self, mixture: Mixture, mcp: Any, partial: Any, rows: Any, columns: Any) -> Matrix:
        """Score pairs, given the two parts' values for them."""
        genes = self.mi.source_columns[rows]
        trust = np.minimum(self.trust[genes], self.trust[columns])
        hubs = np.maximum(self.hubs[genes], self.hubs[columns])
        scores: Matrix = (mixture.mcp * mcp + (1 - mixture.mcp) * partial) * trust
        return scores * (1 + mixture.hubs * hubs)


def _column_maxima(shape: tuple[int, ...], block_of: Any, runner: Runner) -> NDArray[np.float32]:
    every_band = bands(shape, 1 << 21)
    return np.asarray(
        np.max(runner.collect("Hubs", every_band, lambda b: block_of(b).max(0)), axis=0)
    )


def _trust(expression: Expression, sources: Genes, least: float, runner: Runner) -> NDArray[Any]:
    """Give each gene 1, or down to ``least`` if its best rank correlation is what noise reaches.

    Ranks, because MI and Pearson correlations can be large from one outlying sample.
    """
    squares = correlate(
        mean_ranks(expression, runner), sources, runner, np.float32, finish=np.square
    )
    # Among k independent partners, the largest N·r² is about 2 ln k.
    evidence = _column_maxima(squares.shape, squares.__getitem__, runner) / np.log(len(sources) + 1)
    best = runner.collect("Hubs", bands(squares.shape), lambda band: squares[band].max(axis=1))
    evidence[sources] = np.concatenate(best) / np.log(expression.n_genes + 1)
    return np.interp(evidence * expression.n_samples / 2, [1.25, 2.5], [least, 1]).astype(
        np.float32
    )


def _hubs(mi: Network, partial: Matrix, runner: Runner) -> NDArray[np.float32]:
    """Give log(1 + the number of genes whose closest partner each gene is)."""

    def closeness(band: slice) -> Matrix:
        return mi.scores[band] * partial[band]

    # Duplicates, which differ only by rounding, share a vote.
    needed = np.maximum(_column_maxima(mi.shape, closeness, runner) * np.float32(0.9999), 1e-30)

    def votes(band: slice) -> NDArray[np.int64]:
        return np.flatnonzero(closeness(band) >= needed) + band.start * mi.shape[1]

    rows, columns = np.divmod(
        np.concatenate(runner.collect("Hubs", bands(mi.shape), votes)), mi.shape[1]
    )
    counts = np.bincount(mi.source_columns[rows], 1 / np.bincount(columns)[columns], mi.shape[1])
    return np.log1p(counts).astype(np.float32)


def consensus_parts(
    expression: Expression, sources: Genes, recipe: Recipe, runner: Runner
) -> Parts:
    trust = _trust(expression, sources, recipe.least_trust, runner)
    trust[np.equal(*expression.ranges())] = 0
    mi = estimate(expression, sources, recipe.weights, runner)
    partial, correlation = partial_correlations(expression, sources, recipe.ridge, runner)
    hubs = _hubs(mi, partial, runner)
    ratios = mcp_network(mi, 4, runner).scores
    power = recipe.mcp_power

    def damp(band: slice) -> Matrix:
        # A ratio alone ignores scale: it is at least 1 for every gene's best edge, however weak.
        return ratios[band] ** power * mi.scores[band] ** (1 - power)

    by_bands("Scores", mi.shape, damp, runner, out=ratios)
    for part in (ratios, partial):
        combine_z(mi.rescored(part), "clr", runner, part, recipe.moderation)
    return Parts(replace(mi, correlation=correlation), ratios, partial, trust, hubs)


def consensus_network(
    parts: Parts, mixture: Mixture, runner: Runner, out: Matrix | None = None
) -> Network:
    def compute(band: slice) -> Matrix:
        rows = np.arange(band.start, band.stop)[:, None]
        return parts.mix(mixture, parts.mcp[band], parts.partial[band], rows, slice(None))

    scores = by_bands("Scores", parts.mi.shape, compute, runner, out=out)
    return parts.mi.rescored(scores, method="consensus", mixture=mixture._asdict())
