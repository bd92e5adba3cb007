"""Matrices with next to nothing in them."""

import numpy as np
import pytest
from scipy import sparse

import pymcp

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("normalize", ["auto", "always", "never"])
@pytest.mark.parametrize("mean", [0, 5])
@pytest.mark.parametrize("shape", [(0, 60), (1, 60), (2, 60), (3, 60), (60, 0), (60, 1), (0, 0)])
def test_too_few_samples_or_genes_are_refused(shape, mean, normalize, form):
    values = np.random.default_rng(0).poisson(mean, shape).astype(float)
    lacking = "genes" if shape[1] < 2 else "samples"
    with pytest.raises(pymcp.InputError, match=f"too few {lacking}"):
        pymcp.infer(form(values), normalize=normalize)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("normalize", ["auto", "always"])
def test_only_zeros_give_no_edges(normalize, form):
    assert not pymcp.infer(form(np.zeros((60, 60))), normalize=normalize).scores.any()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("n_filled", [1, 3])
def test_too_few_samples_may_be_left_after_the_empty_ones(n_filled, form):
    values = np.zeros((60, 60))
    values[:n_filled] = np.random.default_rng(0).poisson(5, (n_filled, 60))
    with pytest.raises(pymcp.InputError, match="too few samples"):
        pymcp.infer(form(values), normalize="always")
