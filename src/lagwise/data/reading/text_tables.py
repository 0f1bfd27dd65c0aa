"""The tables in a text file, without its titles, footers and empty rows."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from lagwise.core.arrays import Ints
from lagwise.core.errors import DataError, OptionError
from lagwise.data.limits import MAX_BARS, check_panel
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.delimited import Delimited, Row
from lagwise.data.reading.headers import (
    FEW_COLUMNS,
    Header,
    by_suffix,
    find_dates,
    find_header,
    is_numeric,
)
from lagwise.data.reading.numbers import (
    COMMA_NOTE,
    Cells,
    Spelling,
    are_missing,
    are_numbers,
    distinct,
    evident_mark,
    matches,
    strings,
)
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import named

_KERNEL_BYTES = 1 << 17  # a smaller file does not repay loading the kernel
_MOST_UNDATED = 50_000


@dataclass(eq=False)
class TextTable:
    """One table of a file: where it lies, and what to call it."""

    title: str
    header: Header | None
    runs: list[Ints] = field(default_factory=list)
    skipped: list[Row] = field(default_factory=list)


class Sheet:
    """A file of delimited text, with the dated tables that it holds."""

    def __init__(self, text: Delimited, options: DataOptions) -> None:
        self.text, self.options = text, options
        self.tables: list[TextTable] = []
        self._plain: tuple[Cells, Any] | None = None
        head = [list(options.names), *text.head] if options.names else text.head
        if (found := find_dates(head, options.date_column)) is None:
            return
        self.date, self._pattern = found
        dated = matches(strings(map(self._date_cell, text.head)), self._pattern)
        rows = [row for row, has_date in zip(text.head, dated, strict=True) if has_date]
        first = int(dated.argmax())
        self.width = max(map(len, [*rows, *text.head[max(first - 1, 0) : first]]), default=0)
        self._trailing = not any(row[-1] for row in rows)
        cells = [c for row in rows[:20] for c in row[: self.date] + row[self.date + 1 :] if c]
        mark = evident_mark(strings(cells[:100]))
        self.spelling = Spelling(options.decimal, mark, text.separator == ";")
        if self.width > 1 and not (len(text.data) > _KERNEL_BYTES and self._read_plain(first)):
            self._read_cells()

    def table(self, chosen: TextTable) -> Table:
        labels, owners, _ = chosen.header or self._no_header(chosen)
        others = [place for place in range(self.width) if place != self.date]
        labels, owners = [labels[p] for p in others], owners and [owners[p] for p in others]
        notes = []
        if chosen.skipped:
            first = " ".join(filter(None, chosen.skipped[0]))[:50]
            notes.append(f'Rows of text left out: {len(chosen.skipped)}, such as "{first}".')
        if self._plain:
            dates, block = self._plain
            notes += [COMMA_NOTE] * (self.spelling.usual == ",")
            columns = list(block.T)
        else:
            rows = np.concatenate(chosen.runs)
            last = max((p for p, label in zip(others, labels, strict=True) if label), default=0)
            notes += self._ragged(rows, 1 + max(self.date, last))
            whole = rows[-1] - rows[0] + 1 == len(rows)
            columns = [c[rows[0] : rows[-1] + 1] if whole else c.take(rows) for c in self._columns]
            dates, block = columns.pop(self.date), None
        return Table(dates, labels, columns, owners, block, self.spelling, tuple(notes))

    def _read_plain(self, first: int) -> bool:
        """Read a wide table of bare numbers in one pass, if that is all the file holds."""
        above = [row for row in self.text.head[:first] if any(row)]
        header = self._header(above, first=True)
        if header is None or any(is_numeric(row, self.date) for row in above[header.top + 1 :]):
            return False
        if self.width <= FEW_COLUMNS and named(header.labels, "asset", "time"):
            return False  # these columns are text, even where they look like numbers
        days = [self._date_cell(row) for row in self.text.head[first:]]
        cells = strings(self.text.head[first][1:FEW_COLUMNS])
        if len(set(days)) == len(days) and (are_numbers(cells) | are_missing(cells)).all():
            # A row is then a bar, so a file past the limits need not be parsed.
            fields = header.owners or by_suffix(header.labels[1:])
            bars = self.text.line_count() - first if len(self.text.data) > 10 * MAX_BARS else 0
            check_panel(bars, 1 if fields else sum(map(bool, header.labels[1:])))
        open_mark = self.spelling.points_group or self.options.decimal == ","
        mark = self.spelling.usual or (None if open_mark else ".")
        if self.date or not mark or not (plain := self.text.plain(first, self.width, mark)):
            return False
        forms = (r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?", self._pattern)  # the quick one first
        if plain[0][0].as_py() != days[0] or not any(matches(plain[0], f).all() for f in forms):
            return False
        self._plain = plain
        self.tables = [self._start(above, header)]
        return True

    def _read_cells(self) -> None:
        self._table, self._odd = self.text.columns(self.width)
        self._columns = self._table.columns
        spellings, places = distinct(self._columns[self.date])
        dated = matches(pc.utf8_trim_whitespace(spellings), self._pattern)[places]
        undated = np.flatnonzero(~dated)
        cells = pc.binary_join_element_wise(*self._table.take(undated).columns, "")
        filled = ~matches(cells, r"\s*")
        words, rows = undated[filled], np.flatnonzero(dated)
        if len(words) > _MOST_UNDATED:
            raise self._not_a_date(int(words[len(words) // 2]))
        gap: list[int] = []
        after = 0
        for run in np.split(rows, np.flatnonzero(np.diff(np.searchsorted(words, rows))) + 1):
            if not len(run):
                continue
            before = int(np.searchsorted(words, run[0]))
            gap, after = gap + words[after:before].tolist(), before
            if len(run) > 3 or self.tables or self._has_numbers(run):  # else a dated title
                self._add(run, gap)
                gap = []
        if self.tables:
            for place, row in zip(words[after:], self._rows(words[after:]), strict=True):
                if re.match(r"\d", row[self.date]) and is_numeric(row, self.date):
                    raise self._not_a_date(place)
                self.tables[-1].skipped.append(row)

    def _add(self, run: Ints, gap: list[int]) -> None:
        """Start a table with these rows of data, or continue the last one."""
        above = self._rows(gap)
        header = self._header(above, first=not self.tables)
        last = self.tables[-1] if self.tables else None
        if last and header and is_numeric(above[header.top], self.date):
            header = header if last.header and header.labels == last.header.labels else None
        for at in range(header.top + 1 if header else 0, len(above)):
            owners = header and header.owners
            if is_numeric(above[at], self.date) and not (owners and owners[-1] in above[at]):
                hint = f" If it is the header, give the names with {setting('names')}."
                raise self._not_a_date(gap[at], "" if last else hint)
        repeated = last and last.header and header == last.header._replace(top=0)
        if last and header is None:
            last.skipped += above
        elif not repeated:  # files pasted end to end repeat their header, with no title
            self.tables.append(self._start(above, header))
        self.tables[-1].runs.append(run)

    def _header(self, above: list[Row], first: bool) -> Header | None:
        if self.options.names is None:
            return find_header(above, self.date, self.width, self._trailing)
        if len(self.options.names) > self.width:
            raise OptionError(
                f"data.names has {len(self.options.names)} names, and the rows have {self.width} "
                "cells. Give one name per column."
            )
        unnamed = [""] * (self.width - len(self.options.names))
        return Header([*self.options.names, *unnamed], None, len(above)) if first else None

    def _start(self, above: list[Row], header: Header | None) -> TextTable:
        titles = above[: header.top] if header else above
        return TextTable(" ".join(filter(None, titles[-1])) if titles else "", header, [], titles)

    def _rows(self, places: Any) -> list[Row]:
        if not len(places):
            return []
        cells = self._table.take(np.array(places, int)).to_pydict().values()
        rows = [[cell.strip() for cell in row] for row in zip(*cells, strict=True)]
        short = [self._odd.get(place, row) for place, row in zip(places, rows, strict=True)]
        return [a if self.date < len(a) else b for a, b in zip(short, rows, strict=True)]

    def _has_numbers(self, run: Ints) -> bool:
        others = self._columns[: self.date] + self._columns[self.date + 1 :]
        return any(are_numbers(column.take(run)).any() for column in others)

    def _ragged(self, rows: Ints, named_width: int) -> list[str]:
        """A row with too many or too few cells may have any of them in the wrong column."""
        odd = np.intersect1d(rows, list(self._odd)).astype(int).tolist() if self._odd else []
        long = [place for place in odd if any(self._odd[place][self.width :])]
        if self.options.names is None:
            for column in self._columns[named_width:]:
                long += rows[~matches(column.take(rows), r"\s*")][:1].tolist()
        short = [place for place in odd if len(self._odd[place]) < named_width]
        if long or 0 < len(short) < 3:  # many short rows: the writer drops empty cells at the end
            place = min(long or short)
            raise DataError(
                f"Line {place + 1:,} has {'more' if long else 'fewer'} cells than the header's "
                f"{named_width}. Mend it, and put quotes round cells that hold the separator."
            )
        return [f"{len(short):,} rows end early; their last cells count as missing."] * bool(short)

    def _date_cell(self, row: Row) -> str:
        return row[self.date] if self.date < len(row) else ""

    def _not_a_date(self, place: int, hint: str = "") -> DataError:
        cell = self._columns[self.date][int(place)].as_py()[:40]
        return DataError(
            f'Line {place + 1:,} has "{cell}" where its date should be. Correct it or drop the row.'
            + hint
        )

    def _no_header(self, chosen: TextTable) -> Header:
        example = ",".join(["date", *"ABC"][: self.width])
        example = "date,open,high,low,close,volume" if self.width > 5 else example
        raise DataError(
            f"It has no header: line {chosen.runs[0][0] + 1} is already data. Add one, or name the "
            f"columns in order, as in {setting('names', example)}."
        )
