import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz

import lagwise as lw
from lagwise.structure.scaling import delta_threshold, fractional_noise

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def simple(steps):
    return pd.DataFrame(np.expm1(0.01 * steps))


def plain_exponent(returns, q):
    """Fifteen regressions, one after another."""
    path = np.append(0, np.log1p(returns.dropna()).cumsum())
    moves = [abs(path[lag:] - path[:-lag]) for lag in range(1, 20)]
    logs = [np.log(np.mean(move**q)) / q if q else np.log(move).mean() for move in moves]
    lags = np.log(np.arange(1, 20))
    return np.mean([np.polyfit(lags[:last], logs[:last], 1)[0] for last in range(5, 20)])


def fractional_covariance(hurst, bars):
    """Of the steps, from that of the motion: (s^2H + t^2H - |t - s|^2H) / 2."""
    power = np.arange(bars + 1.0) ** (2 * hurst)
    return np.diff(np.diff((power[:, None] + power - toeplitz(power)) / 2, axis=0), axis=1)


@given(st.integers(0, 999), st.integers(60, 400), st.sampled_from([-0.5, 0, 0.5, 1, 2, 3, 4.5]))
def test_exponents_are_the_mean_of_the_fits(seed, bars, q):
    returns = simple(np.random.default_rng(seed).standard_t(4, (bars, 2)))
    returns.iloc[:10, 1] = returns.iloc[30, 1] = np.nan
    found = lw.hurst(returns, q)
    np.testing.assert_allclose(found[f"h{q:g}"], returns.apply(plain_exponent, q=q), atol=1e-9)
    np.testing.assert_array_equal(found["delta"], found["h1"] - found["h2"])


@pytest.mark.parametrize("hurst", [0.2, 0.5, 0.7])
def test_a_known_exponent_is_recovered(hurst):
    root = np.linalg.cholesky(fractional_covariance(hurst, 1000))
    found = lw.hurst(simple(root @ np.random.default_rng(0).standard_normal((1000, 100))), [3])
    assert list(found) == ["h1", "h2", "h3", "delta"]
    np.testing.assert_allclose(found.mean(), [hurst, hurst, hurst, 0], atol=0.012)


@pytest.mark.parametrize("hurst", [0.1, 0.9])
def test_simulated_noise_has_the_right_covariance(hurst):
    noise = fractional_noise(hurst, 12, 50_001, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(noise), fractional_covariance(hurst, 12), atol=0.03)


@pytest.mark.parametrize("bars", [50, 252, 752])
def test_the_threshold_is_passed_by_one_motion_in_twenty(bars):
    rng = np.random.default_rng(1)
    steps = np.hstack([fractional_noise(h, bars, 10, rng) for h in rng.uniform(0.1, 0.9, 300)])
    found = lw.hurst(simple(steps), threshold=True)
    assert 0.03 < (found["delta"].abs() > found["threshold"]).mean() < 0.07


def test_each_asset_has_the_threshold_of_its_own_length():
    found = delta_threshold(np.array([39, 100, 700]))
    assert np.isnan(found[0])
    assert found[1] == delta_threshold(np.array([100]))[0] > found[2]


def test_fat_tails_pass_the_threshold_but_not_the_shuffles():
    returns = simple(np.random.default_rng(0).standard_t(3, (1000, 300)))
    found = lw.hurst(returns, threshold=True, shuffles=39)
    assert found["multifractal"].mean() > 0.9
    assert 0.02 < (found["p_shuffle"] <= 0.05).mean() < 0.09


def test_structure_in_time_passes_the_shuffles():
    rng = np.random.default_rng(0)
    steps = rng.standard_normal((4000, 20))
    steps[1::2] = np.where(abs(steps[::2]) > 1, -steps[::2], steps[::2])  # only large moves revert
    assert (lw.hurst(simple(steps), shuffles=39)["p_shuffle"] <= 0.05).mean() > 0.8


def test_an_asset_has_the_same_answer_alone_or_in_a_market():
    returns = simple(np.random.default_rng(0).standard_normal((300, 5))).rename(columns=str)
    market = lw.Market.from_returns(returns.set_axis(pd.bdate_range("2020", periods=300)))
    together, alone = (lw.hurst(r, threshold=True, shuffles=9) for r in (market, returns["3"]))
    pd.testing.assert_frame_equal(together.loc[["3"]], alone, rtol=1e-12)


def test_flat_short_and_empty_series_get_nan():
    returns = simple(np.random.default_rng(0).standard_normal((100, 1)))
    returns = returns.assign(flat=0.0, short=returns[0].head(39), empty=np.nan)
    found = lw.hurst(returns, [0, -0.5], threshold=True, shuffles=3)
    assert found[["h0", "h-0.5", "delta", "p_shuffle"]].isna().sum(axis=1).tolist() == [0, 4, 4, 4]
    assert not found["multifractal"].iloc[1:].any()


def test_days_without_a_move_leave_low_powers_finite():
    steps = np.random.default_rng(0).integers(-2, 3, (2000, 3))
    assert lw.hurst(simple(steps), [0, -0.5])[["h0", "h-0.5"]].stack().between(0.2, 0.6).all()


@pytest.mark.parametrize(
    ("values", "options", "words"),
    [
        ([0.01, -0.01] * 10, {}, "at least 40 returns"),
        ([], {}, "at least 40 returns"),
        ([0.01, np.inf], {}, '"a" at 1 is inf'),
        ([1.2, -2.5], {}, "as decimals"),
        (range(100, 200), {}, "as prices are"),
        (["x"], {}, "must be numbers"),
        ([0.0], {"q": -1}, "greater than -1"),
        ([0.0], {"shuffles": -1}, "shuffles is -1"),
    ],
)
def test_bad_input_is_refused(values, options, words):
    with pytest.raises(lw.LagwiseError, match=words):
        lw.hurst(pd.DataFrame({"a": values}), **options)
