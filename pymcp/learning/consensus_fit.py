"""Letting known edges weigh the parts of the consensus."""

import itertools
from typing import Any

import numpy as np

from pymcp.data.bands import take_pairs
from pymcp.data.truth import Truth
from pymcp.evaluation.curves import average_precision, rank
from pymcp.evaluation.pairs import NEGATIVE, POSITIVE, label_pairs
from pymcp.messages import log
from pymcp.scores.consensus import Mixture, Parts

_CANDIDATES = list(itertools.product((0.0, 0.25, 0.5, 0.75, 1.0), (0.0, 0.25, 0.5, 1.0, 2.0)))
_MOST_NEGATIVES = 300_000  # A weighted sample of this many stands for the rest.
_FEWEST_POSITIVES_PER_FOLD = 4


def fit_mixture(
    parts: Parts, known: Truth, pairs: str, folds: int, seed: int
) -> tuple[Mixture, dict[str, Any]]:
    """Give the mixture to use, and the cross-validated figures behind that choice.

    The default stays unless choosing on the other folds beats it, in the held-out ones, by more
    than two standard errors, and the known edges rank clearly better than random pairs.
    """
    labels, rng = label_pairs(parts.mi, known, pairs=pairs).matrix, np.random.default_rng(seed)
    positives, default = np.flatnonzero(labels == POSITIVE), parts.default_mixture
    if len(positives) < _FEWEST_POSITIVES_PER_FOLD * folds:
        log.warning(
            f"Kept the default weights: {len(positives)} known edges are too few to learn from"
        )
        return default, {"learned": False}
    n_negatives = np.count_nonzero(labels == NEGATIVE)
    if n_negatives <= _MOST_NEGATIVES:
        negatives = np.flatnonzero(labels == NEGATIVE)
    else:
        drawn = rng.choice(labels.size, labels.size * _MOST_NEGATIVES // n_negatives, replace=False)
        negatives = drawn[labels.take(drawn) == NEGATIVE]
    chosen = np.concatenate([rng.permutation(positives), rng.permutation(negatives)])
    rows, columns = np.divmod(chosen, labels.shape[1])
    values = take_pairs(parts.mcp, rows, columns), take_pairs(parts.partial, rows, columns)
    in_fold = np.arange(len(chosen)) % folds == np.arange(folds)[:, None]
    subsets = np.where(np.vstack([in_fold.any(axis=0), ~in_fold, in_fold]), labels.take(chosen), -1)

    def areas_of(mixture: Mixture) -> list[float]:
        scores = parts.mix(mixture, *values, rows, columns)[None]
        rankings = (rank(scores, subset[None]) for subset in subsets)
        weight = n_negatives / len(negatives)
        return [average_precision(each.positives, each.reached * weight) for each in rankings]

    mixtures = [default, *(Mixture(*pair) for pair in _CANDIDATES if pair != default)]
    whole, without, within = np.split(
        np.array([areas_of(m) for m in mixtures]), [1, 1 + folds], axis=1
    )
    held_out = within[without.argmax(axis=0), np.arange(folds)]
    gains = held_out - within[0]
    best = mixtures[whole.argmax()]
    auroc = rank(parts.mix(best, *values, rows, columns)[None], subsets[:1]).auroc
    informative = (auroc - 0.5) * np.sqrt(12 * len(positives)) > 3  # Mann and Whitney's z.
    learned = bool(informative and gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(folds))
    mixture = best if learned else default
    log.info(
        f"{'Learned' if learned else 'Kept the default'} weights {mixture._asdict()}: AUPRC "
        f"{held_out.mean():.4f} cross-validated, against {within[0].mean():.4f} by default"
    )
    figures = {"cv_auprc": float(held_out.mean()), "default_cv_auprc": float(within[0].mean())}
    return mixture, {"learned": learned, **figures}
