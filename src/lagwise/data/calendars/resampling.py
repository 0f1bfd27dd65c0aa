"""Longer bars from shorter ones, and bars from ticks."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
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

_RULES = {
    **dict.fromkeys(("values", "close", "spread"), "last"),
    **dict.fromkeys(("volume", "traded"), "sum"),
    "open": "first",
    "high": "max",
    "low": "min",
}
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
    lasts = np.append(keys[1:] != keys[:-1], True)
    times = times[lasts].as_unit("us").rename("date")
    if lasts.all():
        return replace(panel, times=times)
    groups = np.cumsum(lasts) - lasts

    def grouped(array: Floats) -> Any:
        return pd.DataFrame(array, copy=False).groupby(groups, sort=False)

    panel = _in_last_shares(panel, prices, grouped)
    arrays = {}
    for name, rule in _RULES.items():
        if (array := getattr(panel, name)) is not None:
            if name == "values" and not prices:
                found = grouped(1 + array).prod(min_count=1) - 1
            else:
                found = grouped(array).agg(rule, min_count=1)
            arrays[name] = np.array(found, order="C")
    return replace(panel, times=times, **arrays)


def _in_last_shares(panel: Panel, prices: bool, grouped: Any) -> Panel:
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
    scale = np.exp(so_far - grouped(so_far).transform("last").to_numpy())
    scales = {"open": scale, "high": scale, "low": scale, "volume": 1 / scale}
    fields = {name: getattr(panel, name) for name in scales}
    return replace(panel, **{k: v * scales[k] for k, v in fields.items() if v is not None})


def latest_hours(panel: Panel, hours: Floats) -> dict[str, float]:
    """For each asset, the latest of these hours among the rows on which it has a value."""
    every = np.broadcast_to(hours[:, None], panel.values.shape)
    latest = every.max(axis=0, where=~np.isnan(panel.values), initial=-np.inf)
    return dict(zip(panel.names, latest.tolist(), strict=True))
