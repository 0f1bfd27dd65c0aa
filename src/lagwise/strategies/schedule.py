"""Rows that were worked out elsewhere, and the close at which each may first be used."""

from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats, Ints, seal
from lagwise.core.clock import Moments, bar_length, is_subdaily, stamp
from lagwise.core.errors import DataError, some
from lagwise.core.signals import Closes
from lagwise.kernels.units import DAY

_MONTHLY = pd.Timedelta(days=20)  # or longer
_LONG_AGO = 100 * DAY  # rows that end earlier than this before the market were meant for another


class Schedule:
    """A frame's rows in order of time, without the empty ones.

    A row is used at the first close that is not before it. Against daily or longer bars, rows count
    by their day. A row that names a period, in a `PeriodIndex`, is due at that period's end.

    Args:
        noun: what messages call the values, such as "weight".
        midnight: rows stamped at midnight mean that instant, and not the whole day.
    """

    def __init__(self, frame: pd.DataFrame, noun: str, midnight: bool = False) -> None:
        self.noun, self._midnight, self._is_bare = noun, midnight, False
        timed = isinstance(getattr(frame, "index", None), pd.DatetimeIndex | pd.PeriodIndex)
        if not isinstance(frame, pd.DataFrame) or not timed:
            raise DataError(
                f"Given {noun}s must be a DataFrame with dates as its index. "
                "If they are text, convert them with pd.to_datetime."
            )
        if frame.index.hasnans:
            raise DataError(f"A row of the given {noun}s has no date. Date it, or drop it.")
        for labels in (frame.index, frame.columns):
            if labels.has_duplicates:
                repeated = some(labels[labels.duplicated()].unique().astype(str))
                raise DataError(f"The given {noun}s have {repeated} twice. Keep one.")
        if not frame.index.is_monotonic_increasing:
            frame = frame.sort_index()
        try:
            values = np.array(frame.to_numpy(dtype=float, na_value=np.nan), order="C")
        except (TypeError, ValueError) as error:
            raise DataError(f"The given {noun}s must be numbers ({error}).") from None
        self.assets = tuple(map(str, frame.columns.tolist()))
        index = frame.index
        self._periods = isinstance(index, pd.PeriodIndex)
        times = pd.DatetimeIndex(index.end_time if isinstance(index, pd.PeriodIndex) else index)
        self._dates = times.is_normalized  # judged before the empty rows go, which may show hours
        self.complete = bool(np.isfinite(values).all())
        if not self.complete:
            for row, column in np.argwhere(np.isinf(values))[:1]:
                where = f'"{self.assets[column]}" on {stamp(times[row])}'
                raise DataError(f"The given {noun} of {where} is infinite; it must be finite.")
            stated = ~np.isnan(values).all(axis=1)
            values, times = values[stated], times[stated]
        self.values: Floats = seal(values)
        self.times = times
        self._moments = Moments.of(times)
        self._days = self._moments.wall // DAY

    def suited(self, length: pd.Timedelta | None) -> Self:
        """Against monthly bars, a month's last day and its last weekday are the same close."""
        suited = copy(self)
        suited._is_bare = length is None
        if length is not None and length > _MONTHLY:
            weekend = np.maximum(self.times.day_of_week.to_numpy() - 4, 0)
            suited._days = self._moments.wall // DAY - np.where(self.times.is_month_end, weekend, 0)
        return suited

    def due(self, closes: Closes) -> tuple[Floats, Bools]:
        """For each close the latest row that it may use, and whether that row is new."""
        if closes.intraday.any():
            self._require_times(int(closes.moments.instants[0]))
        # The first bar of a stream that gives no length may prove to be intraday.
        unsure = self._is_bare & (closes.first + np.arange(-1, closes.shape[0]) == 0)
        counts = self._counts(closes.moments, closes.intraday | unsure[1:])
        first = self._counts(closes.before.cut(slice(1)), closes.intraday[:1] | unsure[:1])
        fresh = counts > np.concatenate([first, counts[:-1]])
        if fresh.all() and counts[-1] - counts[0] == len(counts) - 1:
            return self.values[counts[0] - 1 : counts[-1]], fresh
        return self.values[np.maximum(counts - 1, 0)], fresh

    def placed(self, times: pd.DatetimeIndex) -> tuple[Ints, Ints]:
        """The bars of a whole market at which a row is new, and the number of that row."""
        counts = self._counts(
            Moments.of(times), np.full(len(times), is_subdaily(bar_length(times)))
        )
        bars = np.flatnonzero(np.diff(counts, prepend=0))
        return bars, counts[bars] - 1

    def check_times(self, times: pd.DatetimeIndex, exact: bool) -> None:
        """Refuse rows that would be passed over in silence; and if `exact`, those used late."""
        what, length = f"given {self.noun}s", bar_length(times)
        moments = Moments.of(times)
        if is_subdaily(length):
            if (self.times.tz is None) != (times.tz is None):
                raise DataError(
                    f"Of the {what} and the bars, only one has a time zone. Match them."
                )
            rows, bars = self._moments.instants, moments.instants
        else:
            rows, bars = self._days, moments.wall // DAY
            if (np.diff(rows) == 0).any():
                raise DataError(f"The {what} have several rows a day, but the bars do not.")
        if not len(rows) or rows[0] > bars[-1]:
            span = f"{stamp(times[0])} to {stamp(times[-1])}"
            raise DataError(f"No {what} fall within or before the market's dates, {span}.")
        if len(rows) > 1 and moments.wall[0] - self._moments.wall[-1] > _LONG_AGO:
            raise DataError(
                f"The {what} end on {stamp(self.times[-1])}, before the market's first bar, "
                f"{stamp(times[0])}. Check their dates."
            )
        if is_subdaily(length):
            self._require_times(int(bars[0]))
        if not exact or self._periods or length > _MONTHLY or np.array_equal(rows, bars):
            return
        inside = (rows >= bars[0]) & (rows <= bars[-1])
        if (strays := inside & (bars.take(bars.searchsorted(rows), mode="clip") != rows)).any():
            raise DataError(
                f"The {what} have rows when the market has no bar: "
                f"{some(map(stamp, self.times[strays]))}. Date each row on the close at which it "
                'is decided, or name its period, with frame.to_period("M") or period="monthly" '
                "(--set strategy.period=monthly)."
            )

    def _counts(self, moments: Moments, intraday: Bools) -> Ints:
        """How many rows each of these closes may use."""
        by_day = not intraday.all()
        days = self._days.searchsorted(moments.wall // DAY, "right") if by_day else 0
        if not intraday.any():
            return np.asarray(days)
        return np.where(intraday, _count_up_to(self._moments.instants, moments.instants), days)

    def _require_times(self, now: int) -> None:
        """A bare date may stand for its whole day, as after resample("D").last()."""
        rows = self._moments.instants
        from_the_start = len(rows) == 1 and rows[0] <= now
        if self._dates and not self._midnight and not from_the_start:
            raise DataError(
                f"The given {self.noun}s have dates but no times, and the bars are intraday, so it "
                "is not known when in the day each row was decided. Stamp each row with its "
                'close, or name whole days with period="daily" or frame.to_period("D"), which uses '
                "each row once its day is over. If the rows do mean midnight, pass midnight=True."
            )


def _count_up_to(rows: Ints, closes: Ints) -> Ints:
    first = int(rows.searchsorted(closes[0]))
    if np.array_equal(rows[first : first + len(closes)], closes):  # a row for every close
        return np.arange(first + 1, first + len(closes) + 1)
    return rows.searchsorted(closes, "right")
