"""The figures and the verdict of a whole run."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lagwise as lw
from lagwise.core.results.record import Record
from lagwise.metrics.appraise import appraise
from lagwise.metrics.sharpe import placebo_p_value
from lagwise.metrics.verdict import verdict
from lagwise.plugins.builtin.metrics import lagwise_metrics
from tests.engine.samples import daily, plans, ragged_market, run, run_given

METRICS = {key: metric() for key, metric in lagwise_metrics().items()}


def record_of(returns):
    ledger = daily({"gross": [0, *returns], "net": [0, *returns], "turnover": 0.1})
    return Record(ledger, pd.DataFrame({"trading": 0.0}, ledger.index), 252, ledger.index[0])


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
    assert paper["p_value"] == pytest.approx(stats.ttest_1samp(gross, 0).pvalue, abs=0.02)


def test_intervals_cover_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(0)
    truth = {"sharpe": 0.1 * 252**0.5, "annual_return": 0.252, "volatility": 0.01 * 252**0.5}
    covered = []
    for returns in rng.normal(0.001, 0.01, (150, 300)):
        intervals = appraise(record_of(returns), METRICS, 0.0).intervals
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
    record = record_of([0.01, 0.03, -0.02])
    appraisal = appraise(record, METRICS | {"best": Outside()}, 0.0)
    assert appraisal.metrics["best"] == 0.03
    assert appraisal.definitions["best"] == ("best", "number", "The best bar.")
    for answer, message in ((str, "returned str"), (math.sqrt, "raised TypeError")):
        with pytest.raises(lw.PluginError, match=f"Outside {message}"):
            appraise(record, METRICS | {"best": Outside(answer)}, 0.0)


ADDS = "random rankings did as well in none of 99 draws: evidence that the detector adds something."
ADDS_NOTHING = (
    "random rankings did as well in 41 of 99 draws: no evidence that the detector adds anything."
)
LUCK = "Ahead after costs, but within the reach of luck (p = 0.20)"


@pytest.mark.parametrize(
    ("sharpe", "p", "placebo", "text"),
    [
        (1, 0.01, 0.42, f"Profitable after costs (p = 0.010), but {ADDS_NOTHING}"),
        (2, 1e-5, 0.01, f"Profitable after costs (p < 0.001), and {ADDS}"),
        (1, 0.01, math.nan, "Profitable after costs (p = 0.010)."),
        (0.3, 0.2, 0.42, f"{LUCK}; {ADDS_NOTHING}"),
        (0.3, 0.2, 0.01, f"{LUCK}; {ADDS}"),
        (-1, 0.9, 0.42, f"Not profitable after costs (p = 0.90), and {ADDS_NOTHING}"),
        (-1, 0.9, 0.01, f"Not profitable after costs (p = 0.90), but {ADDS}"),
        (math.nan, math.nan, math.nan, "The returns are too few or too steady to test."),
    ],
)
def test_the_verdict_answers_both_questions(sharpe, p, placebo, text):
    metrics = {"sharpe": sharpe, "total_return": sharpe, "p_value": p, "placebo_p_value": placebo}
    assert verdict(record_of([0.0] * 50), metrics, 99) == text


@pytest.mark.parametrize("p", [0.01, 0.4])
def test_a_mean_gain_that_compounds_to_a_loss_is_no_profit(p):
    metrics = {"sharpe": 0.1, "total_return": -0.02, "p_value": p}
    assert verdict(record_of([0.0] * 50), metrics, 0).startswith("Not profitable")


def test_the_verdict_does_not_judge_on_too_few_draws_or_bars():
    metrics = {"sharpe": 3, "total_return": 1, "p_value": 0.001, "placebo_p_value": 0.1}
    assert "too few to tell" in verdict(record_of([0.0] * 50), metrics, 9)
    assert "too few or too steady" in verdict(record_of([0.0] * 5), metrics, 99)
