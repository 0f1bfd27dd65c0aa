"""Kinds of export that are easily misread: blocks, periods in names, and parts of dates."""

import warnings

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import assert_holds, long, ohlcv, prices, read

FRAME = prices(["A", "B", "C"], bars=50)


def days_since(origin, frame=FRAME):
    return frame.set_axis((frame.index - pd.Timestamp(origin)).days.rename("Date"))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "header", [["{},", "Date,PX_LAST"], ["{},", "Timestamp,Trade Close"], ["Date,{}"], ["{},"]]
)
def test_blocks_with_their_own_dates_join_by_date(tmp_path, suffix, header):
    frame = FRAME.copy()
    frame.iloc[:9, 0] = frame.iloc[20, 1] = np.nan  # the first block is the shortest
    blocks = []
    for name, column in frame.items():
        head = [row.format(name).split(",") for row in header]
        cells = [[f"{day:%m/%d/%Y}", price] for day, price in column.dropna().items()]
        blocks.append(pd.DataFrame(head + cells).reindex(columns=range(1 + len(header))))
    sheet, path = pd.concat(blocks, axis=1), tmp_path / f"pull{suffix}"
    (sheet.to_csv if suffix == ".csv" else sheet.to_excel)(path, header=False, index=False)
    assert_holds(lw.read_market(path), frame)


def test_a_second_column_of_serial_dates_is_no_asset(tmp_path):
    serial = days_since("1899-12-30")
    pairs = serial[["A"]].assign(Date2=serial.index, B=serial.B)
    assert_holds(read(tmp_path, pairs.to_csv()), FRAME[["A", "B"]])
    wider = pairs.assign(C=serial.C, D=serial.C)
    assert_holds(read(tmp_path, wider.to_csv()), FRAME.assign(D=FRAME.C))
    with pytest.raises(lw.DataError, match="other dates"):
        read(tmp_path, wider.assign(Date2=wider.Date2 + 1).to_csv())


def test_unix_times_beside_the_dates_are_no_asset(tmp_path):
    frame = prices(bars=4000)  # large enough to be read as bare numbers
    both = frame.assign(timestamp=frame.index.as_unit("s").asi8 + 3600).iloc[:, ::-1]
    for rows in (20, 4000):
        assert_holds(read(tmp_path, both[:rows].to_csv()), frame[:rows])


@pytest.mark.parametrize("label", ["No.", "X", "id", "Unnamed: 0.1"])
def test_row_numbers_are_no_asset(tmp_path, label):
    assert_holds(read(tmp_path, FRAME.assign(**{label: range(1, 51)}).to_csv()), FRAME)
    named = FRAME.round().astype(int).rename(columns={"B": label})
    assert_holds(read(tmp_path, named.to_csv()), named)


def test_fields_that_move_in_step_ask_for_the_column_and_tickers_do_not(tmp_path):
    four = pd.concat([FRAME.B * part for part in (0.997, 1.01, 0.99, 1)], axis=1).round(2)
    for fields in (
        four.set_axis(["Opnun", "Hæsta", "Lægsta", "Lokun"], axis=1),
        four.iloc[:, :2].set_axis(["Bid", "Ask"], axis=1),
    ):
        with pytest.raises(lw.DataError, match=r"data\.column="):
            read(tmp_path, fields.to_csv())
    funds = four.set_axis(["SPY", "IVV", "VOO", "SPLG"], axis=1)
    assert_holds(read(tmp_path, funds.to_csv()), funds)
    stocks = FRAME.set_axis(["NAV", "BID", "ATR"], axis=1)
    assert_holds(read(tmp_path, stocks.to_csv()), stocks)


def test_a_market_that_trades_on_sundays_keeps_its_serial_dates(tmp_path):
    frame = FRAME.shift(-1, "D")
    assert_holds(read(tmp_path, days_since("1899-12-30", frame).to_csv()), frame)


def test_year_month_and_day_in_columns_of_their_own(tmp_path):
    parts = {part: getattr(FRAME.index, part) for part in ("year", "month", "day")}
    frame = pd.DataFrame(parts, FRAME.index).join(FRAME)
    assert_holds(read(tmp_path, frame.to_csv(index=False)), FRAME)
    assert_holds(read(tmp_path, frame.to_csv()), FRAME)
    assert_holds(lw.read_market(frame.reset_index(drop=True)), FRAME)
    named = FRAME.round().astype(int).rename(columns={"A": "DAY"})
    assert_holds(read(tmp_path, named.to_csv()), named)


