"""Ticks: the Hayashi-Yoshida curve beside the lead-lag package's, and a large file to a verdict.

The `bench` extra cannot hold that package, so the curve's rows appear only after:
`pip install Cython wheel setuptools && pip install --no-build-isolation --no-deps lead-lag`
"""

import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Case, command
from lagwise.kernels.hayashi_yoshida import shifted_covariances

MILLISECOND = 10**6
SIDE = 100  # lags on each side of zero


def feeds(count, ticks, gap, late):
    """One walk, seen with noise about every `gap` ms. Series n is `n * late` ms behind."""
    rng = np.random.default_rng(0)
    walk = 100 * np.exp(rng.normal(0, 1e-5, ticks * gap + count * late).cumsum())
    for n in range(count):
        seen = np.sort(rng.choice(ticks * gap, ticks, replace=False))
        times = pd.Timestamp("2024-03-05").value + seen * MILLISECOND
        prices = walk[seen + (count - n) * late] + rng.normal(0, 1e-3, ticks)
        yield pd.Series(prices, pd.DatetimeIndex(times, name="time"), name="price")


def ours(one, other):
    t, s, x, y = one.index.asi8, other.index.asi8, one.to_numpy(), other.to_numpy()
    lags = (-SIDE * MILLISECOND, MILLISECOND, 2 * SIDE + 1)
    sums = shifted_covariances(t, x, s, y, *lags, np.zeros(0, np.int64))[0]
    return np.abs(sums) / np.sqrt(np.square(np.diff(x)).sum() * np.square(np.diff(y)).sum())


def curve(gap):
    """The peer's conversion of its input is left out of its time."""
    from lead_lag import LeadLag

    one, other = feeds(2, 100_000, gap, late=30)
    peer = LeadLag(one.copy(), other.copy(), max_lag=SIDE / 1000)

    def difference(_):
        return f"the curves differ by at most {np.abs(ours(one, other) - peer.contrasts).max():.0e}"

    size = f"100,000 ticks each, {gap} ms apart; 201 lags of 1 ms"
    ours(one, other)
    sides = partial(ours, one, other), "lead-lag", peer.run_inference
    return Case("Hayashi-Yoshida curve", size, *sides, slow=True, note=difference)


def write_trades(path, ticks):
    series = enumerate(feeds(20, ticks // 20, gap=40, late=10))
    frames = (one.to_frame().assign(asset=f"S{n:02}", size=100) for n, one in series)
    pd.concat(frames).sort_index(kind="stable").reset_index().to_parquet(path)


def cases():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trades.parquet"
        job = partial(command, "detect", path, cwd=folder)
        write_trades(path, 100_000)
        job()
        write_trades(path, 10_000_000)
        yield Case("`lagwise detect`", "10 million ticks of 20 series", job, wall=True, slow=True)
    if find_spec("lead_lag"):
        yield curve(gap=20)
        yield curve(gap=4)
