"""From expression to a network in one call."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from pymcp.association.correlation import correlate
from pymcp.association.inputs import DataOptions, choose_sources, report_constant
from pymcp.association.pairwise import Genes
from pymcp.data.expression import Expression
from pymcp.data.names import positions
from pymcp.data.network import Network
from pymcp.data.regulators import check_axis
from pymcp.evaluation.pairs import check_overlap
from pymcp.execution.checkpoint import Checkpoint
from pymcp.execution.runner import Resources, Runner, running
from pymcp.io.expression import Reading, read_expression
from pymcp.io.files import FilePath
from pymcp.io.network_h5 import to_json
from pymcp.io.regulators import read_regulators
from pymcp.io.truth import read_truth
from pymcp.messages import InputError, counted, log, some
from pymcp.version import __version__
from pymcp.workflows.cost import Cost, plan_job
from pymcp.workflows.methods import METHODS, Options, check_method_options, pick
from pymcp.workflows.preparation import default_min_detected, normalized, silence_rare_genes
from pymcp.workflows.significance import fdr_curve
from pymcp.workflows.stability import check_halves, edge_stability


class InferOptions(DataOptions, total=False):
    """See `infer`. None stands for the default."""

    method: str | None
    regulators: Any
    genes: Any
    normalize: str | None
    min_detected: int | None
    estimator: str | None
    bins: int | None
    spline_order: int | None
    path_length: int | None
    coefficients: Sequence[float] | None
    stouffer: bool | None
    known: Any
    pairs: str | None
    folds: int | None
    step: float | None
    order: int | None
    threshold: float | str | None
    sweep: str | None
    max_tests: float | None
    tolerance: float | None
    fdr: float | None
    stability: int | None
    stability_top: int | None
    seed: int | None
    checkpoint: FilePath | None


class Job(NamedTuple):
    expression: Expression
    sources: Genes
    options: Options  # Complete with the method and what was done to the values.
    cost: Cost


def settle(options: InferOptions) -> tuple[Options, Any]:
    """Check the options, and give those for the job and the resources for its run."""
    if unknown := options.keys() - InferOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = {"method": "consensus"} | {
        k: value for k, value in options.items() if value is not None
    }
    check_method_options(str(given["method"]), given)
    resources = pick(given, *Resources.__annotations__)
    return {name: value for name, value in given.items() if name not in resources}, resources


def load(data: Any, options: Options) -> tuple[Expression, bool]:
    """Read, normalise over all genes, then keep the chosen ones. Also say if it was normalised."""
    expression = read_expression(data, **pick(options, *Reading.__annotations__))
    expression, was_normalized = normalized(expression, options.get("normalize", "auto"))
    if "genes" in options:
        chosen = read_regulators(options["genes"])
        check_axis(chosen, expression, "`genes`")
        kept = positions(expression.genes, chosen) >= 0
        if not kept.any():
            raise InputError(
                f"none of the `genes` is in the data, which has {some(expression.genes)}"
            )
        expression = expression.select_genes(kept)
    return expression, was_normalized


def prepare(
    data: Any, options: Options, runner: Runner, edges_to_list: Callable[[int], int] = lambda _: 0
) -> Job:
    """Read and check everything, so that bad input stops a job before its long work.

    ``edges_to_list`` says how long a table will be made of a network with so many pairs.
    """

    def read() -> tuple[Expression, Genes, Options]:
        expression, was_normalized = load(data, options)
        sources = choose_sources(expression, options.get("regulators"))
        report_constant(expression)
        if "stability" in options:
            check_halves(expression.n_samples)
        least = options.get("min_detected", default_min_detected(expression.n_samples))
        settled = {"normalized": was_normalized, "min_detected": least}
        if "known" in options:
            settled["known"] = known = read_truth(options["known"])
            check_axis(known.genes, expression, "known edges' genes")
            check_overlap(expression.genes[sources], expression.genes, known)
        return silence_rare_genes(expression, least), sources, settled

    expression, sources, settled = runner.storage.once_per_node(read)
    options = options | settled
    threads = counted(runner.threads * runner.processes.size, "thread")
    cost = plan_job(expression, len(sources), options, edges_to_list, runner)
    log.info(f"Method {options['method']} on {threads}: {cost}")
    return Job(expression, sources, options, cost)


def _digest(*arrays: Any) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        is_text = array.dtype == object
        digest.update("\0".join(array).encode() if is_text else np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _describe(job: Job, runner: Runner) -> dict[str, Any]:
    """Give everything that a tile's values depend on."""
    expression, options = job.expression, job.options
    places = [expression.by_gene.indices, expression.by_gene.indptr] if expression.is_sparse else []
    named = "method", *METHODS[options["method"]].options, "stability", "seed"
    described = pick(options, *named) | {"fdr": "fdr" in options, "gpu": runner.gpu is not None}
    described.pop("max_tests", None)  # Raising it is how a refused order goes on.
    if known := options.get("known"):
        described["known"] = _digest(known.genes, known.regulators, known.targets, known.labels)
    data = _digest(expression.stored, *places, expression.genes)
    return described | {"data": data, "regulators": _digest(job.sources), "version": __version__}


