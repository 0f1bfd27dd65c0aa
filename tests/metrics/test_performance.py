"""Each figure, on small series whose answers are known."""

import math

import empyrical
import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.metrics import performance
from tests.engine.samples import FREE, daily, run, run_given

R = [0.01, -0.02, 0.03, -0.01]


def held(returns, freq="B", warm_up=0, risk_free=0.0, **reading):
    """The result of holding one asset through these returns."""
    prices = daily({"A": np.cumprod([1] * (1 + warm_up) + [1 + r for r in returns])}, freq)
    weights = pd.DataFrame({"A": 1.0}, prices.index[warm_up:][:1])
    plan = lw.Plan(lw.strategies.GivenWeights(weights), execution=FREE, risk_free=risk_free)
    return run(plan, lw.Market.from_prices(prices, **reading))


def test_the_first_loss_counts_in_the_drawdown():
    assert held([-0.1, -0.1, 0.05]).metrics["max_drawdown"] == pytest.approx(-0.19)


def test_no_starting_peak_is_invented():
    result = run_given(daily({"A": [50, 55, 52, 60, 54, 58]}), daily({"A": [1]}))
    assert result.metrics["max_drawdown"] == pytest.approx(-0.1)


def test_prices_below_one_are_prices():
    result = run_given(daily({"A": [0.85, 0.86, 0.84]}), daily({"A": [1]}))
    assert result.returns.tolist() == pytest.approx([0, 0.0118, -0.0233], abs=5e-5)


def test_log_returns_are_not_compounded_as_simple_ones():
    market = lw.read_market(daily({"A": [0, math.log(2)]}), kind="log-returns")
    plan = lw.Plan(lw.strategies.GivenWeights(daily({"A": [1]})), execution=FREE)
    assert run(plan, market).metrics["total_return"] == pytest.approx(1)


def test_monthly_and_weekly_returns_are_annualised_as_such():
    assert held([0.02, -0.01] * 12, "ME").metrics["sharpe"] == pytest.approx(1.13, abs=5e-3)
    assert held([0.006] * 26, "W").metrics["cagr"] == pytest.approx(0.365, abs=5e-4)


@pytest.mark.parametrize(
    ("freq", "reading", "periods"),
    [("D", {}, 365), ("h", {}, 8760), ("bh", {}, 252 * 8), ("B", {"periods_per_year": 100}, 100)],
)
def test_annualisation_follows_the_bars_unless_it_is_set(freq, reading, periods):
    metrics = held(R * 60, freq, **reading).metrics
    assert metrics["annual_return"] == pytest.approx(0.0025 * periods)
    assert metrics["volatility"] == pytest.approx(np.std(R * 60, ddof=1) * math.sqrt(periods))


def test_downside_deviation_counts_every_bar():
    metrics = held(R).metrics
    assert metrics["downside_deviation"] / math.sqrt(252) == pytest.approx(0.01118, abs=5e-6)
    assert metrics["sortino"] == pytest.approx(3.55, abs=5e-3)


def test_the_risk_free_rate_is_yearly():
    assert held(R, risk_free=0.02).metrics["sharpe"] == pytest.approx(1.73, abs=5e-3)


def test_warm_up_bars_dilute_nothing():
    assert held(R, warm_up=100).metrics == pytest.approx(held(R).metrics, nan_ok=True)


def test_the_other_figures_by_their_formulas():
    r = np.random.default_rng(0).standard_t(4, 300) * 0.01 + 0.001
    equity = np.cumprod([1, *(1 + r)])
    cagr, drawdown = equity[-1] ** (252 / 300) - 1, min(equity / np.maximum.accumulate(equity)) - 1
    ratio = r.mean() / r.std(ddof=1)
    expected = {
        "sharpe": ratio * math.sqrt(252),
        "cagr": cagr,
        "calmar": -cagr / drawdown,
        "total_return": equity[-1] - 1,
        "cumulative_pnl": r.sum(),
        "hit_rate": np.mean(r > 0),
        "profit_loss_ratio": -r[r > 0].mean() / r[r < 0].mean(),
        "pnl_per_trade": 1e4 * r.mean(),
    }
    metrics = held(r).metrics
    assert {key: metrics[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        (performance.Sharpe, "sharpe_ratio"),
        (performance.Sortino, "sortino_ratio"),
        (performance.CAGR, "cagr"),
        (performance.Volatility, "annual_volatility"),
        (performance.DownsideDeviation, "downside_risk"),
        (performance.MaxDrawdown, "max_drawdown"),
        (performance.Calmar, "calmar_ratio"),
        (performance.TotalReturn, "cum_returns_final"),
    ],
)
def test_figures_agree_with_empyrical(metric, name):
    for returns in np.random.default_rng(0).standard_t(4, (5, 300)) * 0.02:
        expected = getattr(empyrical, name)(returns)
        assert metric().measure(pd.Series(returns), 252) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("rate", [0.001, 0.0, -0.001])
def test_constant_returns_have_no_ratios(rate):
    metrics = held([rate] * 50).metrics
    assert np.isnan([metrics[key] for key in ("sharpe", "sortino", "p_value")]).all()


@pytest.mark.parametrize(
    "metric", [performance.Sortino, performance.Calmar, performance.ProfitLossRatio]
)
@pytest.mark.parametrize("rounding", [0.0, -2e-16])
def test_no_losses_leave_the_ratios_to_losses_undefined(metric, rounding):
    assert math.isnan(metric().measure(pd.Series([0.01, rounding, 0.02]), 252))


def test_no_bars_leave_everything_undefined():
    assert np.isnan(list(held([], warm_up=3).metrics.values())).all()
