"""The one test of a Sharpe ratio: its level, its power, and its arithmetic."""

import numpy as np
import pytest
from scipy import signal, stats

from lagwise.metrics.estimate import Estimate
from lagwise.metrics.sharpe import Returns


def samples(count, bars, rho=0.0, tails=30, seed=0):
    shocks = np.random.default_rng(seed).standard_t(tails, (count, bars + 20))
    return 0.01 * signal.lfilter([1], [1, -rho], shocks)[:, 20:]


@pytest.mark.parametrize("bars", [60, 1_000])
@pytest.mark.parametrize("rho", [0.0, 0.3, 0.5])
@pytest.mark.parametrize("tails", [3, 30])
def test_returns_with_no_mean_pass_about_5_times_in_100(bars, rho, tails):
    p = [Returns(r, 12).sharpe_estimate.p_value() for r in samples(2_500, bars, rho, tails)]
    assert 0.03 < np.mean(np.array(p) <= 0.05) < 0.075


def test_little_power_is_lost_on_independent_bars():
    returns = samples(1_000, 250) + 0.0016
    found = np.mean([Returns(r, 252).sharpe_estimate.p_value() <= 0.05 for r in returns])
    assert found > np.mean(stats.ttest_1samp(returns, 0, axis=1).statistic > 1.651) - 0.04 > 0.7


@pytest.mark.parametrize("rho", [0.0, 0.5])
def test_the_paired_test_holds_its_level_between_equal_ratios_that_are_not_zero(rho):
    common, own, other = (samples(1_000, 240, rho, 5, seed) for seed in range(3))
    pairs = zip(0.003 + common + 0.3 * own, 2 * (0.003 + common + 0.3 * other), strict=True)
    p = [Returns(a, 12).sharpe_gap(Returns(b, 12)).two_sided_p_value for a, b in pairs]
    assert 0.03 < np.mean(np.array(p) <= 0.05) < 0.07


def test_on_many_independent_bars_the_error_is_mertens():
    returns = np.random.default_rng(0).exponential(0.01, 200_000) - 0.007
    ratio, kurtosis = returns.mean() / returns.std(), stats.kurtosis(returns, fisher=False)
    variance = 1 - stats.skew(returns) * ratio + (kurtosis - 1) * ratio**2 / 4
    error = Returns(returns, 1).sharpe_estimate.error
    assert error == pytest.approx((variance / len(returns)) ** 0.5, rel=0.05)


@pytest.mark.parametrize("freedom", [4, 10, 100, 5_000])
def test_p_values_and_intervals_are_students(freedom):
    for t in (-1.0, 0.0, 1.7, 3.0):
        estimate = Estimate(2 * t, 2.0, freedom)
        assert estimate.p_value() == pytest.approx(stats.t.sf(t, freedom), rel=0.06)
        assert estimate.p_value(estimate.interval[0]) == pytest.approx(0.025)
