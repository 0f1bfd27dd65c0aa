from collections import Counter
from itertools import product
from typing import get_args

import kmedoids
import numpy as np
import pandas as pd
import pytest
from tslearn.metrics import cdist_dtw, dtw_path

import lagwise as lw
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.detectors.dtw import DTWKMedoids
from lagwise.detectors.grouping import GroupingMethod, distances
from lagwise.kernels import dtw
from lagwise.kernels.medoids import k_medoids
from tests.kernels.plain_dtw import lags_from

SUMMARIES = ("mode", "median")

pytestmark = pytest.mark.filterwarnings("ignore:All initializations")  # pytest resets our filter


def noise(bars=21, assets=30):
    return pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (bars, assets)))


def tied(bars=8):
    """Series of -1, 0 and 1, with twins and flat ones among them."""
    values = np.random.default_rng(1).integers(-1, 2, (bars, 30)).astype(float)
    return pd.DataFrame(np.hstack([values, values[:, :4], np.zeros((bars, 2)), np.ones((bars, 1))]))


def assert_lags_are_tslearns(frame, band, **options):
    limit = {} if band is None else {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": band}
    found = {lag: lw.detect(frame, band=band, lag=lag, **options) for lag in SUMMARIES}
    expected = lags_from(
        lambda x, y: dtw_path(x.copy(), y.copy(), **limit)[0],
        frame.to_numpy(),
        found["mode"].labels.to_numpy(),
    )
    for lag in SUMMARIES:
        np.testing.assert_array_equal(found[lag].matrix, expected[lag])


@pytest.mark.parametrize(("lag", "band", "factors"), [*product(SUMMARIES, (5, 20, None), (1, 2))])
def test_noise_free_planted_lags_are_exact(lag, band, factors):
    for seed in range(3):
        model = LaggedFactors(n_bars=100, n_factors=factors, noise=0, seed=seed)
        found = lw.detect(model.returns(), "dtw-kmedoids", n_clusters=factors, band=band, lag=lag)
        np.testing.assert_array_equal(found.matrix, model.matrix)


def test_the_earlier_series_leads():
    series = noise(60)[0].to_numpy()
    found = lw.detect(pd.DataFrame({"late": series[:-3], "early": series[3:]}), n_clusters=1)
    assert found.matrix.loc["early", "late"] == 3
    assert found.scores["early"] > found.scores["late"]


@pytest.mark.parametrize(("bars", "band"), [(2, 5), (21, 0), (21, 5), (21, None), (21, 1000)])
def test_lags_are_read_inside_groups_from_tslearn_paths(bars, band):
    assert_lags_are_tslearns(noise(bars), band, n_clusters=3)


@pytest.mark.parametrize("grouping", get_args(GroupingMethod))
def test_every_grouping_reads_lags_by_warping(grouping):
    assert_lags_are_tslearns(noise(), 5, n_clusters=3, grouping=grouping)


@pytest.mark.parametrize("grouping", [g for g in get_args(GroupingMethod) if g != "kshape"])
@pytest.mark.parametrize("n_clusters", [1, 4, 35, "silhouette"])
@pytest.mark.parametrize(
    ("frame", "lag"), [(tied(), "mode"), (tied(), "median"), (noise(8, 37), "mode")]
)
def test_order_and_names_of_columns_change_nothing(frame, lag, n_clusters, grouping):
    options = {"n_clusters": n_clusters, "lag": lag, "grouping": grouping, "max_clusters": 4}
    order = np.random.default_rng(2).permutation(frame.shape[1])
    renamed = frame.iloc[:, order].set_axis([f"x{place}" for place in range(len(order))], axis=1)
    first, second = lw.detect(frame, **options), lw.detect(renamed, **options)
    np.testing.assert_array_equal(first.matrix, -first.matrix.T)
    np.testing.assert_array_equal(first.matrix.iloc[order, order], second.matrix)
    np.testing.assert_array_equal(first.labels.iloc[order], second.labels)
    assert set(first.labels) == set(range(first.labels.max() + 1))


def test_a_pair_s_lag_does_not_depend_on_the_other_assets():
    frame = tied()
    whole = lw.detect(frame, n_clusters=1).matrix
    part = lw.detect(frame.iloc[:, ::-3], n_clusters=1).matrix
    np.testing.assert_array_equal(part, whole.iloc[::-3, ::-3])


@pytest.mark.parametrize("grouping", get_args(GroupingMethod))
@pytest.mark.parametrize("n_clusters", [3, "silhouette"])
def test_flat_series_make_one_group_with_no_lags(grouping, n_clusters):
    found = lw.detect(0 * noise(assets=6), n_clusters=n_clusters, grouping=grouping)
    assert not found.matrix.any(axis=None)
    assert not found.labels.any()


def test_as_many_clusters_as_assets_gives_singletons():
    found = lw.detect(pd.DataFrame([[0.0, 1.0, 2.0]] * 2), n_clusters=3)
    assert sorted(found.labels) == [0, 1, 2]


def test_sweep_points_share_distances_and_paths(monkeypatch):
    window, _ = lw.Window.from_frame(noise())
    points = [DTWKMedoids(k, band, lag) for k, band, lag in product((2, 5), (3, 5), SUMMARIES)]
    alone = [point.detect(lw.Window(window.assets, window.returns)) for point in points]
    calls = Counter()
    for name in ("distances", "path_lags"):

        def counted(*arguments, name=name, kernel=getattr(dtw, name)):  # noqa: B008
            calls[name] += 1
            return kernel(*arguments)

        monkeypatch.setattr(dtw, name, counted)
    for point, expected in zip(points, alone, strict=True):
        np.testing.assert_array_equal(point.detect(window).matrix, expected.matrix)
    assert calls == {"distances": 2, "path_lags": 4}


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pd.DataFrame({"a": [1, 2, 3], "b": [1, 2, np.nan]}), {"n_clusters": 1}, '"b" at 2 is nan'),
        (pd.DataFrame({"a": [1, 2], "b": [1, -1e200]}), {"n_clusters": 1}, '"b" at bar 1 is -1e'),
        (noise(assets=4), {}, "at least 5 assets"),
        (noise(bars=1), {}, "2 bars"),
        (noise(20_000, 5), {"band": None}, "band is none, too wide .* 20,000 bars. Set it to 3,35"),
        (noise(), {"band": -1}, "band is -1"),
        (noise(), {"n_clusters": 0}, "n_clusters is 0"),
        (noise(), {"n_clusters": "auto"}, "silhouette"),
        (noise(), {"lag": "mean"}, "median"),
        (noise(), {"grouping": "ward"}, "kshape"),
        (noise(), {"max_clusters": 1}, "max_clusters is 1"),
    ],
)
def test_bad_input_is_refused(frame, options, message):
    with pytest.raises(lw.LagwiseError, match=message):
        lw.detect(frame, "dtw-kmedoids", **options)


@pytest.mark.realdata
def test_real_windows_agree_with_tslearn_and_kmedoids(real_data):
    returns = pd.read_parquet(real_data / "us_stocks_prices.parquet").pct_change(fill_method=None)
    ratios = []
    for end in range(1000, len(returns), 300):
        window, _ = lw.Window.from_frame(returns.iloc[end - 21 : end].dropna(axis=1))
        apart = distances(window, "dtw", 5)
        theirs = kmedoids.fasterpam(apart, 5, random_state=0, n_cpu=1).loss
        ratios.append(apart[k_medoids(apart, 5)[0]].min(axis=0).sum() / theirs)
    assert np.mean(ratios) < 1.01
    series = window.returns.T[:60].copy()
    expected = cdist_dtw(series, global_constraint="sakoe_chiba", sakoe_chiba_radius=5)
    np.testing.assert_allclose(apart[:60, :60], expected, rtol=0, atol=1e-12)
