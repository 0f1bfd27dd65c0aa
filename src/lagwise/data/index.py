"""The market index joins the assets by date."""

from dataclasses import replace
from typing import Any

import numpy as np

from lagwise.core.arrays import Bools, Floats
from lagwise.core.errors import DataError, some
from lagwise.data.calendars.joining import aligned
from lagwise.data.calendars.part import Part
from lagwise.data.calendars.stamping import Side
from lagwise.data.panel import ARRAYS, Panel


def with_index(
    panel: Panel, prices: bool, index: Panel, index_prices: bool, stamped: Side | None = None
) -> Panel:
    """The panel with the index as its last column, on the panel's own bars and in its kind."""
    index = _with_values(index)
    parts = Part.of(panel, "the assets", prices), Part.of(index, "the index", index_prices)
    assets, index = aligned(parts, None, stamped)
    both = beside(assets, prices, index, index_prices)
    return replace(both, times=panel.times) if len(both.times) == len(panel.times) else both


def beside(panel: Panel, prices: bool, index: Panel, index_prices: bool) -> Panel:
    """As `with_index`, for two panels that are aligned already."""
    index = _with_values(index)
    covered, shared = panel.times.isin(index.times), index.times.isin(panel.times)
    if not covered.any():
        raise DataError("The index has no value on any date of the assets. Check its dates.")
    series = index.values[:, 0]
    columns = {name: np.full(len(covered), np.nan) for name in ARRAYS}
    if index_prices:
        columns["values"][covered] = series[shared] if prices else _price_returns(series, shared)
    else:
        since = index.times >= panel.times[0]
        returns = _compounded(series[since], shared[since])
        columns["values"][covered] = np.cumprod(1 + returns) if prices else returns
        if prices and (first := int(covered.argmax())):
            columns["values"][first - 1] = 1  # so that the first return is kept
    if index_prices and index.close is None:
        index = replace(index, close=index.values)
    for name in ARRAYS[1:]:
        if (array := getattr(index, name)) is not None:
            columns[name][covered] = array[shared, 0]
    if prices and index.close is None:
        columns["close"] = columns["values"]
    arrays: dict[str, Any] = {
        name: np.column_stack([array, columns[name]])
        for name in ARRAYS
        if (array := getattr(panel, name)) is not None
    }
    name = index.names[0] if index.names[0] not in panel.names else f"{index.names[0]} (index)"
    absent = int((~covered).sum())
    return replace(panel, names=(*panel.names, name), **arrays).noting(
        f"The index has no value on {absent:,} of the {len(covered):,} bars." if absent > 1 else ""
    )


def _with_values(index: Panel) -> Panel:
    if len(index.names) != 1:
        raise DataError(
            f"The index holds {len(index.names)} assets: {some(index.names)}. Give it alone."
        )
    if np.isnan(index.values).all():
        raise DataError("The index has no value on any date of the assets. Check its dates.")
    return index.rows(~np.isnan(index.values[:, 0]))


def _price_returns(prices: Floats, shared: Bools) -> Floats:
    """From each shared bar to the next; the first from the price before it, if there is one."""
    first = int(shared.argmax())
    before = np.append(prices[first - 1] if first else np.nan, prices[shared][:-1])
    return prices[shared] / np.where(before > 0, before, np.nan) - 1


def _compounded(returns: Floats, shared: Bools) -> Floats:
    """The returns of bars that only the index has go into the next shared bar."""
    ends = np.flatnonzero(shared)
    starts = np.append(0, ends[:-1] + 1)
    growth = np.multiply.reduceat(1 + returns[: ends[-1] + 1], starts)
    return np.where(starts == ends, returns[ends], growth - 1)
