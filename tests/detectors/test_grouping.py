from typing import get_args

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score
from tslearn.clustering import KShape

import lagwise as lw
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.detectors.grouping import GroupingMethod, distances, group, silhouette


def window_of(**options):
    return lw.Window.from_frame(LaggedFactors(**options).returns())[0]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_distances_equal_scikit_learns(metric):
    frame = LaggedFactors(20, 21).returns().assign(flat=0.0)
    window, _ = lw.Window.from_frame(frame)
    expected = pairwise_distances(window.returns.T, metric=metric)
    np.testing.assert_allclose(distances(window, metric, 5), expected, rtol=0, atol=1e-12)


def test_the_shape_based_distance_takes_the_best_shift():
    window = window_of(n_assets=8, n_bars=21)
    centred = (window.returns - window.returns.mean(axis=0)).T
    units = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    expected = [[1 - np.correlate(x, y, "full").max() for y in units] for x in units]
    np.testing.assert_allclose(distances(window, "kshape", 5), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("grouping", get_args(GroupingMethod))
def test_every_grouping_finds_factors_that_have_no_lags(grouping):
    model = LaggedFactors(12, 40, max_lag=0, noise=0.3)
    found = lw.detect(model.returns(), n_clusters=2, grouping=grouping)
    assert adjusted_rand_score(model.labels, found.labels) == 1


def test_only_groupings_that_align_see_through_lags():
    model = LaggedFactors(noise=0.3)
    for grouping in get_args(GroupingMethod):
        found = lw.detect(model.returns(), n_clusters=2, grouping=grouping)
        score = adjusted_rand_score(model.labels, found.labels)
        assert score == 1 if grouping in ("dtw", "kshape") else score < 0.5


def test_kmeans_counts_twins_and_fits_as_well_as_scikit_learn():
    frame = LaggedFactors(60, 21).returns()
    window, _ = lw.Window.from_frame(frame.assign(**{f"twin{i}": frame.S000 for i in range(40)}))
    series, labels = window.returns.T, group(window, "kmeans", 5, 4)
    squares = sum(series[labels == k].var(axis=0).sum() * (labels == k).sum() for k in range(4))
    assert squares < 1.05 * KMeans(4, n_init=10, random_state=1).fit(series).inertia_


@pytest.mark.parametrize(("bars", "k", "seed"), [(21, 2, 0), (32, 3, 2)])
def test_kshape_equals_tslearns_own(bars, k, seed):
    window = window_of(n_assets=40, n_bars=bars, seed=seed)
    series = ((window.returns - window.returns.mean(axis=0)) / window.returns.std(axis=0)).T
    expected = KShape(k, random_state=0).fit_predict(series[:, :, None].copy())
    np.testing.assert_array_equal(group(window, "kshape", 5, k), expected)


def test_flat_series_do_not_cost_kshape_its_groups():
    frame = LaggedFactors(20, 21).returns().assign(**{f"flat{i}": 0.0 for i in range(80)})
    assert lw.detect(frame, n_clusters=5, grouping="kshape").labels.nunique() == 5


@pytest.mark.parametrize("k", [2, 5, 25])
def test_the_silhouette_equals_scikit_learns(k):
    window = window_of(n_assets=30, n_bars=21)
    apart, labels = distances(window, "dtw", 5), group(window, "dtw", 5, k)
    expected = silhouette_score(apart, labels, metric="precomputed")
    assert silhouette(apart, labels) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("factors", [2, 3, 6])
def test_the_silhouette_finds_the_number_of_factors(factors):
    model = LaggedFactors(n_factors=factors, noise=0.3)
    found = lw.detect(model.returns(), n_clusters="silhouette")
    assert adjusted_rand_score(model.labels, found.labels) == 1


def test_the_silhouette_keeps_to_max_clusters_and_copes_with_two_assets():
    frame = LaggedFactors(n_factors=6, noise=0.3).returns()
    assert lw.detect(frame, n_clusters="silhouette", max_clusters=4).labels.nunique() <= 4
    assert lw.detect(frame.iloc[:, :2], n_clusters="silhouette").labels.nunique() == 1
