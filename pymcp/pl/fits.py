"""Plots of what a method chose for itself."""

from typing import Any

import numpy as np

from pymcp.messages import InputError
from pymcp.networks.reading import load_network
from pymcp.pl.axes import BLUE, GREY, RED, Axes, legend, new_axes


def threshold_curve(network: Any, *, ax: Axes | None = None) -> Axes:
    """Plot a CMI network's order-0 edges by cut-off, the fitted decay, and the threshold.

    Parameters
    ----------
    network
        A CMI network with an automatic threshold, or its file.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200)
    >>> ax = pymcp.pl.threshold_curve(pymcp.cmi_network(data.expression))
    """
    curve = load_network(network).parameters.get("threshold_curve")
    if curve is None:
        raise InputError('only a CMI network with `threshold="auto"` has a threshold curve')
    ax = new_axes(ax, xlabel="Cut-off (nats)", ylabel="Edges at order 0")
    ax.yaxis.set_major_formatter("{x:,.0f}")
    fine = np.linspace(0, 1, 500)
    lines = {
        "counted": ax.plot(curve["cutoffs"], curve["edges"], "o", color=BLUE, markersize=4)[0],
        "exponential fit": ax.plot(fine, curve["a"] * np.exp(-curve["b"] * fine), color=BLUE)[0],
    }
    for name, label in {"after_cmip": "after CMIP", "noise_floor": "noise floor"}.items():
        used = curve[name] == max(curve["after_cmip"], curve["noise_floor"])
        line = ax.axvline(curve[name], color=RED if used else GREY, linestyle="-" if used else ":")
        lines[f"{label}: {curve[name]:.3g}{' (used)' * bool(used)}"] = line
    legend(ax, lines)
    return ax


def coefficients(fit: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the coefficients of an ensemble.

    Parameters
    ----------
    fit
        An `EnsembleFit`, or its network.
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200)
    >>> ax = pymcp.pl.coefficients(pymcp.infer(data.expression, method="ensemble"))
    """
    parameters = load_network(getattr(fit, "network", fit)).parameters
    if "coefficients" not in parameters:
        raise InputError("only an ensemble has coefficients")
    values = parameters["coefficients"]
    ax = new_axes(ax, xlabel="Path length", ylabel="Coefficient", ylim=(0, 1.05))
    ax.bar_label(
        ax.bar(["direct", *map(str, range(2, len(values) + 1))], values, color=BLUE), fmt="%.3g"
    )
    if "cv_auprc" in parameters:
        title = "AUPRC {cv_auprc:.3f} cross-validated, {training_auprc:.3f} in training"
        ax.set_title(title.format(**parameters), fontsize="medium")
    return ax
