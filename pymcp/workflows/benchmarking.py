"""NetBenchmark's protocol: comparing methods on noisy subsamples of data with a known network."""

from __future__ import annotations

import itertools
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pymcp.association.inputs import DataOptions, choose_sources, split_options
from pymcp.data.matrices import network_from_matrix
from pymcp.data.network import Network
from pymcp.data.regulators import check_axis
from pymcp.evaluation.noise import add_noise, subsamples
from pymcp.evaluation.pairs import check_overlap
from pymcp.evaluation.top_ranks import netbenchmark_scores
from pymcp.execution.progress import Progress
from pymcp.io.expression import read_expression
from pymcp.io.truth import read_truth
from pymcp.messages import InputError, at_least
from pymcp.options import check_options
from pymcp.workflows.infer import infer, settle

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
            differences = (results[first] - results[second]).to_numpy()
            p_value = float(wilcoxon(differences).pvalue) if differences.any() else 1.0
            rows.append((first, second, differences.mean(), p_value))
        tests = pd.DataFrame(rows, columns=["first", "second", "mean_difference", "p_value"])
        return tests.assign(p_adjusted=false_discovery_control(tests["p_value"]))


def _inferences(methods: Any, resources: Any) -> dict[str, Inference]:
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str) or callable(methods) else methods
        methods = {getattr(method, "__name__", method): method for method in listed}
        if len(methods) < len(listed):
            raise InputError("two of the `methods` have the same name; give each a name of its own")
    if not methods or "random" in methods:
        raise InputError("give one or more `methods`, none of them named 'random'")

    def ours(method: Any) -> Inference:
        options: Any = {"method": method} if isinstance(method, str) else dict(method)
        options = {"normalize": "never", **resources, **options}
        settle(options)
        # Loading and compiling kernels must not count towards the first replicate's time.
        warm_up = {name: options[name] for name in ("method", "estimator") if name in options}
        infer(np.random.default_rng(0).random((12, 16)), **warm_up)
        return lambda data: infer(data, **options)

    return {name: method if callable(method) else ours(method) for name, method in methods.items()}


def _named(result: Any, genes: Any) -> Any:
    """Give a bare array the genes of the data that it came from."""
    if isinstance(result, Network | pd.DataFrame):
        return result
    if np.shape(result) != (len(genes),) * 2:
        raise InputError(f"a method must return genes × genes, not shape {np.shape(result)}")
    return network_from_matrix(result, genes, genes, np.float64)


def benchmark(
    data: Any,
    truth: Any,
    methods: Any = ("consensus", "mcp", "clr"),
    *,
    n_samples: int | Sequence[int] = 150,
    local_noise: float | Sequence[float] = 20,
    global_noise: float | Sequence[float] = 0,
    noise_type: str = "normal",
    replicates: int = 5,
    top_percent: float = 20,
    seed: int = 0,
    **options: Unpack[DataOptions],
) -> Benchmark:
    """Compare methods as NetBenchmark does. Every method sees the same data sets.

    Parameters
    ----------
    data, truth
        Expression, best free of noise, and its true network.
    methods
        Names of `infer`'s methods, or functions from a samples × genes DataFrame to a matrix of
        scores; or a dict from labels to either, or to options of `infer`.
    n_samples, local_noise, global_noise
        The size of a subsample; and noise, as a percentage of each gene's sd and of the mean sd.
        Each is drawn within 20% of this. Lists are swept, in every combination.
    noise_type
        ``"normal"`` or ``"lognormal"``.
    top_percent
        See `netbenchmark_scores`.
    **options
        Those of `read_expression`, and `Resources`.

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(40, 400)
    >>> result = pymcp.benchmark(data.expression, data.truth, ["mcp", "clr"], n_samples=60)
    >>> result.summary()["method"].tolist()
    ['mcp', 'clr', 'random']
    """
    levels = [
        dict.fromkeys(np.atleast_1d(x).tolist()) for x in (n_samples, local_noise, global_noise)
    ]
    conditions = list(itertools.product(*levels))
    for condition in conditions:
        check_options(**dict(zip(CONDITIONS, condition, strict=True)))
    check_options(noise_type=noise_type, replicates=replicates, top_percent=top_percent, seed=seed)
    reading, resources = split_options(options)
    expression, known = read_expression(data, **reading), read_truth(truth)
    check_axis(known.genes, expression, "truth's genes")
    check_overlap(expression.genes, expression.genes, known)
    with at_least(logging.INFO if resources.get("verbose", True) else logging.WARNING):
        choose_sources(expression, None)
        progress = Progress("Benchmark", len(conditions) * replicates)
    with at_least(logging.WARNING):
        inferences = _inferences(methods, resources)
    guess = network_from_matrix(
        np.zeros((expression.n_genes,) * 2), expression.genes, expression.genes
    )
    by_chance = netbenchmark_scores(guess, known, top_percent=top_percent)

    rows: list[tuple[Any, ...]] = []
    with progress:
        for size, local, overall in conditions:
            rng = np.random.default_rng(seed)  # So that noise levels share their subsamples.
            for replicate, samples in enumerate(
                subsamples(expression.n_samples, size, replicates, rng), 1
            ):
                progress.report(len(rows) // (len(inferences) + 1))
                part = expression.select_samples(samples)
                noisy = part.with_values(
                    add_noise(part.dense(slice(None)), local, overall, noise_type, rng)
                )
                where = size, local, overall, replicate, len(samples)
                for name, inference in inferences.items():
                    frame, start = noisy.to_frame().copy(), time.process_time()
                    with at_least(logging.WARNING):
                        result = inference(frame)
                    seconds = time.process_time() - start
                    areas = netbenchmark_scores(
                        _named(result, noisy.genes), known, top_percent=top_percent
                    )
                    rows.append((*where, name, *areas, seconds))
                rows.append((*where, "random", *by_chance, 0.0))
    columns = [*CONDITIONS, "replicate", "samples_drawn", "method", "aupr", "auroc", "cpu_seconds"]
    return Benchmark(pd.DataFrame(rows, columns=columns), top_percent)
