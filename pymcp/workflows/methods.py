"""The methods that `infer` offers: the options of each, and how it is run.

Each imports its stages when it runs, so that a job loads only the kernels that it uses.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from pymcp.association.estimators import estimate, estimator_parameters
from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.network import Network
from pymcp.execution.runner import Runner
from pymcp.messages import InputError
from pymcp.options import check_options

Options = dict[str, Any]
ESTIMATOR_OPTIONS = ("estimator", "bins", "spline_order")
_FIT_OPTIONS = ("known", "pairs", "folds")


class Method(NamedTuple):
    run: Callable[[Expression, Genes, Options, Runner], Network]
    options: tuple[str, ...]
    selects: bool = False  # Whether it keeps only some pairs.


def pick(options: Options, *names: str) -> Options:
    return {name: options[name] for name in names if name in options}


def _mi(expression: Expression, sources: Genes, options: Options, runner: Runner) -> Network:
    parameters = estimator_parameters(**pick(options, *ESTIMATOR_OPTIONS))
    return estimate(expression, sources, parameters, runner)


def _after_mi(function: str, *own: str, selects: bool = False) -> Method:
    def run(expression: Expression, sources: Genes, options: Options, runner: Runner) -> Network:
        import pymcp

        mi = _mi(expression, sources, options, runner)
        network: Network = getattr(pymcp, function)(mi, **pick(options, *own), runner=runner)
        return network

    return Method(run, (*ESTIMATOR_OPTIONS, *own), selects)


def ensemble_from(mi: Any, options: Options, runner: Runner) -> Network:
    """Fit an ensemble if there are known edges; else take the coefficients given, or equal ones."""
    from pymcp.scores.mcp import ensemble
    from pymcp.workflows.ensemble_fit import fit_ensemble

    if "known" in options:
        given = pick(options, *_FIT_OPTIONS, "stouffer", "path_length", "step", "seed")
        return fit_ensemble(mi, **given, runner=runner).network
    given = pick(options, "coefficients", "stouffer")
    if length := options.get("path_length"):
        given.setdefault("coefficients", [1 / length] * length)
    return ensemble(mi, **given, runner=runner)


def _ensemble(expression: Expression, sources: Genes, options: Options, runner: Runner) -> Network:
    network = ensemble_from(_mi(expression, sources, options, runner), options, runner)
    if network.parameters["stouffer"]:  # A z-score of "no weight" is not 0 by itself.
        from pymcp.execution.by_bands import by_bands

        low, high = expression.ranges()
        varies, scores = low < high, network.scores
        by_bands(
            "Scores",
            scores.shape,
            lambda band: scores[band] * (varies & varies[sources[band], None]),
            runner,
            out=scores,
        )
    return network


def _cmi(expression: Expression, sources: Genes, options: Options, runner: Runner) -> Network:
    from pymcp.scores.cmi import CmiSettings, cmi_scores

    return cmi_scores(
        expression, sources, CmiSettings(**pick(options, *METHODS["cmi"].options)), runner
    )


def _consensus(expression: Expression, sources: Genes, options: Options, runner: Runner) -> Network:
    from pymcp.scores.consensus import Recipe, consensus_network, consensus_parts
    from pymcp.workflows.consensus_fit import fit_mixture

    parts = consensus_parts(expression, sources, Recipe(), runner)
    mixture = parts.default_mixture
    figures: Options = {}
    if "known" in options:
        mixture, figures = fit_mixture(parts, **pick(options, *_FIT_OPTIONS, "seed"))
    network = consensus_network(parts, mixture, runner, out=parts.mcp)
    return replace(network, parameters=network.parameters | figures)


METHODS = {
    "consensus": Method(_consensus, _FIT_OPTIONS),
    "mcp": _after_mi("mcp", "path_length"),
    "ensemble": Method(
        _ensemble,
        (*ESTIMATOR_OPTIONS, *_FIT_OPTIONS, "coefficients", "stouffer", "path_length", "step"),
    ),
    "cmi": Method(_cmi, ("order", "threshold", "sweep", "max_tests"), selects=True),
    "mi": Method(_mi, ESTIMATOR_OPTIONS),
    "clr": _after_mi("clr"),
    "aracne": _after_mi("dpi", "tolerance", selects=True),
    "mrnet": _after_mi("mrnet", selects=True),
}


def check_method_options(method: str, options: Options) -> None:
    """Refuse a bad value, an option that the method would ignore, or two that contradict."""
    check_options(**options | {"method": method})
    for name in options:
        takers = [each for each, definition in METHODS.items() if name in definition.options]
        if takers and method not in takers:
            raise InputError(
                f'`{name}` does not apply to `method="{method}"`, only to {", ".join(takers)}'
            )
    if "known" not in options and (idle := pick(options, "pairs", "folds", "step")):
        raise InputError(f"`{min(idle)}` applies only with `known`")
    if "stability_top" in options and "stability" not in options:
        raise InputError("`stability_top` applies only with `stability`")
    if (coefficients := options.get("coefficients")) is not None:
        if "known" in options:
            raise InputError("give `coefficients` or `known` edges to fit them on, not both")
        if len(coefficients) != options.get("path_length", len(coefficients)):
            raise InputError("there must be as many `coefficients` as `path_length`")
    estimator_parameters(**pick(options, *ESTIMATOR_OPTIONS))
    if method == "ensemble" and "known" in options:
        from pymcp.workflows.grid_search import simplex

        simplex(options.get("path_length", 4), options.get("step", 0.1))
