"""The next target of a plan, and the trades that reach it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.errors import OptionError, some
from lagwise.core.plan import Execution, Plan
from lagwise.core.signatures import takes
from lagwise.data.market import Market
from lagwise.data.period import market_of
from lagwise.data.quality.checks import findings
from lagwise.kernels.units import UNLISTED
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.backtests.runner import Runner, check
from lagwise.research.orders.holdings import Amounts, Holdings
from lagwise.research.orders.last_close import LastClose
from lagwise.research.orders.staleness import staleness
from lagwise.research.orders.tickets import DUST, Tickets

MOST_SHOWN = 10  # trades in a repr


@dataclass(frozen=True, eq=False, repr=False)
class Orders(Glanceable):
    """What to trade.

    Attributes:
        time: of the last bar used.
        delay: the backtest fills these trades this many bars after that one.
        fill: at that bar's "close" or "open".
        table: a row per asset that is wanted or held. `target`, `held`, `trade` and, if orders can
            be on their way, `pending` are fractions of equity. With a capital there is also the
            trade's `value`; with prices too, the last `price` and the `shares`.
        unpriced: the shares held of assets that have no price. They are not in the table.
    """

    time: pd.Timestamp
    delay: int
    fill: str
    table: pd.DataFrame
    unpriced: "pd.Series[float]"
    warnings: tuple[str, ...]

    @property
    def timing(self) -> str:
        """When the trades were decided, and when they are meant to fill."""
        fills = {0: "that close", 1: f"the next {self.fill}"}
        when = fills.get(self.delay, f"the {self.fill} {self.delay} bars later")
        return f"Decided on the bar of {stamp(self.time)}; the backtest fills at {when}."

    def _glance(self) -> Glance:
        trades = self.table[self.table["trade"] != 0]
        figures = {str(name): _ticket(row) for name, row in trades.head(MOST_SHOWN).iterrows()}
        title = f"Orders: {len(trades):,} to send"
        title += f", of which these are the largest {MOST_SHOWN}" * (len(trades) > MOST_SHOWN)
        more = [f"See `warnings` for {len(self.warnings) - 2} more."] * (len(self.warnings) > 2)
        return Glance(title, " ".join([self.timing, *self.warnings[:2], *more]), figures)


@takes(Runner)
def orders(
    plan: Plan,
    market: Market | pd.DataFrame,
    holdings: "Amounts | None" = None,
    capital: float | None = None,
    *,
    lot: float | Mapping[str, float] | None = None,
    min_trade: float = 0.0,
    pending: "Amounts | None" = None,
    now: pd.Timestamp | None = None,
    **how: Any,
) -> Orders:
    """Run the plan to the last bar, and report the decision that a backtest makes there.

    Args:
        market: a market, or a frame of simple returns.
        holdings: a file, or amounts by asset. A Series' name gives the unit: "value", "shares",
            or else weights. Default: the plan's own book.
        capital: equity now, in the currency of the prices.
        lot: trade in multiples of this many shares; 1 for whole shares. It may be by asset, and
            is then 1 for the others. Default: shares are not rounded.
        min_trade: the least value worth a trade, unless it closes a position.
        pending: the trades that were sent and have not filled, given as holdings are.
            Default: the plan's own.
        now: the time against which the data may be stale. Default: the clock.
    """
    runner, market = Runner.of(how), market_of(market)
    check(plan, market)
    if capital is not None and not (isinstance(capital, Real) and 0 < capital < np.inf):
        raise OptionError(f"The capital is {capital!r}; it must be a number above zero.")
    prices, tickets = _last_prices(market), Tickets(capital, lot, min_trade)
    tickets.require(prices)
    own, sent = (
        None if given is None else Holdings.of(given, what, prices, capital)
        for what, given in {"holdings": holdings, "pending": pending}.items()
    )
    last, sizing, execution = LastClose(plan, market, runner), plan.sizing, plan.execution
    warnings = [*staleness(market.times, now), *_findings(market, True), *_remarks(last)]
    usual = max(1.0, last.target.abs().sum(), last.held.abs().sum())
    for stated in filter(None, (own, sent)):
        warnings += stated.doubts(usual, sizing.max_leverage, market.columns)

    table = _books(last, own, sent)
    if own is not None and sent is None and table["pending"].any():
        warnings.append(
            "The plan's earlier orders are taken to be on their way, and are netted off. If yours "
            "differ, list them with --pending."
        )
    start, target = table["held"] + table["pending"], table["target"]
    end = target.where((target - start).abs() > sizing.no_trade_band * target.abs(), start)
    room = _room(last, execution, capital or execution.capital, table.index)
    if len(thin := table.index[(end - start).abs() > room]):
        warnings.append(f"Cut to execution.max_participation of the usual volume: {some(thin)}.")
    if len(thin) or (sizing.no_trade_band and (sizing.max_weight or sizing.neutral)):
        end = last.limited(end, start, room)
    most = pd.Series(sizing.max_weight or np.inf, table.index).mask(
        table.index == market.index, np.inf
    )
    counted = (own is not None and own.in_shares) & ((table["pending"] == 0) | (sent is not None))
    table = table.join(tickets.cut(start, end, most, prices, counted)) + 0.0
    table = table[(table[["target", "held", "trade"]].abs() > 1e-14).any(axis=1)].sort_index()
    table = table.sort_values("trade", key=np.abs, ascending=False, kind="stable")
    if sent is None and execution.delay < 2 and not table["pending"].any():
        table = table.drop(columns="pending")

    priced = pd.Series(market.priced[-1], market.columns).reindex(table.index, fill_value=True)
    if len(waiting := table.index[~priced & (table["trade"] != 0)]):
        warnings.append(f"No price on the last bar, so check before trading: {some(waiting)}.")
    warnings += _findings(market, False)
    unpriced = pd.Series(dtype=float) if own is None else own.unpriced
    timing = market.times[-1], execution.delay, execution.fill
    return Orders(*timing, table, unpriced.rename("shares"), tuple(warnings))


def _books(last: LastClose, own: Holdings | None, sent: Holdings | None) -> pd.DataFrame:
    """By asset, the `target`, what is `held`, and the trades that are `pending`."""
    books = {"target": last.target, "held": last.held if own is None else own.weights}
    books["pending"] = last.awaited - last.held if sent is None else sent.weights
    table = pd.DataFrame(books).fillna(0.0).rename_axis("asset")
    if sent is None:  # what the holdings already show is no longer on its way
        lacking = last.awaited.reindex(table.index, fill_value=0.0) - table["held"]
        ordered = table["pending"].where(table["pending"].abs() > DUST, 0.0)
        table["pending"] = lacking.clip(ordered.clip(upper=0.0), ordered.clip(lower=0.0))
    return table


def _room(
    last: LastClose, execution: Execution, capital: float, assets: "pd.Index[str]"
) -> "pd.Series[float]":
    """The most that a trade may be. The fill's own volume is not yet known."""
    if last.usual_value is None or execution.max_participation is None:
        return pd.Series(np.inf, assets)
    room = execution.max_participation * last.usual_value / capital
    return room.reindex(assets, fill_value=np.inf)


