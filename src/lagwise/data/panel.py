"""Numbers by time and asset, and the calendar work on them. Nothing joins by position."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.clock import bars_per_year, is_intraday, stamp
from lagwise.core.errors import DataError, OptionError, some
from lagwise.data.limits import check_panel
from lagwise.data.options import Period, setting
from lagwise.data.reading.dates import Stamps

_ARRAYS = ("values", "volume", "traded", "close", "open", "high", "low", "spread")


@dataclass(frozen=True, eq=False)
class Panel:
    """Arrays have shape (times, names).

    Attributes:
        values: adjusted prices, or returns.
        close: the price that traded, where `values` are not that.
        open: with `high` and `low`, in the unit of the price that traded.
        spread: the quoted spread at the close, as a fraction of the midpoint.
        traded: the value traded, from the unadjusted price where there is one.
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
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        others: dict[str, Any] = {
            k: change(v) for k, v in arrays.items() if v is not None and k not in fields
        }
        return replace(self, **(others | fields))

    def rows(self, rows: Any) -> Self:
        return self.changed(lambda array: array[rows], times=self.times[rows])

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *filter(None, notes)))


def on_calendar(panel: Panel, stamps: Stamps, timezone: str | None) -> Panel:
    """Rows in order of time: daily bars by their local day, intraday bars by their instant."""
    exact = stamps.local if stamps.instants is None else stamps.instants
    if stamps.local.is_normalized:
        times = stamps.local
    elif _intraday(stamps.local, exact, panel.values):
        times = _zoned(stamps, timezone)
    else:
        times = _local_days(stamps, timezone)
        panel = panel.noting("The bars are daily, so their times of day are dropped.")
    panel = replace(panel, times=times.rename("date")).noting(stamps.note)
    if times.is_unique:
        return panel if times.is_monotonic_increasing else panel.rows(times.argsort())
    twice = pd.MultiIndex.from_arrays([stamps.local, exact]).duplicated()
    if twice.any():
        dates = some(map(stamp, stamps.local[twice].unique()))
        hint = ""
        if twice.mean() > 0.3:
            hint = f" If each row is for one asset, set {setting('asset_column')}."
        elif panel.intraday and times.tz is None:
            hint = f" If the clocks went back then, set {setting('timezone')}."
        raise DataError(f"Dates repeat: {dates}. Remove the duplicate rows.{hint}")
    return _merged([panel])


def _intraday(local: pd.DatetimeIndex, exact: pd.DatetimeIndex, values: Floats) -> bool:
    """Several rows a day are still daily bars if each is for other assets, as across zones."""
    most = int((~np.isnan(values)).sum(axis=0).max())
    days = local.normalize().nunique()
    if most > 1.05 * days or (most < 0.5 * days and len(local) > 10 * days):
        return True
    return most > 0.9 * len(local) and is_intraday(exact.unique().sort_values())


def _zoned(stamps: Stamps, timezone: str | None) -> pd.DatetimeIndex:
    if stamps.instants is not None:
        return stamps.instants.tz_convert(timezone) if timezone else stamps.instants
    if timezone is None:
        return stamps.local
    # When the clocks go back an hour comes twice: its first showing is summer time.
    newest_first = stamps.local[0] > stamps.local[-1]
    summer = ~stamps.local.duplicated("last" if newest_first else "first")
    times = stamps.local.tz_localize(timezone, ambiguous=summer, nonexistent="NaT")
    if times.hasnans:
        raise OptionError(
            f'data.timezone is "{timezone}", where the clocks skipped '
            f"{stamp(stamps.local[times.isna()][0])}. Give the zone that the times are in."
        )
    return times


def _local_days(stamps: Stamps, timezone: str | None) -> pd.DatetimeIndex:
    local, instants, _ = stamps
    if instants is None or not instants.tz_convert(None).equals(local):
        return local.normalize()
    if timezone is not None:
        return instants.tz_convert(timezone).tz_localize(None).normalize()
    # Midnight east of Greenwich is the evening before in UTC, so weeks run Sunday to Thursday.
    for hour in range(10, 24):
        weekdays = local.day_of_week[local.hour == hour]
        if (weekdays == 6).any() and (weekdays == 0).any() and not weekdays.isin([4, 5]).any():
            raise DataError(
                f"Daily bars are stamped {hour}:00 UTC from Sunday to Thursday, so their local day "
                f"is probably the next one. Name the market's zone, as in "
                f"{setting('timezone', 'Asia/Tokyo')}; for several markets, give each its own file "
                "or its plain local dates."
            )
    return local.normalize()


def joined(panels: Sequence[Panel], sources: Sequence[str] | None) -> Panel:
    """Panels side by side, or end to end where they have the same assets.

    Given the names of their `sources`, their bars must also be alike.
    """
    if len(panels) == 1:
        return panels[0]
    longest = max(range(len(panels)), key=lambda place: len(panels[place].times))
    if sources is not None:
        for panel, source in zip(panels, sources, strict=True):
            require_alike(panels[longest], panel, sources[longest], source)
    counts = Counter(note for panel in panels for note in panel.notes)
    notes = [
        note if n == len(panels) else f"{n:,} of {len(panels):,} tables: {note}"
        for note, n in counts.most_common(8)
    ]
    return replace(_merged(panels), notes=tuple(notes))


