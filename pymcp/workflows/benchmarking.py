"""NetBenchmark's protocol: comparing methods on noisy subsamples of data with a known network."""

from __future__ import annotations

import inspect
import itertools
import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pymcp.data.expression import Expression
from pymcp.data.names import Names, positions
from pymcp.data.regulators import check_axis
from pymcp.evaluation.noise import add_noise, subsamples
from pymcp.evaluation.pairs import check_overlap
from pymcp.evaluation.top_ranks import TopAreas, netbenchmark_scores
from pymcp.execution.progress import Progress
from pymcp.io.expression import read_expression
from pymcp.io.truth import read_truth
from pymcp.machine import check_room
from pymcp.messages import Cancelled, InputError, at_least, log
from pymcp.networks.matrices import network_from_matrix
from pymcp.networks.network import Network
from pymcp.networks.reading import load_network
from pymcp.preparation.sources import choose_sources
from pymcp.settings import references
from pymcp.settings.inputs import Reading
from pymcp.settings.judging import Comparison
from pymcp.settings.public import public
from pymcp.settings.record import Options
from pymcp.settings.running import Resources
from pymcp.workflows.infer import infer
from pymcp.workflows.job import Job

_BYTES_PER_PAIR = 24  # A network, its labels and its best pairs.
CONDITIONS = ["n_samples", "local_noise", "global_noise"]
Inference = Callable[[pd.DataFrame], Any]


@dataclass(frozen=True, eq=False)
class Benchmark:
    """What `benchmark` returns.

    Attributes
    ----------
    table
        One row for each condition, replicate and method, with ``aupr``, ``auroc`` and
        ``cpu_seconds``. The method ``random`` is the expected result of guessing.
    """

    table: pd.DataFrame
    top_percent: float

    def summary(self) -> pd.DataFrame:
        """Give each method's means, and the sd of its AUPR, in each condition."""
        groups = self.table.groupby([*CONDITIONS, "method"], sort=False)
        means = groups[["aupr", "auroc", "cpu_seconds"]].mean()
        return means.assign(aupr_sd=groups["aupr"].std()).reset_index()

    def compare(self, metric: str = "aupr") -> pd.DataFrame:
        """Test each two methods on the same data sets, by Wilcoxon's signed ranks, two-sided.

        With fewer than six data sets, no difference can reach 5%.
        """
        from scipy.stats import false_discovery_control, wilcoxon

        results = self.table.pivot(
            index=[*CONDITIONS, "replicate"], columns="method", values=metric
        )
        rows = []
        for first, second in itertools.combinations(self.table["method"].unique(), 2):
            differences = (results[first] - results[second]).dropna()  # Where both ran.
            p_value = float(wilcoxon(differences).pvalue) if differences.any() else 1.0
            rows.append((first, second, differences.mean(), p_value))
        tests = pd.DataFrame(rows, columns=["first", "second", "mean_difference", "p_value"])
        return tests.assign(p_adjusted=false_discovery_control(tests["p_value"]))


def _inferences(methods: Any, shared: Options) -> dict[str, Inference]:
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str) or callable(methods) else methods
        methods = {getattr(method, "__name__", method): method for method in listed}
        if len(methods) < len(listed):
            raise InputError("two of the `methods` have the same name; give each a name of its own")
    if not methods or "random" in methods:
        raise InputError("give one or more `methods`, none of them named 'random'")

    def ours(method: Any) -> Inference:
        own = {"method": method} if isinstance(method, str) else dict(method)
        if unknown := own.keys() - inspect.signature(infer).parameters.keys():
            raise InputError(f"`{min(unknown)}` is not an option of a method")
        options = {"normalize": "never"} | shared | own
        Job.of(options)
        # Loading and compiling kernels must not count towards the first replicate's time.
        warm_up = {name: options[name] for name in ("method", "estimator") if name in options}
        infer(np.random.default_rng(0).random((12, 16)), **warm_up)
        return lambda data: infer(data, **options)

    return {name: method if callable(method) else ours(method) for name, method in methods.items()}


def _as_network(result: Any, genes: Names, regulators: Names | None) -> Network:
    """Take what a method returned, less any scores of genes that aren't regulators."""
    if isinstance(result, Network | pd.DataFrame):
        network = load_network(result, dtype=np.float64).to_dense()
    elif np.shape(result) == (len(genes),) * 2:
        network = network_from_matrix(result, genes, genes, np.float64)
    else:
        raise InputError(f"a method must return genes × genes, not shape {np.shape(result)}")
    if regulators is None:
        return network
    rows = positions(network.sources, regulators) >= 0
    return Network(network.scores[rows], network.sources[rows], network.targets, directed=True)


