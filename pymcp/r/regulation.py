"""Regulons, activity and modules, in the forms that R takes and gives."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

import pymcp
from pymcp.data.expression import Expression
from pymcp.data.names import as_names
from pymcp.io.handoffs import viper_table
from pymcp.io.regulon_tables import read_regulon_table
from pymcp.networks.reading import load_network
from pymcp.preparation.groups import sample_labels
from pymcp.preparation.sample_table import samples_of
from pymcp.regulation import pictures
from pymcp.settings.regulation import ActivityPicture, RankingPicture, RegulonPicture
from pymcp.workflows.regulators import load_regulons


def _matrix(frame: Any) -> Expression:
    """R gets an `Expression` as a named matrix."""
    return Expression(frame.to_numpy(), as_names(frame.index), as_names(frame.columns))


@wraps(pymcp.activity)
def _activity(**options: Any) -> Expression:
    return _matrix(pymcp.activity(**options).T)


def _modules(**options: Any) -> dict[str, Any]:
    found = pymcp.modules(**options)
    return {"table": found.table, "eigengenes": _matrix(found.eigengenes), "hubs": found.hubs()}


def _viper_regulons(regulons: Any) -> Any:
    table = read_regulon_table(regulons)
    edges = table.assign(sign=np.sign(table["weight"]), weight=table["weight"].abs())
    return viper_table(edges, {})


def _regulon_layout(regulons: Any, **options: Any) -> dict[str, Any]:
    return pictures.regulon_layout(load_regulons(regulons), RegulonPicture.of(options))._asdict()


def _group_means(scores: Any, groupby: Any, **options: Any) -> dict[str, Any]:
    labels = sample_labels(groupby, samples_of(scores))
    means = pictures.group_means(scores, labels, ActivityPicture.of(options))
    return {"values": _matrix(means), "limit": pictures.colour_limit(means)}


def _trait_grid(table: Any) -> dict[str, Any]:
    correlations, stars, key = pictures.trait_grid(table)
    marks = stars.to_numpy(object).ravel(order="F")
    return {"correlations": _matrix(correlations), "stars": marks, "key": key}


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "regulons": lambda network, **options: load_network(network).regulons(**options),
    "activity": _activity,
    "modules": _modules,
    "viper_regulons": _viper_regulons,
    "regulon_layout": _regulon_layout,
    "group_means": _group_means,
    "ranking_ends": lambda table, **asked: pictures.ranking_ends(table, RankingPicture.of(asked)),
    "trait_grid": _trait_grid,
}
