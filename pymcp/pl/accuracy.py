"""Plots of accuracy against a known network."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pymcp.evaluation.evaluate import Evaluation, evaluate
from pymcp.io.truth import read_truth
from pymcp.messages import InputError
from pymcp.pl.axes import GREY, Axes, legend, new_axes
from pymcp.settings.judging import Scoring
from pymcp.settings.public import public

if TYPE_CHECKING:
    from pymcp.workflows.benchmarking import Benchmark

_SWEPT = {
    "n_samples": "Samples",
    "local_noise": "Local noise (%)",
    "global_noise": "Global noise (%)",
}


def _evaluations(networks: Any, truth: Any, options: dict[str, Any]) -> dict[str, Evaluation]:
    if not isinstance(networks, Mapping):
        networks = {getattr(networks, "parameters", {}).get("method", "network"): networks}
    if truth is None and not all(isinstance(each, Evaluation) for each in networks.values()):
        raise InputError("give the `truth`, or the results of `evaluate`")
    truth = None if truth is None else read_truth(truth)
    return {
        str(name): each if isinstance(each, Evaluation) else evaluate(each, truth, **options)
        for name, each in networks.items()
    }


@public(Scoring)
def precision_recall(
    networks: Any, truth: Any = None, *, ax: Axes | None = None, **options: Any
) -> Axes:
    """Plot precision against recall.

    Parameters
    ----------
    networks
        A network or an `Evaluation`, or a dict of them by their labels.
    truth
        Known edges, unless all are evaluations.
    {options}
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200)
    >>> ax = pymcp.pl.precision_recall(pymcp.infer(data.expression), data.truth)
    """
    results, lines = _evaluations(networks, truth, options), {}
    ax = new_axes(ax, xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    for name, result in results.items():
        recall, precision = result.pr_curve.to_numpy().T
        [lines[f"{name} (AUPRC {result.auprc:.3f})"]] = ax.step(
            [0, *recall], [precision[0], *precision]
        )
    for baseline in sorted({result.baseline for result in results.values()}):
        lines[f"random ({baseline:.3f})"] = ax.axhline(baseline, color=GREY, linestyle=":")
    legend(ax, lines, loc="upper right")
    return ax


@public(Scoring)
def roc(networks: Any, truth: Any = None, *, ax: Axes | None = None, **options: Any) -> Axes:
    """Plot the true against the false positive rate.

    Parameters
    ----------
    networks
        A network or an `Evaluation`, or a dict of them by their labels.
    truth
        Known edges, unless all are evaluations.
    {options}
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200)
    >>> ax = pymcp.pl.roc(pymcp.infer(data.expression), data.truth)
    """
    results, lines = _evaluations(networks, truth, options), {}
    ax = new_axes(
        ax, xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1), ylim=(0, 1.02)
    )
    for name, result in results.items():
        [lines[f"{name} (AUROC {result.auroc:.3f})"]] = ax.plot(*result.roc_curve.to_numpy().T)
    [lines["random"]] = ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    legend(ax, lines, loc="lower right")
    return ax


def benchmark(result: Benchmark, metric: str = "aupr", *, ax: Axes | None = None) -> Axes:
    """Plot each method's replicates; or for a sweep, its mean and sd at each level.

    Parameters
    ----------
    result
        What `pymcp.benchmark` returned.
    metric : {'aupr', 'auroc', 'cpu_seconds'}
    ax
        Where to draw; by default a new figure.

    Returns
    -------
    The axes.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200)
    >>> ax = pymcp.pl.benchmark(pymcp.benchmark(data.expression, data.truth, "clr", n_samples=30))
    """
    table = result.table
    ax = new_axes(
        ax,
        ylabel="CPU seconds"
        if metric == "cpu_seconds"
        else f"{metric.upper()}{result.top_percent:g}",
    )
    methods = dict(iter(table.groupby("method", sort=False)))
    swept = [name for name in _SWEPT if table[name].nunique() > 1]
    if not swept:
        for place, rows in enumerate(methods.values()):
            ax.plot([place] * len(rows), rows[metric], "o", alpha=0.6)
            ax.hlines(rows[metric].mean(), place - 0.25, place + 0.25, color="black")
        ax.set_xticks(range(len(methods)), map(str, methods), parse_math=False)
    else:
        lines = {}
        for name, rows in methods.items():
            levels = rows.groupby(swept[0])[metric]
            means = levels.mean()
            lines[str(name)] = ax.errorbar(
                means.index, means, levels.std().fillna(0), marker="o", capsize=3
            )
        ax.set_xlabel(_SWEPT[swept[0]] + ", over all other settings" * (len(swept) > 1))
        legend(ax, lines)
    ax.set_ylim(bottom=0)
    return ax
