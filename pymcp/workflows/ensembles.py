"""Ensembles of path lengths, from a matrix of weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pymcp.execution.runner import Runner, running
from pymcp.io.truth import read_truth
from pymcp.learning.ensemble_fit import EnsembleFit
from pymcp.methods.ensemble import Mixing, fit, score
from pymcp.methods.fitting import fitting_bytes
from pymcp.networks.network import Network
from pymcp.scores.capacity import capacities_up_to
from pymcp.scores.mcp import ensemble_network, ratios
from pymcp.settings import references
from pymcp.settings.public import public
from pymcp.settings.record import Options
from pymcp.settings.running import Resources
from pymcp.workflows.weights import as_weights, describe_weights

_FITTING = "known", "path_length", "step", "pairs", "folds", "seed"
_HELP: Options = {"references": [references.MCPNET], "mi": describe_weights}


def _mixing(options: Options) -> Mixing:
    settings = Mixing.of(options)
    if settings.known is None:
        return settings
    return replace(settings, known=read_truth(settings.known))


def _weights_for(mi: Any, settings: Mixing, runner: Runner) -> Network:
    """Read the weights, and set aside the working memory of any fit."""
    weights = as_weights(mi, runner)
    if settings.known is not None:
        n_threads = runner.threads * runner.processes.node_size
        working = fitting_bytes(weights.scores.size, n_threads, settings)
        runner.storage.plan(working, [weights.scores.nbytes] * settings.path_length)
    return weights


@public(Mixing.records("coefficients", "stouffer", "path_length"), Resources, **_HELP)
def ensemble(
    mi: Any,
    coefficients: Sequence[float] | None = None,
    stouffer: bool = Mixing.stouffer,
    **options: Any,
) -> Network:
    """Score each pair by its weight over a mixture of that and its path capacities.

    Parameters
    ----------
    {mi}
    {options}

    Returns
    -------
    A `Network` of W / (a₁W + a₂η₂ + a₃η₃ + …).

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.ensemble([[0, 3, 1], [3, 0, 2], [1, 2, 0]], [0.5, 0.5]).scores[0, :2].tolist()
    [0.0, 1.5]
    """
    settings = _mixing(options | {"coefficients": coefficients, "stouffer": stouffer})
    with running(Resources.of(options)) as runner:
        return score(as_weights(mi, runner), settings, runner)


@public(Mixing.records("stouffer", *_FITTING), Resources, **_HELP)
def fit_ensemble(
    mi: Any, known: Any, stouffer: bool = Mixing.stouffer, **options: Any
) -> EnsembleFit:
    """Find the coefficients of `ensemble` with the best AUPRC on known pairs.

    Parameters
    ----------
    {mi}
    {options}

    Returns
    -------
    An `EnsembleFit`, with the ``coefficients``, the ``network``, and ``cv_auprc`` to report.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(60, 200)
    >>> fit = pymcp.fit_ensemble(pymcp.mutual_info(data.expression), data.truth.iloc[::2])
    >>> len(fit.grid)
    285
    """
    settings = _mixing(options | {"known": known})
    with running(Resources.of(options)) as runner:
        _, [fitted] = fit(_weights_for(mi, settings, runner), settings, [stouffer], runner)
        return fitted


@public(Mixing.records("coefficients", *_FITTING), Resources, **_HELP)
def mcp_family(mi: Any, known: Any = None, **options: Any) -> dict[str, Network]:
    """Give all of the MCPNet paper's networks from one set of capacities.

    Parameters
    ----------
    {mi}
    {options}

    Returns
    -------
    The `mcp` of each path length, as R2, R3 and R4; the `ensemble` as M4; and that with Stouffer's
    transform as M4Z. Another ``path_length`` gives the corresponding names.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> list(pymcp.mcp_family([[0, 3, 1], [3, 0, 2], [1, 2, 0]]))
    ['R2', 'R3', 'R4', 'M4', 'M4Z']
    """
    settings = _mixing(options | {"known": known})
    with running(Resources.of(options)) as runner:
        weights = _weights_for(mi, settings, runner)
        if settings.coefficients is None:
            layers, fits = fit(weights, settings, (False, True), runner)
            plain, transformed = (each.network for each in fits)
        else:
            layers = capacities_up_to(weights, settings.path_length, runner)
            plain, transformed = (
                ensemble_network(weights, layers, settings.coefficients, stouffer, runner)
                for stouffer in (False, True)
            )
        family = {}
        for length, layer in enumerate(layers[1:], 2):
            scores = ratios(weights, [layers[0], layer], (0, 1), runner)
            family[f"R{length}"] = weights.rescored(scores, method="mcp", path_length=length)
        return family | {f"M{len(layers)}": plain, f"M{len(layers)}Z": transformed}
