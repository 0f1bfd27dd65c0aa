"""Returns come from the adjusted price, and the prices that traded are kept beside it."""

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.data.samples import assert_moves_as, ohlcv, prices, read

NAN = np.nan
DAYS = pd.bdate_range("2024-01-02", periods=6, name="date")
TRUE = pd.Series([100, 102, 101, 104, 103, 106.0], DAYS)
SPLIT = np.array([1, 1, 1, 2, 2, 2.0])  # shares for each one at the start
BARS = {"A": ohlcv(seed=1), "B": ohlcv(seed=2)}
BARS = {k: v.assign(Bid=v.Close * 0.999, Ask=v.Close * 1.001) for k, v in BARS.items()}


def held(market, weight=1.0):
    weights = pd.DataFrame(weight, market.times[:1], market.assets[:1])
    plan = lw.Plan(
        lw.strategies.GivenWeights(weights),
        execution=lw.Execution(delay=0, cost_bps=0),
    )
    return (1 + lw.backtest(plan, market).returns).prod() - 1


@pytest.mark.parametrize("layout", ["long.csv", "long.parquet", "levels.csv", "frame", "folder"])
def test_every_layout_keeps_what_traded(tmp_path, layout):
    levels = pd.concat(BARS, axis=1, names=["Ticker", "Price"])
    rows = pd.concat(BARS, names=["Ticker"]).reset_index().sample(frac=1, random_state=0)
    rows.to_csv(tmp_path / "long.csv", index=False)
    rows.to_parquet(tmp_path / "long.parquet")
    levels.swaplevel(axis=1).to_csv(tmp_path / "levels.csv")
    (tmp_path / "folder").mkdir()
    for name, bars in BARS.items():
        bars.to_csv(tmp_path / "folder" / f"{name}.csv")
    market = lw.read_market(levels if layout == "frame" else tmp_path / layout)
    assert_moves_as(market, levels.xs("Adj Close", axis=1, level=1))
    for field in ("Close", "Open", "High", "Low", "Volume"):
        found = market.prices if field == "Close" else getattr(market, field.lower())
        np.testing.assert_array_equal(found.T, [BARS[name][field] for name in market.columns])
    np.testing.assert_allclose(market.spread, 0.002)


def test_a_file_without_an_adjusted_close_keeps_its_price_beside_one_with(tmp_path):
    BARS["A"].to_csv(tmp_path / "A.csv")
    BARS["B"][["Close"]].to_csv(tmp_path / "B.csv")
    np.testing.assert_array_equal(lw.read_market(tmp_path).prices.T, [BARS[n].Close for n in "AB"])


def test_opens_are_left_out_where_their_unit_is_unknown():
    assert lw.read_market(BARS["A"].drop(columns="Close")).open is None
    assert lw.read_market(BARS["A"], column="Open").high is None


def test_a_crossed_quote_has_no_spread():
    quotes = pd.DataFrame({"close": 10, "bid": [9.9, 10.1, 0], "ask": [10.1, 9.9, 10]}, DAYS[:3])
    np.testing.assert_allclose(lw.read_market(quotes).spread[:, 0], [0.02, NAN, NAN])


def test_a_missing_close_follows_from_the_adjusted_one():
    bars = pd.DataFrame({"close": 4 * TRUE.mask(TRUE == 104), "adj_close": TRUE})
    np.testing.assert_allclose(lw.read_market(bars).prices[:, 0], 4 * TRUE)


def test_swapped_highs_and_lows_are_refused():
    with pytest.raises(lw.DataError, match='"Low" is above "High"'):
        lw.read_market(BARS["A"].rename(columns={"High": "Low", "Low": "High"}))


@pytest.mark.parametrize("make", [lw.read_market, lw.Market.from_prices])
def test_a_price_of_zero_is_missing(make):
    market = make(pd.DataFrame({"A": [100, 100, 0, 100, 100, 100], "B": TRUE}, DAYS))
    assert held(market, 0.5) == pytest.approx(0, abs=1e-12)
    assert "Prices of 0, read as missing: 1." in market.notes


def test_a_holiday_row_of_zeros_ruins_nobody(tmp_path):
    frame = prices()
    frame.iloc[10] = 0
    market = read(tmp_path, frame.to_csv())
    assert held(market) == pytest.approx(frame.AAA.iloc[-1] / frame.AAA.iloc[0] - 1)


def test_a_total_loss_can_be_stated():
    bars = pd.DataFrame({"close": [10, 9, 8, 0], "delisting_return": [NAN] * 3 + [-1]}, DAYS[:4])
    assert lw.read_market(bars).returns.iloc[-1, 0] == -1
    tiny = lw.read_market(bars.close.replace(0, 1e-9).to_frame("A"))
    assert tiny.returns.iloc[-1, 0] == pytest.approx(-1)


def crsp(last_return, delisting, label="RET"):
    rows = [f"PERMNO,date,TICKER,PRC,{label},DLRET"]
    rows += [f"10001,{day:%Y%m%d},AA,20,0.0," for day in DAYS[:3]]
    rows += [f"10001,{DAYS[3]:%Y%m%d},AA,,{last_return},{delisting}"]
    return "\n".join(rows + [f"10002,{day:%Y%m%d},BB,-5,-0.01," for day in DAYS])


