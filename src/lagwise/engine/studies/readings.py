"""One study's answers over a block of bars."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.history import Past, Windows
from lagwise.core.signals import Findings
from lagwise.core.study import Study
from lagwise.core.window import Window


class Reading(NamedTuple):
    """One refresh of a study, at a bar of the run. `slots` is empty if too few were eligible."""

    bar: int
    windows: Windows
    number: int
    slots: Ints
    answer: Any


class Readings:
    """The refresh that was in force before the block, if any, and then those within it.

    Attributes:
        at: each one's bar within the block; negative for the one before.
        latest: for each bar, which of them is in force; -1 for none.
    """

    def __init__(self, study: Study, past: Past, first: int, readings: list[Reading]) -> None:
        self.study, self.all, self._past = study, readings, past
        self.at: Ints = np.array([reading.bar for reading in readings], np.int64) - first
        self.latest: Ints = self.at.searchsorted(np.arange(len(past.ends)), "right") - 1
        self.sizes: Ints = np.array([len(reading.slots) for reading in readings], np.int64)
        self._stacks: dict[str, Floats] = {}
        self._windows: dict[int, Window] = {}

    @cached_property
    def changes(self) -> list[int]:
        """The bars at which other assets become the eligible ones."""
        eligible = np.zeros((len(self.all) + 1, self._past.kinds.shape[1]), bool)
        eligible[1:][self._cells] = True
        bars: list[int] = self.at[(eligible[1:] != eligible[:-1]).any(axis=1)].tolist()
        return [bar for bar in bars if bar > 0]

    @property
    def nbytes(self) -> int:
        """About the memory that the answers take."""
        fields = getattr(self.all[-1].answer, "__dict__", {}) if self.all else {}
        return len(self.all) * sum(getattr(value, "nbytes", 0) for value in fields.values())

    def starved(self) -> Bools:
        """By bar: the study was due, but too few assets were eligible."""
        bars = np.zeros(len(self.latest), bool)
        bars[self.at[(self.sizes == 0) & (self.at >= 0)]] = True
        return bars

    def at_bar(self, bar: int) -> Reading | None:
        number = self.latest.item(bar)
        return self.all[number] if number >= 0 and self.sizes.item(number) else None

    def window(self, reading: Reading) -> Window:
        if reading.bar not in self._windows:
            self._windows[reading.bar] = reading.windows.window(reading.number)
        return self._windows[reading.bar]

    def recent(self, rows: slice, bars: int, depth: int) -> tuple[Floats, Ints]:
        """As in `Findings`, for these bars. The strategy has declared that it needs `depth`."""
        if not 0 <= bars <= depth:
            raise ValueError(f"recent({bars}) reaches past the {depth} bars kept")
        ends = self._past.ends[rows]
        first = ends.item(0) - bars
        return self._past.returns(self.study.shape, first, ends.item(-1)), ends - first

    def findings(
        self, rows: slice, depth: int, answer: Callable[[Reading], Any] | None = None
    ) -> Findings | None:
        """Over bars with no `changes` after the first. `answer` may stand in for the true ones."""
        if self.at_bar(rows.start) is None:
            return None
        latest, slots = self.latest[rows], self._past.kinds.shape[1]
        numbers = slice(latest.item(0), latest.item(-1) + 1)
        own = [r._replace(answer=answer(r)) if answer else r for r in self.all[numbers]]

        def stacked(name: str) -> Floats:
            if answer:
                return _stacked(own, _cells(own), name, slots)
            if name not in self._stacks:
                self._stacks[name] = _stacked(self.all, self._cells, name, slots)
            return self._stacks[name][numbers]

        return Findings(
            answers=[reading.answer for reading in own],
            slots=[reading.slots for reading in own],
            latest=latest - numbers.start,
            ages=np.arange(rows.start, rows.stop) - self.at[latest],
            stacked=stacked,
            recent=lambda bars: self.recent(rows, bars, depth),
            fresh=self._past.entered[rows],
        )

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        return _cells(self.all)


def _cells(readings: Sequence[Reading]) -> tuple[Ints, Ints]:
    """The reading and the slot of every asset of every reading."""
    slots = [reading.slots for reading in readings]
    rows = np.repeat(np.arange(len(slots)), [len(own) for own in slots])
    return rows, np.concatenate(slots) if slots else rows


def _stacked(
    readings: Sequence[Reading], cells: tuple[Ints, Ints], name: str, slots: int
) -> Floats:
    table = np.full((len(readings), slots), np.nan)
    table[cells] = np.concatenate([getattr(r.answer, name) for r in readings if len(r.slots)])
    return table
