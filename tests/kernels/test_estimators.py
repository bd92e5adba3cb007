import naive
import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import pymcp
from pymcp.association import adaptive
from pymcp.kernels.rounded_products import rounded_product


@given(strategies.expression(), st.sampled_from([4, 5, 6]))
def test_adaptive_mi_at_every_table_depth(case, depth):
    values, sources = case
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(adaptive, "choose_depth", lambda *_: depth)
        found = pymcp.mutual_info(values, regulators=sources).scores
    np.testing.assert_allclose(
        found, naive.all_pairs(naive.adaptive_mi, values, sources), rtol=1e-6, atol=1e-9
    )


def test_adaptive_mi_across_panels():
    values = strategies.awkward_genes(np.random.default_rng(0), 23, 67)
    expected = naive.all_pairs(naive.adaptive_mi, values)
    np.testing.assert_allclose(pymcp.mutual_info(values).scores, expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("depth", [4, 5, 6])
def test_adaptive_mi_far_below_the_table(depth, monkeypatch):
    """Dividing counts by a shared depth relates all genes at every scale, zeros included."""
    rng = np.random.default_rng(0)
    depths = rng.lognormal(0, 1, (9_000, 1)).round(2) + 0.01
    values = rng.poisson(depths * [0.02, 0.1, 0.3, 1, 4, 30]) / depths
    values = np.column_stack([values, -values[:, 2], values[:, 2] - 1, depths.round(1) - 0.5])
    monkeypatch.setattr(adaptive, "choose_depth", lambda *_: depth)
    expected = naive.all_pairs(naive.adaptive_mi, values)
    np.testing.assert_allclose(pymcp.mutual_info(values).scores, expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("n_samples", [511, 1_300])
def test_adaptive_mi_of_cuts_that_end_at_each_level_of_the_bit_sets(n_samples, monkeypatch):
    rng = np.random.default_rng(0)
    noises = np.geomspace(0.005, 0.6, 9)
    values = rng.normal(size=(n_samples, 1)) + noises * rng.normal(size=(n_samples, 9))
    values = np.column_stack([values, -values[:, 2].round(1), np.maximum(values[:, 3], 0)])
    monkeypatch.setattr(adaptive, "choose_depth", lambda *_: 4)
    expected = naive.all_pairs(naive.adaptive_mi, values)
    np.testing.assert_allclose(pymcp.mutual_info(values).scores, expected, rtol=1e-6, atol=1e-9)


def test_adaptive_mi_of_tests_too_close_for_single_precision():
    """Genes with four values fix a cell's counts, here with χ² just either side of 7.815."""
    size, shifts = 60_000, range(-3, 4)
    x = np.repeat([3.0, 2, 1, 0], 2 * size)
    partners = []
    for shift in shifts:
        alike = size + 342 + shift
        rows = [[alike, 2 * size - alike, 0, 0], [2 * size - alike, alike, 0, 0]]
        counts = np.array([*rows, [0, 0, size, size], [0, 0, size, size]])
        partners.append(np.repeat(np.tile([3.0, 2, 1, 0], 4), counts.ravel()))
    found = pymcp.mutual_info(np.column_stack([x, *partners]), regulators=["0"]).scores[0, 1:]
    is_cut = [4 * (342 + shift) ** 2 / size > 7.815 for shift in shifts]
    assert 0 < sum(is_cut) < len(is_cut)
    assert (found > 1 + 1e-6).tolist() == is_cut


@given(strategies.seeds, st.integers(1, 80), st.integers(1, 150), st.integers(1, 1_200))
def test_rounded_product(seed, height, width, n_samples):
    rng = np.random.default_rng(seed)
    rows = rng.standard_t(rng.choice([1, 30]), (height + width, n_samples + 3))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    rows[rng.integers(len(rows))] = 0
    rows[0] = rows[-1] = np.arange(n_samples + 3) == 0  # The largest sum that there can be.
    left, right = np.split(rows.astype(np.float32)[:, :n_samples], [height])
    np.testing.assert_allclose(rounded_product(left, right), left @ right.T, rtol=0, atol=8e-5)


@pytest.mark.parametrize("regulators", [None, ["0", "3", "36"]])
def test_correlations_of_mostly_zeros(regulators):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(4_500, 1))
    values = (shared + rng.normal(size=(4_500, 37))) * (shared + rng.normal(size=(4_500, 37)) > 2)
    values[:, :2] = 1e7 + shared + rng.normal(size=(4_500, 2))  # These would cancel.
    values[:, 2], values[:, 3], values[:-1, 4] = 0, 0.1, 0
    found = pymcp.mutual_info(sparse.csr_array(values), estimator="pearson", regulators=regulators)
    expected = naive.all_pairs(naive.pearson_mi, values)[found.source_columns]
    np.testing.assert_allclose(found.scores, expected, rtol=1e-5, atol=1e-9)
    dense = pymcp.mutual_info(values, estimator="pearson", regulators=regulators)
    np.testing.assert_array_equal(dense.scores, found.scores)


@given(strategies.expression(), st.sampled_from([1e-42, 1, 1e30]))
def test_single_precision_ranks_as_double_does(case, scale):
    single = (case[0] * scale).astype(np.float32)
    single[1] = np.nextafter(single[0], np.inf)
    np.testing.assert_array_equal(
        pymcp.mutual_info(single).scores, pymcp.mutual_info(single.astype(np.float64)).scores
    )


@pytest.mark.parametrize("n_samples", [65_535, 70_001])
@pytest.mark.parametrize("estimator", ["adaptive", "bspline", "spearman"])
def test_counts_do_not_overflow(n_samples, estimator):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_samples, 1)) + 0.3 * rng.normal(size=(n_samples, 3))
    values = np.column_stack([x[:, 0], x[:, 1].round(2), np.maximum(x[:, 2] - 2, 0)])
    expected = naive.all_pairs(getattr(naive, f"{estimator}_mi"), values)
    np.testing.assert_allclose(
        pymcp.mutual_info(values, estimator=estimator).scores, expected, atol=2e-6
    )


