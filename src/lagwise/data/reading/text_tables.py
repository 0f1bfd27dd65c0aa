"""The tables in a text file, without its titles, footers and empty rows."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from lagwise.core.arrays import Ints
from lagwise.core.errors import DataError, OptionError
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.delimited import Delimited, Row
from lagwise.data.reading.headers import Header, find_dates, find_header, is_numeric
from lagwise.data.reading.numbers import (
    Spelling,
    are_numbers,
    distinct,
    evident_mark,
    matches,
    strings,
)
from lagwise.data.reading.shapes import names_that_fit
from lagwise.data.reading.table import Table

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
        head = [list(options.names), *text.head] if options.names else text.head
        if (found := find_dates(head, options.date_column, options.date_format)) is None:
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
        if self.width > 1:
            self._read_cells()

    def table(self, chosen: TextTable) -> Table:
        labels, owners, _ = chosen.header or self._no_header(chosen)
        others = [place for place in range(self.width) if place != self.date]
        heading = labels[self.date]
        labels, owners = [labels[p] for p in others], owners and [owners[p] for p in others]
        notes = []
        if chosen.skipped:
            first = " ".join(filter(None, chosen.skipped[0]))[:50]
            notes.append(f'Rows of text left out: {len(chosen.skipped)}, such as "{first}".')
        rows = np.concatenate(chosen.runs)
        last = max((p for p, label in zip(others, labels, strict=True) if label), default=0)
        notes += self._ragged(rows, 1 + max(self.date, last))
        whole = rows[-1] - rows[0] + 1 == len(rows)
        columns = [c[rows[0] : rows[-1] + 1] if whole else c.take(rows) for c in self._columns]
        dates = columns.pop(self.date)
        return Table(dates, labels, columns, owners, None, self.spelling, tuple(notes), heading)

    def _read_cells(self) -> None:
        self._table, self._odd = self.text.columns(self.width)
        self._columns = self._table.columns
        spellings, places = distinct(self._columns[self.date])
        spellings = pc.utf8_trim_whitespace(spellings)
        dated = matches(spellings, r"\d{4}-\d\d-\d\d")  # far quicker than the general pattern
        dated[~dated] = matches(spellings.filter(~dated), self._pattern)
        dated = dated[places]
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
        rows = chosen.runs[0][:500]
        columns = [pc.utf8_trim_whitespace(column.take(rows)) for column in self._columns[:20]]
        names = names_that_fit(columns, self.date, self.spelling, self.options)
        shown = " | ".join(self._rows(rows[:1])[0][:12])[:160]
        raise DataError(
            f'It has no header: line {rows[0] + 1}, "{shown}", is already data. Add one, or name '
            f"the columns in order with {setting('names', names or '...')}."
        )
