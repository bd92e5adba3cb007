"""Learning each regulator's targets from known ones. docs/known-edges.md describes the method."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import Matrix, release, split
from pymcp.learning.decoys import DecoyRates
from pymcp.learning.evidence import Evidence, choose_examples, other_targets
from pymcp.learning.prior import Prior
from pymcp.learning.similarity import Profiles, Singles
from pymcp.learning.stack import Doubles, Sample, weigh
from pymcp.learning.validation import Figures, cross_validate

Places = NDArray[np.int64]

ROWS_AT_ONCE = 128
_PAIRS_TO_FIT = 10_000_000  # With more, a sample of the regulators stands for them all.
_MOST_EDGES = 20_000
_MOST_NON_EDGES = 60_000
_SOFTNESS = 0.5  # Of the bend that keeps scores positive.
_SURE_ENOUGH_FOR_A_SIGN = 0.05


class Learned(NamedTuple):
    """Some rows × genes."""

    scores: Singles
    fdr: Singles  # Of resembling the regulator's other known targets.
    signs: NDArray[np.int8]  # 0 where the known signs say nothing.


@dataclass(frozen=True)
class Learner:
    evidence: Evidence
    weights: Doubles  # Of each kind of evidence, in units of the default's score.
    offset: float
    varies: NDArray[np.bool_]
    rates: DecoyRates | None = None

    def resemblance(self, known: Any, others: Singles) -> Singles:
        return self._weighed(self.evidence.of_resemblance(known, others), known.shape)

    def of_decoys(self, known: Any, decoys: Singles) -> Singles:
        return self._weighed(self.evidence.of_decoys(known, decoys), (known.shape[0], len(decoys)))

    def _weighed(self, measures: Iterator[Singles], shape: tuple[int, int]) -> Singles:
        total = np.zeros(shape, np.float32)
        for weight, measure in zip(self.weights[2:].tolist(), measures, strict=True):
            total += weight * measure
        return total

    def score(self, known: Any, default: Singles) -> Learned:
        """Score some rows, given their known edges and their scores by default."""
        others = other_targets(known)
        is_learned = (others > 0) & self.varies
        resemblance = self.resemblance(known, others) * is_learned
        of_default, of_count = self.weights[:2].tolist()
        sums = of_default * default + of_count * self.evidence.of_counts(others)
        sums += resemblance + self.offset
        scores = np.where(is_learned, _positive(sums), default)
        fdr = np.ones_like(scores) if self.rates is None else self.rates.at(resemblance)
        signs = np.zeros(scores.shape, np.int8)
        if self.evidence.of_signs is not None:
            predicted = self.evidence.of_signs.predict(known, centred=False)
            signs[:] = np.sign(predicted) * (fdr <= _SURE_ENOUGH_FOR_A_SIGN)
        return Learned(scores, fdr, signs)


def _positive(values: Singles) -> Singles:
    """Come close to max(values, 0), but keep the order of the negative ones."""
    larger = (np.abs(values) + np.sqrt(np.square(values) + _SOFTNESS**2)) / 2
    return np.where(values > 0, larger, (_SOFTNESS / 2) ** 2 / larger)


def _blocks(rows: Places) -> Iterator[Places]:
    return (rows[some] for some in split(len(rows), ROWS_AT_ONCE))


def _draw_marked(
    marks: NDArray[np.bool_], importance: Doubles, most: int, rng: np.random.Generator
) -> tuple[Places, Doubles]:
    """Give the flat places of about ``most`` marks at most, and how many each stands for.

    A mark's chance is in proportion to its row's importance, until the whole row is taken.
    """
    counts = marks.sum(axis=1)
    order = np.argsort(-importance, kind="stable")
    remaining = np.cumsum((counts * importance)[order][::-1])[::-1]
    places = [np.empty(0, np.int64)]
    weights = [np.empty(0)]
    for row, left in zip(order, remaining, strict=True):
        if counts[row]:
            size = np.clip(round(most * counts[row] * importance[row] / left), 1, counts[row])
            drawn = rng.choice(np.flatnonzero(marks[row]), size, replace=False)
            places.append(row * marks.shape[1] + drawn)
            weights.append(np.full(size, counts[row] / size))
            most -= size
    return np.concatenate(places), np.concatenate(weights)


def _draw_pairs(
    prior: Prior, rows: Places, own_columns: Places, examples: Places, rng: np.random.Generator
) -> tuple[Places, Places, Doubles]:
    """Draw edges and non-edges from some rows; give their rows, columns and sampling weights."""
    is_edge = prior.edges[rows].astype(bool).toarray()
    if prior.non_edges is None:
        is_non_edge = np.zeros_like(is_edge)
        is_non_edge[:, examples] = True
        is_non_edge[np.arange(len(rows)), own_columns[rows]] = False
    else:
        is_non_edge = prior.non_edges[rows].astype(bool).toarray()
    edges = _draw_marked(is_edge, np.ones(len(rows)), _MOST_EDGES, rng)
    # The non-edges that look most like edges decide the fit, and large regulons have most of them.
    sizes = is_edge.sum(axis=1)
    non_edges = _draw_marked(is_non_edge & ~is_edge, sizes + sizes.mean() / 4, _MOST_NON_EDGES, rng)
    among_rows, columns = np.divmod(np.append(edges[0], non_edges[0]), is_edge.shape[1])
    return rows[among_rows], columns, np.append(edges[1], non_edges[1])


def _evidence_at(
    evidence: Evidence, known: Any, default: Matrix, rows: Places, columns: Places
) -> Doubles:
    """Give pairs × kinds of evidence, the default's score first."""
    table = None
    for block in _blocks(np.unique(rows)):
        inside = np.flatnonzero((block[0] <= rows) & (rows <= block[-1]))
        pairs = np.searchsorted(block, rows[inside]), columns[inside]
        others = other_targets(known[block])
        kinds = [default[block][pairs], evidence.of_counts(others[pairs])]
        kinds += [measure[pairs] for measure in evidence.of_resemblance(known[block], others)]
        release(default)
        if table is None:
            table = np.empty((len(rows), len(kinds)))
        table[inside] = np.column_stack(kinds)
    assert table is not None
    return table