def run(job: Job, runner: Runner) -> Network:
    expression, sources, options, _ = job
    if "checkpoint" in options:
        description = to_json(_describe(job, runner))
        runner.keep_in(
            Checkpoint(options["checkpoint"], description, writes=runner.processes.rank == 0)
        )
    method, seed = METHODS[options["method"]], options.get("seed", 0)
    network = method.run(expression, sources, options, runner)
    added: dict[str, Any] = {}
    if "fdr" in options or options["method"] == "consensus":
        added["fdr_curve"] = fdr_curve(expression, sources, network, seed, runner)
    if "stability" in options:
        added["stability"] = edge_stability(expression, sources, method, options, runner)
    if network.correlation is None:
        added["correlation"] = correlate(expression, sources, runner, np.float16)
    if runner.checkpoint is not None and (
        reused := sum(runner.processes.exchange(runner.checkpoint.reused))
    ):
        log.info(f"Took {counted(reused, 'finished tile')} from the checkpoint")
    recorded = pick(
        options,
        "group",
        "normalized",
        "min_detected",
        "layer",
        "use_raw",
        "missing",
        "stability",
        "stability_top",
        "fdr",
    )
    if "known" in options or added.keys() - {"correlation"}:
        recorded["seed"] = seed
    parameters = network.parameters | recorded | {"pymcp_version": __version__}
    return replace(network, **added, parameters=parameters)


def infer(data: Any, **options: Unpack[InferOptions]) -> Network:
    """Infer a gene network from expression.

    Parameters
    ----------
    data
        A path, AnnData, DataFrame, array or sparse matrix. In memory it is samples × genes; in
        text files, genes are rows.
    method
        ``"consensus"`` (default), ``"mcp"``, ``"ensemble"``, ``"cmi"``, ``"mi"``, ``"clr"``,
        ``"aracne"`` or ``"mrnet"``.
    regulators
        Names, or a file of them. The network is then regulators × genes.
    genes
        Names, or a file of them, to keep once counts have been normalised over all genes.
    normalize
        ``"auto"`` (default) scales counts to the median depth and takes log1p; ``"always"`` or
        ``"never"`` skips the guess.
    min_detected
        Genes that are non-zero in fewer samples score 0. Default: 10, or a tenth of the samples
        if that is less.
    estimator, bins, spline_order
        As in `mutual_info`, for all methods but ``consensus`` and ``cmi``.
    path_length, coefficients, stouffer, tolerance
        As in `mcp`, `ensemble` and `dpi`.
    known, pairs, folds, step
        Known edges, from which ``consensus`` and ``ensemble`` learn, as in `fit_ensemble`.
    order, threshold, sweep, max_tests
        As in `cmi_network`.
    fdr
        Give edges a false discovery rate, as ``consensus`` always does, and list only those at or
        below this one.
    stability, stability_top
        Rerun on this many halves of the samples, and give each pair the share of runs that had it
        among the ``stability_top`` best (default: twice the genes), or that kept it.
    seed
        For the permutation null, subsamples and folds. Default: 0.
    checkpoint
        A folder for finished tiles. The same call resumes from it.
    genes_in, layer, use_raw, missing, decimal
        As in `read_expression`.
    threads, memory, device, comm, verbose
        See `Resources`.

    Examples
    --------
    >>> import pymcp
    >>> network = pymcp.infer(pymcp.simulate(50, 200).expression)
    >>> list(network.edges(top=10).columns)
    ['source', 'target', 'weight', 'direct', 'correlation', 'sign', 'fdr']
    """
    own, resources = settle(options)
    with running(resources) as runner:
        return run(prepare(data, own, runner), runner)


def dry_run(data: Any, **options: Unpack[InferOptions]) -> Cost:
    """Read and check the input to `infer`, and estimate its memory and time without running it."""
    own, resources = settle(options)
    with running(resources) as runner:
        return prepare(data, own, runner).cost
