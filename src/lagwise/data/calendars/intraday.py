"""Intraday bars join on the instants at which they close."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from lagwise.core.errors import DataError, OptionError
from lagwise.data.calendars.part import (
    Part,
    common_period,
    nests,
    own_side,
    which_side,
    with_longest_bars,
)
from lagwise.data.calendars.periods import DAY, INSTANT, length_of, name_of
from lagwise.data.calendars.resampling import resampled
from lagwise.data.calendars.stamping import Side, shared_side
from lagwise.data.options import setting
from lagwise.data.panel import Panel


def as_they_close(parts: Sequence[Part], stamped: Side | None) -> list[Panel]:
    """Stamps stay as they are if they are all of one side, unless the user says which it is."""
    parts = _with_sides(parts, stamped)
    if stamped is None and len({part.side for part in parts}) == 1:
        return [part.panel for part in parts]
    note = "Bars that were stamped by their start now have the time of their end."
    return [
        replace(part.panel, times=_closes(part)).noting(note * (part.side == "start"))
        for part in parts
    ]


def on_intervals(parts: Sequence[Part], period: str, stamped: Side | None) -> list[Panel]:
    """Bars of `period`, each with the time of its end."""
    parts, length = _with_sides(parts, stamped), length_of(period)
    nesting = [nests(part, length) for part in parts]
    grids = {(part.length, fits) for part, fits in zip(parts, nesting, strict=True)}
    if len(grids) > 1 and not all(nesting):  # one part's closes would be older than another's
        odd = parts[nesting.index(False)]
        raise OptionError(
            f'data.resample is "{period}", but {odd.bars} do not end when those bars would. '
            f"Choose {setting('resample', common_period(parts))}."
        )
    return [
        resampled(part.panel, _closes(part) - INSTANT, period, part.prices).noting(
            f"The {name_of(part.length)} bars are taken to be stamped by their {part.side}."
            if part.length and part.length != length
            else ""
        )
        for part in parts
    ]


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


def _with_sides(parts: Sequence[Part], stamped: Side | None) -> list[Part]:
    """Intraday parts that show no side take that of the others.

    With no sign at all, bars of one length are taken to start at their stamps: that can date a
    close too late, but all alike, and never too early.
    """
    sides = [own_side(part, stamped) for part in parts]  # each by its own clock
    parts = _in_one_zone(parts)
    longest = with_longest_bars(parts)
    shortest = min(parts, key=lambda part: part.length or DAY)
    shown = {side for side in sides if side}
    if not shown and longest.length and shortest.length != longest.length:
        side = shared_side(shortest.panel.times, longest.panel.times, longest.length)
        shown = {side} if side else {"start", "end"}
    if len(shown) > 1 and None in sides:
        raise which_side(parts[sides.index(None)])
    usual: Side = "end" if shown == {"end"} else "start"
    return [
        replace(part, side=side or usual, length=part.length or longest.length)
        for part, side in zip(parts, sides, strict=True)
    ]


def _closes(part: Part) -> pd.DatetimeIndex:
    """When each intraday close was known."""
    times = part.panel.times
    return times + (part.length or INSTANT) if part.side == "start" else times
