"""Whether a bar's stamp is the start of its period or its end, from what the data shows."""

from typing import Literal

import numpy as np
import pandas as pd

from lagwise.data.calendars.periods import (
    DAY,
    INSTANT,
    LENGTHS,
    interval_ends,
    name_of,
    nanoseconds,
    periods_of,
)

Side = Literal["start", "end"]
Anchor = Side | Literal["sunday", "middle"]

_ROUND = np.array([1800, 900, 300, 60]) * 10**9  # sessions open and close on such times
_PAUSE = pd.Timedelta(minutes=30)


def session_side(times: pd.DatetimeIndex, length: pd.Timedelta) -> Side | None:
    """Sessions of 09:30 to 15:55 are stamped by their start; of 09:35 to 16:00, by their end."""
    wall, step = nanoseconds(times.tz_localize(None)), length.value
    pauses = np.flatnonzero(np.diff(nanoseconds(times)) >= step + _PAUSE.value)
    firsts, lasts = wall[np.append(0, pauses + 1)], wall[np.append(pauses, -1)]
    opens, closes = (pd.Series(ends % DAY.value).value_counts() for ends in (firsts, lasts))
    if min(opens.iloc[0], closes.iloc[0]) >= max(2, (wall[-1] - wall[0]) / DAY.value / 10):
        first, last, marks = opens.index[0], closes.index[0], _ROUND
    else:  # it trades round the clock, but a file of whole days still tells
        first, last, marks = wall[0], wall[-1], np.array([DAY.value])

    def rounder(one: int, other: int) -> int:
        return int(np.sign((one % marks == 0).sum() - (other % marks == 0).sum()))

    votes = rounder(first, first - step) + rounder(last + step, last)
    return "start" if votes == 2 else "end" if votes == -2 else None


def shared_side(
    short: pd.DatetimeIndex, long: pd.DatetimeIndex, length: pd.Timedelta
) -> Side | None:
    """Bars of two lengths over the same hours begin together, or else they end together."""
    ends = short[[0, -1]]
    fits: dict[Side, pd.DatetimeIndex] = {
        "start": interval_ends(ends, length) - length,
        "end": interval_ends(ends - INSTANT, length),
    }
    sides = [side for side, times in fits.items() if (times == long[[0, -1]]).all()]
    return sides[0] if len(sides) == 1 else None


def anchor_of(days: pd.DatetimeIndex, length: pd.Timedelta) -> Anchor:
    """Where in its week, month, quarter or year a bar is dated, allowing for closed days."""
    if length == LENGTHS["weekly"]:
        weekday = int(np.bincount(days.day_of_week).argmax())
        anchors: dict[int, Anchor] = {0: "start", 4: "end", 5: "end", 6: "sunday"}
        return anchors.get(weekday, "middle")
    if name_of(length) not in LENGTHS:
        return "middle"
    periods = periods_of(days, name_of(length))
    if np.quantile((periods.end_time - days).days, 0.5, method="lower") <= 4:
        return "end"
    return "start" if np.median((days - periods.start_time).days) <= 4 else "middle"


def sunday_side(sundays: "pd.Series[float]", known: "pd.Series[float]") -> Side | None:
    """Whether Sundays start their weeks or end them, from a series whose weeks are known.

    Each series holds returns by week. The right reading moves with the others; failing that,
    it covers the same weeks as they do.
    """
    readings: dict[Side, pd.Series[float]] = {
        "start": sundays.set_axis(sundays.index + 1),
        "end": sundays,
    }
    scores = {side: _likeness(weeks, known) for side, weeks in readings.items()}
    if abs(scores["start"] - scores["end"]) > 3:
        return max(scores, key=scores.__getitem__)
    span = known.index[[0, -1]]
    return next((side for side, x in readings.items() if x.index[[0, -1]].equals(span)), None)


def _likeness(one: "pd.Series[float]", other: "pd.Series[float]") -> float:
    """The size of a rank correlation, in standard errors."""
    both = pd.concat([one, other], axis=1, join="inner").dropna().rank()
    if len(both) < 5 or both.nunique().min() < 2:
        return 0.0
    correlation = abs(np.corrcoef(both.to_numpy().T)[0, 1])
    return float(np.arctanh(min(correlation, 0.99)) * np.sqrt(len(both) - 3))
