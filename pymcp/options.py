"""The values that each option accepts, so that a run can check all before it starts."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from pymcp.messages import InputError

CHOICES = {
    "method": ("consensus", "mcp", "ensemble", "cmi", "mi", "clr", "aracne", "mrnet"),
    "estimator": ("adaptive", "bspline", "pearson", "spearman"),
    "genes_in": ("rows", "columns"),
    "missing": ("error", "drop_genes", "drop_samples", "impute"),
    "decimal": (".", ","),
    "normalize": ("auto", "always", "never"),
    "sweep": ("stable", "sequential"),
    "device": ("cpu", "cuda"),
    "pairs": ("auto", "all", "listed", "regulators"),
    "minus_one": ("unknown", "edge"),
    "perturbation": ("multifactorial", "knockout"),
    "format": (
        *("network", "edges", "matrix", "relations", "graphml", "sif"),
        *("pyscenic", "decoupler", "viper", "dream", "beeline"),
    ),
    "noise_type": ("normal", "lognormal"),
}

Rule = tuple[Callable[[Any], bool], str]


def _whole(low: int, high: float = math.inf) -> Rule:
    limits = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    return (
        lambda value: isinstance(value, Integral) and low <= int(value) <= high,
        f"a whole number {limits}",
    )


def _number(accepts: Callable[[float], bool], description: str) -> Rule:
    return lambda value: isinstance(value, Real) and accepts(float(value)), description


def _is_coefficients(values: Any) -> bool:
    return (
        hasattr(values, "__len__")
        and len(values) >= 2
        and all(isinstance(value, Real) and float(value) >= 0 for value in values)
        and abs(sum(values) - 1) < 1e-6
    )


_FRACTION = _number(lambda value: 0 <= value <= 1, "a number from 0 to 1")
_NOT_NEGATIVE = _number(lambda value: 0 <= value < math.inf, "a number of at least 0")
_RULES: dict[str, Rule] = {
    "path_length": _whole(2),
    "bins": _whole(2, 64),
    "spline_order": _whole(1, 12),
    "order": _whole(0),
    "threads": _whole(1),
    "top": _whole(1),
    "top_per_regulator": _whole(1),
    "folds": _whole(2, 100),
    "seed": _whole(0),
    "stability": _whole(2, 10_000),
    "stability_top": _whole(1),
    "min_detected": _whole(0),
    "n_genes": _whole(2),
    "n_samples": _whole(1),
    "repeats": _whole(1),
    "replicates": _whole(1),
    "tolerance": _FRACTION,
    "fdr": _FRACTION,
    "noise": _NOT_NEGATIVE,
    "local_noise": _NOT_NEGATIVE,
    "global_noise": _NOT_NEGATIVE,
    "min_weight": _number(math.isfinite, "a number"),
    "max_tests": _number(lambda value: value > 0, "a positive number"),
    "top_percent": _number(lambda value: 0 < value <= 100, "a percentage above 0"),
    "step": _number(
        lambda value: 0 < value <= 1 and abs(1 / value - round(1 / value)) < 1e-6,
        "one over a whole number, such as 0.1 or 0.125",
    ),
    "threshold": (lambda value: value == "auto" or _NOT_NEGATIVE[0](value), '"auto" or an MI'),
    "coefficients": (_is_coefficients, "two or more numbers of at least 0 that sum to 1"),
    "stouffer": (lambda value: value in (True, False), "true or false"),
    **{
        name: (choices.__contains__, "one of " + ", ".join(map(repr, choices)))
        for name, choices in CHOICES.items()
    },
}


def check_options(**options: Any) -> None:
    """Refuse a value that its option doesn't accept. None stands for the default."""
    for name, value in options.items():
        if value is not None and name in _RULES and not _RULES[name][0](value):
            raise InputError(f"`{name}` must be {_RULES[name][1]}, not {value!r}")
