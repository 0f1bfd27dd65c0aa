"""Known answers on real markets, with default options."""

import pytest

import lagwise as lw

pytestmark = pytest.mark.realdata


def metrics(market, **execution):
    strategy = lw.strategies.LeadLagForecast()
    plan = lw.Plan(strategy, execution=lw.Execution(**execution), placebo=0, ladders=False)
    return lw.backtest(plan, market).metrics


def test_small_coins_catch_up_by_enough_to_pay(real_data):
    market = lw.read_market(real_data / "crypto_minute_bars.parquet")
    terms = {"fill": "open", "cost_bps": 10, "spread_bps": "estimate"}
    found = metrics(market, **terms)
    assert found["sharpe"] >= 30
    assert found["lead_p_value"] < 0.001
    assert metrics(market, **terms, capital=100_000, max_participation=0.05)["sharpe"] >= 20


def test_the_lead_over_tokyo_is_gone_by_its_open(real_data):
    market = lw.read_market(real_data / "us_japan_sectors_bars.parquet")
    assert metrics(market, delay=0)["sharpe"] > 4
    assert metrics(market, fill="open")["sharpe"] < 1
