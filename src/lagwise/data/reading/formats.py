"""A file of any format becomes a table."""

import fnmatch
import io
import json
import re
import struct
import zipfile
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from lagwise.core.errors import DataError, LagwiseError, OptionError, some
from lagwise.data.limits import check_columns, check_file, check_memory, check_panel
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.dates import COMPACT, WRITTEN
from lagwise.data.reading.delimited import Delimited, NoRowsError
from lagwise.data.reading.files import EXCEL, FEATHER, JSON, PARQUET, STATA, load, stem, suffix
from lagwise.data.reading.headers import FEW_COLUMNS, block_starts, is_date_label, no_dates
from lagwise.data.reading.numbers import matches, strings
from lagwise.data.reading.table import Table, frame_table
from lagwise.data.reading.text_tables import Sheet, TextTable

_Part = tuple[str, Sheet, TextTable]  # with the name for a lone asset
# A formula whose result is empty text has t="str".
_BARE_FORMULA = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_tables(path: Path, options: DataOptions) -> list[tuple[str, Table]]:
    """The file's one table, or the one that `options.table` names, with a name for a lone asset.

    Blocks of columns that each have their own dates come as a table each.
    """
    if (frame := read_frame(path)) is not None:
        return [(stem(path), frame_table(frame, options))]
    texts = _texts(path, options)
    found: list[tuple[str, list[_Part]]] = []
    for name, text in texts.items():
        if blocks := _blocks(text, stem(path), options):
            found.append((name, blocks))
            continue
        sheet = Sheet(text, options)
        for table in sheet.tables:
            title = name if len(sheet.tables) == 1 and name else f"{name} {table.title}".strip()
            found.append((title, [(stem(path), sheet, table)]))
    if not found:
        rows = [row for text in texts.values() for row in text.head if any(row)]
        if not rows or (len(rows) <= 3 and is_date_label(rows[-1][0])):
            raise NoRowsError("It has no rows of data. Export it again.")
        raise no_dates(rows[0])
    number = _chosen([title for title, _ in found], options.table)
    title, parts = found[number]
    notes = (f'Table {number + 1} of {len(found)}: "{title}".',) * (len(found) > 1)
    notes += ("Each block of columns has its own dates.",) * (len(parts) > 1)
    tables = [(name, sheet.table(chosen)) for name, sheet, chosen in parts]
    return [(name, replace(table, notes=notes + table.notes)) for name, table in tables]


def _blocks(text: Delimited, name: str, options: DataOptions) -> list[_Part]:
    """Each block of columns as a sheet of its own, called by the title above it."""
    if not (starts := block_starts(text.head)):
        return []
    rows, parts = text.rows(), []
    for number, (start, stop) in enumerate(pairwise([*starts, len(max(rows, key=len))]), 1):
        block = Delimited.of_rows(row[start:stop] for row in rows)
        sheet = Sheet(block, options)
        if sheet.tables and sheet.tables[0].header is None:
            sheet = Sheet(block, replace(options, names=("date", "value")))
        if len(sheet.tables) != 1:
            raise DataError(
                f"The block that starts in column {start + 1} is not one table of dates and "
                "numbers. Mend it or drop it."
            )
        parts.append((sheet.tables[0].title or f"{name} {number}", sheet, sheet.tables[0]))
    return parts


def read_text(path: Path, options: DataOptions) -> Delimited:
    """A small file, or the first sheet of a workbook, as text."""
    if (frame := read_frame(path)) is not None:
        return _as_text(frame, options)
    for sheet in _texts(path, options).values():
        return sheet
    raise NoRowsError("It is empty. Export it again.")


def _chosen(titles: list[str], wanted: int | str | None) -> int:
    listed = some((f'{n}: "{title}"' for n, title in enumerate(titles, 1)), most=20)
    if wanted is None:
        if len(titles) == 1:
            return 0
        raise DataError(
            f"It holds {len(titles)} tables: {listed}. Choose one, as in {setting('table', 1)}."
        )
    folded, text = [title.casefold() for title in titles], str(wanted).casefold()
    if text in (numbers := [str(number) for number in range(1, len(titles) + 1)]):
        return numbers.index(text)
    if text in folded:
        return folded.index(text)
    if not text.isdigit() and len(near := [t for t in folded if text in t]) == 1:
        return folded.index(near[0])
    raise OptionError(f'data.table is "{wanted}"; it must name one of these: {listed}.')


