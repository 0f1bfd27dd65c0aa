"""What charts show of a series of simple returns."""

import math
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.results.record import Record

LEAST_WINDOW = 10


def equity(record: Record, returns: pd.DataFrame) -> pd.DataFrame:
    """Growth of 1 from the first fill, over the bars that metrics cover. Ruin stays at 0."""
    live = record.invested(returns.fillna(0.0))
    if live.empty:
        return live
    growth = np.cumprod(np.maximum(1 + live.to_numpy(), 0.0), axis=0)
    values = np.vstack([np.ones(growth.shape[1]), growth])
    return pd.DataFrame(values, pd.DatetimeIndex([record.start]).append(live.index), live.columns)


def underwater(growth: "pd.Series[float]") -> "pd.Series[float]":
    return growth / growth.cummax() - 1


def drawdowns(growth: "pd.Series[float]", most: int) -> pd.DataFrame:
    """The deepest falls: `depth`, `peak`, `trough`, `recovered` (NaT if open) and `bars`."""
    depth, times = underwater(growth).to_numpy(), growth.index
    under = np.concatenate([[False], depth < -1e-12, [False]])  # rounding is no fall
    starts, stops = np.flatnonzero(np.diff(under)).reshape(-1, 2).T
    deepest = np.argsort(np.minimum.reduceat(depth, starts), kind="stable")[:most]
    rows = []
    for start, stop in zip(starts[deepest], stops[deepest], strict=True):
        trough = start + depth[start:stop].argmin()
        recovered = times[stop] if stop < len(times) else pd.NaT
        bars = min(stop, len(times) - 1) - (start - 1)
        rows.append((depth[trough], times[start - 1], times[trough], recovered, bars))
    return pd.DataFrame(rows, columns=["depth", "peak", "trough", "recovered", "bars"])


def periods(times: pd.DatetimeIndex, form: str) -> "pd.Index[str]":
    """Each time's day or year, written in this form. Only the distinct days are formatted."""
    codes, days = pd.factorize(times.tz_localize(None).normalize())
    return pd.DatetimeIndex(days).strftime(form)[codes]


def compounded(returns: "pd.Series[float]", by: "list[pd.Index[Any]]") -> "pd.Series[float]":
    """Over each group of bars, such as those of one year and month."""
    return (1 + returns).clip(lower=0).groupby(by).prod(min_count=1) - 1


def rolling_window(bars: int, periods_per_year: float) -> int | None:
    """A year, but 24 bars or more, and no more than a third of the history; None if too short."""
    window = min(max(round(periods_per_year), 24), bars // 3)
    return window if window >= LEAST_WINDOW else None


def rolling_sharpe(
    excess: "pd.Series[float]", window: int, periods_per_year: float
) -> "pd.Series[float]":
    """`excess` is above the risk-free rate."""
    return math.sqrt(periods_per_year) * excess.rolling(window).mean() / _deviation(excess, window)


def rolling_beta(
    returns: "pd.Series[float]", index: "pd.Series[float]", window: int
) -> "pd.Series[float]":
    """Over the bars on which the index has a return."""
    index = index.reindex(returns.index).dropna()
    return returns[index.index].rolling(window).cov(index) / _deviation(index, window) ** 2


def _deviation(returns: "pd.Series[float]", window: int) -> "pd.Series[float]":
    """NaN where nothing moved, and a rolling sum leaves only its rounding."""
    rolling = returns.rolling(window)
    return rolling.std().where(rolling.max() - rolling.min() > 1e-14)
