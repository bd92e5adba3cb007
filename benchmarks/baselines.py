"""What one would write with NumPy, SciPy, pandas and scikit-learn, vectorised, on all cores."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import cross_val_predict

import pymcp


def gaussian_mi(values: Any) -> Any:
    mi = -0.5 * np.log(1 - np.minimum(np.corrcoef(values.T) ** 2, 0.999999))
    np.fill_diagonal(mi, 0)
    return mi


def z_scores(weights: Any) -> Any:
    return (weights - weights.mean(axis=0)) / weights.std(axis=0)


def clr(weights: Any) -> Any:
    z = np.maximum(z_scores(weights), 0)
    return np.hypot(z, z.T)


def first_order_cmi(values: Any, threshold: float) -> Any:
    """For each gene, all its later neighbours × all its neighbours at once."""
    r, result = np.corrcoef(values.T), gaussian_mi(values)
    linked = result >= threshold
    gains = np.where(linked, 1 / np.maximum(1 - r**2, 1e-12), 0)
    for x in range(len(r)):
        z = np.flatnonzero(linked[x])
        if len(y := z[z > x]):
            pairs = np.ix_(y, z)
            best = ((r[x, y, None] - r[x, z] * r[pairs]) ** 2 * gains[pairs] * gains[x, z]).max(
                axis=1
            )
            mi = np.where(best > 0, -0.5 * np.log(1 - np.minimum(best, 0.999999)), result[x, y])
            result[x, y] = result[y, x] = mi
    return result


def fdr(values: Any) -> Any:
    """Give MI, and the rates of Spearman's t-tests, which ignore depth and ties."""
    ranks, free = stats.rankdata(values, axis=0), len(values) - 2
    r = np.nan_to_num(np.corrcoef(ranks.T)[np.triu_indices(values.shape[1], 1)])
    p_values = 2 * stats.t.sf(np.abs(r) * np.sqrt(free / np.maximum(1 - r**2, 1e-12)), free)
    return gaussian_mi(values), stats.false_discovery_control(p_values)


def centred(values: Any, batches: Any) -> Any:
    return values - pd.DataFrame(values).groupby(batches).transform("mean").to_numpy()


def learned(values: Any, genes: Any, regulators: list[str], truth: pd.DataFrame) -> Any:
    """Add to the default's scores a cross-validated kernel ridge regression on known targets."""
    scores = pymcp.infer(pd.DataFrame(values, columns=genes), regulators=regulators).scores
    known = pd.crosstab(truth["target"], truth["source"])
    labels = known.reindex(index=genes, columns=regulators, fill_value=0)
    kernel = np.nan_to_num(np.corrcoef(values.T))
    return scores + cross_val_predict(KernelRidge(3, kernel="precomputed"), kernel, labels).T


def modules(values: Any) -> Any:
    """Cut a tree of the correlations into 20, and give each part's first component."""
    distances = 1 - np.nan_to_num(np.corrcoef(values.T))[np.triu_indices(values.shape[1], 1)]
    labels = hierarchy.fcluster(hierarchy.linkage(distances.clip(0), "average"), 20, "maxclust")
    return [PCA(1).fit_transform(values[:, labels == each]) for each in np.unique(labels)]


def stability(values: Any, runs: int) -> Any:
    rng = np.random.default_rng(0)
    halves = (rng.permutation(values)[: len(values) // 2] for _ in range(runs))
    tops = [top_edges(pymcp.infer(half).to_frame(), 2 * values.shape[1]) for half in halves]
    return pymcp.infer(values), pd.concat(tops).value_counts(["source", "target"])


def _edge_table(scores: pd.DataFrame, rows: Any, columns: Any) -> pd.DataFrame:
    ends = {"source": scores.index[rows], "target": scores.columns[columns]}
    return pd.DataFrame(ends | {"weight": scores.to_numpy()[rows, columns]})


def top_edges(scores: pd.DataFrame, top: int) -> pd.DataFrame:
    places = np.flatnonzero(np.tri(len(scores), k=-1, dtype=bool))
    values = scores.to_numpy().ravel()[places]
    best = np.argpartition(values, -top)[-top:]
    return _edge_table(scores, *np.divmod(places[best[np.argsort(-values[best])]], len(scores)))


def top_per_row(scores: pd.DataFrame, top: int) -> pd.DataFrame:
    columns = np.argpartition(scores.to_numpy(), -top)[:, -top:].ravel()
    edges = _edge_table(scores, np.repeat(np.arange(len(scores)), top), columns)
    return edges.sort_values("weight", ascending=False)
