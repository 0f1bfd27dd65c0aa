"""Sweeps, the disk cache, orders and workers, on twenty years of 500 stocks. Takes five minutes."""

import math
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from distributed import Client, LocalCluster

import lagwise as lw
from benchmarks.harness import Case, command, returns, stock_file
from benchmarks.study_sweeps import GRID
from lagwise.engine.spreading import REMOTE_PLANS

PLAN = lw.Plan(
    lw.strategies.LeadLagBaskets(lw.detectors.DTWKMedoids()), lw.Sizing(hold=7, vol_target=0.15)
)
ONCE = {"wall": True, "slow": True}
PROJECTED_BARS, PROJECTED_CORES = 5_000, 100


def prices():
    if stock_file():
        return pd.read_parquet(stock_file()).loc["2000":"2019"]
    made = returns(500, 5031)
    return (1 + made.assign(SPY=made.mean(axis=1))).cumprod()


def run(plan, market, **how):
    return lw.backtest(plan, market, **how).metrics


def size_of(market):
    return f"{len(market.assets)} x {len(market):,}"


def sweeps(folder, frame, market):
    """A run and a sweep that both start with an empty cache, and then commands on a warm one."""
    lw.sweep(PLAN, market[:60], {"strategy.span": [1, 3]}, cache=False)
    yield Case(
        *("`lw.sweep`, 64 settings, 99 placebo draws", size_of(market)),
        partial(lw.sweep, PLAN, market, GRID, cache=False),
        *("one run", partial(run, PLAN, market[:-1])),  # which fills the cache
        **ONCE,
    )
    frame.to_parquet(folder / "prices.parquet")
    data = ("--data", folder / "prices.parquet", "--index", "SPY")
    for job, arguments in {
        "`lagwise orders` after one new bar": ("orders",),
        "`lagwise run`, another span, warm cache": (
            "run",
            "--set=strategy.span=3",
            "--out",
            folder / "run",
        ),
    }.items():
        yield Case(job, size_of(market), partial(command, *arguments, *data), **ONCE)


def workers(market):
    """On a part of the history, so that each way of working can be timed."""
    swept = partial(lw.sweep, PLAN, market, GRID, cache=False)
    job, two = "`lw.sweep`, 64 settings, two threads", partial(swept, workers=2)
    yield Case(job, size_of(market), two, "one", partial(swept, workers=1), **ONCE)
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    memory = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
    with (
        patch.dict(os.environ, memory),
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        lw.sweep(PLAN, market[:100], GRID, executor=client, cache=False)
        job, dask = "the same on two Dask workers", partial(swept, executor=client)
        yield Case(job, size_of(market), dask, "two threads", two, **ONCE)


def projection(market):
    """Workers share out the windows and the points. The rest is one thread on your machine."""
    costs = {}

    def measure():
        with ThreadPoolExecutor(1) as pool:
            everywhere, here = time.process_time(), time.thread_time()
            lw.sweep(PLAN, market, GRID, executor=pool, cache=False)
            costs["here"] = time.thread_time() - here
            costs["shared"] = time.process_time() - everywhere - costs["here"]

    def note(_):
        here, shared = (PROJECTED_BARS / len(market) * costs[part] for part in ("here", "shared"))
        jobs = min(PROJECTED_CORES, math.prod(map(len, GRID.values())) // REMOTE_PLANS)
        return (
            f"measured: {costs['shared']:.1f} s on workers, {costs['here']:.1f} s here. Projection "
            f"to {PROJECTED_BARS:,} bars: {here + shared:.0f} s on one core; on {PROJECTED_CORES} "
            f"cores ({jobs} for books), about {here + shared / jobs:.0f} s plus the network"
        )

    yield Case("the same on one worker", size_of(market), measure, slow=True, note=note)


def cases():
    frame = prices()
    market = lw.Market.from_prices(frame, index="SPY")
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, LAGWISE_CACHE=folder):
        yield from sweeps(Path(folder), frame, market)
        yield from workers(market[-750:])
        yield from projection(market[-750:])
