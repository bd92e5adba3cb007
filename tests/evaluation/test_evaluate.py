import numpy as np
import pandas as pd
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import pymcp
from pymcp.evaluation.noise import add_noise, subsamples


@given(strategies.seeds, st.sampled_from([2, 7, 10**12]), st.booleans(), st.booleans())
def test_metrics_equal_scikit_learns(seed, levels, symmetric, directed):
    rng = np.random.default_rng(seed)
    scores, true = rng.integers(-levels, levels, (15, 15)) / 3, rng.random((15, 15)) < 0.15
    scores = scores + scores.T if symmetric else scores
    result = pymcp.evaluate(scores, np.argwhere(true).astype(str), directed=directed)
    pairs = ~np.eye(15, dtype=bool)
    if not directed:
        scores, true, pairs = np.maximum(scores, scores.T), true | true.T, np.triu(pairs)
    scores, true = scores[pairs], true[pairs]
    assert (result.n_pairs, result.n_positives, result.baseline) == (
        len(true),
        true.sum(),
        true.mean(),
    )
    assert result.auprc == pytest.approx(metrics.average_precision_score(true, scores), abs=1e-12)
    assert result.auroc == pytest.approx(metrics.roc_auc_score(true, scores), abs=1e-12)
    precision, recall, _ = metrics.precision_recall_curve(true, scores)
    assert set(map(tuple, result.pr_curve.to_numpy().round(9))) <= set(
        zip(recall.round(9), precision.round(9), strict=True)
    )
    last = np.sort(scores)[-true.sum()]
    expected = true[scores > last].sum() + true[scores == last].mean() * (
        true.sum() - (scores > last).sum()
    )
    assert result.early_precision == pytest.approx(expected / true.sum())


SCORES = pd.DataFrame(
    [[0, 9, 8, 1], [9, 0, 2, 3], [8, 2, 0, 4], [1, 3, 4, 0]], list("abcd"), list("abcd")
)
TRUTH = [("a", "b"), ("b", "d"), ("a", "a"), ("x", "a")]


@pytest.mark.parametrize(
    ("network", "truth", "options", "expected"),
    [
        (SCORES, TRUTH, {}, (False, "all", 6, 2)),
        (SCORES, TRUTH, {"directed": True}, (True, "all", 12, 2)),
        (SCORES, TRUTH, {"exclude": [("b", "a"), ("c", "d")]}, (False, "all", 4, 1)),
        (SCORES, [("a", "b", 1), ("c", "a", 0), ("b", "a", 0)], {}, (False, "listed", 2, 1)),
        (SCORES[:3], TRUTH, {}, (True, "regulators", 3, 2)),
        (SCORES, TRUTH, {"regulators": list("abc")}, (True, "regulators", 3, 2)),
        (SCORES[:2], TRUTH, {"pairs": "all"}, (True, "all", 6, 2)),
        (SCORES[:2], TRUTH, {"pairs": "all", "directed": False}, (False, "all", 5, 2)),
    ],
)
def test_which_pairs_are_scored(network, truth, options, expected):
    result = pymcp.evaluate(network, truth, **options)
    assert (result.directed, result.pairs, result.n_pairs, result.n_positives) == expected
    assert result.missing_genes == (truth is TRUTH)


def test_a_selection_is_judged():
    result = pymcp.evaluate(SCORES, TRUTH, top=3)
    assert (result.n_selected, result.tpr, result.fpr, result.ppv, result.accuracy) == (
        3,
        1 / 2,
        2 / 4,
        1 / 3,
        3 / 6,
    )
    assert pymcp.evaluate(SCORES, TRUTH).tpr is None
    assert (
        pymcp.evaluate(pymcp.dpi(SCORES), TRUTH).n_selected == 4
    )  # a–d and b–c have stronger paths.


def test_a_truth_matrix_is_matched_by_name():
    matrix = pd.DataFrame(0, list("dcba"), list("badc"))
    matrix.loc["a", "b"] = matrix.loc["b", "d"] = 1
    assert pymcp.evaluate(SCORES, matrix).auprc == pymcp.evaluate(SCORES, TRUTH).auprc


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ([("x", "y")], "share no genes"),
        ([("a", "b", 0)], "no positives"),
        ([("a", "a"), ("a", "x")], "no positives"),
        ([("a", "b", "perhaps")], "'perhaps' is unclear"),
    ],
)
def test_useless_truth(truth, message):
    with pytest.raises(pymcp.InputError, match=message):
        pymcp.evaluate(SCORES, truth)


def test_a_short_list_is_padded_with_the_expected_value():
    scores = np.zeros((10, 10))
    scores[0, 1] = 1
    true = 1 + np.arange(9) * 2 / 44  # Then two true pairs are spread over the other 44.
    found = pymcp.netbenchmark_scores(scores, [(0, 1), (2, 3), (5, 4)])
    assert found.aupr == pytest.approx(np.trapezoid(true / np.arange(1, 10), true / 3))


def test_subsamples_and_noise():
    rng = np.random.default_rng(0)
    drawn = subsamples(1000, 150, 5, rng)
    assert all(120 <= len(each) <= 180 for each in drawn)
    assert len(set(np.concatenate(drawn))) == sum(map(len, drawn))
    assert all(len(set(each)) == len(each) <= 100 for each in subsamples(100, 90, 5, rng))
    clean = rng.normal(size=(50, 4000)) * np.arange(1, 51)[:, None]
    local = (add_noise(clean, 20, 0, "normal", rng) - clean).std(axis=1) / clean.std(axis=1)
    assert 0.2 * 0.6 < local.min() < local.max() < 0.2 * 1.5
    overall = (add_noise(clean, 0, 10, "normal", rng) - clean).std(axis=1) / clean.std(
        axis=1
    ).mean()
    assert 0.075 < overall.min() < overall.max() < min(0.125, overall.min() * 1.1)
    assert (add_noise(clean, 1, 0, "lognormal", rng) > clean).all()


def test_simulation():
    first, again, other = (pymcp.simulate(300, 200, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.expression, again.expression)
    assert not first.truth.equals(other.truth)
    degrees = first.truth["regulator"].value_counts()
    assert degrees.max() > 5 * degrees.median()
    correlations = first.expression.corr()
    signs = [
        np.sign(correlations.loc[edge.regulator, edge.target]) == edge.sign
        for edge in first.truth.itertuples()
    ]
    assert np.mean(signs) > 0.85


def test_knock_outs_on_a_given_topology_with_a_cycle():
    edges = [("a", "b"), ("b", "c"), ("c", "b"), ("d", "e")]
    data, truth = pymcp.simulate(n_samples=600, topology=edges, perturbation="knockout", noise=0)
    assert sorted(zip(truth["regulator"], truth["target"], strict=True)) == edges
    means = data.groupby(np.arange(600) % 6).mean().set_axis(["wild type", *data.columns])
    changed = (means / means.iloc[0] - 1).abs() > 0.05
    assert (np.diag(means[1:]) == 0).all()
    assert changed.loc["a", ["b", "d", "e"]].tolist() == [True, False, False]
