"""Bars join by when their close was known."""

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import long, prices, read

ENDS = [("ME", "BME"), ("W-SUN", "W-FRI"), ("W-SAT", "W-FRI"), ("QE", "BQE"), ("YE", "BYE")]
STARTS = [("MS", "BME"), ("BMS", "ME"), ("QS", "QE"), ("W-MON", "W-FRI")]


def walk(times, name="A", seed=0):
    steps = np.random.default_rng(seed).normal(0, 0.01, len(times))
    return pd.Series(100 * np.exp(steps.cumsum()), times.rename("Date"), name=name)


def folder(path, **series):
    for name, one in series.items():
        one.rename(name).to_csv(path / f"{name}.csv")
    return path


def assert_in_step(market, bars=None):
    """The columns hold one series, so any two that are priced together must agree."""
    assert market.priced.all()
    assert bars in (None, len(market))
    np.testing.assert_allclose(market.values[1:, 0], market.values[1:, 1])


def sessions(days=6, every="5min"):
    """Stamped by their start."""
    times = pd.date_range("2024-03-04", periods=days * 1440, freq="min")
    fine = walk(times[times.day_of_week < 5]).between_time("09:30", "15:59")
    return fine.resample(every).last().dropna()


@pytest.mark.parametrize("bars", [6, 60])
@pytest.mark.parametrize("way", ["series", "file", "folder", "table"])
@pytest.mark.parametrize("rules", [*ENDS, *STARTS, ("BME", "ME"), ("ME", "MS")])
def test_one_period_is_one_bar_however_it_is_dated(tmp_path, rules, way, bars):
    values = np.random.default_rng(1).normal(0.005, 0.03, bars)
    own, other = (
        pd.Series(values, pd.date_range("2018-01-01", periods=bars, freq=rule), name=name)
        for rule, name in zip(rules, "AB", strict=True)
    )
    if way == "series":
        market = lw.Market.from_returns(own.to_frame(), index=other)
    elif way == "file":
        index = folder(tmp_path, B=other) / "B.csv"
        market = lw.read_market(own.to_frame(), kind="returns", index=index)
    elif way == "folder":
        market = lw.read_market(folder(tmp_path, A=own, B=other), kind="returns")
    else:
        market = lw.Market.from_returns(pd.concat([own, other], axis=1, sort=True))
    np.testing.assert_array_equal(market.values, np.column_stack([values, values]))
    assert way in ("folder", "table") or market.times.tolist() == own.index.tolist()


@pytest.mark.parametrize("related", [True, False])
@pytest.mark.parametrize("days", [-7, -6, 0, -2])  # the Sunday before, Monday, Sunday, Friday
def test_weeks_join_days_on_the_week_that_they_cover(tmp_path, days, related):
    times = pd.bdate_range("2021-01-04", periods=300)
    daily = walk(times)
    # Unrelated series are matched by the weeks that they cover, related ones by their moves.
    weekly = (daily[20:-35] if related else walk(times, seed=5)).resample("W").last()
    path = folder(tmp_path, A=daily, B=weekly.shift(days, "D"))
    with pytest.raises(lw.DataError, match='resample="weekly"'):
        lw.read_market(path)
    market = lw.read_market(path, resample="weekly")
    found = pd.Series(market.prices[:, 1], market.times).dropna()
    np.testing.assert_allclose(found, weekly)
    assert found.index.to_period("W").equals(weekly.index.to_period("W"))


def test_sundays_that_show_nothing_start_their_week_unless_told(tmp_path):
    weekly = walk(pd.date_range("2021-02-07", periods=8, freq="W"), seed=3)
    path = folder(tmp_path, A=walk(pd.bdate_range("2021-01-04", periods=90)), B=weekly)
    for stamped, first in ((None, "2021-02-12"), ("end", "2021-02-07")):
        market = lw.read_market(path, resample="weekly", stamped=stamped)
        assert market.times[market.priced[:, 1]][0] == pd.Timestamp(first)


