"""Returns come from the adjusted price. Shares, fills and value traded need the one that traded."""

from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError, some
from lagwise.data.options import DataOptions, Kind
from lagwise.data.panel import Panel
from lagwise.data.reading.fields import CRSP_PRICES
from lagwise.data.reading.grids import Grids
from lagwise.data.reading.roles import Roles
from lagwise.data.reading.vocabulary import FACTORS, key, role

_BESIDE = ("close", "open", "high", "low")


def priced(grids: Grids, times: pd.DatetimeIndex, roles: Roles, options: DataOptions) -> Panel:
    """The panel that the grids make. It changes them."""
    prices, labels = options.kind == "prices", roles.labels
    notes = [_sources(roles, options), *_clean(grids, labels, prices)]
    values = grids["values"]
    if prices and "close" in grids and options.column is None:
        lacking = np.isnan(values).all(axis=0)
        if lacking.any() and not lacking.all():
            values[:, lacking] = grids["close"][:, lacking]
            which = some(np.array(roles.names, object)[lacking])
            empty, close = labels["values"], labels["close"]
            notes.append(f'"{close}" stands in for an empty "{empty}": {which}.')
    order = times.argsort()
    if prices and grids.keys() & FACTORS:
        grids["close"], values = values, np.empty_like(values)
        values[order] = _adjusted({job: grid[order] for job, grid in grids.items()})
    elif prices and "close" in grids:
        _fill_close(grids["close"], values, order)
    if "delisting" in grids:
        if prices:
            grids.setdefault("close", values.copy())
        values[order] = _delisted(values[order], grids["delisting"][order], options.kind)
    beside: dict[str, Any] = {job: grids.get(job) for job in (*_BESIDE, "volume")}
    if {"bid", "ask"} <= grids.keys():
        bid, ask = grids["bid"], grids["ask"]
        beside["spread"] = np.where(ask >= bid, (ask - bid) / (ask / 2 + bid / 2), np.nan)
    if options.top and "volume" in grids:  # without prices, a bar's volume is the value traded
        beside["traded"] = grids["volume"] * grids.get("close", values if prices else 1)
    return Panel(times, roles.names, values, **beside).noting(*notes)


def _sources(roles: Roles, options: DataOptions) -> str:
    """The layout, and the columns that the numbers are from."""
    labels, layout = roles.labels, roles.note
    if not labels:
        return layout
    note = f'{layout} Values are from "{labels["values"]}"'
    if role(labels["values"]) == "adjusted" and "close" in labels and options.column is None:
        note += f', which is preferred to "{labels["close"]}"'
    if factors := [f'"{labels[job]}"' for job in (*FACTORS, "delisting") if job in labels]:
        note += f", adjusted by {' and '.join(factors)}"
    return note + (f'; volume from "{labels["volume"]}".' if "volume" in labels else ".")


def _clean(grids: Grids, labels: dict[str, str], prices: bool) -> list[str]:
    """Make missing what cannot be a price, a factor or a volume; and say what that was."""
    notes = []
    for job, grid in grids.items():
        if job == "delisting" or (job == "values" and not prices):
            continue
        if key(labels.get(job, "")) in CRSP_PRICES and (grid < 0).any():
            notes.append("Negative prices are read as the middle of the bid and the ask.")
            grid[grid > -9999] = np.abs(grid[grid > -9999])
        if job != "values":
            grid[(grid < 0 if job == "volume" else grid <= 0) | np.isinf(grid)] = np.nan
        elif not grid.all():
            notes.append(f"Prices of 0, read as missing: {(grid == 0).sum():,}.")
            grid[grid == 0] = np.nan
    if {"high", "low"} <= grids.keys():
        high, low = grids["high"], grids["low"]
        if (low > high).sum() > max((low <= high).sum(), 1):
            raise DataError(
                f'"{labels["low"]}" is above "{labels["high"]}" on most bars. Check that each '
                "column has its right name."
            )
    return notes


def _adjusted(grids: Grids) -> Floats:
    """The close with a vendor's factors applied. Rows are in order of time."""
    close = grids["close"]
    factor = np.ones_like(close)
    for job, power in (("multiplier", 1), ("divisor", -1)):
        if job in grids:
            factor *= _carried(grids[job]) ** power
    if grids.keys() & {"multiplier", "divisor"}:
        return close * factor
    if "factor" in grids:
        steps = _carried(grids["factor"])
        return close * _undoing(close, steps / np.vstack([steps[:1], steps[:-1]]))
    paid = np.cumprod(1 + np.nan_to_num(grids.get("dividend", 0) / close), axis=0)
    return np.asarray(close * paid * _undoing(close, np.nan_to_num(grids["split"], nan=1)))


def _undoing(close: Floats, ratios: Floats) -> Floats:
    """The cumulative factor that undoes the splits of these ratios.

    Vendors write 2 for 1 as 2 or as 0.5, and some list splits that their prices allow for already.
    The bar's own move tells which. Small ratios are dividends, whose total can only add.
    """
    moves = np.diff(np.log(np.abs(_carried(close))), axis=0, prepend=np.nan)
    small = (sizes := np.abs(np.log(ratios))) < 0.15
    splits = np.where(~small & (np.abs(moves) > sizes / 2), -np.sign(moves) * sizes, 0)
    dividends = np.abs(np.cumsum(np.log(ratios) * small, axis=0))
    return np.asarray(np.exp(splits.cumsum(axis=0) + dividends))


def _carried(grid: Floats) -> Floats:
    """With each hole filled by the number before it. A constant start changes no return."""
    return pd.DataFrame(grid).ffill().bfill().fillna(1).to_numpy()


def _fill_close(close: Floats, values: Floats, order: Any) -> None:
    """Where only the adjusted price is given, the last ratio of the two gives the other."""
    if (holes := np.isnan(close) & (values > 0)).any():
        ratios = np.empty_like(close)
        ratios[order] = pd.DataFrame((close / values)[order]).ffill().fillna(1)
        close[holes] = (values * ratios)[holes]


def _delisted(values: Floats, last: Floats, kind: Kind) -> Floats:
    """With what holders got on delisting, in the bar that gives it. Rows are in order of time."""
    unit = 100 if kind == "percent-returns" else 1
    given = last >= -unit  # a lower one is a code for a missing value
    if kind == "prices":
        before = pd.DataFrame(values).ffill().to_numpy()
        return np.where(given, before * (1 + last), values)
    own = np.where(values >= -unit, values, 0)
    both = own + last if kind == "log-returns" else own + last + own * last / unit
    return np.where(given, both, values)
