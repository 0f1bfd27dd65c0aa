"""The engine: given weights, outside strategies, a cheap detector on every bar, and the metrics."""

import os
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import empyrical
import numpy as np
import pandas as pd

import lagwise as lw
from benchmarks.harness import Case, command, returns
from lagwise.plugins.builtin.metrics import lagwise_metrics

COST_BPS = 5
VECTORBT = ("sharpe_ratio", "sortino_ratio", "annualized", "annualized_volatility", "max_drawdown")
EMPYRICAL = {
    "sharpe": "sharpe_ratio",
    "sortino": "sortino_ratio",
    "cagr": "cagr",
    "volatility": "annual_volatility",
    "downside_deviation": "downside_risk",
    "max_drawdown": "max_drawdown",
    "calmar": "calmar_ratio",
}
QUANTSTATS = {
    "sharpe": "sharpe",
    "sortino": "sortino",
    "cagr": "cagr",
    "volatility": "volatility",
    "max_drawdown": "max_drawdown",
    "calmar": "calmar",
    "total_return": "comp",
    "hit_rate": "win_rate",
    "profit_loss_ratio": "payoff_ratio",
    "p_value": "probabilistic_sharpe_ratio",
}


def by_lagwise(prices, weights, **how):
    strategy = lw.strategies.GivenWeights(weights)
    plan = lw.Plan(strategy, execution=lw.Execution(cost_bps=COST_BPS))
    return lw.backtest(plan, lw.Market.from_prices(prices), **how).metrics


def by_vectorbt(prices, weights):
    import vectorbt as vbt

    shared = {"group_by": True, "cash_sharing": True, "call_seq": "auto", "init_cash": 1e6}
    orders = {"size_type": "targetpercent", "fees": COST_BPS / 1e4, "min_size": 1e-12}
    book = vbt.Portfolio.from_orders(prices, weights.shift(), freq="D", **orders, **shared)
    figures = book.returns().vbt.returns(freq="D")
    return [getattr(figures, name)() for name in VECTORBT]


def per_bar(bars):
    return lambda time: f"{1e6 * time / bars:,.1f} µs a bar"


def given_weights():
    """From frames to metrics. Ours also runs nine more books, for its ladders."""
    for assets, bars in ((14, 500), (10, 200_000), (33, 45_000), (500, 5_000)):
        prices = 100 * (1 + returns(assets, bars, real=False)).cumprod()
        shares = np.random.default_rng(0).dirichlet(np.ones(assets), bars)
        book = (prices, pd.DataFrame(0.99 * shares, prices.index, prices.columns))
        theirs = partial(by_vectorbt, *book) if find_spec("vectorbt") else None
        rest = {"peer": "vectorbt", "theirs": theirs, "rounds": 2}
        size, job = f"{assets:,} x {bars:,}", "`GivenWeights` with costs, ladders and metrics"
        yield Case(job, size, partial(by_lagwise, *book), wall=True, **rest)
        if bars >= 5_000:
            yield Case("the same on one core", size, partial(by_lagwise, *book, workers=1), **rest)


class Momentum:
    """A strategy from outside the package, which is called at every close."""

    studies = (lw.Study(None, 21),)

    def decide(self, context):
        if (finding := context.findings[0]) is None:
            return None
        return lw.Scores(finding.window.assets, finding.recent(21).sum(axis=0))


def outside_scores():
    for assets, bars in ((30, 5_000), (100, 2_500), (500, 2_500)):
        market = lw.Market.from_returns(returns(assets, bars, real=False))
        judged, bare = (
            partial(metrics_of, lw.Plan(Momentum(), placebo=n), market) for n in (99, 0)
        )
        job = "an outside strategy's scores, 99 draws"
        yield Case(job, f"{assets} x {bars:,}", judged, "no draws", bare, wall=True, rounds=2)


def metrics_of(plan, market):
    return lw.backtest(plan, market).metrics


def stepping():
    market = lw.Market.from_returns(returns(30, 500, real=False))
    rule = lw.strategies.LeadLagBaskets(lw.detectors.LevyArea())
    plan = lw.Plan(rule, lw.Sizing(hold=7, vol_target=0.15))

    def step():
        engine = lw.Engine(plan)
        return [engine.step(bar) for bar in market]

    yield Case("`Engine.step`, baskets with `levy-area`", "30 x 500", step, note=per_bar(500))


def every_bar():
    """A cheap detector on each of many bars, by command, with its run folder."""
    bars = int(os.environ.get("LAGWISE_BENCH_BARS", 500_000))
    with tempfile.TemporaryDirectory() as folder:
        data, out = Path(folder, "prices.parquet"), Path(folder, "run")
        prices = 100 * (1 + returns(30, bars, real=False) / 10).cumprod()
        prices.set_axis(pd.date_range("2020", periods=bars, freq="min")).to_parquet(data)
        prices[:300].to_parquet(small := Path(folder, "small.parquet"))
        options = ("--set=strategy.detector=levy-area", "--set=placebo=19")
        sides = []
        for name, source in (("ours", None), ("theirs", os.environ.get("LAGWISE_BASELINE"))):
            env = os.environ | {"LAGWISE_CACHE": f"{folder}/{name}"}
            env |= {"PYTHONPATH": f"{source}/src"} if source else {}
            run = partial(command, "run", *options, "--out", f"{out}-{name}", env=env)
            if source or name == "ours":
                run("--data", small)
                sides.append(partial(run, "--data", data))
        job = "`lagwise run`, baskets with `levy-area` on every bar, 19 draws"
        peer = ("the older checkout", sides[1]) if len(sides) > 1 else ()
        yield Case(job, f"30 x {bars:,}", sides[0], *peer, wall=True, slow=True)


def measured(series, keys):
    return [lagwise_metrics()[key]().measure(series, 252) for key in keys]


def by_empyrical(series):
    return [getattr(empyrical, name)(series) for name in EMPYRICAL.values()]


def by_quantstats(series):
    from quantstats import stats

    return [getattr(stats, name)(series) for name in QUANTSTATS.values()]


def metrics():
    for bars in (5_000,):
        series, size = returns(14, bars).mean(axis=1), f"{bars:,} bars"
        ours, theirs = partial(measured, series, EMPYRICAL), partial(by_empyrical, series)
        yield Case(f"{len(EMPYRICAL)} metrics", size, ours, "empyrical on a Series", theirs)
        ours = partial(measured, series, QUANTSTATS)
        theirs = partial(by_quantstats, series) if find_spec("quantstats") else None
        yield Case(f"{len(QUANTSTATS)} metrics", size, ours, "quantstats", theirs)


def cases():
    yield from given_weights()
    yield from outside_scores()
    yield from stepping()
    yield from metrics()
    yield from every_bar()