def test_the_trial_of_depths_changes_nothing(monkeypatch):
    values = strategies.awkward_genes(np.random.default_rng(1), 500, 70)
    expected = pymcp.mutual_info(values).scores
    monkeypatch.setattr(adaptive, "_WORTH_A_TRIAL", 0)
    np.testing.assert_array_equal(pymcp.mutual_info(values).scores, expected)


@given(strategies.expression(), st.integers(1, 5), st.integers(1, 8))
def test_bspline_mi(case, order, extra_bins):
    values, sources = case
    options = {"estimator": "bspline", "bins": order + extra_bins, "spline_order": order}
    expected = naive.all_pairs(
        lambda x, y: naive.bspline_mi(x, y, order + extra_bins, order), values, sources
    )
    np.testing.assert_allclose(
        pymcp.mutual_info(values, regulators=sources, **options).scores, expected, atol=3e-6
    )


@given(strategies.expression(), st.sampled_from(["pearson", "spearman"]))
def test_gaussian_mi(case, estimator):
    values, sources = case
    found = pymcp.mutual_info(values, estimator=estimator, regulators=sources)
    expected = naive.all_pairs(getattr(naive, f"{estimator}_mi"), values, sources)
    np.testing.assert_allclose(found.scores, expected, atol=1e-6)
    assert found.parameters["unit"] == "nats"


@pytest.mark.parametrize("estimator", ["adaptive", "bspline", "pearson", "spearman"])
def test_storage_threads_and_order_do_not_matter(estimator):
    rng = np.random.default_rng(0)
    values = strategies.awkward_genes(rng, 61, 600)
    expected = pymcp.mutual_info(values, estimator=estimator, threads=1).scores
    for same in (
        values,
        np.asfortranarray(values),
        sparse.csr_matrix(values),
        sparse.coo_array(values),
    ):
        np.testing.assert_array_equal(
            pymcp.mutual_info(same, estimator=estimator, threads=3).scores, expected
        )
    genes = rng.permutation(600)
    shuffled = pymcp.mutual_info(rng.permutation(values)[:, genes], estimator=estimator).scores
    tolerance = 0 if estimator == "adaptive" else 3e-6
    np.testing.assert_allclose(shuffled, expected[np.ix_(genes, genes)], rtol=0, atol=tolerance)
