"""Cost-aware positions beside cvxportfolio, and the forecasting strategy as bars are added."""

import logging
import os
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import lagwise as lw
from benchmarks.harness import Case, command
from lagwise.kernels.optimiser import Problem, optimise

COST, AVERSION, LEVERAGE, MAX_WEIGHT = 5e-4, 50.0, 3.0, 0.1


def beliefs(assets, days):
    """Expected returns by day, each asset's own variance, and its loading on one factor."""
    rng = np.random.default_rng(0)
    own, loadings = rng.uniform(0.01, 0.02, assets) ** 2, rng.uniform(0.005, 0.015, assets)
    return rng.normal(0, 5e-4, (days, assets)), own, loadings


def by_lagwise(expected, own, loadings):
    """One call from Python for each decision. A run makes these calls from compiled code."""
    books, ones = np.zeros((len(expected) + 1, len(own))), np.ones(len(own))
    terms = (COST * ones, 0 * ones, own, loadings, -MAX_WEIGHT * ones, MAX_WEIGHT * ones)
    for day, row in enumerate(expected):
        optimise(Problem(books[day], row, *terms, AVERSION, 0.0, LEVERAGE), books[day + 1])
    return books[1:]


def by_cvxportfolio(expected, own, loadings):
    """The same decisions. Its problem is compiled once, and no market is simulated."""
    import cvxportfolio as cvx

    logging.getLogger("cvxportfolio").setLevel(logging.ERROR)
    names, days = pd.Index(map(str, range(len(own)))), pd.bdate_range("2020", periods=len(expected))
    risk = cvx.FactorModelCovariance(
        F=pd.DataFrame([loadings], columns=names), d=pd.Series(own, names)
    )
    policy = cvx.SinglePeriodOptimization(
        cvx.ReturnsForecast(pd.DataFrame(expected, days, names))
        - AVERSION / 2 * risk
        - cvx.TransactionCost(a=COST, b=None),
        [cvx.LeverageLimit(LEVERAGE), cvx.MaxWeights(MAX_WEIGHT), cvx.MinWeights(-MAX_WEIGHT)],
        include_cash_return=False,
        solver="CLARABEL",
    )
    universe = names.append(pd.Index(["cash"]))
    policy.initialize_estimator_recursive(universe=universe, trading_calendar=days)
    held, books = pd.Series(1.0 * (universe == "cash"), universe), []
    unused = dict.fromkeys(("past_returns", "past_volumes", "current_prices"))
    for day in days:
        held = policy.values_in_time_recursive(
            t=day, current_weights=held, current_portfolio_value=1.0, **unused
        )
        books.append(held.to_numpy()[:-1])
    return np.array(books)


def decisions():
    for assets, days in ((100, 250), (500, 100)):
        given, theirs = beliefs(assets, days), None
        if find_spec("cvxportfolio"):
            theirs = partial(by_cvxportfolio, *given)
            np.testing.assert_allclose(by_lagwise(*given), theirs(), atol=2e-3)
        yield Case(
            *("cost-aware decisions", f"{assets} x {days}", partial(by_lagwise, *given)),
            *("cvxportfolio", theirs),
            note=lambda time, days=days: f"{1e6 * time / days:,.1f} µs a decision",
        )


def whole_runs():
    """With 99 placebo draws and every ladder. The second run has ten times the bars to trade."""
    execution = lw.Execution(fill="open", cost_bps=10, spread_bps="estimate")
    plan, window = lw.Plan(lw.strategies.LeadLagForecast(), execution=execution), 7_200
    run = partial(lw.backtest, plan, cache=False)
    run(lw.PartialLeads(5, window + 100).market())
    for traded in (14_400, 144_000):
        market = lw.PartialLeads(30, window + traded, late=0.6).market()
        yield Case(
            *("lead-lag-forecast", f"30 x {len(market):,}", partial(run, market)),
            wall=True,
            slow=True,
            note=lambda time, traded=traded: f"{1e6 * time / traded:,.0f} µs a bar traded",
        )
    if (file := Path(os.environ.get("LAGWISE_DATA", ""), "crypto_minute_bars.parquet")).exists():
        terms = ("fill=open", "cost_bps=10", "spread_bps=estimate")
        words = ["run", "--data", file.absolute(), "--strategy", "lead-lag-forecast"]
        words += [word for term in terms for word in ("--set", f"execution.{term}")]
        with tempfile.TemporaryDirectory() as folder:
            whole = partial(command, *words, "--no-cache", cwd=folder)
            whole()
            yield Case(
                "`lagwise run` on minutes of coins", "91 x 31,530", whole, wall=True, slow=True
            )


def cases():
    yield from decisions()
    yield from whole_runs()
