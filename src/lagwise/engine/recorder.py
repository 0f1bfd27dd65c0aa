"""An observer that turns one plan's events into a `Record`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.answers import Allocation, Clustering, LeadLag, Ranking
from lagwise.core.arrays import Floats, Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import some
from lagwise.core.events import ACCOUNTS, COSTS, Settled, Trouble, Warned
from lagwise.core.plan import Plan
from lagwise.core.results.record import Record
from lagwise.core.study import ranking_of
from lagwise.engine.books import books_of
from lagwise.kernels.books import EQUITY, GROSS, NET, TRADING, TURNOVER

_WARNINGS: dict[Trouble, str] = {
    "gap": "Positions had no price for a while ({assets}; {when}). Each move across a gap is "
    "booked when the price returns.",
    "delisted": "Positions were closed at their last price because their prices ended ({assets}; "
    "{when}). Any loss after that price is not counted.",
    "unlisted": "Targets were dropped because they had not yet had a price ({assets}; {when}).",
    "too-few": "Too few assets were eligible, or too little of the index was known, so no position "
    "was wanted ({when}).",
    "no-volume": "Trades paid no market impact because their volume or volatility was unknown "
    "({assets}; {when}).",
    "capped": "Positions were smaller than the volatility target asked for, because of "
    "sizing.max_leverage ({when}).",
    "ruin": "Equity fell to zero or below, and the run ended there ({when}).",
}


class Recorder:
    """Keeps a run over known times and columns.

    Args:
        detailed: also keep what has a value per asset: weights, scores, labels.
    """

    def __init__(
        self, plan: Plan, times: pd.DatetimeIndex, columns: Sequence[str], detailed: bool
    ) -> None:
        self._plan, self._books, self._times, self._detailed = plan, books_of(plan), times, detailed
        self._columns = pd.Index(columns)
        self._column_of = {name: column for column, name in enumerate(columns)}
        self._bars = 0
        self._ledger = np.zeros((len(times), len(ACCOUNTS)))
        self._side = len(self._books) > 1
        self._gross = np.zeros((len(times), len(self._books)))
        self._first_net = 1 + plan.draws  # the placebo is judged before costs
        self._net = np.zeros((len(times), len(self._books) - self._first_net))
        self._weights = np.zeros((len(times) if detailed else 0, len(columns)))
        self._pnl = np.zeros(len(columns))  # by slot
        self._listed: tuple[str, ...] = ()
        self._places = self._columns_of(self._listed)
        self._warned: defaultdict[Trouble, list[Warned]] = defaultdict(list)
        self._rows: defaultdict[str, dict[pd.Timestamp, Any]] = defaultdict(dict)
        self._lags: Counter[float] = Counter()

    def settled(self, event: Settled) -> None:
        bar, accounts = self._bars, event.accounts
        self._bars += 1
        self._ledger[bar] = accounts[0]
        if self._side:
            self._gross[bar] = accounts[:, GROSS]
            self._net[bar] = accounts[self._first_net :, NET]
        if self._detailed:
            if event.assets is not self._listed:
                self._listed, self._places = event.assets, self._columns_of(event.assets)
            self._weights[bar][self._places] = event.weights
            self._pnl[: len(event.assets)] += event.pnl

    def warned(self, event: Warned) -> None:
        self._warned[event.kind].append(event)

    def studied(self, time: pd.Timestamp, answer: object) -> None:
        """Keep an answer of the plan's first study."""
        answer = ranking_of(answer) if isinstance(answer, LeadLag) else answer
        if not isinstance(answer, Ranking | Clustering | Allocation):
            return
        columns = self._columns_of(answer.assets)
        for name, blank in (("scores", np.nan), ("risk", np.nan), ("labels", np.int32(-1))):
            if (values := getattr(answer, name, None)) is not None:
                self._rows[name][time] = row = np.full(len(self._columns), blank)
                row[columns] = values
        if isinstance(answer, Ranking) and answer.lag_counts is not None:
            self._lags.update({half / 2: n for half, n in enumerate(answer.lag_counts.tolist())})

    def record(self, periods_per_year: float, index: str | None) -> Record:
        times = self._times[: self._bars]
        accounts = self._ledger[: self._bars]
        traded = np.flatnonzero(accounts[:, TURNOVER])
        return Record(
            ledger=pd.DataFrame(accounts[:, :TRADING], times, ACCOUNTS[:TRADING], copy=True),
            costs=pd.DataFrame(accounts[:, TRADING:EQUITY], times, COSTS, copy=True),
            periods_per_year=periods_per_year,
            start=times[traded[0]] if len(traded) else None,
            ruined="ruin" in self._warned,
            warnings=tuple(_summary(kind, events) for kind, events in self._warned.items()),
            **self._side_books(times, accounts[:, NET]),
            **(self._details(times, index) if self._detailed else {}),
        )

    def _columns_of(self, assets: tuple[str, ...]) -> Ints:
        return np.fromiter(map(self._column_of.__getitem__, assets), np.int64, len(assets))

    def _side_books(self, times: pd.DatetimeIndex, net: Floats) -> dict[str, Any]:
        draws, execution = self._plan.draws, self._plan.execution
        gross, frames = self._gross[: len(times)], {}
        if draws:
            frames["placebo"] = pd.DataFrame(gross[:, 1 : 1 + draws], times, copy=False)
        if not self._plan.ladders:
            return frames
        by_delay, by_cost = {execution.delay: net}, {execution.cost_bps: net}
        for number, book in enumerate(self._books[self._first_net :]):
            returns = self._net[: len(times), number]
            if book.role == "unranked":
                both = {"gross": gross[:, self._first_net + number], "net": returns}
                frames["unranked"] = pd.DataFrame(both, times)
            elif book.role == "delay":
                by_delay[book.delay] = returns
            else:
                by_cost[book.cost_bps] = returns
        frames["by_delay"] = pd.DataFrame(dict(sorted(by_delay.items())), times)
        frames["by_cost"] = pd.DataFrame(dict(sorted(by_cost.items())), times)
        return frames

    def _details(self, times: pd.DatetimeIndex, index: str | None) -> dict[str, Any]:
        weights, pnl = self._weights[: len(times)], np.zeros(len(self._columns))
        pnl[self._places] = self._pnl[: len(self._places)]
        weights += 0.0  # a closed short reads 0, not -0
        frames = {
            "weights": pd.DataFrame(weights, times, self._columns, copy=False),
            "contributions": pd.DataFrame([pnl], ["pnl"], self._columns),
        }
        for name, rows in self._rows.items():
            refreshed = pd.DatetimeIndex(list(rows), dtype=times.dtype, name=times.name)
            frame = pd.DataFrame(np.stack(list(rows.values())), refreshed, self._columns)
            frames[name] = frame if index is None else frame.drop(columns=index)
        if self._lags:
            frames["lags"] = pd.DataFrame(dict(sorted(self._lags.items())), ["pairs"])
        return frames


def _summary(kind: Trouble, events: list[Warned]) -> str:
    first, last = stamp(events[0].time), stamp(events[-1].time)
    bars = len({event.time for event in events})
    when = first if bars == 1 else f"{bars:,} bars from {first} to {last}"
    assets = dict.fromkeys(name for event in events for name in event.assets)
    return _WARNINGS[kind].format(assets=some(assets), when=when)
