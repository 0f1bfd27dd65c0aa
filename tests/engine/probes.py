"""A detector that shows where and how often it ran, and the small runs that use it."""

import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import lagwise as lw

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Probe:
    """Follows signs, and writes a line to `log` for each call."""

    log: str
    lag: int = 1
    pause: float = 0.0

    version = 1

    def detect(self, window):
        with Path(self.log).open("a") as file:
            file.write(f"{os.getpid()} {threading.current_thread().name}\n")
        if self.pause:
            time.sleep(self.pause)
        signs = np.sign(window.returns)
        agree = signs[: -self.lag].T @ signs[self.lag :]
        return lw.LeadLag(window.assets, agree - agree.T, unit="score")

    def calls(self):
        """The process and thread of each call since this was last asked."""
        log = Path(self.log)
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [tuple(line.split(" ", 1)) for line in lines]

    def wait_for(self, calls):
        log, deadline = Path(self.log), time.monotonic() + 120
        while not log.exists() or log.read_text().count("\n") < calls:
            assert time.monotonic() < deadline
            time.sleep(0.005)


def ragged(bars=160, seed=0):
    """Planted leads, an index, a late listing, a gap and a delisting."""
    returns = lw.LaggedFactors(n_assets=14, n_bars=bars, max_lag=3, seed=seed).returns()
    returns["INDEX"] = np.random.default_rng(seed).normal(0, 0.005, bars)
    returns.iloc[:45, 0] = returns.iloc[70:73, 1] = returns.iloc[90:, 2] = np.nan
    return lw.Market.from_returns(returns, index="INDEX")


def plan_of(detector=None, **options):
    detector = detector or lw.detectors.DTWKMedoids(n_clusters=2, band=3)
    strategy = lw.strategies.LeadLagBaskets(detector, leaders=0.3, span=2)
    return lw.Plan(strategy, **{"sizing": lw.Sizing(hold=2), "placebo": 19} | options)


def assert_same(left, right):
    """Bit for bit."""
    if isinstance(left, lw.Result):
        pairs = [(left.weights, right.weights), (left.record.ledger, right.record.ledger)]
        pairs += [(left.record.placebo, right.record.placebo)]
    else:
        pairs = [(left.table, right.table), (left.returns, right.returns)]
    for pair in pairs:
        pd.testing.assert_frame_equal(*pair, check_exact=True, check_freq=False)
    np.testing.assert_equal(dict(left.metrics), dict(right.metrics))


def python(code, *arguments, **environment):
    """Start a script in a process of its own."""
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    out, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    return out
