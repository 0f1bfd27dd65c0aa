"""Bytes become rows of cells."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.csv

from lagwise.core.errors import DataError
from lagwise.data.limits import check_columns, check_memory
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.files import Bytes
from lagwise.data.reading.numbers import strings

Row = list[str]

_SEPARATORS = "\t;|, "  # a later one may be inside the cells
_LONGEST_LINE = 1 << 23
_ONE_CELL = r'"(?:[^"]|"")*+"\s*'


class NoRowsError(DataError):
    """A file is empty, or has only a header: what a failed download leaves in a folder."""


@dataclass(frozen=True, eq=False)
class Delimited:
    """UTF-8 text with its separator, and its first rows, trimmed."""

    data: Bytes
    separator: str
    head: list[Row]

    @classmethod
    def of(cls, data: Bytes, options: DataOptions) -> Self:
        encoding = options.encoding or json.detect_encoding(data[:4].tobytes())
        if not codecs.lookup(encoding).name.startswith("utf-8"):  # UTF-8 is parsed where it lies
            data = _encoded(_decoded(data, encoding))
        if data[:3].tobytes() == codecs.BOM_UTF8:
            data = data[3:]
        lines = _first_lines(data)
        if not any(line.strip() for line in lines):
            raise NoRowsError("It is empty. Export it again.")
        if all(re.fullmatch(_ONE_CELL, line) for line in lines[:5]):  # saved so by a spreadsheet
            data = _encoded("\n".join(row[0] for row in _split(_decoded(data), ",") if row))
            lines = _first_lines(data)
        separator = options.separator or _sniffed(lines)
        if separator == " ":  # columns lined up with runs of spaces
            data = _encoded(re.sub(r"(?m)^ +| +(?= |\r?$)", "", _decoded(data)))
            lines = _first_lines(data)
        elif any(f'{separator} "' in line for line in lines):
            data = _encoded(_decoded(data).replace(f'{separator} "', f'{separator}"'))
        check_columns(max((line.count(separator) for line in lines), default=0))
        return cls(data, separator, _split("".join(lines), separator))

    @classmethod
    def of_rows(cls, rows: Iterable[Iterable[object]]) -> Self:
        csv.writer(text := io.StringIO()).writerows(rows)
        return cls.of(_encoded(text.getvalue()), DataOptions(separator=","))

    def rows(self) -> list[Row]:
        """Every row that is not empty. For small files."""
        return [row for row in _split(_decoded(self.data), self.separator) if any(row)]

    def table_rows(self) -> list[Row]:
        """The rows from the header on: titles above it have fewer cells than the table."""
        rows = self.rows()
        filled = [1 + sum(map(bool, row[1:])) for row in rows]  # the corner may be empty
        return rows[filled.index(max(filled)) :] if rows else []

    def columns(self, width: int) -> tuple[pa.Table, dict[int, Row]]:
        """Every row, cut or padded to `width` cells; and by place, those of another width."""
        blocks = np.array_split(self.data, 1 + len(self.data) // _LONGEST_LINE)
        cells = width * sum(int(np.count_nonzero(block == 10)) for block in blocks)
        check_memory(2 * len(self.data) + 24 * cells, f"Reading {cells:,} cells")
        if self.data.max() > 127:
            _decoded(self.data)
        skipped: dict[int, str] = {}

        def keep(row: Any) -> str:
            skipped[row.number - 1] = row.text
            return "skip"

        names = [str(place) for place in range(width)]
        block = min(max(_LONGEST_LINE, 10_000 * width), 1 << 28)  # a column's parts stay long
        table = pyarrow.csv.read_csv(
            pa.BufferReader(self.data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=block, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=keep,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
        odd = {at: (_split(text, self.separator) or [[]])[0] for at, text in skipped.items()}
        if odd:
            padded = zip(*((row + [""] * width)[:width] for row in odd.values()), strict=True)
            is_odd = np.zeros(len(table) + len(odd), bool)
            is_odd[list(odd)] = True
            order = np.where(is_odd, len(table) + is_odd.cumsum(), (~is_odd).cumsum()) - 1
            patch = pa.table([strings(column) for column in padded], names)
            table = pa.concat_tables([table, patch]).take(order)
        return table, odd


def _decoded(data: Bytes, encoding: str = "utf-8") -> str:
    try:
        return str(data.data, encoding)
    except UnicodeError:
        raise DataError(
            f"It is not {encoding} text. Save it as CSV UTF-8, .parquet or .xlsx. For market data "
            f"you can name its encoding instead: {setting('encoding', 'cp1252')} if it is Western "
            'European, "cp1251" if Cyrillic, "cp932" if Japanese, "gbk" if Chinese.'
            if encoding != "utf-8" or data[:1000].all()
            else "It is neither text nor named as a format that lagwise reads: .parquet, .feather, "
            ".dta, .json or .xlsx. Save it as one of those, or as CSV."
        ) from None


def _encoded(text: str) -> Bytes:
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


def _first_lines(data: Bytes) -> list[str]:
    """Enough lines to hold any titles, the header and some rows."""
    size = 1 << 16
    while len(lines := data[:size].tobytes().splitlines(keepends=True)) < 12 and size < len(data):
        if (size := 4 * size) > 4 * _LONGEST_LINE:
            break
    if size < len(data) and len(lines) > 1:
        lines.pop()
    text = _decoded(np.frombuffer(b"".join(lines[:120]), np.uint8))
    return io.StringIO(text, newline="").readlines()


def _sniffed(lines: list[str]) -> str:
    """The separator of a few lines from the middle, away from titles and footers."""
    rows = list(filter(re.compile(r"\d").search, lines)) or lines
    rows = list(filter(re.compile(r"[\t;|,]").search, rows)) or rows
    sample = [re.sub(r'"[^"]*"', "", line) for line in rows[len(rows) // 2 :][:3]]
    return next((mark for mark in _SEPARATORS if all(mark in line for line in sample)), ",")


def _split(text: str, separator: str) -> list[Row]:
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        return [list(map(str.strip, row)) for row in rows]
    except csv.Error as error:
        raise DataError(f"It is not a table ({error}). Look for an unclosed quote.") from None
