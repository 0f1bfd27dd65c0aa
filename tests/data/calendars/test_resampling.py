import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import long, ohlcv, prices, read

RULES = {"open": "first", "high": "max", "low": "min", "close": "last", "volume": "sum"}


def fields(market, column=0):
    names = {name: name for name in RULES} | {"close": "prices"}
    found = {name: getattr(market, field)[:, column] for name, field in names.items()}
    return pd.DataFrame(found, market.times).dropna(subset="close")


def assert_same(found, expected):
    assert found.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(found, expected[found.columns])


def trades(seed=0, count=3000):
    """Two sessions of half an hour. B trades a tenth as often as A, and some stamps repeat."""
    rng = np.random.default_rng(seed)
    moments = np.sort(rng.integers(0, 18_000, count) + 864_000 * rng.integers(0, 2, count))
    times = pd.Timestamp("2024-03-07 09:30", tz="America/New_York") + moments * pd.Timedelta("0.1s")
    rows = {
        "time": times,
        "asset": rng.choice(["A", "B"], count, p=[0.9, 0.1]),
        "price": 100 * np.exp(rng.normal(0, 1e-4, count).cumsum()),
        "size": rng.integers(1, 500, count),
    }
    return pd.DataFrame(rows)


@pytest.mark.parametrize("length", ["100ms", "1s", "7s", "5min", "1h", "4h"])
def test_ticks_make_the_bars_that_pandas_makes(length):
    rows = trades()
    if length == "7s":  # pandas counts on from the first midnight, and lagwise from each
        rows = rows[rows.time.dt.day == 7]
    market = lw.read_market(rows, resample=length)
    assert market.priced.any(axis=1).all()
    for column, name in enumerate(market.columns):
        own = rows[rows.asset == name].set_index("time").resample(length, label="right")
        expected = own.price.ohlc().assign(volume=own["size"].sum()).dropna()
        assert_same(fields(market, column), expected)


