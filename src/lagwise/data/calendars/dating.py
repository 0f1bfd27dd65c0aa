"""A table's stamps become the times of its bars."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats
from lagwise.core.clock import is_intraday, stamp
from lagwise.core.errors import DataError, OptionError
from lagwise.data.calendars.merging import merged
from lagwise.data.calendars.periods import DAY, HOUR, length_of
from lagwise.data.calendars.resampling import latest_hours
from lagwise.data.calendars.sorting import with_one_end_per_period
from lagwise.data.options import DataOptions, setting
from lagwise.data.panel import Panel
from lagwise.data.reading.dates import Stamps

# One zone for each rule of summer time that an exchange follows.
_ZONES = (
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles")),
    *(f"America/{city}" for city in ("Mexico_City", "Sao_Paulo", "Santiago")),
    *(f"Europe/{city}" for city in ("London", "Berlin", "Athens", "Istanbul", "Moscow")),
    *("Asia/Jerusalem", "Africa/Cairo", "Australia/Sydney", "Pacific/Auckland"),
)
_USUAL_CLOSE = 16  # local time


def on_calendar(panel: Panel, stamps: Stamps, options: DataOptions) -> Panel:
    """Rows in order of time: daily bars by their local day, intraday bars by their instant."""
    exact = stamps.local if stamps.instants is None else stamps.instants
    if stamps.local.is_normalized or not _intraday(stamps.local, exact, panel.values):
        panel = _by_day(panel, stamps, options)
    else:
        panel = replace(panel, times=_zoned(stamps, options))
    panel = replace(panel, times=panel.times.rename("date")).noting(stamps.note)
    return with_one_end_per_period(merged([panel], options), options)


def _intraday(local: pd.DatetimeIndex, exact: pd.DatetimeIndex, values: Floats) -> bool:
    """Several rows a day are still daily bars if each is for other assets, as across zones."""
    most = int((~np.isnan(values)).sum(axis=0).max())
    days = local.normalize().nunique()
    if most > 1.05 * days or (most < 0.5 * days and len(local) > 10 * days):
        return True
    return most > 0.9 * len(local) and is_intraday(exact.unique().sort_values())


def _zoned(stamps: Stamps, options: DataOptions) -> pd.DatetimeIndex:
    local, instants, timezone = stamps.local, stamps.instants, options.timezone
    if instants is None:
        return local if timezone is None else _localised(local, timezone)
    if timezone is not None:
        return instants.tz_convert(timezone)
    if (own := in_own_zone(local, instants)) is not None:
        return own
    # No one zone shows each asset's own day, and that is all that bars of days need.
    return local if options.resample and length_of(options.resample) >= DAY else instants


def in_own_zone(local: pd.DatetimeIndex, instants: pd.DatetimeIndex) -> pd.DatetimeIndex | None:
    """The instants in a zone whose clocks show the local times, if there is one."""
    if str(instants.tz) != "UTC":  # they came with a zone, not with offsets
        return instants
    offsets = (local - instants.tz_convert(None)).unique()
    zones = [dt.timezone(offsets[0])] if len(offsets) == 1 and abs(offsets[0]) < DAY else _ZONES
    readings = (instants.tz_convert(zone) for zone in zones)
    return next((times for times in readings if (times.tz_localize(None) == local).all()), None)


def _localised(local: pd.DatetimeIndex, timezone: str) -> pd.DatetimeIndex:
    # When the clocks go back an hour comes twice: its first showing is summer time.
    summer = ~local.duplicated("last" if local[0] > local[-1] else "first")
    times = local.tz_localize(timezone, ambiguous=summer, nonexistent="NaT")
    if times.hasnans:
        raise OptionError(
            f'data.timezone is "{timezone}", where the clocks skipped '
            f"{stamp(local[times.isna()][0])}. Give the zone that the times are in."
        )
    return times


def _by_day(panel: Panel, stamps: Stamps, options: DataOptions) -> Panel:
    local, instants = stamps.local, stamps.instants
    offsets = None if instants is None else np.asarray((local - instants.tz_convert(None)) / HOUR)
    if local.is_normalized and (offsets is None or not offsets.any()):
        return replace(panel, times=local)
    if instants is not None and not np.any(offsets) and options.timezone is not None:
        local = instants.tz_convert(options.timezone).tz_localize(None)
        offsets = np.asarray((local - instants.tz_convert(None)) / HOUR)
    days, opens = local.normalize(), _opens_next_day(local, offsets, options)
    if offsets is not None and offsets.any():
        hours = np.asarray((local - days) / HOUR)
        closes = np.where(opens, hours - 1, np.where(hours < 12, _USUAL_CLOSE, hours))
        panel = replace(panel, closing_hours=latest_hours(panel, closes - offsets))
    return replace(panel, times=days + opens * np.timedelta64(1, "D")).noting(
        ""
        if stamps.local.is_normalized
        else "The bars are daily, so their times of day are dropped.",
        "A bar stamped by its session's open, in the evening, is the next day's."
        * int(opens.any()),
    )


def _opens_next_day(local: pd.DatetimeIndex, offsets: Floats | None, options: DataOptions) -> Bools:
    """The daily bars that are stamped on the evening before their day, as futures often are.

    Their week runs from Sunday to Thursday. So does that of some exchanges east of Greenwich, but
    those have closed by the evening.
    """
    opens = np.zeros(len(local), bool)
    if options.stamped == "end":
        return opens
    hours, weekdays = np.asarray(local.hour), np.asarray(local.day_of_week)
    for hour in np.unique(hours[hours >= 10]):
        rows = hours == hour
        monday, *_, friday, saturday, sunday = np.bincount(weekdays[rows], minlength=7)
        early_week = monday > 0 and 10 * (friday + saturday) < sunday
        if options.stamped == "start":
            opens[rows] = early_week or hour >= 17
        elif early_week and offsets is None:
            opens[rows] = hour >= 18 or (hour == 17 and not np.any(local.minute[rows]))
        elif early_week and offsets is not None:
            if not offsets.any() and options.timezone is None:
                raise DataError(
                    f"Daily bars are stamped {hour}:00 UTC from Sunday to Thursday, so their day "
                    f"is probably the next one. If so, set {setting('stamped', 'start')}, or name "
                    f"the market's zone, as in {setting('timezone', 'Asia/Tokyo')}. If these are "
                    f"the times of the closes, set {setting('stamped', 'end')}."
                )
            opens[rows] = (hour >= 19) | (offsets[rows] < 0)
    return opens
