"""Reading trades and quotes."""

import numpy as np
import pandas as pd
import pytest

from lagwise.core.errors import DataError, OptionError
from lagwise.data import ticks_read
from lagwise.data.options import DataOptions
from lagwise.data.ticks_peek import holds_ticks
from lagwise.data.ticks_read import read_ticks

MOMENT = pd.Timestamp("2024-03-05 14:30:01.123456789").value


@pytest.fixture
def trades():
    rng = np.random.default_rng(0)
    elapsed = np.sort(rng.integers(0, 2 * 86_400 * 10**9, 3000))
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2024-03-05", tz="America/New_York") + pd.to_timedelta(elapsed),
            "symbol": rng.choice(["AAA", "BBB"], 3000),
            "price": np.round(100 + rng.normal(0, 0.01, 3000).cumsum(), 2),
            "size": rng.integers(1, 500, 3000),
            "exchange": rng.choice(["N", "P", "D"], 3000),
        }
    )


def written(folder, text, name="X.csv"):
    (folder / name).write_text(text)
    return folder / name


def assert_same(one, other):
    assert one.names == other.names
    for name in one.names:
        assert one[name].columns.keys() == other[name].columns.keys()
        for field, array in one[name].columns.items():
            np.testing.assert_array_equal(array, other[name].columns[field])


def test_a_long_frame_keeps_every_tick(trades):
    ticks = read_ticks(trades)
    own = trades[trades.symbol == "BBB"]
    assert (ticks.names, len(ticks)) == (("AAA", "BBB"), 3000)
    assert ticks.stamps(ticks["BBB"].times).equals(pd.DatetimeIndex(own.time))
    assert ticks["BBB"].price.tolist() == own.price.tolist()
    assert ticks["BBB"].size.tolist() == own["size"].tolist()
    assert_same(read_ticks(ticks.to_frame()), ticks)


FORMS = ("parquet", "feather", "csv", "gzip", "european", "unix", "shuffled", "assets", "days")


@pytest.mark.parametrize("form", [*FORMS, "mapping"])
def test_every_form_reads_alike(trades, tmp_path, form):
    source = tmp_path
    if form == "parquet":
        trades.to_parquet(source := tmp_path / "t.parquet")
    elif form == "feather":
        trades.to_feather(source := tmp_path / "t.feather")
    elif form in ("csv", "gzip"):
        trades.to_csv(source := tmp_path / ("t.csv" if form == "csv" else "t.csv.gz"))
    elif form == "european":
        trades.to_csv(source := tmp_path / "t.csv", sep=";", decimal=",", index=False)
    elif form == "unix":
        trades.assign(time=trades.time.astype("int64")).to_parquet(source := tmp_path / "t.pq")
    elif form == "shuffled":
        source = trades.sample(frac=1, random_state=0)
    elif form == "mapping":
        source = {name: part.drop(columns="symbol") for name, part in trades.groupby("symbol")}
    elif form == "assets":
        for (name, day), part in trades.groupby(["symbol", trades.time.dt.date]):
            part.drop(columns="symbol").to_csv(tmp_path / f"{name}-{day}.csv", index=False)
    else:
        for day, part in trades.groupby(trades.time.dt.date):
            part.to_csv(tmp_path / f"trades_{day}.csv", index=False)
    assert_same(read_ticks(source), read_ticks(trades))
    assert form == "mapping" or holds_ticks(source, DataOptions())


@pytest.mark.parametrize(
    ("header", "stamp", "digits"),
    [
        ("time", "2024-03-05 14:30:01.123456789", 9),
        ("time", "2024-03-05T14:30:01.123456789Z", 9),
        ("time", "2024-03-05 09:30:01.123456789-05:00", 9),
        ("Gmt time", "2024.03.05 14:30:01.123", 3),
        ("timestamp", "1709649001123456789", 9),
        ("timestamp", "1709649001123456", 6),
        ("time", "1709649001123", 3),
        ("timestamp", "1709649001.123456789", 9),
        ("DATE,TIME_M", "20240305,14:30:01.123456789", 9),
    ],
)
def test_times_are_exact(tmp_path, header, stamp, digits):
    ticks = read_ticks(written(tmp_path, f"{header},price\n" + f"{stamp},10.5\n" * 5))
    assert ticks["X"].times.tolist() == [MOMENT - MOMENT % 10 ** (9 - digits)] * 5


def test_quotes_give_midpoints_without_the_faulty_ones(tmp_path):
    quotes = ["10,12", "11,", "13,12", "0,12", "12,14"]
    rows = "".join(f"2024-03-05 10:00:0{n}.5,{quote}\n" for n, quote in enumerate(quotes))
    ticks = read_ticks(written(tmp_path, "time,Bid Price,Ask Price\n" + rows))
    assert ticks["X"].price.tolist() == [11, 11.5, 13]
    assert ticks["X"].ask.tolist() == [12, 12, 14]
    assert "Ticks with the bid above the ask, left out: 1." in ticks.notes