def _texts(path: Path, options: DataOptions) -> dict[str, Delimited]:
    """The text of a file, or of each sheet of a workbook."""
    if suffix(path) in JSON:
        return {"": _as_text(_json(load(path).tobytes()), options)}
    if path.suffix.lower() not in EXCEL:
        return {"": Delimited.of(load(path), options)}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_file(sum(member.file_size for member in archive.infolist()))
            for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
                if found := _BARE_FORMULA.search(archive.read(name)):
                    raise DataError(
                        f"Cell {found[1].decode()} of {Path(name).stem} is a formula with no "
                        "stored value. Open the workbook in a spreadsheet, and save it."
                    )
    try:
        book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False)
    except ImportError:
        raise DataError("Old workbooks need xlrd: pip install xlrd, or save it as .xlsx.") from None
    except (OSError, MemoryError):
        raise
    except Exception as error:  # each of the layers under pandas has errors of its own
        raise DataError(f"It is not a workbook ({error}). Save it again as .xlsx.") from None
    return {
        str(name): Delimited.of_rows(frame.fillna("").to_numpy().tolist())
        for name, frame in book.items()
        if not frame.empty
    }


def _as_text(frame: pd.DataFrame, options: DataOptions) -> Delimited:
    index, header = (not isinstance(axis, pd.RangeIndex) for axis in frame.axes)
    text = frame.to_csv(index=index and frame.index.dtype.kind != "i", header=header)
    return Delimited.of(
        np.frombuffer(text.encode(errors="replace"), np.uint8),
        replace(options, separator=",", encoding=None),
    )


def _json(data: bytes) -> pd.DataFrame:
    """Records, a record on each line, rows as lists, or columns; each as pandas writes them."""
    try:
        lines = re.match(rb"\s*\{.*\}\s*\n\s*\{", data)
        content = list(map(json.loads, data.strip().splitlines())) if lines else json.loads(data)
        if isinstance(content, dict) and "data" in content:
            return pd.DataFrame(content["data"], content.get("index"), content.get("columns"))
        frame = pd.DataFrame(content)
    except (ValueError, TypeError, RecursionError) as error:
        raise DataError(
            f"It is not a table in JSON ({str(error)[:100]}). Give a list of records."
        ) from None
    by_date = matches(strings(map(str, frame.columns)), f"{WRITTEN}|{COMPACT}").all()
    return frame.T if by_date else frame


def read_frame(path: Path) -> pd.DataFrame | None:
    """The content of a file whose columns have types: Parquet, Feather or Stata."""
    if suffix(path) not in (*PARQUET, *FEATHER, *STATA):
        return None
    try:
        if path.suffix.lower() in PARQUET:
            return read_parquet(path)
        stream = io.BytesIO(load(path).data)
        if suffix(path) in STATA:
            return pd.read_stata(stream)
        return pd.read_feather(stream) if suffix(path) in FEATHER else pd.read_parquet(stream)
    except LagwiseError:
        raise
    except (KeyError, TypeError, ValueError, struct.error) as error:
        raise DataError(f"It is damaged ({str(error)[:100]}). Save it again.") from None


def read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet

    check_file(path.stat().st_size)
    with path.open("rb") as stream:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
        rows, columns = file.metadata.num_rows, file.metadata.num_columns
        check_columns(columns)
        kinds = Counter(column.physical_type for column in file.schema)
        if kinds["DOUBLE"] + kinds["FLOAT"] == columns - 1:  # a row is then a bar
            check_panel(rows, columns - 1)
        check_memory(32 * rows * columns, f"Reading {rows:,} rows of {columns:,} columns")
        long = columns <= FEW_COLUMNS  # then spare the copy that joins the columns in a block
        frame: pd.DataFrame = file.read(use_threads=not long).to_pandas(
            date_as_object=False, self_destruct=True, split_blocks=long
        )
    pyarrow.default_memory_pool().release_unused()
    return frame
