"""What is open is asked about, and the example in the question is right for that very file."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import as_advised, assert_holds, long, ohlcv, prices, read

FRAME = prices(["A", "B", "C"], bars=50)
HOURS = prices(["A", "B"], bars=60, freq="h", start="2023-02-01")
BARS = ohlcv().drop(columns="Adj Close")


def saved(folder, text):
    (folder / "data.csv").write_text(text)
    return folder / "data.csv"


def days_since(origin, frame):
    return frame.set_axis((frame.index - pd.Timestamp(origin)).days.rename("Date"))


@pytest.mark.parametrize("frame", [FRAME, prices(start="2005-01-31", freq="ME"), FRAME[:8]])
@pytest.mark.parametrize(("origin", "name"), [("1960-01-01", "stata"), ("1970-01-01", "r")])
def test_counts_of_days_ask_for_their_origin(tmp_path, frame, origin, name):
    counted = days_since(origin, frame)
    for source in (saved(tmp_path, counted.to_csv()), counted.reset_index()):
        market, advice = as_advised(source)
        assert advice == f"date_format={name}"
        assert_holds(market, frame)


def test_a_spreadsheets_count_needs_no_option_unless_it_is_old(tmp_path):
    assert_holds(read(tmp_path, days_since("1899-12-30", FRAME).to_csv()), FRAME)
    old = prices(start="1950-01-02")
    assert_holds(as_advised(saved(tmp_path, days_since("1899-12-30", old).to_csv()))[0], old)


@pytest.mark.parametrize("form", ["%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y"])
def test_dates_of_bare_digits_ask_for_their_format(tmp_path, form):
    market, advice = as_advised(saved(tmp_path, FRAME.to_csv(date_format=form)))
    assert advice == f"date_format={form}"
    assert_holds(market, FRAME)
    assert_holds(as_advised(pd.read_csv(tmp_path / "data.csv"))[0], FRAME)  # first zeros are lost


def test_no_run_of_a_spreadsheets_days_is_taken_for_short_dates():
    for year in range(1992, 2026):
        for freq in ("B", "ME"):
            frame = prices(start=f"{year}-03-01", freq=freq)
            assert_holds(lw.read_market(days_since("1899-12-30", frame).reset_index()), frame)


def test_short_dates_beside_short_times(tmp_path):
    times = HOURS.index
    rows = pd.DataFrame({"<TICKER>": "X", "<PER>": 60, "<DATE>": times.strftime("%y%m%d")})
    rows = rows.assign(**{"<TIME>": times.strftime("%H%M%S"), "<CLOSE>": HOURS.A.to_numpy()})
    path = saved(tmp_path, rows.to_csv(sep=";", index=False))
    for source in (path, pd.read_csv(path, sep=";")):
        assert_holds(as_advised(source)[0], HOURS.A.to_frame("X"))


def test_two_digit_years_are_told_by_the_order_of_the_rows_or_asked_for(tmp_path):
    months = prices(start="2015-01-01", freq="MS")
    assert_holds(read(tmp_path, months.to_csv(date_format="%y-%m-%d")), months)
    text = HOURS.shift(12, "D").to_csv(date_format="%y/%m/%d %H:%M")
    with pytest.raises(lw.DataError, match=r'2023-02-13 with date_format="%y/%m/%d"'):
        read(tmp_path, text)
    assert_holds(read(tmp_path, text, date_format="%y/%m/%d"), HOURS.shift(12, "D"))


@pytest.mark.parametrize("form", ["%Y.%j %Hh%M", "%H:%M %d/%m/%Y", "%Y%m%d-%H", "%d %B %Y at %I%p"])
def test_any_format_can_be_named(tmp_path, form):
    text = "A title\n" + HOURS.to_csv(date_format=form)
    assert_holds(read(tmp_path, text, date_format=form), HOURS)


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%Q", "(", "%Y%Y", "excel"])
def test_a_wrong_format_is_refused(tmp_path, form):
    with pytest.raises(lw.LagwiseError, match="date_format"):
        read(tmp_path, FRAME.to_csv(), date_format=form)


@pytest.mark.parametrize(
    ("heading", "form", "zone"),
    [
        ("Gmt time", "%d.%m.%Y %H:%M:%S.000", "UTC"),
        ("timestamp_utc", "%Y-%m-%d %H:%M:%S", "UTC"),
        ("Time (GMT+2)", "%Y-%m-%d %H:%M", "Etc/GMT-2"),
        ("Time (America/New_York)", "%Y-%m-%d %H:%M", "America/New_York"),
        ("date", "%Y%m%d %H:%M:%S US/Eastern", "America/New_York"),
        ("date", "%Y-%m-%d %H:%M GMT-3", "Etc/GMT+3"),
        ("date", "%Y-%m-%d %H:%M+0530", "Asia/Kolkata"),
        ("date", "%Y-%m-%d %H:%M JST", "Asia/Tokyo"),
    ],
)
def test_a_zone_in_the_heading_or_the_cells_is_converted_from(tmp_path, heading, form, zone):
    frame = HOURS.shift(12, "D")
    text = frame.rename_axis(heading).to_csv(date_format=form)
    market = read(tmp_path, text, timezone="Asia/Tokyo")
    assert_holds(market, frame.tz_localize(zone))
    assert str(market.times.tz) == "Asia/Tokyo"


def test_a_zones_short_name_must_be_the_markets(tmp_path):
    text = HOURS.to_csv(date_format="%Y-%m-%d %H:%M EST")
    with pytest.raises(lw.DataError, match=r'in EST, and data\.timezone is "Asia/Tokyo"'):
        read(tmp_path, text, timezone="Asia/Tokyo")
    assert_holds(read(tmp_path, text, timezone="US/Eastern"), HOURS.tz_localize("US/Eastern"))


@pytest.mark.parametrize(
    "clock",
    [
        lambda time: time.time(),
        lambda time: dt.timedelta(hours=time.hour),
        lambda time: time.hour / 24,
        lambda time: 100 * time.hour,
        lambda time: f"{time:%I:%M %p}",
    ],
)
def test_a_workbook_with_dates_and_times_in_cells_of_their_own(tmp_path, clock):
    book = openpyxl.Workbook()
    book.active.append(["Date", "Time", "A", "B"])
    for time, row in HOURS.iterrows():
        book.active.append([time.normalize().to_pydatetime(), clock(time), *row])
    book.save(tmp_path / "a.xlsx")
    assert_holds(lw.read_market(tmp_path / "a.xlsx"), HOURS)


def test_a_formula_with_no_stored_value_is_refused(tmp_path):
    BARS.assign(**{"Adj Close": "=E2*0.5"}).to_excel(tmp_path / "a.xlsx")
    with pytest.raises(lw.DataError, match=r"Cell G2 .* formula with no stored value"):
        lw.read_market(tmp_path / "a.xlsx")


def test_an_adjusted_close_of_zeros_is_not_passed_over():
    with pytest.raises(lw.DataError, match="no numbers"):
        lw.read_market(BARS.assign(**{"Adj Close": 0}))


@pytest.mark.parametrize("bars", [3, 60])
@pytest.mark.parametrize("before", [[], ["time"], ["asset"]])
def test_the_names_suggested_for_a_bare_file_are_its_own(tmp_path, before, bars):
    extra = pd.DataFrame({"time": "00:00", "asset": "data"}, BARS.index)[before]
    text = extra.join(BARS)[:bars].to_csv(header=False, date_format="%Y.%m.%d")
    market, advice = as_advised(saved(tmp_path, text))
    assert advice == "names=" + ",".join(["date", *before, "open,high,low,close,volume"])
    assert_holds(market, BARS.Close[:bars].to_frame("data"))


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("order", ["Low High Open Close", "Open Close High Low"])
def test_names_follow_the_values_in_any_order(tmp_path, order, step):
    _, advice = as_advised(saved(tmp_path, BARS[order.split()][::step].to_csv(header=False)))
    assert advice == "names=date," + order.lower().replace(" ", ",")


@pytest.mark.parametrize("frame", [ohlcv(), prices("ABCDEF"), FRAME])
def test_no_names_are_suggested_where_the_values_leave_them_open(tmp_path, frame):
    with pytest.raises(lw.DataError, match=r"no header.*names=\.\.\."):
        read(tmp_path, frame.to_csv(header=False))


@pytest.mark.parametrize("names", [["RET", "VOL"], ["PX", "LOW"], ["RET", "VOL", "IBM"]])
def test_tickers_that_are_spelt_like_fields(names):
    frame = prices(names)
    assert_holds(lw.Market.from_prices(frame), frame)
    with pytest.raises(lw.DataError, match='layout="wide"'):
        lw.read_market(frame)
    assert_holds(lw.read_market(frame, layout="wide"), frame)
    assert lw.Market.from_returns(frame.pct_change()).assets == tuple(names)


def test_a_true_volume_settles_it():
    frame = pd.DataFrame({"RET": BARS.Close.pct_change(), "VOL": BARS.Volume})
    assert lw.read_market(frame, kind="returns").assets == ("asset",)


@pytest.mark.parametrize("rows", [slice(2086, None), slice(1701, None, 7), slice(40, None, 21)])
@pytest.mark.parametrize("form", ["frame", "parquet", "csv", "csv again", "reset"])
def test_row_labels_are_no_asset(tmp_path, rows, form):
    whole = prices(["A", "B"], bars=2600, start="2010-01-04")
    source = cut = whole.reset_index().iloc[np.arange(2600)[rows]]
    if form == "reset":
        source = cut.reset_index()
    elif form == "parquet":
        cut.to_parquet(source := tmp_path / "a.parquet")
    elif form != "frame":
        cut.to_csv(source := tmp_path / "a.csv")
        source = pd.read_csv(source) if form == "csv again" else source
    assert_holds(lw.read_market(source), whole[rows])
    assert_holds(lw.Market.from_prices(cut), whole[rows])


def test_an_asset_with_several_series_asks_for_a_filter(tmp_path):
    rows = long(FRAME[:5]).assign(SERIES="EQ")
    rows = pd.concat([rows, rows[rows.Ticker == "B"].assign(SERIES="W2", Close=7.0)])
    for day, part in rows.groupby("Date"):
        part.to_csv(tmp_path / f"cm{day:%d%b%Y}.csv", index=False)
    market, advice = as_advised(tmp_path)
    assert advice == "where=SERIES=EQ"
    assert_holds(market, FRAME[:5])


@pytest.mark.parametrize(
    ("where", "kept"),
    [("shrcd=10,11", "AB"), ("SHRCD != 10", "BC"), ("SHRCD=10,11 and Ticker!=A", "B")],
)
def test_rows_are_kept_by_their_cells(tmp_path, where, kept):
    rows = long(FRAME).assign(SHRCD=lambda t: t.Ticker.map({"A": 10.0, "B": 11.0, "C": 73.0}))
    assert_holds(lw.read_market(rows, where=where), FRAME[[*kept]])
    assert_holds(read(tmp_path, rows.to_csv(index=False), where=where), FRAME[[*kept]])


@pytest.mark.parametrize(
    ("where", "words"),
    [("Ticker", "COLUMN=VALUE"), ("Tiker=A", 'mean "Ticker"'), ("Ticker=D", "holds A, B, C")],
)
def test_a_wrong_filter_is_refused(where, words):
    with pytest.raises(lw.LagwiseError, match=words):
        lw.read_market(long(FRAME), where=where)


@pytest.mark.parametrize("shape", [pd.DataFrame.reset_index, long])
def test_rows_that_repeat(shape):
    assert_holds(lw.read_market(shape(pd.concat([FRAME, FRAME[3:4]]))), FRAME)
    rows, later = shape(pd.concat([FRAME, FRAME[3:4] + 1])), FRAME.copy()
    later.iloc[3] += 1
    market, advice = as_advised(rows)
    assert advice == "repeats=last"
    assert_holds(market, later)
    assert_holds(lw.read_market(rows, repeats="first"), FRAME)
    assert_holds(lw.read_market(rows, start="2023-02"), FRAME["2023-02":])


def test_a_row_for_each_distribution_is_one_return(tmp_path):
    text = (
        "PERMNO,date,DISTCD,RET\n1,20240102,,0.01\n1,20240103,1232,-0.02\n1,20240103,5523,-0.02\n"
    )
    assert read(tmp_path, text, kind="returns").returns["1"].tolist() == [0.01, -0.02]


def test_a_column_of_codes_is_offered_as_the_assets():
    frame = FRAME.set_axis(["11", "12", "13"], axis=1)
    market, advice = as_advised(long(frame, asset="firm").astype({"firm": int}))
    assert advice == "asset_column=firm"
    assert_holds(market, frame)


@pytest.mark.parametrize("shape", [pd.DataFrame.reset_index, long])
def test_the_hour_that_comes_twice_is_no_repeat(shape):
    frame = prices(bars=30, freq="30min", start=pd.Timestamp("2023-11-04 20:00", tz="US/Eastern"))
    rows = shape(frame.tz_localize(None))
    assert_holds(lw.read_market(rows, timezone="US/Eastern"), frame)


WRITERS = {
    "a.feather": lambda rows, path: rows.to_feather(path),
    "a.dta": lambda rows, path: rows.to_stata(
        path, write_index=False, convert_dates={"Date": "td"}
    ),
    "index.dta": lambda rows, path: rows.to_stata(path),
    "a.jsonl": lambda rows, path: rows.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "a.json.gz": lambda rows, path: rows.to_json(path, date_format="iso"),
    **{
        f"{form}.json": lambda rows, path: rows.to_json(path, orient=path.stem, date_format="iso")
        for form in ("records", "split", "table")
    },
}


@pytest.mark.parametrize("shape", [pd.DataFrame.reset_index, long])
@pytest.mark.parametrize("name", WRITERS)
def test_feather_stata_and_json(tmp_path, shape, name):
    WRITERS[name](shape(FRAME), tmp_path / name)
    assert_holds(lw.read_market(tmp_path / name), FRAME)
    assert_holds(lw.read_market(tmp_path), FRAME)


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_json_with_its_dates_as_keys(tmp_path, orient):
    assert_holds(read(tmp_path, FRAME.to_json(orient=orient, date_format="iso"), "a.json"), FRAME)


def test_json_of_bare_rows_asks_for_names(tmp_path):
    rows = BARS.set_axis(BARS.index.as_unit("ms").asi8).reset_index()
    rows.to_json(tmp_path / "X.json", orient="values")
    assert_holds(as_advised(tmp_path / "X.json")[0], BARS.Close.to_frame("X"))


@pytest.mark.parametrize("name", ["a.feather", "a.dta", "a.json"])
@pytest.mark.parametrize(
    "content", [b"", b"date,A\n2024-01-02,1\n", b"3", b'{"a": 1}', b"\xff\0" * 99]
)
def test_a_file_that_is_not_of_its_format_is_named(tmp_path, name, content):
    with pytest.raises(lw.DataError, match=name):
        read(tmp_path, content, name)


def test_an_unknown_format_is_no_fault_of_encoding(tmp_path):
    FRAME.to_pickle(tmp_path / "a.pkl")
    with pytest.raises(lw.DataError, match=r"neither text nor .* format"):
        lw.read_market(tmp_path / "a.pkl")


def test_the_glob_that_is_suggested_finds_the_files(tmp_path):
    (tmp_path / "2023").mkdir()
    FRAME.to_parquet(tmp_path / "2023" / "a.parquet")
    with pytest.raises(lw.DataError, match="give a glob") as caught:
        lw.read_market(tmp_path)
    assert_holds(lw.read_market(str(caught.value).split('"')[1]), FRAME)


def test_a_count_of_periods_is_no_time_of_day():
    rows = long(prices(bars=80)).sort_values("Date")
    assert_holds(lw.read_market(rows.assign(time=rows.Date.factorize()[0])), prices(bars=80))


def test_letters_within_a_heading_are_no_zone():
    assert lw.read_market(HOURS.rename_axis("outcome_time")).times.tz is None
