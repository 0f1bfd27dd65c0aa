"""The times of ticks, to the nanosecond, and which of them the options keep."""

import datetime as dt
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.arrays import Bools, Ints
from lagwise.core.errors import DataError, OptionError
from lagwise.data.options import DataOptions
from lagwise.data.reading.dates import Stamps, to_stamps
from lagwise.data.reading.numbers import Cells, matches

_SECOND = 10**9
_DAY = 86_400 * _SECOND
# Whole seconds, their fraction, and what follows: on a clock, and in a Unix time.
_CLOCK = r"^(?P<whole>.*?\d:\d\d:\d\d)(?:[.,:](?P<part>\d{1,9})\d*)?(?P<rest>.*)$"
_UNIX = r"^(?P<whole>1\d{9})(?:\.?(?P<part>\d{1,9})(?:\.?\d*))?(?P<rest>)$"


def exact_stamps(dates: Cells | pd.DatetimeIndex, day_first: bool | None) -> Stamps:
    """Whole seconds are read as any date is, and their fractions are added as integers."""
    fraction: Any = np.timedelta64(0, "ns")
    if not isinstance(dates, pd.DatetimeIndex):
        dates, fraction = _split(pc.utf8_trim_whitespace(dates))
    stamps = to_stamps(dates, day_first)
    try:
        local = stamps.local.as_unit("ns") + fraction
        instants = None if stamps.instants is None else stamps.instants.as_unit("ns") + fraction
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


def _split(text: Cells) -> tuple[Cells, Any]:
    first = text[0].as_py()
    for form in (_CLOCK, _UNIX):
        if not re.match(form, first):
            continue
        if (
            form is _UNIX
            and not matches(text, rf"\d{{{len(first.split('.')[0])}}}(?:\.\d*)?").all()
        ):
            break  # several units: the date step says so
        parts = pc.extract_regex(text, form)
        whole, part, rest = (pc.struct_field(parts, name) for name in ("whole", "part", "rest"))
        nanoseconds = pc.cast(pc.utf8_rpad(part.fill_null(""), 9, "0"), pa.int64())
        seconds = pc.coalesce(pc.binary_join_element_wise(whole, rest, ""), text)
        return seconds, np.asarray(nanoseconds).astype("m8[ns]")
    return text, np.timedelta64(0, "ns")


def zoned(stamps: Stamps, timezone: str | None) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """The instants, NaT where a change of the clocks leaves one open, and the local times."""
    if timezone is None:
        return stamps.local if stamps.instants is None else stamps.instants, stamps.local
    if stamps.instants is None:
        return stamps.local.tz_localize(timezone, ambiguous="NaT", nonexistent="NaT"), stamps.local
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
