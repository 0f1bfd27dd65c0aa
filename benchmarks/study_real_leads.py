"""The known answers of real markets, in docs/detectors.md and docs/pair.md.

    python -m benchmarks.study_real_leads [power | random_signs | pairs]...

It reads the folder that LAGWISE_DATA names.
"""

import sys

import numpy as np
import pandas as pd

import lagwise as lw
from benchmarks.harness import stock_file

DETECTORS = ("granger", "levy-area", "ccf", "aligned-factors", "dtw-kmedoids")


def returns_in(name, **options):
    return lw.read_market(stock_file().with_name(name), **options).returns


def periods(frame, length, least):
    """Years or days, less those that are far from whole."""
    parts = (part for _, part in frame.groupby(pd.Grouper(freq=length)))
    return [part.dropna(axis=1, how="all") for part in parts if len(part) >= least]


def markets():
    deciles = returns_in("size_deciles_returns.parquet", kind="returns")
    return {
        "size deciles, years 1964-1987": periods(deciles.loc[:"1987"], "YE", 200),
        "size deciles, years 2001-2018": periods(deciles.loc["2001":"2018"], "YE", 200),
        "US and Tokyo sectors, years": periods(
            returns_in("us_japan_sectors_bars.parquet"), "YE", 200
        ),
        "coins by the minute, days": periods(returns_in("crypto_minute_bars.parquet"), "D", 1440),
        "coins by 5 minutes, days": periods(returns_in("crypto_5min_2025_bars.parquet"), "D", 288),
    }


def named(frame, detector=None):
    found = lw.leaders(frame, detector, start=frame.index[0].date(), workers=1)
    return len(found.leaders) + len(found.laggers)


def power(detectors=DETECTORS):
    """The periods in which any asset is named, and in brackets the mean number named."""
    print("| market | periods |", " | ".join(f"`{name}`" for name in detectors), "|")
    for market, parts in markets().items():
        counts = (np.array([named(part, name) for part in parts]) for name in detectors)
        cells = " | ".join(f"{np.count_nonzero(n)} ({n.mean():.1f})" for n in counts)
        print(f"| {market} | {len(parts)} | {cells} |", flush=True)


def random_signs(draws=200):
    """A random sign for each bar keeps volatility and correlation, and removes every lead."""
    rng = np.random.default_rng(0)
    print("| market | `leaders` names an asset | `pair`: p under 5% | `pair` leads |")
    for market, parts in markets().items():
        wrong = []
        for draw in range(draws):
            part = parts[draw % len(parts)]
            part = part.mul(rng.choice([-1, 1], len(part)), axis=0)
            found = lw.pair(part, *rng.choice(part.columns[part.count() > 150], 2, replace=False))
            wrong.append((named(part) > 0, found.p_value <= 0.05, found.leads))
        print(
            f"| {market} |", " | ".join(f"{x:.1%}" for x in np.mean(wrong, axis=0)), "|", flush=True
        )


def pairs():
    deciles = returns_in("size_deciles_returns.parquet", kind="returns")
    print(lw.pair(deciles, "ME10", "ME01", end="1987").verdict)
    print(lw.pair(deciles, "ME10", "ME01", start="2001").verdict)
    for name, *two in (
        ("us_japan_sectors_bars.parquet", "XLK", "1625.T"),
        ("crypto_minute_bars.parquet", "BTC_USDT", "DIA_USDT"),
    ):
        print(lw.pair(lw.read_market(stock_file().with_name(name)), *two).verdict)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (power, random_signs, pairs)}
    for name in sys.argv[1:] or studies:
        studies[name]()
