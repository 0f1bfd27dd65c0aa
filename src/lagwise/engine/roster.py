"""Every asset seen so far, and its state at the latest close."""

from collections import Counter

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.bar import MAX_GAP, Bar
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, some
from lagwise.engine.slots import capacity_for, widened
from lagwise.kernels.tape import absorb, screen

NEVER = 1 << 40  # the bars that an empty slot has gone unpriced
_NOBODY = np.zeros(0, np.int64)


class Roster:
    """An asset gets its slot with its first price, so a stream and a panel agree on slots.

    Attributes:
        names: by slot.
        layout: the slot of each asset of the latest bar; -1 for one that was never priced.
        observed: the latest returns; NaN where there is none.
        moves: the same with 0 for NaN.
        unpriced: bars since each asset could last trade.
        paused: the slots that lost their price on this bar.
        ended: the slots that were delisted on this bar.
        index_slot: -1 while there is no index, or it has had no price.
    """

    def __init__(self) -> None:
        self.bar: Bar | None = None
        self.names: tuple[str, ...] = ()
        self.layout = self.paused = self.ended = _NOBODY
        self.observed: Floats = np.zeros(0)
        self.moves: Floats = np.zeros(0)
        self.unpriced: Ints = np.zeros(0, np.int64)
        self.members: Bools | None = None
        self.max_gap = MAX_GAP
        self.index_slot = -1
        self._slots: dict[str, int] = {}

    def admit(self, bar: Bar) -> None:
        """Move to the next close. A bar that is refused changes nothing."""
        last = self.bar
        if last is not None:
            _check_sequence(last, bar)
        same = last is not None and (bar.assets is last.assets or bar.assets == last.assets)
        layout = self.layout if same else self._layout_of(bar)
        priced = bar.returns == bar.returns if bar.priced is None else bar.priced
        impossible, newcomers = screen(bar.returns, priced, layout)
        if impossible:
            raise _impossible(bar)
        if newcomers:
            arrived = np.flatnonzero((layout < 0) & (priced | ~np.isnan(bar.returns)))
            self._enlist(sorted(bar.assets[column] for column in arrived), bar.index)
            layout = self.slots_of(bar.assets)
        self.bar, self.layout, self.max_gap = bar, layout, bar.max_gap
        self.paused = self.ended = _NOBODY
        if absorb(
            bar.returns, priced, layout, bar.max_gap, self.observed, self.moves, self.unpriced
        ):
            self.paused = np.flatnonzero(self.unpriced == 1) if bar.max_gap else _NOBODY
            self.ended = np.flatnonzero(self.unpriced == bar.max_gap + 1)
        self.members = None if bar.members is None else self.by_slot(bar.members, False) > 0

    def slots_of(self, assets: tuple[str, ...]) -> Ints:
        """-1 for an asset that was never priced."""
        return np.array([self._slots.get(name, -1) for name in assets], np.int64)

    def by_slot(self, values: Floats | Bools, fill: float) -> Floats:
        """One of the latest bar's arrays, in slot order."""
        placed = np.full(len(self.moves) + 1, fill, float)  # slot -1 lands on the spare
        placed[self.layout] = values
        return placed[:-1]

    def investable(self) -> Bools:
        """The members that are listed now, without the index."""
        chosen = self.unpriced <= self.max_gap
        if self.members is not None:
            chosen &= self.members
        if self.index_slot >= 0:
            chosen[self.index_slot] = False
        return chosen

    def named(self, slots: Ints) -> tuple[str, ...]:
        return tuple(map(self.names.__getitem__, slots.tolist()))

    def _layout_of(self, bar: Bar) -> Ints:
        if not all(isinstance(name, str) for name in bar.assets):
            raise DataError(f"The bar at {stamp(bar.time)} names assets by other than text.")
        if repeated := [name for name, count in Counter(bar.assets).items() if count > 1]:
            raise DataError(f"The bar at {stamp(bar.time)} has {some(repeated)} twice. Keep one.")
        return self.slots_of(bar.assets)

    def _enlist(self, names: list[str], index: str | None) -> None:
        self._slots |= {name: slot for slot, name in enumerate(names, len(self.names))}
        self.names += tuple(names)
        self.index_slot = -1 if index is None else self._slots.get(index, -1)
        capacity = capacity_for(len(self.names))
        self.observed = widened(self.observed, capacity, np.nan)
        self.moves = widened(self.moves, capacity)
        self.unpriced = widened(self.unpriced, capacity, NEVER)


def _check_sequence(last: Bar, bar: Bar) -> None:
    try:
        later = bar.time > last.time
    except TypeError:
        raise DataError(
            f"The bar at {bar.time} follows one at {last.time}. Give all times a zone, or none."
        ) from None
    if not later:
        raise DataError(
            f"The bar at {bar.time} is not later than the last one, at {last.time}. "
            "Feed each close once, oldest first."
        )
    if bar.index != last.index or bar.max_gap != last.max_gap:
        raise DataError(
            f"The bar at {stamp(bar.time)} has index={bar.index!r} and max_gap={bar.max_gap}, "
            f"after {last.index!r} and {last.max_gap}. Keep both the same throughout a run."
        )


def _impossible(bar: Bar) -> DataError:
    returns = pd.Series(bar.returns, bar.assets)
    wrong = returns[(returns < -1) | (returns == np.inf)]
    return DataError(
        f'The return of "{wrong.index[0]}" at {stamp(bar.time)} is {wrong.iloc[0]}. '
        "Give simple returns as decimals, finite and at least -1, and NaN where there is none."
    )
