"""What every benchmark shares: the data, the clock, and the shape of a row.

A benchmark is a module `bench_<topic>.py` with a generator `cases()` of `Case` objects.
Set-up belongs in the generator; only `ours` and `theirs` are timed.
"""

import os
import subprocess
import sys
import threading
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Case:
    """One job, done by lagwise and by a peer or a stated baseline."""

    job: str
    size: str
    ours: Callable[[], object]
    peer: str = ""
    theirs: Callable[[], object] | None = None
    wall: bool = False  # wall-clock time, for parallel work and commands; otherwise one core's CPU
    slow: bool = False  # takes seconds: timed once, so the generator must warm it up
    rounds: int = 1  # turns that the two sides take, so that a busy spell does not fall on one
    note: Callable[[float], str] | None = None  # a further figure, given our seconds


def seconds(call, case):
    """The best of up to 25 runs in about a second, after one to warm up."""
    clock = time.perf_counter if case.wall else time.process_time
    times = []
    with threadpool_limits(None if case.wall else 1):
        if not case.slow:
            call()
        while not times or (not case.slow and len(times) < 25 and sum(times) < 1):
            start = clock()
            call()
            times.append(clock() - start)
    return min(times)


def seconds_and_bytes(call, case):
    """`seconds`, and the call's peak memory.

    That is what the call allocates, or for a long or parallel one, what the process grows by plus
    all that its children hold.
    """
    import psutil

    me, done = psutil.Process(), threading.Event()
    before, earlier, peaks = me.memory_info().rss, set(me.children(recursive=True)), [0]

    def watch():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = {me, *me.children(recursive=True)} - earlier
                peaks.append(sum(process.memory_info().rss for process in family) - before)

    if case.slow or case.wall:
        threading.Thread(target=watch, daemon=True).start()
    best = seconds(call, case)
    done.set()
    if case.wall or best > 3:
        return best, max(peaks) if max(peaks) >= 1e6 else None  # it may have reused freed memory
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return best, peak


def python(*arguments, **how):
    """Run a new interpreter to its end."""
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, **how)


def command(*arguments, **how):
    """Run `lagwise ...` to its end."""
    python("-c", "from lagwise.cli.app import main; main()", *arguments, **how)


def older_checkout():
    """The environment that runs the checkout whose root LAGWISE_BASELINE names; else None."""
    root = os.environ.get("LAGWISE_BASELINE")
    return root and os.environ | {"PYTHONPATH": str(Path(root, "src"))}


@cache
def stock_file():
    """Daily closes of US stocks and SPY, in the folder that LAGWISE_DATA names; else None."""
    path = Path(os.environ.get("LAGWISE_DATA", "")) / "us_stocks_prices.parquet"
    return path if path.exists() else None


@cache
def _stock_returns():
    prices = pd.read_parquet(stock_file()).drop(columns="SPY")
    return prices.pct_change(fill_method=None).iloc[1:]


def returns(assets, bars, end="2019-12-31", real=True):
    """Real stocks without gaps where enough exist; else a fat-tailed market with sectors."""
    if real and stock_file():
        known = _stock_returns().loc[:end].tail(bars).dropna(axis=1)
        if len(known) == bars and known.shape[1] >= 0.9 * assets:
            return known.iloc[:, :assets]
    rng = np.random.default_rng([assets, bars])
    common = rng.standard_t(5, (bars, 12))
    values = common[:, :1] * rng.uniform(0.4, 1.2, assets) + rng.standard_t(4, (bars, assets))
    values += 0.6 * common[:, rng.integers(1, 12, assets)]
    times = pd.date_range(end=end, periods=bars, freq="B" if bars < 20_000 else "h", name="date")
    scale = 0.008 * rng.lognormal(0, 0.3, assets) * (1 if bars < 20_000 else 0.2)
    return pd.DataFrame(values * scale, times, [f"S{i:04}" for i in range(assets)])
