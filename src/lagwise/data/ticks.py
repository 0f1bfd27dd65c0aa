"""Trades or quotes, each at its own time."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import OptionError, some, suggest
from lagwise.data.options import setting


@dataclass(frozen=True, eq=False)
class TickSeries:
    """The ticks of one asset, or of one asset on one venue, in order of time.

    Attributes:
        times: nanoseconds since 1970, in UTC if the data has a zone. Several may be equal.
        price: of the trade, or the midpoint where there are quotes. Above zero.
        size: the amount traded, NaN where a tick has none.
        bid: the best bid, never above `ask`.
    """

    times: Ints
    price: Floats
    size: Floats | None = None
    bid: Floats | None = None
    ask: Floats | None = None

    def __len__(self) -> int:
        return len(self.times)

    @property
    def columns(self) -> dict[str, Any]:
        """The arrays that it has, by name."""
        every = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in every.items() if array is not None}

    def take(self, rows: Any) -> "TickSeries":
        return TickSeries(**{name: array[rows] for name, array in self.columns.items()})


@dataclass(frozen=True, eq=False, repr=False)
class Ticks:
    """Several series of ticks on one clock. `read_ticks` makes them.

    Attributes:
        timezone: the zone to show times in; None if they came without one.
        notes: what was chosen in reading, and what was left out.
        name: of the file or the folder.
    """

    series: Mapping[str, TickSeries]
    timezone: dt.tzinfo | None = None
    notes: tuple[str, ...] = ()
    name: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.series)

    @property
    def span(self) -> pd.DatetimeIndex:
        """The times of the first tick and of the last."""
        every = self.series.values()
        return self.stamps([min(s.times[0] for s in every), max(s.times[-1] for s in every)])

    def __len__(self) -> int:
        return sum(map(len, self.series.values()))

    def __getitem__(self, name: str) -> TickSeries:
        if name not in self.series:
            hint = suggest(name, self.names)
            if str(name).rpartition(".")[0] in self.series:
                hint += f" For a series on each venue, set {setting('by_venue', True)}."
            raise OptionError(f'"{name}" is not among the ticks. {hint}')
        return self.series[name]

    def __repr__(self) -> str:
        first, last = self.span.strftime("%Y-%m-%d %H:%M:%S")
        return f"Ticks({len(self):,} of {some(self.names)}; {first} to {last})"

    def stamps(self, times: Any) -> pd.DatetimeIndex:
        """Nanoseconds as times in the data's zone."""
        stamps = pd.DatetimeIndex(times, dtype="datetime64[ns]", name="time")
        return stamps.tz_localize("UTC").tz_convert(self.timezone) if self.timezone else stamps

    def to_frame(self) -> pd.DataFrame:
        """A row per tick, in order of time, as `read_ticks` reads it."""
        parts = [pd.DataFrame({"asset": name, **one.columns}) for name, one in self.series.items()]
        frame = pd.concat(parts).sort_values("times", kind="stable")
        return frame.set_index(self.stamps(frame.pop("times").to_numpy()))
