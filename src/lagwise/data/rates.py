"""A yearly interest rate that varies becomes a rate for each bar."""

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.clock import Moments, stamp
from lagwise.core.errors import DataError

_MOST = 0.5  # a yearly rate above this is a percentage


def bar_rates(yearly: "pd.Series[float]", times: pd.DatetimeIndex, periods: float) -> Floats:
    """Each bar earns the last rate dated no later than the bar before; the first, its own day's.

    Args:
        yearly: decimals by date, at any frequency. A rate holds until the next.
        periods: bars in a year.
    """
    if not isinstance(yearly.index, pd.DatetimeIndex) or yearly.dtype.kind not in "fiu":
        raise DataError(
            "risk_free must be a number, or a Series of numbers with dates as its index."
        )
    yearly = yearly.dropna().sort_index(kind="stable")
    dates, rates = pd.DatetimeIndex(yearly.index), yearly.to_numpy(float)
    if len(wild := np.flatnonzero(np.abs(rates) > _MOST)):
        raise DataError(
            f"risk_free is {rates[wild[0]]:g} on {stamp(dates[wild[0]])}; it must be a yearly rate "
            "as a decimal, such as 0.02. If these are percentages, divide them by 100."
        )
    if dates.tz is not None and times.tz is not None:
        dates = dates.tz_convert(times.tz)
    closes = Moments.of(times).wall
    latest = np.searchsorted(Moments.of(dates).wall, np.append(closes[0], closes[:-1]), "right") - 1
    if latest[0] < 0:
        begins = f"begins on {stamp(dates[0])}" if len(dates) else "has no values"
        raise DataError(
            f"risk_free {begins}, but the first bar is on {stamp(times[0])}. Give earlier rates, "
            "or start later."
        )
    return np.asarray((1 + rates[latest]) ** (1 / periods) - 1)
