"""One close of a market, and a block of consecutive closes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats
from lagwise.core.clock import MAX_GAP, MaxGap, Moments, gap_limits
from lagwise.core.errors import DataError

# What a bar may hold for each asset, besides its return.
FIELDS = ("priced", "members", "prices", "volume", "open", "high", "low", "spread")


@dataclass(frozen=True, eq=False)
class Bar:
    """One close. Every array has an entry per asset; the assets may change from bar to bar.

    Attributes:
        returns: simple returns since each asset's last price, adjusted; NaN where there is none.
        priced: who can trade. A first price is priced, with no return. Default: who has a return.
        index: the one of `assets` that is the market index.
        prices: the closes as they traded, not adjusted. `open`, `high` and `low` are alike.
        volume: units traded, or value traded if there are no `prices`.
        members: who is in the universe now. The others are never eligible.
        hidden: keep this bar out of windows. Positions still earn it.
        periods_per_year: default: judged from the times so far.
        max_gap: the longest that an asset may go without a price before it counts as delisted: a
            length of time, or a number of bars.
        spread: the quoted spread at the close, as a fraction of the midpoint.
        length: the time that the bar covers. Default: judged from the times so far.
        risk_free: the yearly rate that cash earned over this bar.
    """

    time: pd.Timestamp
    assets: tuple[str, ...]
    returns: Floats
    priced: Bools | None = None
    index: str | None = None
    prices: Floats | None = None
    volume: Floats | None = None
    members: Bools | None = None
    hidden: bool = False
    periods_per_year: float | None = None
    max_gap: MaxGap = MAX_GAP
    open: Floats | None = None
    high: Floats | None = None
    low: Floats | None = None
    spread: Floats | None = None
    length: pd.Timedelta | None = None
    risk_free: float | None = None

    def __post_init__(self) -> None:
        fields = self.__dict__
        try:
            if type(self.time) is not pd.Timestamp:
                fields["time"] = pd.Timestamp(self.time)
                if pd.isna(self.time):
                    raise ValueError("it has no time")
            if self.returns is None:
                raise ValueError("it has no returns")
            if self.length is not None:
                fields["length"] = pd.Timedelta(self.length)
            fields["assets"] = tuple(self.assets)
            shape = (len(self.assets),)
            for name in ("returns", *FIELDS):
                if fields[name] is not None:
                    dtype = bool if name in ("priced", "members") else float
                    values = _in_order(fields[name], self.assets)
                    fields[name] = values = np.ascontiguousarray(values, dtype)
                    if values.shape != shape:
                        raise ValueError(f"{name} has shape {values.shape} for {shape[0]} assets")
        except (TypeError, ValueError) as error:
            raise DataError(
                f"The bar at {self.time} is malformed: {error}. Give a time and a value per asset."
            ) from None
        periods = self.periods_per_year
        try:
            gap_limits(self.max_gap)
            if not (periods is None or 0 < periods < np.inf):
                raise ValueError
        except (TypeError, ValueError):
            raise DataError(
                f"The bar at {self.time} has max_gap={self.max_gap} and periods_per_year={periods}."
                ' The first must be at least 0, or a time such as "90D", and the second above 0.'
            ) from None

    @property
    def index_return(self) -> float:
        """The index's return; NaN if there is none."""
        if self.index not in self.assets:
            return np.nan
        return float(self.returns[self.assets.index(self.index)])


def _in_order(values: Any, assets: tuple[str, ...]) -> Any:
    """pandas sorts the labels of two Series that it combines, so those count, and not places."""
    if not isinstance(values, pd.Series) or (labels := tuple(values.index.tolist())) == assets:
        return values
    return values[list(assets)] if set(labels) == set(assets) else values


@dataclass(frozen=True, eq=False)
class Bars:
    """Consecutive bars of the same assets.

    Attributes:
        arrays: a row per bar: `returns`, `priced`, and whichever other `FIELDS` there are; then
            `hidden`, `periods_per_year` and `risk_free`, if there are any.
    """

    times: "Sequence[pd.Timestamp] | pd.DatetimeIndex"
    moments: Moments
    assets: tuple[str, ...]
    arrays: dict[str, Any]
    index: str | None
    max_gap: MaxGap
    length: pd.Timedelta | None

    @classmethod
    def of(cls, bar: Bar) -> Self:
        given: dict[str, Any] = vars(bar) | {"hidden": bar.hidden or None}
        arrays = {n: given[n][None] for n in ("returns", *FIELDS) if given[n] is not None}
        arrays.setdefault("priced", ~np.isnan(arrays["returns"]))
        for name, dtype in (("hidden", bool), ("periods_per_year", float), ("risk_free", float)):
            if given[name] is not None:
                arrays[name] = np.array([given[name]], dtype)
        moments = Moments.at(bar.time)
        return cls((bar.time,), moments, bar.assets, arrays, bar.index, bar.max_gap, bar.length)

    def __len__(self) -> int:
        return len(self.moments.instants)

    def __getitem__(self, rows: slice) -> Self:
        if rows.indices(len(self)) == (0, len(self), 1):
            return self
        arrays = {name: array[rows] for name, array in self.arrays.items()}
        return replace(self, times=self.times[rows], moments=self.moments.cut(rows), arrays=arrays)

    def bar(self, row: int) -> Bar:
        fields = {n: a[row] if a.ndim > 1 else a.item(row) for n, a in self.arrays.items()}
        shared: dict[str, Any] = {"index": self.index, "max_gap": self.max_gap}
        return Bar(self.times[row], self.assets, length=self.length, **shared, **fields)
