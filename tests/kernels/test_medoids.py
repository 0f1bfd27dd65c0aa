import kmedoids
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import lagwise as lw
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.kernels.dtw import distances
from lagwise.kernels.medoids import k_medoids


def loss(apart, medoids):
    return apart[medoids].min(axis=0).sum()


@pytest.mark.parametrize(("assets", "k"), [(14, 3), (60, 5), (300, 5), (300, 10), (300, 40)])
def test_loss_is_within_a_percent_of_the_kmedoids_package(assets, k):
    ratios = []
    for seed in range(15):
        model = LaggedFactors(assets, 21, n_factors=3, volatility_spread=0.3, seed=seed)
        apart = distances(lw.Window.from_frame(model.returns())[0].returns, 5)
        theirs = kmedoids.fasterpam(apart, k, random_state=seed, n_cpu=1).loss
        ratios.append(loss(apart, k_medoids(apart, k)[0]) / theirs)
    assert np.mean(ratios) < 1.01


@given(st.integers(1, 140), st.integers(1, 6), st.booleans(), st.integers(0, 10**6))
def test_no_single_swap_lowers_the_loss(n, k, tied, seed):
    points, k = np.random.default_rng(seed).normal(size=(n, 2)), min(k, n)
    apart = cdist(points.round(), points.round()) if tied else cdist(points, points)
    medoids, labels = k_medoids(apart, k)
    assert len(set(medoids)) == k
    np.testing.assert_array_equal(labels, apart[medoids].argmin(axis=0))
    for place in range(k):
        rest = apart[np.delete(medoids, place)].min(axis=0, initial=np.inf)
        assert np.minimum(apart, rest).sum(axis=1).min() >= loss(apart, medoids) - 1e-9


def test_as_many_medoids_as_points_gives_singletons():
    points = np.arange(3.0)[:, None]
    medoids, labels = k_medoids(cdist(points, points), 3)
    assert sorted(medoids) == sorted(labels) == [0, 1, 2]


def test_a_start_among_twins_leaves_no_cluster_empty():
    points = np.array([1.0, *[0.0] * 20, 2.0])[:, None]
    assert sorted(np.bincount(k_medoids(cdist(points, points), 3)[1])) == [1, 1, 20]
