from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.engine.probes import plan_of, ragged
from tests.research.backtests.test_sweep import Long


def assert_column_is(table, column, assets, values):
    expected = pd.Series(values, assets)
    assert set(table.index) <= set(assets)
    found = table[column].reindex(expected.index, fill_value=0.0)
    np.testing.assert_allclose(found, expected, atol=1e-14, rtol=0)


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_orders_on_cut_data_are_the_full_backtests_decision(delay):
    plan = plan_of(sizing=lw.Sizing(hold=3, vol_target=0.1), execution=lw.Execution(delay, 20))
    market, events = ragged(), []
    full = lw.backtest(plan, market, observers=[events.append])
    by_time = {(type(event), event.time): event for event in events}
    for cut in (50, 66, 71, 73, 95, 101, 159):
        found = lw.orders(plan, market[: cut + 1])
        decided = by_time[lw.Decided, market.times[cut]]
        assert (found.time, found.delay) == (market.times[cut], delay)
        assert found.table["target"].any()
        assert_column_is(found.table, "target", decided.assets, decided.weights)
        if delay:
            assert_column_is(found.table, "held", market.columns, full.weights.iloc[cut].to_numpy())
        elif cut not in (71, 95, 101):  # on those, an asset that is held cannot trade
            filled = by_time[lw.Filled, found.time]
            trades = filled.trades / (1 + full.record.ledger["gross"].iloc[cut])
            assert_column_is(found.table, "trade", filled.assets, trades)


def priced(times=None):
    times = pd.bdate_range(end="2024-03-15", periods=30) if times is None else times
    wobble = 1 + 0.01 * (np.arange(len(times))[::-1] % 2)
    return lw.Market.from_prices(pd.DataFrame({"A": 50 * wobble, "B": 20 * wobble}, times))


@pytest.mark.parametrize(
    "holdings",
    [
        {"A": 0.1, "B": -0.2},
        pd.Series({"A": 1000, "B": -2000}, name="value"),
        pd.Series({"A": 20, "B": -100}, name="Shares"),
    ],
)
def test_trades_lead_from_the_holdings_to_the_target(holdings):
    table = lw.orders(lw.Plan(Long("A", 0.6)), priced(), holdings, 10_000).table
    assert table.index.tolist() == ["A", "B"]
    expected = [[0.6, 0.1, 0.5, 5000, 50, 100], [0, -0.2, 0.2, 2000, 20, 100]]
    np.testing.assert_allclose(
        table[["target", "held", "trade", "value", "price", "shares"]], expected
    )


def test_a_holding_outside_the_data_is_sold_with_a_warning():
    found = lw.orders(lw.Plan(Long("A")), priced(), {"Z": 0.3})
    assert found.table["trade"].to_dict() == {"A": 1.0, "Z": -0.3}
    assert "Held, but not in the data, so sold. Check the names: Z." in found.warnings


def test_holdings_may_be_a_file(tmp_path):
    (tmp_path / "held.csv").write_text("asset,shares\nA,20\n")
    found = lw.orders(lw.Plan(Long("A")), priced(), tmp_path / "held.csv", 10_000)
    assert found.table["held"]["A"] == pytest.approx(0.1)


@pytest.mark.parametrize(("size", "held", "doubted"), [(1, 5, True), (1, 2, False), (9, 15, False)])
def test_holdings_far_larger_than_the_plans_book_are_doubted(size, held, doubted):
    found = lw.orders(lw.Plan(Long("A", size)), priced(), {"A": held})
    assert any("times equity" in line for line in found.warnings) == doubted


def test_the_no_trade_band_applies():
    plan = lw.Plan(Long("A"), lw.Sizing(no_trade_band=0.1))
    trades = [lw.orders(plan, priced(), {"A": held}).table["trade"]["A"] for held in (0.95, 0.5)]
    assert trades == [0, 0.5]


def test_between_rebalances_there_is_nothing_to_trade():
    strategy = lw.strategies.ClusterPortfolio(lw.structure.Linkage(), window=30, every=20)
    assert lw.orders(lw.Plan(strategy), ragged()[:50]).table["trade"].any()
    found = lw.orders(lw.Plan(strategy), ragged()[:55])
    assert found.table["held"].sum() == pytest.approx(1, abs=0.01)
    assert not found.table["trade"].any()
    assert any("no new decision" in line for line in found.warnings)


def test_a_last_window_with_too_few_assets_is_mentioned():
    values = ragged().values.copy()
    values[-6:, :-1] = np.nan
    found = lw.orders(plan_of(), replace(ragged(), values=values, priced=~np.isnan(values)))
    assert any("Too few assets" in line for line in found.warnings)


