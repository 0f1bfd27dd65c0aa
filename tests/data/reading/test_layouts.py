import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import assert_holds, assert_moves_as, long, ohlcv, prices, read

WIDE = prices()


@pytest.mark.parametrize("shape", [pd.DataFrame.reset_index, long])
@pytest.mark.parametrize(
    "name", ["a.csv", "a.TSV", "a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.zip", "a.parquet", "a.xlsx"]
)
def test_formats(tmp_path, shape, name):
    frame, path = shape(WIDE), tmp_path / name
    if name.endswith("parquet"):
        frame.to_parquet(path, index=False)
    elif name.endswith("xlsx"):
        frame.to_excel(path, index=False, startrow=2, startcol=1)
    else:
        frame.to_csv(path, index=False, sep="\t" if "TSV" in name else ",")
    assert_holds(lw.read_market(path), WIDE)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.xz", "a.zst", "a.parquet", "a.xlsx"])
def test_a_damaged_file_is_named(tmp_path, name):
    with pytest.raises(lw.DataError, match=name):
        read(tmp_path, WIDE.to_csv(), name)


def test_sheets_are_tables(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Some words"]}).to_excel(book, sheet_name="Notes")
        WIDE.to_excel(book, sheet_name="Stocks")
        (2 * WIDE).to_excel(book, sheet_name="Doubled")
    with pytest.raises(lw.DataError, match=r'1: "Stocks", 2: "Doubled".*table=1'):
        lw.read_market(path)
    assert_holds(lw.read_market(path, table="doubled"), 2 * WIDE)


def test_several_tables_in_one_text(tmp_path):
    parts = ["Monthly\n,A,B\n202301,1,-2\n202302,2,1\n", "Equal\n,A,B\n202301,3,-4\n202302,5,6\n"]
    text = "\n".join(["About these", *parts, "Annual\n,A,B\n2022,7,-8\n2023,9,1\n", "(c) 2024"])
    with pytest.raises(lw.DataError, match='1: "Monthly", 2: "Equal", 3: "Annual"'):
        read(tmp_path, text, kind="percent-returns")
    second = read(tmp_path, text, kind="percent-returns", table=2).returns
    assert second.A.to_dict() == {
        pd.Timestamp("2023-01-31"): 0.03,
        pd.Timestamp("2023-02-28"): 0.05,
    }
    assert read(tmp_path, text, kind="percent-returns", table="annual").periods_per_year == 1
    with pytest.raises(lw.OptionError, match="must name one of"):
        read(tmp_path, text, table=4)


def test_one_asset_prefers_the_adjusted_close_and_says_so(tmp_path):
    bars = ohlcv()
    market = read(tmp_path, bars.to_csv(), "BRK.B.csv")
    assert_moves_as(market, bars["Adj Close"].to_frame("BRK.B"))
    np.testing.assert_array_equal(market.volume[:, 0], bars.Volume)
    assert '"Adj Close", which is preferred to "Close"' in market.notes[0]
    assert_holds(read(tmp_path, bars.to_csv(), column="open"), bars.Open.to_frame("data"))


@pytest.mark.parametrize(
    "header",
    [
        "Datum,Eröffnung,Hoch,Tief,Schlusskurs,Volumen",
        "Data,Otwarcie,Najwyzszy,Najnizszy,Zamkniecie,Wolumen",
        "日付,始値,高値,安値,終値,出来高",
        "Tarih,Açılış,Yüksek,Düşük,Kapanış,Hacim",  # noqa: RUF001
        "<DATE>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>",
        "date,1. open,2. high,3. low,4. close,5. volume",
    ],
)
def test_fields_in_known_languages(tmp_path, header):
    bars = ohlcv().drop(columns="Adj Close")
    market = read(tmp_path, f"{header}\n{bars.to_csv(header=False)}")
    assert_holds(market, bars.Close.to_frame("data"))


@pytest.mark.parametrize("order", ["Open High Low Close Volume", "Close Volume Open Low High"])
@pytest.mark.parametrize("bars", [15, 200])
def test_fields_in_an_unknown_language_are_known_by_their_values(tmp_path, order, bars):
    words = {"Open": "avaus", "High": "ylin", "Low": "alin", "Close": "päätös", "Volume": "vaihto"}
    frame = ohlcv(bars)[order.split()].rename(columns=words)
    with pytest.raises(lw.DataError, match='column="päätös"'):
        read(tmp_path, frame.iloc[::-1].to_csv())
    assert_holds(read(tmp_path, frame.to_csv(), column="päätös"), frame["päätös"].to_frame("data"))


@pytest.mark.parametrize("fields", ["ohlc", "cv", "hlcv"])
def test_some_fields_in_an_unknown_language(tmp_path, fields):
    close = prices(["c"]).c
    frame = pd.DataFrame({"o": close.shift().bfill(), "c": close, "v": ohlcv(40).Volume})
    frame = frame.assign(
        h=1.02 * frame[["o", "c"]].max(axis=1), l=0.98 * frame[["o", "c"]].min(axis=1)
    )
    with pytest.raises(lw.DataError, match="fields, not assets"):
        read(tmp_path, frame[list(fields)].to_csv())


def test_a_large_packed_file_is_measured_and_then_read(tmp_path, monkeypatch):
    monkeypatch.setattr("lagwise.data.reading.files._SMALL", 100)
    WIDE.to_csv(tmp_path / "a.csv.gz")
    assert_holds(lw.read_market(tmp_path / "a.csv.gz"), WIDE)


def test_columns_lined_up_with_spaces(tmp_path):
    text = "A title of many words\n\n        Mkt   SMB\n192607  2.96 -2.30 \n192608 12.50  1.40\n"
    returns = read(tmp_path, text, kind="percent-returns").returns
    assert returns.iloc[1].to_dict() == {"Mkt": 0.125, "SMB": pytest.approx(0.014)}


def test_assets_that_start_at_one_level_are_not_fields(tmp_path):
    for seed in range(20):
        frame = prices("ABCDEF", 30, seed)
        assert len(read(tmp_path, (100 * frame / frame.iloc[0]).to_csv()).assets) == 6


@pytest.mark.parametrize("form", ["fields first", "assets first", "unnamed", "flat", "tuples"])
def test_headers_of_two_levels(tmp_path, form):
    frame = pd.concat(
        {"AAA": ohlcv(seed=1), "7203": ohlcv(seed=2)}, axis=1, names=["Ticker", "Price"]
    )
    forms = {
        "fields first": frame.swaplevel(axis=1).sort_index(axis=1),
        "assets first": frame,
        "unnamed": frame.swaplevel(axis=1).rename_axis(columns=[None, None]),
        "flat": frame.set_axis(["_".join(pair) for pair in frame.columns], axis=1),
        "tuples": frame.set_axis([str(pair[::-1]) for pair in frame.columns], axis=1),
    }
    assert_moves_as(read(tmp_path, forms[form].to_csv()), frame.xs("Adj Close", axis=1, level=1))


def test_one_ticker_under_a_header_of_two_levels(tmp_path):
    frame = pd.concat({"^SPX": ohlcv()}, axis=1, names=["Ticker", "Price"]).swaplevel(axis=1)
    assert read(tmp_path, frame.to_csv()).assets == ("^SPX",)


def test_an_asset_without_an_adjusted_close_does_not_vanish(tmp_path):
    frame = pd.concat({"A": ohlcv(seed=1), "B": ohlcv(seed=2)}, axis=1)
    frame["B", "Adj Close"] = np.nan
    market = read(tmp_path, frame.to_csv())
    assert market.assets == ("A", "B")
    assert_moves_as(market, pd.DataFrame({"A": frame["A", "Adj Close"], "B": frame["B", "Close"]}))


@pytest.mark.parametrize(
    ("asset", "value"), [("symbol", "px"), ("Papier", "Stand"), ("id", "value")]
)
def test_long_tables_by_any_names_in_any_order(tmp_path, asset, value):
    rows = long(WIDE, value, asset).sample(frac=1, random_state=0)
    assert_holds(read(tmp_path, rows[[value, asset, "Date"]].to_csv(index=False)), WIDE)
    assert_holds(read(tmp_path, rows.to_csv()), WIDE)


def test_long_tables_with_codes_for_names_and_for_missing_values(tmp_path):
    text = (
        "PERMNO,date,COMNAM,PRC,VOL,RET\n"
        "00107,20100601,A CORP,-25,10,C\n00107,20100602,A CORP,26,20,0.04\n"
        "93436,20100601,B INC,20,30,-66\n93436,20100602,B INC,19,40,-0.05\n"
    )
    market = read(tmp_path, text, kind="returns")
    assert market.returns.iloc[1].to_dict() == {"00107": 0.04, "93436": -0.05}
    assert market.returns.iloc[0].isna().all()
    assert (market.volume * market.prices).tolist() == [[250, 600], [520, 760]]
    with pytest.raises(lw.DataError, match=r'not adjusted.*kind="returns"'):
        read(tmp_path, text)
    assert read(tmp_path, text, column="PRC").prices[0].tolist() == [25, 20]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("date,asset,close\n2024-01-02,A,1\n2024-01-02,A,2\n", '"A" has more than one value'),
        ("date,asset,close\n2024-01-02,A,1\n2024-01-02,,2\n", "no asset"),
        ("date,asset,close\n2024-01-02,Ab,1\n2024-01-02,C,1\n2024-01-03,AB,2\n", "two ways"),
        ("date,asset,bid,ask\n2024-01-02,A,1,2\n2024-01-02,B,1,2\n", "column="),
        ("date,key,x\n2024-01-02,11,1.5\n2024-01-02,12,2.5\n", "asset_column"),
        ("date,asset,close,close\n2024-01-02,A,1,2\n2024-01-02,B,1,2\n", "appears twice"),
        ("date,A,A\n2024-01-02,1,2\n", "twice: A"),
        ("date,A,,B\n2024-01-02,1,2.5,3\n", "no name"),
        ("date,A,when,B\n2024-01-02,1,2024-01-03,2\n2024-01-03,1,2024-01-04,2\n", "other dates"),
        ("date,A,day,B\n20240102,1,20240103,2\n20240103,1,20240104,2\n", "other dates"),
        ("1704153600000,1.5,2.5\n1704240000000,1.6,2.6\n", "no header.*names="),
        ("A,B\n45123.5,2.5\n45200.5,2.6\n", "No row has a date"),
    ],
)
def test_unclear_layouts_are_refused(tmp_path, text, words):
    with pytest.raises(lw.DataError, match=words):
        read(tmp_path, text)


