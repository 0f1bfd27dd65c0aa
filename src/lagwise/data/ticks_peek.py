"""Whether a file holds ticks or bars, from its first rows."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError
from lagwise.data.options import DataOptions
from lagwise.data.reading.delimited import Delimited
from lagwise.data.reading.files import (
    EXCEL,
    FEATHER,
    JSON,
    PARQUET,
    STATA,
    TEXT,
    find_files,
    load,
    naming,
    suffix,
)
from lagwise.data.reading.table import Table
from lagwise.data.reading.text_tables import Sheet
from lagwise.data.reading.vocabulary import key, named
from lagwise.data.ticks_read import TickSource, file_tables, tick_table
from lagwise.data.ticks_table import numbers, read_table

_ROWS = 5_000
_BYTES = 100_000
_WIDEST = 100
_SECOND = 10**9


def holds_ticks(source: TickSource, options: DataOptions) -> bool:
    """Ticks come at uneven times that are stamped to the second or finer, with one price each.

    What cannot be read is not ticks: the reader of bars then says what is wrong with it.
    """
    if options.venues or options.skip_venues or options.by_venue:
        return True
    whole = replace(options, start=None, end=None, hours=None, where=None, assets=None)
    try:
        table = _head(source, whole)
        if table is None or options.kind != "prices" or _has_ranges(table):
            return False
        series = read_table(table, whole).series.values()
    except LagwiseError:
        return False
    gaps = np.concatenate([np.zeros(0, np.int64), *(np.diff(one.times) for one in series)])
    if not gaps.any() or np.gcd.reduce(gaps) > _SECOND:
        return False
    if gaps.all() and "close" in map(key, table.labels) and np.gcd.reduce(gaps) >= _SECOND // 10:
        return False  # short bars, with no row where nothing traded
    usual = np.median(gaps[gaps > 0])
    return bool(usual < 3600 * _SECOND and (np.abs(gaps - usual) < 0.1 * usual).mean() < 0.8)


def _head(source: TickSource, options: DataOptions) -> Table | None:
    if isinstance(source, pd.DataFrame):
        return tick_table(source.head(_ROWS), options) if source.shape[1] <= _WIDEST else None
    if not isinstance(source, str | os.PathLike):
        return None
    path = max(find_files(Path(source).expanduser())[:20], key=lambda path: path.stat().st_size)
    with naming(path):
        if path.suffix.lower() in PARQUET:
            return _parquet_head(path, options)
        if suffix(path) in EXCEL:  # slow to open, and too short for ticks
            return None
        if suffix(path) in (*FEATHER, *STATA, *JSON, *PARQUET):  # these have no first rows to take
            return file_tables(path, options)[0]
        plain = path.suffix.lower() in TEXT
        data = np.fromfile(path, np.uint8, _BYTES) if plain else load(path)[:_BYTES]
        ends = np.flatnonzero(data == ord("\n"))
        if len(data) == _BYTES and len(ends):
            data = data[: ends[-1] + 1]
        text = Delimited.of(data, options)
        if max(map(len, text.head)) > _WIDEST:
            return None
        sheet = Sheet(text, options)
        return sheet.table(sheet.tables[0]) if sheet.tables else None


def _parquet_head(path: Path, options: DataOptions) -> Table | None:
    import pyarrow as pa
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        if file.metadata.num_columns > _WIDEST or not file.metadata.num_rows:
            return None
        batch = next(file.iter_batches(_ROWS))
        try:
            return tick_table(pa.Table.from_batches([batch]).to_pandas(), options)
        except (KeyError, TypeError, ValueError):
            return None


def _has_ranges(table: Table) -> bool:
    highs, lows = named(table.labels, "high"), named(table.labels, "low")
    return bool(highs and lows and (numbers(table, highs[0]) > numbers(table, lows[0])).any())
