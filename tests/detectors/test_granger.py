import numpy as np
import pytest

from lagwise.detectors.innovations import Innovations
from lagwise.detectors.links import _ahead_of_reverse, _beyond_own_past
from lagwise.kernels.block_sums import block_sums


def correlated(bars, seed=0):
    shocks = np.random.default_rng(seed).standard_normal((bars, 5))
    return shocks[:, 1:] + shocks[:, :1]


@pytest.mark.parametrize("lag", [1, 3])
def test_the_scores_of_all_pairs_equal_a_plain_loops(lag):
    series = Innovations.of(correlated(200), 5)
    own, found = series.own, _beyond_own_past(series.own, series.slopes, lag)
    for i, j in np.argwhere(~np.eye(4, dtype=bool)):
        missed = own[:, i] - own[:, j] * (own[:, i] @ own[:, j]) / (own[:, j] @ own[:, j])
        products = missed[:-lag] * own[lag:, j]
        assert found[i, j] == pytest.approx(products.sum() / np.linalg.norm(products))


def test_a_score_is_near_the_t_statistic_of_grangers_regression():
    ols = pytest.importorskip("statsmodels.api").OLS
    returns = correlated(4000)
    returns[1:, 1] += 0.1 * returns[:-1, 0] + 0.2 * returns[:-1, 1]
    series = Innovations.of(returns, 1)
    t = ols(returns[1:, 1], returns[:-1, :2]).fit().tvalues[0]
    assert t > 4
    assert _beyond_own_past(series.own, series.slopes, 1)[0, 1] == pytest.approx(t, rel=0.15)


def test_series_that_predict_each_other_alike_are_not_ahead():
    factor = np.convolve(np.random.default_rng(1).standard_normal(5001), [1, 1], "valid")
    returns = factor[:, None] + np.random.default_rng(2).standard_normal((5000, 3))
    assert np.abs(_ahead_of_reverse(returns, 1))[~np.eye(3, dtype=bool)].max() < 3


def test_own_pasts_are_taken_out_whatever_the_scale_and_the_gaps():
    returns = correlated(3000)
    returns[1:, 0] += 0.6 * returns[:-1, 0]
    returns[:500, 2] = np.nan
    series = Innovations.of(returns, 5)
    assert abs(np.corrcoef(series.own[1:, 0], series.own[:-1, 0])[0, 1]) < 0.03
    assert not series.own[:500, 2].any()
    np.testing.assert_allclose(Innovations.of(1e-7 * returns, 5).own, series.own, atol=1e-9)


@pytest.mark.parametrize(("bars", "length"), [(20, 5), (23, 5), (3, 7)])
def test_block_sums_equal_a_plain_sum(bars, length):
    earlier, later = correlated(bars), correlated(bars, 1)
    found = block_sums(earlier, later, length, 2)
    for lag in (1, 2):
        products = np.pad(earlier[:-lag] * later[lag:], ((lag + -bars % length, 0), (0, 0)))
        np.testing.assert_allclose(found[:, lag - 1], products.reshape(-1, length, 4).sum(axis=1))
