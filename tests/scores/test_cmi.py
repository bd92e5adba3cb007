import numpy as np
import pytest
from scipy import optimize, stats

import pymcp


def test_the_automatic_threshold(data):
    network = pymcp.cmi_network(data)
    curve, pairs = network.parameters["threshold_curve"], np.triu_indices(40, 1)
    mi = pymcp.mutual_info(data, estimator="pearson").scores[pairs]
    assert curve["edges"] == [(mi >= cutoff).sum() for cutoff in curve["cutoffs"]]
    (_, b), _ = optimize.curve_fit(
        lambda x, a, b: a * np.exp(-b * x), curve["cutoffs"], curve["edges"], (780, 10)
    )
    assert curve["after_cmip"] == pytest.approx(1 / b - 1 / np.expm1(b), rel=1e-4)
    p_values = [
        stats.pearsonr(*data.iloc[:, [x, y]].astype(float).T.to_numpy()).pvalue
        for x, y in zip(*pairs, strict=True)
    ]
    np.testing.assert_array_equal(
        mi >= curve["noise_floor"], stats.false_discovery_control(p_values) <= 0.05
    )
    assert network.parameters["threshold"] == max(curve["after_cmip"], curve["noise_floor"])


@pytest.mark.parametrize("n_samples", [10, 50, 2000])
def test_pure_noise_has_next_to_no_edges(n_samples):
    networks = (
        pymcp.cmi_network(np.random.default_rng(seed).normal(size=(n_samples, 150)))
        for seed in range(10)
    )
    assert sum(len(network.edges()) for network in networks) <= 3


def test_the_stable_sweep_ignores_the_order_of_genes(data):
    forward, backward = (pymcp.cmi_network(each, order=2) for each in (data, data.iloc[:, ::-1]))
    np.testing.assert_allclose(forward.scores, backward.scores[::-1, ::-1], atol=1e-6)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_duplicates_stay_linked_and_constants_have_no_edges(data, order):
    network = pymcp.cmi_network(
        data.iloc[:, :12].assign(twin=data["G1"], flat=1), order=order, threshold=0
    )
    edges = network.edges()
    assert np.isfinite(network.scores).all()
    assert tuple(edges.iloc[0, :2]) == ("G1", "twin")
    assert "flat" not in edges.iloc[:, :2].to_numpy()


def test_too_many_tests_are_refused_with_their_count(data):
    with pytest.raises(
        pymcp.InputError, match=r"order 3 needs 6.6e\+06 tests, about .*lower `order` to 2"
    ):
        pymcp.cmi_network(data, order=3, threshold=0, max_tests=1e6)  # 780 pairs × C(38, 3).
