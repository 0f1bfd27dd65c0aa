"""The engine: given weights, the two lead-lag rules, and the metrics."""

import os
import tempfile
from functools import partial
from importlib.util import find_spec
from itertools import product
from unittest import mock

import empyrical
import numpy as np
import pandas as pd

import lagwise as lw
from benchmarks.harness import Case, returns, seconds
from lagwise.plugins.builtin.metrics import lagwise_metrics
from lagwise.research.backtests.runner import Runner

COST_BPS = 5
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


def by_lagwise(prices, weights):
    strategy = lw.strategies.GivenWeights(weights)
    plan = lw.Plan(strategy, execution=lw.Execution(cost_bps=COST_BPS))
    return lw.backtest(plan, lw.Market.from_prices(prices)).returns


def by_vectorbt(prices, weights):
    import vectorbt as vbt

    shared = {"group_by": True, "cash_sharing": True, "call_seq": "auto", "init_cash": 1e6}
    orders = {"size_type": "targetpercent", "fees": COST_BPS / 1e4, "min_size": 1e-12}
    return vbt.Portfolio.from_orders(prices, weights.shift(), **orders, **shared).returns()


def per_bar(bars, each="a bar"):
    return lambda time: f"{1e6 * time / bars:,.0f} µs {each}"


def given_weights():
    """From frames to net returns. Ours also runs ten more books, for its ladders."""
    for assets, bars in ((14, 500), (500, 5_000), (3_000, 2_000), (33, 45_000)):
        prices = 100 * (1 + returns(assets, bars)).cumprod()
        shares = np.random.default_rng(0).dirichlet(np.ones(prices.shape[1]), bars)
        book = (prices, pd.DataFrame(0.99 * shares, prices.index, prices.columns))
        theirs = partial(by_vectorbt, *book) if find_spec("vectorbt") else None
        size, slow = f"{prices.shape[1]:,} x {bars:,}", assets > 500
        job = ("GivenWeights with costs", size, partial(by_lagwise, *book), "vectorbt", theirs)
        yield Case(*job, slow=slow, note=per_bar(bars))


def rules():
    """With the detector's answers already on disk, so that the engine is what is timed."""
    sizing = lw.Sizing(hold=7, vol_target=0.15)
    for assets, bars in ((14, 500), (500, 500), (3_000, 50)):
        frame = returns(assets, bars)
        market = lw.Market.from_returns(frame, index=frame.mean(axis=1))
        size, detector = f"{frame.shape[1]:,} x {bars:,}", lw.detectors.DTWKMedoids()
        for rule in (lw.strategies.LeadLagBaskets, lw.strategies.LeadLagFollow):
            bare, full = (
                partial(lw.backtest, lw.Plan(rule(detector), sizing, **more), market, workers=1)
                for more in ({"placebo": 0, "ladders": False}, {})
            )
            alone = Case(f"{rule.__name__}, cached", size, bare, note=per_bar(bars))
            yield alone
            one = seconds(bare, alone)
            yield Case(
                f"{rule.__name__}, cached, with 99 draws and ladders",
                size,
                full,
                note=lambda time, one=one: f"{time / one:.1f} times one book",
            )
        if assets == 500:
            yield many_plans(detector, market, size)


def many_plans(detector, market, size):
    grid = product((1, 3, 5, 7), (1, 3, 5, 7), ("laggers", "leaders"), (0.5, 0.75))
    plans = [
        lw.Plan(
            lw.strategies.LeadLagBaskets(detector, leaders=leaders, span=span, trade=trade),
            lw.Sizing(hold=hold, vol_target=0.15),
            placebo=0,
            ladders=False,
        )
        for span, hold, trade, leaders in grid
    ]
    together = partial(Runner(workers=1).records, plans, market, detailed=False)
    note = per_bar(len(plans) * len(market), "a plan and bar")
    return Case("64 basket plans in one engine, cached", size, together, note=note)


def measured(series, keys):
    return [lagwise_metrics()[key]().measure(series, 252) for key in keys]


def by_empyrical(series):
    return [getattr(empyrical, name)(series) for name in EMPYRICAL.values()]


def by_quantstats(series):
    from quantstats import stats

    return [getattr(stats, name)(series) for name in QUANTSTATS.values()]


def metrics():
    """Ours call empyrical too, but on a clean array."""
    for bars in (500, 5_000, 45_000):
        series, size = returns(14, bars).mean(axis=1), f"{bars:,} bars"
        ours, theirs = partial(measured, series, EMPYRICAL), partial(by_empyrical, series)
        yield Case(f"{len(EMPYRICAL)} metrics", size, ours, "empyrical on a Series", theirs)
        ours = partial(measured, series, QUANTSTATS)
        theirs = partial(by_quantstats, series) if find_spec("quantstats") else None
        yield Case(f"{len(QUANTSTATS)} metrics", size, ours, "quantstats", theirs)


def cases():
    yield from given_weights()
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, LAGWISE_CACHE=folder):
        yield from rules()
    yield from metrics()
