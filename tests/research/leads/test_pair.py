import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import lagwise as lw
from tests.research.leads.test_partial_leads import dated, echo, stormy


@pytest.mark.parametrize(("beta", "lag"), [(0.2, 1), (-0.3, 1), (0.25, 3)])
def test_a_planted_lead_is_measured(beta, lag):
    frame = echo(beta, lag, bars=3000)
    found = lw.pair(frame, "A", "B")
    assert (found.leads, found.follows, found.lag) == (True, False, lag)
    assert found.beta == pytest.approx(beta, abs=0.05)
    assert found.p_value < 1e-6 < found.reverse_p_value
    assert found.verdict.startswith(f"A leads B by {lag} bar")
    assert ("negative sign" in found.verdict) == (beta < 0)
    assert found.catch_up_bps == pytest.approx(abs(beta) * 100 * np.sqrt(2 / np.pi), rel=0.3)

    back = lw.pair(frame, "B", "A")
    assert (back.leads, back.follows) == (False, True)
    assert back.reverse == found.forward
    assert "other way round" in back.verdict


def test_on_tame_returns_it_agrees_with_least_squares():
    ols = pytest.importorskip("statsmodels.api").OLS
    frame = echo(0.2, bars=5000)
    past = pd.concat([frame.shift(lag) for lag in range(1, 6)], axis=1).iloc[5:].assign(one=1.0)
    plain = ols(frame["B"].iloc[5:].to_numpy(), past.to_numpy()).fit()
    found = lw.pair(frame, "A", "B")
    assert found.interval == pytest.approx(plain.conf_int()[0], abs=0.012)
    expected = [frame["B"].corr(frame["A"].shift(lag)) for lag in range(-10, 11)]
    assert found.correlations["correlation"].tolist() == pytest.approx(expected, abs=1e-3)


def test_p_values_and_intervals_hold_their_level_in_stormy_markets():
    found = [lw.pair(stormy(seed), "S0", "S1", max_lag=1 + seed % 5) for seed in range(200)]
    assert 4 <= sum(one.p_value <= 0.05 for one in found) <= 18
    assert 70 <= sum(one.p_value <= 0.5 for one in found) <= 120
    outside = [one.correlations.drop(index=0).eval("abs(correlation) > high") for one in found]
    assert 0.02 < np.mean(outside) < 0.07


def slow(a, noise):
    return lfilter([1], [1, -0.5], a + noise)


def bouncing(a, noise):
    return a + np.diff(np.sign(noise), prepend=0)


@pytest.mark.parametrize("follower", [slow, bouncing])
def test_a_followers_own_habits_are_no_lead(follower):
    draws = np.random.default_rng(0).standard_normal((60, 2, 600))
    found = (lw.pair(dated({"A": a, "B": follower(a, noise)}), "A", "B") for a, noise in draws)
    assert sum(one.leads for one in found) <= 6


def test_series_that_predict_each_other_alike_have_no_leader():
    factor, *noise = np.random.default_rng(0).standard_normal((3, 5000))
    factor = lfilter([1], [1, -0.5], factor)
    found = lw.pair(dated({"A": factor + noise[0], "B": factor + noise[1]}), "A", "B")
    assert max(found.p_value, found.reverse_p_value) < 0.001
    assert found.verdict.startswith("Neither is clearly ahead")


def test_a_bad_tick_does_not_move_the_answer():
    frame = echo(0.2, bars=2000)
    clean = lw.pair(frame, "A", "B")
    frame.iloc[1000:1002, 0] = -0.9, 9.0
    assert lw.pair(frame, "A", "B").interval == pytest.approx(clean.interval, abs=0.02)


def test_the_history_shows_a_lead_that_ends():
    halves = np.vstack([echo(0.4, bars=1800), echo(0.0, bars=1800, seed=1)])
    frame = 100 * dated(halves).set_axis(["A", "B"], axis=1)
    history = lw.pair(frame, "A", "B").history
    assert (history["low"].head(6) > 0.1).all()
    assert (history["high"].tail(6) < 0.3).all()
    assert history.index[-1] == frame.index[-1]
    assert not lw.pair(frame, "A", "B", start=frame.index[1800].date()).leads


