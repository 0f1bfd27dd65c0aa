"""A small result of every kind, each made once."""

from functools import cache

import numpy as np
import pandas as pd

import lagwise as lw

HOSTILE = (
    "</script><script>window.hacked=1</script>",
    '<img src="https://example.invalid/x" onerror="window.hacked=1">',
    '<a href="https://example.invalid">a</a>',
    "<!--<script>",
    "<b>b</b>",
    "&amp;",
    "%{x} $a$",
    "{{ 7 * 7 }}",
    "__proto__",
    "constructor",
    "2020-01-01",
    "'\"`\\",
)


@cache
def returns(bars=420, names=None):
    """Twelve assets, of which six follow a factor two days late; and an index."""
    rng = np.random.default_rng(bars)
    factor = rng.normal(0, 0.01, bars + 2)
    values = rng.normal(0, 0.004, (bars, 12)) + np.repeat(np.c_[factor[2:], factor[:-2]], 6, axis=1)
    times = pd.bdate_range("2019-01-01", periods=bars, name="date")
    frame = pd.DataFrame(values, times, list(names or "ABCDEFGHIJKL"))
    return frame.assign(SPY=rng.normal(0.0003, 0.003, bars))


def market(**options):
    return lw.Market.from_returns(returns(**options), index="SPY")


def plan(**options):
    strategy = lw.strategies.LeadLagBaskets(lw.detectors.DTWKMedoids(n_clusters=1), span=1)
    return lw.Plan(strategy, **{"sizing": lw.Sizing(vol_target=0.15), "placebo": 19} | options)


@cache
def run(names=None):
    return lw.backtest(plan(execution=lw.Execution(borrow_rate=0.01)), market(names=names))


@cache
def allocated(clustered=True, names=None):
    plain = None, lw.strategies.allocators.InverseVolatility()
    strategy = lw.strategies.ClusterPortfolio(
        *([lw.structure.DBHT()] if clustered else plain), window=63
    )
    return lw.backtest(lw.Plan(strategy), market(names=names))


@cache
def walked():
    grid = {"strategy.span": [1, 3, 10], "sizing.hold": [1, 2, 5]}
    return lw.walk_forward(plan(placebo=9), market(), grid, train=120, test=80)


def held(weight):
    weights = pd.DataFrame({"A": float(weight)}, returns().index)
    given = lw.Plan(lw.strategies.GivenWeights(weights), lw.Sizing(max_leverage=100))
    return lw.backtest(given, market())


def hourly():
    times = pd.date_range("2018-01-01", periods=45_000, freq="h", tz="America/New_York")
    return pd.Series(np.random.default_rng(0).standard_t(3, len(times)) / 1_000, times)


def minutes(days=5):
    times = pd.date_range("2024-03-04", periods=288 * days, freq="5min", tz="UTC")
    return pd.Series(np.random.default_rng(1).normal(0, 0.001, len(times)), times)


@cache
def crowd(assets=150):
    """Too many assets to name at once, in 15 groups."""
    rng = np.random.default_rng(assets)
    values = rng.normal(0, 0.005, (200, assets)) + np.tile(
        rng.normal(0, 0.01, (200, 15)), assets // 15
    )
    times = pd.bdate_range("2020-01-01", periods=200)
    return pd.DataFrame(values, times, [f"S{n:03}" for n in range(assets)])


def wild():
    """Months of two digits and both signs, and growth that needs a log scale."""
    times = pd.bdate_range("2015-01-01", periods=1_500)
    return pd.Series(np.random.default_rng(3).normal(0.004, 0.03, len(times)), times)


PAGES = {
    "backtest": lambda: run().tearsheet(),
    "forecast": lambda: lw.backtest(
        lw.Plan(lw.strategies.LeadLagForecast(), placebo=9), market(bars=1_300)
    ).tearsheet(),
    "given scores": lambda: lw.backtest(
        lw.Plan(lw.strategies.GivenScores(returns().drop(columns="SPY").shift(1)), placebo=9),
        market(),
    ).tearsheet(),
    "allocator": lambda: allocated().tearsheet(),
    "allocator without clusters": lambda: allocated(False).tearsheet(),
    "thirty bars": lambda: lw.backtest(plan(sizing=lw.Sizing()), market(bars=30)).tearsheet(),
    "never traded": lambda: held(0).tearsheet(),
    "ruined": lambda: held(60).tearsheet(),
    "walk-forward": lambda: walked().tearsheet(),
    "one key": lambda: lw.sweep(plan(placebo=0), market(), {"sizing.hold": [1, 2]}).tearsheet(),
    "comparison": lambda: lw.compare({"leads": run(), "hrp": allocated(), "flat": held(0)}),
    "series": lambda: lw.tearsheet(returns()["A"], returns()["SPY"]),
    "hourly series": lambda: lw.tearsheet(hourly()),
    "five days": lambda: lw.tearsheet(minutes(), minutes()[::-1].set_axis(minutes().index)),
    "wild series": lambda: lw.tearsheet(wild()),
    "long names": lambda: lw.compare(
        {f"{name}: " + "a long name for a run, " * 4: returns()[name] for name in "ABCDEF"}
    ),
    "crowd": lambda: lw.cluster(crowd(), "dbht").tearsheet(),
    "leaders": lambda: lw.leaders(market()).tearsheet(),
    "by dtw": lambda: lw.leaders(market(), "dtw-kmedoids", n_clusters=2).tearsheet(),
    "pair": lambda: lw.pair(market(), "A", "G").tearsheet(),
    "one window": lambda: lw.detect(market().returns.tail(60), "ccf").tearsheet(),
    "recovery": lambda: lw.recovery(
        "dtw-kmedoids",
        {"n_assets": 12},
        {"model.noise": [0.5, 1], "window": [21, 40]},
        seeds=2,
        step=20,
    ).tearsheet(),
    "dbht": lambda: lw.cluster(returns(), "dbht").tearsheet(),
    "wavelets": lambda: lw.cluster(returns(), "wavelet-partial", given="SPY").tearsheet(),
    "multifractal": lambda: lw.multifractal(market(), window=200, n_windows=4).tearsheet(),
}


@cache
def page(name):
    return PAGES[name]()


def table(page, name):
    """The text of a table's cells, by row."""
    blocks = (block for section in page.sections for block in section.blocks)
    (found,) = (b for b in blocks if hasattr(b, "rows") and b.name == name)
    return [[cell.text for cell in row] for row in found.rows]


def trace(page, chart, name):
    return next(t for t in reversed(page.figures[chart].data) if t.name == name)
