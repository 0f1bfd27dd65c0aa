import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import long, prices

WIDE = prices(["A", "NA", "SPY"], 10, start="2024-01-15")


def members(tmp_path, text):
    (tmp_path / "members.csv").write_text(text)
    return lw.read_market(WIDE, index="SPY", membership=tmp_path / "members.csv")


@pytest.mark.parametrize(
    "text",
    [
        "asset,start,end\nA,2020-01-01,2024-01-17\nNA,2024-01-18,\nA,2024-01-25,\nGONE,,\n",
        "Members of the index\nAs of 2024, from the vendor\n\nTicker,Start,End\n"
        "A,,2024-01-17\nNA,2024-01-18,\nA,2024-01-25,\nGONE,,\n",
        "Members,,,\ndate,A,NA,GONE\n2023-12-31,1,0,1\n2024-01-18,0,1,\n2024-01-25,1,1,0\n",
        "From;To;Ticker\n;17.01.2024;A\n18.01.2024;;NA\n25.01.2024;31.12.2030;A\n;;GONE\n",
        "date,asset\n2023-12-31,A\n2024-01-18,NA\n2024-01-25,A\n2024-01-25,NA\n2024-01-25,GONE\n",
        'date,tickers\n2024-01-25,"A,NA,GONE"\n2023-12-31,A\n2024-01-18,NA\n',
        "date,A,NA,GONE\n2023-12-31,1,0,1\n2024-01-18,0,1,\n2024-01-25,True,1,0\n",
    ],
)
def test_forms_of_membership(tmp_path, text):
    market = members(tmp_path, text)
    spelt = ["".join(str(int(member)) for member in column) for column in market.members.T]
    assert spelt == ["1110000011", "0001111111", "1111111111"]
    assert "Members without data: GONE" in market.notes[-1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("asset\nA\n", "asset,start,end"),
        ("asset,start,end\nZ,2020-01-01,\n", "no asset a member"),
        ("asset,start,end\nA,soon,\n", "soon"),
        ("asset,start,last seen\nA,2020-01-01,2024-01-17\n", "asset,start,end"),
        ("date,asset,action\n2024-01-15,A,removed\n", "changes"),
    ],
)
def test_unclear_membership_is_refused(tmp_path, text, words):
    with pytest.raises(lw.DataError, match=f"members.csv.*{words}"):
        members(tmp_path, text)


def traded(seed=0):
    rows = long(prices([*"ABCDEF", "SPY"], 60))
    volume = np.random.default_rng(seed).lognormal(10, 2, len(rows)) / rows.Close
    return rows.assign(Volume=volume, **{"Adj Close": rows.Close / rows.Ticker.map(len) ** 9})


def test_top_ranks_by_trailing_unadjusted_value_and_never_counts_the_index():
    rows = traded().assign(**{"Adj Close": lambda t: t.Close / np.where(t.Ticker == "A", 99, 1)})
    market = lw.read_market(rows, top=3, top_window=5, index="SPY", start="2023-02-01")
    value = rows.assign(value=rows.Close * rows.Volume).pivot_table("value", "Date", "Ticker")
    ranks = value.drop(columns="SPY").rolling(5, min_periods=1).sum().rank(axis=1, ascending=False)
    np.testing.assert_array_equal(market.members[:, :6], ranks.loc["2023-02-01":] <= 3)


@pytest.mark.parametrize("options", [{}, {"resample": "weekly"}, {"column": "Adj Close"}])
def test_a_later_split_does_not_change_the_top(options):
    rows = traded().assign(**{"Adj Close": lambda t: t.Close})
    split = rows.assign(**{"Adj Close": rows.Close / np.where(rows.Ticker < "D", 1000, 1)})
    one, other = (lw.read_market(t, top=3, top_window=2, **options) for t in (rows, split))
    np.testing.assert_array_equal(one.members, other.members)


@pytest.mark.parametrize("options", [{}, {"resample": "weekly"}])
def test_top_cuts_a_file_of_more_assets_than_a_universe_may_have(options):
    rows = long(prices([f"T{n}" for n in range(14_000)], 8)).assign(Volume=lambda t: t.index + 1.0)
    market = lw.read_market(rows, top=500, **options)
    assert (market.members.sum(axis=1) == 500).all()
    assert market.members.any(axis=0).all()
    with pytest.raises(lw.DataError, match="top=500"):
        lw.read_market(rows, **options)


def test_assets_are_chosen_by_name():
    frame = WIDE.assign(Oil=-37.0)
    market = lw.read_market(frame, assets="NA", index="SPY")
    assert (market.assets, market.index) == (("NA",), "SPY")
    with pytest.raises(lw.OptionError, match='Did you mean "Oil"'):
        lw.read_market(frame, assets=["A", "oil"])


def test_top_does_not_look_ahead():
    rows = traded()
    changed = rows.assign(Volume=rows.Volume.where(rows.Date <= "2023-02-10", traded(1).Volume))
    one, other = (lw.read_market(table, top=2).members for table in (rows, changed))
    np.testing.assert_array_equal(one[:30], other[:30])
    assert (one[30:] != other[30:]).any()


def test_a_delisted_asset_gives_up_its_place():
    rows = traded().assign(Volume=lambda t: t.Volume * np.where(t.Ticker == "A", 1e9, 1))
    market = lw.read_market(rows[(rows.Ticker != "A") | (rows.Date < "2023-01-09")], top=2)
    assert market.members[:, 0].tolist() == [True] * 15 + [False] * 45
    assert (market.members.sum(axis=1) == 2).all()


def test_top_needs_volume():
    with pytest.raises(lw.OptionError, match="no volume"):
        lw.read_market(WIDE, top=2)


def test_thin_bars_are_hidden():
    frame = prices("ABCD", 10) + np.arange(10)[:, None]
    frame.iloc[4, :3], frame.iloc[7, :2] = frame.iloc[3, :3], frame.iloc[6, :2]
    market = lw.read_market(frame, thin_bars=0.5)
    assert [bar.time for bar in market if bar.hidden] == [pd.Timestamp("2023-01-06")]
