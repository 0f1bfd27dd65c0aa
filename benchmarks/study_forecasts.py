"""`lead-lag-forecast` on real markets, and how often it finds a lead where there is none.

python -m benchmarks.study_forecasts markets    # needs the files in LAGWISE_DATA
python -m benchmarks.study_forecasts chance [MARKETS]
"""

import os
import sys
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import lagwise as lw
from lagwise.reports.text import show

COINS = {"fill": "open", "cost_bps": 10, "spread_bps": "estimate"}
SMALL = COINS | {"capital": 100_000, "max_participation": 0.05}
MINUTES, LATER = "crypto_minute_bars", "crypto_5min_2025_bars"
SECTORS = "us_japan_sectors_bars"
RETURNS = {"kind": "returns"}
STUDIES = (
    ("coins, minutes, April 2021", MINUTES, {}, "next open, 10 bp, spread", COINS),
    ("", MINUTES, {}, "and 100,000 at 5% of volume", SMALL),
    ("coins, 5 minutes, early 2025", LATER, {}, "next open, 10 bp, spread", COINS),
    ("", LATER, {}, "and 100,000 at 5% of volume", SMALL),
    ("US and Tokyo sectors, days", SECTORS, {}, "same close, 2 bp", {"delay": 0}),
    ("", SECTORS, {}, "next open, 2 bp", {"fill": "open"}),
    ("", SECTORS, {}, "next open, 2 bp, spread", {"fill": "open", "spread_bps": "estimate"}),
    ("49 US industries, days", "industries_returns", RETURNS, "next close, 2 bp", {}),
    ("495 US stocks, days", "us_stocks_prices", {"index": "SPY"}, "next close, 2 bp", {}),
    (
        "size deciles to 1987",
        "size_deciles_returns",
        RETURNS | {"end": "1987"},
        "same close, 2 bp",
        {"delay": 0},
    ),
)
FIGURES = ("ic", "own_ic", "lead_p_value", "placebo_p_value", "gross_sharpe", "sharpe", "capacity")


def markets():
    print("| market | fill and costs | IC | own IC | lead p | placebo p | gross | net | capacity |")
    print("|---|---|" + "--:|" * len(FIGURES))
    for name, file, reading, terms, execution in STUDIES:
        market = lw.read_market(Path(os.environ["LAGWISE_DATA"], f"{file}.parquet"), **reading)
        plan = lw.Plan(lw.strategies.LeadLagForecast(), execution=lw.Execution(**execution))
        found = lw.backtest(plan, market).appraisal
        cells = [
            show(found.metrics[key], found.definitions[key].style) if key in found.metrics else ""
            for key in FIGURES
        ]
        print("| " + " | ".join([name, terms, *cells]) + " |", flush=True)


def lead_free(seed, autocorrelation, assets=20, bars=1_500):
    """One common factor with unequal loadings, and fat-tailed noise, through one AR(1) filter."""
    rng = np.random.default_rng(seed)
    shocks = rng.standard_t(5, (bars, assets + 1))
    values = shocks[:, :1] * rng.uniform(0.5, 1.5, assets) + shocks[:, 1:]
    frame = lw.LaggedFactors(assets, bars).returns()
    frame[:] = lfilter([0.005], [1, -autocorrelation], values, axis=0)
    return lw.Market.from_returns(frame)


def chance(count=200):
    def share(key, markets, **execution):
        strategy = lw.strategies.LeadLagForecast(window=500, every=250)
        plan = lw.Plan(strategy, execution=lw.Execution(**execution), placebo=0, ladders=False)
        found = [lw.backtest(plan, m, workers=1, cache=False).metrics[key] for m in markets]
        return f"{np.mean(np.array(found) <= 0.05):.1%}"

    seeds = range(int(count))
    for rho in (0.0, 0.1, 0.3, -0.2):
        rejected = share("lead_p_value", (lead_free(seed, rho) for seed in seeds), delay=0)
        print(f"one factor, autocorrelation {rho}: a lead is found in {rejected}", flush=True)
    walks = [lw.PartialLeads(10, 1_500, late=0, spread_bps=60, stale=0.8, seed=s) for s in seeds]
    for terms in ({"delay": 0}, {"fill": "open", "spread_bps": "estimate"}):
        profitable = share("p_value", (walk.market() for walk in walks), cost_bps=0, **terms)
        print(f"random walks, bounce and stale closes, {terms}: profitable in {profitable}")


if __name__ == "__main__":
    {"markets": markets, "chance": chance}[sys.argv[1]](*sys.argv[2:])
