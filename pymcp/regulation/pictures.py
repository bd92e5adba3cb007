"""What the plots show, as tables. Python and R each only draw them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pymcp.data.names import Names
from pymcp.io.regulators import read_regulators
from pymcp.machine import check_room
from pymcp.messages import InputError, log, not_found, some
from pymcp.settings.regulation import ActivityPicture, RankingPicture, RegulonPicture

_MOST_NAMES = 300  # Along one side of a plot.
_STARS = {0.05: "*", 0.01: "**", 0.001: "***"}


def _check_count(count: int, what: str) -> None:
    if not count:
        raise InputError(f"there are no {what} to plot")
    if count > _MOST_NAMES:
        raise InputError(f"{count:,} {what} are too many to plot; {_MOST_NAMES} is the most")


def _check_columns(table: Any, columns: list[str], maker: str) -> None:
    if not set(columns) <= set(getattr(table, "columns", ())):
        raise InputError(f"expected the table that {maker} gives, of {some(columns, 5)}")


def _chosen(given: Any, known: list[str]) -> list[str]:
    """Keep the user's order."""
    if isinstance(given, str) and (given in known or not Path(given).expanduser().is_file()):
        given = given.split(",")
    listed = list(dict.fromkeys(read_regulators(given)))
    absent = [name for name in listed if name not in known]
    if absent and len(absent) == len(listed):
        raise not_found("regulator", absent[0], known)
    if absent:
        log.warning(f"Left out regulators that have no regulon: {some(absent, 8)}")
    return [name for name in listed if name in known]


class Layout(NamedTuple):
    nodes: pd.DataFrame  # name, x, y, and whether it is a regulator.
    edges: pd.DataFrame  # x, y, x_end, y_end, sign, strength from 0 to 1, and to_regulator.


def _on_circle(count: int, radius: float, start: float) -> np.ndarray:
    angles = 2 * np.pi * (np.arange(count) + start) / max(count, 1)
    return radius * np.column_stack([np.sin(angles), np.cos(angles)])


def regulon_layout(regulons: pd.DataFrame, picture: RegulonPicture) -> Layout:
    """Put the regulators on an inner circle, and each target on an outer one, near its own."""
    known = list(dict.fromkeys(regulons["source"]))
    regulators = known[:5] if picture.regulators is None else _chosen(picture.regulators, known)
    edges = regulons[regulons["source"].isin(regulators)]
    edges = edges[edges["source"] != edges["target"]]
    sizes = edges["weight"].abs()
    edges = edges.assign(strength=sizes / sizes.groupby(edges["source"]).transform("max"))
    edges = edges.sort_values("strength", ascending=False, kind="stable")
    shown = {*edges.groupby("source").head(picture.top)["target"], *regulators}
    edges = edges[edges["target"].isin(shown)]
    _check_count(len(shown), "genes")

    outward = edges[~edges["target"].isin(regulators)]
    turns = (pd.Index(regulators).get_indexer(outward["source"]) + 0.5) / len(regulators)
    pulls = pd.Series(np.exp(2j * np.pi * turns) * outward["strength"].to_numpy())
    pull = pulls.groupby(outward["target"].to_numpy(), sort=False).sum()
    bearings = np.angle(pull.to_numpy(complex)).round(6) % (2 * np.pi)
    targets = pull.index[np.argsort(bearings, kind="stable")]
    inner = _on_circle(len(regulators), 0.0 if len(regulators) == 1 else 0.5, 0.5)
    places = np.vstack([inner, _on_circle(len(targets), 1.0, 0.5)])
    names = pd.Index([*regulators, *targets])
    nodes = {"name": names, "x": places[:, 0], "y": places[:, 1]}
    ends = [places[names.get_indexer(edges[end])] for end in ("source", "target")]
    lines = pd.DataFrame(np.hstack(ends), columns=["x", "y", "x_end", "y_end"])
    return Layout(
        pd.DataFrame(nodes).assign(is_regulator=names.isin(regulators)),
        lines.assign(
            sign=np.sign(edges["weight"].to_numpy()),
            strength=edges["strength"].to_numpy(),
            to_regulator=edges["target"].isin(regulators).to_numpy(),
        ),
    )


def group_means(scores: pd.DataFrame, labels: Names, picture: ActivityPicture) -> pd.DataFrame:
    """Give regulators × groups of mean activity, in standard deviations from the overall mean."""
    # pandas copies them, also in double precision.
    check_room(24 * scores.size, "a picture of the activity of every sample")
    scores = scores.loc[labels != ""].rename(columns=str)
    means = scores.groupby(labels[labels != ""]).mean()
    _check_count(len(means), "groups")
    means = ((means - scores.mean()) / scores.std()).fillna(0)
    if picture.regulators is not None:
        regulators = _chosen(picture.regulators, list(means.columns))
    else:
        # By the plain difference, as a large regulon's says more than a small one's.
        rises = (means * scores.std()).T
        own = (rises[group].nlargest(picture.top).index for group in rises)
        regulators = list(dict.fromkeys(name for names in own for name in names))
    _check_count(len(regulators), "regulators")
    return means[regulators].T


def colour_limit(means: pd.DataFrame) -> float:
    """One extreme group, such as a few platelets, must not leave the others pale."""
    return float(np.clip(means.abs().to_numpy().max(), 0.5, 3))


def ranking_ends(table: pd.DataFrame, picture: RankingPicture) -> pd.DataFrame:
    """Give one group's most raised and most lowered regulators, and which are significant."""
    _check_columns(table, ["group", "regulator", "score", "fdr"], "ranking regulators")
    labels = table["group"].astype(str)
    groups = list(dict.fromkeys(labels))
    if picture.group is None and len(groups) != 1:
        raise InputError(f"`group` must be one of {some(groups, 12)}")
    group = groups[0] if picture.group is None else str(picture.group)
    if group not in groups:
        raise not_found("group", group, groups)
    own = table[labels == group].sort_values("score", ascending=False, kind="stable")
    ends = [own[own["score"] >= 0].head(picture.top), own[own["score"] < 0].tail(picture.top)]
    shown = pd.concat(ends)
    _check_count(len(shown), "regulators")
    return shown.assign(is_significant=shown["fdr"] <= picture.fdr)


class TraitGrid(NamedTuple):
    """Both are modules × traits."""

    correlations: pd.DataFrame
    stars: pd.DataFrame
    key: str


def trait_grid(table: pd.DataFrame) -> TraitGrid:
    _check_columns(table, ["module", "trait", "correlation", "fdr"], "testing traits")
    modules, traits = table["module"].unique(), table["trait"].unique()
    _check_count(len(modules), "modules")
    _check_count(len(traits), "traits")
    stars = np.full(len(table), "", object)
    for limit, mark in _STARS.items():
        stars[table["fdr"] <= limit] = mark
    wide = table.assign(stars=stars).pivot(index="module", columns="trait")
    key = "FDR: " + "   ".join(f"{mark} {limit}" for limit, mark in _STARS.items())
    return TraitGrid(
        wide["correlation"].loc[modules, traits].astype(float),
        wide["stars"].loc[modules, traits].fillna(""),
        key,
    )