def _spreads(table: Doubles, weights: Doubles) -> Doubles:
    """Give each kind's unit. The count's is a logarithm already, and keeps its own."""
    deviations = table - np.average(table, axis=0, weights=weights)
    spreads = np.sqrt(np.average(deviations**2, axis=0, weights=weights))
    spreads[1] = 1
    return np.where(spreads > 1e-9, spreads, 1)


def _decoy_rates(
    learner: Learner, known: Any, rows: Places, rng: np.random.Generator
) -> DecoyRates:
    def of_decoys(some: Places, decoys: Singles) -> Singles:
        return learner.of_decoys(known[rows[some]], decoys)

    n_components = learner.evidence.profiles.loadings.shape[1]
    blocks = (known[block] for block in _blocks(rows))
    real = [learner.resemblance(each, other_targets(each))[:, learner.varies] for each in blocks]
    return DecoyRates.of(np.vstack(real), of_decoys, n_components, rng)


def learn_targets(
    profiles: Profiles,
    prior: Prior,
    default: Matrix,
    own_columns: Places,
    *,
    all_genes: bool = False,
    folds: int = 5,
    seed: int = 0,
) -> tuple[Learner | None, Figures]:
    """Fit a learner, which is None if the prior adds nothing to the ``default`` scores.

    ``own_columns`` has each row's place among the genes. ``all_genes`` makes every gene an example.
    """
    rng = np.random.default_rng(seed)
    known = prior.edges
    varies = profiles.spreads > 0
    examples = np.flatnonzero(varies) if all_genes else choose_examples(known, varies, rng)
    evidence = Evidence(profiles, known, examples)

    covered = np.flatnonzero(np.diff(known.indptr))
    fitted_rows = np.sort(rng.permutation(covered)[: max(1, _PAIRS_TO_FIT // len(varies))])
    rows, columns, weights = _draw_pairs(prior, fitted_rows, own_columns, examples, rng)
    table = _evidence_at(evidence, known, default, rows, columns)
    spreads = _spreads(table, weights)
    centre = float(np.average(table[:, 0], weights=weights))
    table[:, 0] -= centre
    sample = Sample(table / spreads, np.abs(known[rows, columns]).astype(np.float64), weights)
    fold_of_gene = rng.permutation(len(varies)) % folds
    figures = cross_validate(sample, rows, fold_of_gene[columns])

    fitted = weigh(sample)
    if fitted is None:
        return None, figures
    in_scores = fitted.of_kinds * spreads[0] / spreads
    offset = float(fitted.offset * spreads[0] + centre * (1 - in_scores[0]))
    learner = Learner(evidence, in_scores, offset, varies)
    if in_scores[2:].any():
        learner = replace(learner, rates=_decoy_rates(learner, known, fitted_rows, rng))
    return learner, figures
