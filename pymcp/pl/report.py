"""One HTML page about a network, which opens without a connection."""

import base64
import io
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from pymcp.evaluation.evaluate import evaluate
from pymcp.io.files import FilePath, check_writable, writing
from pymcp.messages import InputError
from pymcp.networks.reading import load_network
from pymcp.pl import accuracy, fits, topology
from pymcp.pl.axes import check_plot_extra, offscreen_axes
from pymcp.settings.judging import Reporting
from pymcp.settings.public import public
from pymcp.version import __version__

_HUBS = 50


def _image(draw: Callable[..., Any]) -> str:
    ax, picture = offscreen_axes(), io.BytesIO()
    draw(ax=ax)
    ax.figure.figure.savefig(picture, format="png", dpi=130)
    return base64.b64encode(picture.getvalue()).decode()


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_shown(each)}" for name, each in value.items())
    return f"{value:.4g}" if isinstance(value, float) else str(value)


@public(Reporting)
def report(network: Any, path: FilePath, *, truth: Any = None, top: int = Reporting.top) -> None:
    """Write a page with a network's summary, plots, hubs, and a searchable table of edges.

    Parameters
    ----------
    network
        A `Network` or its file.
    path
        The ``.html`` file to write.
    {options}

    Returns
    -------
    None.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.report(pymcp.infer(pymcp.simulate(50, 200).expression), "report.html")
    """
    if Path(path).suffix.lower() not in (".html", ".htm", ""):
        raise InputError(
            f"a report is a web page, so end {path} in .html; a browser can print it as a PDF"
        )
    check_writable(path)
    check_plot_extra("jinja2")
    from jinja2 import Environment

    network = load_network(network)
    parameters, edges = network.parameters, network.edges(top)
    for_hubs = topology.chosen_edges(network, {})
    hubs = topology.degrees(for_hubs).head(_HUBS)
    plots: dict[str, Callable[..., Any]] = {}
    result = None if truth is None else evaluate(network, truth)
    if result is not None:
        named = {parameters.get("method", "network"): result}
        plots["Precision and recall"] = partial(accuracy.precision_recall, named)
        plots["ROC"] = partial(accuracy.roc, named)
    if len(hubs):
        plots["Degree distribution"] = partial(
            topology.degree_distribution, network, top=len(for_hubs)
        )
        plots[f"Best partners of {hubs.index[0]}"] = partial(
            topology.neighborhood, network, hubs.index[0]
        )
    if "threshold_curve" in parameters:
        plots["Automatic threshold"] = partial(fits.threshold_curve, network)
    if "coefficients" in parameters:
        plots["Ensemble coefficients"] = partial(fits.coefficients, network)

    summary = {
        "sources": network.shape[0],
        "targets": network.shape[1],
        "directed": network.directed,
    }
    environment = Environment(autoescape=True, keep_trailing_newline=True)
    environment.filters["shown"] = _shown
    page = environment.from_string(
        files(__package__).joinpath("report.html").read_text("utf-8")
    ).render(
        version=__version__,
        summary=summary
        | {
            name: value
            for name, value in parameters.items()
            if name not in ("threshold_curve", "renamed_genes")
        },
        accuracy=result and result.summary(),
        images={caption: _image(draw) for caption, draw in plots.items()},
        hubs=hubs.to_dict(),
        hub_edges=len(for_hubs),
        edges=edges.to_dict("split"),
    )
    with writing(path) as draft:
        draft.write_text(page, "utf-8")
