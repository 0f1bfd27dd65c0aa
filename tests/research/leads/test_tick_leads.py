"""Leads in ticks: none where there is none, and the right one where there is."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lagwise.core.errors import DataError, OptionError
from lagwise.data.ticks import Ticks
from lagwise.data.ticks_read import read_ticks
from lagwise.research.leads.tick_leaders import tick_leaders
from lagwise.research.leads.tick_pair import tick_pair
from tests import tick_feeds
from tests.tick_feeds import SECOND, crowd, split, ticks_of, walks


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module")
def late():
    return split(rng(), delay=SECOND // 2)


@pytest.mark.parametrize("feed", tick_feeds.NO_LEAD)
def test_how_often_a_series_prints_is_no_lead(feed):
    pairs = [tick_pair(feed(rng(seed)), "X", "Y") for seed in range(30)]
    assert sum(pair.leads or pair.follows for pair in pairs) <= 5


@pytest.mark.parametrize("seconds", [0.25, 3, -0.25, -3])
def test_a_delay_is_recovered_whichever_is_busier(seconds):
    ticks, names = split(rng(), delay=int(seconds * SECOND)), "XY" if seconds > 0 else "YX"
    found, back = tick_pair(ticks, *names), tick_pair(ticks, *names[::-1])
    assert (found.leads, back.leads, back.follows) == (True, False, True)
    assert found.lag.total_seconds() == pytest.approx(abs(seconds), abs=0.06)
    assert back.reverse == found.forward
    assert 0 < found.interval[0] < found.beta < found.interval[1]
    curve = found.correlations
    peak = curve.loc[curve["correlation"].idxmax()]
    assert peak.name > pd.Timedelta(0)
    assert peak["correlation"] > peak["high"]


def test_an_opposite_move_keeps_its_direction(late):
    inverse = Ticks({"X": late["X"], "Y": replace(late["Y"], price=1 / late["Y"].price)})
    found, plain = tick_pair(inverse, "X", "Y"), tick_pair(late, "X", "Y")
    assert found.leads
    assert (found.lag, found.beta) == (plain.lag, pytest.approx(-plain.beta))
    ranked = tick_leaders(inverse)
    assert ranked.leaders == ["X"]
    assert any("against its leader: X and Y" in note for note in ranked.notes)


@pytest.mark.parametrize("beta", [0.3, -0.3])
def test_snapshots_show_a_partial_lead_of_one_step(beta):
    x, own = rng().normal(0, 1e-4, (2, 5000))
    y = 0.8 * x + beta * np.roll(x, 1) + own
    times = tick_feeds.START + np.arange(5000) * SECOND // 2
    found = tick_pair(ticks_of(X=(times, x.cumsum()), Y=(times, y.cumsum())), "X", "Y")
    assert found.leads
    assert (found.lag, found.beta) == (pd.Timedelta("500ms"), pytest.approx(beta, abs=0.05))


def test_a_jump_between_sessions_changes_nothing(late):
    def overnight(jump):
        def moved(series):
            after = series.times > np.median(late["X"].times)
            times, price = series.times + after * 50_000 * SECOND, series.price * jump**after
            return replace(series, times=times, price=price)

        return tick_pair(Ticks({name: moved(late[name]) for name in "XY"}), "X", "Y")

    calm, jumped = overnight(1.0), overnight(1.5)
    assert "in 2 sessions" in calm.notes[0]
    assert jumped.beta == pytest.approx(calm.beta)
    pd.testing.assert_frame_equal(jumped.correlations, calm.correlations)


def test_a_bad_print_does_not_move_the_answer(late):
    price = late["Y"].price.copy()
    price[1000] *= 10
    found = tick_pair(Ticks({"X": late["X"], "Y": replace(late["Y"], price=price)}), "X", "Y")
    assert found.leads
    assert found.lag.total_seconds() == pytest.approx(0.5, abs=0.06)


def test_options_set_the_period_the_horizon_and_the_cost(late):
    found = tick_pair(late, "X", "Y", start="2024-03-05 09:10", max_lag="700ms", cost_bps=2)
    assert found.first >= pd.Timestamp("2024-03-05 09:10")
    assert found.correlations.index.max() == pd.Timedelta("700ms")
    assert "to 700 ms were tested" in found.notes[0]
    assert found.cost_bps == 2
    assert "in 1 session." not in tick_pair(late, "X", "Y", pause="3s").notes[0]
    quotes = replace(late["Y"], bid=late["Y"].price * 0.9997, ask=late["Y"].price * 1.0003)
    assert tick_pair(Ticks({"X": late["X"], "Y": quotes}), "X", "Y").cost_bps == pytest.approx(3)


@pytest.mark.parametrize(
    ("follower", "options", "message"),
    [
        ("Z", {}, '"Z" is not among the ticks.*X, Y'),
        ("Y.N", {}, "by_venue=True"),
        ("X", {}, 'both "X"'),
        ("Y", {"max_lag": 5}, "max_lag.*with its unit"),
        ("Y", {"max_lag": "0.5"}, "max_lag.*with its unit"),
        ("Y", {"max_lag": "1h"}, "max_lag is 1 h.*up to 1 min"),
        ("Y", {"pause": "soon"}, "pause"),
        ("Y", {"alpha": 2}, "alpha is 2"),
        ("Y", {"start": "2025"}, "No ticks lie between"),
    ],
)
def test_bad_arguments_are_named(late, follower, options, message):
    with pytest.raises(OptionError, match=message):
        tick_pair(late, "X", follower, **options)


def test_series_that_never_meet_or_never_move_are_refused():
    times, (x, y) = walks(rng(), events=1000)
    for other in ((times + 9999 * SECOND, y), (times + 1, 0 * y), (times[:1], y[:1])):
        ticks = ticks_of(X=(times, x), Y=other)
        with pytest.raises(DataError, match="30 turns"):
            tick_pair(ticks, "X", "Y")
        with pytest.raises(DataError, match="No two series"):
            tick_leaders(ticks)


def test_the_busiest_series_is_found_to_lag():
    ticks = crowd(rng(), 4, 0.9, delays=[2 * SECOND])
    found = tick_leaders(ticks, workers=1)
    assert found.laggers == ["S0"]
    assert found.table.loc["S0", "lag"].total_seconds() == pytest.approx(2, abs=0.3)
    assert found.matrix.loc["S1", "S0"] == -found.matrix.loc["S0", "S1"] == pytest.approx(2, 0.1)
    pd.testing.assert_frame_equal(tick_leaders(ticks, workers=3).table, found.table)


def test_a_crowd_with_no_lead_seldom_has_a_leader():
    tables = [tick_leaders(crowd(rng(seed), 4, events=8000)).table for seed in range(20)]
    assert sum(table["role"].any() for table in tables) <= 4


def test_a_series_with_too_few_ticks_is_left_out(late):
    found = tick_leaders(Ticks({**late.series, "Z": late["X"].take(slice(5))}))
    assert found.leaders == ["X"]
    assert any(note.startswith("Left out") and note.endswith("Z.") for note in found.notes)


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("file", "leader", "follower", "seconds"),
    [
        ("bitcoin_two_venues", "bitflyer", "btcbox", (13, 17)),
        ("us_trades.parquet", "SPY", "AIG", (0.01, 10)),
        ("us_trades.parquet", "SPY", "BAC", (0.01, 30)),
        ("binance_spot_perpetual_trades.parquet", "BTCUSDT.usdm", "BTCUSDT.spot", (0.001, 0.05)),
    ],
)
def test_known_leads(real_data, file, leader, follower, seconds):
    ticks = read_ticks(real_data / "ticks" / file)
    found = tick_pair(ticks, leader, follower)
    assert found.leads
    assert seconds[0] <= found.lag.total_seconds() <= seconds[1]
    assert not tick_pair(ticks, follower, leader).leads
    assert leader in tick_leaders(ticks).leaders
