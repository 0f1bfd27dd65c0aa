"""The next target of a plan, and the trades that reach it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, OptionError, some
from lagwise.core.events import Decided, Event, Filled, Settled, Warned
from lagwise.core.plan import Plan
from lagwise.data.market import Market
from lagwise.data.reading.holdings import read_holdings, unit_of
from lagwise.kernels.units import UNLISTED
from lagwise.research.backtests.runner import Runner, check

Holdings: TypeAlias = "pd.Series[float] | Mapping[str, float] | str | os.PathLike[str]"

_DAY, _WEEK = pd.Timedelta(days=1), pd.Timedelta(days=7)


@dataclass(frozen=True, eq=False)
class Orders:
    """What to trade.

    Attributes:
        time: of the last bar used.
        delay: the backtest fills these trades this many closes after that bar.
        table: a row per asset that is wanted or held. `target`, `held` and `trade` are fractions of
            equity. With a capital there is also the trade's `value`; with prices too, the last
            `price` and the `shares`.
    """

    time: pd.Timestamp
    delay: int
    table: pd.DataFrame
    warnings: tuple[str, ...]


def orders(
    plan: Plan,
    market: Market,
    holdings: "Holdings | None" = None,
    capital: float | None = None,
    *,
    now: pd.Timestamp | None = None,
    **how: Any,
) -> Orders:
    """Run the plan to the last bar, and report the decision that a backtest makes there.

    Args:
        holdings: a file, or amounts by asset. A Series' name gives the unit: "value", "shares",
            or else weights. Default: the plan's own book.
        capital: equity now, in the currency of the prices.
        now: the time against which the data may be stale. Default: the clock.
        how: `workers`, `executor`, `cache` and `progress`, as described in `Runner`.
    """
    runner = Runner.of(how)
    check(plan, market)
    if capital is not None and not (isinstance(capital, Real) and 0 < capital < np.inf):
        raise OptionError(f"The capital is {capital!r}; it must be a number above zero.")
    prices = _last_prices(market)
    given = None if holdings is None else _as_weights(_as_series(holdings), prices, capital)
    latest: dict[type, Any] = {}

    def remember(event: Event) -> None:
        latest[type(event)] = event

    alone = [replace(plan, placebo=0, ladders=False)]
    notes = runner.run(alone, market, lambda outcomes: None, [remember])
    settled, decided, filled = latest[Settled], latest.get(Decided), latest.get(Filled)
    if not settled.equity > 0:
        ended = stamp(settled.time)
        raise DataError(f"The plan was ruined on {ended}, so it has no orders. Lower its leverage.")
    last, delay = market.times[-1], plan.execution.delay
    target = held = pd.Series(settled.weights, settled.assets)
    warnings = [*_staleness(market.times, now), *notes]
    if decided and decided.time >= market.times[-max(delay, 1) :][0]:  # it is not yet filled
        target = pd.Series(decided.weights, decided.assets)
    else:
        warnings.append("The plan made no new decision, so the target is the book that it holds.")
    if (warned := latest.get(Warned)) and (warned.time, warned.kind) == (last, "too-few"):
        warnings.append("Too few assets are eligible on the last bar, so it gave no signal.")
    if not delay and filled and filled.time == last:  # the book before this close's own fill
        held = (held - filled.trades / (1 + settled.net)) * kept_by_trading(settled)
    if given is not None:
        usual = max(1.0, target.abs().sum(), held.abs().sum())
        warnings += _doubts(given, usual, plan.sizing.max_leverage, market.columns)
    table = _table(target, held if given is None else given, plan.sizing.no_trade_band)
    priced = pd.Series(market.priced[-1], market.columns).reindex(table.index, fill_value=True)
    if len(waiting := table.index[~priced & (table["trade"] != 0)]):
        warnings.append(f"No price on the last bar, so check before trading: {some(waiting)}.")
    if capital is not None:
        table["value"] = table["trade"] * capital
        if prices is not None:
            table["price"] = prices.reindex(table.index)
            table["shares"] = table["value"] / table["price"]
    return Orders(last, delay, table, tuple(warnings))


def kept_by_trading(settled: Settled) -> float:
    """Equity after a close's trading costs, as a fraction of that just before them."""
    paid = sum(settled.costs[cost] for cost in ("trading", "spread", "impact"))
    return (1 + settled.net) / (1 + settled.net + paid)


