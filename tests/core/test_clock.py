import numpy as np
import pandas as pd
import pytest

from lagwise.core.clock import (
    Hours,
    Moments,
    Pace,
    bars_per_year,
    is_intraday,
    period_numbers,
    stamp,
)
from lagwise.kernels.units import CLOSED, MISSING, PRICED, STALE, UNLISTED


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


def test_holidays_leave_a_calendar_regular():
    days = pd.bdate_range("2020-01-06", periods=40).delete([2, 9, 10])
    assert bars_per_year(days) == bars_per_year(days[:3]) == 252


DAYS = pd.date_range("2010-01-03", "2019-12-31")
IRREGULAR = {
    "six days": DAYS[DAYS.day_of_week != 5],
    "three days": DAYS[DAYS.day_of_week.isin([0, 2, 4])],
    "five days, then seven": DAYS[(DAYS.day_of_week < 5) | (DAYS.year > 2012)],
    "weeks, then days": DAYS[
        (DAYS.day_of_week == 4) | ((DAYS.year > 2013) & (DAYS.day_of_week < 5))
    ],
    "days, then months": DAYS[((DAYS.year < 2013) & (DAYS.day_of_week < 5)) | DAYS.is_month_end],
}


@pytest.mark.parametrize("name", IRREGULAR)
def test_other_calendars_count_the_time_that_passed(name):
    times = IRREGULAR[name]
    years = (times[-1] - times[0]).days / 365.25
    assert (len(times) - 1) / bars_per_year(times) == pytest.approx(years)


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("six days", 313, 313),
        ("three days", 151, 151),
        ("five days, then seven", 252, 365),
        ("weeks, then days", 52, 252),
        ("days, then months", 252, 12),
    ],
)
def test_the_pace_follows_the_calendar(name, first, last):
    times = IRREGULAR[name]
    paces = Pace.of(times).advance(Moments.of(times))
    assert paces[100] == pytest.approx(first, rel=0.01)
    assert paces[-1] == pytest.approx(last, rel=0.01)
    stepped = Pace.of(times)
    assert [stepped.advance(Moments.at(time))[0] for time in times] == paces.tolist()


def test_holidays_and_a_week_of_closure_never_move_the_pace():
    from pandas.tseries.holiday import USFederalHolidayCalendar

    days = pd.bdate_range("1995", "2025").difference(USFederalHolidayCalendar().holidays())
    days = days.difference(pd.date_range("2001-09-11", "2001-09-14"))
    assert set(Pace.of(days).advance(Moments.of(days))) == {252}
    minutes = sessions("5min", "09:31", "16:00")
    assert set(Pace.of(minutes).advance(Moments.of(minutes))) == {252 * 78}


def status_of(times, priced, max_gap="90D"):
    priced = np.column_stack([np.ones(len(times), bool), priced])
    status = Hours(max_gap).advance(Moments.of(times), priced)
    hours = Hours(max_gap)
    stepped = [
        hours.advance(Moments.at(t), row[None]) for t, row in zip(times, priced, strict=True)
    ]
    np.testing.assert_array_equal(np.vstack(stepped), status)
    return status[:, 1]


def test_weekends_and_holidays_beside_a_coin_are_closures():
    times = pd.date_range("2020-01-06", periods=60)
    trading = (times.day_of_week < 5) & (times != "2020-01-20")
    assert status_of(times, trading).tolist() == np.where(trading, PRICED, CLOSED).tolist()


def test_nights_and_lunch_are_closures_once_seen():
    times = pd.date_range("2020-01-06 09:00", periods=12 * 24 * 9, freq="5min")
    minutes = 60 * times.hour + times.minute
    trading = (minutes >= 540) & (minutes < 900) & ((minutes <= 690) | (minutes >= 750))
    trading &= times.day_of_week < 5
    status = status_of(times, trading)
    assert status[300:].tolist() == np.where(trading, PRICED, CLOSED)[300:].tolist()
    assert UNLISTED not in status


def test_a_halt_is_a_gap_then_stale_then_a_delisting():
    times = pd.bdate_range("2020-01-06", periods=120)
    status = status_of(times, np.arange(120) < 30)
    assert status[30:].tolist() == [MISSING] * 10 + [STALE] * 55 + [UNLISTED] * 25
    assert (
        status_of(times, np.arange(120) < 30, 3)[30:35].tolist() == [MISSING] * 3 + [UNLISTED] * 2
    )


@pytest.mark.parametrize("freq", ["min", "h", "D"])
def test_prices_missing_at_random_are_seldom_taken_for_closures(freq):
    times = pd.date_range("2020-01-06", periods=5_000, freq=freq)
    priced = np.random.default_rng(0).random((5_000, 20)) > 0.05
    status = Hours("90D").advance(Moments.of(times), priced)
    assert (status == CLOSED).any(axis=1).mean() < 0.02


def test_a_week_runs_across_the_new_year_and_a_month_does_not():
    wall = Moments.of(pd.DatetimeIndex(["2019-12-29", "2019-12-31", "2020-01-02"])).wall
    assert np.diff(period_numbers(wall, "weekly")).tolist() == [1, 0]
    assert np.diff(period_numbers(wall, "monthly")).tolist() == [0, 1]


def test_a_stamp_shows_the_time_only_if_there_is_one():
    assert stamp(pd.Timestamp("2020-01-06")) == "2020-01-06"
    assert stamp(pd.Timestamp("2020-01-06 09:30")) == "2020-01-06 09:30"


@pytest.mark.parametrize("weeks", [8, 26, 52])
def test_a_stretch_of_weekly_rows_makes_a_daily_calendar_irregular(weeks):
    days = pd.bdate_range("2010-01-04", periods=3000)
    days = days[np.random.default_rng(0).random(len(days)) > 0.035]
    times = days[: 5 * weeks : 5].append(days[5 * weeks :])
    assert bars_per_year(days) == 252
    years = (times[-1] - times[0]).days / 365.25
    assert bars_per_year(times) == pytest.approx((len(times) - 1) / years)


@pytest.mark.parametrize(("freq", "absent"), [("5min", 0.9), ("min", 0.97), ("min", 0.3)])
@pytest.mark.parametrize("seed", range(4))
def test_a_thinly_traded_asset_is_seldom_taken_to_be_closed(freq, absent, seed):
    times = sessions(freq, "09:30", "15:59")[:3_000]
    priced = np.random.default_rng(seed).random(len(times)) > absent
    priced[times.indexer_at_time("09:30")[:2]] = False
    assert (status_of(times, priced) == CLOSED).mean() < 0.08
