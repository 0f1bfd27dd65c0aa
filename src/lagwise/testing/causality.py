"""The check that a strategy cannot see the future."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lagwise.core import study
from lagwise.core.arrays import Floats
from lagwise.core.clock import stamp
from lagwise.core.plan import Execution, Plan
from lagwise.core.protocols import Strategy
from lagwise.data.market import Market
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.plugins.registry import default_registry
from lagwise.research.leads.detect import Named
from lagwise.testing.failure import CheckFailed

CUTS = (0.3, 0.6, 0.9)  # where the future is replaced, as shares of the bars that were traded
FORESIGHT_BARS = 5
FORESIGHT_Z = 5.0  # chance reaches this about once in a million tries

Tested = Named | Strategy | Plan


def check_causal(
    strategy: Tested | Callable[[Market], Tested], market: Market | None = None
) -> None:
    """Check that no decision of a strategy depends on a later bar.

    The engine shows a strategy only the past, so the future can get in only through data that
    the strategy was given beforehand. Two things are tried. The bars after each of several closes
    are replaced, and no earlier decision may change. Then the strategy is run on scrambled bars,
    and must not foresee the real ones, which it would if it held a copy of them.

    Args:
        strategy: an instance, a registered name or a `Plan`. If it is built from the data (fitted,
            or given weights), pass the function that builds it from a market.
        market: default: a simulated one, of 30 assets, an index and 400 bars.
    """
    market = _small_market() if market is None else market
    name, weights = _decisions(strategy, market)
    failed = f"{name} fails the check of causality."
    traded = np.flatnonzero(weights.any(axis=1))
    if not len(traded):
        raise CheckFailed(f"{name} never trades, so nothing was checked. Pass a `market` it suits.")
    if not np.array_equal(weights, _decisions(strategy, market)[1]):
        raise CheckFailed(
            f"{failed} Two runs on the same market differ, so the second may recall the first. "
            "Seed any randomness, and keep no state between runs."
        )
    # Also just after the weights change most, since a rule that seldom trades leaks only then.
    changes = np.abs(np.diff(weights, axis=0, prepend=0.0)).sum(axis=1)
    closes = {*np.quantile(traded, CUTS).astype(int), *np.argsort(-changes, kind="stable")[:3]}
    for close in sorted(closes):
        other = _decisions(strategy, _scrambled(market, close + 1))[1]
        if (changed := (weights != other)[: close + 1].any(axis=1)).any():
            raise CheckFailed(
                f"{failed} Replacing the bars after {stamp(market.times[close])} changed its "
                f"decision at {stamp(market.times[changed.argmax()])}. Compute each decision from "
                "the bars up to its own close."
            )
    blind = _decisions(strategy, _scrambled(market, 0))[1]
    for ahead in range(1, FORESIGHT_BARS + 1):
        if abs(z := _foresight(blind, market.values, ahead)) > FORESIGHT_Z:
            raise CheckFailed(
                f"{failed} Shown only scrambled bars, it still foresaw the real returns {ahead} "
                f"on (z = {z:.1f}), so it holds a copy of them. Read returns from the context, or "
                "pass the function that builds it from a market."
            )


def _small_market() -> Market:
    returns = LaggedFactors(n_assets=30, n_bars=400).returns()
    prices = (1 + returns.assign(INDEX=returns.mean(axis=1))).cumprod()
    return Market.from_prices(100 * prices, index="INDEX")


def _decisions(given: Any, market: Market) -> tuple[str, Floats]:
    """The strategy's name, and its weights at each close when orders fill at once."""
    from lagwise.research.backtests.backtest import backtest

    if callable(given) and not isinstance(given, Strategy):
        given = given(market)
    plan = given if isinstance(given, Plan) else Plan(default_registry().build(Strategy, given))
    plan = replace(plan, execution=Execution(delay=0, cost_bps=0), placebo=0, ladders=False)
    weights = backtest(plan, market, workers=1).weights
    full = weights.reindex(index=market.times, columns=list(market.columns)).fillna(0.0)
    return study.name_of(plan.strategy), full.to_numpy()


def _scrambled(market: Market, first: int) -> Market:
    """The market with other returns from bar `first` on, and the same gaps."""
    rng = np.random.default_rng(first)
    values = market.values.copy()
    real = np.nan_to_num(market.values)
    size = np.sqrt((real**2).mean(axis=0))
    drawn = np.expm1(size * rng.standard_normal(real[first:].shape))
    values[first:] = np.where(np.isnan(values[first:]), np.nan, drawn)
    prices, volume = market.prices, market.volume
    ranges = {name: getattr(market, name) for name in ("open", "high", "low")}
    if prices is not None:
        growth = (1 + np.nan_to_num(values)) / np.where(real > -1, 1 + real, 1.0)
        shift = np.cumprod(growth, axis=0)
        prices, ranges = prices * shift, {k: v * shift for k, v in ranges.items() if v is not None}
    if volume is not None:
        volume = np.vstack([volume[:first], volume[first:] * rng.lognormal(0, 1, drawn.shape)])
    return replace(market, values=values, prices=prices, volume=volume, **ranges)


def _foresight(weights: Floats, returns: Floats, ahead: int) -> float:
    """How well changes of weight match the returns `ahead` bars on; about N(0, 1) by chance."""
    later = np.nan_to_num(returns[ahead:])
    held = weights[:-ahead]
    gains = ((held - held.mean(axis=0)) * (later - later.mean(axis=0))).sum(axis=1)
    return float(gains.sum() / (np.linalg.norm(gains) or 1.0))