def _table(target: "pd.Series[float]", held: "pd.Series[float]", band: float) -> pd.DataFrame:
    table = pd.DataFrame({"target": target, "held": held}).fillna(0.0).rename_axis("asset") + 0.0
    change = table["target"] - table["held"]
    table["trade"] = change.where(change.abs() > band * table["target"].abs(), 0.0)
    table = table[(table.abs() > 1e-14).any(axis=1)].sort_index()
    return table.sort_values("trade", key=np.abs, ascending=False, kind="stable")


def _last_prices(market: Market) -> "pd.Series[float] | None":
    if market.prices is None:
        return None
    last = pd.DataFrame(market.prices, columns=list(market.columns)).ffill().iloc[-1]
    return last.where((last > 0) & (market.status[-1] != UNLISTED))


def _as_series(holdings: Holdings) -> "pd.Series[float]":
    if isinstance(holdings, str | os.PathLike):
        return read_holdings(holdings)
    if not isinstance(holdings, pd.Series | Mapping):
        raise DataError(
            f"holdings is a {type(holdings).__name__}; it must be a file, a mapping or a Series, "
            'such as frame.set_index("asset")["shares"].'
        )
    return pd.Series(holdings)


def _doubts(held: "pd.Series[float]", usual: float, cap: float, known: Sequence[str]) -> list[str]:
    """Holdings in the wrong unit would order many times the equity, so those are refused."""
    gross, doubts = held.abs().sum(), []
    size = (
        f"The holdings add up to {gross:,.1f} times equity, where the plan's book is at most "
        f"{usual:,.1f}. Check their unit and the capital: a weight of 25% is 0.25 or 25%, not 25."
    )
    if gross > 2 * max(usual, cap):
        raise DataError(size)
    if gross > 3 * usual:
        doubts.append(size)
    if len(strangers := held.index[held != 0].difference(list(known))):
        doubts.append(f"Held, but not in the data, so sold. Check the names: {some(strangers)}.")
    return doubts


def _as_weights(
    holdings: "pd.Series[float]", prices: "pd.Series[float] | None", capital: float | None
) -> "pd.Series[float]":
    unit, amounts = unit_of(holdings.name), pd.to_numeric(holdings, errors="coerce").astype(float)
    amounts = amounts.rename(index=str)
    if not np.isfinite(amounts).all() or amounts.index.has_duplicates:
        raise DataError("The holdings must give each asset once, with a finite amount.")
    if unit not in ("value", "shares"):
        return amounts
    if capital is None:
        raise OptionError(f"The holdings are in {unit}, so give your equity too, with --capital.")
    if unit == "shares":
        amounts = amounts[amounts != 0]
        amounts = amounts * (np.nan if prices is None else prices.reindex(amounts.index))
        if amounts.isna().any():
            raise DataError(
                f"The data has no recent price for {some(amounts.index[amounts.isna()])}. "
                "Give the holdings as values or weights."
            )
    return amounts / capital


def _staleness(times: pd.DatetimeIndex, now: pd.Timestamp | None) -> list[str]:
    """Bars are expected at the times of the last week's, so nights and weekends do not count."""
    now = pd.Timestamp.now(times.tz) if now is None else pd.Timestamp(now)
    if now.tz is not None and times.tz is not None:
        now = now.tz_convert(times.tz)
    clock = times.tz_localize(None)
    last = clock[-1]
    step = pd.Series(clock[-200:]).diff().median() if len(clock) > 1 else _DAY
    if step > 4 * _DAY:
        cycle, forgiven = step, 0
        due = pd.TimedeltaIndex([step])
    else:
        cycle, forgiven = _WEEK if last - clock[0] >= _WEEK else _DAY, 1  # a holiday, or a late bar
        due = clock[clock > last - cycle] + cycle - last
    # A bar may be stamped with its start, so it is only missed a whole step later.
    cycles, rest = divmod(now.tz_localize(None) - step - last, cycle)
    if (missed := cycles * len(due) + int((due <= rest).sum())) <= forgiven:
        return []
    return [
        f"The data is stale: its last bar is {stamp(last)}, and about {missed:,} more should have "
        "closed since, unless the market was shut. Update it before you trade."
    ]
