"""One network for each group of samples, and the edges that differ between two."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pymcp.association.inputs import FEWEST_SAMPLES
from pymcp.data.expression import Expression
from pymcp.data.names import Names, as_names, positions
from pymcp.data.network import Network
from pymcp.data.selection import default_top, select_pairs
from pymcp.execution.runner import Runner, running
from pymcp.io.expression import Reading
from pymcp.io.files import is_path
from pymcp.io.network import load_network
from pymcp.io.sample_labels import read_groups
from pymcp.messages import InputError, counted, log, not_found, some
from pymcp.workflows.infer import InferOptions, Job, load, prepare, run, settle
from pymcp.workflows.methods import Options

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_IN_GROUP = max(10, FEWEST_SAMPLES)


def _labels(groupby: Any, expression: Expression) -> Names:
    """Give each sample's group, or an empty label for none."""
    if isinstance(groupby, str) and groupby in expression.sample_annotations:
        return expression.sample_annotations[groupby]
    if is_path(groupby):
        if not Path(groupby).exists():
            raise not_found("file or sample annotation", groupby, expression.sample_annotations)
        groupby = read_groups(groupby)
    if hasattr(groupby, "keys"):  # A dict or Series, by sample name.
        named = {str(sample): label for sample, label in groupby.items()}
        if named.keys().isdisjoint(expression.samples):
            raise InputError(
                f"`groupby` names {some(named)}, but the samples are {some(expression.samples)}"
            )
        groupby = [named.get(sample) for sample in expression.samples]
    if len(groupby) != expression.n_samples:
        raise InputError(
            f"`groupby` has {len(groupby):,} labels for {expression.n_samples:,} samples"
        )
    import pandas as pd

    return as_names("" if pd.isna(label) else label for label in groupby)


def group_jobs(
    data: Any, groupby: Any, options: Options, runner: Runner
) -> dict[str, Callable[..., Job]]:
    """Read the data, and give for each group a function that prepares its job."""
    expression, was_normalized = runner.storage.once_per_node(lambda: load(data, options))
    labels = _labels(groupby, expression)
    names, sizes = np.unique(labels[labels != ""], return_counts=True)
    if unlabelled := len(labels) - sizes.sum():
        log.warning(f"Left out {counted(unlabelled, 'sample')} without a group")
    if not (sizes >= _FEWEST_IN_GROUP).any():
        raise InputError(f"no group has {_FEWEST_IN_GROUP} samples; the groups are {some(names)}")
    if len(small := names[sizes < _FEWEST_IN_GROUP]):
        log.warning(f"Left out groups of fewer than {_FEWEST_IN_GROUP} samples: {some(small, 8)}")
    done = "genes", *Reading.__annotations__
    rest = {name: value for name, value in options.items() if name not in done}

    def prepare_group(name: str, *arguments: Any) -> Job:
        log.info(f"Group {name!r}")
        own = rest | {"normalize": "never"}
        if "checkpoint" in own:
            own["checkpoint"] = Path(
                own["checkpoint"], hashlib.sha256(name.encode()).hexdigest()[:12]
            )
        job = prepare(expression.select_samples(labels == name), own, runner, *arguments)
        return job._replace(options=job.options | {"group": name, "normalized": was_normalized})

    return {name: partial(prepare_group, name) for name in names[sizes >= _FEWEST_IN_GROUP]}


def infer_by_group(data: Any, groupby: Any, **options: Unpack[InferOptions]) -> dict[str, Network]:
    """Infer one network for each cell type or condition, all over the same genes.

    Counts are normalised together. Groups of fewer than ten samples are left out, with a warning.

    Parameters
    ----------
    groupby
        A column of AnnData's ``obs``; a label for each sample; or a mapping, or file, from sample
        to label.
    **options
        Those of `infer`.
    """
    own, resources = settle(options)
    with running(resources) as runner:
        jobs = group_jobs(data, groupby, own, runner)
        return {name: run(prepare_job(), runner) for name, prepare_job in jobs.items()}


def _known_values(network: Network, rows: Any, columns: Any) -> pd.DataFrame:
    edges = network.describe_pairs(rows, columns)
    if network.is_excerpt and network.kept is not None:  # Its other pairs are unknown, not 0.
        edges.loc[
            ~network.kept[rows, columns], edges.columns.intersection(["weight", "correlation"])
        ] = np.nan
    return edges


def differential_edges(
    first: Any, second: Any, *, top: int | None = None, fdr: float | None = None
) -> pd.DataFrame:
    """List the edges that one of two networks has and the other lacks.

    Each network's edges are chosen as in `Network.edges`; with no selection of its own, its best,
    twice as many as there are genes. An edge near the cut changes sides by chance, so rows are
    ordered by ``z``: Fisher's statistic for the difference between the two correlations.

    Returns
    -------
    ``source``, ``target``, ``only_in`` (the group's name, else ``first`` or ``second``), each
    network's weight and correlation, and ``z``. What a network saved with ``top`` lacks is NaN.
    """
    import pandas as pd

    one, other = load_network(first), load_network(second)
    if one.directed != other.directed or any(
        set(ours) != set(theirs)
        for ours, theirs in ((one.sources, other.sources), (one.targets, other.targets))
    ):
        raise InputError("the two networks must have the same regulators and genes")
    to_other = positions(one.sources, other.sources), positions(one.targets, other.targets)

    def chosen(network: Network) -> Any:
        unselected = top is None and fdr is None and "fdr" not in network.parameters
        rows, columns = select_pairs(network, default_top(network) if unselected else top, fdr=fdr)
        rows, columns = (
            positions(names, ours)[places]
            for names, ours, places in (
                (network.sources, one.sources, rows),
                (network.targets, one.targets, columns),
            )
        )
        return rows * one.shape[1] + columns

    in_one, in_other = chosen(one), chosen(other)
    only = in_one[~np.isin(in_one, in_other)], in_other[~np.isin(in_other, in_one)]
    rows, columns = np.divmod(np.concatenate(only), one.shape[1])
    sides = {
        "first": _known_values(one, rows, columns),
        "second": _known_values(other, to_other[0][rows], to_other[1][columns]),
    }
    names = [one.parameters.get("group", "first"), other.parameters.get("group", "second")]
    table = sides["first"][["source", "target"]].assign(
        only_in=np.repeat(as_names(names), [len(side) for side in only])
    )
    for column in ("weight", "correlation"):
        if all(column in side for side in sides.values()):
            table = table.assign(
                **{f"{column}_{name}": side[column] for name, side in sides.items()}
            )
    if "correlation_first" not in table:
        return table
    fisher = np.arctanh(table[["correlation_first", "correlation_second"]].clip(-0.999, 0.999))
    error = np.sqrt(sum(1 / (network.parameters["n_samples"] - 3) for network in (one, other)))
    table["z"] = (fisher["correlation_first"] - fisher["correlation_second"]) / error
    return pd.DataFrame(
        table.sort_values("z", key=abs, ascending=False, kind="stable", ignore_index=True)
    )
