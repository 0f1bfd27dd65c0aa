"""Bars from one source, and what is known of their length and their stamps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lcm
from typing import Self

import pandas as pd

from lagwise.core.errors import DataError
from lagwise.data.calendars.periods import (
    DAY,
    INSTANT,
    LENGTHS,
    covered_length,
    interval_ends,
    name_of,
)
from lagwise.data.calendars.stamping import Anchor, Side, anchor_of, session_side
from lagwise.data.options import setting
from lagwise.data.panel import Panel


@dataclass(frozen=True, eq=False)
class Part:
    """Bars that share a calendar.

    Attributes:
        source: what a message calls them.
        length: of each bar. None if they are too few to tell.
        side: which end of a bar its stamp is, where that is known.
    """

    panel: Panel
    source: str
    prices: bool
    length: pd.Timedelta | None
    side: Side | None = None

    @classmethod
    def of(cls, panel: Panel, source: str, prices: bool) -> Self:
        return cls(panel, source, prices, covered_length(panel.times))

    @cached_property
    def intraday(self) -> bool:
        return self.panel.times.tz is not None or self.panel.intraday

    @cached_property
    def anchor(self) -> Anchor:
        if self.length is None or self.length <= DAY:
            return "end"
        return anchor_of(self.panel.times, self.length)

    @property
    def bars(self) -> str:
        """As in "the 5min bars of a.csv"."""
        length = "intraday" if self.intraday else "daily"
        return f"the {name_of(self.length) if self.length else length} bars of {self.source}"


def with_longest_bars(parts: Sequence[Part]) -> Part:
    return max(parts, key=lambda part: part.length or (INSTANT if part.intraday else DAY))


def common_period(parts: Sequence[Part]) -> str:
    """The shortest bars that all of these can make."""
    length = with_longest_bars(parts).length or DAY
    if all(part.intraday for part in parts):
        length = pd.Timedelta(lcm(*(part.length.value for part in parts if part.length)))
        if length < DAY and all(nests(part, length) for part in parts):
            return name_of(length)
        length = DAY
    return next((name for name, one in LENGTHS.items() if one >= length), "yearly")


def nests(part: Part, length: pd.Timedelta) -> bool:
    """Whether a bar of the part ends wherever an interval of this length does."""
    if part.length is None:
        return True
    times = part.panel.times[:1000]
    on_grid = (interval_ends(times - INSTANT, part.length) == times).mean() > 0.5
    return bool(on_grid and not length % part.length)


def own_side(part: Part, stamped: Side | None) -> Side | None:
    if side := part.side or stamped:
        return side
    return session_side(part.panel.times, part.length) if part.length else None


def which_side(part: Part) -> DataError:
    return DataError(
        f"T{part.bars[1:]} may be stamped by their start or by their end, and nothing tells. "
        f"Set {setting('stamped', 'start')} or {setting('stamped', 'end')}."
    )
