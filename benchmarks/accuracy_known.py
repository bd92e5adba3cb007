"""Accuracy with known edges, what learning costs, and whether labels leak."""

import time
import tracemalloc
import zlib
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd
from inputs import factors
from measure import row, table
from numpy.typing import NDArray
from public_sets import DROPLET, MEASURED, Marks, PublicSet, geometric_mean, sets_named
from sklearn.metrics import average_precision_score, roc_auc_score

import pymcp

_COLUMNS = "Known", "Count", "Correlation", "pymcp 0.1", "Default", "Learned", "Over 0.1"


def _is_chosen(name: str) -> bool:
    return zlib.crc32(name.encode()) < 2**32 / 5


def _as_table(data: PublicSet, prior: NDArray[Any]) -> pd.DataFrame:
    rows, columns = np.nonzero(prior)
    ends = {"source": data.default.sources[rows], "target": data.default.targets[columns]}
    return pd.DataFrame(ends | {"weight": prior[rows, columns].astype(int)})


def _areas(scores: NDArray[Any], is_true: Marks, scored: Marks) -> NDArray[np.float64]:
    """Give the pooled AUPRC, and its mean over the regulators with three true edges or more."""
    rows = np.flatnonzero((is_true & scored).sum(axis=1) >= 3)
    each = [average_precision_score(is_true[r, scored[r]], scores[r, scored[r]]) for r in rows]
    return np.array([average_precision_score(is_true[scored], scores[scored]), np.mean(each)])


def _compare(
    title: str, data: PublicSet, prior: NDArray[Any], truth: NDArray[Any], columns: Any = True
) -> NDArray[np.float64]:
    """Print one row, scored outside the prior, and give the gain over the released default."""
    scored = data.scored(truth) & (prior == 0) & columns
    counts = np.broadcast_to(np.count_nonzero(prior, axis=1)[:, None], prior.shape)
    learned = data.infer(known=_as_table(data, prior)).scores
    plain = np.abs(data.default.correlation, dtype=np.float32)
    rankings = counts, plain, data.released_scores, data.default.scores, learned
    areas = [_areas(scores, truth != 0, scored) for scores in rankings]
    gain = areas[-1] / areas[2]
    cells = [f"{pooled:.3f} / {each:.3f}" for pooled, each in areas[1:]]
    known = f"{np.count_nonzero(prior):,}"
    row(title, known, f"{areas[0][0]:.3f}", *cells, f"{gain[0]:.2f} / {gain[1]:.2f}")
    return gain


def _new_genes(data: PublicSet) -> tuple[NDArray[Any], Any]:
    is_new = np.array([_is_chosen(gene) for gene in data.default.targets])
    return data.truth * ~is_new, is_new


def _few_edges(data: PublicSet) -> tuple[NDArray[Any], Any]:
    edges = _as_table(data, data.truth)
    prior = data.truth.copy()
    prior[prior != 0] *= (edges["source"] + "\t" + edges["target"]).map(_is_chosen).to_numpy()
    return prior, True


def _drawn(allowed: Marks, count: int) -> Marks:
    drawn = np.zeros_like(allowed)
    drawn.flat[np.random.default_rng(0).choice(np.flatnonzero(allowed), count, False)] = True
    return drawn


def _random_pairs(data: PublicSet) -> tuple[NDArray[Any], Any]:
    return _drawn(data.scored(data.truth), np.count_nonzero(data.truth)), True


def known(options: Namespace) -> None:
    protocols = {"New genes": _new_genes, "Few edges": _few_edges, "Random pairs": _random_pairs}
    for title, protocol in protocols.items():
        table(f"{title}: AUPRC, pooled / per regulator", "Set", *_COLUMNS)
        gains = []
        for name in [*MEASURED, DROPLET]:
            [data] = sets_named(options, name)
            prior, columns = protocol(data)
            gains.append(_compare(f"`{name}`", data, prior, data.truth, columns))
        pooled, each = geometric_mean(gains[: len(MEASURED)])
        blanks = [""] * (len(_COLUMNS) - 1)
        row("Geometric mean of the first six", *blanks, f"{pooled:.2f} / {each:.2f}")


def other_priors(options: Namespace) -> None:
    table("Other priors: AUPRC, pooled / per regulator", "Given, then scored", *_COLUMNS)
    chip, collectri = "truth-chip.tsv", "../collectri.tsv.gz"
    for name, title, given, scored in [
        ("yeast-ko", "ChIP, knock-down", chip, "truth-knockdown.tsv"),
        ("beeline-hhep", "CollecTRI, ChIP", collectri, chip),
        ("beeline-hhep", "CollecTRI, STRING", collectri, "truth.tsv"),
    ]:
        [data] = sets_named(options, name)
        _compare(f"`{name}`: {title}", data, data.signs(given), data.signs(scored))
    [data] = sets_named(options, "bsubtilis")
    is_true = data.truth != 0
    half = _drawn(is_true, is_true.sum() // 2)
    prior = half | _drawn(data.scored(is_true) & ~is_true, 4 * half.sum())
    _compare("`bsubtilis`: half, with four false edges each", data, prior, is_true)


def leak(options: Namespace) -> None:
    table("AUROC of random pairs given as known", "Set", "Alone", "Beside the true edges")
    for name in MEASURED:
        [data] = sets_named(options, name)
        is_true = data.truth != 0
        false = data.scored(is_true) & ~is_true
        random = _drawn(false, is_true.sum())
        networks = [data.infer(known=_as_table(data, each)) for each in (random, random | is_true)]
        areas = [roc_auc_score(random[false], network.scores[false]) for network in networks]
        row(f"`{name}`", *(f"{area:.3f}" for area in areas))


def _usage(data: Any, **options: Any) -> tuple[float, int, pymcp.Network]:
    tracemalloc.start()
    start = time.process_time()
    network = pymcp.infer(data, **options)
    seconds = time.process_time() - start
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak, network


def cost(options: Namespace) -> None:
    [small] = sets_named(options, "bsubtilis")
    large = factors(20_000, 500, 1)
    regulators = large.var_names[:1_600]
    network = pymcp.infer(large, regulators=regulators, top_per_regulator=1_250)
    # Half of the edges that it finds itself are a prior from which there is much to learn.
    million = network.edges().sample(1_000_000, random_state=0).iloc[:, :2]
    table("What learning adds", "Data", "Known edges", "CPU time", "Peak of allocated memory")
    for title, data, chosen, prior in [
        ("`bsubtilis`", small.expression, small.regulators, _as_table(small, small.truth)),
        ("20,000 genes × 500 samples, 1,600 regulators", large, regulators, million),
    ]:
        seconds, peak, _ = _usage(data, regulators=chosen)
        more_seconds, higher_peak, network = _usage(data, regulators=chosen, known=prior)
        assert network.parameters["learned"]
        added = f"{more_seconds - seconds:.1f} s", f"{(higher_peak - peak) / 1e6:,.0f} MB"
        row(title, f"{len(prior):,}", *added)