@pytest.mark.parametrize("length", ["1s", "1min"])
def test_a_bar_is_made_only_of_ticks_before_its_time(length):
    rows = trades(1)
    whole = lw.read_market(rows, resample=length)
    for row in (len(whole) // 3, len(whole) // 2):
        past = lw.read_market(rows[rows.time < whole.times[row]], resample=length)
        assert past.times.equals(whole.times[: row + 1])
        np.testing.assert_array_equal(past.values, whole.values[: row + 1])


def test_quotes_give_the_midpoint_and_the_last_spread():
    rows = trades()
    quotes = rows[["time", "asset"]].assign(bid=rows.price, ask=rows.price + rows["size"] / 1e4)
    market = lw.read_market(quotes, resample="1min")
    last = quotes[quotes.asset == "A"].resample("1min", on="time").last().dropna()
    middle = (last.bid + last.ask) / 2
    np.testing.assert_allclose(market.prices[:, 0], middle)
    np.testing.assert_allclose(market.spread[:, 0], (last.ask - last.bid) / middle)


def test_ticks_with_repeated_stamps_and_the_columns_of_bars(tmp_path):
    rows = trades().query("asset == 'A'").set_index("time").tz_localize(None)
    columns = dict.fromkeys(("Open", "High", "Low", "Close"), rows.price) | {"Volume": rows["size"]}
    text = pd.DataFrame(columns).to_csv()
    with pytest.raises(lw.DataError, match=r"ticks.*resample="):
        read(tmp_path, text)
    for period, rule in (("5min", "5min"), ("daily", "D"), ("weekly", "W")):
        market, expected = read(tmp_path, text, resample=period), rows.resample(rule)
        np.testing.assert_allclose(market.prices[:, 0], expected.price.last().dropna())
        assert market.volume.sum() == rows["size"].sum()


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("length", ["1min", "5min", "1h"])
def test_longer_bars_have_the_time_of_their_end(length, side):
    days = pd.bdate_range("2024-03-07", periods=3)
    times = [day + pd.Timedelta(minutes=570 + m) for day in days for m in range(390)]
    bars = ohlcv(len(times)).drop(columns="Adj Close").set_axis(times).rename(columns=str.lower)
    expected = bars.resample(length, label="right").agg(RULES).dropna()
    market = lw.read_market(bars.shift(int(side == "end"), "min"), resample=length)
    assert_same(fields(market), expected)


def test_a_stamps_own_offset_gives_its_day(tmp_path):
    text = "time,A\n" + "".join(
        f"2024-03-0{day}T{17 + hour}:00:00-05:00,{first + hour}\n"
        for day, first in ((7, 100), (8, 110))
        for hour in range(4)
    )
    market = read(tmp_path, text, resample="daily")
    assert market.times.strftime("%F").tolist() == ["2024-03-07", "2024-03-08"]
    assert market.prices[:, 0].tolist() == [103, 113]
    assert read(tmp_path, text, start="2024-03-08").prices[:, 0].tolist() == [110, 111, 112, 113]


@pytest.mark.parametrize("zones", [["America/Chicago"], ["Australia/Sydney", "America/Phoenix"]])
def test_offsets_may_change_and_differ(tmp_path, zones):
    hours = prices(["A"], 24 * 40, start="2024-10-01", freq="h").tz_localize("UTC")
    if len(zones) > 1:
        hours = hours[hours.index.hour % 6 == 0]
    zoned = [hours.tz_convert(zone).set_axis([zone], axis=1) for zone in zones]
    market = read(tmp_path, pd.concat(map(long, zoned)).to_csv(index=False), resample="daily")
    for column, frame in enumerate(zoned):
        found = pd.Series(market.prices[:, column], market.times).dropna()
        assert_same(found.to_frame(zones[column]), frame.resample("D").last().tz_localize(None))


def test_long_intervals_follow_the_local_clock_over_summer_time():
    hours = prices(["A"], 96, start="2024-11-02", freq="h").tz_localize("UTC")
    market = lw.read_market(hours, timezone="America/New_York", resample="4h")
    assert set(market.times.hour) == {0, 4, 8, 12, 16, 20}
    last_hours = market.times[:-1] - pd.Timedelta("1h")
    np.testing.assert_array_equal(market.prices[:-1], hours.loc[last_hours])


def test_the_bar_that_ends_at_midnight_is_the_last_of_its_day():
    starts = prices(["A"], 72, start="2024-03-04", freq="h")
    for frame in (starts, starts.shift(1, "h")):
        np.testing.assert_array_equal(
            lw.read_market(frame, resample="daily").prices, starts[23::24]
        )
    day = lw.read_market(starts, resample="2h", start="2024-03-05", end="2024-03-05")
    np.testing.assert_array_equal(day.prices, starts[25:48:2])


def test_a_period_may_be_spread_over_files(tmp_path):
    hours = prices(["BTC"], 24 * 60, start="2024-01-01", freq="h").tz_localize("UTC")
    for month in ("2024-01", "2024-02"):
        hours.loc[month].to_csv(tmp_path / f"{month}.csv")
    market = lw.read_market(tmp_path, timezone="Asia/Tokyo", resample="daily")
    np.testing.assert_array_equal(
        market.prices, hours.tz_convert("Asia/Tokyo").resample("D").last()
    )


def test_a_split_within_a_week_leaves_its_fields_in_one_unit():
    adjusted = ohlcv(20).assign(**{"Adj Close": lambda bars: bars.Close})
    raw = adjusted.astype(float)
    raw.iloc[:7, :4] *= 2
    raw.iloc[:7, 5] /= 2
    found, expected = (fields(lw.read_market(b, resample="weekly")) for b in (raw, adjusted))
    assert_same(found[1:], expected[1:])


@pytest.mark.parametrize("options", [{}, {"resample": "weekly"}, {"resample": "monthly"}])
def test_a_bad_row_before_the_start_blocks_nothing(options):
    clean = prices(["Oil", "Gas"], 120, start="2020-03-02")
    frame = clean.copy()
    frame.loc["2020-04-29", "Oil"] = -37.63
    found, expected = (lw.read_market(f, start="2020-05", **options) for f in (frame, clean))
    np.testing.assert_array_equal(found.values, expected.values)
    with pytest.raises(lw.DataError, match=r"-37\.63"):
        lw.read_market(frame, start="2020-04", **options)


def test_weeks_go_into_the_month_in_which_they_close():
    fridays = prices(["A"], 30, start="2024-01-05", freq="W-FRI")
    expected = fridays.resample("ME").last()
    sundays, mondays = fridays.shift(-5, "D"), fridays.shift(-4, "D")
    with pytest.raises(lw.DataError, match="stamped="):
        lw.read_market(sundays, resample="monthly")
    for weeks, stamped in ((sundays, "start"), (mondays, None), (fridays, None)):
        market = lw.read_market(weeks, resample="monthly", stamped=stamped)
        np.testing.assert_array_equal(market.prices, expected)


@pytest.mark.parametrize("side", ["start", "end"])
def test_hours_keep_the_bars_within_them(side):
    starts = prices(["A"], 288 * 3, start="2024-03-04", freq="5min")
    frame = starts.shift(5 * (side == "end"), "min")
    session = starts.between_time("09:30", "15:55")
    np.testing.assert_array_equal(lw.read_market(frame, hours="09:30-16:00").prices, session)
    daily = lw.read_market(frame, hours="09:30-16:00", resample="daily")
    np.testing.assert_array_equal(daily.prices, session.at_time("15:55"))
    with pytest.raises(lw.OptionError, match="not intraday"):
        lw.read_market(prices(), hours="09:30-16:00")


def test_bars_with_holes_make_the_bars_that_pandas_makes():
    bars = ohlcv(200).drop(columns="Adj Close").rename(columns=str.lower).astype(float)
    holed = bars.sample(frac=0.3, random_state=0).sort_index()
    rows = pd.concat({"A": bars, "B": holed}, names=["asset"]).reset_index()
    market = lw.read_market(rows, resample="weekly")
    expected = holed.resample("W").agg(RULES).dropna()
    np.testing.assert_allclose(fields(market, 1), expected)
    assert np.isnan(market.volume[~market.priced]).all()


def test_days_are_not_given_in_hours():
    assert len(lw.read_market(prices(), resample="24h")) == 40
    with pytest.raises(lw.OptionError, match="weekly"):
        lw.read_market(prices(), resample="48h")
