"""Small books whose right answers are known, starting at 100."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.engine.samples import FREE, daily, plans, ragged_market, run, run_given

NAN = np.nan


def equity(result):
    return (100 * (1 + result.returns).cumprod()).tolist()


def mentions(result, *words):
    return any(all(word in warning for word in words) for warning in result.warnings)


def test_leverage_is_not_capped_at_the_cash():
    result = run_given(daily({"A": [100, 110]}), daily({"A": [2]}))
    assert equity(result) == pytest.approx([100, 120])


def test_a_switch_buys_with_what_it_sold():
    prices = daily({"A": [100, 100, 110], "B": [50, 50, 50]})
    result = run_given(prices, daily({"A": [0, 1], "B": [1, 0]}))
    assert equity(result)[-1] == pytest.approx(110)


def test_each_share_is_of_the_whole_equity():
    prices = daily({name: [10, 10] for name in "ABCDE"})
    result = run_given(prices, daily({name: [0.2] for name in "ABCDE"}))
    np.testing.assert_allclose(result.weights, 0.2)


def test_a_total_loss_ends_the_position_which_is_not_bought_again():
    market = lw.Market.from_returns(daily({"A": [0, -1, -1, NAN], "B": [0] * 4}))
    strategy = lw.strategies.GivenWeights(daily({"A": [0.5] * 4, "B": [0.5] * 4}))
    result = run(lw.Plan(strategy, execution=FREE), market)
    assert equity(result) == pytest.approx([100, 50, 50, 50])
    assert result.weights["A"].tolist() == [0.5, 0, 0, 0]


def test_the_move_across_a_gap_is_booked_when_the_price_returns():
    result = run_given(daily({"A": [100, NAN, 101], "B": [1, 1, 1]}), daily({"A": [1]}))
    assert equity(result) == pytest.approx([100, 100, 101])
    assert result.metrics["max_drawdown"] == 0
    assert mentions(result, "no price", "A", "2020-01-07")


def test_an_order_waits_for_a_price():
    prices = daily({"A": [100, NAN, NAN, 150, 165], "B": [1] * 5})
    result = run_given(prices, daily({"A": [1]}), lw.Execution(1, 0))
    assert equity(result) == pytest.approx([100, 100, 100, 100, 110])


def test_a_delisted_position_is_closed_at_its_last_price():
    prices = daily({"A": [100, 105] + [NAN] * 14, "B": [1] * 16})
    result = run_given(prices, daily({"A": [1]}), max_gap=10)
    assert equity(result)[-1] == pytest.approx(105)
    assert result.weights["A"].round(9).tolist() == [1] * 12 + [0] * 4
    assert mentions(result, "closed at their last price", "A", "2020-01-22")


@pytest.mark.parametrize("sizing", [lw.Sizing(), lw.Sizing(hold=2, vol_target=0.1, vol_warmup=2)])
def test_an_asset_that_comes_back_starts_afresh(sizing):
    prices = daily({"A": [100, 101, 99, 100, NAN, NAN, NAN, 300, 330], "B": [1] * 9})
    result = run_given(prices, daily({"A": [1]}), sizing=sizing, max_gap=1)
    assert result.weights["A"].iloc[3] > 0
    assert not result.weights["A"].iloc[5:].any()
    assert not result.returns.iloc[4:].any()


def test_a_target_before_the_first_price_is_dropped_and_reported():
    result = run_given(daily({"A": [NAN, 100, 110], "B": [1] * 3}), daily({"A": [1]}))
    assert equity(result) == [100] * 3
    assert mentions(result, "not yet had a price", "A")


@dataclass(frozen=True)
class BuyOnSecondBar:
    def decide(self, context):
        return lw.Target.of({"A": 1.0}) if context.time.day == 7 else None


def test_a_delayed_order_fills_at_the_next_close():
    market = lw.Market.from_prices(daily({"A": [100, 110, 121, 133.1]}))
    result = run(lw.Plan(BuyOnSecondBar(), execution=lw.Execution(1, 0)), market)
    assert result.weights["A"].tolist() == pytest.approx([0, 0, 1, 1])
    assert equity(result) == pytest.approx([100, 100, 100, 110])


def test_equal_prices_and_a_volatility_target_give_a_finite_weight():
    sizing = lw.Sizing(vol_target=0.15, vol_warmup=2)
    result = run_given(daily({"A": [100] * 5}), daily({"A": [1] * 5}), sizing=sizing)
    assert result.weights["A"].tolist() == [0, 0, 10, 10, 10]


def test_ruin_ends_the_run_and_says_so():
    result = run_given(daily({"A": [100, 101, 160, 90, 80]}), daily({"A": [-2]}))
    assert equity(result) == pytest.approx([100, 98, -20])
    assert result.ruined
    assert not result.weights.iloc[-1].any()
    assert result.verdict.startswith("Ruined on 2020-01-08: equity fell to zero or below.")
    assert result.metrics["max_drawdown"] == result.metrics["cagr"] == -1


def test_costs_by_name():
    prices = daily({"A": [100, 100], "B": [100, 100]})
    execution = replace(FREE, spread_bps={"B": 20}, borrow_rate=0.0252, financing_rate=0.0504)
    costs = run_given(prices, daily({"A": [3], "B": [-1]}), execution).record.costs
    assert costs["spread"].tolist() == pytest.approx([1e-3, 0])
    assert costs["borrow"].tolist() == pytest.approx([0, 1e-4], rel=2e-3)
    assert costs["financing"].tolist() == pytest.approx([0, 2e-4], rel=3e-3)


def test_impact_grows_as_the_root_of_the_capital_and_is_reported_where_unknown():
    prices = daily({"A": [100, 102, 100], "B": [10, 11, 10]})
    market = replace(lw.Market.from_prices(prices), volume=np.tile([1e6, NAN], (3, 1)))
    strategy = lw.strategies.GivenWeights(pd.DataFrame(0.5, prices.index[1:2], prices.columns))
    small, large = (
        run(lw.Plan(strategy, execution=replace(FREE, impact=1, capital=capital)), market)
        for capital in (1e6, 4e6)
    )
    paid = small.record.costs["impact"].sum()
    assert paid == pytest.approx(0.5 * 0.02 * np.sqrt(0.5e6 / 101e6), rel=1e-3)
    assert large.record.costs["impact"].sum() == pytest.approx(2 * paid)
    assert mentions(small, "no market impact", "(B;")


def test_runs_in_one_process_share_no_state():
    market, (first, second) = ragged_market(), plans().values()
    before = run(first, market).record
    run(second, ragged_market(seed=1))
    after = run(first, market).record
    assert after.ledger.equals(before.ledger)
    assert after.placebo.equals(before.placebo)
