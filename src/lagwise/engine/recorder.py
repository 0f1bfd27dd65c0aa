"""Keeps the columns of one plan's outcomes, and turns them into a `Record`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.events import ACCOUNTS, COSTS
from lagwise.core.results.record import Record
from lagwise.engine.books import CONTROLS
from lagwise.engine.journals import AnswerJournal, DrawJournal, MishapJournal
from lagwise.engine.outcome import Outcome
from lagwise.engine.skill import SkillJournal
from lagwise.kernels.history import scatter
from lagwise.kernels.units import EQUITY, NET, TRADING, TURNOVER

_NOTHING_TO_SHUFFLE = (
    "the strategy uses no detector and gives no scores, so nothing can be shuffled"
)


class Recorder:
    """Keeps a run over known times and columns.

    Args:
        detailed: also keep what has a value per asset or per draw: weights, scores, labels.
        rates: the risk-free rate of each bar, if it varies.
    """

    _last: Outcome

    def __init__(
        self,
        times: pd.DatetimeIndex,
        columns: Sequence[str],
        detailed: bool,
        rates: Floats | None = None,
    ) -> None:
        self._times, self._columns, self._detailed = times, pd.Index(columns), detailed
        self.bars = 0
        self.start: int | None = None  # the bar of the first fill
        self._ledger = np.empty((len(times), len(ACCOUNTS)), order="F")
        self._exposure = np.empty(len(times))
        self._weights = np.zeros((len(times) * detailed, len(columns)))
        self._nets = self._control = np.zeros((0, 0))
        self._parts: dict[str, list[Floats]] = {}
        self._mishaps, self._draws = MishapJournal(times), DrawJournal(times, detailed, rates)
        self._answers, self._skill = AnswerJournal(times, self._columns), SkillJournal(times)

    def add(self, outcome: Outcome) -> None:
        block, report, books, bars = outcome.block, outcome.report, outcome.books, outcome.bars
        rows, side = slice(block.first, block.first + bars), len(books.all) - outcome.plan.placebo
        if not self.bars:
            self._nets = np.empty((side - 1, len(self._times)))
            self._control = np.empty((len(books.having(*CONTROLS)), len(self._times)))
        self.bars, self._last = rows.stop, outcome
        self._ledger[rows], self._nets[:, rows] = report.accounts[:bars], report.net[1:side, :bars]
        self._control[:, rows] = report.gross[side - len(self._control) : side, :bars]
        if self.start is None and len(traded := np.flatnonzero(report.accounts[:bars, TURNOVER])):
            self.start = block.first + int(traded[0])
        weights = self._weights[rows]
        scatter(report.weights[:bars], block.columns, weights, self._exposure[rows])
        for name, earned in outcome.parts.items():
            self._parts.setdefault(name, []).append(earned[:bars])
        self._mishaps.add(outcome)
        self._skill.add(outcome)
        if outcome.plan.placebo:
            self._draws.add(outcome, self.start)
        if self._detailed and outcome.readings:
            self._answers.add(outcome.readings[0], block, bars)

    def record(self, periods_per_year: float) -> Record:
        last, times, accounts = self._last, self._times[: self.bars], self._ledger[: self.bars]
        plan, fields = last.plan, self._ladders(times, accounts[:, NET].copy())
        fields |= self._skill.frames(self.bars, last.block.names)
        if parts := {name: np.concatenate(earned) for name, earned in self._parts.items()}:
            fields["parts"] = pd.DataFrame(parts, times)
        if last.shuffled:
            fields |= self._draws.frames(
                self.bars, (1 + plan.risk_free) ** (1 / periods_per_year) - 1
            )
        elif plan.placebo:
            fields["no_placebo"] = getattr(plan.strategy, "no_placebo", _NOTHING_TO_SHUFFLE)
        if self._detailed:
            fields |= self._by_asset(times) | self._answers.frames(last.block.bars.index)
        return Record(
            ledger=pd.DataFrame(accounts[:, :TRADING], times, ACCOUNTS[:TRADING], copy=False),
            costs=pd.DataFrame(accounts[:, TRADING:EQUITY], times, COSTS, copy=False),
            periods_per_year=periods_per_year,
            start=None if self.start is None else times[self.start],
            ruined=last.ruined,
            warnings=self._mishaps.summaries(),
            delay=plan.execution.delay,
            exposure=pd.DataFrame({"exposure": self._exposure[: self.bars]}, times, copy=False),
            **fields,
        )

    def _ladders(self, times: pd.DatetimeIndex, net: Floats) -> dict[str, Any]:
        plan, (real, *side) = self._last.plan, self._last.books.all
        if not plan.ladders:
            return {}
        rungs: dict[str, dict[Any, Floats]] = {"delay": {real.delay: net}, "capital": {}}
        rungs["cost"], fields = {real.cost_bps: net}, dict[str, Any]()
        grosses = iter(self._control)
        for book, returns in zip(side, self._nets[:, : len(times)], strict=False):
            if book.role in CONTROLS:
                both = pd.DataFrame({"gross": next(grosses)[: len(times)], "net": returns}, times)
                label = getattr(getattr(plan.strategy, book.role), "label", "the control")
                is_own = book.role == "own_history"
                fields |= {"own_history": both} if is_own else {"unranked": both, "control": label}
            else:
                rung = {"delay": book.delay, "cost": book.cost_bps, "capital": book.capital}
                rungs[book.role][rung[book.role]] = returns
        return fields | {
            f"by_{role}": pd.DataFrame(dict(sorted(own.items())), times, copy=False)
            for role, own in rungs.items()
            if own
        }

    def _by_asset(self, times: pd.DatetimeIndex) -> dict[str, Any]:
        last = self._last
        orders = last.books.pending(0, self.bars - 1) if not last.ruined else []
        rows = self._by_column(np.array([last.report.pnl, *orders]), last.block.columns)
        return {
            "weights": pd.DataFrame(self._weights[: len(times)], times, self._columns, copy=False),
            "contributions": pd.DataFrame(rows[:1], ["pnl"], self._columns),
            "pending": pd.DataFrame(rows[1:], columns=self._columns) if orders else pd.DataFrame(),
        }

    def _by_column(self, rows: Floats, columns: Ints) -> Floats:
        placed = np.zeros((len(rows), len(self._columns)))
        scatter(rows, columns, placed, np.empty(len(rows)))
        return placed
