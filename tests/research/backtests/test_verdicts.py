"""Whole runs whose verdict must say more than whether they earned."""

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.strategies import ClusterPortfolio, GivenWeights

AT_THE_CLOSE = lw.Execution(delay=0, cost_bps=0)


def market_of(returns, names):
    times = pd.bdate_range("2015", periods=len(returns))
    return lw.Market.from_returns(pd.DataFrame(0.01 * returns, times, names))


def two_continents():
    """Asia closes first, so it shows the world's news of the US session on its next bar."""
    rng = np.random.default_rng(0)
    news = rng.normal(size=(601, 1))
    moves = np.hstack([np.tile(news[1:], 6), np.tile(news[:-1], 6)])
    names = [f"{place}{n}" for place in ("US", "ASIA") for n in range(6)]
    return market_of(moves + rng.normal(size=moves.shape), names)


def following(**options):
    return lw.Plan(
        lw.strategies.LeadLagBaskets(lw.detectors.CCF(), 63, span=1, leaders=0.5), **options
    )


def test_asian_closes_traded_on_the_later_us_close_could_not_have_been():
    plan, market = following(execution=AT_THE_CLOSE), two_continents()
    result, swept = lw.backtest(plan, market), lw.sweep(plan, market, {"execution.delay": [0, 1]})
    assert result.metrics["sharpe"] > 5
    assert result.verdict.startswith("This could not have been traded")
    assert "ASIA" in result.verdict
    assert not swept.real
    assert result.appraisal.doubts["untradable"] in swept.verdict
    honest = lw.backtest(following(), market)
    assert "traded" not in honest.verdict
    assert "a could not have been traded" in lw.compare({"a": result, "b": honest}).verdict


def test_holding_such_assets_needs_no_special_fill():
    market = market_of(100 * two_continents().returns.to_numpy() + 0.2, list("ABCDEFGHIJKL"))
    held = GivenWeights(pd.DataFrame(1 / 12, market.times[:1], market.assets))
    plan = lw.Plan(held, execution=AT_THE_CLOSE)
    assert lw.backtest(plan, market).verdict.startswith("Profitable")
    assert lw.sweep(plan, market, {"execution.cost_bps": [0, 1]}).real


def test_a_signal_that_points_the_wrong_way_is_inverted():
    market = two_continents()
    flipped = np.where(np.arange(12) < 6, 1, -1) * 100 * market.returns.to_numpy()
    found = lw.backtest(following(execution=AT_THE_CLOSE), market_of(flipped, market.assets))
    assert found.verdict.endswith("did better in all 99 draws: the signal is inverted.")


def test_given_weights_say_that_they_idle_and_have_no_placebo():
    market = two_continents()
    weights = pd.DataFrame({"US0": np.arange(600) % 50 < 4}, market.times).astype(float)
    result = lw.backtest(lw.Plan(GivenWeights(weights)), market)
    assert result.metrics["time_invested"] == pytest.approx(0.08, abs=0.001)
    assert "invested on only 8% of its bars" in result.verdict
    assert "No placebo ran: " in result.verdict
    assert "Time invested" in repr(result)
    assert "placebo" not in lw.backtest(lw.Plan(GivenWeights(weights), placebo=0), market).verdict


def test_an_allocator_stands_beside_equal_weight_as_in_a_comparison():
    market = two_continents()
    result, equal = (
        lw.backtest(lw.Plan(ClusterPortfolio(allocator=allocator, window=60)), market)
        for allocator in (
            lw.strategies.allocators.InverseVolatility(),
            lw.strategies.allocators.EqualWeight(),
        )
    )
    compared = lw.compare({"a": result, "b": equal}).metrics
    assert "equal weight, with a Sharpe ratio of" in result.verdict
    assert abs(result.metrics["sharpe_gap"]) == pytest.approx(compared["best_gap"])
    assert result.metrics["gap_p_value"] == pytest.approx(compared["best_gap_p_value"])
