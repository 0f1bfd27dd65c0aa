"""Longer bars, beside pandas. Ours also finds the layout, checks the data and computes returns."""

import numpy as np
import pandas as pd

import lagwise as lw
from benchmarks.harness import Case, returns


def trades(count, assets):
    rng = np.random.default_rng(0)
    moments = pd.to_timedelta(np.sort(rng.integers(0, 23_400_000_000, count)), "us")
    names = [f"S{number}" for number in range(assets)]
    columns = {
        "time": pd.Timestamp("2024-03-07 09:30", tz="America/New_York") + moments,
        "asset": pd.Categorical.from_codes(rng.integers(0, assets, count), names),
        "price": 100 + rng.random(count),
        "size": rng.integers(1, 500, count),
    }
    return pd.DataFrame(columns)


def pandas_bars(rows):
    groups = rows.groupby([rows.time.dt.floor("1s"), "asset"], observed=True)
    return groups.price.ohlc().assign(volume=groups["size"].sum()).unstack()


def cases():
    rows = trades(3_000_000, 20)
    yield Case(
        "ticks to 1 s bars",
        "3,000,000 of 20",
        lambda: lw.read_market(rows, resample="1s"),
        "pandas groupby",
        lambda: pandas_bars(rows),
    )
    closes = 100 * (1 + returns(500, 8_000)).cumprod()
    yield Case(
        "days to weeks",
        "500 x 8,000",
        lambda: lw.read_market(closes, resample="weekly"),
        "pandas resample",
        lambda: closes.resample("W").last().pct_change(),
    )
