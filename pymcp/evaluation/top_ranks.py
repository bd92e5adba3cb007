"""NetBenchmark's AUPR20 and AUROC20: areas over the top fifth of the ranked pairs."""

from typing import Any, NamedTuple

import numpy as np

from pymcp.evaluation.curves import rank
from pymcp.evaluation.pairs import UNSCORED, label_pairs, larger_direction
from pymcp.io.truth import read_truth
from pymcp.messages import InputError
from pymcp.networks.network import Network
from pymcp.networks.reading import load_network
from pymcp.settings import references
from pymcp.settings.judging import TopRanks
from pymcp.settings.public import public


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


@public(TopRanks, references=[references.NETBENCHMARK])
def netbenchmark_scores(
    network: Any, truth: Any, *, top_percent: float = TopRanks.top_percent
) -> TopAreas:
    """Give NetBenchmark's AUPR and AUROC over the best ``top_percent`` of the unordered pairs.

    These are the areas under the precision-recall and the ROC curve. At the default of 20%,
    NetBenchmark calls them AUPR20 and AUROC20.

    Network and truth are symmetrised by the larger direction, and matched by name. The non-zero
    scores are ranked, and tied edges share their true positives evenly. Where NetBenchmark pads a
    short list with random pairs, this takes their expected value. The areas are not rescaled.

    Parameters
    ----------
    network, truth
        As for `evaluate`.
    {options}

    Returns
    -------
    The two areas, ``aupr`` and ``auroc``.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200)
    >>> network = pymcp.infer(data.expression, method="mcp")
    >>> pymcp.netbenchmark_scores(network, data.truth).aupr > 0.2
    True
    """
    network = _squared(load_network(network, dtype=np.float64).to_dense())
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
