"""What the times of bars say: how many make a year, and when a new period starts."""

from typing import Literal

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.options import Count

Schedule = Count | Literal["weekly", "monthly"]

OPENING_BARS = 21
OPENING_SPAN = pd.Timedelta(days=9)  # holds a whole weekend, wherever it starts
_DAY = pd.Timedelta(days=1)
# Bars more than this many days apart make that many a year.
_LONG_BARS = ((270, 1.0), (135, 2.0), (60, 4.0), (20, 12.0), (10, 26.0), (4.5, 52.0))


def bars_per_year(times: pd.DatetimeIndex) -> float:
    """252, 365, 52, 12 and so on; intraday, times the bars in a day. Only opening bars count."""
    if len(times) < 2:
        return 252.0
    opening = times[: max(OPENING_BARS, int(times.searchsorted(times[0] + OPENING_SPAN)))]
    step = np.median(days_between(opening))
    for shortest, periods in _LONG_BARS:
        if step > shortest:
            return periods
    days = 365.0 if {5, 6} <= set(opening.day_of_week) else 252.0
    if step > 0.75:
        return days
    by_day = opening.normalize().value_counts(sort=False)
    whole_days = by_day.iloc[1:-1]
    return days * float(whole_days.quantile(0.5, "higher") if len(whole_days) else by_day.max())


def days_between(times: pd.DatetimeIndex) -> Floats:
    """From each time to the next."""
    return np.asarray((times[1:] - times[:-1]) / _DAY)


def period_of(time: pd.Timestamp, schedule: Literal["weekly", "monthly"]) -> tuple[int, int]:
    """A value that changes on the first bar of each new week or month."""
    return time.isocalendar()[:2] if schedule == "weekly" else (time.year, time.month)


def is_intraday(times: pd.DatetimeIndex) -> bool:
    """Whether the bars are closer together than days."""
    return bars_per_year(times) > 365


def stamp(time: pd.Timestamp) -> str:
    """A time as a message shows it: the day alone, if that is all there is to it."""
    return f"{time:%Y-%m-%d}" if time == time.normalize() else f"{time:%Y-%m-%d %H:%M}"
