import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import assert_holds, long, ohlcv, prices, read

WIDE = prices(["Tokyo", "London", "York"], 80, start="2023-02-01")
ZONES = {"Tokyo": "Asia/Tokyo", "London": "Europe/London", "York": "America/New_York"}


def sessions(days=4):
    """Half-hourly bars with a lunch break."""
    frame = prices(["A", "B"], 48 * days, start="2023-03-09", freq="30min")
    return frame[frame.index.hour.isin([9, 10, 13, 14]) & (frame.index.day_of_week < 5)]


def test_a_missing_weekday_is_fine(tmp_path):
    assert len(read(tmp_path, "date,A\n2024-01-08,1\n2024-01-09,2\n2024-01-11,3\n")) == 3


@pytest.mark.parametrize("hour", [0, 16])
def test_daily_bars_of_several_zones_join_on_their_local_day(tmp_path, hour):
    stamped = WIDE.set_axis(WIDE.index + pd.Timedelta(hours=hour))
    zoned = [stamped[[name]].tz_localize(zone) for name, zone in ZONES.items()]
    for frame in zoned:
        frame.to_csv(tmp_path / f"{frame.columns[0]}.csv")
    assert_holds(lw.read_market(tmp_path), WIDE)
    rows = pd.concat(map(long, zoned))
    assert_holds(read(tmp_path, rows.to_csv(index=False)), WIDE)
    assert_holds(lw.read_market(rows), WIDE)


def test_closes_of_several_zones_in_utc_share_a_row():
    stamped = WIDE.set_axis(WIDE.index + pd.Timedelta(hours=15))
    parts = [stamped[name].tz_localize(zone).tz_convert("UTC") for name, zone in ZONES.items()]
    assert_holds(lw.Market.from_prices(pd.concat(parts, axis=1, sort=True)), WIDE)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Europe/London"])
def test_local_midnights_in_utc_need_their_zone(tmp_path, zone):
    text = WIDE.tz_localize(zone).tz_convert("UTC").to_csv()
    with pytest.raises(lw.DataError, match="timezone="):
        read(tmp_path, text)
    assert_holds(read(tmp_path, text, timezone=zone), WIDE)


def test_intraday_bars_join_on_the_instant(tmp_path):
    frame = prices(["A", "B"], 100, start="2023-11-03", freq="h").tz_localize("UTC")
    frame.A.tz_convert("America/New_York").to_csv(tmp_path / "A.csv")  # the clocks go back
    frame.B.tz_convert("Asia/Tokyo").to_csv(tmp_path / "B.csv")
    assert_holds(lw.read_market(tmp_path), frame)
    frame.A.tz_convert("America/New_York").tz_localize(None).to_csv(tmp_path / "A.csv")
    with pytest.raises(lw.DataError, match="timezone="):
        lw.read_market(tmp_path)
    assert_holds(lw.read_market(tmp_path, timezone="America/New_York"), frame)


def test_sessions_need_not_overlap(tmp_path):
    frame = sessions()
    parts = [frame.A.tz_localize("Asia/Tokyo"), frame.B.tz_localize("America/New_York")]
    for part in parts:
        part.to_csv(tmp_path / f"{part.name}.csv")
    both = pd.concat([part.tz_convert("UTC") for part in parts], axis=1, sort=True)
    assert_holds(lw.read_market(tmp_path), both)


def test_weeks_dated_by_their_mondays_do_not_meet_an_index_on_those_mondays(tmp_path):
    weekly = WIDE.resample("W-MON", closed="left", label="left").last()
    WIDE.York.rename("SPX").to_csv(path := tmp_path / "SPX.csv")
    with pytest.raises(lw.DataError, match='resample="weekly"'):
        lw.read_market(weekly, index=path)
    market = lw.read_market(weekly, index=path, resample="weekly")
    np.testing.assert_array_equal(market.index_returns, market.returns.York)


def test_sparse_ticks_are_not_taken_for_days():
    times = pd.date_range("2024-01-01", periods=2000, freq="20min")
    rows = pd.DataFrame({"date": times, "asset": [f"S{n % 200}" for n in range(2000)], "close": 1})
    assert len(lw.read_market(rows)) == 2000