def test_sundays_that_show_nothing_are_read_like_the_other_sundays(tmp_path):
    daily = walk(pd.bdate_range("2021-01-04", periods=300))
    weeks, unrelated = daily.resample("W").last(), walk(daily.index, seed=9).resample("W").last()
    market = lw.read_market(
        folder(tmp_path, A=daily, B=weeks, C=unrelated[5:-5]), resample="weekly"
    )
    np.testing.assert_allclose(market.prices[5:-5, 2], unrelated[5:-5])


def test_longer_bars_dated_by_their_start_do_not_hide_in_a_table_of_days():
    daily = walk(pd.bdate_range("2021-01-04", periods=400))
    for period, rule in (("monthly", "MS"), ("weekly", "W")):
        longer = daily.resample(rule, label="left").last().rename("B")
        table = pd.concat([daily, longer], axis=1, sort=True)
        with pytest.raises(lw.DataError, match=f'resample="{period}"'):
            lw.read_market(table)
        assert_in_step(lw.read_market(table, resample=period), len(longer))
    fridays = pd.concat([daily, daily[4::5].rename("B")], axis=1)
    assert len(lw.read_market(fridays)) == len(daily)


def test_weeks_that_end_on_other_days_are_refused(tmp_path):
    daily = walk(pd.bdate_range("2021-01-04", periods=100))
    for other in (daily, daily[4::5]):
        with pytest.raises(lw.DataError, match="end on other days"):
            lw.read_market(folder(tmp_path, A=daily[2::5], B=other), resample="weekly")
    assert_in_step(lw.read_market(folder(tmp_path, A=daily[2::5], B=daily[2::5])), 20)


@pytest.mark.parametrize("layout", ["folder", "long"])
@pytest.mark.parametrize(
    ("zone", "hours"), [("America/New_York", 6), ("America/Chicago", 7), ("Europe/Berlin", 1)]
)
def test_a_bar_stamped_by_the_evening_open_is_the_next_days(tmp_path, zone, hours, layout):
    funds = walk(pd.bdate_range("2020-01-06", periods=80), "ETF")
    futures = funds.shift(-hours, "h").tz_localize(zone).rename("ES")
    if layout == "folder":
        market = lw.read_market(folder(tmp_path, ES=futures, ETF=funds))
    else:
        closes = funds.shift(16, "h").tz_localize("America/New_York")
        rows = pd.concat([long(one.to_frame()) for one in (futures, closes)])
        market = read(tmp_path, rows.to_csv(index=False))
    assert_in_step(market)
    assert market.times.tolist() == funds.index.tolist()


@pytest.mark.parametrize(("zone", "close"), [("Asia/Jerusalem", 17.5), ("Asia/Riyadh", 15)])
def test_a_market_that_trades_from_sunday_keeps_its_days(tmp_path, zone, close):
    days = pd.bdate_range("2020-01-06", periods=40) - pd.Timedelta(days=1)
    closes = walk(days + pd.Timedelta(hours=close))
    for text in (closes.to_csv(), closes.tz_localize(zone).to_csv()):
        assert read(tmp_path, text).times.tolist() == days.tolist()


@pytest.mark.parametrize("hours", ["sessions", "all day", "any"])
@pytest.mark.parametrize("side", ["start", "end"])
def test_intraday_bars_of_two_lengths_join_by_their_ends(tmp_path, side, hours):
    first = "2024-03-04 00:00" if hours == "all day" else "2024-03-04 07:15"
    five = (
        sessions() if hours == "sessions" else walk(pd.date_range(first, periods=576, freq="5min"))
    )
    fifteen = five.resample("15min").last().dropna()
    ends = fifteen.shift(15, "min")
    files = {"A": five, "B": fifteen} if side == "start" else {"A": five.shift(5, "min"), "B": ends}
    with pytest.raises(lw.DataError, match=r'5min bars of A.csv .* resample="15min"'):
        lw.read_market(folder(tmp_path, **files))
    for source in (tmp_path, pd.concat(files, axis=1)):
        market = lw.read_market(source, resample="15min")
        assert_in_step(market)
        assert market.times.tolist() == ends.index.tolist()
        np.testing.assert_allclose(market.prices[:, 0], ends)


