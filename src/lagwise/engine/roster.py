"""Every asset seen so far, and each block of bars put in the order of their slots."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import cast

import numpy as np
import pandas as pd

from lagwise.core.arrays import A, Bools, Codes, Floats, Ints, seal, widened
from lagwise.core.bar import Bars
from lagwise.core.clock import FOREVER, OPENING_SPAN, Hours, Moments, Pace, is_subdaily, stamp
from lagwise.core.errors import DataError, some
from lagwise.core.history import Intake
from lagwise.kernels.history import absorb, count_impossible, gather
from lagwise.kernels.units import DAY, STEP, UNLISTED

_NOBODY = np.zeros(0, np.int64)


def capacity_for(assets: int) -> int:
    return max(-(-assets // STEP), 1) * STEP


@dataclass(frozen=True, eq=False)
class Block:
    """Bars by slot. Assets list or are delisted only on the first of them.

    Attributes:
        first: the number of bars before these.
        names: by slot. `slots` is the reverse.
        columns: each slot's place among the bars' assets; -1 if it has none.
        moves: the returns, with 0 where there is none.
        status: as in `kernels.units`. `last_status` is that of the bar before the first.
        ended: the slots that are delisted on the first bar.
        before: the close before each bar.
        pace: bars a year. `stretch` turns the variance of the bar before into that of this one.
        index: the index's slot; -1 while there is none, or it has had no price.
    """

    bars: Bars
    first: int
    names: tuple[str, ...]
    slots: dict[str, int]
    columns: Ints
    moves: Floats
    status: Codes
    last_status: Codes
    ended: Ints
    before: Moments
    intraday: Bools
    pace: Floats
    stretch: Floats
    index: int

    def __len__(self) -> int:
        return len(self.moves)

    def field(self, name: str) -> Floats | None:
        """One of the bars' arrays by slot; NaN where an asset has no entry."""
        values = self.bars.arrays.get(name)
        return None if values is None else by_slot(values, self.columns, np.nan)

    @cached_property
    def stamps(self) -> list[pd.Timestamp]:
        return list(self.bars.times)

    @cached_property
    def returns(self) -> Floats:
        """NaN where there is none."""
        return by_slot(self.bars.arrays["returns"], self.columns, np.nan)

    @cached_property
    def members(self) -> Bools | None:
        members = self.bars.arrays.get("members")
        return None if members is None else members.take(self.columns, 1) & (self.columns >= 0)

    @cached_property
    def traded(self) -> Floats | None:
        """The value traded."""
        volume, prices = self.field("volume"), self.field("prices")
        return volume if volume is None or prices is None else volume * prices

    @cached_property
    def opens(self) -> Floats:
        """NaN where a bar has no open that could have been traded."""
        opens, volume = self.field("open"), self.field("volume")
        if opens is None or "prices" not in self.bars.arrays:
            raise DataError(
                f"The bar at {stamp(self.bars.times[0])} lacks `open` or `prices`, which this plan "
                "needs. Give both with every bar."
            )
        return np.where((opens > 0) & (True if volume is None else volume != 0), opens, np.nan)

    @cached_property
    def legs(self) -> tuple[Floats, Floats]:
        """The returns up to the open, and from it. With no open, all is in the second."""
        opens = self.opens
        rests = by_slot(self.bars.arrays["prices"], self.columns, np.nan) / opens - 1.0
        split = (rests > -1.0) & (self.moves > -1.0)
        rests = np.where(split, rests, self.moves)
        return np.where(split, (1.0 + self.moves) / np.where(split, 1 + rests, 1) - 1, 0.0), rests

    def intake(self, opens: bool) -> Intake:
        hidden = self.bars.arrays.get("hidden")
        return Intake(
            returns=self.returns,
            gaps=self.legs[0] if opens else None,
            status=self.status,
            members=self.members,
            hidden=np.zeros(len(self), bool) if hidden is None else hidden.copy(),
            intraday=self.intraday,
            instants=self.bars.moments.instants,
            pace=self.pace,
            names=self.names,
            index_slot=self.index,
            index_name=self.bars.index,
        )


def by_slot(values: Floats, columns: Ints, fill: float) -> Floats:
    return gather(_plain(values), columns, fill)


def _plain(values: A) -> A:
    """Contiguous and read-only, since a kernel is compiled anew for each other kind of array."""
    return cast(A, seal(np.ascontiguousarray(values).view()))


