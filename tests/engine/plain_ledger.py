"""An account of shares and cash, written for reading. It shares no code with the engine."""

import math
from collections import Counter, deque

import numpy as np
import pandas as pd

YEAR = 252


def trailing_mean(values, span):
    return np.average(values, weights=(1 - 2 / (span + 1)) ** np.arange(len(values))[::-1])


class PlainSizer:
    """Targets in, orders out; both are weights by asset, or None."""

    def __init__(self, sizing, assets):
        self.sizing, self.age, self.gains = sizing, math.inf, []
        self.latest, self.book = np.zeros(assets), np.zeros(assets)
        self.tranches = deque([self.latest] * sizing.hold, sizing.hold)

    def mark(self, moves, delisted):
        for weights in (self.latest, self.book, *self.tranches):
            weights[delisted] = 0
        if self.sizing.vol_target and self.book.any():
            self.gains.append(self.book @ moves)
            growth = 1 + self.gains[-1]
            self.book = self.book * (1 + moves) / growth if growth > 0 else 0 * self.book

    def order(self, target):
        sizing = self.sizing
        self.latest, self.age = (self.latest, self.age + 1) if target is None else (target, 0)
        self.tranches.append(self.latest.copy())
        if self.age < sizing.hold:
            self.book = np.mean(self.tranches, axis=0)
        if not sizing.vol_target:
            excess = max(1, np.abs(self.book).sum() / sizing.max_leverage)
            return self.book / excess if self.age < sizing.hold else None
        if len(self.gains) < sizing.vol_warmup or not self.book.any():
            return 0 * self.book
        volatility = math.sqrt(YEAR * trailing_mean(np.square(self.gains), sizing.vol_span))
        scale = sizing.vol_target / max(volatility, sizing.vol_floor)
        return self.book * min(scale, sizing.max_leverage / np.abs(self.book).sum())


def plain_backtest(prices, volume, targets, sizing, execution, max_gap):
    """The accounts and the weights of each bar, up to the end or to ruin."""
    names, n = prices.columns, prices.shape[1]
    sizer, orders, waiting = PlainSizer(sizing, n), {}, {}
    equity = cash = execution.capital
    shares, last, missed = np.zeros(n), np.ones(n), np.full(n, math.inf)
    seen, invested = np.zeros(n, bool), False
    squares, traded_values = [[] for _ in names], [[] for _ in names]
    accounts, weights = [], []

    def costs_of(i, value):
        impact = 0.0
        if squares[i] and traded_values[i]:
            usual = trailing_mean(traded_values[i], 21)
            impact = execution.impact * math.sqrt(trailing_mean(squares[i], 21) * value / usual)
        return {
            "trading": value * execution.cost_bps / 1e4,
            "spread": value * execution.spread_bps.get(names[i], 0) / 2e4,
            "impact": value * impact,
        }

    for bar, (time, quotes) in enumerate(zip(prices.index, prices.to_numpy(), strict=True)):
        before, paid, turnover = equity, Counter(), 0.0
        if invested:
            paid["borrow"] = -execution.borrow_rate / YEAR * (np.minimum(shares, 0) @ last)
            rate = execution.financing_rate if cash < 0 else execution.cash_rate
            paid["financing"] = -rate / YEAR * cash
        quoted = ~np.isnan(quotes)
        continued = quoted & (missed <= max_gap)
        moves = np.where(continued, quotes / last - 1, 0)
        gain = shares @ (last * moves)
        last, missed = np.where(quoted, quotes, last), np.where(quoted, 0, missed + 1)
        seen |= quoted
        for i in np.flatnonzero(quoted):
            traded_values[i].append(quotes[i] * volume[bar, i])
            squares[i] += [moves[i] ** 2] * int(continued[i])
        cash -= paid["borrow"] + paid["financing"]
        marked = equity = cash + shares @ last

        sizer.mark(moves, missed == max_gap + 1)
        target = targets.loc[time].to_numpy() * seen if time in targets.index else None
        orders[bar + execution.delay] = sizer.order(target)
        if (due := orders.get(bar)) is not None:
            waiting = dict(enumerate(due))
        waiting |= dict.fromkeys(np.flatnonzero(missed > max_gap), 0.0)
        for i in [i for i in waiting if marked > 0 and not 0 < missed[i] <= max_gap]:
            wanted = waiting.pop(i) * marked
            value = wanted - shares[i] * last[i]
            if abs(value) > sizing.no_trade_band * abs(wanted):
                costs = costs_of(i, abs(value))
                shares[i], invested, turnover = wanted / last[i], True, turnover + abs(value)
                cash -= value + sum(costs.values())
                paid.update(costs)

        equity = cash + shares @ last
        row = {"gross": gain, "net": equity - before, "turnover": turnover, **paid}
        accounts.append({name: amount / before for name, amount in row.items()})
        weights.append(shares * last / equity if equity > 0 else np.zeros(n))
        if equity <= 0:
            break
    times = prices.index[: len(accounts)]
    return pd.DataFrame(accounts, times).fillna(0.0), pd.DataFrame(weights, times, names)
