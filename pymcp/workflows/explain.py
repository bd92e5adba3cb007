"""Why a pair scored as it did."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.bands import each_band, take_pairs
from pymcp.messages import InputError
from pymcp.methods.mcp import Paths
from pymcp.networks.network import Network
from pymcp.networks.reading import load_network
from pymcp.networks.sparse import stored_pairs
from pymcp.settings import references
from pymcp.settings.judging import Explaining
from pymcp.settings.public import public


@dataclass(frozen=True)
class Explanation:
    """What `explain` returns.

    Attributes
    ----------
    score, direct
        The pair's score, and its own weight.
    path, weights
        The genes of its strongest path, and the weight of each step; empty if it has none.
    bottleneck, capacity
        That path's weakest step, and that step's weight. An MCP score is ``direct / capacity``.
    is_partial
        Whether the network holds only its top edges. The true capacity may then be larger, and
        the score and weight of a pair that isn't among them are NaN.
    """

    source: str
    target: str
    score: float
    direct: float
    path: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()
    bottleneck: tuple[str, ...] = ()
    capacity: float = 0.0
    is_partial: bool = False

    def __str__(self) -> str:
        own = f"{self.source} – {self.target}: score {self.score:.4g}"
        own += f", direct weight {self.direct:.4g}"
        if math.isnan(self.score):
            own = f"{self.source} – {self.target}: not among this network's edges"
        if self.is_partial:
            own += "\nOnly the top edges were kept, so a stronger path may exist among the others."
        if not self.path:
            return f"{own}\nNo indirect path of this length joins them."
        steps = "".join(
            f" –({w:.4g})– {gene}" for w, gene in zip(self.weights, self.path[1:], strict=True)
        )
        note = ""
        if set(self.bottleneck) == {self.source, self.target}:
            note = " (paths may revisit genes, and none beats this pair's own edge)"
        elif len(set(self.path)) < len(self.path):
            note = " (paths may revisit genes, and may use this pair's own edge)"
        return (
            f"{own}\nStrongest path: {self.path[0]}{steps}\n"
            f"Bottleneck: {' – '.join(self.bottleneck)}, weight {self.capacity:.4g}{note}"
        )


def _one_step_back(network: Network, reach: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Given each source's best capacity to a target, give that with one more step in front.

    Also give the source that each such step leads to.
    """
    weights, n_sources = network.computed_from, network.shape[0]
    best, choices = np.zeros_like(reach), np.zeros(n_sources, np.int64)
    if network.is_sparse:
        rows, columns = stored_pairs(weights)
        via = network.target_rows[columns]
        through = np.minimum(np.abs(weights.data), reach[via]) * ((via >= 0) & (via != rows))
        np.maximum.at(best, rows, through)
        is_best = through == best[rows]
        choices[rows[is_best]] = via[is_best]
        return best, choices
    for band in each_band(weights):
        steps = np.abs(weights[band])
        steps[network.self_pairs(band)] = 0
        through = np.minimum(steps[:, network.source_columns], reach)
        best[band], choices[band] = through.max(axis=1), through.argmax(axis=1)
    return best, choices


@public(Explaining, references=[references.MCPNET])
def explain(
    network: Any, source: str, target: str, *, path_length: int | None = None
) -> Explanation:
    """Find a pair's strongest indirect path, and its bottleneck.

    The path is one of the weights that the scores were computed from. In a sparse network it uses
    only the edges, so that a stronger one may have been lost.

    Parameters
    ----------
    network
        A `Network` or its file.
    source, target
        Two genes.
    {options}

    Returns
    -------
    An `Explanation`, which prints as three lines.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.explain(pymcp.mcp([[0, 3, 1], [3, 0, 2], [1, 2, 0]], path_length=2), "0", "2").path
    ('0', '1', '2')
    """
    network = load_network(network)
    weights, own_columns = network.computed_from, network.source_columns
    if own_columns.min() < 0 or source == target:
        raise InputError("explaining needs two different genes, and every source among the targets")
    usual = 2 if network.parameters.get("method") in ("aracne", "cmi") else Paths.path_length
    length = path_length or network.parameters.get("path_length", usual)
    row, column = network.locate(source, "source"), network.locate(target, "target")

    every_row = np.arange(network.shape[0])
    to_target = take_pairs(weights, every_row, np.full_like(every_row, column))
    reach = np.abs(to_target) * (own_columns != column)
    next_rows = []
    for _ in range(length - 1):
        reach, choices = _one_step_back(network, reach)
        next_rows.append(choices)
    rows = [row]
    for choices in reversed(next_rows):
        rows.append(int(choices[rows[-1]]))

    score, direct = float(network.scores[row, column]), float(weights[row, column])
    if network.is_excerpt and not network.kept[row, column]:
        score = direct = math.nan
    found = Explanation(source, target, score, direct, is_partial=network.is_excerpt)
    if reach[row] == 0:
        return found
    path = (*network.sources[rows], target)
    steps = np.abs(take_pairs(weights, np.array(rows), np.append(own_columns[rows[1:]], column)))
    weakest = int(steps.argmin())
    return replace(
        found,
        path=path,
        weights=tuple(steps.tolist()),
        bottleneck=path[weakest : weakest + 2],
        capacity=float(steps[weakest]),
    )