def _last_prices(market: Market) -> "pd.Series[float] | None":
    """As traded, not as adjusted."""
    if market.prices is None:
        return None
    last = pd.DataFrame(market.prices, columns=list(market.columns)).ffill().iloc[-1]
    return last.where((last > 0) & (market.status[-1] != UNLISTED))


def _findings(market: Market, recent: bool) -> Iterator[str]:
    """Those in the last bars, or the others. Who survived bears on a backtest, not on an order."""
    for fault in findings(market):
        if recent and fault.recent:
            yield f"Data, in the last bars: {fault} Check before you trade."
        elif not (recent or fault.recent or fault.minor or fault.kind == "survivors"):
            yield f"Data: {fault}"


def _remarks(last: LastClose) -> Iterator[str]:
    yield from last.notes
    if not last.decided:
        yield "The plan made no new decision, so the target is what it holds or has ordered."
    if last.starved:
        yield "Too few assets are eligible on the last bar, so it gave no signal."


def _ticket(row: "pd.Series[float]") -> str:
    side, size = "buy" if row["trade"] > 0 else "sell", f"{abs(row['trade']):.2%} of equity"
    if np.isnan(shares := row.get("shares", np.nan)):
        return f"{side} {size}"
    return f"{side} {abs(round(shares, 6)):,.10g} at {row['price']:,.6g}, {size}"
