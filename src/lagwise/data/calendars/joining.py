"""Bars from several sources are put on one calendar, by when each close was known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import lcm
from typing import Self

import numpy as np
import pandas as pd

from lagwise.core.errors import DataError, OptionError
from lagwise.data.calendars.periods import (
    DAY,
    INSTANT,
    LENGTHS,
    covered_length,
    interval_ends,
    last_weekdays,
    length_of,
    local_days,
    name_of,
    periods_of,
)
from lagwise.data.calendars.resampling import resampled
from lagwise.data.calendars.stamping import (
    Anchor,
    Side,
    anchor_of,
    session_side,
    shared_side,
    sunday_side,
)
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


def aligned(parts: Sequence[Part], period: str | None, stamped: Side | None) -> list[Panel]:
    """The parts' panels, as bars of `period` if it is given, ready to be merged by time."""
    if period is None:
        first = parts[0].panel.times
        if stamped is None and all(part.panel.times.equals(first) for part in parts):
            return [part.panel for part in parts]
        _require_one_length(parts)
    else:
        _require_shorter(parts, period)
        period = name_of(length_of(period))
    if period is None and any(part.intraday for part in parts):
        return _as_they_close(_with_sides(_in_one_zone(parts), stamped), stamped is not None)
    if period is not None and period not in LENGTHS:
        return _on_intervals(_with_sides(_in_one_zone(parts), stamped), period)
    return _on_days(parts, period, stamped)


def _longest(parts: Sequence[Part]) -> Part:
    return max(parts, key=lambda part: part.length or (INSTANT if part.intraday else DAY))


def _require_one_length(parts: Sequence[Part]) -> None:
    longest = _longest(parts)
    for part in parts:
        if part.intraday != longest.intraday or part.length not in (None, longest.length):
            if part.intraday == longest.intraday and longest.length is None:
                continue
            raise _unlike(part, longest, _common_period(parts))


def _common_period(parts: Sequence[Part]) -> str:
    """The shortest bars that all of these can make."""
    length = _longest(parts).length or DAY
    if all(part.intraday for part in parts):
        length = pd.Timedelta(lcm(*(part.length.value for part in parts if part.length)))
        if length < DAY and all(_nests(part, length) for part in parts):
            return name_of(length)
        length = DAY
    return next((name for name, one in LENGTHS.items() if one >= length), "yearly")


def _unlike(one: Part, other: Part, period: str) -> DataError:
    return DataError(
        f"T{one.bars[1:]} and {other.bars} do not fall at the same times. Make bars of one length "
        f"from both, as in {setting('resample', period)}, or give files of one kind."
    )


def _require_shorter(parts: Sequence[Part], period: str) -> None:
    length, longest = length_of(period), _longest(parts)
    if length > DAY and period not in LENGTHS:
        raise OptionError(
            f'data.resample is {length / DAY:g} days; beyond a day it must be "weekly", "monthly", '
            '"quarterly" or "yearly".'
        )
    if (longest.length or (INSTANT if longest.intraday else DAY)) > length:
        raise OptionError(
            f'data.resample is "{period}", which is shorter than {longest.bars}. Choose at least '
            f"{setting('resample', _common_period(parts))}."
        )


def _in_one_zone(parts: Sequence[Part]) -> list[Part]:
    zoned = [part for part in parts if part.panel.times.tz is not None]
    if not zoned:
        return list(parts)
    if plain := [part for part in parts if part.panel.times.tz is None]:
        raise DataError(
            f"The times of {zoned[0].source} have a zone, and those of {plain[0].source} have "
            f"none. Say which zone they are in, as in {setting('timezone', 'America/New_York')}."
        )
    zone = zoned[0].panel.times.tz
    return [replace(p, panel=replace(p.panel, times=p.panel.times.tz_convert(zone))) for p in parts]


def _own_side(part: Part, stamped: Side | None) -> Side | None:
    if side := part.side or stamped:
        return side
    return session_side(part.panel.times, part.length) if part.length else None


def _with_sides(parts: Sequence[Part], stamped: Side | None) -> list[Part]:
    """Intraday parts that show no side take that of the others.

    With no sign at all, bars of one length are taken to start at their stamps: that can date a
    close too late, but all alike, and never too early.
    """
    longest = _longest(parts)
    shortest = min(parts, key=lambda part: part.length or DAY)
    sides = [_own_side(part, stamped) for part in parts]
    shown = {side for side in sides if side}
    if not shown and longest.length and shortest.length != longest.length:
        side = shared_side(shortest.panel.times, longest.panel.times, longest.length)
        shown = {side} if side else {"start", "end"}
    if len(shown) > 1 and None in sides:
        raise _which_side(parts[sides.index(None)])
    usual = min(shown, default="start")
    return [
        replace(part, side=side or usual, length=part.length or longest.length)
        for part, side in zip(parts, sides, strict=True)
    ]


def _which_side(part: Part) -> DataError:
    return DataError(
        f"T{part.bars[1:]} may be stamped by their start or by their end, and nothing tells. "
        f"Set {setting('stamped', 'start')} or {setting('stamped', 'end')}."
    )