class Roster:
    """An asset gets its slot with its first price, so a stream and a panel agree on slots."""

    def __init__(self) -> None:
        self._last: Bars | None = None
        self._names: tuple[str, ...] = ()
        self._slots: dict[str, int] = {}
        self._columns: Ints = np.full(STEP, -1)
        self._waiting = _NOBODY  # the latest bars' assets that have had no price
        self._status: Codes = np.full(STEP, UNLISTED, np.int8)
        self._count, self._start, self._intraday = 0, 0, False
        self._before = Moments(np.array([-FOREVER]), np.array([-FOREVER]))
        self._pace, self._last_pace = Pace(), 0.0

    def check(self, bars: Bars) -> None:
        """Refuse bars that cannot follow those so far. It changes nothing."""
        last, time = self._last, bars.times[0]
        if last is not None:
            _check_sequence(last, bars)
        if last is None or (bars.assets is not last.assets and bars.assets != last.assets):
            if not all(isinstance(name, str) for name in bars.assets):
                raise DataError(f"The bar at {stamp(time)} names assets by other than text.")
            if repeated := [name for name, count in Counter(bars.assets).items() if count > 1]:
                raise DataError(f"The bar at {stamp(time)} has {some(repeated)} twice. Keep one.")
        returns = bars.arrays["returns"]
        if count_impossible(_plain(returns)):
            row, column = np.argwhere((returns < -1) | (returns == np.inf))[0]
            raise DataError(
                f'The return of "{bars.assets[column]}" at {stamp(bars.times[row])} is '
                f"{returns[row, column]}. Give simple returns as decimals, finite and at least -1, "
                "and NaN where there is none."
            )

    def is_intraday(self, bars: Bars) -> Bools:
        """By bar: whether it says so, or two bars so far were less than a day apart."""
        instants = bars.moments.instants
        steps = instants - np.concatenate([self._before.instants, instants[:-1]])
        known = self._intraday or (bars.length is not None and is_subdaily(bars.length))
        return np.logical_or.accumulate(steps < 0.75 * DAY) | known

    def admit(self, bars: Bars) -> Iterator[Block]:
        """Move through bars that `check` has passed."""
        if self._last is None:
            self._hours, self._start = Hours(bars.max_gap), int(bars.moments.instants[0])
        if self._last is None or bars.assets != self._last.assets:
            self._place(bars.assets)
        self._last, returns = bars, bars.arrays["returns"]
        firsts = waiting = self._waiting
        if len(waiting):
            seen = (bars.arrays["priced"] | ~np.isnan(returns)).take(waiting, axis=1)
            firsts = np.where(seen.any(axis=0), seen.argmax(axis=0), len(bars))
        for start, stop in pairwise(sorted({0, len(bars), *firsts.tolist()})):
            if arrivals := sorted(bars.assets[column] for column in waiting[firsts == start]):
                self._slots = self._slots | {n: s for s, n in enumerate(arrivals, len(self._names))}
                self._names += tuple(arrivals)
                self._place(bars.assets)
            yield from self._blocks(bars[start:stop])

    def _place(self, assets: tuple[str, ...]) -> None:
        slots = np.array([self._slots.get(name, -1) for name in assets], np.int64)
        self._columns = np.full(capacity_for(len(self._names)), -1)
        self._columns[slots[slots >= 0]] = np.flatnonzero(slots >= 0)
        self._waiting = np.flatnonzero(slots < 0)
        self._status = widened(self._status, len(self._columns), UNLISTED)

    def _blocks(self, bars: Bars) -> Iterator[Block]:
        """Bars on which nobody lists, cut again wherever somebody is delisted."""
        columns, moments = self._columns, bars.moments
        moves, priced = absorb(
            _plain(bars.arrays["returns"]), _plain(bars.arrays["priced"]), columns
        )
        status = np.concatenate([self._status[None], self._hours.advance(moments, priced)])
        ends = (status[1:] == UNLISTED) & (status[:-1] != UNLISTED)
        intraday, (pace, stretch) = self.is_intraday(bars), self._paces(bars)
        before = Moments(*map(np.concatenate, zip(self._before, moments, strict=True)))
        self._status, self._before = status[-1], moments.cut(slice(-1, None))
        self._intraday, first = bool(intraday[-1]), self._count
        self._count += len(bars)
        index = -1 if bars.index is None else self._slots.get(bars.index, -1)
        cuts = (np.flatnonzero(ends) // len(columns)).tolist()
        for start, stop in pairwise(sorted({0, len(bars), *cuts})):
            rows = slice(start, stop)
            yield Block(
                *(bars[rows], first + start, self._names, self._slots, columns, moves[rows]),
                *(status[1:][rows], status[start], np.flatnonzero(ends[start]), before.cut(rows)),
                *(intraday[rows], pace[rows], stretch[rows], index),
            )

    def _paces(self, bars: Bars) -> tuple[Floats, Floats]:
        stated = bars.arrays.get("periods_per_year")
        pace = self._pace.advance(bars.moments) if stated is None else stated.copy()
        stretch = np.concatenate([[self._last_pace or pace[0]], pace[:-1]]) / pace
        if stated is None:  # a stream's first revisions correct a guess, and are no change
            early = bars.moments.instants - self._start <= OPENING_SPAN.days * DAY
            stretch[early | (self._count + np.arange(len(bars)) < 3)] = 1.0
        self._last_pace = pace.item(-1)
        return pace, stretch


def _check_sequence(last: Bars, bars: Bars) -> None:
    before: pd.Timestamp = last.times[-1]
    time: pd.Timestamp = bars.times[0]
    try:
        later = time > before
    except TypeError:
        raise DataError(
            f"The bar at {time} follows one at {before}. Give all times a zone, or none."
        ) from None
    if not later:
        raise DataError(
            f"The bar at {time} is not later than the last one, at {before}. "
            "Feed each close once, oldest first."
        )
    if bars.index != last.index or bars.max_gap != last.max_gap:
        raise DataError(
            f"The bar at {stamp(time)} has index={bars.index!r} and max_gap={bars.max_gap}, "
            f"after {last.index!r} and {last.max_gap}. Keep both the same throughout a run."
        )
