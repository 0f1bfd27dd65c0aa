"""Dated columns, whatever they came from and whatever they mean."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError, some
from lagwise.core.frames import as_pandas
from lagwise.data.limits import check_columns, check_memory, check_panel
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.headers import Header, by_field, find_dates
from lagwise.data.reading.numbers import Cells, Spelling, strings


@dataclass(frozen=True, eq=False)
class Table:
    """A column of dates beside the other columns.

    Attributes:
        dates: as times, or as text.
        columns: each one floats, or text in an Arrow array.
        owners: where `labels` are fields, such as Close, the asset that each column belongs to.
        block: the columns side by side, where they are all floats. Nobody else holds it.
    """

    dates: Cells | pd.DatetimeIndex
    labels: list[str]
    columns: Sequence[Floats | Cells]
    owners: list[str] | None = None
    block: Floats | None = None
    spelling: Spelling = field(default_factory=Spelling)
    notes: tuple[str, ...] = ()
    date_label: str = ""

    def sample(self, place: int, size: int = 200) -> Any:
        """Cells from the start of a column and from all over it."""
        column = self.columns[place]
        rows = np.union1d(np.arange(min(size, len(column))), np.linspace(0, len(column) - 1, size))
        return column.take(np.unique(rows.astype(int)))

    def without(self, places: Sequence[int]) -> Self:
        if not places:
            return self
        kept = sorted(set(range(len(self.labels))) - set(places))
        return replace(
            self,
            labels=[self.labels[place] for place in kept],
            columns=[self.columns[place] for place in kept],
            owners=self.owners and [self.owners[place] for place in kept],
            block=None,
        )


def frame_table(frame: "pd.DataFrame | pd.Series[Any]", options: DataOptions) -> Table:
    """A frame with its dates in its index, or in a column."""
    frame = as_pandas(frame)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("asset" if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"The data is a {type(frame).__name__}; it must be a pandas or Polars frame with a "
            "row per date and a column per asset."
        )
    if frame.empty:
        raise DataError(f"The data has {len(frame)} rows and {frame.shape[1]} columns. Give some.")
    check_columns(frame.shape[1])
    dates: Any = frame.index
    if options.date_column is not None or not isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
        frame, dates = _dates_apart(frame, options)
    heading = str(dates.name or "")
    if isinstance(dates, pd.PeriodIndex):
        dates = dates.to_timestamp(how="start" if dates.freqstr[-1] in "hns" else "end")
        dates = dates.normalize() if dates[0].microsecond else dates
    if dates.hasnans:
        row = int(dates.isna().argmax())
        raise DataError(f"Row {row + 1:,} has no date. Give it one or drop it.")
    if not isinstance(dates, pd.DatetimeIndex):
        dates = _text(dates)
    elif not dt.MINYEAR <= dates.min().year <= dates.max().year <= dt.MAXYEAR:
        years = f"{dates.min().year} to {dates.max().year}"
        raise DataError(f"The dates run from the year {years}. Check how they were parsed.")
    elif dates.is_unique and frame.columns.nlevels == 1 and len(frame) > 1:
        check_panel(*frame.shape)
    labels, owners, _ = _header(frame.columns)
    check_memory(16 * frame.size, f"Reading {frame.size:,} cells")
    numeric = [dtype.kind in "fiu" for dtype in frame.dtypes]
    spelling = Spelling(options.decimal)
    if all(numeric):
        block = np.array(frame.to_numpy(dtype=float, na_value=np.nan), order="C")
        return Table(dates, labels, list(block.T), owners, block, spelling, (), heading)
    columns = [
        column.to_numpy(dtype=float, na_value=np.nan) if is_number else _text(column)
        for (_, column), is_number in zip(frame.items(), numeric, strict=True)
    ]
    return Table(dates, labels, columns, owners, None, spelling, (), heading)


def _dates_apart(frame: pd.DataFrame, options: DataOptions) -> tuple[pd.DataFrame, "pd.Index[Any]"]:
    """Levels of the index count as columns. Unnamed numbers that are no dates only label rows."""
    index = frame.index
    numbered = index.name is None and index.dtype.kind in "iuf"
    if not numbered or index.min() >= 1700:
        names = [f"level {n}" if name is None else str(name) for n, name in enumerate(index.names)]
        frame = frame.rename_axis(index=names).reset_index(allow_duplicates=True)
    labels = [str(label) for label in frame.columns.get_level_values(0)]
    cells = frame.iloc[:10_000].dropna(how="all").head(50).to_numpy(dtype=object)
    rows = [labels, *([_cell(value) for value in row] for row in cells)]
    if (found := find_dates(rows, options.date_column, options.date_format)) is None:
        raise DataError(
            f"It has no dates, in its index or among its columns ({some(labels)}). Give it an "
            f"index of dates, or name their column with {setting('date_column')}."
        )
    first = int(numbered and index.min() >= 1700)
    others = [place for place in range(first, len(labels)) if place != found[0]]
    return frame.iloc[:, others], pd.Index(frame.iloc[:, found[0]])


def _header(columns: "pd.Index[Any]") -> Header:
    levels = [list(map(str, columns.get_level_values(n).tolist())) for n in range(columns.nlevels)]
    if len(levels) > 1 and (split := by_field(levels, None)):
        return split
    apart = [level for level in levels if len(set(level)) == len(level)]
    return Header(apart[-1] if apart else [" ".join(names) for names in zip(*levels, strict=True)])


def _text(values: Any) -> Cells:
    if isinstance(values.dtype, pd.StringDtype):
        return pa.array(values.array).cast(pa.string()).fill_null("")
    if values.dtype.kind in "iu":
        return pa.array(np.asarray(values)).cast(pa.string())
    if values.dtype == object and len(values) and isinstance(np.asarray(values)[0], dt.datetime):
        return strings([_cell(value) for value in values])  # equal instants may differ in zone
    places, different = pd.factorize(values, use_na_sentinel=False)
    return strings([_cell(value) for value in different]).take(places)


def _cell(value: Any) -> str:
    return "" if pd.isna(value) is True else str(value)
