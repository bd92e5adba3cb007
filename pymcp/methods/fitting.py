"""What the methods that learn from known edges share."""

from typing import Any

from pymcp.settings.judging import PairChoice
from pymcp.settings.record import setting
from pymcp.settings.rules import whole
from pymcp.settings.running import Seeded


class Fitting(Seeded):
    """By the time that a method runs, `known` has been read into a `Truth`."""

    known: Any = setting(
        None, "Known edges to learn from, with any signs or weights: a table, a matrix or a file."
    )
    pairs: PairChoice = setting(
        "auto", "Which pairs are the negatives, as in evaluate.", needs="known"
    )
    folds: int = setting(5, "Folds of the cross-validation.", whole(2, 100), needs="known")


def fitting_bytes(n_pairs: int, n_threads: int, settings: Fitting) -> int:
    """Give the working memory of an ensemble's fit: the pairs' labels, and the threads' counts."""
    return 4 * n_pairs + 300 * n_threads * settings.folds * int(settings.known.labels.sum())