def require_alike(one: Panel, other: Panel, first: str, second: str) -> None:
    """Refuse to join bars of different lengths, or bars that never fall together."""
    if one.times.equals(other.times):
        return
    if (one.times.tz is None) != (other.times.tz is None) and one.intraday and other.intraday:
        plain, zoned = (first, second) if one.times.tz is None else (second, first)
        raise DataError(
            f"The times of {zoned} have a zone, and those of {plain} have none. "
            f"Say which zone they are in, as in {setting('timezone', 'America/New_York')}."
        )
    if not _alike(one, other):
        period = "daily" if one.intraday or other.intraday else "weekly"
        period = "monthly" if min(map(bars_per_year, (one.times, other.times))) < 52 else period
        raise DataError(
            f"The bars of {first} and {second} do not fall at the same times. Make longer bars of "
            f"both, as in {setting('resample', period)}, or give files of one kind."
        )


def _alike(one: Panel, other: Panel) -> bool:
    fewest = min(len(one.times), len(other.times))
    if fewest < 2:
        return (one.times.tz is None) == (other.times.tz is None)
    steps = [np.median((p.times[1:] - p.times[:-1]).total_seconds()) for p in (one, other)]
    if one.intraday != other.intraday or (fewest >= 10 and max(steps) > 3.5 * min(steps)):
        return False
    # Sessions need not overlap, but weeks dated by Mondays must not fall between Fridays.
    inside = other.times[(other.times >= one.times[0]) & (other.times <= one.times[-1])]
    return one.intraday or len(inside) < 3 or bool(inside.isin(one.times).mean() >= 0.5)


def _merged(panels: Sequence[Panel]) -> Panel:
    first, every_name = panels[0], tuple(name for panel in panels for name in panel.names)
    zone = first.times.tz
    clocks = [p.times.tz_convert(zone) if zone else p.times for p in panels]
    every = clocks[0].append([clock.as_unit(clocks[0].unit) for clock in clocks[1:]])
    places, times = pd.factorize(every, sort=True)
    names = {name: column for column, name in enumerate(dict.fromkeys(every_name))}
    check_panel(len(times), len(names))
    kept = [name for name in _ARRAYS if any(getattr(p, name) is not None for p in panels)]
    arrays = {name: np.full((len(times), len(names)), np.nan) for name in kept}
    cells, start = [], 0
    for panel in panels:
        given, rows = ~np.isnan(panel.values), places[start : start + len(panel.times), None]
        columns = np.array([names[name] for name in panel.names])
        cells.append((rows * len(names) + columns)[given])
        start += len(panel.times)
        for name, array in arrays.items():
            if (source := getattr(panel, name)) is not None:
                array.ravel()[cells[-1]] = source[given]
    times = pd.DatetimeIndex(times, name="date")
    require_once(np.concatenate(cells), times, list(names))
    return Panel(times, tuple(names), **arrays, notes=first.notes)


def require_once(
    cells: Ints, times: pd.DatetimeIndex, names: Sequence[str], hint: str = ""
) -> None:
    """Refuse two values for one cell. `cells` are places in an array of shape (times, names)."""
    seen = np.zeros(len(times) * len(names), bool)
    seen[cells] = True
    if np.count_nonzero(seen) < len(cells):
        row, column = divmod(int(cells[pd.Index(cells).duplicated()][0]), len(names))
        raise DataError(
            f'Dates repeat: "{names[column]}" has more than one value on {stamp(times[row])}. '
            f"Remove the duplicate.{hint}"
        )


def row_at(times: pd.DatetimeIndex, moment: dt.date, last: bool) -> int:
    """The first row at or after a moment; or, if `last`, the row after it. A day counts whole."""
    time = pd.Timestamp(moment)
    if time.tz is not None:
        time = time.tz_convert(times.tz) if times.tz else time.tz_localize(None)
    clock, time = times.tz_localize(None).as_unit("us"), time.tz_localize(None)
    if not isinstance(moment, dt.datetime):
        clock = clock.normalize()
    return int((clock <= time if last else clock < time).sum())


def resampled(panel: Panel, period: Period, prices: bool) -> Panel:
    """Longer bars, each dated by the last day in it: the last price, or the compounded return."""
    if period == "daily" and not panel.intraday:
        return panel
    days = panel.times.tz_localize(None).normalize()
    groups = _periods(days, period)

    def grouped(array: Floats) -> Any:
        return pd.DataFrame(array, copy=False).groupby(groups)

    if prices:
        values = grouped(panel.values).last()
    else:
        values = grouped(1 + panel.values).prod(min_count=1) - 1
    return panel.changed(
        lambda array: np.array(grouped(array).sum(min_count=1), order="C"),
        times=days[~groups.duplicated(keep="last")],
        values=np.array(values, order="C"),
    )


def ending_together(one: Panel, other: Panel, period: Period) -> tuple[Panel, Panel]:
    """Two resampled panels, with each period dated by the later of its two last days."""
    days = pd.DatetimeIndex(one.times.append(other.times))
    ends = pd.Series(days).groupby(_periods(days, period)).transform("max")
    times = pd.DatetimeIndex(ends, name="date")
    return replace(one, times=times[: len(one.times)]), replace(
        other, times=times[len(one.times) :]
    )


def _periods(days: pd.DatetimeIndex, period: Period) -> pd.DatetimeIndex:
    return days.to_period({"daily": "D", "weekly": "W", "monthly": "M"}[period]).to_timestamp()
