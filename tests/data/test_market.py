import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagwise as lw
from tests.data import samples

NAN = np.nan


def frame(**columns):
    table = pd.DataFrame(columns)
    return table.set_index(pd.bdate_range("2024-01-01", periods=len(table)))


def plain_returns(prices, max_gap):
    returns, last, age = [], NAN, 0
    for price in prices:
        returns.append(price / last - 1 if last > 0 and age <= max_gap else NAN)
        last, age = (last, age + 1) if np.isnan(price) else (price, 0)
    return returns


cells = st.sampled_from([NAN, NAN, 0.0, 0.5, 1.0, 7.25])


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=30), st.integers(0, 4))
def test_returns_equal_a_plain_walk(rows, max_gap):
    table = frame(a=[row[0] for row in rows], b=[row[1] for row in rows])
    market = lw.Market.from_prices(table, max_gap=max_gap)
    table = table.mask(table == 0)
    expected = np.array([plain_returns(table[name], max_gap) for name in table]).T
    np.testing.assert_array_equal(market.values, expected)
    np.testing.assert_array_equal(market.priced, (table > 0) | ~np.isnan(expected))


@pytest.mark.parametrize(
    ("prices", "returns"),
    [
        ([0.85, 0.86, 0.84], [NAN, 0.011765, -0.023256]),
        ([100, NAN, 101], [NAN, NAN, 0.01]),
        ([10, 25, 0], [NAN, 1.5, NAN]),
        ([100, *[NAN] * 11, 40, 40], [*[NAN] * 12, -0.6, 0]),
        ([100, *[NAN] * 99, 377, 377], [*[NAN] * 101, 0]),
    ],
)
def test_odd_but_true_prices(prices, returns):
    np.testing.assert_allclose(lw.Market.from_prices(frame(a=prices)).returns.a, returns, 1e-4)


def test_a_large_return_and_a_total_loss_are_returns():
    assert lw.Market.from_returns(frame(a=[1.5, 0.01, -1])).returns.a.tolist() == [1.5, 0.01, -1]


def test_the_frame_is_neither_shared_nor_changed():
    table = frame(a=[0.01, -0.02], b=[0.0, 0.03])
    market = lw.Market.from_returns(table)
    table.iloc[0, 0] = 0.5
    assert market.values[0, 0] == 0.01
    assert not market.values.flags.writeable


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (frame(a=[1.0, 2.0], b=[1.0, "oops"]), '"b" on 2024-01-02 is "oops"'),
        (frame(a=[1.0, np.inf]), '"a" is inf on 2024-01-02'),
        (frame(a=[1.0, -np.inf]), '"a" is -inf on 2024-01-02'),
        (frame(a=[True, False]), '"a" on 2024-01-01 is "True"'),
        (frame(a=[1.0, 2.0]).iloc[[0, 1, 1]].cumsum(), "more than one value on 2024-01-02"),
        (frame(a=[1.0, 2.0])[["a", "a"]], "twice: a"),
        (frame(a=[0.01, -0.02]), "from_returns"),
        (frame(a=[5.0] * 20 + [-5.0]), "cannot be negative"),
        (pd.DataFrame({"a": [1.5, 2.5]}), "no dates, in its index"),
        (
            pd.DataFrame({"a": [1.0, 2.0]}, pd.to_datetime(["2024-01-01", None])),
            "Row 2 has no date",
        ),
        (pd.DataFrame(), "0 rows"),
        (np.ones((3, 2)), "ndarray"),
    ],
)
def test_bad_frames_are_refused(table, words):
    with pytest.raises(lw.DataError, match=words):
        lw.Market.from_prices(table)


@pytest.mark.parametrize("options", [{"max_gap": -1}, {"periods_per_year": 0}, {"index": "b"}])
def test_bad_options_are_refused(options):
    with pytest.raises(lw.OptionError, match=next(iter(options))):
        lw.Market.from_prices(frame(a=[1.0, 2.0]), **options)


@pytest.mark.parametrize(
    "respell",
    [
        lambda table: table.iloc[::-1],
        lambda table: table.reset_index(),
        lambda table: table.tz_localize("Asia/Tokyo"),
        lambda table: table.set_axis(table.index + pd.Timedelta(hours=16)),
        lambda table: table.set_axis(table.index.strftime("%Y-%m-%d")),
        lambda table: table.set_axis(table.index.date),
        lambda table: table.set_axis(table.index.strftime("%Y%m%d").astype(int)),
        lambda table: table.to_period("D"),
        lambda table: table.astype(str),
        lambda table: table.astype(object),
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: pd.concat({"Tech": table}, axis=1),
        samples.long,
        lambda table: samples.long(table).astype({"Ticker": "category"}),
        lambda table: samples.long(table).set_index(["Date", "Ticker"]),
    ],
)
def test_frames_in_any_form(respell):
    table = samples.prices()
    table.iloc[3, 1] = NAN
    samples.assert_holds(lw.Market.from_prices(respell(table)), table)