def test_names_stand_in_for_a_header(tmp_path):
    bars = ohlcv()
    market = read(tmp_path, bars.to_csv(header=False), names="date,open,high,low,close")
    assert_holds(market, bars.Close.to_frame("data"))


def test_a_folder_or_a_glob_joins_on_dates(tmp_path):
    bars = {"A": ohlcv(seed=1), "B": ohlcv(50, 2, "2023-01-16").drop(index="2023-02-01")}
    bars["A"].to_csv(tmp_path / "A.csv")
    bars["B"].iloc[::-1].to_csv(tmp_path / "B.csv.gz", sep=";", decimal=",")
    (tmp_path / "README.txt").write_text("Words")
    expected = pd.DataFrame({name: frame["Adj Close"] for name, frame in bars.items()})
    assert_moves_as(lw.read_market(tmp_path), expected)
    assert_moves_as(lw.read_market(tmp_path / "*.csv*"), expected)
    (tmp_path / "C.csv").write_text("Date,Close\n2023-01-02,oops\n2023-01-03,1\n")
    with pytest.raises(lw.DataError, match=r"C\.csv.*oops"):
        lw.read_market(tmp_path)


def test_files_of_successive_periods_join_end_to_end(tmp_path):
    WIDE[:20].to_csv(tmp_path / "1.csv")
    WIDE[20:].iloc[:, ::-1].to_csv(tmp_path / "2.csv")
    assert_holds(lw.read_market(tmp_path), WIDE)
    (WIDE[19:21] + 1).to_csv(tmp_path / "3.csv")
    with pytest.raises(lw.DataError, match="more than one value on 2023-01-27"):
        lw.read_market(tmp_path)


def test_files_with_one_unknown_field_are_named_for_themselves(tmp_path):
    for name in ("AAA", "NA"):
        WIDE[name].rename("Stand").to_csv(tmp_path / f"{name}.csv")
    assert_holds(lw.read_market(tmp_path), WIDE[["AAA", "NA"]])


@pytest.mark.parametrize(
    ("name", "words"),
    [("absent.csv", "does not exist"), ("*.csv", "no file"), ("", "no data file")],
)
def test_nothing_to_read(tmp_path, name, words):
    with pytest.raises(lw.DataError, match=words):
        lw.read_market(tmp_path / name)
