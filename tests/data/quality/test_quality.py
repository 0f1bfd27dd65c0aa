import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.data.quality.checks import closes_apart, findings


def clean(bars=500, assets=12, seed=0):
    """Fat tails, one common factor, a crash of the whole market, and an asset that ends."""
    rng = np.random.default_rng(seed)
    moves = 0.008 * (rng.standard_t(5, (bars, 1)) + rng.standard_t(5, (bars, assets)))
    moves[30:32] += [[-0.25], [0.25]]
    times = pd.bdate_range("2020-01-01", periods=bars)
    frame = pd.DataFrame(100 * np.exp(moves.cumsum(axis=0)), times).add_prefix("S")
    frame.iloc[-20:, -1] = np.nan
    return frame


def found(frame):
    market = lw.Market.from_prices(frame, max_gap="90D")
    return {finding.kind: finding for finding in findings(market)}


@pytest.mark.parametrize(("bars", "assets"), [(60, 300), (500, 12), (3000, 40), (300, 1500)])
def test_nothing_is_invented(bars, assets):
    assert found(clean(bars, assets)) == {}


@pytest.mark.parametrize(
    ("rows", "factor", "kind", "detail"),
    [
        (slice(200, 201), 0.7, "spikes", "undone on 2020-10-08"),
        (slice(200, 202), 10, "spikes", "undone on 2020-10-09"),
        (slice(200, None), 0.5, "splits", "like 2 for 1"),
        (slice(200, None), 10, "splits", "like 1 for 10"),
        (slice(200, None), 0.58, "jumps", "-4"),
    ],
)
def test_a_false_move_is_flagged_once_by_asset_and_date(rows, factor, kind, detail):
    frame = clean()
    frame.iloc[rows, 3] *= factor
    faults = found(frame)
    assert list(faults) == [kind]
    (case,) = faults[kind].cases
    assert (case.asset, case.time) == ("S3", frame.index[200])
    assert detail in case.detail


@pytest.mark.parametrize(("shift", "words"), [(1, "a bar behind"), (-1, "a bar ahead of")])
@pytest.mark.parametrize(("bars", "assets"), [(250, 12), (2000, 3), (400, 1200)])
def test_one_shifted_column_is_named_alone(shift, words, bars, assets):
    frame = clean(bars, assets)
    frame["S1"] = frame.S1.shift(shift)
    (case,) = found(frame)["shifted"].cases
    assert case.asset == "S1"
    assert words in case.detail


def test_stale_prices():
    frame = clean()
    frame.iloc[100:108, 2] = frame.iloc[99, 2]
    frame["S5"] = frame.S5.iloc[::2].reindex(frame.index).ffill()
    cases = found(frame)["stale"].cases
    assert [case.asset for case in cases] == ["S5", "S2"]
    assert (cases[1].time, "8 bars" in cases[1].detail) == (frame.index[100], True)


def test_duplicates_are_found_at_any_scale_and_over_part_of_the_time():
    frame = clean().assign(copy=lambda table: (3 * table.S4[100:]).round(2))
    (case,) = found(frame)["duplicates"].cases
    assert case.asset == "copy"
    assert case.detail.endswith("with S4")


def test_rows_and_gaps():
    frame = clean()
    frame.iloc[100, 1:] = np.nan
    frame.iloc[150] = frame.iloc[149]
    frame.iloc[200:240, 6] = np.nan
    faults = found(frame.drop(frame.index[300:310]))
    firsts = {kind: finding.cases[0].time for kind, finding in faults.items()}
    rows = {"empty-rows": 100, "filled-rows": 150, "gaps": 199, "absent-rows": 299}
    assert firsts == {kind: frame.index[row] for kind, row in rows.items()}


def test_outages_are_absent_rows_and_nights_and_lunches_are_not():
    frame = clean(2000, 3).set_axis(pd.date_range("2024-01-01", periods=2000, freq="h"))
    by_day = frame[frame.index.hour.isin([9, 10, 11, 13, 14]) & (frame.index.day_of_week < 5)]
    for table in (frame, by_day):
        assert "absent-rows" not in found(table)
        (case,) = found(table.drop(pd.to_datetime(["2024-02-06 10:00", "2024-02-06 11:00"])))[
            "absent-rows"
        ].cases
        assert case.time == pd.Timestamp("2024-02-06 09:00")


def test_survivors_are_told_from_indices():
    calm = clean(1500).iloc[:, :-1]
    calm.iloc[100:120, 0] = calm.iloc[99, 0]
    wild = calm**2
    assert list(found(wild)) == list(found(wild.add_prefix("Firm "))) == ["survivors", "stale"]
    assert list(found(calm)) == ["stale", "survivors"]
    assert list(found(calm.add_prefix("Sector "))) == ["stale"]
    deciles = (calm**0.2).mul(calm.S1**0.8, axis=0)
    assert "survivors" not in found(deciles)


def test_coins_do_not_split():
    coins = clean().set_axis(pd.date_range("2020-01-01", periods=500))
    coins.iloc[204:, 3] *= 2
    assert list(found(coins)) == ["jumps"]
    stocks = coins.assign(S3=coins.S3.where(coins.index.day_of_week < 5))
    assert list(found(stocks)) == ["splits"]