@pytest.mark.parametrize(
    ("holdings", "capital", "message"),
    [
        (None, -1, "above zero"),
        (None, np.nan, "above zero"),
        (None, "1e6", "a number above zero"),
        (pd.DataFrame({"shares": [1]}), 100, "holdings is a DataFrame"),
        ({"A": -40, "B": 25}, None, "65.0 times equity"),
        ({"A": "lots"}, None, "finite amount"),
        (pd.Series({"A": 1}, name="shares"), None, "--capital"),
    ],
)
def test_bad_holdings_are_refused(holdings, capital, message):
    with pytest.raises(lw.LagwiseError, match=message):
        lw.orders(lw.Plan(Long("A")), priced(), holdings, capital)


def test_a_ruined_plan_has_no_orders():
    with pytest.raises(lw.DataError, match="ruined"):
        lw.orders(lw.Plan(Long("A", 500.0), lw.Sizing(max_leverage=500)), priced())


def once(weights, bar=-2):
    """One decision, on that bar of `priced()`."""
    return lw.strategies.GivenWeights(pd.DataFrame(weights, priced().times[[bar]]))


def shares(**held):
    return pd.Series(held, name="shares", dtype=float)


def bars_of(**columns):
    frame = pd.DataFrame({"date": priced().times, "asset": "A"} | columns)
    return lw.read_market(frame)


def test_shares_come_from_the_price_that_traded():
    market = bars_of(close=50.0, adj_close=200.0)
    table = lw.orders(lw.Plan(Long("A")), market, {}, 10_000).table
    assert table.loc["A", ["price", "shares"]].tolist() == [50, 200]


def test_a_short_that_is_already_held_is_not_sold_again(tmp_path):
    (tmp_path / "held.csv").write_text("Symbol,Side,Quantity\nA,Short,1000\n")
    table = lw.orders(lw.Plan(Long("A", -0.5)), priced(), tmp_path / "held.csv", 100_000).table
    assert table.loc["A", ["held", "shares"]].tolist() == [-0.5, 0]


@pytest.mark.parametrize("fill", ["close", "open"])
@pytest.mark.parametrize("delay", [1, 2, 3])
@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("strategy", [Long("A"), once({"A": 1.0}, 0)])
def test_one_decision_is_bought_once(strategy, own, delay, fill):
    market = bars_of(close=50.0, open=50.0, high=50.0, low=50.0)
    plan, bought = lw.Plan(strategy, execution=lw.Execution(delay, 0, fill=fill)), []
    for day in range(5):
        held = {"A": sum(bought[: max(day + 1 - delay, 0)])} if own else None
        bought.append(lw.orders(plan, market[: day + 1], held).table["trade"]["A"])
    assert bought == [1, 0, 0, 0, 0]


def test_what_is_on_its_way_follows_the_holdings_or_is_stated():
    plan = lw.Plan(once({"A": 1.0}), execution=lw.Execution(delay=2))

    def row(holdings, **more):
        return lw.orders(plan, priced(), holdings, **more).table.loc["A", ["pending", "trade"]]

    assert row({}).tolist() == [1, 0]
    assert row({"A": 1.0}).tolist() == [0, 0]  # it filled early
    assert row({"A": 0.25}).tolist() == [0.75, 0]
    assert row({}, pending={}).tolist() == [0, 1]  # it was never sent
    assert row({}, pending={"A": 0.25}).tolist() == [0.25, 0.75]


@pytest.mark.parametrize("fault", ["split", "frozen"])
def test_a_fresh_fault_in_the_data_is_shown(fault):
    moves = np.random.default_rng(0).normal(0, 0.01, (200, 4))
    times = pd.bdate_range(end="2024-03-15", periods=200)
    prices = pd.DataFrame(100 * np.exp(moves.cumsum(0)), times, list("ABCD"))

    def said():
        found = lw.orders(lw.Plan(Long("A")), lw.Market.from_prices(prices), now=times[-1])
        return [line for line in found.warnings if line.startswith("Data, in the last bars")]

    assert not said()
    if fault == "split":
        prices.iloc[-3:, 1] /= 10
    else:
        prices.iloc[-8:, 1] = prices.iloc[-9, 1]
    assert "B 2024-03" in said()[0]


def test_a_holding_with_no_price_is_listed_apart():
    found = lw.orders(lw.Plan(Long("A")), priced(), shares(A=20, Z=7), 10_000, lot=1)
    assert found.table["shares"].to_dict() == {"A": 180}
    assert found.unpriced.to_dict() == {"Z": 7}
    assert any("Z (7 shares)" in line for line in found.warnings)


