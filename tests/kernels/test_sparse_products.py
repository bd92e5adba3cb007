"""The kernels that follow a sparse matrix's stored values, against dense arithmetic."""

import numpy as np
import pytest
import strategies
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import pymcp
from pymcp.association import sparse_products
from pymcp.association.correlation import correlate, pair_correlations
from pymcp.association.ranking import mean_ranks, stored_ranks
from pymcp.execution.runner import running
from pymcp.kernels.sparse_rows import COLUMNS
from pymcp.settings.running import Resources


@st.composite
def genes(draw):
    """Give genes × samples with ties and negative values. One gene is empty, and one constant."""
    rng = np.random.default_rng(draw(strategies.seeds))
    shape = rng.integers(3, 40), draw(st.sampled_from([5, 90, 2500]))
    values = rng.integers(-3, 9, shape) * (rng.random(shape) < draw(st.sampled_from([0.04, 0.3])))
    values[:2] = [[0], [2]]
    return values.astype(np.float32) / 2


@given(genes())
def test_moments(values):
    means, squares = sparse_products.gene_moments(sparse.csr_array(values))
    np.testing.assert_allclose(means, values.mean(axis=1, dtype=float))
    np.testing.assert_allclose(squares, values.var(axis=1, dtype=float) * values.shape[1])


@given(genes(), st.integers(3, 5000))
def test_products_in_runs_of_any_length(values, size):
    rows, rng = sparse.csr_array(values), np.random.default_rng(size)
    thin = rng.integers(-2, 3, (len(values), COLUMNS)).astype(np.float32)
    both = (values - 3j * values)[::2].astype(np.complex64)
    is_filled = 1.0 * (values != 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparse_products, "_CACHED_ENTRIES", size)
        patch.setattr(sparse_products, "_ENTRIES_BETWEEN_RELEASES", 3 * size)
        shared = sparse_products.times_sparse(rows, sparse.csr_array(values[::2].T))
        of_samples = np.zeros((values.shape[1], COLUMNS), np.float32)
        sparse_products.add_transposed_product(rows, thin, of_samples)
        paired = sparse_products.paired_products(rows, rows.data**2, sparse.csr_array(both.T))
        of_genes = sparse_products.thin_product(rows, of_samples)
    np.testing.assert_array_equal(shared, values @ values[::2].T)
    np.testing.assert_array_equal(of_samples, values.T @ thin)
    np.testing.assert_array_equal(paired[..., 0], shared)
    np.testing.assert_array_equal(paired[..., 1], values**2 @ both.imag.T)
    np.testing.assert_array_equal(paired[..., 2], is_filled @ is_filled[::2].T)
    np.testing.assert_array_equal(of_genes, values @ of_samples)


@given(genes(), st.sampled_from([0, 2]))
def test_correlations_by_lists_by_panels_and_of_single_pairs(values, fullest):
    centred = values - values.mean(axis=1, keepdims=True, dtype=float)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    first, second = np.triu_indices(len(values), 1)
    expected = (centred @ centred.T)[first, second]
    expression = pymcp.read_expression(sparse.csr_array(values.T))
    with pytest.MonkeyPatch.context() as patch, running(Resources()) as runner:
        patch.setattr(sparse_products, "FULLEST_LISTS", fullest)
        matrix = correlate(expression, np.arange(len(values)), runner, np.float32)
        pairs = pair_correlations(expression, first, second, runner)
    np.testing.assert_allclose(matrix[first, second], expected, atol=1e-5)
    np.testing.assert_allclose(pairs, expected, atol=1e-3)


@given(genes(), st.sampled_from([np.array, sparse.csr_array]), st.sampled_from(["f4", "f8"]))
def test_mean_ranks(values, storage, dtype):
    ranks = mean_ranks(pymcp.read_expression(storage(values.T.astype(dtype)))).dense(slice(None))
    shifts = stats.rankdata(values, axis=1) - ranks
    assert (shifts == shifts[:, :1]).all()
    assert not ranks[values == 0].any()


@given(strategies.seeds)
def test_ranks_of_few_and_of_many_positive_values(seed):
    rng = np.random.default_rng(seed)
    levels = np.array([1, 2, 127, 128, 129, 900, 5, 300])[rng.permutation(8), None]
    values = np.log1p(rng.integers(1, levels + 1, (8, 3000)) * (rng.random((8, 3000)) < 0.7))
    rows = sparse.csr_array(values.astype(np.float32))
    slow = stats.rankdata(values, axis=1)
    np.testing.assert_array_equal(
        stored_ranks(rows), (slow - slow.min(axis=1)[:, None])[values > 0]
    )
