"""A panel of returns that yields bars."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Codes, Floats, seal
from lagwise.core.bar import FIELDS, Bar, Bars
from lagwise.core.clock import (
    MAX_GAP,
    Hours,
    MaxGap,
    Moments,
    Pace,
    bar_length,
    bars_per_year,
    gap_limits,
    is_subdaily,
    long_absences,
    opening_of,
    stamp,
)
from lagwise.core.errors import DataError, OptionError, suggest
from lagwise.core.frames import as_pandas
from lagwise.core.history import History, Intake, Past
from lagwise.data.index import with_index
from lagwise.data.options import DataOptions
from lagwise.data.panel import Panel
from lagwise.data.reading.kinds import checked_kind
from lagwise.data.reading.steps import to_panel
from lagwise.data.reading.table import frame_table
from lagwise.kernels.units import UNLISTED

_BY_ASSET = ("values", *FIELDS)
_BY_BAR = ("hidden", "risk_free")


@dataclass(frozen=True, eq=False, repr=False)
class Market:
    """Returns by time and asset. Make one with `from_prices`, `from_returns` or `read_market`.

    Arrays are read-only, with shape (times, columns). `columns` includes the index; `assets` and
    `returns` leave it out. The fields that a `Bar` also has mean what they mean there.

    Attributes:
        stated_periods: bars a year, where the user gave them.
        name: what reports call this market.
        notes: how it was read: what was chosen, and what was left out.
        closing_hours: for daily bars whose stamps tell, the hour in UTC at which each asset closes.
    """

    times: pd.DatetimeIndex
    columns: tuple[str, ...]
    values: Floats
    priced: Bools
    stated_periods: float | None = None
    index: str | None = None
    max_gap: MaxGap = MAX_GAP
    prices: Floats | None = None
    volume: Floats | None = None
    open: Floats | None = None
    high: Floats | None = None
    low: Floats | None = None
    spread: Floats | None = None
    members: Bools | None = None
    hidden: Bools | None = None
    name: str = "market"
    notes: tuple[str, ...] = ()
    closing_hours: Mapping[str, float] = field(default_factory=dict)
    risk_free: Floats | None = None

    def __post_init__(self) -> None:
        if self.index is not None and self.index not in self.columns:
            hint = suggest(self.index, self.columns, most=8)
            raise OptionError(f'index is "{self.index}", which is not a column. {hint}')
        for name in (*_BY_ASSET, *_BY_BAR):
            if (array := getattr(self, name)) is not None:
                seal(array)

    @classmethod
    def from_prices(
        cls,
        frame: pd.DataFrame,
        index: "str | pd.Series[float] | None" = None,
        *,
        periods_per_year: float | None = None,
        max_gap: MaxGap = MAX_GAP,
    ) -> Self:
        """From closes, a column per asset. A gap's move is booked when the price returns.

        `index` is one of the columns, or the index's own closes. The frame may also be long, or
        have yfinance's two levels of columns; `read_market` takes it with more options.
        """
        options = DataOptions("prices", periods_per_year=periods_per_year, max_gap=max_gap)
        return cls._from_frame(frame, index, options)

    @classmethod
    def from_returns(
        cls,
        frame: pd.DataFrame,
        index: "str | pd.Series[float] | None" = None,
        *,
        periods_per_year: float | None = None,
        max_gap: MaxGap = MAX_GAP,
    ) -> Self:
        """From simple returns as decimals. `index` is a column, or the index's own returns."""
        options = DataOptions("returns", periods_per_year=periods_per_year, max_gap=max_gap)
        return cls._from_frame(frame, index, options)

    @classmethod
    def _from_frame(cls, frame: pd.DataFrame, index: Any, options: DataOptions) -> Self:
        def read(data: Any) -> Panel:
            try:
                panel = to_panel(frame_table(as_pandas(data), options), options, None)
            except DataError as error:
                hint = " read_market takes a frame with options." * ("--set" in str(error))
                raise DataError(f"{error}{hint}") from None
            return checked_kind(panel, options.kind)

        panel, prices = read(frame), options.kind == "prices"
        if isinstance(index, pd.Series):
            index = index.to_frame("index" if index.name is None else index.name)
        if isinstance(index, pd.DataFrame):
            panel = with_index(panel, prices, read(index), prices)
            index = panel.names[-1]
        return cls.of_panel(panel, prices, None if index is None else str(index), options)

    @classmethod
    def of_panel(cls, panel: Panel, prices: bool, index: str | None, options: DataOptions) -> Self:
        """From checked prices, or simple returns."""
        values = np.ascontiguousarray(panel.values)
        if prices:
            returns, priced = _returns(values, panel.times, options.max_gap)
        else:
            returns, priced = values, ~np.isnan(values)
            if len(priced) > 1 and not priced[0].any():  # the row that pct_change() leaves empty
                priced[0] = priced[1]
        return cls(
            *(panel.times, panel.names, returns, priced),
            stated_periods=options.periods_per_year,
            index=index,
            max_gap=options.max_gap,
            prices=values if prices and panel.close is None else panel.close,
            volume=panel.volume,
            open=panel.open,
            high=panel.high,
            low=panel.low,
            spread=panel.spread,
            notes=panel.notes,
            closing_hours=panel.closing_hours,
        )

    @cached_property
    def periods_per_year(self) -> float:
        """As stated, or else the bars in a year of the time that the market covers."""
        return self.stated_periods or bars_per_year(self.times)

    @cached_property
    def status(self) -> Codes:
        """By bar and column, one of the statuses in `kernels.units`, as a run would judge it."""
        priced = self.priced & (self.values != -1)
        return seal(Hours(self.max_gap).advance(Moments.of(self.times), priced))

    @cached_property
    def bars(self) -> Bars:
        """All the bars as one block, each knowing its length and the bars a year so far."""
        fields, moments = vars(self) | {"returns": self.values}, Moments.of(self.times)
        arrays = {n: fields[n] for n in ("returns", *FIELDS, *_BY_BAR) if fields[n] is not None}
        stated = self.stated_periods
        pace = np.full(len(self), stated) if stated else Pace.of(self.times).advance(moments)
        arrays["periods_per_year"] = pace.astype(float, copy=False)
        length = bar_length(opening_of(self.times))
        return Bars(self.times, moments, self.columns, arrays, self.index, self.max_gap, length)

    @cached_property
    def past(self) -> Past:
        """The whole market as the history that a run would cut its windows from."""
        intraday = np.full(len(self), is_subdaily(bar_length(self.times)))
        hidden = np.zeros(len(self), bool) if self.hidden is None else self.hidden.copy()
        members = None if self.members is None else self.members.copy()
        index = -1 if self.index is None else self.columns.index(self.index)
        arrays = self.values.copy(), None, self.status.copy(), members, hidden, intraday
        clock = self.bars.moments.instants, self.bars.arrays["periods_per_year"]
        return History(0).append(Intake(*arrays, *clock, self.columns, index, self.index))

    @property
    def assets(self) -> tuple[str, ...]:
        return tuple(name for name in self.columns if name != self.index)

    @property
    def returns(self) -> pd.DataFrame:
        """Simple returns of the assets; NaN where there is none."""
        frame = pd.DataFrame(self.values, index=self.times, columns=list(self.columns), copy=True)
        return frame if self.index is None else frame.drop(columns=self.index)

    @property
    def index_returns(self) -> "pd.Series[float] | None":
        if self.index is None:
            return None
        column = self.values[:, self.columns.index(self.index)]
        return pd.Series(column, index=self.times, name=self.index, copy=True)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the times, names and returns."""
        digest = hashlib.sha256(repr(self.columns).encode())
        digest.update(self.times.as_unit("us").to_numpy(dtype="int64").data)
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, key: slice | str | Sequence[str]) -> Self:
        """Some bars, as `[-252:]`, `["2020":"2021"]` or `["2021"]`; or some assets, as `[["A"]]`.

        Dates include both ends. The index stays with any choice of assets.
        """
        if isinstance(key, list | tuple | pd.Index | np.ndarray):
            return self._of_assets(list(key))
        if isinstance(key, str) and key in self.columns:
            return self._of_assets([key])
        if not isinstance(key, slice | str):
            raise OptionError(f'market[{key!r}] is no slice. Write [-252:] or ["2020":"2021"].')
        rows = slice(key, key) if isinstance(key, str) else key
        if not all(isinstance(end, Integral | None) for end in (rows.start, rows.stop)):
            try:
                rows = self.times.slice_indexer(rows.start, rows.stop, rows.step)
            except (TypeError, ValueError, KeyError):
                raise OptionError(
                    f"market[{key!r}] names neither dates nor an asset. "
                    f"{suggest(key, self.columns, most=8)}"
                ) from None
        fields = {name: getattr(self, name) for name in ("times", *_BY_ASSET, *_BY_BAR)}
        cut: dict[str, Any] = {k: v[rows] for k, v in fields.items() if v is not None}
        return replace(self, **cut)

    def _of_assets(self, names: list[str]) -> Self:
        for name in (name for name in names if name not in self.columns):
            raise OptionError(f'The market has no "{name}". {suggest(name, self.columns, most=8)}')
        kept = tuple(dict.fromkeys([*names, *filter(None, [self.index])]))
        places, fields = [self.columns.index(name) for name in kept], vars(self)
        cut = {k: fields[k].take(places, axis=1) for k in _BY_ASSET if fields[k] is not None}
        hours = {name: hour for name, hour in self.closing_hours.items() if name in kept}
        return replace(self, columns=kept, closing_hours=hours, **cut)

    def __iter__(self) -> Iterator[Bar]:
        return map(self.bars.bar, range(len(self)))

    def __repr__(self) -> str:
        span = f", {stamp(self.times[0])} to {stamp(self.times[-1])}" if len(self) else ""
        return f"Market({len(self.assets):,} assets, {len(self):,} bars{span})"


def _returns(prices: Floats, times: pd.DatetimeIndex, max_gap: MaxGap) -> tuple[Floats, Bools]:
    """Returns since each asset's last price, unless it was delisted since; and who is priced."""
    returns, given = np.empty_like(prices), prices == prices
    returns[0] = np.nan
    step = 1 + 20_000 // prices.shape[1]  # the second pass then finds its rows in the cache
    with np.errstate(all="ignore"):
        for at in range(1, len(prices), step):
            part = returns[at : at + step]
            np.divide(prices[at : at + step], prices[at - 1 :][: len(part)], out=part)
            part -= 1
        # A gap is a column's prices stopping, and next starting again.
        row, column = np.divmod(np.flatnonzero(given[1:] != given[:-1]), prices.shape[1])
        order = np.argsort(column, kind="stable")
        row, column = row[order], column[order]
        gaps = np.flatnonzero(given[row, column][:-1] & (column[1:] == column[:-1]))
        last, back, column = row[gaps], row[gaps + 1] + 1, column[gaps]
        returns[back, column] = prices[back, column] / prices[last, column] - 1
    if zeros := not prices.all():  # a price of zero ends an asset, and nothing is earned from it
        returns[np.isinf(returns)] = np.nan
        given &= prices > 0
    most_bars, most_time = gap_limits(max_gap)
    moments = Moments.of(times)
    lasted = moments.instants[back - 1] - moments.instants[last + 1]
    if ((back - last - 1 > most_bars) | (lasted >= most_time)).any():
        status = Hours(max_gap).advance(moments, given)
        afresh = status[back - 1, column] == UNLISTED
        returns[back[afresh], column[afresh]] = np.nan
    for bar in long_absences(moments.instants, most_time):  # as if those rows were there, empty
        across = (last < bar) & (bar <= back)
        returns[bar] = returns[back[across], column[across]] = np.nan
    return returns, given | (returns == -1) if zeros else given
