"""The learner's algebra, against fits that really leave each gene out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from pymcp.learning.decoys import DecoyRates
from pymcp.learning.evidence import Evidence, other_targets
from pymcp.learning.ridge import HeldOutRidge
from pymcp.learning.similarity import SCALES, Likeness, Profiles, gene_points
from pymcp.learning.targets import _draw_marked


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
    ridge = HeldOutRidge(Likeness(points[examples], scale).features(points), examples, scale.ridge)
    np.testing.assert_allclose(
        ridge.predict(sparse.csr_array(labels), centred=centred),
        refitted(kernel, labels, examples, scale.ridge, centred),
        atol=5e-3,
    )


def test_a_decoy_scores_as_the_gene_that_it_copies():
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(900, 60)).astype(np.float32)
    profiles = Profiles(loadings, np.zeros(900), np.ones(900), 100)
    labels = np.zeros((5, 900), np.float32)
    labels[:, :800] = rng.choice([0, 0, 0, 1, -0.5], (5, 800))
    known = sparse.csr_array(labels)
    evidence = Evidence(profiles, known, np.arange(800))
    genes = np.array(list(evidence.of_resemblance(known, other_targets(known))))
    decoys = np.array(list(evidence.of_decoys(known, loadings[800:])))
    np.testing.assert_allclose(decoys, genes[:, :, 800:], atol=1e-4)


def test_rates_are_right_and_steady_where_one_regulator_has_the_highest_decoys():
    spreads = np.append(np.ones(49), 4).astype(np.float32)[:, None]
    real = spreads * np.random.default_rng(0).standard_normal((50, 16_384), np.float32)
    real[:, :20] = 13
    cuts = np.array([2, 6, 12], np.float32)
    # One decoy in a round of 4,096 is added for safety.
    false = 16_384 * (stats.norm.sf(cuts / spreads).sum(axis=0) + 1 / 4096)
    expected = false / [(real >= cut).sum() for cut in cuts]
    for seed in range(8):
        rates = DecoyRates.of(
            real, lambda rows, decoys: spreads[rows] * decoys[:, 0], 1, np.random.default_rng(seed)
        )
        assert rates.at(cuts) == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("most", [500, 1500, 10_000])
def test_drawn_pairs_stand_for_all_of_their_row(most):
    rng = np.random.default_rng(0)
    marks = rng.random((4, 1000)) < np.array([[0.5], [0.5], [0], [0.9]])
    places, weights = _draw_marked(marks, np.array([1.0, 9, 3, 2]), most, rng)
    assert marks.flat[places].all()
    assert len(set(places)) == len(places) == min(most, marks.sum())
    np.testing.assert_allclose(np.bincount(places // 1000, weights), marks.sum(axis=1))
    assert weights[places // 1000 == 1].max() < 2
