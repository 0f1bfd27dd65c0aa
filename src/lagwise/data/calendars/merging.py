"""Panels become one, by time and by name. Nothing joins by position."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError
from lagwise.data.limits import check_panel
from lagwise.data.options import DataOptions, setting
from lagwise.data.panel import ARRAYS, Panel, rows_between


def merged(panels: Sequence[Panel], options: DataOptions) -> Panel:
    """Panels side by side, or end to end where they have the same assets, in order of time."""
    first = panels[0]
    if len(panels) == 1 and first.times.is_unique:
        return first if first.times.is_monotonic_increasing else first.rows(first.times.argsort())
    zone = first.times.tz
    clocks = [panel.times.tz_convert(zone) if zone else panel.times for panel in panels]
    places, every = pd.factorize(clocks[0].append(clocks[1:]), sort=True)
    times = pd.DatetimeIndex(every, name="date")
    names = tuple(dict.fromkeys(name for panel in panels for name in panel.names))
    check_panel(len(times), len(names))

    columns = {name: column for column, name in enumerate(names)}
    given = [~np.isnan(panel.values) for panel in panels]
    rows = np.split(places, np.cumsum([len(clock) for clock in clocks[:-1]], dtype=int))
    cells: Ints = np.concatenate(
        [
            (at[:, None] * len(names) + [columns[name] for name in panel.names])[has]
            for panel, at, has in zip(panels, rows, given, strict=True)
        ]
    )
    kept = _one_each(cells, panels, given, times, names, options)
    arrays = {}
    for name in ARRAYS:
        if any(getattr(panel, name) is not None for panel in panels):
            arrays[name] = np.full((len(times), len(names)), np.nan)
            arrays[name].ravel()[cells[kept]] = _gathered(name, panels, given)[kept]
    hours = {name: hour for panel in panels for name, hour in panel.closing_hours.items()}
    return Panel(times, names, notes=_notes(panels), closing_hours=hours, **arrays)


def _gathered(name: str, panels: Sequence[Panel], given: list[Bools]) -> Floats:
    """One field of every cell that has a value."""
    fields = (getattr(panel, name) for panel in panels)
    return np.concatenate(
        [
            np.full(has.sum(), np.nan) if field is None else field[has]
            for field, has in zip(fields, given, strict=True)
        ]
    )


def _one_each(
    cells: Ints,
    panels: Sequence[Panel],
    given: list[Bools],
    times: pd.DatetimeIndex,
    names: tuple[str, ...],
    options: DataOptions,
) -> Bools | slice:
    """Which values to keep, where some are for the same cell of shape (times, names)."""
    seen = np.zeros(len(times) * len(names), bool)
    seen[cells] = True
    if np.count_nonzero(seen) == len(cells):
        return slice(None)
    if options.repeats is None:
        values = pd.Series(_gathered("values", panels, given))
        differing = cells[values != values.groupby(cells).transform("first")]
        asked, rows = rows_between(times, options), differing // len(names)
        for cell in differing[(rows >= asked.start) & (rows < asked.stop)]:
            row, column = divmod(int(cell), len(names))
            hint = f" If the clocks went back then, set {setting('timezone')}."
            raise DataError(
                f'Dates repeat: "{names[column]}" has more than one value on {stamp(times[row])}. '
                f"Remove one, or say which to keep, as in {setting('repeats', 'last')}."
                + (hint if times.tz is None and not times.is_normalized else "")
            )
    return ~pd.Index(cells).duplicated(options.repeats or "last")


def _notes(panels: Sequence[Panel]) -> tuple[str, ...]:
    counts = Counter(note for panel in panels for note in panel.notes)
    return tuple(
        note if n >= len(panels) else f"{n:,} of {len(panels):,} tables: {note}"
        for note, n in counts.most_common(None if len(panels) == 1 else 8)
    )
