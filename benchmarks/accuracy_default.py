"""Accuracy without known edges: the methods beside their peers, and the default's parts."""

import itertools
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from measure import row, table
from public_sets import (
    DROPLET,
    FAMILIES,
    MEASURED,
    PEER_NAMES,
    PEERS,
    SIMULATED,
    PublicSet,
    geometric_mean,
    sets_named,
)

import pymcp
from pymcp.association.correlation import Standardized
from pymcp.execution.runner import running
from pymcp.scores import consensus

Scorer = Callable[[PublicSet], Any]


def _areas(options: Namespace, names: list[str], scorer: Scorer) -> pd.Series:
    groups = {name: sets_named(options, name) for name in names}
    return pd.Series({name: np.mean([d.auprc(scorer(d)) for d in groups[name]]) for name in names})


def _released(data: PublicSet) -> Any:
    return data.released_scores


def _of_method(method: str, data: PublicSet) -> Any:
    return data.infer(method=method).scores


def _without_the_list(data: PublicSet) -> Any:
    return pymcp.infer(data.expression).scores[data.default.source_columns]


def default(options: Namespace) -> None:
    names = [*MEASURED, DROPLET, *SIMULATED]
    scorers: dict[str, Scorer] = {
        "Random": lambda data: np.zeros(data.default.shape),
        "Correlation": lambda data: np.abs(data.default.correlation, dtype=np.float32),
        "pymcp 0.1": _released,
        "Default": lambda data: data.default.scores,
    }
    areas = pd.DataFrame({title: _areas(options, names, each) for title, each in scorers.items()})
    gains = areas["Default"] / areas["pymcp 0.1"]
    table("AUPRC", "Set", *areas.columns, "Over 0.1", *PEER_NAMES)
    for name, own in areas.iterrows():
        peers = [f"{area:.3f}" if area else "" for area in PEERS.get(name, [None] * 4)]
        row(f"`{name}`", *(f"{area:.3f}" for area in own), f"{gains[name]:.2f}", *peers)
    over_peers = [areas["Default"][name] / max(filter(None, PEERS[name])) for name in MEASURED]
    table("The default", "Sets", "Geometric mean", "Least")
    for title, ratios in [
        ("Measured, over 0.1", gains[MEASURED]),
        ("Measured, over the best peer", over_peers),
        ("Simulated, over 0.1", gains[SIMULATED]),
    ]:
        row(title, f"{geometric_mean(ratios):.3f}", f"{min(ratios):.3f}")


def methods(options: Namespace) -> None:
    chosen = "consensus", "mcp", "cmi", "clr", "aracne", "mrnet"
    names = MEASURED + SIMULATED
    areas = pd.DataFrame({m: _areas(options, names, partial(_of_method, m)) for m in chosen})
    areas["consensus, without `regulators`"] = _areas(options, names, _without_the_list)
    table("AUPRC of the methods", "Set", *areas.columns)
    for name, own in areas.iterrows():
        row(f"`{name}`", *(f"{area:.3f}" for area in own))


def _with_recipe(changes: dict[str, float], data: PublicSet) -> Any:
    """The scores before support, which changes little on these sets."""
    with running(pymcp.Resources()) as runner:
        standardized = Standardized(data.expression, np.float32, runner)
        recipe = replace(consensus.Recipe(), **changes)
        sources = data.default.source_columns
        return consensus.consensus_network(standardized, sources, recipe, runner).scores


def _with_dependence(change: Callable[[PublicSet, pymcp.Network], Any], data: PublicSet) -> Any:
    """Put other weights in the place of the default's dependence."""
    usual = consensus.Pairs.views

    @cache
    def weights(pairs: consensus.Pairs) -> Any:
        dependence = usual(pairs, slice(None)).dependence
        return change(data, replace(data.default, scores=dependence, direct=None))

    def views(pairs: consensus.Pairs, band: slice) -> consensus.Views:
        return usual(pairs, band)._replace(dependence=weights(pairs)[band].copy())

    with mock.patch.object(consensus.Pairs, "views", views):
        return _with_recipe({"least_trust": 1}, data)  # Trust needs a correlation's scale.


def _mcp_step(data: PublicSet, dependence: pymcp.Network) -> Any:
    return np.sqrt(dependence.scores * pymcp.mcp(dependence).scores)


def _bspline(data: PublicSet, _: pymcp.Network) -> Any:
    settings = {"estimator": "bspline", "bins": 7, "regulators": data.regulators}
    return np.sqrt(pymcp.mutual_info(data.expression, **settings).scores)


def ablation(options: Namespace) -> None:
    names = MEASURED + SIMULATED
    released = _areas(options, names, _released)
    table("Over pymcp 0.1", "Variant", "Measured", "Its least", "Simulated", "Its least")

    def report(title: str, gains: pd.Series) -> None:
        summaries = (
            f(gains[sets]) for sets in (MEASURED, SIMULATED) for f in (geometric_mean, min)
        )
        row(title, *(f"{each:.2f}" for each in summaries))

    variants: dict[str, Scorer] = {
        "As it is": partial(_with_recipe, {}),
        "No dependence": partial(_with_recipe, {"dependence": 0}),
        "No curves in it": partial(_with_recipe, {"curves": 0}),
        "No damping of heavy tails": partial(_with_recipe, {"tails": 0}),
        "No specific correlation": partial(_with_recipe, {"specific": 0}),
        "No likeness": partial(_with_recipe, {"likeness": 0}),
        "No level of the regulator": partial(_with_recipe, {"level": 0}),
        "No hubs": partial(_with_recipe, {"hubs": 0}),
        "No moderation": partial(_with_recipe, {"moderation": 0}),
        "No trust": partial(_with_recipe, {"least_trust": 1}),
        "That, with an MCP step on the dependence": partial(_with_dependence, _mcp_step),
        "That, with B-spline MI as the dependence": partial(_with_dependence, _bspline),
    }
    for title, scorer in variants.items():
        report(title, _areas(options, names, scorer) / released)

    grid = {
        "ridge": (0.05, 0.15, 0.45),
        "likeness": (0, 1, 2, 4),
        "specific": (0.5, 1),
        "level": (0, 0.25, 0.5),
        "tails": (0, 0.125),
    }
    recipes = [dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values())]
    tried = pd.DataFrame([_areas(options, names, partial(_with_recipe, each)) for each in recipes])
    gains = tried / released
    merit = pd.DataFrame({key: np.log(gains[sets]).mean(axis=1) for key, sets in FAMILIES.items()})
    held_out = [
        gains.loc[merit.drop(columns=family).mean(axis=1).idxmax(), sets]
        for family, sets in FAMILIES.items()
    ]
    report(f"Best of {len(recipes)} settings on the other families", pd.concat(held_out))
