"""The default method: three views of each pair's dependence, added up.

docs/methods.md gives the formula, and docs/accuracy.md what each part contributes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.association.components import Components, leading_components
from pymcp.association.correlation import Standardized, correlations_of, gaussian_mi
from pymcp.association.curvature import curvatures, gene_shapes
from pymcp.association.estimators import new_network
from pymcp.association.pairwise import Genes
from pymcp.data.bands import Matrix, bands, split
from pymcp.execution.runner import Runner
from pymcp.execution.symmetry import mirror_lower
from pymcp.kernels.zscores import add_moments, write_z
from pymcp.networks.network import Network
from pymcp.scores.zscores import z_lines

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]

_MOST_GROUPS = 32  # Of bands, each of which sums the columns on its own.


@dataclass(frozen=True)
class Recipe:
    """The consensus's constants. Users never set these; benchmarks/accuracy.py varies them."""

    components: int = 32
    ridge: float = 0.15  # Times the number of genes to the power 2/3.
    curves: float = 1
    tails: float = 0.125  # A gene's dependences are divided by its kurtosis to this power.
    dependence: float = 1  # The weights of the three views.
    specific: float = 0.5
    likeness: float = 2
    moderation: float = 0.25
    least_trust: float = 0.7
    hubs: float = 0.5
    level: float = 0.25


class Views(NamedTuple):
    """Some rows of each view. Self-pairs are 0."""

    dependence: Matrix  # Along a line or a curve.
    specific: Matrix  # The size of the correlation once the large components are flattened.
    likeness: Matrix  # That correlation with its sign, relative to what is left of the two genes.


