"""A source becomes checked parts: prices or simple returns, each on its own calendar."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import compress, takewhile
from pathlib import Path
from typing import TypeGuard

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, OptionError, suggest
from lagwise.data.calendars.joining import aligned
from lagwise.data.calendars.merging import merged
from lagwise.data.calendars.part import Part, own_side
from lagwise.data.calendars.periods import DAY, INSTANT, length_of, name_of
from lagwise.data.calendars.sorting import parts_of
from lagwise.data.calendars.tick_bars import tick_bars
from lagwise.data.options import DataOptions, setting
from lagwise.data.panel import Panel, rows_between
from lagwise.data.reading.files import find_files, naming
from lagwise.data.reading.folders import read_panels
from lagwise.data.reading.kinds import checked_kind, without_codes
from lagwise.data.reading.steps import to_panel
from lagwise.data.reading.table import frame_table
from lagwise.data.ticks_peek import holds_ticks
from lagwise.data.ticks_read import ticks_of
from lagwise.data.ticks_times import in_period

Source = str | os.PathLike[str] | pd.DataFrame


def is_path(source: Source) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def is_file(name: str) -> bool:
    return os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113 (any text is safe here)


def named(source: Source) -> AbstractContextManager[None]:
    return naming(source) if is_path(source) else nullcontext()


def panels_in(source: Source, options: DataOptions) -> tuple[list[Panel], list[str]]:
    """The numbers as they stand, and what to call the source of each panel."""
    if isinstance(source, str | os.PathLike):
        return read_panels(find_files(Path(source).expanduser()), options)
    return [to_panel(frame_table(source, options), options, "asset")], ["the frame"]


def read_parts(source: Source, options: DataOptions, option: str = "kind") -> list[Part]:
    """Prices or simple returns up to `options.end`. Earlier bars than `options.start` are kept."""
    name = Path(source).name if is_path(source) else "the frame"
    if options.assets and options.index and not is_file(options.index):
        options = replace(options, assets=(*options.assets, options.index))
    of_ticks = options.venues or options.skip_venues or options.by_venue
    if of_ticks and options.resample is None:
        raise OptionError(
            "Venues are chosen among ticks. Make bars of them, as in "
            f"{setting('resample', '1min')}, or use lw.read_ticks."
        )
    if options.resample is not None and holds_ticks(source, options):
        length = min(length_of(options.resample), DAY)
        panel = tick_bars(ticks_of(source, options), name_of(length), options)
        return [Part(panel, name, True, length, "end")]
    try:
        panels, files = panels_in(source, options)
    except DataError:
        if options.resample is not None or not holds_ticks(source, options):
            raise
        raise DataError(
            f"{name} holds ticks, which come at uneven times. Make bars of them, as in "
            f"{setting('resample', '1min')}, or use lw.read_ticks."
        ) from None
    with named(source):
        if options.assets or options.risk_free:
            panels, files = _only(panels, files, options)
        parts = parts_of(panels, files, options)
        if options.hours is not None:
            parts = _in_hours(parts, options, option)
        if options.resample is None:  # checked as one table, which is quicker for many files
            whole = merged(aligned(parts, None, options.stamped), options)
            parts = [Part.of(whole, name, parts[0].prices)]
        return _checked(parts, options, option)


def _in_hours(parts: list[Part], options: DataOptions, option: str) -> list[Part]:
    """The intraday bars that start within `options.hours`."""
    if option == "kind" and not any(part.intraday for part in parts):
        raise OptionError("data.hours is set, but these bars are not intraday. Leave it out.")
    if options.kind != "prices":
        raise OptionError("data.hours would lose the returns of the other hours. Give prices.")
    kept = []
    for part in parts:
        if part.intraday:
            side, times = own_side(part, options.stamped), part.panel.times
            starts = times - (part.length or INSTANT) if side == "end" else times
            only = DataOptions(hours=options.hours)
            rows = in_period(starts, starts.tz_localize(None).as_unit("ns"), only)
            panel = part.panel.rows(rows).noting(f"Only bars within {options.hours} are kept.")
            part = replace(part, panel=panel, side=side)
        kept += [part] * (len(part.panel.times) > 0)
    if not kept:
        raise OptionError(
            f'data.hours is "{options.hours}", and no bar is within them. Choose others, or give '
            f"the market's zone with {setting('timezone')}."
        )
    return kept


def _checked(parts: list[Part], options: DataOptions, option: str) -> list[Part]:
    coded = [without_codes(part.panel, options.kind) for part in parts]
    if all(np.isnan(panel.values[-1]).all() and np.isnan(panel.values).all() for panel in coded):
        raise DataError("It holds no numbers, only missing values. Export it again.")
    rows = [rows_between(panel.times, options) for panel in coded]
    if not any(rows):
        ends = [time for panel in coded for time in panel.times[[0, -1]].tz_localize(None)]
        raise nothing_between(pd.DatetimeIndex(ends), options)
    checked = []
    for part, panel, asked in zip(parts, coded, rows, strict=True):
        if asked.stop:
            panel = _without_impossible(panel.rows(slice(asked.stop)), asked.start, options)
            panel = checked_kind(_without_empty_rows(panel, options), options.kind, option)
            checked.append(replace(part, panel=panel))
    return checked


def _without_impossible(panel: Panel, rows: int, options: DataOptions) -> Panel:
    """The first rows only lead in to those asked for, so a bad value there is just missing."""
    lowest = {"prices": 0, "returns": -1, "percent-returns": -100}.get(options.kind, -np.inf)
    impossible = (panel.values[:rows] < lowest) | np.isinf(panel.values[:rows])
    if not impossible.any():
        return panel
    values = panel.values.copy()
    values[:rows][impossible] = np.nan
    return replace(panel, values=values)


def _without_empty_rows(panel: Panel, options: DataOptions) -> Panel:
    """Without rows that would pass for bars: on weekends, or in intraday bars to be resampled."""
    if options.resample and panel.intraday and (used := ~np.isnan(panel.values).all(axis=1)).any():
        return panel if used.all() else panel.rows(used)
    # Only until a weekend first has a value: what comes later must not change the earlier bars.
    weekends = np.flatnonzero(panel.times.day_of_week >= 5)
    idle = list(takewhile(lambda row: np.isnan(panel.values[row]).all(), weekends))
    if not idle or len(idle) == len(panel.times):
        return panel
    panel = panel.rows(np.delete(np.arange(len(panel.times)), idle))
    return panel.noting(f"{len(idle):,} empty weekend rows are left out.")


def _only(
    panels: list[Panel], files: list[str], options: DataOptions
) -> tuple[list[Panel], list[str]]:
    """The assets asked for, on the bars that any of them has."""
    known = dict.fromkeys(name for panel in panels for name in panel.names)
    names = options.assets or [name for name in known if name != options.risk_free]
    for name in names:
        if name not in known:
            hint = suggest(name, known, most=8)
            raise OptionError(f'"{name}" is not among the assets. {hint}')
    wanted = set(names)
    chosen = (panel.columns(np.array([n in wanted for n in panel.names])) for panel in panels)
    panels = [panel.rows(~np.isnan(panel.values).all(axis=1)) for panel in chosen]
    if not any(used := [len(panel.times) > 0 for panel in panels]):
        raise DataError("It holds no numbers for any asset asked for. Choose others.")
    return list(compress(panels, used)), list(compress(files, used))


def nothing_between(times: pd.DatetimeIndex, options: DataOptions) -> OptionError:
    bounds = [f"data.{k} is {v}" for k, v in (("start", options.start), ("end", options.end)) if v]
    return OptionError(
        f"{' and '.join(bounds)}, which leaves no bars: the data runs from "
        f"{stamp(times.min())} to {stamp(times.max())}. Choose dates within it."
    )
