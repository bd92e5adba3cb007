"""The stages that condition on depth and covariates, against slow versions."""

from dataclasses import replace
from functools import partial

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

import pymcp
from pymcp.association import joint_sums
from pymcp.association.adaptive import adaptive_mi
from pymcp.association.bspline import bspline_mi
from pymcp.association.correlation import Standardized, correlate, multiplier
from pymcp.association.significance import pair_fdr, rank_correlations
from pymcp.association.support import pair_support, sink_unsupported
from pymcp.data.conditioning import Conditioning
from pymcp.execution.runner import running
from pymcp.settings.running import Resources


@st.composite
def cases(draw):
    """Give samples × genes, the same as a conditioned `Expression`, and its sources."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n_samples = draw(st.sampled_from([31, 130, 300]))
    depth, age, shared = rng.lognormal(0, 0.5, (3, n_samples))
    batch = rng.integers(3, size=n_samples)
    means = np.array([0.1, 0.2, 0.5, 1, 4, 30, 0.3]) * draw(st.sampled_from([0.3, 3]))
    values = np.log1p(rng.poisson(np.outer(depth * shared * (1 + batch), means) / 2))
    values[:, 6] *= batch == 0
    values[:, 2] *= -1
    values = np.column_stack([values, np.zeros(n_samples), np.full(n_samples, 2)])
    labels = batch.astype(str).astype(object)
    covariates = draw(st.sampled_from([{}, {"batch": labels}, {"batch": labels, "age": age}]))
    has_depth = not covariates or draw(st.booleans())
    conditioning = Conditioning.on(depth if has_depth else None, covariates)
    expression = pymcp.read_expression(draw(st.sampled_from([np.array, sparse.csr_array]))(values))
    sources = draw(st.sampled_from([list(range(9)), [1, 4, 8]]))
    return values, replace(expression, conditioning=conditioning), sources


def computed(stage, expression, sources, *arguments):
    with running(Resources()) as runner:
        return stage(expression, np.array(sources), runner, *arguments)


def expected(estimator, values, expression, sources, **options):
    fit = naive.projection(expression.conditioning)
    return naive.all_pairs(partial(estimator, fit=fit, **options), values, sources)


@given(cases())
def test_correlations(case):
    slow = expected(naive.conditioned_correlation, *case)
    np.testing.assert_allclose(computed(correlate, *case[1:], np.float32), slow, atol=1e-5)
    with running(Resources()) as runner:
        standardized = Standardized(case[1], np.float64, runner)
        multiply = multiplier(standardized.chunks, case[1].n_samples, runner)[1]
        products = multiply(np.array(case[2]), slice(None))
    is_pair = naive.off_diagonal(slow.shape, case[2])
    np.testing.assert_allclose(products * is_pair, slow, atol=1e-5)


@settings(max_examples=25)
@given(cases(), st.sampled_from([2, 2048]), st.sampled_from([40, 1 << 22]))
def test_joint_sums(case, n_sources, n_values):
    values, expression, sources = case
    with pytest.MonkeyPatch.context() as patch, running(Resources()) as runner:
        patch.setattr(joint_sums, "SOURCES_AT_ONCE", n_sources)
        runner.values_at_once = n_values
        found = joint_sums.joint_sums(expression, np.array(sources), runner)
        apart = rank_correlations(expression, np.array(sources), runner)
    slow = expected(naive.conditioned_correlation, *case)
    np.testing.assert_allclose(found.correlations, slow, atol=1e-5)
    slow = expected(naive.conditioned_correlation, stats.rankdata(values, axis=0), *case[1:])
    np.testing.assert_allclose(found.of_ranks.matrix, slow, atol=1e-5)
    np.testing.assert_allclose(found.of_ranks.margins, apart.margins, atol=1e-5)
    is_filled = 1.0 * (values != 0)
    shared = is_filled.T[sources] @ is_filled * naive.off_diagonal(slow.shape, sources)
    np.testing.assert_array_equal(found.support, shared)
    np.testing.assert_allclose(found.standardized.means, values.mean(axis=0), atol=1e-6)


@settings(max_examples=12)
@given(cases(), st.sampled_from([(7, 3), (4, 1), (6, 4)]))
def test_bspline_mi(case, shape):
    slow = expected(naive.conditioned_bspline_mi, *case, bins=shape[0], order=shape[1])
    np.testing.assert_allclose(computed(bspline_mi, *case[1:], *shape), slow, atol=2e-5)


@settings(max_examples=15)
@given(cases())
def test_adaptive_mi(case):
    slow = expected(naive.conditioned_adaptive_mi, *case)
    np.testing.assert_allclose(computed(adaptive_mi, *case[1:]), slow, atol=2e-5)


@settings(max_examples=20)
@given(cases())
def test_false_discovery_rates(case):
    values, expression, sources = case
    p_values = expected(naive.rank_p_value, *case, strata=expression.conditioning.strata)
    varies = np.ptp(values, axis=0) > 0
    is_test = naive.off_diagonal(p_values.shape, sources) & varies & varies[sources, None]
    with running(Resources()) as runner:
        found = pair_fdr(rank_correlations(expression, np.array(sources), runner), runner)
    slow = stats.false_discovery_control(p_values[is_test]).clip(min=np.finfo(np.float32).tiny)
    assert (found[~is_test] == 1).all()
    np.testing.assert_array_less(0.99 * slow, found[is_test])
    # Scores are rounded down, which tells most where p is near 1.
    np.testing.assert_array_less(found[is_test], np.where(slow < 0.1, 1.1, 1.4) * slow)


@pytest.mark.parametrize(("n_samples", "share"), [(12, 1), (40, 1), (40, 0.15), (2_000, 0.01)])
def test_p_values_hold_far_into_the_tail(n_samples, share, monkeypatch):
    from pymcp.association import significance

    rng = np.random.default_rng(0)
    values = rng.lognormal(0, 2, (n_samples, 2_000)) * (rng.random((n_samples, 2_000)) < share)
    seen = []
    rates = significance._rates_of_steps
    monkeypatch.setattr(significance, "_rates_of_steps", lambda *a: seen.append(a) or rates(*a))
    pymcp.infer(values, method="mi", estimator="pearson", normalize="never", fdr=1)
    [(counts, n_tests)] = seen
    for p_value in (1e-2, 1e-3, 1e-4, 1e-5):
        step = int(np.ceil(stats.chi2.isf(p_value, 1) * significance.STEPS_PER_UNIT))
        assert counts[step:].sum() <= 1.4 * p_value * n_tests
    assert counts[int(6.63 * significance.STEPS_PER_UNIT) :].sum() >= 0.002 * n_tests


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n_samples", [5, 64, 4_200])
def test_support_and_its_factor(storage, n_samples):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_samples, 21)) * (
        rng.random((n_samples, 21)) < np.linspace(0, 1, 21)
    )
    expression, sources = pymcp.read_expression(storage(values)), np.array([1, 5, 20])
    detected = 1.0 * (values != 0)
    shared = detected.T[sources] @ detected * naive.off_diagonal((3, 21), list(sources))
    scores = rng.normal(size=(3, 21)).astype(np.float32)
    cells = np.maximum(shared, np.outer(detected.sum(0)[sources], detected.mean(0)))
    sunk = np.where(scores > 0, scores * cells / (cells + 5) * (n_samples + 5) / n_samples, scores)
    with running(Resources()) as runner:
        support = pair_support(expression, sources, runner)
        sink_unsupported(scores, support, expression, sources, runner)
    np.testing.assert_array_equal(support, shared)
    np.testing.assert_allclose(scores, sunk, rtol=1e-5)


def test_the_design_spans_what_it_should():
    rng = np.random.default_rng(0)
    depth, age = rng.lognormal(size=(2, 1_200))
    batch, sex = rng.integers(3, size=1_200), rng.integers(2, size=1_200)
    labels = {"batch": batch.astype(str).astype(object), "sex": sex.astype(str).astype(object)}
    conditioning = Conditioning.on(depth, labels | {"age": age})
    inside = np.array([np.ones(1_200), depth * (batch == 1) * sex, age, age * depth])
    np.testing.assert_allclose(
        conditioning.fitted(conditioning.loadings(inside)), inside, atol=1e-6
    )
    noise = rng.normal(size=(1, 1_200))
    assert (conditioning.loadings(noise) ** 2).sum() < 100
    half = conditioning.select_samples(np.flatnonzero(batch == 2))
    np.testing.assert_allclose(
        half.fitted(half.loadings(age[None, batch == 2]))[0], age[batch == 2]
    )
