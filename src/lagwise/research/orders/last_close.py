"""Where a plan stands at the last close: its book, its orders on their way, and its new order."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError
from lagwise.core.plan import Plan
from lagwise.data.market import Market
from lagwise.engine.outcome import Outcome
from lagwise.kernels.layout import FILLED, ORDERED, ORDERS, TRADES
from lagwise.kernels.units import IMPACT, NET, SPREAD, TRADING, UNLISTED
from lagwise.research.backtests.runner import Runner


class LastClose:
    """Runs the plan. Its weights are fractions of equity, by asset.

    Attributes:
        decided: whether there is a new order.
        held: the book, before any fill of that order.
        awaited: the book once the earlier orders have filled.
        target: the book once the new one has too.
        usual_value: the value that is lately traded in a bar, if the plan limits its share of it.
    """

    def __init__(self, plan: Plan, market: Market, runner: Runner) -> None:
        latest: dict[int, Outcome] = {}
        alone, at_once = replace(plan, placebo=0, ladders=False), not plan.execution.delay
        self.notes = runner.run([alone], market, latest.update, detailed=at_once)
        self._outcome = outcome = latest[0]
        block, report, books = outcome.block, outcome.report, outcome.books
        if outcome.ruined:
            ended = stamp(block.bars.times[outcome.bars - 1])
            raise DataError(
                f"The plan was ruined on {ended}, so it has no orders. Lower its leverage."
            )
        self.decided = bool(report.flags[-1, ORDERED])
        self.starved = any(own.starved()[-1] for own in outcome.readings)
        if at_once and self.decided:  # the fill has been made, so it is taken back
            growth = 1 + report.accounts[-1, [NET, TRADING, SPREAD, IMPACT]].sum()
            held = report.details[FILLED, -1] - report.details[TRADES, -1] / growth
            steps = [held, report.details[ORDERS, -1]]
        else:
            steps = [books.held(0), *books.pending(0, len(market) - 1)]
        listed = block.status[-1] != UNLISTED
        self.held = self._named(steps[0])
        self.awaited = self._named(listed * steps[-1 - self.decided])
        self.target = self._named(listed * steps[-1])
        usual = books.costs.usual
        self.usual_value = self._named(np.nan_to_num(usual[-1])) if len(usual) else None

    def limited(
        self, wanted: "pd.Series[float]", start: "pd.Series[float]", room: "pd.Series[float]"
    ) -> "pd.Series[float]":
        """As a fill limits it: within `room` of `start`, capped, hedged and neutral."""
        from lagwise.kernels.layout import LOWER, UPPER
        from lagwise.kernels.limits import hedge_ratio
        from lagwise.kernels.portfolio import within

        block, books = self._outcome.block, self._outcome.books
        book, origin, reach = map(self._by_slot, (wanted, start, room))
        most = np.full(len(book), books.policy.max_weight)
        ratio = 0.0
        if block.index >= 0:
            most[block.index], ratio = np.inf, hedge_ratio(book, block.index)
        scratch = np.empty_like(books.state.scratch)
        scratch[[LOWER, UPPER]] = np.clip([-most, most], origin - reach, origin + reach)
        within(book, scratch, ratio, books.moves, len(block) - 1)
        return self._named(book).combine_first(wanted).reindex(wanted.index)

    def _named(self, values: Floats) -> "pd.Series[float]":
        names = self._outcome.block.names
        return pd.Series(values[: len(names)], names, copy=True)

    def _by_slot(self, values: "pd.Series[float]") -> Floats:
        block = self._outcome.block
        slots = np.zeros(len(block.columns))
        slots[: len(block.names)] = values.reindex(block.names, fill_value=0.0)
        return slots
