"""Start-up, and whole backtests through `lagwise run`, from file to tear sheet."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.bench_dtw import PEER, theirs
from benchmarks.harness import Case, command, python, returns, stock_file

DETECTORS = ("dtw-kmedoids", "aligned-factors", "ccf", "levy-area", "kmeans", "spectral")
PORTFOLIO = "strategy.name=cluster-portfolio"
METHODS = {name: [f"strategy.detector.name={name}"] for name in DETECTORS} | {
    "lead-lag-follow": ["strategy.name=lead-lag-follow"],
    "linkage, hrp": [PORTFOLIO, "strategy.clusterer=linkage", "strategy.allocator=hrp"],
    "wavelet-partial, nco": [
        PORTFOLIO,
        "strategy.clusterer=wavelet-partial",
        "strategy.allocator=nco",
    ],
}


def peer_estimate(_):
    """The peer would take too long in full, so it does one window in a hundred."""
    prices = pd.read_parquet(stock_file()).drop(columns="SPY").loc["2000":"2019"]
    history = prices.pct_change(fill_method=None)
    windows = [history.iloc[end - 21 : end].dropna(axis=1) for end in range(22, len(history), 100)]
    start = time.process_time()
    for window in windows:
        theirs(window)
    minutes = (time.process_time() - start) / len(windows) * (len(history) - 21) / 60
    return f"{PEER}, windows alone: {minutes:.0f} min of CPU, extrapolated from {len(windows)}"


def with_empty(variables, *arguments):
    """Run a command with a new, empty folder as each cache that `variables` name."""
    with tempfile.TemporaryDirectory() as folder:
        command(*arguments, env=os.environ | dict.fromkeys(variables.split(), folder))


def small_file(folder, out):
    """On a small file a command is mostly start-up, and importing pandas is the floor of that."""
    (100 * (1 + returns(14, 500)).cumprod()).round(4).to_csv(file := folder / "small.csv")
    pandas = partial(python, "-c", "import pandas")
    for name, *arguments in (("inspect", file), ("run", "--out", out, "--data", file)):
        ours = partial(with_empty, "LAGWISE_CACHE", name, *arguments)
        job = f"`lagwise {name}`"
        yield Case(job, "14 x 500", ours, "`import pandas`", pandas, wall=True, rounds=5)


def start_up(out):
    yield Case("`lagwise --help`", "", partial(command, "--help"), wall=True)
    ours, pandas = (partial(python, "-c", f"import {name}") for name in ("lagwise", "pandas"))
    yield Case("`import lagwise`", "", ours, "`import pandas`", pandas, wall=True)
    yield Case("`lagwise plugins`", "", partial(command, "plugins"), wall=True)
    demo, size = ("demo", "--out", out), "two runs of 20 x 2,520"
    yield Case("`lagwise demo`, warm", size, partial(command, *demo), wall=True)
    unseen = partial(with_empty, "LAGWISE_CACHE", *demo)
    yield Case("`lagwise demo`, detecting anew", size, unseen, wall=True)
    first = partial(with_empty, "NUMBA_CACHE_DIR LAGWISE_CACHE", *demo)
    yield Case("`lagwise demo`, first use, compiling", size, first, wall=True, slow=True)


def backtests(folder, out):
    def case(size, *arguments, method="DTW, 99 placebo draws", note=None):
        run = partial(with_empty, "LAGWISE_CACHE", "run", "--out", out, "--data", *arguments)
        return Case(f"`lagwise run`, {method}", size, run, wall=True, slow=True, note=note)

    def sized(assets, bars, *settings, **more):
        file = folder / f"{assets}-{bars}.parquet"
        returns(assets, bars).to_parquet(file)
        flags = (f"--set={setting}" for setting in ("data.kind=returns", *settings))
        return case(f"{assets:,} x {bars:,}", file, *flags, **more)

    if stock_file():
        dates = ("--set", "data.start=2000-01-01", "--set", "data.end=2019-12-31")
        arguments = (stock_file(), "--set", "data.index=SPY", *dates)
        yield case("US stocks, 2000-2019", *arguments, note=peer_estimate)
    for assets, bars in ((679, 5211), (3000, 250), (40, 4500), (40, 45_000)):
        yield sized(assets, bars)
    for method, settings in METHODS.items():
        sized(14, 300, *settings).ours()  # compiles
        yield sized(500, 300, *settings, method=method)


def cases():
    with tempfile.TemporaryDirectory() as name:
        yield from small_file(Path(name), Path(name, "run"))
        yield from start_up(Path(name, "run"))
        yield from backtests(Path(name), Path(name, "run"))