def test_newest_first_keeps_the_order_of_equal_stamps():
    times = pd.to_datetime(["2024-03-05 10:00:09", *["2024-03-05 10:00:01"] * 2])
    assert read_ticks(pd.Series([3.0, 2, 1], times, name="A"))["A"].price.tolist() == [1, 2, 3]


def test_a_wide_frame_has_a_series_per_column(trades):
    ticks = read_ticks(trades.pivot(index="time", columns="symbol", values="price"))
    assert_same(ticks, read_ticks(trades.drop(columns="size")))


def test_venues_are_kept_skipped_or_split(trades):
    lit = read_ticks(trades[trades.exchange != "D"])
    assert_same(read_ticks(trades, venues="N,P"), lit)
    assert_same(read_ticks(trades, skip_venues="D"), lit)
    split = read_ticks(trades, by_venue=True, skip_venues="D", assets="AAA")
    assert split.names == ("AAA.N", "AAA.P")
    assert len(split) == len(lit["AAA"])


def test_files_of_one_asset_at_one_time_are_venues(trades, tmp_path):
    for venue, part in trades[trades.symbol == "AAA"].groupby("exchange"):
        part.drop(columns="exchange").to_csv(tmp_path / f"{venue}.csv", index=False)
    assert read_ticks(tmp_path).names == ("AAA.D", "AAA.N", "AAA.P")


def test_hours_and_days_are_on_the_local_clock(trades):
    by_time = trades.set_index("time")
    regular = by_time.between_time("09:30", "16:00")
    assert_same(read_ticks(trades, hours="09:30-16:00"), read_ticks(regular))
    in_utc = by_time.tz_convert("UTC")
    kept = read_ticks(in_utc, hours="09:30-16:00", timezone="America/New_York", end="2024-03-05")
    assert_same(kept, read_ticks(regular.loc[:"2024-03-05"]))
    assert len(read_ticks(trades, hours="16:00-09:30")) == len(trades) - len(regular)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"venues": "Z"}, 'data.venues has "Z".*D, N, P'),
        ({"assets": "AAB"}, 'data.assets has "AAB".*AAA, BBB'),
        ({"hours": "09:30-26:00"}, "data.hours"),
        ({"start": "2025"}, "No ticks are left by data.start.*2024-03-05"),
        ({"kind": "returns"}, "option for bars"),
    ],
)
def test_bad_options_are_named(trades, options, message):
    with pytest.raises(OptionError, match=message):
        read_ticks(trades, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,close\n2024-03-05,1\n2024-03-06,2\n", "no time of day"),
        ("time,price\n2024-03-05 10:00:01,1\n2024-03-05 10:00:02,x\n", '"price" in row 2 is "x"'),
        ("time,price\n2024-03-05 10:00:01,1\n2024-03-05 10:00:02,-3\n", "row 2 is -3"),
        ("time,symbol,a,b\n2024-03-05 10:00:01,A,1,2\n", "no column of prices"),
        ("timestamp,price\n", "no rows"),
    ],
)
def test_bad_files_are_named(tmp_path, text, message):
    with pytest.raises(DataError, match=f"X.csv.*{message}"):
        read_ticks(written(tmp_path, text))


def test_the_limit_is_stated(trades, monkeypatch):
    monkeypatch.setattr(ticks_read, "MAX_TICKS", 100)
    with pytest.raises(DataError, match="over 100 ticks"):
        read_ticks(trades)


@pytest.mark.parametrize(("step", "kept"), [("1D", 1), ("1min", 0.3), ("1s", 0.3), ("100ms", 1)])
def test_bars_are_not_ticks(step, kept):
    times = pd.date_range("2024-03-05", periods=500, freq=step)
    bars = pd.DataFrame({"close": np.linspace(1, 2, 500)}, times).sample(frac=kept, random_state=0)
    assert not holds_ticks(bars, DataOptions())


def test_a_series_with_no_quotes_keeps_its_trades(trades):
    quoted = trades.price.where(trades.symbol == "AAA")
    ticks = read_ticks(trades.assign(bid=quoted, ask=quoted + 0.02))
    plain = read_ticks(trades)
    np.testing.assert_allclose(ticks["AAA"].price, plain["AAA"].price + 0.01)
    np.testing.assert_array_equal(ticks["BBB"].price, plain["BBB"].price)
    assert ticks["BBB"].bid is None


def test_times_written_with_an_offset_stay_local(trades, tmp_path):
    trades.to_csv(tmp_path / "t.csv", index=False)
    assert read_ticks(tmp_path / "t.csv").span[0].hour == trades.time[0].hour


def test_assets_in_a_column_of_an_unknown_name_are_not_merged(trades):
    mixed = trades.assign(price=trades.price * np.where(trades.symbol == "AAA", 1, 2))
    mixed = mixed.rename(columns={"symbol": "what"})
    with pytest.raises(DataError, match='asset_column="what"'):
        read_ticks(mixed)
    assert read_ticks(mixed, asset_column="what").names == ("AAA", "BBB")
    assert read_ticks(trades.rename(columns={"symbol": "side"})).names == ("asset",)
