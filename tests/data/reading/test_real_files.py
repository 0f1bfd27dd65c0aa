import csv

import pytest

import lagwise as lw
from tests.data.samples import as_advised

pytestmark = pytest.mark.realdata


def test_vendor_files_read_as_expected(real_data):
    with (real_data / "files" / "expected.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["assets"]]
    assert rows
    for row in rows:
        options = dict(need.split("=") for need in row["needs"].split())
        market = lw.read_market(real_data / "files" / row["file"], **options)
        returns = market.returns[row["check_asset"] or market.assets[0]]
        assert (len(market.assets), str(market.times[-1]), returns.count(), returns.iloc[-1]) == (
            int(row["assets"]),
            row["last_bar"],
            int(row["returns_observed"]),
            pytest.approx(float(row["last_return"]), abs=1e-8),
        ), row["file"]


def test_vendor_files_that_are_odd(real_data):
    files = real_data / "files"
    with pytest.raises(lw.DataError, match="no header"):
        lw.read_market(files / "binance_klines_noheader.csv")
    named = lw.read_market(files / "binance_klines_noheader.csv", names="date,open,high,low,close")
    assert (named.prices[0, 0], str(named.times[0])) == (48670.21, "2021-02-23 12:45:00+00:00")
    assert len(lw.read_market(files / "investing_com_excel_double_quoted.csv")) == 300
    assert len(lw.read_market(files / "crsp_monthly_tab_codes.txt", kind="returns")) == 1


def test_a_long_gap_earns_nothing(real_data):
    amd = lw.read_market(real_data / "us_members_2013_2018_prices.parquet").returns.AMD
    assert amd["2013-09-28":"2017-03-31"].isna().all()


@pytest.mark.parametrize(
    ("name", "advice", "first"),
    [
        ("finam_hourly_yymmdd.csv", "date_format=%y%m%d", 157.46),
        ("nse_bhavcopy", "where=SERIES=EQ", 1658.8),
        ("freqtrade_1m.json", "names=date,open,high,low,close,volume", 1.18507),
        ("metatrader4_daily_noheader.csv", "names=date,time,open,high,low,close,volume", 1.2389),
        ("ticks_repeated_stamps.csv", "resample=1min", 3066),
    ],
)
def test_refused_vendor_files_read_as_advised(real_data, name, advice, first):
    market, given = as_advised(real_data / "files" / name)
    assert (given, market.prices[0, 0]) == (advice, first)


@pytest.mark.parametrize("name", ["dukascopy_daily_local_time", "cryptodatadownload_repeated_day"])
def test_a_day_that_comes_twice_with_one_close_is_one_bar(real_data, name):
    assert lw.read_market(real_data / "files" / f"{name}.csv").times.is_unique
