"""The look that all plots share."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pymcp.messages import InputError

try:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator
except ModuleNotFoundError:  # Only drawing fails, so that help(pymcp) can list the plots.
    if not TYPE_CHECKING:
        Axes = LineCollection = Figure = LogLocator = Any

__all__ = [
    "BLUE",
    "GREY",
    "RED",
    "Axes",
    "LineCollection",
    "LogLocator",
    "check_plot_extra",
    "legend",
    "new_axes",
    "offscreen_axes",
]

BLUE, RED, GREY = "#0072b2", "#d55e00", "#888888"  # Distinct to colour-blind readers too.
_SIZE = 5.6, 4.2
_OFFSCREEN = "pymcp"


def check_plot_extra(*others: str) -> None:
    try:
        for package in ("matplotlib", *others):
            import_module(package)
    except ModuleNotFoundError as error:
        raise InputError(
            "plots and reports need matplotlib and jinja2: install pymcp's 'plot' extra"
        ) from error


def offscreen_axes() -> Axes:
    """Make axes that need no display, and that pyplot doesn't keep."""
    check_plot_extra()
    return Figure(figsize=_SIZE, layout="constrained", label=_OFFSCREEN).add_subplot()


def new_axes(ax: Axes | None, size: tuple[float, float] = _SIZE, **labels: Any) -> Axes:
    """``size`` is in inches. A figure of the user's own keeps its size."""
    if ax is None:
        check_plot_extra()
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    elif isinstance(ax.figure, Figure) and ax.figure.get_label() == _OFFSCREEN:
        ax.figure.set_size_inches(size)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set(**labels)
    return ax


def legend(ax: Axes, entries: dict[str, Any], **placing: Any) -> None:
    """Show labels as they are written: matplotlib would read $…$ as a formula."""
    made = ax.legend(
        list(entries.values()), [" "] * len(entries), frameon=False, fontsize="small", **placing
    )
    for text, label in zip(made.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False)