@pytest.mark.parametrize(
    "others", [("PX_BID", "PX_ASK"), ("Dividends", "Stock Splits"), ("MA20", "RSI")]
)
def test_details_beside_a_close_are_no_assets(tmp_path, others):
    text = FRAME.set_axis(["Close", *others], axis=1).to_csv()
    assert_holds(read(tmp_path, text, "A.csv"), FRAME[["A"]])


def test_a_change_in_percent_beside_unknown_fields_asks_for_the_column(tmp_path):
    bars = ohlcv().iloc[:, :4].set_axis(["Avaus", "Ylin", "Alin", "Viimeisin"], axis=1)
    text = bars.assign(Muutos="-0.3%").to_csv()
    with pytest.raises(lw.DataError, match=r"data\.column="):
        read(tmp_path, text)
    assert_holds(read(tmp_path, text, column="Viimeisin"), bars.Viimeisin.to_frame("data"))


@pytest.mark.parametrize("place", ["{asset}-{month}.csv", "{asset}/{month}.csv"])
def test_files_named_by_their_period_join_end_to_end(tmp_path, place):
    for month, part in FRAME.groupby(FRAME.index.strftime("%Y-%m")):
        for asset, close in part.items():
            path = tmp_path / place.format(asset=asset, month=month)
            path.parent.mkdir(exist_ok=True)
            close.rename("Close").to_csv(path)
    assert_holds(lw.read_market(tmp_path / "**" / "*.csv"), FRAME)


def test_contracts_named_by_their_expiry_stay_apart(tmp_path):
    frame = FRAME.set_axis(["ES_202303", "ES_202306", "ES_2023"], axis=1)
    for name, close in frame.items():
        close.rename("Close").to_csv(tmp_path / f"{name}.csv")
    assert_holds(lw.read_market(tmp_path), frame)


def test_files_of_one_name_take_their_folders(tmp_path):
    for asset, close in FRAME.items():
        (tmp_path / asset).mkdir()
        close.rename("Close").to_csv(tmp_path / asset / "daily.csv")
    assert_holds(lw.read_market(tmp_path / "*" / "daily.csv"), FRAME)
    with pytest.raises(lw.DataError, match="give a glob"):
        lw.read_market(tmp_path)


@pytest.mark.parametrize("by", ["Ticker", "year"])
def test_partitioned_parquet(tmp_path, by):
    rows = long(FRAME).assign(year=2023)
    rows.to_parquet(tmp_path, partition_cols=[by], index=False)
    assert_holds(lw.read_market(tmp_path), FRAME)


def test_failed_downloads_in_a_folder_are_left_out_and_reported(tmp_path):
    FRAME.to_csv(tmp_path / "good.csv")
    (tmp_path / "DEAD.csv").write_text("Date,Open,High,Low,Close,Volume\n")
    (tmp_path / "GONE.csv").touch()
    market = lw.read_market(tmp_path)
    assert_holds(market, FRAME)
    assert "left out: DEAD.csv, GONE.csv" in " ".join(market.notes)
    with pytest.raises(lw.DataError, match="no rows"):
        lw.read_market(tmp_path / "DEAD.csv")


def test_unix_times_in_two_units_are_refused(tmp_path):
    with pytest.raises(lw.DataError, match="unit of the other"):
        read(tmp_path, "time,A\n1735686000000,1\n1735689600000000,2\n1735693200000000,3\n")


def test_zoned_times_raise_no_warning(tmp_path):
    frame = prices(freq="h").tz_localize("UTC")
    long(frame).to_csv(tmp_path / "a.csv", index=False)
    frame.iloc[1:].add_prefix("x").to_csv(tmp_path / "b.csv")
    with warnings.catch_warnings(action="error"):
        assert len(lw.read_market(tmp_path, overnight=False).assets) == 6


def test_a_rising_or_stepped_rate_alone_is_a_return():
    for rate in (np.linspace(1e-3, 1e-2, 50), np.repeat([1e-4, 2e-4], 25)):
        market = lw.Market.from_returns(pd.DataFrame({"bill": rate}, FRAME.index))
        np.testing.assert_array_equal(market.returns.bill, rate)


def test_dated_titles_are_no_blocks(tmp_path):
    assert_holds(read(tmp_path, "From,,To,\n2023-01-02,,2023-03-10,\n\n" + FRAME.to_csv()), FRAME)
