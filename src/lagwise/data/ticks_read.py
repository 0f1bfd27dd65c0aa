"""A file, a folder, a glob or a frame of trades or quotes becomes `Ticks`."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd

from lagwise.core.arrays import seal
from lagwise.core.errors import DataError, OptionError, some, suggest
from lagwise.core.frames import as_pandas
from lagwise.core.signatures import takes
from lagwise.data.limits import check_memory
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.delimited import NoRowsError
from lagwise.data.reading.files import find_files, naming, stem
from lagwise.data.reading.formats import read_frame, read_tables
from lagwise.data.reading.table import Table, frame_table
from lagwise.data.reading.vocabulary import named, role
from lagwise.data.ticks import Ticks, TickSeries
from lagwise.data.ticks_table import Found, read_table
from lagwise.data.ticks_times import unix_times

MAX_TICKS = 200_000_000
MAX_SERIES = 10_000

Frame = pd.DataFrame | pd.Series
TickSource = str | os.PathLike[str] | Frame | Mapping[str, Frame]

_FOR_TICKS = (
    *("assets", "start", "end", "hours", "timezone", "venues", "skip_venues", "by_venue"),
    *("column", "date_column", "asset_column", "names", "table"),
    *("separator", "decimal", "day_first", "date_format", "encoding", "where"),
)
_DATE_IN_NAME = re.compile(r"[-_ .]?(?<!\d)(?:19|20)\d\d(?:[-_.]?[01]\d)(?:[-_.]?\d\d){0,2}(?!\d)")


@takes(DataOptions, _FOR_TICKS)
def read_ticks(source: TickSource, /, **options: Any) -> Ticks:
    """Read trades or quotes: a file, a folder or glob of files, a frame, or frames by name.

    `options` are those of `DataOptions` that say how a file is spelt, and `assets`, `start`,
    `end`, `hours`, `timezone`, `venues`, `skip_venues` and `by_venue`. The result's `notes` say
    what was chosen and what was left out.
    """
    source = as_pandas(source)
    chosen, usual = DataOptions.of(options), DataOptions()
    for name in options:
        if name not in _FOR_TICKS and getattr(chosen, name) != getattr(usual, name):
            raise OptionError(
                f"data.{name} is an option for bars, and these are ticks. Leave it out, or make "
                f"bars of them with read_market and {setting('resample', '1s')}."
            )
    return ticks_of(source, chosen)


def ticks_of(source: TickSource, options: DataOptions) -> Ticks:
    """As `read_ticks`, passing over the options that concern bars."""
    tables, count = [], 0
    for origin, found in _tables(source, options):
        tables.append((origin, found))
        count += sum(map(len, found.series.values()))
        if count > MAX_TICKS:
            raise DataError(
                f"There are over {MAX_TICKS:,} ticks, which is the limit. Keep fewer files, or "
                f"fewer days with {setting('start')}."
            )
    check_memory(40 * count, f"Reading {count:,} ticks")
    every = [found for _, found in tables]
    if len({found.timezone is None for found in every}) > 1:
        raise DataError(
            "Some files give their times a zone and others do not. Say which zone the others are "
            f"in, as in {setting('timezone', 'UTC')}."
        )
    venues = {venue for found in every for venue in found.venues} - {""}
    _require_known("venues", options.venues, venues)
    _require_known("skip_venues", options.skip_venues, venues)
    pieces = _named(tables, options)
    if not pieces:
        raise _nothing_left(every, options)
    if len(pieces) > MAX_SERIES:
        raise DataError(
            f"There are {len(pieces):,} series; the limit is {MAX_SERIES:,}. Choose some with "
            f"{setting('assets')}, or name the column of assets with {setting('asset_column')}."
        )
    series = {name: _joined(pieces[name]) for name in sorted(pieces)}
    name = Path(source).name if isinstance(source, str | os.PathLike) else ""
    return Ticks(series, every[0].timezone, _notes(every, venues, options), name)


def tick_table(frame: Frame, options: DataOptions) -> Table:
    """Unix times are converted as integers first: by way of text or floats is slow or inexact."""
    if isinstance(frame, pd.DataFrame) and not isinstance(frame.index, pd.DatetimeIndex):
        labels = list(map(str, frame.columns))
        given = [at for at, label in enumerate(labels) if label == options.date_column]
        for at in (given or named(labels, "date", "time"))[:1]:
            if (times := unix_times(frame.iloc[:, at])) is not None:
                frame = frame.copy(deep=False)
                frame.isetitem(at, times.array)
    return frame_table(frame, options)


def _tables(source: TickSource, options: DataOptions) -> Iterator[tuple[str, Found]]:
    """What each table holds, with the name for a series that it does not name."""
    if isinstance(source, Mapping):
        if not source:
            raise DataError("The mapping is empty. Give it a frame of ticks for each name.")
        for name, frame in source.items():
            with naming(name):
                prices = frame.rename("price") if isinstance(frame, pd.Series) else frame
                yield str(name), read_table(tick_table(prices, options), options)
    elif isinstance(source, str | os.PathLike):
        paths, empty = find_files(Path(source).expanduser()), 0
        for path in paths:
            try:
                with naming(path):
                    found = [read_table(table, options) for table in file_tables(path, options)]
            except NoRowsError:  # as a failed download leaves
                if (empty := empty + 1) == len(paths):
                    raise
                continue
            yield from ((_origin(path, paths), one) for one in found)
    else:
        yield "asset", read_table(tick_table(source, options), options)


def file_tables(path: Path, options: DataOptions) -> list[Table]:
    if (frame := read_frame(path)) is not None:
        return [tick_table(frame, options)]
    return [table for _, table in read_tables(path, options)]


def _origin(path: Path, paths: list[Path]) -> str:
    """BTC for BTC.csv, BTC-2024-01-31.csv, BTC/2024-01-31.csv or symbol=BTC/part-0.parquet."""
    for folder in path.parent.parts:
        field, _, value = folder.partition("=")
        if value and role(field) == "asset":
            return unquote(value)
    folder = path.absolute().parent.name
    name = _DATE_IN_NAME.sub("", stem(path)).strip("-_ .") if len(paths) > 1 else stem(path)
    if path.parent.parent == paths[0].parent.parent and paths[0].parent != paths[-1].parent:
        folder = _DATE_IN_NAME.sub("", folder)  # a folder for each venue, asset or day
        return ".".join(filter(None, (name, folder)))
    return name or folder


def _named(tables: list[tuple[str, Found]], options: DataOptions) -> dict[str, list[TickSeries]]:
    """Files that cover the same asset at the same time are venues, and others are its periods."""
    sources = defaultdict(list)
    for origin, found in tables:
        for (asset, venue), series in found.series.items():
            sources[asset or origin, venue].append((origin, series))
    pieces, known = defaultdict(list), set()
    for (asset, venue), parts in sources.items():
        parts.sort(key=lambda part: part[1].times[0])
        overlap = any(a[0] != b[0] and a[1].times[-1] > b[1].times[0] for a, b in pairwise(parts))
        for origin, series in parts:
            name = ".".join(filter(None, (asset, venue or (origin if overlap else ""))))
            known |= {asset, name}
            if options.assets is None or {asset, name} & set(options.assets):
                pieces[name].append(series)
    if known:
        _require_known("assets", options.assets, known)
    return pieces


def _joined(pieces: list[TickSeries]) -> TickSeries:
    series = pieces[0]
    if len(pieces) > 1:
        shared = [name for name in series.columns if all(name in p.columns for p in pieces)]
        series = TickSeries(**{n: np.concatenate([p.columns[n] for p in pieces]) for n in shared})
        series = series.take(np.argsort(series.times, kind="stable"))
    return TickSeries(**{name: seal(array) for name, array in series.columns.items()})


def _require_known(option: str, wanted: tuple[str, ...] | None, known: set[str]) -> None:
    for name in wanted or ():
        if name not in known:
            raise OptionError(f'data.{option} has "{name}", with no ticks. {suggest(name, known)}')


def _nothing_left(every: list[Found], options: DataOptions) -> Exception:
    filters = ("start", "end", "hours", "venues", "skip_venues")
    if not (given := [f"data.{name}" for name in filters if getattr(options, name)]):
        return DataError("It holds no tick with a price above zero. Export it again.")
    first, last = min(found.span[0] for found in every), max(found.span[1] for found in every)
    return OptionError(
        f"No ticks are left by {' and '.join(given)}: the data runs from {first:%Y-%m-%d %H:%M} "
        f"to {last:%Y-%m-%d %H:%M}. Choose within it."
    )


def _notes(every: list[Found], venues: set[str], options: DataOptions) -> tuple[str, ...]:
    notes = [note for found in every for note in found.notes if note]
    dropped = sum((found.dropped for found in every), Counter())
    notes += [f"Ticks {fault}, left out: {count:,}." for fault, count in dropped.items()]
    kept = sorted(venues.intersection(options.venues or venues) - set(options.skip_venues or ()))
    if len(kept) > 1 and not options.by_venue:
        notes.append(f"Each series joins the venues {some(kept, 15)}.")
    if options.hours is not None:
        notes.append(f"Only ticks within {options.hours} are kept.")
    return tuple(dict.fromkeys(notes))
