"""The times of ticks, to the nanosecond, and which of them the options keep."""

import datetime as dt
import re
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Ints
from lagwise.core.errors import DataError, OptionError
from lagwise.data.calendars.dating import in_own_zone
from lagwise.data.options import DataOptions
from lagwise.data.reading.dates import Stamps

_SECOND = 10**9
_DAY = 86_400 * _SECOND


def in_nanoseconds(stamps: Stamps) -> Stamps:
    try:
        local = stamps.local.as_unit("ns")
        instants = None if stamps.instants is None else stamps.instants.as_unit("ns")
    except pd.errors.OutOfBoundsDatetime:
        years = f"{stamps.local.min().year} to {stamps.local.max().year}"
        raise DataError(f"The times run from the year {years}. Check how they were made.") from None
    return Stamps(local, instants, stamps.note)


def unix_times(numbers: "pd.Series[Any]") -> pd.DatetimeIndex | None:
    """Integers as times, if all count from 1970 in one unit to a time between 2001 and 2033."""
    if numbers.dtype.kind not in "iu" or numbers.hasnans:
        return None
    for unit in (_SECOND, 10**6, 10**3, 1):
        if numbers.min() >= 10**18 // unit and numbers.max() < 2 * 10**18 // unit:
            return pd.DatetimeIndex(numbers.to_numpy(np.int64) * unit, tz="UTC")
    return None


def zoned(stamps: Stamps, timezone: str | None) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """The instants, NaT where a change of the clocks leaves one open, and the local times."""
    if stamps.instants is None:
        return stamps.local.tz_localize(timezone, ambiguous="NaT", nonexistent="NaT"), stamps.local
    if timezone is None:
        own = in_own_zone(stamps.local, stamps.instants)
        return stamps.instants if own is None else own, stamps.local
    instants = stamps.instants.tz_convert(timezone)
    return instants, instants.tz_localize(None)


def in_period(instants: pd.DatetimeIndex, local: pd.DatetimeIndex, options: DataOptions) -> Bools:
    """Which ticks are within `start`, `end` and `hours`."""
    kept = np.ones(len(local), bool)
    for moment, last in ((options.start, False), (options.end, True)):
        if moment is None:
            continue
        bound = pd.Timestamp(moment)
        times = instants if bound.tz and instants.tz else local
        bound = bound if times.tz else bound.tz_localize(None)
        if not isinstance(moment, dt.datetime):
            times = times.normalize()
        kept &= times <= bound if last else times >= bound
    if options.hours is not None:
        kept &= _in_hours(local.to_numpy().view(np.int64) % _DAY, options.hours)
    return kept


def _in_hours(time_of_day: Ints, hours: str) -> Bools:
    """A range holds its start and not its end, and may run over midnight."""
    clocks = [(int(hour), int(minute)) for hour, minute in re.findall(r"(\d+):(\d+)", hours)]
    if any(minute > 59 or (hour, minute) > (24, 0) for hour, minute in clocks):
        raise OptionError(f'data.hours is "{hours}"; it must be times of day, as in "09:30-16:00".')
    ends = [(60 * hour + minute) * 60 * _SECOND for hour, minute in clocks]
    kept = np.zeros(len(time_of_day), bool)
    for start, stop in zip(ends[::2], ends[1::2], strict=True):
        after, before = time_of_day >= start, time_of_day < stop
        kept |= after & before if start < stop else after | before
    return kept
