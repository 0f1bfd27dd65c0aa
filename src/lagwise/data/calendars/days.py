"""Bars of a day or more join on the period that they cover."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.core.errors import DataError
from lagwise.data.calendars.part import Part, own_side, which_side, with_longest_bars
from lagwise.data.calendars.periods import (
    DAY,
    INSTANT,
    last_weekdays,
    length_of,
    local_days,
    name_of,
    periods_of,
)
from lagwise.data.calendars.resampling import resampled
from lagwise.data.calendars.stamping import Side, sunday_side
from lagwise.data.panel import Panel


def on_days(parts: Sequence[Part], period: str | None, stamped: Side | None) -> list[Panel]:
    """Bars of a day or more. Each is dated by the last day that any of the parts has in it."""
    longest = with_longest_bars(parts)
    alike = len({(part.length, part.anchor) for part in parts if part.length}) <= 1
    _require_same_days(parts)
    if period is None:
        period = name_of(longest.length or DAY)
        if period == "daily" or (alike and longest.anchor == "middle"):
            return [part.panel for part in parts]
    differ = not alike or length_of(period) != longest.length
    starts = _dated_by_start(parts, stamped) if stamped or differ else set()
    panels = []
    for part in parts:
        panel, inside = part.panel, part.panel.times
        if part.intraday:
            inside = inside - INSTANT if own_side(part, stamped) == "end" else inside
        elif part.length and part in starts:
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


def _dated_by_start(parts: Sequence[Part], stamped: Side | None) -> set[Part]:
    """Sundays that show nothing are read as the other Sundays are; else as starts, never early."""
    if stamped is not None:
        return {p for p in parts if p.anchor in ("start", "sunday") and stamped == "start"}
    starts = {part for part in parts if part.anchor == "start"}
    if not (sundays := [part for part in parts if part.anchor == "sunday"]):
        return starts
    known = [p for p in parts if p.anchor != "sunday" and (p.length or DAY) <= 7 * DAY]
    if not known:
        raise which_side(sundays[0])
    others = pd.concat(map(_weekly, known[:20]), axis=1, sort=True).mean(axis=1)
    sides = {part: sunday_side(_weekly(part), others) for part in sundays}
    usual = min(filter(None, sides.values()), key=("start", "end").index, default="start")
    return starts | {part for part, side in sides.items() if (side or usual) == "start"}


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
