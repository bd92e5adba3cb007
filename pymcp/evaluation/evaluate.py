"""A network's accuracy against known edges."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.bands import take_pairs
from pymcp.evaluation.curves import Ranked, average_precision, rank
from pymcp.evaluation.pairs import (
    NEGATIVE,
    POSITIVE,
    Labels,
    label_pairs,
    larger_direction,
    mirrored,
)
from pymcp.io.regulators import read_regulators
from pymcp.io.truth import read_truth
from pymcp.machine import check_room
from pymcp.messages import log
from pymcp.networks.network import Network
from pymcp.networks.reading import load_network
from pymcp.networks.sparse import stored_pairs
from pymcp.settings.edges import Selection
from pymcp.settings.judging import Scoring
from pymcp.settings.public import public

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns.

    Attributes
    ----------
    auprc, auroc
        The area under the precision-recall curve, as average precision with tied scores as one
        step; and the chance that a true edge ranks above a false one, with ties as half.
    early_precision
        The precision among as many top pairs as there are true edges.
    baseline
        The share of true pairs: the AUPRC and early precision of a random ranking.
    directed, pairs
        Whether pairs were ordered, and which were scored.
    missing_genes
        Genes of the truth that the network lacks. Their pairs are left out.
    n_selected, tpr, fpr, ppv, accuracy
        For the selected edges among the scored pairs; None if there is no selection.
    """

    auprc: float
    auroc: float
    early_precision: float
    baseline: float
    directed: bool
    pairs: str
    n_pairs: int
    n_positives: int
    missing_genes: int
    ranked: Ranked = field(repr=False, compare=False)
    n_selected: int | None = None
    tpr: float | None = None
    fpr: float | None = None
    ppv: float | None = None
    accuracy: float | None = None

    def summary(self) -> dict[str, Any]:
        """Give the figures that apply, by name."""
        named = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        return {name: value for name, value in named.items() if value is not None}

    @property
    def pr_curve(self) -> pd.DataFrame:
        """``recall`` and ``precision`` at each corner."""
        import pandas as pd

        true, false = (counts[1:] for counts in self.ranked.corners())
        return pd.DataFrame({"recall": true / self.n_positives, "precision": true / (true + false)})

    @property
    def roc_curve(self) -> pd.DataFrame:
        """``fpr`` and ``tpr`` at each corner."""
        import pandas as pd

        true, false = self.ranked.corners()
        return pd.DataFrame({"fpr": false / false[-1], "tpr": true / true[-1]})


def _rank_dense(network: Network, labels: Labels) -> Ranked:
    scores = network.scores
    if network.directed and not labels.directed:
        check_room(2 * scores.nbytes, "scoring unordered pairs")
        scores = larger_direction(scores, network)
    return rank(scores, labels.matrix)


def _rank_sparse(network: Network, labels: Labels) -> Ranked:
    pairs, their_labels, n_others = labels.beside(stored_pairs(network.scores))
    scores = take_pairs(network.scores, *pairs)
    if not labels.directed:
        scores = np.maximum(scores, take_pairs(network.scores, *mirrored(network, pairs)))
    return rank(scores[None], their_labels[None], n_others)


def _judge_selection(network: Network, labels: Labels, ranked: Ranked) -> dict[str, Any]:
    """Score the edges of a sparse network as a yes-or-no answer."""
    pairs, their_labels, _ = labels.beside(stored_pairs(network.kept))
    is_edge = take_pairs(network.kept, *pairs)
    if not labels.directed:
        is_edge |= take_pairs(network.kept, *mirrored(network, pairs))
    true = int(np.count_nonzero(their_labels[is_edge] == POSITIVE))
    false = int(np.count_nonzero(their_labels[is_edge] == NEGATIVE))
    positives, negatives = ranked.n_positives, ranked.n_negatives
    return {
        "n_selected": true + false,
        "tpr": true / positives,
        "fpr": false / negatives,
        "ppv": true / (true + false) if true + false else float("nan"),
        "accuracy": (true + negatives - false) / (positives + negatives),
    }


@public(Scoring, Selection.records("top", "min_weight", "fdr"))
def evaluate(network: Any, truth: Any, **options: Any) -> Evaluation:
    """Score a network against known edges, matched by name. Self-pairs are never scored.

    ``top``, ``min_weight`` and ``fdr`` select the edges for TPR, FPR, PPV and accuracy; by default
    those are the network's own selection.

    Parameters
    ----------
    network
        A `Network`, DataFrame, square array or file.
    truth
        Whatever `read_truth` takes.
    {options}

    Returns
    -------
    An `Evaluation`: ``auprc``, ``auroc``, the random ``baseline``, and the curves.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.evaluate([[0, 3, 1], [3, 0, 2], [1, 2, 0]], [("0", "1"), ("2", "1")]).auprc
    1.0
    """
    scoring, selection = Scoring.of(options), Selection.of(options).in_effect()
    # Rounding given scores would add ties.
    network = load_network(network, scoring.directed, np.float64)
    if network.n_held < network.n_pairs:
        log.warning("This network lists only some edges; all other pairs tie at 0")
    labels = label_pairs(
        network,
        read_truth(truth),
        directed=scoring.directed,
        pairs=scoring.pairs,
        regulators=None if scoring.regulators is None else read_regulators(scoring.regulators),
        exclude=None if scoring.exclude is None else read_truth(scoring.exclude),
    )
    ranked = _rank_sparse(network, labels) if network.is_sparse else _rank_dense(network, labels)
    of_selection = {}
    if selection or network.has_selection:
        of_selection = _judge_selection(network.select(**selection), labels, ranked)
    n_positives, n_pairs = ranked.n_positives, ranked.n_positives + ranked.n_negatives
    return Evaluation(
        auprc=float(average_precision(ranked.positives, ranked.reached)),
        auroc=ranked.auroc,
        early_precision=float(ranked.expected_true(n_positives) / n_positives),
        baseline=n_positives / n_pairs,
        directed=labels.directed,
        pairs=labels.pairs,
        n_pairs=n_pairs,
        n_positives=n_positives,
        missing_genes=labels.missing_genes,
        ranked=ranked,
        **of_selection,
    )