def _closes(part: Part) -> pd.DatetimeIndex:
    """When each intraday close was known."""
    times = part.panel.times
    return times + (part.length or INSTANT) if part.side == "start" else times


def _as_they_close(parts: Sequence[Part], stated: bool) -> list[Panel]:
    if not stated and len({part.side for part in parts}) == 1:
        return [part.panel for part in parts]
    note = "Bars that were stamped by their start now have the time of their end."
    return [
        replace(part.panel, times=_closes(part)).noting(note * (part.side == "start"))
        for part in parts
    ]


def _nests(part: Part, length: pd.Timedelta) -> bool:
    """Whether a bar of the part ends wherever an interval of this length does."""
    if part.length is None:
        return True
    times = part.panel.times[:1000]
    on_grid = (interval_ends(times - INSTANT, part.length) == times).mean() > 0.5
    return bool(on_grid and not length % part.length)


def _on_intervals(parts: Sequence[Part], period: str) -> list[Panel]:
    length = length_of(period)
    nesting = [_nests(part, length) for part in parts]
    grids = {(part.length, nests) for part, nests in zip(parts, nesting, strict=True)}
    if len(grids) > 1 and not all(nesting):  # one part's closes would be older than another's
        odd = parts[nesting.index(False)]
        raise OptionError(
            f'data.resample is "{period}", but {odd.bars} do not end when those bars would. '
            f"Choose {setting('resample', _common_period(parts))}."
        )
    return [
        resampled(part.panel, _closes(part) - INSTANT, period, part.prices).noting(
            f"The {name_of(part.length)} bars are taken to be stamped by their {part.side}."
            if part.length and part.length != length
            else ""
        )
        for part in parts
    ]


def _on_days(parts: Sequence[Part], period: str | None, stamped: Side | None) -> list[Panel]:
    """Bars of a day or more. Each is dated by the last day that any of the parts has in it."""
    longest = _longest(parts)
    alike = len({(part.length, part.anchor) for part in parts if part.length}) <= 1
    _require_same_days(parts)
    if period is None:
        period = name_of(longest.length or DAY)
        if period == "daily" or (alike and longest.anchor == "middle"):
            return [part.panel for part in parts]
    differ = not alike or length_of(period) != longest.length
    panels = []
    for part in parts:
        panel, inside = part.panel, part.panel.times
        if part.intraday:
            inside = inside - INSTANT if _own_side(part, stamped) == "end" else inside
        elif part.length and (stamped or differ) and _starts(part, parts, stamped):
            own = name_of(part.length)
            inside = last_weekdays(periods_of(inside + DAY, own))
            panel = panel.noting(f"The {own} bars are taken to be dated by their start.")
        panels.append(resampled(panel, inside, period, part.prices))
    return _ending_together(panels, period)


def _require_same_days(parts: Sequence[Part]) -> None:
    """A week that ends on a Wednesday, or a month on its 15th, joins only its like."""
    middles = (part for part in parts if part.anchor == "middle")
    if odd := max(middles, key=lambda part: len(part.panel.times), default=None):
        for other in parts:
            days, own = local_days(other.panel.times), odd.panel.times
            inside = days[(days >= own[0]) & (days <= own[-1])]
            if len(inside) >= 3 and inside.isin(own).mean() < 0.5:
                raise DataError(
                    f"T{odd.bars[1:]} end on other days than {other.bars}, so one would seem to "
                    "lead. Give bars that end on the same days, or daily bars of both."
                )


def _starts(part: Part, parts: Sequence[Part], stamped: Side | None) -> bool:
    """Whether weeks or months are dated by their start. In doubt they are, which is never early."""
    if part.anchor not in ("start", "sunday"):
        return False
    if stamped is None and part.anchor == "sunday":
        known = [p for p in parts if p.anchor != "sunday" and (p.length or DAY) <= 7 * DAY]
        if not known:
            raise _which_side(part)
        stamped = sunday_side(_weekly(part), list(map(_weekly, known[:20])))
    return stamped != "end"


def _weekly(part: Part) -> "pd.Series[float]":
    """The average return of the part's assets, by week."""
    bare = Panel(part.panel.times, part.panel.names, part.panel.values)
    weeks = resampled(bare, bare.times, "weekly", part.prices)
    frame = pd.DataFrame(weeks.values, periods_of(weeks.times, "weekly"))
    return (frame.pct_change(fill_method=None) if part.prices else frame).mean(axis=1)


def _ending_together(panels: list[Panel], period: str) -> list[Panel]:
    if len(panels) == 1 or period == "daily":
        return panels
    days = pd.DatetimeIndex(panels[0].times.append([panel.times for panel in panels[1:]]))
    ends = pd.Series(days).groupby(periods_of(days, period)).transform("max").to_numpy()
    cuts = np.cumsum([len(panel.times) for panel in panels[:-1]])
    return [
        replace(panel, times=pd.DatetimeIndex(times, name="date"))
        for panel, times in zip(panels, np.split(ends, cuts), strict=True)
    ]
