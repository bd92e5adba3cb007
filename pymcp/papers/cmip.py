"""The experiments of CMIP (Zheng et al. 2016), on the ten DREAM3 knock-out sets."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pymcp.data.expression import Expression
from pymcp.data.truth import Truth
from pymcp.evaluation.evaluate import Evaluation, evaluate
from pymcp.io.expression import read_expression
from pymcp.io.truth import read_truth
from pymcp.messages import InputError
from pymcp.networks.network import Network
from pymcp.scores.cmi_threshold import CUTOFFS
from pymcp.workflows.infer import cmi_network, mutual_info
from pymcp.workflows.stages import clr, dpi

Sets = list[tuple[Expression, Truth]]
_ORDERS = range(4)
_TABLE_2 = {
    "MI": (0.8004, 0.3537),
    "CMI, order 1": (0.7945, 0.3637),
    "CLR": (0.7632, 0.2076),
    "ARACNE": (0.6689, 0.1465),
}
_TABLE_1 = {5: (3, 7, 4, 4), 10: (5, 9, 9, 7), 20: (7, 10, 10, 10)}


def read_sets(folder: Path) -> Sets:
    found = sorted(folder.glob("dream3-*"))
    if not found:
        raise InputError(
            f"{folder} has no dream3-* folders, each with expression.tsv.gz and truth.tsv"
        )
    return [
        (read_expression(each / "expression.tsv.gz"), read_truth(each / "truth.tsv"))
        for each in found
    ]


def _judge(network: Network, truth: Truth) -> Evaluation:
    return evaluate(network, truth, pairs="all")


def accuracy_table(sets: Sets) -> pd.DataFrame:
    rows = []
    for expression, truth in sets:
        mi = mutual_info(expression, estimator="pearson")
        for name, network in zip(
            _TABLE_2, (mi, cmi_network(expression), clr(mi), dpi(mi)), strict=True
        ):
            result = _judge(network, truth)
            rows.append((name, result.auroc, _TABLE_2[name][0], result.auprc, _TABLE_2[name][1]))
    table = pd.DataFrame(rows, columns=["Method", "AUROC", "AUROC, paper", "AUPRC", "AUPRC, paper"])
    return table.groupby("Method", sort=False, as_index=False).mean()


def offset_table(sets: Sets) -> pd.DataFrame:
    gaps, bests = np.zeros((2, len(_ORDERS), len(sets)))
    for index, (expression, truth) in enumerate(sets):
        automatic = cmi_network(expression, order=0).parameters["threshold"]
        for order in _ORDERS:
            networks = (
                cmi_network(expression, order=order, threshold=cutoff) for cutoff in CUTOFFS
            )
            best = CUTOFFS[
                np.argmax([_judge(network, truth).accuracy or 0 for network in networks])
            ]
            gaps[order, index], bests[order, index] = abs(automatic - best), best

    def listed(counts: object) -> str:
        return ", ".join(map(str, np.asarray(counts)))

    return pd.DataFrame(
        {
            "Offset under": f"{percent}%",
            "Of the range": listed((gaps < percent / 100).sum(axis=1)),
            "Of the best cut-off": listed((gaps < bests * percent / 100).sum(axis=1)),
            "Paper": listed(paper),
        }
        for percent, paper in _TABLE_1.items()
    )


def order_table(sets: Sets) -> pd.DataFrame:
    shown = {
        "accuracy": "Accuracy",
        "tpr": "TPR",
        "fpr": "FPR",
        "ppv": "PPV",
        "auroc": "AUROC",
        "auprc": "AUPRC",
    }
    results = pd.DataFrame(
        {"Order": order} | _judge(cmi_network(expression, order=order), truth).summary()
        for order in _ORDERS
        for expression, truth in sets
    )
    return results.groupby("Order")[list(shown)].mean().rename(columns=shown).reset_index()


def tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    sets = read_sets(folder)
    yield "CMIP, Table 2: means over the DREAM3 sets", accuracy_table(sets)
    yield (
        "CMIP, Table 1: sets whose automatic threshold is near the best, for orders 0 to 3",
        offset_table(sets),
    )
    yield "CMIP, Figure 3: orders, at the automatic threshold", order_table(sets)
