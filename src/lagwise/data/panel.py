"""Numbers by time and asset."""

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import pandas as pd

from lagwise.core.arrays import Bools, Floats
from lagwise.data.options import DataOptions

ARRAYS = ("values", "volume", "traded", "close", "open", "high", "low", "spread")


@dataclass(frozen=True, eq=False)
class Panel:
    """Arrays have shape (times, names).

    Attributes:
        values: adjusted prices, or returns.
        close: the price that traded, where `values` are not that.
        open: with `high` and `low`, in the unit of the price that traded.
        spread: the quoted spread at the close, as a fraction of the midpoint.
        traded: the value traded, from the unadjusted price where there is one.
        closing_hours: where the stamps tell, the hours from the UTC midnight that starts a
            bar's day to each asset's close.
    """

    times: pd.DatetimeIndex
    names: tuple[str, ...]
    values: Floats
    volume: Floats | None = None
    traded: Floats | None = None
    notes: tuple[str, ...] = ()
    close: Floats | None = None
    open: Floats | None = None
    high: Floats | None = None
    low: Floats | None = None
    spread: Floats | None = None
    closing_hours: Mapping[str, float] = field(default_factory=dict)

    @property
    def intraday(self) -> bool:
        return not self.times.is_normalized

    def changed(self, change: Callable[[Floats], Floats], **fields: Any) -> Self:
        """With `change` made to each of the arrays."""
        arrays = {name: getattr(self, name) for name in ARRAYS}
        others: dict[str, Any] = {
            k: change(v) for k, v in arrays.items() if v is not None and k not in fields
        }
        return replace(self, **(others | fields))

    def rows(self, rows: Any) -> Self:
        return self.changed(lambda array: array[rows], times=self.times[rows])

    def columns(self, chosen: Bools) -> Self:
        names = tuple(compress(self.names, chosen))
        return self.changed(lambda array: array.compress(chosen, axis=1), names=names)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *filter(None, notes)))


def _row_at(times: pd.DatetimeIndex, moment: dt.date, last: bool) -> int:
    """The first row at or after a moment; or, if `last`, the row after it. A day counts whole."""
    time = pd.Timestamp(moment)
    if time.tz is not None:
        time = time.tz_convert(times.tz) if times.tz else time.tz_localize(None)
    clock, time = times.tz_localize(None).as_unit("us"), time.tz_localize(None)
    if not isinstance(moment, dt.datetime):
        clock = clock.normalize()
    return int((clock <= time if last else clock < time).sum())


def rows_between(times: pd.DatetimeIndex, options: DataOptions) -> range:
    """The rows from `options.start` to `options.end`."""
    first = _row_at(times, options.start, last=False) if options.start else 0
    return range(first, _row_at(times, options.end, last=True) if options.end else len(times))
