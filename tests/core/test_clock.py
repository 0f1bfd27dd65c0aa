import pandas as pd
import pytest

from lagwise.core.clock import bars_per_year, is_intraday, period_of, stamp


def sessions(freq, opens, closes, start="2020-01-06"):
    times = pd.date_range(start, periods=40_000, freq=freq, tz="America/New_York")
    times = times[times.indexer_between_time(opens, closes)]
    return times[times.day_of_week < 5]


@pytest.mark.parametrize("start", ["2020-01-06", "2020-01-10 12:00", "2021-12-18"])
@pytest.mark.parametrize(
    ("freq", "periods"),
    [
        ("B", 252),
        ("D", 365),
        ("W", 52),
        ("2W", 26),
        ("ME", 12),
        ("QE", 4),
        ("6ME", 2),
        ("YE", 1),
        ("h", 8760),
        ("4h", 2190),
    ],
)
def test_regular_bars(start, freq, periods):
    assert bars_per_year(pd.date_range(start, periods=230, freq=freq)) == periods


@pytest.mark.parametrize("start", ["2020-01-06", "2020-03-06 14:00"])
@pytest.mark.parametrize(("freq", "a_day"), [("30min", 13), ("5min", 78)])
def test_closed_hours_do_not_count(start, freq, a_day):
    times = sessions(freq, "09:31", "16:00", start)
    assert bars_per_year(times) == 252 * a_day
    assert is_intraday(times)


def test_holidays_and_later_bars_change_nothing():
    days = pd.bdate_range("2020-01-06", periods=40).delete([2, 9, 10])
    assert bars_per_year(days) == bars_per_year(days[:3]) == 252
    assert bars_per_year(days.append(pd.date_range("2020-06", periods=900, freq="h"))) == 252


def test_a_week_runs_across_the_new_year_and_a_month_does_not():
    eve, after = pd.Timestamp("2019-12-31"), pd.Timestamp("2020-01-02")
    assert period_of(eve, "weekly") == period_of(after, "weekly")
    assert period_of(eve, "monthly") != period_of(after, "monthly")


def test_a_stamp_shows_the_time_only_if_there_is_one():
    assert stamp(pd.Timestamp("2020-01-06")) == "2020-01-06"
    assert stamp(pd.Timestamp("2020-01-06 09:30")) == "2020-01-06 09:30"
