"""Whatever the calendar: a holding earns its price's change, time is real, and noise is noise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import lagwise as lw
from tests.engine.samples import FREE, daily, only, run, run_given, step_through

KINDS = ("five", "six", "seven", "sessions", "weeks then days", "days then weeks", "mixed", "hours")


def calendar(kind, rng):
    """Times, and when the first three of six assets trade; the others trade on every bar."""
    start = pd.Timestamp("2019-01-01") + pd.Timedelta(days=int(rng.integers(365)))
    days = pd.date_range(start, periods=700)
    is_open = (days.day_of_week < 5) & (rng.random(700) > 0.035)
    if kind in ("sessions", "hours"):  # over a change of the clocks
        times = pd.date_range(
            "2021-02-22", periods=24 * 2 * 45, freq="30min", tz="America/New_York"
        )
        hours = times.hour + times.minute / 60
        trading = (times.day_of_week < 5) & (hours >= 9) & (hours <= 15)
        trading &= (hours <= 11.5) | (hours >= 13)
        times, trading = times[trading.argmax() :], trading[trading.argmax() :]
        return (times[trading], True) if kind == "sessions" else (times.tz_convert("UTC"), trading)
    if kind == "mixed":
        return days[is_open.argmax() :], is_open[is_open.argmax() :]
    weekly, early = days.day_of_week == 4, np.arange(700) < 250
    chosen = {
        "five": is_open,
        "six": days.day_of_week != 5,
        "seven": np.ones(700, bool),
        "weeks then days": np.where(early, weekly, is_open),
        "days then weeks": np.where(early, is_open, weekly),
    }
    return days[chosen[kind]], True


def years_of(times):
    return np.asarray((times - times[0]) / pd.Timedelta(days=365.25))


def walks(kind, seed, halt=True):
    """Random walks in real time with a common factor and no drift, seen when each one trades."""
    rng = np.random.default_rng(seed)
    times, trading = calendar(kind, rng)
    steps = np.sqrt(np.diff(years_of(times), prepend=0))[:, None]
    shocks = rng.normal(0, 0.2, (len(times), 1)) + rng.normal(0, 0.1, (len(times), 6))
    prices = pd.DataFrame(100 * np.cumprod(1 + steps * shocks, axis=0), times, list("ABCDEF"))
    prices.loc[~np.broadcast_to(trading, len(times)), ["A", "B", "C"]] = np.nan
    if halt:
        prices.iloc[100:112, 0] = np.nan
    return prices


@given(kind=st.sampled_from(KINDS), seed=st.integers(0, 10**6))
def test_holding_earns_the_change_in_price_at_the_rate_of_the_time_that_passed(kind, seed):
    prices = walks(kind, seed, halt=kind != "weeks then days")
    result = run_given(prices, pd.DataFrame({"A": [1.0]}, prices.index[:1]))
    known = prices["A"].dropna()
    growth = known.iloc[-1] / known.iloc[0]
    assert 1 + result.metrics["total_return"] == pytest.approx(growth, rel=1e-9)
    years = np.log(growth) / np.log1p(result.metrics["cagr"])
    # Five days a week count 252 a year by custom, whatever their holidays.
    slack = 0.1 if kind == "sessions" else 0.04 if kind == "five" else 0.01
    assert years == pytest.approx(years_of(prices.index)[-1], rel=slack)


def test_random_walks_are_profitable_no_more_often_than_chance_at_any_delay():
    rule = lw.strategies.LeadLagBaskets(lw.detectors.LevyArea(), 30, 0.5, 0.5, span=1, every=10)
    verdicts = []
    for kind in KINDS:
        for seed in range(12):
            plan = lw.Plan(rule, execution=lw.Execution(seed % 3, 0), placebo=0, ladders=False)
            verdicts.append(run(plan, lw.Market.from_prices(walks(kind, seed))).verdict)
    profitable = sum(verdict.startswith("Profitable") for verdict in verdicts)
    assert profitable <= binom.ppf(0.99, len(verdicts), 0.05)


@pytest.mark.parametrize("kind", ["mixed", "hours"])
def test_assets_that_keep_hours_are_traded_beside_others_and_fake_no_lead(kind):
    market, windows = lw.Market.from_prices(walks(kind, 0, halt=False)), []

    class Spy:
        studies = (lw.Study(None, 300),)

        def decide(self, context):
            windows.append(context.findings[0])

    run(lw.Plan(Spy(), ladders=False), market)
    seen = pd.DataFrame(windows[-1].window.returns, columns=windows[-1].window.assets)
    assert sorted(seen) == list("ABCDEF")
    assert seen["A"].corr(seen["F"]) > 0.7
    assert abs(seen["A"].corr(seen["F"].shift())) < 0.15
    rule = lw.strategies.LeadLagBaskets(lw.detectors.LevyArea())
    assert run(lw.Plan(rule, placebo=0), market).weights.any().all()


@pytest.mark.parametrize("kind", ["weeks then days", "days then weeks", "six", "mixed"])
def test_the_volatility_target_follows_the_calendar_and_is_reported_as_it_is(kind):
    realised = []
    for seed in range(6):
        prices = walks(kind, seed, halt=False)
        weights = pd.DataFrame({"F": 1.0}, prices.index)
        result = run_given(prices, weights, sizing=lw.Sizing(vol_target=0.15))
        net = result.returns.loc[result.record.start :]
        realised.append(np.sqrt((net**2).sum() / years_of(net.index)[-1]))
        assert result.metrics["volatility"] == pytest.approx(realised[-1], rel=0.03)
    assert np.mean(realised) == pytest.approx(0.15, rel=0.1)


def test_a_halted_stock_cannot_be_sold_and_takes_the_move_when_it_reopens():
    prices = daily({"A": [100] * 3 + [np.nan] * 11 + [40] * 3, "B": [1] * 17})
    result = run_given(prices, daily({"A": [1] * 4 + [0] * 13}))
    assert result.metrics["total_return"] == pytest.approx(-0.6)


def test_an_asset_that_is_away_for_years_earns_nothing_across_the_gap():
    prices = daily({"A": [100] * 3 + [np.nan] * 800 + [377] * 3, "B": [1] * 806})
    assert not run_given(prices, daily({"A": [1] * 806})).returns.any()


def test_empty_rows_at_lunch_delist_nobody():
    times = pd.date_range("2024-03-04 09:00", periods=12 * 24 * 3, freq="5min")
    times = times[times.indexer_between_time("09:00", "15:00")]
    prices = pd.DataFrame({"A": np.linspace(100, 130, len(times))}, times)
    prices.iloc[times.indexer_between_time("11:31", "12:29")] = np.nan
    result = run_given(prices, pd.DataFrame({"A": [1.0]}, times[:1]))
    assert result.metrics["total_return"] == pytest.approx(0.3)
    assert not result.record.warnings


@pytest.mark.parametrize("blank", ["I", "S003"])
def test_a_hedge_and_its_positions_fill_together(blank):
    returns = lw.LaggedFactors(n_assets=8, n_bars=400).returns() / 4
    prices = (1 + returns.assign(I=returns.mean(axis=1))).cumprod()
    prices.loc[np.random.default_rng(0).random(400) < 0.05, blank] = np.nan
    rule = lw.strategies.LeadLagBaskets(lw.detectors.LevyArea(), span=1)
    weights = run(lw.Plan(rule, placebo=0), lw.Market.from_prices(prices, "I")).weights
    assert weights["I"].abs().max() > 0.9
    assert weights.sum(axis=1).abs().max() < 0.05


def test_a_bare_intraday_stream_must_say_how_many_bars_make_a_year():
    prices = walks("sessions", 0)
    market = lw.Market.from_prices(prices)
    sizing = lw.Sizing(vol_target=0.15)
    plan = lw.Plan(lw.strategies.GivenWeights(prices * 0 + 0.1), sizing, FREE)
    bare = [lw.Bar(bar.time, bar.assets, bar.returns, bar.priced) for bar in market[:60]]
    with pytest.raises(lw.DataError, match="periods_per_year"):
        step_through(plan, bare)
    told = [replace(bar, periods_per_year=market.periods_per_year) for bar in bare]
    nets = [event.net for event in only(lw.Settled, step_through(plan, told))]
    assert nets == run(plan, market).returns.iloc[:60].tolist()


def test_a_forecast_on_a_bare_stream_asks_for_the_length_of_its_bars():
    engine = lw.Engine(lw.Plan(lw.strategies.LeadLagForecast()))
    with pytest.raises(lw.OptionError, match="`length`"):
        engine.step(lw.Bar("2024-01-02 10:00", ["A"], [0.0]))


@pytest.mark.parametrize("kind", ["seven", "five", "weeks then days"])
def test_a_bare_daily_stream_sizes_as_the_backtest_does(kind):
    prices = walks(kind, 1)
    market = lw.Market.from_prices(prices)
    plan = lw.Plan(lw.strategies.GivenWeights(prices * 0 + 0.1), lw.Sizing(vol_target=0.15))
    bare = (lw.Bar(bar.time, bar.assets, bar.returns, bar.priced) for bar in market)
    nets = [event.net for event in only(lw.Settled, step_through(plan, bare))]
    assert nets == run(plan, market).returns.tolist()


def test_a_risk_free_rate_that_varies_pays_cash_and_sets_the_bar_for_the_ratios():
    prices = daily({"A": [100.0] * 505})
    market = replace(lw.Market.from_prices(prices), risk_free=np.repeat([0.0, 0.1], [253, 252]))
    execution = replace(FREE, cash_rate="risk-free")
    plan = lw.Plan(lw.strategies.GivenWeights(prices * 0 + 1e-9), execution=execution)
    result = run(plan, market)
    assert result.metrics["total_return"] == pytest.approx(0.1)
    np.testing.assert_allclose(result.returns, result.record.risk_free["risk_free"], atol=1e-12)
