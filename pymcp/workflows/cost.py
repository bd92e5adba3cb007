"""Estimating a job's memory and time before it starts.

The times are nanoseconds on one core of the machine in docs/benchmarks.md, for moderately related
genes. They are a guide to the order of magnitude.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from pymcp.association.correlation import correlation_bytes
from pymcp.association.estimators import CONSENSUS_BINS, estimator_bytes, estimator_parameters
from pymcp.data.expression import Expression
from pymcp.data.selection import BYTES_PER_EDGE, check_room_for_edges
from pymcp.execution.runner import Runner
from pymcp.messages import size_text, time_text
from pymcp.workflows.methods import ESTIMATOR_OPTIONS, Options, pick


class Cost(NamedTuple):
    """What `pymcp.dry_run` returns. Memory and disk are bytes on each node."""

    memory: int
    disk: int
    seconds: float

    def __str__(self) -> str:
        disk = f" and {size_text(self.disk)} of scratch disk" * bool(self.disk)
        return f"{size_text(self.memory)} of memory{disk}, about {time_text(self.seconds)}"


def _estimator(options: Options) -> Options:
    if options["method"] == "consensus":
        return estimator_parameters("bspline", CONSENSUS_BINS)
    if options["method"] == "cmi":
        return estimator_parameters("pearson")
    return estimator_parameters(**pick(options, *ESTIMATOR_OPTIONS))


def _path_length(method: str, options: Options) -> int:
    if "coefficients" in options:
        return len(options["coefficients"])
    return int(
        options.get(
            "path_length", {"aracne": 2, "cmi": 1, "mi": 1, "clr": 1, "mrnet": 1}.get(method, 4)
        )
    )


def _bytes_per_pair(method: str, options: Options) -> list[int]:
    """List the matrices that a method holds at once, in the order of their making."""
    length = _path_length(method, options)
    fitted = [2 * length + 4] * ("known" in options)
    own = {
        "consensus": [4, 4, 4],
        "ensemble": [4] * length + fitted + [4],
        "cmi": [8, 4, 4, 1, 2],
        "mi": [4],
        "aracne": [4, 4, 1],
        "mrnet": [4, 4, 1],
    }.get(method, [4, 4])
    return [*own, 2] * (2 if "stability" in options else 1)


def _nanoseconds_per_pair(
    expression: Expression, n_sources: int, method: str, options: Options
) -> float:
    stored = expression.stored.size / expression.n_genes
    product = 0.025 * expression.n_samples + 10  # One correlation, in single precision.
    estimator = _estimator(options)
    bins = estimator.get("bins", 0)
    by_estimator = {"adaptive": 55 + 0.06 * stored, "bspline": bins * (3 + 0.036 * stored)}
    length = _path_length(method, options)
    paths = (length > 1) * (15 + 0.3 * math.sqrt(n_sources)) + max(length - 2, 0) * 8
    own = {
        "consensus": 4 * product + 60,
        "ensemble": 1_400 * ("known" in options),
        "cmi": 100 + 0.03 * n_sources,
        "mrnet": 0.1 * n_sources,
    }.get(method, 10)
    association = by_estimator.get(estimator["estimator"], 2 * product + 20)
    return float((association + paths + own) * (1 + 0.7 * options.get("stability", 0)) + product)


def _working_bytes(expression: Expression, n_sources: int, options: Options, n_threads: int) -> int:
    """Give the most that any stage holds beside the matrices."""
    method, n_pairs = options["method"], n_sources * expression.n_genes
    prepared = max(
        estimator_bytes(expression, _estimator(options)),
        correlation_bytes(expression, precise=False)
        + 8 * expression.stored.size * (method == "consensus"),  # It correlates ranks too.
    )
    prepared += 3_000 * expression.n_genes + n_threads * 500 * expression.n_samples
    scoring = 0
    if _path_length(method, options) > 1:
        scoring = 8 * n_sources * min(n_sources, 12 * math.isqrt(n_sources) + 64)
    if "known" in options:
        bins = options.get("folds", 5) * int(options["known"].labels.sum())
        scoring += 4 * n_pairs + 300 * n_threads * bins
    return int(max(prepared, scoring))


def plan_job(
    expression: Expression,
    n_sources: int,
    options: Options,
    edges_to_list: Callable[[int], int],
    runner: Runner,
) -> Cost:
    """Estimate the job and reserve its working memory, or refuse it as too large."""
    method, n_genes = options["method"], expression.n_genes
    pairs = n_sources * (n_genes - 1) // (2 if n_sources == n_genes else 1)
    n_edges, storage = edges_to_list(pairs), runner.storage
    check_room_for_edges(n_edges, storage.budget - storage.baseline)
    working = _working_bytes(
        expression, n_sources, options, runner.threads * runner.processes.node_size
    )
    matrices = [size * n_sources * n_genes for size in _bytes_per_pair(method, options)]
    memory, disk = storage.plan(max(working, n_edges * BYTES_PER_EDGE), matrices)
    nanoseconds = pairs * _nanoseconds_per_pair(expression, n_sources, method, options)
    nanoseconds += 20 * expression.stored.size + 1.5 * disk
    if method == "consensus":  # Its inversion.
        nanoseconds += 0.02 * min(n_sources, expression.n_samples) ** 3 * runner.processes.n_nodes
    return Cost(memory, disk, nanoseconds / 1e9 / (runner.threads * runner.processes.size))
