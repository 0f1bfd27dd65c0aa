import gzip

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.data import limits
from tests.data.samples import long, prices, read


def test_the_limit_on_assets_is_where_it_is_stated(tmp_path):
    frame = prices([f"S{n}" for n in range(limits.MAX_ASSETS + 1)], 2)
    assert len(lw.read_market(frame.iloc[:, 1:]).assets) == 10_000
    for table in (frame, long(frame)):
        with pytest.raises(lw.DataError, match="10,001 assets; the limit is 10,000"):
            lw.Market.from_prices(table)
    with pytest.raises(lw.DataError, match="10,001 assets; the limit is 10,000"):
        read(tmp_path, frame.to_csv())


def test_more_assets_may_come_and_go_or_be_ranked():
    frame = prices([f"S{n}" for n in range(14_000)], 4)
    rows = long(frame).assign(Volume=1000)
    market = lw.read_market(rows, top=500)
    assert 500 <= market.members[-1].sum() < 510
    frame.iloc[:2, :7000] = frame.iloc[2:, 7000:] = np.nan
    assert len(lw.read_market(long(frame)).assets) == 14_000


def test_a_small_long_table_that_spreads_into_a_huge_panel():
    times = pd.date_range("2020", periods=60_000, freq="min")
    rows = pd.DataFrame(
        {"date": times, "asset": [f"S{n % 9000}" for n in range(60_000)], "close": 1}
    )
    with pytest.raises(
        lw.DataError, match=r"60,000 bars of 9,000 assets would need about 13\.0 GB"
    ):
        lw.read_market(rows)


def test_bars_and_unpacked_size(tmp_path, monkeypatch):
    text = prices().to_csv()
    monkeypatch.setattr(limits, "MAX_BARS", 39)
    with pytest.raises(lw.DataError, match="40 bars; the limit is 39"):
        read(tmp_path, text)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(lw.DataError, match="limit for one file"):
        read(tmp_path, gzip.compress(b"0" * 100_000), "small.csv.gz")


def test_memory_that_no_system_gives():
    with pytest.raises(lw.DataError, match="GB of memory"):
        limits.check_memory(np.iinfo(np.int64).max, "This")
