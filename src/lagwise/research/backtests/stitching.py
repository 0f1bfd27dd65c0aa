"""The account of a walk-forward, which holds the book of whichever point is in charge."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.plan import Plan, Sizing
from lagwise.core.results.record import Record
from lagwise.data.market import Market
from lagwise.engine.outcome import Outcome
from lagwise.kernels.layout import FILLED
from lagwise.metrics.sharpe import per_bar
from lagwise.research.backtests.grid import Point
from lagwise.research.backtests.runner import Runner, too_few_to_shuffle
from lagwise.strategies.given import GivenWeights

_UNLIMITED = Sizing(max_leverage=1e9)  # each point has already kept to its own limits


class Turns(NamedTuple):
    """For each choice: the first bar that it was made on, the last, and the point that it chose."""

    starts: Ints
    ends: Ints
    points: list[int]


def stitched(
    plan: Plan, points: Sequence[Point], market: Market, turns: Turns, runner: Runner
) -> Record:
    """Run every point again, keeping the book in charge and the sums of the placebo's draws."""
    delay = max(point.plan.execution.delay for point in points)
    takeovers = turns.ends + delay
    turn = np.searchsorted(takeovers, np.arange(len(market)), side="right") - 1
    in_charge = np.where(turn >= 0, np.array(turns.points)[turn], -1)
    books = np.where(in_charge[:, None] >= 0, np.zeros(market.values.shape), np.nan)
    draws = _DrawSums(
        turns, takeovers, len(points), min(p.plan.placebo for p in points), len(market)
    )

    def keep(outcomes: dict[int, Outcome]) -> None:
        for number, outcome in outcomes.items():
            first, columns = outcome.block.first, outcome.block.columns
            rows = np.flatnonzero(in_charge[first : first + outcome.bars] == number)
            filled = outcome.report.details[FILLED, rows]
            books[np.ix_(first + rows, columns[columns >= 0])] = filled[:, columns >= 0]
            draws.add(number, outcome)

    runner.run([replace(p.plan, ladders=False) for p in points], market, keep, detailed=True)
    # The books were already filled with the delay. An open is reached from the close before it.
    early = int(plan.execution.fill == "open")
    frame = pd.DataFrame(books[early:], market.times[: len(market) - early], list(market.columns))
    execution = replace(plan.execution, delay=early)
    account = Plan(GivenWeights(frame, midnight=True), _UNLIMITED, execution, 0, ladders=False)
    (record,) = Runner(workers=1).records([account], market)
    rate = per_bar(plan.risk_free, record.periods_per_year)
    return replace(
        record,
        delay=delay,
        draws=draws.stitched(float(rate)),
        no_placebo=too_few_to_shuffle(plan, market) or draws.why_none,
    )


class _DrawSums:
    """Each draw's gross and net returns, and their squares, summed between the bars that matter."""

    def __init__(self, turns: Turns, takeovers: Ints, points: int, draws: int, bars: int) -> None:
        self._training = np.stack([turns.starts, turns.ends + 1])
        self._holding = np.minimum(np.stack([takeovers, np.append(takeovers[1:], bars)]) + 1, bars)
        self._edges = np.unique([0, *self._training.ravel(), *self._holding.ravel()])
        self._sums = np.zeros((4, points, draws, len(self._edges)))
        self._shuffled = np.zeros(points, bool)

    @property
    def why_none(self) -> str:
        asked = self._sums.size and not self._shuffled.all()
        return "not every point uses a detector or gives scores to shuffle" if asked else ""

    def add(self, point: int, outcome: Outcome) -> None:
        self._shuffled[point], count = outcome.shuffled, self._sums.shape[2]
        if not count:
            return
        bars = outcome.block.first + np.arange(outcome.bars)
        stretches, firsts = np.unique(
            self._edges.searchsorted(bars, "right") - 1, return_index=True
        )
        gross, net = outcome.draws(outcome.report.gross), outcome.draws(outcome.report.net)
        for sums, values in zip(self._sums, (gross, gross**2, net, net**2), strict=True):
            sums[point][:, stretches] += np.add.reduceat(values[:count], firsts, axis=1)

    def stitched(self, rate: float) -> pd.DataFrame:
        """As `Record.draws`, with each draw holding the point of its own best net Sharpe ratio."""
        if not self._sums.size or not self._shuffled.all():
            return pd.DataFrame()
        bars, total, squares = self._between(self._training, 2, rate)
        with np.errstate(all="ignore"):
            ratios = total / np.sqrt(squares - total**2 / bars)
        best = np.nan_to_num(ratios, nan=-np.inf).argmax(axis=0)[None]
        bars, *sums = self._between(self._holding, 0, rate)
        total, squares = (np.take_along_axis(s, best, axis=0)[0].sum(axis=1) for s in sums)
        return pd.DataFrame({"bars": float(bars.sum()), "sum": total, "squares": squares})

    def _between(self, spans: Ints, kind: int, rate: float) -> tuple[Floats, Floats, Floats]:
        """The bars of each span; then by point, draw and span, the sums of returns less `rate`."""
        own = self._sums[kind : kind + 2]
        before = own.cumsum(axis=-1) - own
        firsts, stops = self._edges.searchsorted(spans)
        (total, squares), bars = before[..., stops] - before[..., firsts], spans[1] - spans[0]
        return bars, total - bars * rate, squares - 2 * rate * total + bars * rate**2