def test_two_lengths_that_show_no_side_need_the_option(tmp_path):
    five = walk(pd.date_range("2024-03-04 07:15", periods=300, freq="5min"))
    path = folder(tmp_path, A=five, B=five.resample("15min").last()[7:-9])
    with pytest.raises(lw.DataError, match='stamped="start"'):
        lw.read_market(path, resample="15min")
    assert_in_step(lw.read_market(path, resample="15min", stamped="start")[7:-9])


def test_one_length_stamped_by_start_and_by_end(tmp_path):
    starts = sessions()
    ends = starts.shift(5, "min")
    market = lw.read_market(folder(tmp_path, A=starts, B=ends))
    assert_in_step(market)
    assert market.times.tolist() == ends.index.tolist()
    assert_in_step(lw.Market.from_prices(starts.to_frame(), index=ends))


@pytest.mark.parametrize(
    ("other", "period", "advice"),
    [("15min", "5min", "15min"), ("2min", "5min", "10min"), ("D", "1h", "daily")],
)
def test_new_bars_must_hold_whole_old_ones(tmp_path, other, period, advice):
    path = folder(tmp_path, A=sessions(), B=sessions(every=other))
    with pytest.raises(lw.OptionError, match=f'resample="{advice}"'):
        lw.read_market(path, resample=period)
    assert_in_step(lw.read_market(path, resample=advice))


def test_a_thin_asset_has_no_longer_bars(tmp_path):
    minutes = sessions(every="min")
    thin = minutes.sample(frac=0.1, random_state=0).sort_index()
    assert len(lw.read_market(folder(tmp_path, A=minutes, B=thin))) == len(minutes)


@pytest.mark.parametrize("options", [{}, {"resample": "weekly"}])
def test_a_few_scattered_prices_are_not_taken_for_longer_bars(tmp_path, options):
    daily = walk(pd.bdate_range("2021-01-04", periods=300))
    thin = {f"T{n}": daily.sample(2 + n % 20, random_state=n).sort_index() for n in range(60)}
    path = folder(tmp_path, A=daily, weeks=daily[:11:5], **thin)
    table = pd.concat({"A": daily, **thin}, axis=1)
    for source in (path, table):
        assert len(lw.read_market(source, **options)) == (60 if options else 300)


def test_an_index_that_lacks_a_day_books_the_move_on_the_next():
    asset = pd.Series([100, 110, 99, 104, 98, 103.0], pd.bdate_range("2024-01-01", periods=6))
    market = lw.Market.from_prices(asset.to_frame("A"), index=asset.drop(asset.index[2]))
    expected = [np.nan, 0.1, np.nan, 104 / 110 - 1, 98 / 104 - 1, 103 / 98 - 1]
    np.testing.assert_allclose(market.index_returns, expected)


def test_an_index_of_returns_keeps_its_first(tmp_path):
    frame = prices(["A"])
    path = folder(tmp_path, B=frame.A.pct_change().dropna()) / "B.csv"
    assert_in_step(lw.read_market(frame, index=path, index_kind="returns"))


def test_a_day_that_comes_twice(tmp_path):
    text = "date,A\n" + "".join(f"2024-01-{d:02} 00:00,{d}\n" for d in range(1, 29))
    text += "2024-01-28 01:00,99\n"
    with pytest.raises(lw.DataError, match=r'2024-01-28.*repeats="last"'):
        read(tmp_path, text)
    assert read(tmp_path, text, repeats="first").prices[-1, 0] == 28
    assert read(tmp_path, text, repeats="last").prices[-1, 0] == 99
    assert len(read(tmp_path, text, end="2024-01-27")) == 27
