"""What R may call, with results that are plain lists, tables and matrices."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import pymcp
from pymcp.data.matrices import as_network
from pymcp.io.network import load_network
from pymcp.options import check_options


def _infer_edges(data: Any, selection: dict[str, Any], **options: Any) -> Any:
    check_options(**selection)
    return pymcp.infer(data, **options).edges(**selection)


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


def find(name: str) -> Callable[..., Any]:
    if name in ("edges", "edges_for", "write"):
        return lambda network, **options: getattr(load_network(network), name)(**options)
    if name in _SIMPLIFIED:
        return lambda **options: _SIMPLIFIED[name](getattr(pymcp, name)(**options))
    own: dict[str, Any] = {
        "infer_edges": _infer_edges,
        "is_directed": lambda network: as_network(network).directed,
    }
    function: Callable[..., Any] = own.get(name) or getattr(pymcp, name)
    return function
