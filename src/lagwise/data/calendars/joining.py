"""Bars from several sources are put on one calendar, by when each close was known."""

from collections.abc import Sequence
from dataclasses import replace

from lagwise.core.errors import DataError, OptionError
from lagwise.data.calendars.days import on_days
from lagwise.data.calendars.intraday import as_they_close, on_intervals
from lagwise.data.calendars.part import Part, common_period, with_longest_bars
from lagwise.data.calendars.periods import DAY, INSTANT, LENGTHS, length_of, name_of
from lagwise.data.calendars.stamping import Side
from lagwise.data.options import setting
from lagwise.data.panel import Panel


def aligned(parts: Sequence[Part], period: str | None, stamped: Side | None) -> list[Panel]:
    """The parts' panels, as bars of `period` if it is given, ready to be merged by time."""
    parts = _with_stubs_as_days(parts)
    if period is None:
        first = parts[0].panel.times
        if stamped is None and all(part.panel.times.equals(first) for part in parts):
            return [part.panel for part in parts]
        _require_one_length(parts)
    else:
        _require_shorter(parts, period)
        period = name_of(length_of(period))
    if period is None and any(part.intraday for part in parts):
        return as_they_close(parts, stamped)
    if period is not None and period not in LENGTHS:
        return on_intervals(parts, period, stamped)
    return on_days(parts, period, stamped)


def _with_stubs_as_days(parts: Sequence[Part]) -> Sequence[Part]:
    """Two or three prices on the others' trading days are a thin asset, not weeks or months."""
    daily = (part.panel.times for part in parts if part.length == DAY)
    if (days := max(daily, key=len, default=None)) is None:
        return parts
    return [
        replace(part, length=DAY)
        if len(part.panel.times) < 4 and not part.intraday and part.panel.times.isin(days).all()
        else part
        for part in parts
    ]


def _require_one_length(parts: Sequence[Part]) -> None:
    longest = with_longest_bars(parts)
    for part in parts:
        differ = part.length and longest.length and part.length != longest.length
        if differ or part.intraday != longest.intraday:
            raise DataError(
                f"T{part.bars[1:]} and {longest.bars} do not fall at the same times. Make bars of "
                f"one length from both, as in {setting('resample', common_period(parts))}, or give "
                "files of one kind."
            )


def _require_shorter(parts: Sequence[Part], period: str) -> None:
    length, longest = length_of(period), with_longest_bars(parts)
    if length > DAY and period not in LENGTHS:
        raise OptionError(
            f'data.resample is {length / DAY:g} days; beyond a day it must be "weekly", "monthly", '
            '"quarterly" or "yearly".'
        )
    if (longest.length or (INSTANT if longest.intraday else DAY)) > length:
        raise OptionError(
            f'data.resample is "{period}", which is shorter than {longest.bars}. Choose at least '
            f"{setting('resample', common_period(parts))}."
        )