@pytest.mark.parametrize("names", [["value", "growth"], ["low", "high"], ["LOW", "OPEN", "SYM"]])
def test_assets_may_be_called_like_fields(names):
    assert lw.Market.from_prices(samples.prices(names)).assets == tuple(names)


@pytest.mark.parametrize("by_ticker", [False, True])
def test_two_levels_of_columns(by_ticker):
    bars = {"AAA": samples.ohlcv(seed=1), "LOW": samples.ohlcv(seed=2)}
    table = pd.concat(bars, axis=1)
    market = lw.Market.from_prices(
        table if by_ticker else table.swaplevel(axis=1).sort_index(axis=1)
    )
    samples.assert_moves_as(market, table.xs("Adj Close", axis=1, level=1))
    np.testing.assert_array_equal(market.volume, table.xs("Volume", axis=1, level=1))


def test_a_zoned_series_joins_a_plain_index_by_local_day():
    table = samples.prices(["a", "SPY"])
    market = lw.Market.from_prices(table[["a"]].tz_localize("Asia/Tokyo"), table.SPY.iloc[::-1])
    samples.assert_holds(market, table)
    assert (market.index, market.assets) == ("SPY", ("a",))


def test_index_returns_on_days_that_the_assets_lack_are_compounded():
    table = frame(a=[0.01, 0.02, 0.03, 0.04], b=[0.1, 0.1, -0.2, 0.3])
    market = lw.Market.from_returns(table[["a"]].iloc[[0, 2, 3]], table.b.rename(None))
    np.testing.assert_allclose(market.index_returns, [0.1, 1.1 * 0.8 - 1, 0.3])


def test_an_index_of_other_dates_is_refused():
    with pytest.raises(lw.DataError, match="no value on any date"):
        lw.Market.from_prices(samples.prices(), samples.prices(["SPY"], start="2010-01-04").SPY)


def test_bars_carry_their_rows():
    market = lw.Market.from_prices(samples.prices(), "NA")
    bar = list(market)[5]
    assert (bar.time, bar.index_return) == (market.times[5], market.index_returns.iloc[5])
    np.testing.assert_array_equal(bar.prices, samples.prices().iloc[5])


def test_a_market_is_sliced_by_position_or_by_date():
    market = lw.Market.from_returns(lw.LaggedFactors(n_assets=3, n_bars=30).returns() / 10)
    first, last = (f"{time:%Y-%m-%d}" for time in market.times[[5, 9]])
    assert market[first:last].fingerprint == market[5:10].fingerprint != market[5:9].fingerprint
    assert market[first[:7]].times.equals(market.times[market.times.month == market.times[5].month])
    with pytest.raises(lw.OptionError, match="no slice"):
        market[3]
    with pytest.raises(lw.OptionError, match="neither dates nor an asset"):
        market["S00l"]


def test_a_choice_of_assets_keeps_the_index():
    market = lw.Market.from_prices(frame(a=[1, 2], b=[2, 3], c=[3, 4], i=[4, 5]), "i")
    chosen = market[["c", "a"]]
    assert chosen.returns.equals(market.returns[["c", "a"]])
    assert (chosen.index, chosen.prices[-1].tolist()) == ("i", [4, 2, 5])
    with pytest.raises(lw.OptionError, match='no "z"'):
        market[["a", "z"]]


@pytest.mark.parametrize("freq", ["h", "B", "W-FRI", "ME"])
def test_nothing_is_earned_across_a_long_gap_whose_rows_are_absent(freq):
    times = pd.date_range("2013", periods=8, freq=freq).append(
        pd.date_range("2017", periods=8, freq=freq)
    )
    prices = pd.DataFrame({"A": [100.0] * 8 + [377.0] * 8}, times)
    prices["B"] = prices["A"].drop(times[7:9])
    assert lw.Market.from_prices(prices).returns.max().tolist() == [0, 0]
    kept = lw.Market.from_prices(prices, max_gap="2000D")
    assert kept.returns.max().tolist() == pytest.approx([2.77, 2.77])


def test_long_bars_after_short_ones_are_no_gap():
    times = pd.bdate_range(end="2012-12-31", periods=8).append(
        pd.date_range("2013", periods=4, freq="YE")
    )
    prices = pd.DataFrame({"A": np.arange(100.0, 112)}, times)
    assert lw.Market.from_prices(prices).returns["A"].count() == 11
