import csv

import pandas as pd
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


def flagged(real_data, name):
    kind = name.rpartition("_")[2]
    cases = lw.inspect(real_data / f"{name}.parquet", kind=kind).cases
    days = pd.to_datetime(cases.date).dt.strftime("%Y-%m-%d")
    return {
        *cases.index,
        *zip(cases.index, cases.asset, strict=True),
        *zip(cases.index, days, strict=True),
    }


@pytest.mark.parametrize(
    ("name", "flaws"),
    [
        ("us_stocks_prices", ["survivors"]),
        ("etf_prices", [("spikes", "CPER"), ("spikes", "2014-12-04"), ("spikes", "2015-02-02")]),
        ("futures_returns", ["shifted", ("duplicates", "SP500_micro")]),
        ("crypto_hourly_prices", ["absent-rows"]),
        (
            "us_members_2013_2018_prices",
            [("gaps", "AMD"), ("empty-rows", "2017-04-14"), ("empty-rows", "2017-11-08"), "jumps"],
        ),
        (
            "euro_stocks_dirty_prices",
            [("spikes", "EI.PA"), ("jumps", "SAF.PA")]
            + [("splits", asset) for asset in ("ITX.MC", "FRE.DE", "ENGI.PA")],
        ),
    ],
)
def test_known_flaws_are_found(real_data, name, flaws):
    assert set(flaws) <= flagged(real_data, name)


@pytest.mark.parametrize("name", ["industries_returns", "size_deciles_returns"])
def test_clean_panels_have_no_faults_of_value_or_date(real_data, name):
    found = lw.inspect(real_data / f"{name}.parquet", kind="returns").findings
    assert [finding.kind for finding in found] == ["survivors"]


def test_any_shifted_industry_is_named(real_data):
    returns = pd.read_parquet(real_data / "industries_returns.parquet")
    for name in returns:
        found = lw.inspect(returns.assign(**{name: returns[name].shift()}), kind="returns").findings
        assert (found[0].kind, found[0].assets) == ("shifted", (name,))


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
