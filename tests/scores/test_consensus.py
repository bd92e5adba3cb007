"""The default method and the components behind it, against their slow definitions."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse

import pymcp
from pymcp.association.components import leading_components
from pymcp.association.correlation import Standardized, correlate
from pymcp.data import bands
from pymcp.data.conditioning import Conditioning
from pymcp.execution.runner import running
from pymcp.scores import consensus

AS_GIVEN = {"normalize": "never", "min_detected": 0, "verbose": False}


def with_modules(rng, n_samples, n_genes, zeros=False):
    loadings = rng.exponential(size=(4, n_genes)) * (rng.random((4, n_genes)) < 0.4)
    values = rng.normal(size=(n_samples, 4)) @ loadings + rng.normal(size=(n_samples, n_genes))
    if zeros:
        return np.maximum(values - np.quantile(values, 0.7, axis=0), 0)
    return values + rng.uniform(0, 10, n_genes)


@given(
    st.integers(0, 1000),
    st.sampled_from([(60, 12), (60, 45), (25, 70), (45, 70)]),
    st.sampled_from([None, [0, 3, 4, 11]]),
    st.booleans(),
)
def test_the_default_is_the_consensus_as_defined(seed, shape, sources, zeros):
    values = with_modules(np.random.default_rng(seed), *shape, zeros)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(consensus, "bands", lambda shape: bands.bands(shape, 100))
        network = pymcp.infer(values, regulators=sources, **AS_GIVEN)
    assert network.parameters["method"] == "consensus"
    expected = naive.consensus(values, sources, dense=not zeros)
    assume(expected is not None)
    np.testing.assert_allclose(network.scores, expected, atol=2e-3)


def test_a_curve_is_an_edge_though_its_correlation_is_0():
    values = np.random.default_rng(0).normal(size=(300, 30))
    values[:, 1] += values[:, 0] ** 2
    [best] = pymcp.infer(values).edges(1).itertuples()
    assert (best.source, best.target) == ("0", "1")
    assert abs(best.correlation) < 0.2


@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize("batches", [False, True])
def test_the_leading_components_are_those_of_the_conditioned_correlations(zeros, batches):
    rng = np.random.default_rng(0)
    values = with_modules(rng, 400, 300, zeros)
    expression = pymcp.read_expression(sparse.csr_array(values) if zeros else values)
    if batches:
        covariates = {"batch": (values[:, 0] > 1).astype(str).astype(object)}
        conditioning = Conditioning.on(values.sum(axis=1), covariates)
        expression = replace(expression, conditioning=conditioning)
    with running(pymcp.Resources()) as runner:
        found = leading_components(Standardized(expression, np.float32, runner), 3, runner)
        matrix = correlate(expression, np.arange(300), runner, np.float32) + np.eye(300)
    variances, vectors = np.linalg.eigh(matrix)
    np.testing.assert_allclose(found.variances, variances[:-4:-1], rtol=1e-3)
    explained = vectors[:, -3:] * variances[-3:] @ vectors[:, -3:].T
    np.testing.assert_allclose(found.loadings @ found.loadings.T, explained, atol=5e-3)


def test_approximate_components_do_not_depend_on_the_order_of_genes_or_samples():
    data = pymcp.simulate(200, 150).expression
    backward = pymcp.infer(data.iloc[::-1, ::-1]).scores[::-1, ::-1]
    np.testing.assert_allclose(backward, pymcp.infer(data).scores, atol=2e-3)


@pytest.mark.parametrize(("shift", "dtype"), [(1e4, np.float32), (1e5, np.float64)])
def test_sparse_data_keeps_its_precision_beside_a_large_mean(shift, dtype):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 30)) + rng.normal(size=(300, 1))
    values[:, 4:] *= rng.random((300, 26)) < 0.2
    values[:, :4] += shift
    found = pymcp.infer(values.astype(dtype), normalize="never").correlation
    np.testing.assert_allclose(found, np.corrcoef(values.T) - np.eye(30), atol=2e-3)
