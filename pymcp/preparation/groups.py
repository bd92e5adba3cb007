"""Dividing the samples into groups."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymcp.data.expression import Expression
from pymcp.data.gene_rows import select_rows
from pymcp.data.names import Names, as_names
from pymcp.data.sample_blocks import without_values
from pymcp.io.blocks import read_dense
from pymcp.io.files import is_path
from pymcp.io.sample_labels import groups_by_sample, read_groups
from pymcp.messages import InputError, counted, log, not_found, some

_FEWEST_IN_GROUP = 10
_FEW_GROUPS = 10  # So many passes over dense values cost less than a turned copy of them.


def sample_labels(groupby: Any, expression: Expression, option: str = "groupby") -> Names:
    """Give each sample's group, or an empty label for none."""
    if isinstance(groupby, str) and groupby in expression.sample_annotations:
        return expression.sample_annotations[groupby]
    if is_path(groupby):
        if not Path(groupby).exists():
            raise not_found("file or sample annotation", groupby, expression.sample_annotations)
        groupby = read_groups(groupby)
    if hasattr(groupby, "keys"):  # A dict or Series, by sample name.
        named = groups_by_sample((str(sample), label) for sample, label in groupby.items())
        if named.keys().isdisjoint(expression.samples):
            raise InputError(
                f"`{option}` names {some(named)}, but the samples are {some(expression.samples)}"
            )
        groupby = [named.get(sample) for sample in expression.samples]
    if len(groupby) != expression.n_samples:
        raise InputError(
            f"`{option}` has {len(groupby):,} labels for {expression.n_samples:,} samples"
        )
    import pandas as pd

    return as_names("" if pd.isna(label) else label for label in groupby)


def group_members(groupby: Any, expression: Expression) -> dict[str, NDArray[np.int64]]:
    """Give the samples of each group that is large enough."""
    labels = sample_labels(groupby, expression)
    labelled = np.flatnonzero(labels != "")
    names, codes, sizes = np.unique(labels[labelled], return_inverse=True, return_counts=True)
    if unlabelled := len(labels) - len(labelled):
        log.warning(f"Left out {counted(unlabelled, 'sample')} without a group")
    if not (sizes >= _FEWEST_IN_GROUP).any():
        raise InputError(f"no group has {_FEWEST_IN_GROUP} samples; the groups are {some(names)}")
    if len(small := names[sizes < _FEWEST_IN_GROUP]):
        log.warning(f"Left out groups of fewer than {_FEWEST_IN_GROUP} samples: {some(small, 8)}")
    members = np.split(labelled[np.argsort(codes, kind="stable")], np.cumsum(sizes)[:-1])
    groups = zip(names, members, strict=True)
    return {name: samples for name, samples in groups if len(samples) >= _FEWEST_IN_GROUP}


def group_selector(
    expression: Expression, n_groups: int
) -> Callable[[NDArray[np.int64]], Expression]:
    """Give `select_samples` in a form whose time follows a group's own samples, not all."""
    if expression.is_sparse or n_groups <= _FEW_GROUPS:
        return expression.sample_selector()
    by_sample = read_dense(expression.by_gene)
    labels_of = without_values(expression).sample_selector()
    return lambda chosen: replace(
        labels_of(chosen), by_gene=read_dense(select_rows(by_sample, chosen))
    )
