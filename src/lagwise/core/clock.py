"""What the times of bars say: how long a bar is, how many make a year, and who can trade when.

Reported figures ask `bars_per_year`, which sees a whole run. Whatever informs a decision asks
`Pace` or `Hours`, which see only the bars so far.
"""

import datetime as dt
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import PlainValidator
from pydantic_core import PydanticCustomError

from lagwise.core.arrays import Bools, Codes, Floats, Ints, widened
from lagwise.core.options import Count
from lagwise.kernels.units import DAY

Schedule = Count | Literal["weekly", "monthly"]

MAX_GAP = "90D"
STALE_BARS = 10  # an asset is not chosen once it has missed this many, over at least STALE_TIME
STALE_TIME = DAY // 48
FOREVER = 1 << 62
# Bars more than this many days apart make that many a year.
LONG_BARS = np.array([(270, 1), (135, 2), (60, 4), (20, 12), (10, 26), (4.5, 52)])

_OPENING_BARS = 5
OPENING_SPAN = pd.Timedelta(days=9)  # holds a whole weekend, wherever it starts
_YEAR = 365.25
_SHORTEST_SESSION = 3 / 24  # days; less than this is a part of a day, and says nothing of its hours
_LULL = 4  # weeks
_SUBDAILY = 0.75  # days; a shorter step is intraday, whatever summer time does


def _gap(value: Any) -> int | str:
    if isinstance(value, str) and value.isdecimal():
        value = int(value)
    if isinstance(value, int | np.integer) and value >= 0:
        return int(value)
    with suppress(ValueError):
        if isinstance(value, str | dt.timedelta) and pd.Timedelta(value) >= pd.Timedelta("1ms"):
            return str(value if isinstance(value, str) else pd.Timedelta(value))
    raise PydanticCustomError("gap", 'a number of bars, or a length of time such as "90D"')


MaxGap = Annotated[int | str | dt.timedelta, PlainValidator(_gap)]


def gap_limits(max_gap: MaxGap) -> tuple[int, int]:
    """The most bars, and the most time, that an asset may go without a price."""
    gap = _gap(max_gap)
    if isinstance(gap, int):
        return gap, FOREVER
    return FOREVER, pd.Timedelta(gap) // pd.Timedelta(microseconds=1)


