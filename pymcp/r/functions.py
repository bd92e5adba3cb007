"""What R may call, with results that are plain lists, tables and matrices."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any

import pymcp
from pymcp.networks.reading import load_network

_SIMPLIFIED: dict[str, Callable[[Any], Any]] = {
    "dry_run": lambda cost: cost._asdict(),
    "netbenchmark_scores": lambda areas: areas._asdict(),
    "explain": asdict,
    "evaluate": lambda e: e.summary() | {"pr_curve": e.pr_curve, "roc_curve": e.roc_curve},
    "fit_ensemble": lambda fit: {
        name: getattr(fit, name)
        for name in ("coefficients", "training_auprc", "cv_auprc", "grid", "network")
    },
    "simulate": lambda s: {
        "expression": pymcp.read_expression(s.expression),
        "truth": s.truth,
        "regulators": s.regulators,
    },
    "benchmark": lambda b: {
        "table": b.table,
        "summary": b.summary(),
        "tests": b.compare(),
        "top_percent": b.top_percent,
    },
}


def _then(function: Callable[..., Any], finish: Callable[[Any], Any]) -> Callable[..., Any]:
    return wraps(function)(lambda **options: finish(function(**options)))


def find(name: str) -> Callable[..., Any]:
    if name in ("edges", "edges_for", "write"):
        return lambda network, **options: getattr(load_network(network), name)(**options)
    if name.startswith("regulation:"):
        from pymcp.r.regulation import FUNCTIONS  # It needs pandas, which most calls don't.

        return FUNCTIONS[name.removeprefix("regulation:")]
    if name == "is_directed":
        return lambda network: load_network(network).directed
    if name == "infer_edges":
        return _then(pymcp.infer, pymcp.Network.edges)
    function: Callable[..., Any] = getattr(pymcp, name)
    return _then(function, _SIMPLIFIED[name]) if name in _SIMPLIFIED else function
