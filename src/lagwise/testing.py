"""Checks for plugin authors. Each returns quietly, or raises `CheckFailed` and says why."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core import study
from lagwise.core.arrays import Floats
from lagwise.core.clock import stamp
from lagwise.core.errors import LagwiseError, OptionError, PluginError
from lagwise.core.plan import Execution, Plan
from lagwise.core.protocols import Detector, Strategy
from lagwise.data.market import Market
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.plugins.registry import default_registry
from lagwise.research.leads.detect import Named, detect

__all__ = ["CheckFailed", "check_causal", "check_detector"]

CUTS = (0.3, 0.6, 0.9)  # where the future is replaced, as shares of the bars that were traded
FORESIGHT_BARS = 5
FORESIGHT_Z = 5.0  # chance reaches this about once in a million tries

Tested = Named | Strategy | Plan


class CheckFailed(PluginError, AssertionError):
    """A plugin breaks a rule that lagwise relies on."""


def check_detector(detector: Named | Detector, *, lag: int = 1, bars: int = 200) -> None:
    """Hold a detector to what caching, parallel runs and the placebo assume of it.

    In turn: a finite, antisymmetric answer in the declared unit; the right sign on planted leads;
    repeatability; indifference to the order and names of columns; constant columns; pickling.

    Args:
        detector: an instance, or a registered name.
        lag: bars by which the planted leaders are ahead. Choose one that the detector looks for.
        bars: in the window; raised to twice the detector's `min_bars`.
    """
    method = default_registry().build(Detector, detector)
    bars = max(bars, 2 * study.min_bars(method))
    if type(lag) is not int or not 1 <= lag < bars:
        raise OptionError(f"lag is {lag!r}; it must be a whole number from 1 to {bars - 1}.")
    frame = _planted(bars, max(6, study.min_assets(method)), lag)
    for name, check in (
        ("a valid answer", _answers_in_its_unit),
        ("sign", _finds_the_leaders),
        ("repeatability", _repeats_itself),
        ("column order", _ignores_order_and_names),
        ("constant columns", _bears_constants),
        ("pickling", _survives_pickling),
    ):
        failed = f"{study.name_of(method)} fails the check of {name}"
        try:
            fault = check(method, frame)
        except LagwiseError as error:
            raise CheckFailed(f"{failed}. {error}") from error
        if fault:
            raise CheckFailed(f"{failed}. {fault}")


def _planted(bars: int, factors: int, lag: int) -> pd.DataFrame:
    """Four noisy copies of each factor: two leaders, then two laggers.

    The factors are autocorrelated, so that a leader and its lagger also correlate at lag 0.
    """
    rng = np.random.default_rng(0)
    paths = rng.standard_normal((bars + lag, factors))
    for bar in range(1, len(paths)):
        paths[bar] += 0.5 * paths[bar - 1]
    copies = np.stack([paths[lag:], paths[lag:], paths[:-lag], paths[:-lag]], axis=2)
    values = 0.01 * (copies + 0.2 * rng.standard_normal(copies.shape)).reshape(bars, -1)
    return pd.DataFrame(values).add_prefix("S")


def _matrix(detector: Detector, frame: pd.DataFrame) -> Floats:
    return detect(frame, detector).matrix.to_numpy()


def _same(one: Floats, other: Floats) -> bool:
    return bool(np.abs(one - other).max() <= 1e-9 * max(np.abs(one).max(), 1e-3))


def _answers_in_its_unit(detector: Detector, frame: pd.DataFrame) -> str | None:
    unit = detect(frame, detector).unit  # a LeadLag checks its own shape and antisymmetry
    if (declared := getattr(detector, "unit", unit)) != unit:
        return f'It declares the unit "{declared}" but answers in "{unit}". Make them agree.'
    return None


def _finds_the_leaders(detector: Detector, frame: pd.DataFrame) -> str | None:
    factor, lags = np.divmod(np.arange(frame.shape[1]), 4)
    leads = (factor[:, None] == factor) & (lags[:, None] < 2) & (lags >= 2)
    found = detect(frame, detector)
    entries = found.matrix.to_numpy()[leads & found.observed.to_numpy()]
    right, wrong = (entries > 0).sum(), (entries < 0).sum()
    if 2 * right < max(1, len(entries)) or 5 * wrong > right:
        return (
            f"Of {len(entries)} planted leads it got {right} right and {wrong} backward. Entry "
            "(i, j) must be positive when i leads j. If it looks for another lag, pass `lag`."
        )
    return None


def _repeats_itself(detector: Detector, frame: pd.DataFrame) -> str | None:
    first = detect(frame, detector)
    detect(frame.iloc[::-1], detector)
    again = detect(frame, detector)
    pairs = zip(vars(first.answer).values(), vars(again.answer).values(), strict=True)
    if not all(np.array_equal(one, other) for one, other in pairs):
        return "The same window gave two answers. Seed any randomness, and keep no state."
    return None


def _ignores_order_and_names(detector: Detector, frame: pd.DataFrame) -> str | None:
    # Windows come sorted by value, so only between equal series can a column's place show.
    twinned = frame.assign(twin=frame.iloc[:, 0])
    moved = twinned.iloc[:, ::-1].set_axis(twinned.columns, axis=1)
    if not _same(_matrix(detector, twinned), _matrix(detector, moved)[::-1, ::-1]):
        return (
            "Reordering and renaming the columns changed its answer. Use only the returns' values, "
            "and treat equal series alike."
        )
    return None


def _bears_constants(detector: Detector, frame: pd.DataFrame) -> str | None:
    mixed = _matrix(detector, frame.assign(idle=0.0, cash=0.0001))
    if abs(mixed[-2, -1]) > 1e-9 or not _same(_matrix(detector, frame * 0), np.zeros(1)):
        return "It found a lead between series that never move. Give such pairs 0."
    return None


def _survives_pickling(detector: Detector, frame: pd.DataFrame) -> str | None:
    try:
        copy = pickle.loads(pickle.dumps(detector))
    except Exception as error:
        return (
            f"It cannot be sent to another process ({type(error).__name__}: {error}). Define the "
            "class at the top of a module, and keep lambdas and open files out of it."
        )
    if not np.array_equal(_matrix(detector, frame), _matrix(copy, frame)):
        return "Its copy answers differently. Keep everything that it needs in its fields."
    return None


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
    if prices is not None:
        growth = (1 + np.nan_to_num(values)) / np.where(real > -1, 1 + real, 1.0)
        prices = prices * np.cumprod(growth, axis=0)
    if volume is not None:
        volume = np.vstack([volume[:first], volume[first:] * rng.lognormal(0, 1, drawn.shape)])
    return replace(market, values=values, prices=prices, volume=volume)


def _foresight(weights: Floats, returns: Floats, ahead: int) -> float:
    """How well changes of weight match the returns `ahead` bars on; about N(0, 1) by chance."""
    later = np.nan_to_num(returns[ahead:])
    held = weights[:-ahead]
    gains = ((held - held.mean(axis=0)) * (later - later.mean(axis=0))).sum(axis=1)
    return float(gains.sum() / (np.linalg.norm(gains) or 1.0))
