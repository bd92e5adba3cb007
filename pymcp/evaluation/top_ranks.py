"""NetBenchmark's AUPR20 and AUROC20: areas over the top fifth of the ranked pairs."""

from typing import Any, NamedTuple

import numpy as np

from pymcp.data.network import Network
from pymcp.evaluation.curves import rank
from pymcp.evaluation.pairs import UNSCORED, label_pairs, larger_direction
from pymcp.io.network import load_network
from pymcp.io.truth import read_truth
from pymcp.messages import InputError
from pymcp.options import check_options


class TopAreas(NamedTuple):
    aupr: float
    auroc: float


def _squared(network: Network) -> Network:
    """Give the regulators' network over all genes; the other genes' rows are 0."""
    if network.is_square:
        return network
    if network.source_columns.min() < 0:
        raise InputError("each row's gene must be among the columns too")
    scores = np.zeros((network.shape[1],) * 2, network.scores.dtype)
    scores[network.source_columns] = network.scores
    return Network(scores, network.targets, network.targets, directed=True)


def netbenchmark_scores(network: Any, truth: Any, *, top_percent: float = 20) -> TopAreas:
    """Give NetBenchmark's AUPR and AUROC over the best ``top_percent`` of the unordered pairs.

    Network and truth are symmetrised by the larger direction, and matched by name. The non-zero
    scores are ranked, and tied edges share their true positives evenly. Where NetBenchmark pads a
    short list with random pairs, this takes their expected value. The areas are not rescaled.
    """
    check_options(top_percent=top_percent)
    network = _squared(load_network(network, dtype=np.float64))
    labels = label_pairs(network, read_truth(truth), directed=False, pairs="all")
    scores = larger_direction(network.scores, network) if network.directed else network.scores
    ranked = rank(np.where(scores == 0, -np.inf, scores), labels.matrix)
    rows = np.arange(1, round((ranked.n_positives + ranked.n_negatives) * top_percent / 100) + 1)
    true = ranked.expected_true(rows)
    recall, false_rate = true / ranked.n_positives, (rows - true) / ranked.n_negatives
    auroc = np.trapezoid(recall, false_rate)
    listed = np.count_nonzero((scores != 0) & (labels.matrix != UNSCORED))
    if 0 < len(rows) <= listed and listed - ranked.expected_true(listed) == 1 - true[0]:
        auroc = recall[-1]  # NetBenchmark's rule for an unpadded list whose ROC curve has no width.
    return TopAreas(float(np.trapezoid(true / rows, recall)), float(auroc))
