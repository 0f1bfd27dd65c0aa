"""Comparisons and benchmarks use the dates that are shared, and test in pairs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.metrics.samples import noise
from tests.reports import samples
from tests.reports.samples import table


def dated(values, freq="B", start="2015-01-01"):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq=freq))


def figures(page):
    return {row[0]: row[1] for row in table(page, "metrics")}


@pytest.fixture
def funds():
    """The old fund had bad early years, and has been ahead ever since the young one began."""
    late = noise(0, 0.85, 1_000)
    old = dated([*noise(1, -0.5, 1_000), *late])
    young = 0.9 * late + 0.4 * noise(2, 0, 1_000)
    young += 0.59 * young.std(ddof=1) / 252**0.5 - young.mean()
    return pd.DataFrame({"OLD": old, "YOUNG": pd.Series(young, old.index[1_000:])})


def test_runs_are_compared_on_the_dates_that_they_share(funds):
    found = lw.compare(dict(funds.items()))
    assert found.leader == "OLD"
    assert found.table["sharpe"].to_dict() == pytest.approx({"OLD": 0.85, "YOUNG": 0.59})
    assert found.verdict.startswith("OLD is ahead of YOUNG on the 1,000 bars that they share")
    low, high = found.appraisal.intervals["best_gap"]
    assert low < 0 < found.metrics["best_gap"] < high
    assert f"0.85 to 0.59, but no difference is shown (a gap of 0.26, 95% interval {low:.2f}" in (
        found.verdict
    )
    assert "YOUNG  Sharpe ratio 0.59" in repr(found)


@pytest.mark.parametrize("flag", ["--column", "--benchmark"])
def test_the_command_does_the_same(funds, command, flag):
    (1 + funds).cumprod().to_csv("funds.csv")
    done = command("report", "funds.csv", "--kind", "prices", "--column", "OLD", flag, "YOUNG")
    assert "OLD is ahead of YOUNG on the 999 bars that they share" in done.stdout


@pytest.mark.parametrize("change", [0.0, 1e-7, noise(1, 0, 2_000) / 1e3])
def test_a_near_copy_is_no_different(change):
    first = dated(noise(0, 1.5, 2_000))
    verdict = lw.compare({"a": first, "b": first + change}).verdict
    assert "1.50 to 1.50: no difference is shown" in verdict
    assert "is level with" in verdict


def test_pairing_finds_a_gap_that_the_two_intervals_hide():
    first = dated(noise(0, 0.5, 1_000))
    found = lw.compare({"a": first, "b": first + noise(1, 0, 1_000) / 10 + 2e-4, "c": first - 1e-3})
    assert "b beats a" in found.verdict
    assert found.table.at["b", "sharpe_low"] < found.table.at["a", "sharpe"]


def test_the_best_of_many_random_series_is_not_singled_out():
    series = np.random.default_rng(1).normal(0, 0.01, (40, 250))
    found = lw.compare({str(n): dated(values) for n, values in enumerate(series)})
    assert found.metrics["naive_p_value"] < 0.05
    assert "no more than luck" in found.verdict
    assert "beats" not in found.verdict


def test_a_run_has_one_interval_alone_in_a_comparison_and_in_a_sweep():
    plans = {f"hold {n}": samples.plan(placebo=0, sizing=lw.Sizing(hold=n)) for n in (1, 9)}
    results = {name: lw.backtest(plan, samples.market()) for name, plan in plans.items()}
    found = lw.compare(results)
    swept = lw.sweep(plans["hold 1"], samples.market(), {"sizing.hold": [1, 9]})
    alone = [list(result.appraisal.intervals["sharpe"]) for result in results.values()]
    for runs in (found.table, swept.table):
        assert runs[["sharpe_low", "sharpe_high"]].to_numpy().tolist() == alone
    for key in ("naive_p_value", "spa_p_value", "deflated_sharpe", "overfitting"):
        assert found.metrics[key] == pytest.approx(swept.metrics[key], abs=0.01)
    assert table(found, "differences") == [["sizing.hold", "1", "9"]]
    assert swept.label(swept.best) in repr(swept)
    assert "SPA p-value" in swept._repr_html_()


def test_a_leader_that_its_placebo_matches_is_not_spared():
    run = samples.run()
    matched = replace(run.appraisal, doubts={"placebo": "Random rankings did as well."})
    lucky = lw.Result(run.record, lambda: matched, lambda: run.provenance)
    verdict = lw.compare({"a": lucky, "b": -run.returns}).verdict
    assert verdict.endswith("a does not beat its own placebo.")


@pytest.mark.parametrize("rule", ["ME", "BME", "MS", "W-WED", "W-FRI", "W-SUN", "2W", "QE"])
def test_shorter_bars_are_compounded_to_the_longer(rule):
    daily = dated(noise(0, 1, 2_000), start="2015-01-14")
    coarse = (1 + daily).resample(rule).prod() - 1
    found = lw.compare({"daily": daily.tz_localize("Asia/Tokyo"), "coarse": coarse})
    assert found.metrics["best_gap"] == pytest.approx(0, abs=1e-9)
    assert found.metrics["spa_p_value"] == pytest.approx(found.metrics["naive_p_value"], rel=0.3)
    assert found.table["volatility"].iloc[0] == pytest.approx(found.table["volatility"].iloc[1])


def test_a_weekend_that_one_series_lacks_joins_the_others_monday():
    prices = (1 + dated(noise(0, 1, 700), "D")).cumprod()
    weekdays = prices[prices.index.day_of_week < 5]
    found = lw.compare({"coin": prices.pct_change(), "fund": weekdays.pct_change()})
    for key in ("sharpe", "cagr", "total_return"):
        assert found.table.at["coin", key] == pytest.approx(found.table.at["fund", key])


def test_runs_that_cannot_be_compared_say_why():
    early, late = dated(noise(0)), dated(noise(1), start="2021-01-01")
    assert "share too few bars" in lw.compare({"a": early, "b": late}).verdict
    found = lw.compare({"a": early, "b": early / 2, "c": dated([0.1] * 59 + [-1.0])})
    assert "on the 500 bars" in found.verdict
    assert "c is left out. Ruined on" in found.verdict
    assert lw.compare({"a": early}).verdict == lw.tearsheet(early).verdict


@pytest.mark.parametrize("months", [6, 60])
@pytest.mark.parametrize(("own", "other"), [("ME", "BME"), ("BME", "ME")])
def test_calendar_and_business_month_ends_are_one_bar(months, own, other):
    values = 4 * noise(0, bars=months)
    page = lw.tearsheet(dated(values, own), dated(values, other))
    assert (figures(page)["Beta"], figures(page)["Alpha"]) == ("1.00", "0.0%")
    assert figures(page)["Total return"] == f"{np.prod(1 + values) - 1:.1%}"


@pytest.mark.parametrize("lacking", [0, 1])
@pytest.mark.parametrize("blank", [False, True])
def test_beta_is_compounded_across_a_bar_that_either_lacks(lacking, blank):
    prices = dated([100, 110, 99, 104, 98, 103])
    both = [prices.pct_change()] * 2
    both[lacking] = prices.drop(prices.index[2]).pct_change()
    if blank:
        both[lacking] = both[lacking].reindex(prices.index)
    assert figures(lw.tearsheet(*both))["Beta"] == "1.00"


@pytest.mark.parametrize("week", ["Sun Mon Tue Wed Thu Fri", "Mon Tue Wed Thu"])
def test_yearly_figures_follow_the_time_that_passed(week):
    every_day = pd.date_range("2015-01-01", "2021-01-01")
    times = every_day[every_day.strftime("%a").isin(week.split())]
    returns = pd.Series(1.1 ** ((times - times[0]).days / 365.25), times).pct_change()
    for given in (returns, returns.reindex(every_day)):
        assert figures(lw.tearsheet(given))["CAGR"] == "10.0%"


@pytest.mark.parametrize("where", ["python", "rates.csv", "RF"])
def test_a_rate_that_varies_holds_from_the_bar_after_its_date(command, where):
    returns = dated(noise(0, 1.0)).rename("fund")
    rates = pd.Series([0.01, 0.2], pd.to_datetime(["2014-12-01", "2016-01-04"]), name="RF")
    excess = returns - np.where(returns.index > "2016-01-04", 1.2, 1.01) ** (1 / 252) + 1
    expected = f"with a Sharpe ratio of {252**0.5 * excess.mean() / excess.std():.2f} to"
    if where == "python":
        said = lw.tearsheet(returns, -returns, risk_free=rates).verdict
    else:
        rates.to_csv("rates.csv")
        returns.to_frame().assign(RF=rates.asof(returns.index), IDX=-returns).to_csv("fund.csv")
        flags = ["--benchmark", "IDX", "--risk-free", where] + ["--column", "fund"] * (
            where != "RF"
        )
        said = command("report", "fund.csv", *flags).stdout
    assert expected in said


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        (dated([2.5]), "divide them by 100"),
        (dated([0.02], start="2015-06-01"), "begins on 2015-06-01"),
        (pd.Series([0.02]), "dates as its index"),
    ],
)
def test_rates_that_cannot_serve_are_refused(rates, message):
    with pytest.raises(lw.DataError, match=message):
        lw.tearsheet(dated(noise(0)), risk_free=rates)


@pytest.mark.parametrize("blank", [[2], [3, 4]])
def test_a_runs_beta_is_compounded_across_bars_on_which_its_book_has_no_price(blank):
    prices = dated([100, 110, 99, 104, 98, 103, 101, 108])
    frame = pd.DataFrame({"A": prices.drop(prices.index[blank]), "I": prices})
    held = lw.strategies.GivenWeights(pd.DataFrame({"A": [1.0]}, prices.index[:1]))
    plan = lw.Plan(held, execution=lw.Execution(delay=0, cost_bps=0))
    result = lw.backtest(plan, lw.Market.from_prices(frame, index="I"))
    assert result.metrics["beta"] == pytest.approx(1)
    assert (1 + result.record.index["I"]).prod() == pytest.approx(1.08)
