"""The periods that bars cover: their lengths, their names, and where each one ends."""

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.clock import days_between

DAY = pd.Timedelta(days=1)
HOUR = pd.Timedelta(hours=1)
INSTANT = pd.Timedelta(microseconds=1)
FEW_BARS = 10  # so few can be evenly spaced by chance
_OFFSETS = HOUR / 4  # zones differ by multiples of this

# By name: pandas' code, and the usual length. A week runs from Monday to Sunday.
_CODES = {"daily": "D", "weekly": "W", "monthly": "M", "quarterly": "Q", "yearly": "Y"}
LENGTHS = dict(zip(_CODES, (DAY, 7 * DAY, 30 * DAY, 91 * DAY, 365 * DAY), strict=True))
_NAMES = {length: name for name, length in LENGTHS.items()}
_UNITS = ("h", "min", "s", "ms", "us")


def length_of(period: str) -> pd.Timedelta:
    """Of a value of the option `resample`."""
    return LENGTHS.get(period) or pd.Timedelta(period)


def name_of(length: pd.Timedelta) -> str:
    """As the option `resample` spells it; a length that it cannot spell comes in days."""
    if length >= DAY:
        return _NAMES.get(length, f"{length.days}-day")
    unit = next((unit for unit in _UNITS if not length % pd.Timedelta(f"1{unit}")), "us")
    return f"{max(length // pd.Timedelta(f'1{unit}'), 1)}{unit}"


def covered_length(times: pd.DatetimeIndex) -> pd.Timedelta | None:
    """How long a period each bar covers, though bars may be absent. None if they are too few."""
    if times.is_normalized:
        return _length_in_days(days_between(times))
    if len(times) < 4:
        return None
    steps = np.diff(nanoseconds(times))
    usual = np.quantile(steps, 0.5, method="lower")
    if (steps == usual).mean() >= (0.5 if len(times) >= FEW_BARS else 0.75):
        return pd.Timedelta(int(usual))
    if len(times) < FEW_BARS:
        return None
    grid = pd.Timedelta(int(np.gcd.reduce(steps)))  # a thin asset skips most of its bars
    return grid if grid >= pd.Timedelta(seconds=1) else INSTANT


def _length_in_days(steps: Floats) -> pd.Timedelta | None:
    if not len(steps) or (len(steps) == 1 and steps[0] < 25):
        return None
    usual = float(np.quantile(steps, 0.5, method="lower"))
    # Holidays move a period's last day a little. A thin asset's days are uneven throughout.
    if usual < 5 or (np.abs(steps - usual) <= (1 if usual < 20 else 4)).mean() < 0.7:
        return DAY
    near = (length for length in LENGTHS.values() if 0.7 < usual / length.days < 1.2)
    return next(near, round(usual) * DAY)


def periods_of(days: pd.DatetimeIndex, period: str) -> pd.PeriodIndex:
    return days.to_period(_CODES[period])


def last_weekdays(periods: pd.PeriodIndex) -> pd.DatetimeIndex:
    days = periods.asfreq("D", "E").to_timestamp()
    return days - pd.to_timedelta(np.maximum(days.day_of_week - 4, 0), "D")


def local_days(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    wall = times.tz_localize(None).to_numpy()
    return pd.DatetimeIndex(wall.astype("datetime64[D]").astype(wall.dtype))


def interval_ends(times: pd.DatetimeIndex, length: pd.Timedelta) -> pd.DatetimeIndex:
    """The end of the interval that holds each time. A time on a boundary starts the next one.

    Intervals are counted from each local midnight, and the next midnight cuts the last one short.
    """
    step = length.value
    if not _OFFSETS % length:  # every zone then has the same intervals
        ends = pd.DatetimeIndex(
            ((nanoseconds(times) // step + 1) * step).view("M8[ns]"), copy=False
        )
        return ends if times.tz is None else ends.tz_localize("UTC").tz_convert(times.tz)
    wall = nanoseconds(times.tz_localize(None))
    since = wall % DAY.value
    left = np.minimum(step - since % step, DAY.value - since).view("m8[ns]")
    if times.tz is None or not HOUR % length:
        return times + left
    ends = pd.DatetimeIndex(wall.view("M8[ns]") + left)  # the clocks may change within one
    return ends.tz_localize(times.tz, np.zeros(len(ends), bool), "shift_forward")


def nanoseconds(times: pd.DatetimeIndex) -> Ints:
    return times.to_numpy("datetime64[ns]").view(np.int64)