def _conditions(settings: Comparison) -> list[tuple[Any, ...]]:
    swept = (getattr(settings, name) for name in CONDITIONS)
    return list(itertools.product(*(dict.fromkeys(np.ravel(each).tolist()) for each in swept)))


def _replicates(
    expression: Expression, condition: tuple[Any, ...], settings: Comparison
) -> Iterator[Expression]:
    size, local, overall = condition
    rng = np.random.default_rng(settings.seed)  # So that noise levels share their subsamples.
    for samples in subsamples(expression.n_samples, size, settings.replicates, rng):
        part = expression.select_samples(samples)
        noisy = add_noise(part.dense(slice(None)), local, overall, settings.noise_type, rng)
        yield part.with_values(noisy)


def _try(
    name: str, inference: Inference, data: Expression, judge: Callable[[Any], TopAreas]
) -> tuple[float, ...]:
    """Give a method's two areas and its time, or NaN if it fails."""
    frame, start = data.to_frame().copy(), time.process_time()
    try:
        with at_least(logging.WARNING):
            result = inference(frame)
        seconds = time.process_time() - start
        return *judge(result), seconds
    except Cancelled:
        raise
    except Exception as error:  # Anyone's code runs here, and the other results are still wanted.
        log.warning(f"The method {name!r} failed on a data set, which scores NaN: {error!r}")
        return (math.nan,) * 3


@public(Comparison, Reading, Resources, references=[references.NETBENCHMARK])
def benchmark(
    data: Any, truth: Any, methods: Any = Comparison.methods, **options: Any
) -> Benchmark:
    """Compare methods as NetBenchmark does. Every method sees the same data sets.

    Each size and noise level is drawn within 20% of the one given, and lists of them are swept in
    every combination. A method that fails is named in a warning, and scores NaN.

    Parameters
    ----------
    data, truth
        Expression, best free of noise, and its true network.
    {options}

    Returns
    -------
    A `Benchmark`: every run's `netbenchmark_scores` in ``table``, ``summary()`` and ``compare()``.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(40, 400)
    >>> result = pymcp.benchmark(data.expression, data.truth, ["mcp", "clr"], n_samples=60)
    >>> result.summary()["method"].tolist()
    ['mcp', 'clr', 'random']
    """
    settings, resources = Comparison.of(options), Resources.of(options)
    expression = read_expression(data, **Reading.of(options).in_effect())
    genes, known = expression.genes, read_truth(truth)
    check_axis(known.genes, expression, "truth's genes")
    check_overlap(genes, genes, known)
    conditions = _conditions(settings)
    with at_least(logging.INFO if resources.verbose else logging.WARNING):
        sources = choose_sources(expression, settings.regulators)
        progress = Progress("Benchmark", len(conditions) * settings.replicates, resources)
    regulators = None if settings.regulators is None else genes[sources]

    def judge(result: Any) -> TopAreas:
        network = _as_network(result, genes, regulators)
        return netbenchmark_scores(network, known, top_percent=settings.top_percent)

    with at_least(logging.WARNING):
        shared = resources.in_effect() | {"regulators": regulators, "on_progress": None}
        inferences = _inferences(methods, shared)
    check_room(_BYTES_PER_PAIR * len(genes) ** 2, "judging every pair")
    # Guessing ties all pairs, but puts those of regulators first.
    by_chance = judge(np.full((len(genes),) * 2, regulators is not None))
    rows: list[tuple[Any, ...]] = []
    with progress:
        for condition in conditions:
            for replicate, noisy in enumerate(_replicates(expression, condition, settings), 1):
                progress.report(len(rows) // (len(inferences) + 1))
                where = *condition, replicate, noisy.n_samples
                for name, inference in inferences.items():
                    rows.append((*where, name, *_try(name, inference, noisy, judge)))
                rows.append((*where, "random", *by_chance, 0.0))
    columns = [*CONDITIONS, "replicate", "samples_drawn", "method", "aupr", "auroc", "cpu_seconds"]
    return Benchmark(pd.DataFrame(rows, columns=columns), settings.top_percent)
