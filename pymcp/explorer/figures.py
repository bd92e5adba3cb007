"""A report's plots, as pictures inside the page."""

import base64
import io
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pymcp.evaluation.evaluate import Evaluation
from pymcp.networks.network import Network
from pymcp.pl import accuracy, fits, topology
from pymcp.pl.axes import offscreen_axes


class Figure(NamedTuple):
    title: str
    meaning: str
    png: str  # In base 64.


def _figure(title: str, meaning: str, draw: Callable[..., Any], shown: Any) -> Figure:
    ax = offscreen_axes()
    draw(shown, ax=ax)
    picture = io.BytesIO()
    ax.figure.figure.savefig(picture, format="png", dpi=130)
    return Figure(title, meaning, base64.b64encode(picture.getvalue()).decode())


def accuracy_figures(network: Network, result: Evaluation) -> list[Figure]:
    named = {network.parameters.get("method", "network"): result}
    return [
        _figure(
            "Precision and recall",
            "Going down the ranking: the share of the pairs so far that are known edges "
            "(precision), against the share of known edges found (recall). Higher is better.",
            accuracy.precision_recall,
            named,
        ),
        _figure(
            "ROC",
            "The share of known edges found, against the share of other pairs let in. Guessing "
            "follows the diagonal.",
            accuracy.roc,
            named,
        ),
    ]


def degree_figures(degrees: NDArray[Any]) -> list[Figure]:
    if not degrees.any():
        return []
    meaning = (
        "How many genes have each number of edges. The hubs are at the right; genes without edges "
        "are left out."
    )
    return [_figure("Degree distribution", meaning, topology.draw_degrees, degrees[degrees > 0])]


def fit_figures(network: Network) -> list[Figure]:
    figures = []
    if "threshold_curve" in network.parameters:
        meaning = (
            "How many pairs pass each cut-off of mutual information. The threshold is where that "
            "number levels off, but never below what noise reaches."
        )
        figures.append(_figure("Automatic threshold", meaning, fits.threshold_curve, network))
    if "coefficients" in network.parameters:
        meaning = (
            "A pair's association is divided by this mixture of itself (“direct”) and of the best "
            "paths of each length through other genes."
        )
        figures.append(_figure("Ensemble coefficients", meaning, fits.coefficients, network))
    return figures