@pytest.mark.parametrize(
    ("held", "options", "expected"),
    [
        (shares(), {"lot": 1}, {"A": 123}),  # of 123.4
        (shares(), {"lot": 100}, {"A": 100}),
        (shares(), {"lot": 0.25}, {"A": 123.25}),
        (shares(A=124), {"lot": 1}, {"A": 0}),
        (shares(B=-37.5), {"lot": {"A": 10, "B": 100}}, {"A": 120, "B": 37.5}),
        (shares(A=120, B=1), {"lot": 1, "min_trade": 200}, {"A": 0, "B": -1}),
        (shares(A=123.4 + 1e-9), {}, {"A": 0}),
    ],
)
def test_trades_are_cut_to_what_can_be_sent(held, options, expected):
    table = lw.orders(lw.Plan(Long("A", 0.617)), priced(), held, 10_000, **options).table
    assert table["shares"].to_dict() == expected
    np.testing.assert_allclose(table["trade"] * 10_000, table["shares"] * table["price"])


def test_the_cap_holds_through_bands_lots_and_least_trades():
    plan = lw.Plan(Long("A"), lw.Sizing(max_weight=0.5, no_trade_band=0.2))
    table = lw.orders(plan, priced(), shares(A=103), 10_000, lot=10, min_trade=5_000).table
    assert table["shares"].to_dict() == {"A": -10}


def test_a_trade_is_cut_to_the_usual_volume_and_the_book_stays_neutral():
    times = priced().times
    rows = [{"date": t, "asset": "A", "close": 50.0, "volume": 100} for t in times]
    rows += [{"date": t, "asset": "B", "close": 20.0, "volume": 1e6} for t in times]
    strategy, market = once({"A": 0.5, "B": -0.5}, -1), lw.read_market(pd.DataFrame(rows))
    plan = lw.Plan(strategy, lw.Sizing(neutral="dollar"), lw.Execution(max_participation=0.1))
    found = lw.orders(plan, market, {}, 10_000, lot=1)
    assert found.table["shares"].to_dict() == {"A": 10, "B": -25}
    assert any("max_participation" in line for line in found.warnings)
    assert "sell 25 at 20" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lot": 1}, "--capital"),
        ({"capital": 1, "lot": 0}, "lot is 0"),
        ({"capital": 1, "lot": {"Q": 1}}, "names Q"),
        ({"capital": 1, "min_trade": -1}, "min_trade is -1"),
    ],
)
def test_bad_tickets_are_refused(options, message):
    with pytest.raises(lw.OptionError, match=message):
        lw.orders(lw.Plan(Long("A")), priced(), **options)


FRIDAY = "2024-03-15"
DAYS = pd.bdate_range(end=FRIDAY, periods=300)
MINUTES = pd.date_range(end=f"{FRIDAY} 16:00", periods=20_000, freq="min")
SESSIONS = MINUTES[MINUTES.day_of_week < 5].to_series().between_time("09:31", "16:00").index
HOURS = pd.date_range(end=f"{FRIDAY} 12:00", periods=400, freq="h", tz="UTC")


@pytest.mark.parametrize(
    ("times", "fresh", "stale"),
    [
        (DAYS, "2024-03-19 09:00", "2024-03-20 09:00"),  # Monday may have been a holiday
        (DAYS[:-4], "2024-03-13 09:00", "2024-03-14 09:00"),
        (DAYS.delete(range(250, 290)), "2024-03-18 09:00", "2024-03-20 09:00"),  # an old outage
        (pd.date_range(end=FRIDAY, periods=60), "2024-03-17 09:00", "2024-03-18 09:00"),
        (DAYS[::-5][::-1], "2024-03-25", "2024-03-30"),
        (pd.date_range(end="2024-02-29", periods=30, freq="ME"), "2024-04-05", "2024-05-05"),
        (SESSIONS, "2024-03-18 09:30", "2024-03-18 09:40"),
        (SESSIONS[:-30], f"{FRIDAY} 15:31", f"{FRIDAY} 15:40"),
        (HOURS, f"{FRIDAY} 22:30+09:00", f"{FRIDAY} 11:30-04:00"),
        (HOURS[-30:], f"{FRIDAY} 13:30", f"{FRIDAY} 15:30"),
    ],
)
def test_data_is_stale_once_bars_are_missing(times, fresh, stale):
    def says_stale(now):
        found = lw.orders(lw.Plan(Long("A")), priced(times), now=pd.Timestamp(now))
        return any("stale" in line for line in found.warnings)

    assert (says_stale(fresh), says_stale(stale)) == (False, True)