def test_times_in_a_column_of_their_own(tmp_path):
    frame = sessions()
    apart = frame.assign(Time=frame.index.strftime("%H:%M")).set_axis(frame.index.normalize())
    assert_holds(read(tmp_path, apart.to_csv()), frame)


@pytest.mark.parametrize(("period", "rule", "year"), [("weekly", "W", 52), ("monthly", "ME", 12)])
def test_resampling_agrees_with_pandas(period, rule, year):
    frame = prices(bars=300).mask(prices(bars=300, seed=1).diff() > 20)
    market = lw.read_market(frame, resample=period)
    np.testing.assert_array_equal(market.prices, frame.resample(rule).last())
    assert market.times.tolist() == frame.index.to_series().resample(rule).last().tolist()
    assert market.periods_per_year == year
    daily = lw.Market.from_prices(frame).returns
    compounded = lw.read_market(daily, kind="returns", resample=period)
    np.testing.assert_allclose(compounded.values[1:], market.values[1:], atol=1e-14)


def test_resampling_sums_volume():
    bars = ohlcv()
    weekly = lw.read_market(bars, resample="weekly").volume[:, 0]
    np.testing.assert_array_equal(weekly, bars.Volume.resample("W").sum())


@pytest.mark.parametrize(
    "other", [WIDE.York.resample("W-FRI").last(), sessions(60).A.rename("York")]
)
def test_files_of_unlike_bars_need_resampling(tmp_path, other):
    WIDE.Tokyo.to_csv(tmp_path / "a.csv")
    other.to_csv(tmp_path / "b.csv")
    with pytest.raises(lw.DataError, match="resample="):
        lw.read_market(tmp_path)
    market = lw.read_market(tmp_path, resample="weekly")
    found = market.prices[:, 1]
    np.testing.assert_array_equal(found[~np.isnan(found)], other.resample("W").last())


def test_overnight_bars_are_hidden_but_earned():
    frame = sessions(6)
    market = lw.read_market(frame, overnight=False)
    assert market.times[market.hidden].strftime("%a %H:%M").tolist() == [
        f"{day} 09:00" for day in ("Thu", "Fri", "Mon", "Tue")
    ]
    np.testing.assert_array_equal(market.values, lw.read_market(frame).values)
    across_midnight = frame.tz_localize("Australia/Sydney").tz_convert("UTC")
    np.testing.assert_array_equal(
        lw.read_market(across_midnight, overnight=False).hidden, market.hidden
    )
    with pytest.raises(lw.OptionError, match="not intraday"):
        lw.read_market(WIDE, overnight=False)


def test_start_keeps_its_return_and_end_counts_whole():
    market = lw.read_market(WIDE, start="2023-03-01", end="2023-03-31")
    np.testing.assert_array_equal(market.returns, WIDE.pct_change().loc["2023-03"])
    assert lw.read_market(sessions(), end="2023-03-09").times[-1].hour == 14
    with pytest.raises(lw.OptionError, match="runs from 2023-02-01"):
        lw.read_market(WIDE, start="2030")


def test_the_index_in_its_own_file(tmp_path):
    bars = ohlcv(120)
    bars.tz_localize("America/New_York").to_csv(path := tmp_path / "SPX.csv")
    frame = WIDE.drop(index="2023-02-15")
    expected = bars["Adj Close"].loc[frame.index].pct_change()[1:]
    market = lw.read_market(frame, index=path)
    assert (market.index, market.assets) == ("SPX", tuple(WIDE))
    np.testing.assert_allclose(market.index_returns[1:], expected)
    returns = {"kind": "returns", "index": path}
    with pytest.raises(lw.DataError, match='index_kind="prices"'):
        lw.read_market(frame.pct_change(), **returns)
    mixed = lw.read_market(frame.pct_change(), **returns, index_kind="prices")
    np.testing.assert_allclose(mixed.index_returns[1:], expected)
    weekly = lw.read_market(frame.drop(index="2023-02-17"), index=path, resample="weekly")
    assert weekly.priced.all()
    with pytest.raises(lw.OptionError, match='Did you mean "Tokyo"'):
        lw.read_market(frame, index="tokyo")
