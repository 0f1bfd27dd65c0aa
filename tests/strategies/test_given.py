import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.engine.samples import daily, run_given

PRICES = daily({"A": [100, 110, 121, 110], "B": [50, 50, 55, 55]})


def test_no_row_or_an_empty_one_holds_and_an_empty_cell_sells():
    weights = daily({"A": [0.5, np.nan, np.nan], "B": [0.5, np.nan, 1]})
    held = run_given(PRICES, weights).weights
    np.testing.assert_allclose(held["A"], [0.5, 0.55 / 1.05, 0, 0])
    np.testing.assert_allclose(held["B"].iloc[2:], 1)


@pytest.mark.parametrize("zone", [None, "America/New_York", "Asia/Tokyo"])
@pytest.mark.parametrize(("weights_at", "bars_at"), [("16h", "0h"), ("0h", "16h"), ("21h", "16h")])
def test_against_daily_bars_rows_count_by_their_day(weights_at, bars_at, zone):
    weights = daily({"A": [0, 1]}).shift(freq=weights_at).tz_localize(zone)
    for prices in (PRICES.shift(freq=bars_at), PRICES.shift(freq=bars_at).tz_localize(zone)):
        assert run_given(prices, weights).weights["A"].tolist() == pytest.approx([0, 1, 1, 1])


@pytest.mark.parametrize("periods", [None, 252])
def test_against_intraday_bars_rows_count_by_their_time(periods):
    prices, weights = daily({"A": [100, 110, 121, 110]}, "h"), daily({"A": [0, 0, 1]}, "h")
    result = run_given(prices, weights, periods_per_year=periods)
    assert result.weights["A"].tolist() == pytest.approx([0, 0, 1, 1])


def test_later_edits_of_the_frame_do_not_reach_the_strategy():
    weights = daily({"A": [1.0]})
    strategy = lw.strategies.GivenWeights(weights)
    weights.iloc[0, 0] = -1
    assert lw.backtest(lw.Plan(strategy), lw.Market.from_prices(PRICES)).weights["A"].iloc[1] > 0


def on(*times):
    return pd.DataFrame({"A": 1.0}, pd.DatetimeIndex(times))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (pd.DataFrame({"A": [1.0]}), "dates as its index"),
        (daily({"C": [1]}), "name C, which the market lacks"),
        (daily({"A": [np.inf]}), '"A" on 2020-01-06 is infinite'),
        (on("2020-01-06").assign(A="all"), "must be numbers"),
        (on("2020-01-06", "2020-01-06"), "2020-01-06 twice"),
        (on("2020-01-06", None), "no date"),
        (on("2020-01-06 10:00", "2020-01-06 16:00"), "several rows a day"),
        (on("2021-01-07"), "No given weights fall within"),
        (on("2019-01-07", "2019-01-08"), "before the market's first bar"),
        (daily({"A": [25], "B": [75]}), "100 times equity. Write 25% as 0.25"),
        (daily({"A": [25]}), "25 times equity"),
        (on("2020-01-06", "2020-01-08"), "no bar: 2020-01-08"),
    ],
)
def test_weights_that_would_be_passed_over_are_refused(weights, message):
    with pytest.raises(lw.DataError, match=message):
        run_given(PRICES.drop(pd.Timestamp("2020-01-08")), weights)


def test_a_cap_on_leverage_binds_without_a_volatility_target():
    result = run_given(PRICES, daily({"A": [10], "B": [10]}), sizing=lw.Sizing(max_leverage=2))
    assert result.weights.iloc[0].tolist() == [1, 1]
    assert any("max_leverage" in warning for warning in result.warnings)


def test_a_row_from_before_the_first_bar_is_held_from_it():
    weights = pd.DataFrame({"A": [0.2, 1.0]}, pd.DatetimeIndex(["2019-05-01", "2020-01-01"]))
    later = pd.concat([weights, daily({"A": [1, 1]}).iloc[1:]])
    assert run_given(PRICES, later).weights["A"].iloc[0] == 1
    assert run_given(PRICES, weights.iloc[1:]).metrics["total_return"] == pytest.approx(0.1)


HOURS = daily({"A": 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 240).cumsum())}, "h")


def test_bare_dates_are_refused_against_intraday_bars_unless_they_say_what_they_mean():
    knows_the_day = np.sign(HOURS.pct_change().resample("D").sum())
    with pytest.raises(lw.DataError, match=r'dates but no times.*to_period\("D"\)'):
        run_given(HOURS, knows_the_day)
    held = run_given(HOURS, knows_the_day.to_period("D")).weights["A"]
    assert not held.loc["2020-01-06"].any()
    assert np.sign(held.iloc[24::24]).tolist() == knows_the_day["A"].iloc[:-1].tolist()
    strategy = lw.strategies.GivenWeights(knows_the_day, midnight=True)
    result = lw.backtest(lw.Plan(strategy), lw.Market.from_prices(HOURS))
    assert result.weights["A"].iloc[1] != 0


def test_one_row_a_day_waits_for_its_hour_whatever_the_bars_a_year():
    weights = daily({"A": [1, 1]}).shift(freq="16h")
    held = run_given(HOURS, weights, periods_per_year=252).weights["A"]
    assert held.ne(0).idxmax() == pd.Timestamp("2020-01-06 16:00")
    plan = lw.Plan(lw.strategies.GivenWeights(weights))
    engine = lw.Engine(plan)
    events = [e for time in HOURS.index[:20] for e in engine.step(lw.Bar(time, ["A"], [0.0]))]
    assert [e.time.hour for e in events if isinstance(e, lw.Decided)] == [16]


def test_calendar_and_business_month_ends_are_the_same_bar():
    for bars, rows in (("BME", "ME"), ("ME", "BME")):
        prices = daily({"A": [100.0] * 12}, bars)
        weights = daily({"A": np.arange(1, 13) / 20}, rows)
        assert run_given(prices, weights).weights["A"].tolist() == weights["A"].tolist()


def test_the_last_of_several_rows_before_the_market_is_held_from_its_first_bar():
    weights = on("2019-11-29", "2019-12-31").assign(A=[1.0, 0.5])
    assert run_given(PRICES, weights).weights["A"].iloc[0] == pytest.approx(0.5)
