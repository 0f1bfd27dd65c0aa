"""The figures and the verdict of a whole run."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lagwise as lw
from lagwise.metrics.appraise import appraise
from lagwise.metrics.placebo import placebo_p_value
from tests.engine.samples import daily, plans, ragged_market, run, run_given
from tests.metrics.samples import METRICS, evidence, noise


@pytest.fixture(scope="module")
def result():
    return run(plans()["baskets"], ragged_market(bars=300))


def test_the_cost_of_the_first_fill_is_counted():
    result = run_given(daily({"A": [100, 110, 99]}), daily({"A": [0.5]}), lw.Execution(0, 100))
    assert result.metrics["total_return"] == pytest.approx(-0.005 - 0.005)
    assert result.metrics["turnover"] == pytest.approx(0.5 * 252 / 2)


def test_gross_less_costs_is_net(result):
    metrics = result.metrics
    net = metrics["gross_annual_return"] - metrics["annual_cost"]
    assert net == pytest.approx(metrics["annual_return"], abs=1e-5)
    assert metrics["gross_sharpe"] > metrics["sharpe"]


def test_at_the_break_even_cost_nothing_is_earned():
    market = lw.LaggedFactors(n_assets=12, n_bars=300).market()
    plan = replace(plans()["follow"], placebo=0, ladders=False)
    cost = run(plan, market).metrics["break_even_bps"]
    taxed = run(replace(plan, execution=replace(plan.execution, cost_bps=cost)), market).metrics
    assert cost > 10
    assert abs(taxed["annual_return"]) < 0.01 * taxed["gross_annual_return"]


def test_the_break_even_cost_is_where_the_sharpe_ratio_is_zero_above_a_risk_free_rate():
    market = lw.LaggedFactors(n_assets=12, n_bars=300).market()
    plan = replace(plans()["follow"], placebo=0, ladders=False, risk_free=0.3)
    cost = run(plan, market).metrics["break_even_bps"]
    taxed = run(replace(plan, execution=replace(plan.execution, cost_bps=cost)), market).metrics
    assert taxed["annual_return"] > 0.2
    assert abs(taxed["sharpe"]) < 0.01 * taxed["gross_sharpe"]


def test_a_rate_that_varies_is_taken_off_each_bar():
    returns, index, rates = noise(0), noise(1), np.linspace(0, 4e-4, 501)
    frames = {"risk_free": daily({"rate": rates}), "index": daily({"IDX": [np.nan, *index]})}
    metrics = appraise(evidence(returns, by_cost=daily({0.0: [0, *returns]}), **frames))
    excess = returns - rates[1:]
    sharpe = 252**0.5 * excess.mean() / excess.std(ddof=1)
    fit = stats.linregress(index - rates[1:], excess)
    expected = {
        "sharpe": sharpe,
        "gross_sharpe": sharpe,
        "sortino": 252**0.5 * excess.mean() / np.mean(np.minimum(excess, 0) ** 2) ** 0.5,
        "annual_return": 252 * returns.mean(),
        "alpha": 252 * fit.intercept,
        "beta": fit.slope,
        "break_even_bps": 1e4 * excess.sum() / (0.1 * 501),
    }
    assert {key: metrics.metrics[key] for key in expected} == pytest.approx(expected)
    assert metrics.sharpe_by_cost[0] == pytest.approx(sharpe)


def test_the_draws_ratios_come_from_their_running_sums():
    books = np.column_stack([noise(1), noise(2), np.full(500, 1e-3)])
    draws = pd.DataFrame({"bars": 500, "sum": books.sum(0), "squares": (books**2).sum(0)})
    expected = [*(252**0.5 * books.mean(0) / books.std(0, ddof=1))[:2], np.nan]
    np.testing.assert_allclose(appraise(evidence(noise(0), draws=draws)).placebo_sharpes, expected)


@pytest.mark.parametrize("absent", [[2], [1], [2, 3], [1, 4]])
@pytest.mark.parametrize("bought", [0, 1])
def test_an_asset_has_a_beta_of_one_to_itself_whatever_days_the_index_lacks(absent, bought):
    prices = daily({"A": [100, 110, 99, 104, 98, 103, 101, 108, 100]})
    market = lw.Market.from_prices(prices, prices["A"].drop(prices.index[absent]).rename("IDX"))
    held = lw.strategies.GivenWeights(pd.DataFrame({"A": 1.0}, prices.index[[bought]]))
    metrics = run(lw.Plan(held, execution=lw.Execution(0, 0)), market).metrics
    assert (metrics["beta"], metrics["alpha"]) == pytest.approx((1, 0), abs=1e-9)


def test_a_short_that_loses_more_than_its_equity_loses_all_of_it():
    result = run_given(daily({"A": [100, 101, 360, 350]}), daily({"A": [-1.0]}))
    assert [result.metrics[key] for key in ("total_return", "cagr", "max_drawdown")] == [-1] * 3


def test_the_quick_metrics_are_the_appraisals(result):
    assert result.metrics == pytest.approx(result.appraisal.metrics, abs=0, rel=0, nan_ok=True)
    assert set(map(type, result.metrics.values())) == {float}


def test_a_result_shows_its_verdict_and_main_figures(result):
    for shown in (" ".join(repr(result).split()), result._repr_html_()):
        assert result.verdict[:20] in shown
        assert f"{result.metrics['sharpe']:.2f}" in shown
    assert len(repr(result).splitlines()) < 15


def test_alpha_and_beta_are_a_regression_on_the_index(result):
    live = result.record.invested(result.record.ledger)["net"]
    fit = stats.linregress(result.record.index["IDX"][live.index], live)
    assert result.metrics["beta"] == pytest.approx(fit.slope)
    assert result.metrics["alpha"] == pytest.approx(252 * fit.intercept)


def test_the_ladders_pass_through_the_real_book(result):
    by_cost, sharpe = result.appraisal.sharpe_by_cost, result.metrics["sharpe"]
    assert result.appraisal.sharpe_by_delay[1] == by_cost[3] == sharpe
    assert list(by_cost.values()) == sorted(by_cost.values(), reverse=True)


def test_the_papers_table_is_gross_rescaled_and_two_sided(result):
    paper = result.appraisal.paper
    assert len(paper) == 12
    assert paper["volatility"] == pytest.approx(0.15)
    assert paper["sharpe"] == pytest.approx(result.metrics["gross_sharpe"])
    gross = result.record.invested(result.record.ledger)["gross"]
    assert paper["p_value"] == pytest.approx(stats.ttest_1samp(gross, 0).pvalue, abs=0.1)


def test_intervals_cover_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(0)
    truth = {"sharpe": 0.1 * 252**0.5, "annual_return": 0.252, "volatility": 0.01 * 252**0.5}
    covered = []
    for returns in rng.normal(0.001, 0.01, (150, 300)):
        intervals = appraise(evidence(returns)).intervals
        covered.append([intervals[key][0] < x < intervals[key][1] for key, x in truth.items()])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.045)


def test_the_placebo_p_value_counts_the_real_run_and_ties():
    assert placebo_p_value(1.0, np.array([0.5, 1.0 - 1e-15, 1.5, -2.0])) == 3 / 5
    assert math.isnan(placebo_p_value(math.nan, np.ones(3)))


def test_the_placebo_is_judged_before_costs(result):
    draws = np.array(result.appraisal.placebo_sharpes)
    as_good = np.sum(draws >= result.metrics["gross_sharpe"])
    assert result.metrics["placebo_p_value"] == (1 + as_good) / 6


@dataclass(frozen=True)
class Outside:
    """The best bar.

    Not part of the definition.
    """

    answer: object = max

    def measure(self, returns, periods_per_year):
        return self.answer(returns)


def test_an_outside_metric_is_defined_by_its_docstring_and_named_when_it_fails():
    few = evidence([0.01, 0.03, -0.02])
    appraisal = appraise(replace(few, metrics=METRICS | {"best": Outside()}))
    assert appraisal.metrics["best"] == 0.03
    assert appraisal.definitions["best"] == ("best", "number", "The best bar.")
    for answer, message in ((str, "returned str"), (math.sqrt, "raised TypeError")):
        with pytest.raises(lw.PluginError, match=f"Outside {message}"):
            appraise(replace(few, metrics=METRICS | {"best": Outside(answer)}))