@pytest.mark.parametrize("ago", [1, 2, 3])
def test_a_split_in_the_last_bars_comes_first(ago):
    frame = clean()
    for column in range(5):
        frame.iloc[100 + 50 * column :, column] /= 20
    assert not found(frame)["splits"].recent
    frame.iloc[-ago:, 8] /= 10
    fault = found(frame)["splits"]
    assert fault.recent
    assert fault.cases[0][:2] == ("S8", frame.index[-ago])


def test_a_price_frozen_at_the_end_comes_first():
    frame = clean()
    frame.iloc[100:140, :5] = frame.iloc[99, :5]
    frame.iloc[-8:, 2] = frame.iloc[-9, 2]
    coin = clean(700, 2, seed=1).S0.set_axis(pd.date_range("2020-01-01", periods=700))
    for table in (frame, pd.concat([frame, coin.rename("BTC")], axis=1, sort=True)):
        fault = found(table)["stale"]
        assert fault.recent
        assert fault.cases[0].asset == "S2"
        assert "the last 8 bars" in str(fault)


def test_weekends_beside_coins_are_no_fault():
    frame = clean(400, 34).set_axis(pd.date_range("2021-01-04", periods=400))
    frame.loc[(frame.index.day_of_week >= 5) | (frame.index == "2021-07-05"), "S4":] = np.nan
    assert found(frame) == {}
    assert not lw.inspect(frame).assets.missing.any()


@pytest.mark.parametrize("beside", ["a coin", "empty rows", "another zone"])
def test_nights_and_lunches_beside_other_hours_are_no_fault(beside):
    times = pd.date_range("2024-02-19", periods=96 * 42, freq="15min", tz="UTC")
    frame = (clean(len(times) + 40, 7)[40:] ** 0.1).set_axis(times).iloc[:, :6]

    def shut(zone):
        local = times.tz_convert(zone)
        return ~local.hour.isin([9, 10, 11, 13, 14, 15]) | (local.day_of_week >= 5)

    frame.loc[shut("America/New_York"), "S1":] = np.nan
    if beside != "a coin":
        frame.loc[shut("Asia/Tokyo" if beside == "another zone" else "America/New_York"), "S0"] = (
            np.nan
        )
    assert found(frame if beside == "empty rows" else frame.dropna(how="all")) == {}


def test_bars_that_get_shorter_leave_no_hole():
    frame = clean()
    assert "absent-rows" not in found(pd.concat([frame[:200:21], frame[210:]]))


def test_a_halt_and_a_delisting_are_told_apart():
    frame = clean()
    frame.iloc[100:120, 1] = frame.iloc[100:300, 2] = np.nan
    cases = found(frame)["gaps"].cases
    assert {case.asset: "new listing" in case.detail for case in cases} == {"S1": False, "S2": True}


def test_early_closes_show_in_the_returns_of_daily_bars_only():
    frame = clean()
    assert closes_apart(lw.Market.from_prices(frame)) == ()
    frame["S1"] = frame.S1.shift()
    assert closes_apart(lw.Market.from_prices(frame)) == ("S1",)
    minutes = frame.set_axis(pd.date_range("2024-01-01", periods=500, freq="min"))
    assert closes_apart(lw.Market.from_prices(minutes)) == ()


@pytest.mark.parametrize("hour", [0, 16])
def test_early_closes_show_in_the_stamps(tmp_path, hour):
    frame = clean(200).shift(hour, "h")
    for name, zone in (("S0", "America/New_York"), ("S1", "America/Toronto")):
        frame[name].tz_localize(zone).to_csv(tmp_path / f"{name}.csv")
    assert closes_apart(lw.read_market(tmp_path)) == ()
    frame.S2.tz_localize("Europe/Paris").to_csv(tmp_path / "S2.csv")
    assert closes_apart(lw.read_market(tmp_path)) == ("S2",)


def test_early_closes_show_in_resampled_hours():
    frame = clean(600, 3).iloc[:, :2].set_axis(pd.date_range("2024-01-01", periods=600, freq="h"))
    frame["S1"] = frame.S1.between_time("09:00", "15:00")
    assert closes_apart(lw.read_market(frame, resample="daily")) == ("S1",)


def test_a_total_loss_after_which_an_asset_trades():
    returns = clean().pct_change()
    returns.iloc[200, 3] = -1
    (fault,) = findings(lw.Market.from_returns(returns))
    assert (fault.kind, fault.assets) == ("zeros", ("S3",))


def test_findings_are_ranked_and_one_line_each():
    frame = clean().rename(columns={"S3": "two\nlines"})
    frame.iloc[100:120, 0] = frame.iloc[99, 0]
    frame.iloc[[200, 250, 300, 350, 400], 3] *= 2
    frame["S7"] = frame.S7.shift()
    faults = found(frame)
    assert list(faults) == ["shifted", "spikes", "stale"]
    assert not any("\n" in str(finding) for finding in faults.values())
    assert str(faults["spikes"]).endswith(" more.")


@pytest.mark.parametrize("bars", [0, 1, 2, 25])
def test_tiny_markets(bars):
    assert findings(lw.Market.from_prices(clean(60, 1))[:bars]) == ()
