"""Over drawn calendars, a joined bar shows the price of its own time, and never a later one."""

import numpy as np
import pandas as pd
import pytest

import lagwise as lw

HOURS = [
    [("09:30", "16:00")],
    [("09:00", "11:30"), ("12:30", "15:00")],
    [("08:00", "16:30")],
    [("00:00", "00:00")],
]
ZONES = ["America/New_York", "Asia/Tokyo", "Europe/London", "UTC"]


def drawn(rng, first, side):
    """Bars whose price is the minute at which it was known."""
    length = pd.Timedelta(minutes=int(rng.choice([1, 5, 15])))
    zone, hours = rng.choice(ZONES), HOURS[rng.integers(len(HOURS))]
    last = first + pd.Timedelta(days=9)
    starts = pd.date_range(first, last, freq=length, tz=str(zone), inclusive="left")
    if hours != HOURS[-1]:
        open_ = [starts.indexer_between_time(*ends, include_end=False) for ends in hours]
        starts = starts[np.concatenate(open_)].sort_values()
        starts = starts[
            (starts.day_of_week < 5) & (starts.day_of_year != rng.choice(starts.day_of_year))
        ]
    return pd.Series(minutes(starts + length), starts if side == "start" else starts + length)


def minutes(times):
    return np.asarray((times - pd.Timestamp("2024", tz="UTC")) / pd.Timedelta(minutes=1))


@pytest.mark.parametrize("seed", range(12))
def test_intraday_files_of_any_hours_lengths_zones_and_sides(tmp_path, seed):
    rng = np.random.default_rng(seed)
    first = pd.Timestamp(rng.choice(["2024-03-04", "2024-03-25", "2024-10-28"]))  # summer time
    for name in "ABC":
        bars = drawn(rng, first, rng.choice(["start", "end"]))
        bars.rename(name).to_csv(tmp_path / f"{name}.csv", index_label="time")
    market = lw.read_market(tmp_path, resample="30min")
    age = minutes(market.times)[:, None] - market.prices
    assert (age[market.priced] == 0).all()
    assert market.priced.sum(axis=0).min() >= 60