@pytest.mark.parametrize(
    ("own", "delisting", "both"),
    [
        (-0.004, -0.9, 0.996 * 0.1 - 1),
        *((missing, -0.9, -0.9) for missing in ("", "C", -99)),
        *((0.01, code, 0.01) for code in ("S", "T", "A", "P", -55, -88)),
        (0.01, -1, -1),
    ],
)
def test_a_delisting_return_joins_the_last_bar(tmp_path, own, delisting, both):
    market = read(tmp_path, crsp(own, delisting), kind="returns")
    assert market.returns["10001"].iloc[3] == pytest.approx(both)
    assert market.prices[0].tolist() == [20, 5]


def test_a_holder_takes_the_delisting_return(tmp_path):
    market = read(tmp_path, crsp(-0.004, -0.9), kind="returns")
    assert held(market) == pytest.approx(-0.9004)
    assert held(read(tmp_path, crsp("", -0.9), column="PRC")) == pytest.approx(-0.9)


def test_delisting_returns_are_in_the_unit_of_the_others(tmp_path):
    market = read(tmp_path, crsp(-50, -50).replace("-0.01", "-1.5"), kind="percent-returns")
    assert market.returns["10001"].iloc[3] == pytest.approx(-0.75)


def test_returns_that_hold_the_delisting_do_not_take_it_twice(tmp_path):
    market = read(tmp_path, crsp(-0.91, -0.9, "DlyRet"), kind="returns")
    assert market.returns["10001"].iloc[3] == -0.91


PAID = np.array([1, 1, 1, 1, 1.01, 1.01])


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    "columns",
    [
        {"prccd": TRUE / SPLIT / PAID, "ajexdi": 2 / SPLIT, "trfd": 1.5 * PAID},
        {"prccm": TRUE / SPLIT, "ajexm": 2 / SPLIT, "trfm": NAN},
        {"prccd": TRUE / SPLIT, "ajexdi": 2 / SPLIT, "trfd": [NAN, 1.5, 1.5, NAN, 1.5, NAN]},
        {"PRC": TRUE / SPLIT * [1, -1, 1, 1, -1, 1], "CFACPR": 2 / SPLIT},
        {"close": TRUE / SPLIT / PAID, "adj_factor": SPLIT * PAID},
        {"close": TRUE / SPLIT / PAID, "adj_factor": 1 / SPLIT / PAID},
        {"close": TRUE / SPLIT, "AdjustmentFactor": [1, 1, 1, 0.5, 1, 1]},
        {"close": TRUE / SPLIT, "split": [1, 1, 1, 2, 1, 1]},
        {"close": TRUE * SPLIT, "split": [0, 0, 0, 0.5, 0, 0]},
        {"close": TRUE, "split": [1, 1, 1, 2, 1, 1]},
        {"close": TRUE / PAID, "split": 1, "dividend": [0, 0, 0, 0, 1.03 / 1.01, 0]},
        {"Close": TRUE, "Dividends": [0, 0, 1, 0, 0, 0], "Stock Splits": [0, 0, 0, 2, 0, 0]},
    ],
)
def test_a_vendors_factors_adjust_the_returns_and_not_the_price(tmp_path, columns, step):
    rows = pd.DataFrame({"tic": [*"XXXYYY"], "gvkey": "001690", **columns}, DAYS)
    market = read(tmp_path, rows[::step].to_csv())
    assert_moves_as(market, TRUE.to_frame("001690"))
    np.testing.assert_allclose(market.prices[:, 0], rows.iloc[:, 2].abs())


def test_issues_of_one_company_are_assets_of_their_own():
    rows = [
        pd.DataFrame({"gvkey": firm, "iid": issue, "prccd": TRUE * n})
        for n, (firm, issue) in enumerate([("7", "01"), ("7", "02"), ("8", "01")], 1)
    ]
    assert lw.read_market(pd.concat(rows)).assets == ("7-01", "7-02", "8")


@pytest.mark.parametrize("oil", [[18.27, -37.63, 10.01], [20.1, 19.9, 18.27, -37.63, -2.5, 13.8]])
def test_a_negative_price_is_not_taken_for_a_return(oil):
    with pytest.raises(lw.DataError, match=r"-37.63 on .* cannot be negative") as caught:
        lw.read_market(pd.DataFrame({"WTI": oil}, DAYS[: len(oil)]))
    assert "kind" not in str(caught.value)


@pytest.mark.parametrize("factors", [["ajexdi", "trfd"], ["adj_factor"], ["split", "dividend"]])
def test_later_factors_change_no_earlier_return(factors):
    rng = np.random.default_rng(0)
    columns = {name: rng.choice([NAN, 1, 1.01, 0.5, 2], 60) for name in factors}
    bars = ohlcv()[["Close"]].assign(**columns)
    whole = lw.read_market(bars).values
    for rows in (2, 3, 10, 40):
        np.testing.assert_allclose(lw.read_market(bars[:rows]).values, whole[:rows], atol=1e-12)


@pytest.mark.realdata
def test_splits_and_dividends_give_the_vendors_adjusted_close(real_data):
    bars = pd.read_parquet(real_data / "us_stocks_raw_bars.parquet")
    theirs, ours = (lw.read_market(b).values for b in (bars, bars.drop(columns="adj_close")))
    assert (np.abs(ours - theirs) > 1e-5).sum() == 1  # a listed split that the price does not show