class Moments(NamedTuple):
    """Times as whole microseconds: on the world's clock, and on the wall of their own zone."""

    instants: Ints
    wall: Ints

    @classmethod
    def of(cls, times: pd.DatetimeIndex) -> Self:
        instants = times.to_numpy("datetime64[us]").view(np.int64).copy()
        if times.tz is None or str(times.tz) == "UTC":
            return cls(instants, instants)
        return cls(instants, cls.of(times.tz_localize(None)).instants)

    @classmethod
    def at(cls, time: pd.Timestamp) -> Self:
        instants = np.array([time.to_datetime64()], "datetime64[us]").view(np.int64)
        offset = time.utcoffset() or dt.timedelta()
        return cls(instants, instants + offset // dt.timedelta(microseconds=1))

    def cut(self, rows: slice | Ints) -> "Moments":
        return Moments(self.instants[rows], self.wall[rows])


def days_between(times: pd.DatetimeIndex) -> Floats:
    """From each time to the next."""
    instants: Ints = times.to_numpy("datetime64[us]").view(np.int64)
    return np.asarray(np.diff(instants) / DAY, float)


def long_absences(instants: Ints, longest: int) -> Ints:
    """The bars before which no row came for over `longest`, and not because bars are that long."""
    steps = np.diff(instants)
    late = 1 + np.flatnonzero(steps[1:] > longest)
    usual = np.maximum(steps[late - 1], np.append(steps, 0)[late + 1]) if len(late) else 0
    return 1 + late[steps[late] - longest > 1.5 * usual]


def bar_length(times: pd.DatetimeIndex) -> pd.Timedelta:
    """The usual time from one bar to the next; a day if there is only one bar."""
    days = float(np.quantile(days_between(times), 0.5, method="lower")) if len(times) > 1 else 1
    return pd.Timedelta(microseconds=round(days * DAY))


def is_intraday(times: pd.DatetimeIndex) -> bool:
    """Whether the bars are closer together than days."""
    return is_subdaily(bar_length(times))


def is_subdaily(length: pd.Timedelta) -> bool:
    return length < pd.Timedelta(days=_SUBDAILY)


def bars_per_year(times: pd.DatetimeIndex) -> float:
    """The bars in a year of the time that passed.

    A regular calendar gets its customary figure: 252, 365, 52, 12 and so on, and intraday that
    times the bars in a day. Holidays do not make a calendar irregular.
    """
    if len(times) < 2:
        return 252.0
    steps = days_between(times)
    step, span = float(np.median(steps)), float(steps.sum())
    measured = _YEAR * len(steps) / span
    for shortest, periods in LONG_BARS.tolist():
        if step > shortest:
            regular = abs(len(steps) - periods * span / _YEAR) <= 1 + 0.01 * len(steps)
            return float(periods) if regular else measured
    if span < _SHORTEST_SESSION:
        return measured
    days = Moments.of(times).wall // DAY
    firsts = np.flatnonzero(np.diff(days, prepend=days[0] - 1))
    by_day = np.diff(firsts, append=len(days))
    whole = by_day[1:-1] if len(by_day) > 2 else by_day.max(keepdims=True)
    a_day = 1.0 if step > _SUBDAILY else float(np.quantile(whole, 0.5, method="higher"))
    worth = len(steps) / a_day  # in whole days of trading
    if {5, 6} <= set(np.unique(weekdays(days[firsts])).tolist()):
        return 365 * a_day if abs(worth - span) <= 1 + 0.01 * span else measured
    regular = 0.92 * span * 5 / 7 - 5 <= worth <= 1.01 * span * 5 / 7 + 2
    return 252 * a_day if regular and not _has_lull(days[firsts], by_day, a_day) else measured


def _has_lull(days: Ints, bars: Ints, a_day: float) -> bool:
    """Whether more weeks in a row than holidays explain have under half of their bars."""
    weeks = (days + 3) // 7
    thin = np.bincount(weeks - weeks.min(), bars) < 2.5 * a_day
    return bool((np.convolve(thin, np.ones(_LULL)) == _LULL).any())


def opening_of(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The first days: enough to tell what kind of calendar a market starts with."""
    stop = int(times.searchsorted(times[0] + OPENING_SPAN)) if len(times) else 0
    return times[: max(stop, _OPENING_BARS)]


def weekdays(days: Ints) -> Ints:
    """From days since 1970; Monday is 0."""
    return (days + 3) % 7


def period_numbers(wall: Ints, schedule: Literal["weekly", "monthly"]) -> Ints:
    """Numbers that change on the first bar of each new week or month."""
    if schedule == "weekly":
        return (wall // DAY + 3) // 7
    return wall.view("datetime64[us]").astype("datetime64[M]").view(np.int64)


def stamp(time: pd.Timestamp) -> str:
    """A time as a message shows it: the day alone, if that is all there is to it."""
    if time == time.normalize():
        return f"{time:%Y-%m-%d}"
    return f"{time:%Y-%m-%d %H:%M:%S}" if time.second else f"{time:%Y-%m-%d %H:%M}"


class Pace:
    """Bars a year at each close, which follows a calendar that changes.

    Args:
        opening: the figure to start from. Without it, the first week's figures are provisional.
    """

    def __init__(self, opening: float | None = None) -> None:
        from lagwise.kernels.pace import new_state

        self._state = new_state(opening)

    @classmethod
    def of(cls, times: pd.DatetimeIndex) -> Self:
        """Starting from the calendar of the opening days, which an exchange publishes ahead."""
        return cls(bars_per_year(opening_of(times)))

    def advance(self, moments: Moments) -> Floats:
        from lagwise.kernels.pace import follow

        return follow(moments.instants, LONG_BARS, *self._state)


class Hours:
    """Learns when each asset trades, and tells a closure from a gap and from a delisting."""

    def __init__(self, max_gap: MaxGap) -> None:
        from lagwise.kernels.hours import FIELDS, MINUTES

        self._bars, self._time = gap_limits(max_gap)
        self._assets = np.zeros((FIELDS, 0), np.int64)
        self._lit = np.zeros((MINUTES, 0), np.int32)
        self._market = np.zeros(MINUTES + 2, np.int64)

    def advance(self, moments: Moments, priced: Bools) -> Codes:
        """The status of each asset on these bars. Later calls may add columns."""
        from lagwise.kernels.hours import judge

        if priced.shape[1] > self._lit.shape[1]:
            self._assets = widened(self._assets, priced.shape[1])
            self._lit = widened(self._lit, priced.shape[1])
        stale = (STALE_BARS, STALE_TIME) if self._bars == FOREVER else (self._bars, 0)
        status = np.empty(priced.shape, np.int8)
        limits = *stale, self._bars, self._time
        judge(*moments, priced, limits, self._assets, self._lit, self._market, status)
        return status
