import naive
import numpy as np
import pytest
import strategies
from hypothesis import assume, given
from hypothesis import strategies as st

import pymcp
from pymcp.kernels import max_min
from pymcp.scores import capacity


@given(strategies.weights(), st.integers(2, 6), st.sampled_from([8, 16, None]))
def test_pruned_products_are_exact(case, length, n_sorted):
    weights, sources = case
    with pytest.MonkeyPatch.context() as patch:
        if n_sorted:  # With few sorted weights, walks run out.
            for module in (capacity, max_min):
                patch.setattr(module, "strongest_count", lambda _: n_sorted)
        found = pymcp.path_capacity(weights, length).scores
    np.testing.assert_array_equal(found, naive.capacity(weights.to_numpy(), length, sources))


def test_walks_through_modules_larger_than_the_sorted_weights():
    rng = np.random.default_rng(0)
    module = rng.random(1100) < 0.5
    weights = (rng.random((1100, 1100)) + 2 * (module[:, None] == module)).astype(np.float32)
    weights = np.tril(weights, -1) + np.tril(weights, -1).T
    weights[5] = weights[:, 5] = 0
    expected = [np.minimum(row[:, None], weights).max(axis=0) for row in weights[::11]]
    np.testing.assert_array_equal(pymcp.path_capacity(weights, 2).scores[::11], expected)


@given(strategies.weights(symmetric=True))
def test_longer_paths_of_the_same_parity_are_no_weaker(case):
    weights, sources = case
    assume(sources is None)
    assert (pymcp.path_capacity(weights, 4).scores >= pymcp.path_capacity(weights, 2).scores).all()
    assert pymcp.mcp(weights, 3).scores.max() <= 1


@given(strategies.weights(), st.integers(2, 5))
def test_mcp(case, length):
    weights, sources = case
    expected = naive.ensemble(weights.to_numpy(), np.eye(length)[-1], sources)
    np.testing.assert_allclose(pymcp.mcp(weights, length).scores, expected, rtol=1e-6)


@given(strategies.weights(), st.lists(st.integers(0, 3), min_size=2, max_size=5).filter(any))
def test_ensemble(case, parts):
    weights, sources = case
    coefficients = np.array(parts) / sum(parts)
    expected = naive.ensemble(weights.to_numpy(), coefficients, sources)
    np.testing.assert_allclose(pymcp.ensemble(weights, coefficients).scores, expected, rtol=1e-6)


@given(strategies.weights())
def test_stouffer_clr_and_dpi(case):
    weights, sources = case
    values = weights.to_numpy()
    in_row, in_column = naive.z_scores(values, sources)
    np.testing.assert_allclose(
        pymcp.stouffer(weights).scores, (in_row + in_column) / 2**0.5, atol=1e-5
    )
    expected = np.hypot(np.maximum(in_row, 0), np.maximum(in_column, 0))
    np.testing.assert_allclose(pymcp.clr(weights).scores, expected, atol=1e-5)
    kept = values >= np.float32(0.875) * naive.capacity(values, 2, sources)
    np.testing.assert_array_equal(pymcp.dpi(weights, 0.125).scores, values * kept)


@given(strategies.weights(40, kinds=("random", "sparse")))
def test_mrnet(case):
    weights, sources = case
    np.testing.assert_allclose(
        pymcp.mrnet(weights).scores, naive.mrnet(weights.to_numpy(), sources), atol=1e-6
    )


@given(strategies.seeds, st.integers(0, 4), st.sampled_from(["stable", "sequential"]))
def test_cmi(seed, order, sweep):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 8)) + rng.normal(size=(30, 8))
    if seed % 2:
        values[:, 2], values[:, 5] = -2 * values[:, 0], 1
    sources = strategies.some_sources(rng, 8)
    found = pymcp.cmi_network(values, order=order, threshold=0.02, sweep=sweep, regulators=sources)
    expected = naive.cmi(values, order, 0.02, sweep, sources)
    np.testing.assert_allclose(found.scores, expected, atol=1e-6)
    np.testing.assert_array_equal(found.kept, expected >= 0.02)


def test_first_order_cmi_across_panels_and_cached_blocks():
    values = pymcp.simulate(900, 40).expression.to_numpy(float)
    found, r = pymcp.cmi_network(values, threshold=0.1).scores, np.corrcoef(values.T)
    linked = (-0.5 * np.log(1 - np.minimum(r**2, 0.999999)) >= 0.1) & ~np.eye(900, dtype=bool)
    for x, y in np.argwhere(linked)[::97]:
        z = linked[x] & linked[y]
        partial = (r[x, y] - r[x, z] * r[y, z]) / np.sqrt((1 - r[x, z] ** 2) * (1 - r[y, z] ** 2))
        assert found[x, y] == pytest.approx(
            naive.gaussian_mi(np.abs(partial).max() if z.any() else r[x, y]), abs=1e-6
        )


@given(strategies.weights(25), st.booleans(), strategies.seeds)
def test_the_search_scores_each_point_as_evaluate_does(case, stouffer, seed):
    weights, _ = case
    pairs = [
        (s, t) for s in weights.index for t in weights.columns if s < t or t not in weights.index
    ]
    assume(len(pairs) > 20)
    assume(
        not stouffer or len(np.unique(weights)) > len(pairs) / 2
    )  # Rounding decides tied z-scores.
    assume(not stouffer or len(weights) > 4)
    labels = np.random.default_rng(seed).permutation(len(pairs)) % 3 == 0
    truth = [(*pair, label) for pair, label in zip(pairs, labels, strict=True)]
    fit = pymcp.fit_ensemble(weights, truth, stouffer, path_length=3, step=0.25)
    for *point, area in fit.grid.to_numpy():
        expected = pymcp.evaluate(pymcp.ensemble(weights, point, stouffer), truth).auprc
        assert area == pytest.approx(expected, abs=1e-9)
