"""`lw.tearsheet` and `lw.compare`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagwise as lw
from tests.reports import samples
from tests.reports.samples import table, trace


def dated(values, freq="B"):
    return pd.Series(values, pd.date_range("2020-01-31", periods=len(values), freq=freq))


def figures(page):
    return {row[0]: row[1] for row in table(page, "metrics")}


def test_the_first_loss_counts_and_an_open_drawdown_is_marked():
    page = lw.tearsheet(dated([-0.1, -0.1, 0.05]))
    assert figures(page)["Maximum drawdown"] == "-19.0%"
    ((_, depth, _, _, recovered, bars),) = table(page, "drawdowns")
    assert (depth, recovered, bars) == ("-19.0%", "still open", "3")


def test_only_the_open_drawdown_is_stressed():
    page = lw.tearsheet(dated([-0.2, 0.5, -0.1, 0.01]))
    assert [row[4] for row in table(page, "drawdowns")] == ["2020-02-03", "still open"]
    assert page.sections[1].blocks[1].marked == 1


def test_an_open_drawdown_too_shallow_for_the_table_is_still_told():
    recovered = [-0.1, 0.2] * 5
    assert "It ends 1.00% below its peak." in lw.tearsheet(dated([*recovered, -0.01])).html
    assert "It ends at its peak." in lw.tearsheet(dated(recovered)).html


def test_years_follow_the_bars_and_the_risk_free_rate_is_yearly():
    assert figures(lw.tearsheet(dated([0.02, -0.01] * 12, "ME")))["Sharpe ratio"] == "1.13"
    daily = dated([0.01, -0.02, 0.03, -0.01])
    assert figures(lw.tearsheet(daily, risk_free=0.02))["Sharpe ratio"] == "1.73"
    assert figures(lw.tearsheet(daily, periods_per_year=4))["Annual return"] == "1.0%"


def test_a_series_claims_nothing_about_costs():
    page = samples.page("series")
    assert "cost" not in (page.verdict + " ".join(figures(page))).lower()


def test_a_benchmark_is_joined_by_date_and_drawn_only_where_it_exists():
    index = samples.returns()["SPY"]
    page = lw.tearsheet(2 * index, index.iloc[100:300].tz_localize("America/New_York"))
    assert figures(page)["Beta"] == "2.00"
    line = page.figures["equity"].data[0]
    assert list(line.x[[0, -1]]) == list(index.index[[99, 299]])
    assert line.y[0] == pytest.approx((1 + 2 * index.iloc[:100]).prod())  # they start together
    assert line.y[-1] / line.y[0] == pytest.approx((1 + index.iloc[100:300]).prod())
    assert "against" not in page.verdict  # growth over other years is no comparison
    assert "for SPY" in samples.page("series").verdict


def test_missing_bars_are_left_out_and_counted():
    page = lw.tearsheet(dated([np.nan, 0.01, np.nan, -0.02, 0.03]).rename("fund"))
    assert len(trace(page, "equity", "fund").y) == 4
    assert "left out: 1." in page.html


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.sampled_from([0.0, 0.01, -0.02, 1e-17, -1.0]), min_size=2, max_size=8),
    st.integers(1, 12),
    st.sampled_from(["min", "B", "YE"]),
)
def test_any_series_gives_a_page(values, repeats, freq):
    returns = dated(np.repeat(values, repeats), freq)
    assert lw.tearsheet(returns, returns[::-1].set_axis(returns.index)).html


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.01, 0.02],), "must be a pandas Series"),
        ((samples.returns(),), "13 columns"),
        ((dated([0.01]),), "two returns or more"),
        ((dated([0.01, np.inf, 0.02]),), "must be finite"),
        ((dated(np.linspace(100, 120, 60)),), "prices"),
        ((dated([0.01, 0.02]), "report.html"), "path="),
        ((dated([0.01, 0.02]), samples.returns()["SPY"].head(9)), "no value on any date"),
    ],
)
def test_bad_series_are_refused(arguments, message):
    with pytest.raises(lw.DataError, match=message):
        lw.tearsheet(*arguments)


def test_a_ruined_run_is_listed_last_whatever_its_sharpe_ratio():
    runs = {"ruined": dated([0.1] * 59 + [-1.0]), "dull": dated([0.01, -0.01] * 30)}
    (first, low, *_), (last, high, *_) = table(lw.compare(runs), "runs")
    assert (first, last) == ("dull", "ruined")
    assert float(low) < float(high)


@pytest.mark.parametrize("results", [{}, [1], {"a": 1}])
def test_only_results_by_name_are_compared(results):
    with pytest.raises(lw.DataError):
        lw.compare(results)
