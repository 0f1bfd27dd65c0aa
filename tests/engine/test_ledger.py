import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lagwise as lw
from tests.engine.make_vectorbt_equity import COST_BPS, long_only_book
from tests.engine.plain_ledger import plain_backtest
from tests.engine.samples import daily, only, plans, ragged_market, run, run_given, step_through

BARS = 40

sizings = st.builds(
    lw.Sizing,
    hold=st.sampled_from([1, 1, 2, 3, 5]),
    vol_target=st.sampled_from([None, None, 0.2, 1.0]),
    vol_span=st.integers(2, 20),
    vol_warmup=st.integers(2, 6),
    vol_floor=st.sampled_from([0.01, 0.6]),
    max_leverage=st.sampled_from([0.8, 1e3]),
    no_trade_band=st.sampled_from([0.0, 0.0, 0.3]),
)
executions = st.builds(
    lw.Execution,
    delay=st.integers(0, 4),
    cost_bps=st.sampled_from([0, 2, 300]),
    spread_bps=st.sampled_from([{}, {"A0": 40.0, "A1": 5.0}]),
    impact=st.sampled_from([0, 0.7]),
    capital=st.sampled_from([1e4, 1e7]),
    borrow_rate=st.sampled_from([0, 0.3]),
    financing_rate=st.sampled_from([0, 0.2]),
    cash_rate=st.sampled_from([0, 0.05, -0.01]),
)


def random_book(seed, assets, leverage, rows):
    """Prices that list, pause, end and come back; their volume; and long-short targets."""
    rng = np.random.default_rng(seed)
    prices = daily(50 * np.exp(np.cumsum(rng.normal(0, 0.04, (BARS, assets)), axis=0)))
    prices = prices.add_prefix("A")
    for column in range(1, assets):
        for start, length in zip(rng.integers(-3, BARS, 3), rng.integers(0, 8, 3), strict=True):
            prices.iloc[max(start, 0) : max(start + length, 0), column] = np.nan
    weights = rng.normal(0.5, 1, prices.shape) * (rng.random(prices.shape) < 0.8)
    targets = pd.DataFrame(leverage * weights / assets, prices.index, prices.columns)
    stated = (rng.random(BARS) < rows) | (np.arange(BARS) == 1)
    return prices, rng.lognormal(12, 1, prices.shape), targets[stated]


def assert_agrees_with_plain_ledger(prices, volume, targets, sizing, execution, max_gap):
    market = replace(lw.Market.from_prices(prices, max_gap=max_gap), volume=volume)
    result = run(lw.Plan(lw.strategies.GivenWeights(targets), sizing, execution), market)
    accounts, weights = plain_backtest(prices, volume, targets, sizing, execution, max_gap)
    ours = result.record.ledger.join(result.record.costs)
    expected = accounts.reindex(columns=ours.columns, fill_value=0.0)
    np.testing.assert_allclose(ours, expected, rtol=1e-8, atol=1e-11)
    np.testing.assert_allclose(result.weights, weights, rtol=1e-8, atol=1e-11)
    assert result.ruined == (accounts["net"].iloc[-1] <= -1)
    return result


@settings(max_examples=250)
@given(
    seed=st.integers(0, 10**6),
    assets=st.sampled_from([2, 5, 19]),
    leverage=st.sampled_from([0.5, 3, 30]),
    rows=st.sampled_from([0.1, 0.5, 1]),
    sizing=sizings,
    execution=executions,
    max_gap=st.sampled_from([0, 2, 4]),
)
def test_weights_keep_the_same_books_as_shares_and_cash(
    seed, assets, leverage, rows, sizing, execution, max_gap
):
    book = random_book(seed, assets, leverage, rows)
    if leverage > 10 and not sizing.vol_target:  # which would be taken for percentages
        sizing = replace(sizing, max_leverage=1e3)
    assert_agrees_with_plain_ledger(*book, sizing, execution, max_gap)


def test_every_cost_and_ruin_in_one_run_agree_with_shares_and_cash():
    execution = lw.Execution(2, 5, {"A0": 40.0}, 0.5, 1e5, 0.1, 0.1, 0.02)
    result = assert_agrees_with_plain_ledger(
        *random_book(3, 5, 25, 1), lw.Sizing(max_leverage=1e3), execution, 2
    )
    assert result.ruined
    assert result.record.costs.any().all()


@pytest.mark.parametrize("name", plans())
def test_every_bar_balances(name):
    market = ragged_market()
    events = step_through(plans()[name], market)
    returns = pd.DataFrame(market.values, market.times, market.columns).fillna(0.0)
    trades = {e.time: pd.Series(e.trades, e.assets) for e in only(lw.Filled, events)}
    equity, held = 1.0, pd.Series(0.0, returns.columns)
    for event in only(lw.Settled, events):
        pnl = held * returns.loc[event.time]
        change = equity * (pnl.sum() - sum(event.costs.values()))
        assert event.equity - equity == pytest.approx(change, abs=1e-14)
        np.testing.assert_allclose(event.pnl, pnl[list(event.assets)], atol=1e-15)
        traded = trades.get(event.time, 0 * held).reindex(held.index, fill_value=0.0)
        assert event.turnover == pytest.approx(traded.abs().sum(), abs=1e-14)
        after = pd.Series(event.weights, event.assets).reindex(held.index, fill_value=0.0)
        np.testing.assert_allclose(after * (1 + event.net), held + pnl + traded, atol=1e-14)
        equity, held = event.equity, after
    assert len(trades) > 50


def test_contributions_add_up_to_the_gross_return():
    market = ragged_market()
    record = run(plans()["baskets"], market).record
    returns = market.returns.join(market.index_returns)
    earned = (record.weights.shift() * returns).sum()
    np.testing.assert_allclose(record.contributions.loc["pnl"], earned, atol=1e-14)
    assert earned.sum() == pytest.approx(record.ledger["gross"].sum())


@pytest.mark.parametrize("delay", [0, 1])
def test_equity_agrees_with_vectorbt(delay):
    stored = json.loads(Path(__file__).with_name("vectorbt_equity.json").read_text())
    result = run_given(*long_only_book(), lw.Execution(delay, COST_BPS))
    np.testing.assert_allclose((1 + result.returns).cumprod(), stored[str(delay)], rtol=1e-9)
