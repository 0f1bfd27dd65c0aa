"""A file, a folder, a glob or a frame becomes a market."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import compress, takewhile
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, OptionError, some, suggest
from lagwise.data.calendars.joining import aligned
from lagwise.data.calendars.merging import merged
from lagwise.data.calendars.part import Part
from lagwise.data.calendars.periods import DAY, INSTANT, length_of, name_of
from lagwise.data.calendars.sorting import parts_of
from lagwise.data.calendars.tick_bars import tick_bars
from lagwise.data.index import beside, with_index
from lagwise.data.market import Market
from lagwise.data.options import DataOptions, Names, setting
from lagwise.data.panel import Panel, rows_between
from lagwise.data.reading.files import find_files, naming
from lagwise.data.reading.folders import read_panels
from lagwise.data.reading.kinds import checked_kind, without_codes
from lagwise.data.reading.steps import to_panel
from lagwise.data.reading.table import frame_table
from lagwise.data.ticks_peek import holds_ticks
from lagwise.data.ticks_read import ticks_of
from lagwise.data.universe import with_universe

Source = str | os.PathLike[str] | pd.DataFrame

_FOR_INDEX = ("start", "end", "decimal", "day_first", "encoding", "timezone", "resample", "hours")


def read_market(source: Source, /, **options: Any) -> Market:
    """Read a file, a folder or glob of files, or a DataFrame.

    `options` are the keys of a scenario's [data] table, described in `DataOptions`. The market's
    `notes` say what was chosen and what was left out.
    """
    chosen = DataOptions.of(options)
    parts, index = _parts(source, chosen), chosen.index
    if index is None or any(index in part.panel.names for part in parts):
        with _named(source):
            panels = aligned(parts, chosen.resample, chosen.stamped if chosen.resample else None)
            panel = _joined(panels, chosen)
    else:
        panel = _with_index_file(parts, index, chosen)
        index = panel.names[-1]
    market = Market.of_panel(panel, chosen.kind == "prices", index, chosen)
    market = with_universe(market, panel.traded, chosen)
    if chosen.start or chosen.end:
        # A new bar that ends at midnight is the last of the day before.
        by_end = chosen.resample is not None and length_of(chosen.resample) < DAY
        if not (rows := rows_between(market.times - INSTANT if by_end else market.times, chosen)):
            raise _nothing_between(market.times, chosen)
        market = market[rows.start : rows.stop]
    return replace(market, name=Path(source).name) if _is_path(source) else market


def _is_path(source: Source) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def _is_file(name: str) -> bool:
    return os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113 (any text is safe here)


def _named(source: Source) -> AbstractContextManager[None]:
    return naming(source) if _is_path(source) else nullcontext()


def _parts(source: Source, options: DataOptions, option: str = "kind") -> list[Part]:
    """Prices or simple returns up to `options.end`. Earlier bars than `options.start` are kept."""
    name = Path(source).name if _is_path(source) else "the frame"
    if options.assets and options.index and not _is_file(options.index):
        options = replace(options, assets=(*options.assets, options.index))
    if options.resample is not None and holds_ticks(source, options):
        length = min(length_of(options.resample), DAY)
        panel = tick_bars(ticks_of(source, options), name_of(length), options)
        return [Part(panel, name, True, length, "end")]
    try:
        if _is_path(source):
            panels, files = read_panels(find_files(Path(source).expanduser()), options)
        else:
            panels, files = [to_panel(frame_table(source, options), options, "asset")], [name]
    except DataError:
        if options.resample is not None or not holds_ticks(source, options):
            raise
        raise DataError(
            f"{name} holds ticks, which come at uneven times. Make bars of them, as in "
            f"{setting('resample', '1min')}, or use lw.read_ticks."
        ) from None
    with _named(source):
        if options.assets is not None:
            panels, files = _only(panels, files, options.assets)
        parts = parts_of(panels, files, options)
        if options.resample is None:  # checked as one table, which is quicker for many files
            whole = merged(aligned(parts, None, options.stamped), options)
            parts = [Part.of(whole, name, parts[0].prices)]
        return _checked(parts, options, option)


def _checked(parts: list[Part], options: DataOptions, option: str) -> list[Part]:
    coded = [without_codes(part.panel, options.kind) for part in parts]
    if all(np.isnan(panel.values[-1]).all() and np.isnan(panel.values).all() for panel in coded):
        raise DataError("It holds no numbers, only missing values. Export it again.")
    rows = [rows_between(panel.times, options) for panel in coded]
    if not any(rows):
        ends = [time for panel in coded for time in panel.times[[0, -1]].tz_localize(None)]
        raise _nothing_between(pd.DatetimeIndex(ends), options)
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


def _joined(panels: list[Panel], options: DataOptions) -> Panel:
    """One panel, without the empty columns that would pass for assets."""
    panel = merged(panels, options)
    empty = np.isnan(panel.values[-1])
    empty[empty] = np.isnan(panel.values[:, empty]).all(axis=0)
    if empty.any() and not empty.all():
        gone = list(compress(panel.names, empty))
        note = Abridged(f"Assets with no values, left out: {some(gone, 10)}.", gone)
        panel = panel.columns(~empty).noting(note)
    if options.resample is None:
        return panel
    if length_of(options.resample) < DAY:
        return panel.noting(f"Bars last {options.resample}, and each has the time of its end.")
    return panel.noting(f"Bars are {options.resample}, each dated by its last day.")


def _only(panels: list[Panel], files: list[str], names: Names) -> tuple[list[Panel], list[str]]:
    """These assets, on the bars that any of them has."""
    known = dict.fromkeys(name for panel in panels for name in panel.names)
    for name in names:
        if name not in known:
            hint = suggest(name, known, most=8)
            raise OptionError(f'"{name}" is not among the assets. {hint}')
    chosen = (panel.columns(np.isin(panel.names, names)) for panel in panels)
    panels = [panel.rows(~np.isnan(panel.values).all(axis=1)) for panel in chosen]
    if not any(used := [len(panel.times) > 0 for panel in panels]):
        raise DataError(f"{some(names)}: no numbers, only missing values. Choose other assets.")
    return list(compress(panels, used)), list(compress(files, used))


def _with_index_file(parts: list[Part], index: str, options: DataOptions) -> Panel:
    if not _is_file(index):
        names = [name for part in parts for name in part.panel.names]
        raise OptionError(
            f'data.index is "{index}", which is neither an asset nor a file. '
            f"{suggest(index, names, most=8)}"
        )
    kind, prices = options.index_kind or options.kind, options.kind == "prices"
    own = DataOptions(kind, **{name: getattr(options, name) for name in _FOR_INDEX})
    found = _parts(index, replace(own, stamped=options.stamped), "index_kind")
    with naming(index):
        if options.resample is None:
            panel = _joined([parts[0].panel], options)
            panel = with_index(panel, prices, found[0].panel, kind == "prices")
        else:
            panels = aligned([*parts, *found], options.resample, options.stamped)
            panel, alone = _joined(panels[: len(parts)], options), merged(panels[len(parts) :], own)
            panel = beside(panel, prices, alone, kind == "prices")
    return panel.noting(f'The index, "{panel.names[-1]}", is from {Path(index).name}.')


def _nothing_between(times: pd.DatetimeIndex, options: DataOptions) -> OptionError:
    bounds = [f"data.{k} is {v}" for k, v in (("start", options.start), ("end", options.end)) if v]
    return OptionError(
        f"{' and '.join(bounds)}, which leaves no bars: the data runs from "
        f"{stamp(times.min())} to {stamp(times.max())}. Choose dates within it."
    )
