"""What a recorder keeps besides the ledger: warnings, the placebo's draws, and answers."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.answers import LAG_COUNTS, Answer
from lagwise.core.arrays import Floats, Ints, widened
from lagwise.core.clock import stamp
from lagwise.core.errors import some
from lagwise.core.events import Trouble
from lagwise.engine.outcome import Outcome
from lagwise.engine.roster import Block
from lagwise.engine.studies.readings import Readings
from lagwise.kernels.averages import add_moments

DRAW_CELLS = 5_000_000  # a longer run keeps its draws' returns over several bars at a time

_WARNINGS: dict[Trouble, str] = {
    "gap": "Positions had no price for a while ({assets}; {when}). They could not be traded, and "
    "each move across a gap is booked when the price returns.",
    "delisted": "Positions were closed at their last price because their prices ended ({assets}; "
    "{when}). Any loss after that price is not counted.",
    "unlisted": "Targets were dropped because they had not yet had a price ({assets}; {when}).",
    "too-few": "Too few assets were eligible, or too little of the index was known, so no position "
    "was wanted ({when}).",
    "no-volume": "Trades paid no market impact because their volume or volatility was unknown "
    "({assets}; {when}).",
    "no-spread": "Orders waited because the spread could not yet be estimated ({assets}; {when}).",
    "capped": "Positions were smaller than the plan asked for, because of sizing.max_leverage "
    "({when}).",
    "ruin": "Equity fell to zero or below, and the run ended there ({when}).",
}


class MishapJournal:
    """Each kind of trouble once, with its bars and its assets."""

    def __init__(self, times: pd.DatetimeIndex) -> None:
        self._times = times
        self._bars: defaultdict[Trouble, list[Ints]] = defaultdict(list)
        self._assets: defaultdict[Trouble, dict[str, int]] = defaultdict(dict)  # by first bar

    def add(self, outcome: Outcome) -> None:
        for kind, first, assets, struck in outcome.mishaps:
            first += outcome.block.first
            self._bars[kind].append(first + np.flatnonzero(struck.any(axis=1)))
            for column in np.flatnonzero(struck.any(axis=0)).tolist() if assets else ():
                self._assets[kind].setdefault(
                    assets[column], first + int(struck[:, column].argmax())
                )

    def summaries(self) -> tuple[str, ...]:
        by_kind = {kind: np.unique(np.concatenate(bars)) for kind, bars in self._bars.items()}
        kinds = sorted(by_kind, key=lambda kind: (by_kind[kind][0], list(_WARNINGS).index(kind)))
        return tuple(self._summary(kind, by_kind[kind]) for kind in kinds)

    def _summary(self, kind: Trouble, bars: Ints) -> str:
        first, last = stamp(self._times[bars[0]]), stamp(self._times[bars[-1]])
        when = first if len(bars) == 1 else f"{len(bars):,} bars from {first} to {last}"
        assets = sorted(self._assets[kind], key=self._assets[kind].__getitem__)
        return Abridged(_WARNINGS[kind].format(assets=some(assets), when=when), assets)


class DrawJournal:
    """Running sums of each draw's gross returns; and, if `detailed`, those returns for charts."""

    def __init__(self, times: pd.DatetimeIndex, detailed: bool, rates: Floats | None) -> None:
        self._times, self._detailed, self._rates = times, detailed, rates
        self._moments = self._kept = np.zeros((1, 4))
        self._growth: Floats = np.ones((1, 1))
        self._step = 0

    def add(self, outcome: Outcome, start: int | None) -> None:
        gross, first = outcome.draws(outcome.report.gross), outcome.block.first
        rows = slice(first, first + outcome.bars)
        if not self._step:
            self._step = 1 + len(self._times) * outcome.plan.placebo // DRAW_CELLS
            self._kept = np.zeros((1, self._detailed * len(self._times) // self._step))
        if len(gross) > len(self._moments):  # until now, every draw was the real book
            parts = self._moments, self._kept, self._growth
            self._moments, self._kept, self._growth = (p.repeat(len(gross), axis=0) for p in parts)
        rates = np.zeros(outcome.bars) if self._rates is None else self._rates[rows].copy()
        counted = outcome.bars if start is None else start + 1 - first
        add_moments(np.ascontiguousarray(gross), rates, counted, self._moments)
        if self._detailed and self._step == 1:
            self._kept[:, rows] = gross
        elif self._detailed:
            growth = np.cumprod(np.hstack([self._growth, 1 + gross]), axis=1)
            ends = growth[:, self._step - first % self._step :: self._step]
            self._kept[:, first // self._step :][:, : ends.shape[1]] = ends
            self._growth = growth[:, -1:]

    def frames(self, bars: int, rate: float) -> dict[str, pd.DataFrame]:
        """`rate` is a constant risk-free rate per bar, on top of any that varies."""
        _, count, total, squares = self._moments.T
        squares, total = squares - 2 * rate * total + count * rate**2, total - count * rate
        frames = {"draws": pd.DataFrame({"bars": count, "sum": total, "squares": squares})}
        if self._detailed:
            times = self._times[self._step - 1 : bars : self._step]
            kept = self._kept[:, : len(times)]
            if self._step > 1:
                before = np.hstack([np.ones((len(kept), 1)), kept[:, :-1]])
                kept = np.divide(kept, before, out=np.ones(kept.shape), where=before > 0) - 1
            frames["placebo"] = pd.DataFrame(kept.T, times, copy=False)
        return frames


class AnswerJournal:
    """Whatever a study's answers offer by asset, with a row per refresh."""

    def __init__(self, times: pd.DatetimeIndex, columns: "pd.Index[str]") -> None:
        self._times, self._columns = times, columns
        self._bars: defaultdict[str, list[int]] = defaultdict(list)
        self._tables: dict[str, Any] = {}
        self._lags: Ints = np.zeros(0, np.int64)

    def add(self, readings: Readings, block: Block, bars: int) -> None:
        fresh = [
            (reading, reading.answer.recorded())
            for reading in readings.all
            if 0 <= reading.bar - block.first < bars and isinstance(reading.answer, Answer)
        ]
        for name in dict.fromkeys(name for _, kept in fresh for name in kept):
            own = [(reading, kept[name]) for reading, kept in fresh if name in kept]
            if name == LAG_COUNTS:
                for _, counts in own:
                    self._lags = widened(self._lags, max(len(counts), len(self._lags)))
                    self._lags[: len(counts)] += counts
                continue
            values = np.concatenate([values for _, values in own])
            if name not in self._tables:  # memory is only taken as its rows are written
                dtype = np.int32 if name == "labels" else float
                self._tables[name] = np.empty((len(self._times), len(self._columns)), dtype)
            table = self._tables[name][len(self._bars[name]) :][: len(own)]
            table[:] = -1 if name == "labels" else np.nan
            slots = [reading.slots for reading, _ in own]
            rows = np.repeat(np.arange(len(own)), [len(some) for some in slots])
            table[rows, block.columns[np.concatenate(slots)]] = values
            self._bars[name] += [reading.bar for reading, _ in own]

    def frames(self, index: str | None) -> dict[str, Any]:
        """As the fields of a `Record`."""
        tables = {}
        for name, bars in self._bars.items():
            rows = self._tables[name][: len(bars)]
            frame = pd.DataFrame(rows, self._times[bars], self._columns, copy=False)
            tables[name] = frame if index is None else frame.drop(columns=index)
        fields: dict[str, Any] = {
            n: tables.pop(n) for n in ("scores", "labels", "risk") if n in tables
        }
        if len(self._lags):
            fields["lags"] = pd.DataFrame([self._lags], ["pairs"], np.arange(len(self._lags)) / 2)
        return fields | {"answers": tables}
