"""From expression to a network in one call."""

from functools import partial
from typing import Any

from pymcp.execution.runner import running
from pymcp.methods import METHODS
from pymcp.methods.cmi import CmiSettings
from pymcp.networks.network import Network
from pymcp.settings import references
from pymcp.settings.estimators import Estimating
from pymcp.settings.inputs import AS_GIVEN, GeneChoice, Grouping, Reading
from pymcp.settings.public import cited, paragraph, public
from pymcp.settings.record import Options
from pymcp.settings.running import Resources
from pymcp.workflows.cost import Cost
from pymcp.workflows.job import Job, job_records
from pymcp.workflows.prepare import group_loaders, load, prepare
from pymcp.workflows.run import run


def _list_methods() -> str:
    entries = (f"{name}\n{paragraph(method.summary)}" for name, method in METHODS.items())
    return "\n".join(["Notes", "-----", "The methods are:", "", *entries])


def _cite_methods() -> str:
    return cited(dict.fromkeys(each for method in METHODS.values() for each in method.references))


takes_a_job = partial(
    public, job_records, Resources, methods=_list_methods, method_references=_cite_methods
)


@takes_a_job(elsewhere={"groupby": "pymcp.infer_by_group"})
def infer(data: Any, **options: Any) -> Network:
    """Infer a gene network from expression.

    Parameters
    ----------
    data
        A path, AnnData, DataFrame, array or sparse matrix. In memory it is samples × genes; in
        text files, genes are rows.
    {options}

    Returns
    -------
    A `Network`, whose ``edges()`` are a table, best first. With ``top``, ``top_per_regulator`` or
    ``min_weight`` it is sparse, and holds only those edges.

    {methods}

    {method_references}

    Examples
    --------
    >>> import pymcp
    >>> data = pymcp.simulate(50, 200)
    >>> network = pymcp.infer(data.expression, regulators=data.regulators, top=100)
    >>> network
    <Network: consensus, 5 × 50 genes, directed, 100 edges>
    >>> list(network.edges().columns)
    ['source', 'target', 'weight', 'direct', 'correlation', 'sign', 'fdr']
    """
    job = Job.of(options)
    with running(Resources.of(options)) as runner:
        return run(prepare(partial(load, data, job, runner), job, runner), runner)


@takes_a_job(Grouping)
def infer_by_group(data: Any, groupby: Any, **options: Any) -> dict[str, Network]:
    """Infer one network for each cell type or condition, all over the same genes.

    Counts are normalised together. Groups of fewer than ten samples are left out, with a warning.

    Parameters
    ----------
    data
        As for `infer`.
    {options}

    Returns
    -------
    Each group's `Network`, by the group's name.

    {methods}

    {method_references}

    Examples
    --------
    >>> import pymcp
    >>> list(pymcp.infer_by_group(pymcp.simulate(50, 200).expression, ["root", "leaf"] * 100))
    ['leaf', 'root']
    """
    job = Job.of(options)
    with running(Resources.of(options)) as runner:
        loaders = group_loaders(data, groupby, job, runner)
        return {name: run(prepare(each, job, runner), runner) for name, each in loaders.items()}


@takes_a_job()
def dry_run(data: Any, **options: Any) -> Cost:
    """Read and check the input to `infer`, and estimate its memory and time without running it.

    Parameters
    ----------
    data
        As for `infer`.
    {options}

    Returns
    -------
    Its ``memory`` and scratch ``disk``, in bytes on each node, and its ``seconds``.

    Examples
    --------
    >>> import pymcp
    >>> pymcp.dry_run(pymcp.simulate(50, 200).expression, method="mcp").disk
    0
    """
    job = Job.of(options)
    with running(Resources.of(options)) as runner:
        return prepare(partial(load, data, job, runner), job, runner).cost


def _scores_alone(method: str, data: Any, options: Options) -> Network:
    job = Job.of(options | AS_GIVEN | {"method": method})
    with running(Resources.of(options)) as runner:
        prepared = prepare(partial(load, data, job, runner), job, runner)
        return job.score(prepared.expression, prepared.sources, runner)


_OF_RAW_VALUES = GeneChoice.records("regulators"), Reading, Resources


@public(Estimating, *_OF_RAW_VALUES, references=METHODS["mi"].references)
def mutual_info(data: Any, **options: Any) -> Network:
    """Compute the mutual information between genes, from the values just as they are.

    Parameters
    ----------
    data
        A path, AnnData, DataFrame, array or sparse matrix.
    {options}

    Returns
    -------
    A `Network` whose scores are the mutual information.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.mutual_info(pymcp.simulate(30, 100).expression, estimator="spearman")
    <Network: mi, 30 × 30 genes, undirected>
    """
    return _scores_alone("mi", data, options)


@public(CmiSettings, *_OF_RAW_VALUES, references=[references.CMIP])
def cmi_network(data: Any, **options: Any) -> Network:
    """Keep the pairs whose Gaussian MI, given common neighbours, stays above a threshold.

    At each order L up to ``order``, a remaining pair takes its largest -½ ln(1 - r²) over all sets
    of L common neighbours, r being the partial correlation. The values are used just as they are.

    Parameters
    ----------
    data
        A path, AnnData, DataFrame, array or sparse matrix.
    {options}

    Returns
    -------
    A `Network`. ``to_frame()`` gives every pair's last value, and ``edges()`` and ``kept`` the
    pairs that remain. ``parameters["threshold_curve"]`` is what an automatic threshold came from.

    {references}

    Examples
    --------
    >>> import pymcp
    >>> pymcp.cmi_network(pymcp.simulate(30, 100).expression, order=2)
    <Network: cmi, 30 × 30 genes, undirected>
    """
    return _scores_alone("cmi", data, options)