def test_groups_are_lists_named_lists_or_sectors():
    frame = lw.LaggedFactors(4, 600, 1, max_lag=1, partial=0.4).returns()
    fast, late = ["S000", "S001"], ["S002", "S003"]
    means = pd.DataFrame({"fast": frame[fast].mean(axis=1), "late": frame[late].mean(axis=1)})
    expected = lw.pair(means, "fast", "late")
    sectors = dict(zip(frame, ["fast", "fast", "late", "late"], strict=True))
    assert expected.leads
    assert lw.pair(frame, {"fast": fast}, {"late": late}).verdict == expected.verdict
    assert lw.pair(frame, "fast", "late", sectors=sectors).verdict == expected.verdict
    assert lw.pair(frame, fast, late).verdict.startswith("(S000, S001) leads (S002, S003)")


def test_the_index_may_be_the_leader():
    market = lw.Market.from_returns(echo(0.4), index="A")
    assert lw.pair(market, "A", "B").leads


@pytest.mark.parametrize(("in_gap", "words"), [(1.0, "no more than"), (0.0, "bps: more than")])
def test_only_the_catch_up_after_the_open_is_set_beside_the_cost(in_gap, words):
    frame = echo(0.4, bars=2000)
    closes = 100 * (1 + frame).cumprod()
    opens = closes.shift().bfill()
    opens["B"] *= 1 + in_gap * 0.4 * frame["A"].shift().fillna(0)
    bars = pd.DataFrame({"open": opens.stack(), "close": closes.stack()})
    found = lw.pair(lw.read_market(bars.rename_axis(["date", "asset"]).reset_index()), "A", "B")
    assert found.reachable_bps == pytest.approx((1 - in_gap) * found.catch_up_bps, abs=3)
    assert words in found.verdict


def test_an_exact_copy_is_a_sure_lead():
    a = np.random.default_rng(0).standard_normal(300)
    found = lw.pair(dated({"A": a[2:], "B": a[:-2]}), "A", "B")
    assert (found.leads, found.lag, found.beta) == (True, 2, pytest.approx(1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"follower": "b"}, '"b" is not among the assets'),
        ({"follower": "A"}, "both hold A"),
        ({"follower": "twin"}, "same series"),
        ({"follower": "flat"}, "never changes|on 0 of the same bars"),
        ({"follower": []}, "group is empty"),
        ({"follower": {"x": ["B"], "y": ["twin"]}}, "one name"),
        ({"start": "2030"}, "on 0 of the same bars"),
        ({"max_lag": 50}, "needs 1000"),
        ({"max_lag": 0}, "max_lag is 0"),
        ({"max_lag": "5s"}, "max_lag is"),
        ({"alpha": 2}, "alpha is 2"),
        ({"cost_bps": -1}, "cost_bps is -1"),
        ({"pause": "1min"}, "for ticks"),
        ({"market": 100 * (1 + echo(0.2)).cumprod()}, "prices"),
    ],
)
def test_bad_input_is_named(arguments, message):
    frame = echo(0.2).assign(twin=lambda frame: 2 * frame["A"], flat=0.0)
    with pytest.raises(lw.LagwiseError, match=message):
        lw.pair(**{"market": frame, "leader": "A", "follower": "B"} | arguments)


@pytest.mark.realdata
def test_large_stocks_led_small_ones_until_the_lead_went(real_data):
    market = lw.read_market(real_data / "size_deciles_returns.parquet", kind="returns")
    assert lw.pair(market, "ME10", "ME01", end="1987").leads
    assert not lw.pair(market, "ME01", "ME10", end="1987").leads
    assert not lw.pair(market, "ME10", "ME01", start="2001").leads
