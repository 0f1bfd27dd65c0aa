"""How often ticks with no lead are said to have one: `python -m benchmarks.study_ticks [RUNS]`."""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np

from lagwise.data.ticks_read import read_ticks
from lagwise.research.leads.tick_leaders import tick_leaders
from lagwise.research.leads.tick_pair import tick_pair
from tests import tick_feeds

REAL = (("fx_quotes.parquet", "EURUSD.fxcm"), ("us_trades.parquet", "AIG"))


def feeds():
    for make in tick_feeds.NO_LEAD:
        yield make.__name__, make
    for file, name in REAL:
        if (path := Path(os.environ.get("LAGWISE_DATA", "")) / "ticks" / file).exists():
            yield f"{name}, split", partial(tick_feeds.split, feed=read_ticks(path)[name])


def main(runs=400):
    print("| no lead | the busier is said to lead | the quieter |\n|---|--:|--:|")
    for name, make in feeds():
        pairs = (tick_pair(make(np.random.default_rng(seed)), "X", "Y") for seed in range(runs))
        leads, follows = np.mean([(pair.leads, pair.follows) for pair in pairs], axis=0)
        print(f"| {name} | {leads:.1%} | {follows:.1%} |", flush=True)
    for correlation in (0.5, 0.0):
        crowds = (tick_feeds.crowd(np.random.default_rng(n), 8, correlation) for n in range(runs))
        named = np.mean([tick_leaders(crowd).table["role"].any() for crowd in crowds])
        print(f"\n8 series, correlated {correlation}: any is named in {named:.1%}.", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
