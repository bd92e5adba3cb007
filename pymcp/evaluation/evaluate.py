"""A network's accuracy against known edges."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from pymcp.data.network import Network
from pymcp.data.selection import select_pairs
from pymcp.evaluation.curves import Ranked, average_precision, rank
from pymcp.evaluation.pairs import NEGATIVE, POSITIVE, Labels, label_pairs, larger_direction
from pymcp.io.network import load_network
from pymcp.io.regulators import read_regulators
from pymcp.io.truth import read_truth
from pymcp.messages import log
from pymcp.options import check_options

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns.

    Attributes
    ----------
    auprc, auroc
        Average precision, tied scores as one step; and the area under ROC, ties as half.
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


def _judge_selection(network: Network, labels: Labels, selection: dict[str, Any]) -> dict[str, Any]:
    if any(value is not None for value in selection.values()) or "fdr" in network.parameters:
        chosen = np.zeros(network.shape, bool)
        chosen[select_pairs(network, **selection)] = True
    elif network.kept is not None:
        chosen = network.kept
    else:
        return {}
    if not (labels.directed and network.directed):
        chosen = larger_direction(chosen, network)
    picked = labels.matrix[chosen]
    true, false = (int(np.count_nonzero(picked == label)) for label in (POSITIVE, NEGATIVE))
    positives, negatives = (
        np.count_nonzero(labels.matrix == label) for label in (POSITIVE, NEGATIVE)
    )
    return {
        "n_selected": true + false,
        "tpr": float(true / positives),
        "fpr": float(false / negatives),
        "ppv": true / (true + false) if true + false else float("nan"),
        "accuracy": float((true + negatives - false) / (positives + negatives)),
    }


def evaluate(
    network: Any,
    truth: Any,
    *,
    directed: bool | None = None,
    pairs: str = "auto",
    regulators: Any = None,
    exclude: Any = None,
    top: int | None = None,
    min_weight: float | None = None,
    fdr: float | None = None,
) -> Evaluation:
    """Score a network against known edges, matched by name. Self-pairs are never scored.

    Parameters
    ----------
    network
        A `Network`, DataFrame, square array or file.
    truth
        Whatever `read_truth` takes.
    directed
        Score ordered pairs. By default, a symmetric network is scored on unordered pairs, true if
        either direction is.
    pairs
        ``"listed"``: those in the truth. ``"all"``. ``"regulators"``: regulators with a true edge
        × genes that are the target of one. ``"auto"`` is the first if the truth lists negatives,
        else the second for a square network and the third for any other.
    regulators
        Score only these rows, as if the network had no others.
    exclude
        Pairs to leave out, such as those that a fit has seen.
    top, min_weight, fdr
        Select the edges for TPR, FPR, PPV and accuracy. By default, those that the method kept.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.evaluate([[0, 3, 1], [3, 0, 2], [1, 2, 0]], [("0", "1"), ("2", "1")]).auprc
    1.0
    """
    check_options(pairs=pairs, top=top, min_weight=min_weight, fdr=fdr)
    network = load_network(network, directed, np.float64)  # Rounding given scores would add ties.
    if network.parameters.get("only_selected"):
        log.warning("This network lists only some edges; all other pairs tie at 0")
    labels = label_pairs(
        network,
        read_truth(truth),
        directed=directed,
        pairs=pairs,
        regulators=None if regulators is None else read_regulators(regulators),
        exclude=None if exclude is None else read_truth(exclude),
    )
    scores = network.scores
    if network.directed and not labels.directed:
        scores = larger_direction(scores, network)
    ranked = rank(scores, labels.matrix)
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
        **_judge_selection(network, labels, {"top": top, "min_weight": min_weight, "fdr": fdr}),
    )
