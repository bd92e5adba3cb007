"""The learner's algebra, against fits that really leave each gene out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pymcp.learning.decoys import DecoyRates
from pymcp.learning.ridge import HeldOutRidge
from pymcp.learning.similarity import SCALES, Profiles, gene_points, likeness_features


def refitted(kernel, labels, examples, ridge, centred):
    predicted = np.zeros(labels.shape)
    for gene in range(labels.shape[1]):
        others = examples[examples != gene]
        mean = centred * labels[:, others].sum(axis=1, keepdims=True) / len(examples)
        among = kernel[np.ix_(others, others)] + ridge * np.eye(len(others))
        predicted[:, gene] = (labels[:, others] - mean) @ np.linalg.solve(
            among, kernel[others, gene]
        )
    return predicted


@given(st.integers(0, 1000), st.integers(2, 20), st.sampled_from(SCALES), st.booleans())
def test_each_gene_is_predicted_by_a_fit_without_it(seed, n_examples, scale, centred):
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(20, 6)).astype(np.float32)
    loadings[1] = loadings[0]
    profiles = Profiles(loadings, rng.normal(size=20), rng.random(20) + 0.1, 50)
    no_decoys = loadings[:0]
    examples = rng.permutation(20)[:n_examples]
    labels = np.zeros((3, 20), np.float32)
    labels[:, examples] = rng.choice([0, 0, 1, -0.5], (3, n_examples))

    points = gene_points(profiles, no_decoys, scale)
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 1, atol=1e-5)
    kernel = np.exp(scale.sharpness * (points @ points.T - 1))
    ridge = HeldOutRidge(
        likeness_features(profiles, no_decoys, scale, examples), examples, scale.ridge
    )
    np.testing.assert_allclose(
        ridge.predict(sparse.csr_array(labels), centred=centred),
        refitted(kernel, labels, examples, scale.ridge, centred),
        atol=5e-3,
    )


def test_rates_count_the_decoys_that_reach_each_value():
    rng = np.random.default_rng(0)
    real = np.append(rng.normal(size=9000), rng.normal(3, size=1000)).astype(np.float32)
    decoys = rng.normal(size=40_000).astype(np.float32)
    cuts = np.array([0.5, 2, 3], np.float32)
    expected = [((decoys >= cut).sum() + 1) / 4 / (real >= cut).sum() for cut in cuts]
    assert DecoyRates.of(real, decoys).at(cuts) == pytest.approx(expected, rel=0.05)
