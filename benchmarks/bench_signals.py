"""Given scores: IC, returns by quantile and turnover, beside alphalens."""

import contextlib
import io
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

import lagwise as lw
from benchmarks.harness import Case

HORIZONS = (1, 5, 10)


def by_lagwise(scores, prices, placebo=0):
    """From frames. It also runs the backtest, which alphalens does not."""
    strategy = lw.strategies.GivenScores(scores, horizons=HORIZONS)
    plan = lw.Plan(strategy, execution=lw.Execution(delay=0), placebo=placebo, ladders=False)
    result = lw.backtest(plan, lw.Market.from_prices(prices))
    return result.ic, result.quantile_returns


def by_alphalens(scores, prices):
    from alphalens import performance, utils

    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        table = utils.get_clean_factor_and_forward_returns(
            scores.stack().dropna(), prices, periods=HORIZONS, filter_zscore=None
        )
        ic = performance.factor_information_coefficient(table)
        return ic, performance.mean_return_by_quantile(table)[0]


def cases():
    random = np.random.default_rng(0)
    times = pd.bdate_range("2013", periods=1_260)
    moves = pd.DataFrame(random.normal(0, 0.02, (len(times), 500)), times).add_prefix("S")
    prices = 100 * (1 + moves).cumprod()
    scores = moves + random.normal(0, 0.01, moves.shape)
    size = f"{prices.shape[1]:,} x {len(prices):,}"
    theirs = partial(by_alphalens, scores, prices) if find_spec("alphalens") else None
    job = "IC and quantile returns at three horizons"
    yield Case(job, size, partial(by_lagwise, scores, prices), "alphalens", theirs)
    yield Case(f"{job}, with 99 placebo draws", size, partial(by_lagwise, scores, prices, 99))
