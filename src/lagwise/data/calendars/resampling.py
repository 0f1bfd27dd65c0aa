"""Longer bars from shorter ones, and bars from ticks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.data.calendars.periods import (
    DAY,
    HOUR,
    interval_ends,
    length_of,
    local_days,
    nanoseconds,
    periods_of,
)
from lagwise.data.panel import Panel

_SPLIT = 0.15  # an adjustment larger than this, in logs, is no dividend


def resampled(panel: Panel, inside: pd.DatetimeIndex, period: str, prices: bool) -> Panel:
    """Bars of `period`. `inside` has, for each row, a time within the new bar that it belongs to.

    An intraday bar gets the time at which it ends, and a longer one its last day. A period with no
    rows makes no bar, and an asset with no value in a period has none in its bar.
    """
    if length_of(period) < DAY:
        times = interval_ends(inside, length_of(period))
        keys = nanoseconds(times)
    else:
        times = local_days(inside)
        keys = periods_of(times, period).astype("int64").to_numpy()
        if panel.intraday:
            hours = (nanoseconds(inside) - nanoseconds(times)) / HOUR.value
            panel = replace(panel, closing_hours=latest_hours(panel, hours))
    lasts = np.flatnonzero(np.append(keys[1:] != keys[:-1], True))
    times = times[lasts].as_unit("us").rename("date")
    if len(lasts) == len(keys):
        return replace(panel, times=times)
    panel, firsts = _in_last_shares(panel, prices, lasts), np.append(0, lasts[:-1] + 1)
    rules = _RULES if prices else _RULES | {"values": _compounded}
    arrays = {name: getattr(panel, name) for name in rules}
    made: dict[str, Any] = {
        name: rules[name](a, firsts, lasts) for name, a in arrays.items() if a is not None
    }
    return replace(panel, times=times, **made)


def _first(array: Floats, firsts: Ints, lasts: Ints) -> Floats:
    end = len(array) - 1
    return _last(array[::-1], end - lasts[::-1], end - firsts[::-1])[::-1].copy()


def _last(array: Floats, firsts: Ints, lasts: Ints) -> Floats:
    found = array[lasts]
    if (holed := np.isnan(found).any(axis=0)).any():
        part = array[:, holed]
        rows = np.where(np.isnan(part), 0, np.arange(len(part))[:, None])
        rows = np.maximum(np.maximum.reduceat(rows, firsts), firsts[:, None])
        found[:, holed] = np.take_along_axis(part, rows, axis=0)
    return found


def _total(array: Floats, firsts: Ints, _: Ints) -> Floats:
    empty = np.isnan(array)
    totals = np.add.reduceat(np.where(empty, 0, array), firsts)
    return np.where(np.logical_and.reduceat(empty, firsts), np.nan, totals)


def _compounded(returns: Floats, firsts: Ints, lasts: Ints) -> Floats:
    with np.errstate(divide="ignore"):
        return np.expm1(_total(np.log1p(returns), firsts, lasts))


# How each field is made from the rows of a new bar, given the first and the last of them.
_RULES: dict[str, Callable[[Floats, Ints, Ints], Floats]] = {
    **dict.fromkeys(("values", "close", "spread"), _last),
    **dict.fromkeys(("volume", "traded"), _total),
    "open": _first,
    "high": lambda array, firsts, _: np.fmax.reduceat(array, firsts),
    "low": lambda array, firsts, _: np.fmin.reduceat(array, firsts),
}


def _in_last_shares(panel: Panel, prices: bool, lasts: Ints) -> Panel:
    """A split within a new bar must not put its open and its close in different units."""
    if panel.close is None:
        return panel
    with np.errstate(all="ignore"):
        level = np.log(panel.values) if prices else np.nancumsum(np.log1p(panel.values), axis=0)
        adjustment = pd.DataFrame(level - np.log(panel.close)).ffill().diff().to_numpy()
    splits = np.isfinite(adjustment) & (np.abs(adjustment) > _SPLIT)
    if not splits.any():
        return panel
    so_far = np.where(splits, adjustment, 0).cumsum(axis=0)
    scale = np.exp(so_far - so_far[lasts.repeat(np.diff(lasts, prepend=-1))])
    scales = {"open": scale, "high": scale, "low": scale, "volume": 1 / scale}
    fields = {name: getattr(panel, name) for name in scales}
    return replace(panel, **{k: v * scales[k] for k, v in fields.items() if v is not None})


def latest_hours(panel: Panel, hours: Floats) -> dict[str, float]:
    """For each asset, the latest of these hours among the rows on which it has a value."""
    every = np.broadcast_to(hours[:, None], panel.values.shape)
    latest = every.max(axis=0, where=~np.isnan(panel.values), initial=-np.inf)
    return dict(zip(panel.names, latest.tolist(), strict=True))
