"""The periods that several series of returns all cover, whatever bars each of them has."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.clock import Moments, bar_length, is_subdaily
from lagwise.kernels.units import DAY

# Bars more than this many days long are dated by the period that holds them.
_PERIODS = ((270, "Y"), (60, "Q"), (20, "M"), (4.5, "W"))
# After a longer absence than both of these, a return may cover the absence or only its own bar.
_LONGEST_DAYS, _LONGEST_PERIODS = 10, 4


class Spans(NamedTuple):
    """The `rows` of one series that are shared, and the places among them where periods start."""

    rows: Ints
    starts: Ints

    @property
    def last_rows(self) -> Ints:
        return np.maximum.reduceat(self.rows, self.starts)

    def compounded(self, returns: Floats) -> Floats:
        """A row per period."""
        if len(self.starts) == len(self.rows):
            return returns[self.rows]
        return np.multiply.reduceat(1 + returns[self.rows], self.starts) - 1

    def summed(self, values: Floats) -> Floats:
        return np.add.reduceat(values[self.rows], self.starts)


def shared_spans(series: Sequence[pd.DatetimeIndex]) -> list[Spans]:
    """For series dated by anyone: a month's last day and its last business day are one bar."""
    lengths = [bar_length(times) for times in series]
    longest = max(lengths)
    if not is_subdaily(longest):
        unit = _unit(
            [t for t, own in zip(series, lengths, strict=True) if own > longest / 2], longest
        )
        ends = [Moments.of(t.tz_localize(None).to_period(unit).end_time).wall for t in series]
    elif all(times.tz is not None for times in series):
        ends = [Moments.of(times).instants for times in series]
    else:  # the hour that summer time repeats joins the bar before it
        ends = [np.maximum.accumulate(Moments.of(times).wall) for times in series]
    # Shorter bars may fill only a part of the first and the last long one.
    return spans_between(ends, whole_ends=min(lengths) > longest / 2)


def spans_between(ends: Sequence[Ints], whole_ends: bool = True) -> list[Spans]:
    """`ends` are each series' times, in microseconds. A period runs between two that all have.

    A return is taken to cover the time since its series' last one, so a bar that one series lacks
    joins the next bar of the others.
    """
    common = reduce(np.intersect1d, ends[1:], np.unique(ends[0]))
    kept = np.ones(len(common), bool)
    if len(steps := np.diff(common)):
        kept[1:] = steps <= max(_LONGEST_DAYS * DAY, _LONGEST_PERIODS * np.median(steps))
    if not whole_ends:
        kept[:1] = kept[-1:] = False
    spans = []
    for own in ends:
        period = np.searchsorted(common, own)
        begun = np.searchsorted(common, own, side="right") > 0
        rows = np.flatnonzero(begun & np.append(kept, False)[period])
        spans.append(Spans(rows, np.flatnonzero(np.diff(period[rows], prepend=-1))))
    return spans


def _unit(longest: Sequence[pd.DatetimeIndex], length: pd.Timedelta) -> str:
    """The calendar period that holds one bar of the series with the longest bars."""
    unit = next((unit for days, unit in _PERIODS if length > pd.Timedelta(days=days)), "D")
    if unit != "W":
        return unit
    # Weeks end on the day that dates them all, but for a Monday, which dates a week by its start.
    days = {str(times.day_name().value_counts().idxmax())[:3].upper() for times in longest}
    return f"W-{days.pop()}" if len(days) == 1 and "MON" not in days else "W"