class Pairs:
    """The products of all pairs, from which any rows of the views follow cheaply."""

    def __init__(
        self,
        standardized: Standardized,
        sources: Genes,
        correlations: Matrix,
        recipe: Recipe,
        runner: Runner,
    ) -> None:
        self.sources = sources
        self.correlations = correlations
        self.shape = self.correlations.shape
        self.is_square = self.shape[0] == self.shape[1]
        self.curve_weight = recipe.curves
        if standardized.is_dense:
            shapes = gene_shapes(standardized, runner)
            self.curvatures = curvatures(standardized, shapes, sources, runner)
            self.damping = shapes.kurtosis**-recipe.tails
        else:  # A gene that is mostly 0 shows no curve, and its tail is its signal.
            self.curvatures = runner.storage.matrix(self.shape)
            self.damping = np.ones(self.shape[1], np.float32)
        components = leading_components(standardized, recipe.components, runner)
        ridge = recipe.ridge * np.count_nonzero(standardized.scales) ** (2 / 3)
        self.common = _common_factors(components, ridge)
        self.inverse_lengths = np.maximum(1 - np.vecdot(self.common, self.common), 1e-6) ** -0.5

    def views(self, band: slice) -> Views:
        genes = self.sources[band]
        correlations = self.correlations[band]
        dependence = np.sqrt(np.square(correlations) + self.curve_weight * self.curvatures[band])
        dependence *= self.damping
        dependence *= self.damping[genes, None]
        flattened = correlations - self.common[genes] @ self.common.T
        flattened[np.arange(len(genes)), genes] = 0
        specific = np.abs(flattened)
        flattened *= self.inverse_lengths
        flattened *= self.inverse_lengths[genes, None]
        return Views(dependence, specific, flattened)

    def groups_of_bands(self) -> list[list[slice]]:
        every_band = bands(self.shape)
        size = -(-len(every_band) // _MOST_GROUPS)
        return [every_band[some] for some in split(len(every_band), size)]


def _common_factors(components: Components, ridge: float) -> Singles:
    """Give F such that C - FFᵀ is, but for its scale, C (C + ridge)⁻¹ in these components."""
    kept = (components.next_variance + ridge) / (components.variances + ridge)
    return (components.loadings * np.sqrt(1 - kept)).astype(np.float32)


def _closeness(views: Views) -> Matrix:
    return np.square(views.dependence) * views.specific


class _Sums(NamedTuple):
    """Moments are sums and sums of squares; the first axis has dependence, then specific."""

    of_rows: Doubles
    of_columns: Doubles
    of_likeness: Doubles  # Squares, then fourth powers of the positive and the negative values.
    closest: Singles  # Each column's largest `_closeness`.
    strongest: Singles  # Each gene's largest dependence, whether as a source or as a target.


def _sum_up(pairs: Pairs, runner: Runner) -> _Sums:
    def measure(group: list[slice]) -> _Sums:
        of_rows = []
        of_columns = np.zeros((2, 2, 0 if pairs.is_square else pairs.shape[1]))
        of_likeness = np.zeros(3)
        closest = np.zeros(pairs.shape[1], np.float32)
        strongest = np.zeros(pairs.shape[1], np.float32)
        for band in group:
            views = pairs.views(band)
            moments = np.zeros((2, band.stop - band.start, 2))
            for place, view in enumerate((views.dependence, views.specific)):
                add_moments(view, pairs.sources[band], moments[place], of_columns[place])
            of_rows.append(moments)
            squares = np.square(views.likeness)
            positive = squares * (views.likeness > 0)
            negative = squares - positive
            of_likeness += squares.sum(), np.vdot(positive, positive), np.vdot(negative, negative)
            np.maximum(strongest, views.dependence.max(axis=0), out=strongest)
            np.maximum.at(strongest, pairs.sources[band], views.dependence.max(axis=1))
            if pairs.is_square:
                np.maximum(closest, _closeness(views).max(axis=0), out=closest)
            runner.storage.release()
        return _Sums(np.concatenate(of_rows, axis=1), of_columns, of_likeness, closest, strongest)

    parts = runner.collect("Backgrounds", pairs.groups_of_bands(), measure)
    return _Sums(
        np.concatenate([part.of_rows for part in parts], axis=1),
        np.sum([part.of_columns for part in parts], axis=0),
        np.sum([part.of_likeness for part in parts], axis=0),
        np.max([part.closest for part in parts], axis=0),
        np.max([part.strongest for part in parts], axis=0),
    )


def _likeness_scale(sums: _Sums, n_pairs: int) -> float:
    """Give the factor that turns likeness into z-scores, and weighs it by how one-sided it is.

    Genes that share a regulator mostly rise together. Where strong negative values are as common as
    positive ones, the sign says nothing, and this view drops out.
    """
    squares, positive, negative = sums.of_likeness
    if positive <= negative:
        return 0.0
    return float((1 - negative / positive) / np.sqrt(squares / n_pairs))


def _trust(strongest: Singles, sources: Genes, n_samples: int, least: float) -> Singles:
    """Give each gene 1, or down to ``least`` if its strongest dependence is what noise reaches."""
    partners = np.full(len(strongest), len(sources))
    partners[sources] = len(strongest)
    # Among k independent partners, the largest N·r² is about 2 ln k.
    evidence = n_samples * np.square(strongest) / (2 * np.log(partners + 1))
    return np.interp(evidence, [1, 1.75], [least, 1]).astype(np.float32)


def _hubs(pairs: Pairs, closest: Singles, runner: Runner) -> Singles:
    """Give log(1 + the number of genes whose closest partner each gene is)."""
    # Duplicates, which differ only by rounding, share a vote.
    needed = np.maximum(closest * np.float32(0.9999), 1e-30)

    def votes(band: slice) -> NDArray[np.int64]:
        return np.flatnonzero(_closeness(pairs.views(band)) >= needed) + band.start * len(needed)

    cast = np.concatenate(runner.collect("Hubs", bands(pairs.shape), votes))
    rows, columns = np.divmod(cast, len(needed))
    counts = np.bincount(rows, 1 / np.bincount(columns)[columns], len(needed))
    return np.log1p(counts).astype(np.float32)


def _levels(standardized: Standardized, sources: Genes) -> Singles:
    """Place each regulator's root mean square among the others', from -1 to 1.

    That is its expression, or in log-ratios its response. A weak signal is mostly noise. In
    sparse data all stand at 0, since an edge's support says the same.
    """
    spreads = standardized.spreads[sources]
    varies = spreads > 0
    levels = np.zeros(len(sources), np.float32)
    if standardized.is_dense and varies.any():
        logs = np.log(np.hypot(standardized.means[sources], spreads)[varies])
        # The constant keeps regulators level where they differ only by rounding, as in scaled data.
        levels[varies] = np.tanh((logs - np.median(logs)) / (logs.std() + 0.02))
    return levels


def _clr(view: Matrix, row_lines: Doubles, column_lines: Doubles) -> Matrix:
    write_z(view, row_lines, column_lines, True, view)
    return view


def consensus_network(
    standardized: Standardized,
    sources: Genes,
    recipe: Recipe,
    runner: Runner,
    correlations: Matrix | None = None,
) -> Network:
    """Score the pairs. Where their ``correlations`` are given, the scores take their place."""
    if correlations is None:
        correlations = correlations_of(standardized, sources, runner, np.float32)
    pairs = Pairs(standardized, sources, correlations, recipe, runner)
    sums = _sum_up(pairs, runner)
    # The products give way to the scores and the direct weights, a band at a time.
    network = new_network(standardized.expression, sources, pairs.correlations, unit="nats")
    row_lines = [z_lines(network, 0, each, recipe.moderation) for each in sums.of_rows]
    if pairs.is_square:
        column_lines = [lines.T.copy() for lines in row_lines]
        hubs = 1 + recipe.hubs * _hubs(pairs, sums.closest, runner)
    else:  # Being a hub is evidence of being a regulator, which a list of regulators has settled.
        of_columns = [z_lines(network, 1, each.T, recipe.moderation) for each in sums.of_columns]
        column_lines = [lines.T.copy() for lines in of_columns]
        levels = 1 + recipe.level * _levels(standardized, sources)
    likeness_weight = recipe.likeness * _likeness_scale(sums, pairs.correlations.size)
    trust = _trust(sums.strongest, sources, standardized.expression.n_samples, recipe.least_trust)
    plain = runner.storage.matrix(pairs.shape, np.float16)

    def write(band: slice) -> None:
        views = pairs.views(band)
        scores = likeness_weight * np.maximum(views.likeness, 0)
        scores += recipe.dependence * _clr(views.dependence, row_lines[0][band], column_lines[0])
        scores += recipe.specific * _clr(views.specific, row_lines[1][band], column_lines[1])
        scores *= np.maximum(hubs[band, None], hubs) if pairs.is_square else levels[band, None]
        scores *= np.minimum(trust[sources[band], None], trust)
        correlations = pairs.correlations[band]
        plain[band] = correlations
        # To second order, a small correlation ρ carries ρ²/2 nats.
        pairs.curvatures[band] = gaussian_mi(np.square(correlations)) + pairs.curvatures[band] / 2
        correlations[:] = scores

    runner.update("Scores", bands(pairs.shape), write)
    if pairs.is_square:
        mirror_lower(network.scores, runner)  # Rounding leaves the two directions unequal.
    return replace(network, direct=pairs.curvatures, correlation=plain)
