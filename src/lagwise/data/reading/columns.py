"""What a table's columns hold, and their numbers."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.arrays import Floats, Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError
from lagwise.data.options import Kind, setting
from lagwise.data.reading.numbers import (
    COMMA_NOTE,
    Cells,
    are_numbers,
    bare_numbers,
    distinct,
    matches,
    to_numbers,
)
from lagwise.data.reading.table import Table

_BATCH = 32  # columns at a time, so that turning them into rows stays in the cache


def is_text(column: Floats | Cells) -> bool:
    return not isinstance(column, np.ndarray)


def has_numbers(table: Table, place: int) -> bool:
    column = table.columns[place]
    if not is_text(column):
        return not np.isnan(column).all()
    if column[-1].as_py().strip().replace(".", "", 1).lstrip("-").isdecimal():
        return True
    return bool(are_numbers(column[:20]).any() or are_numbers(pc.unique(column)).any())


def is_whole(cells: Floats | Cells) -> bool:
    """Whether every cell is a whole number, as codes and row numbers are."""
    if is_text(cells):
        return bool(matches(cells, r"\s*\d{1,18}\s*").all())
    return bool((np.floor(cells) == cells).all())


def as_text(column: Floats | Cells) -> Cells:
    """Trimmed; numbers as a file would write them."""
    if is_text(column):
        return pc.utf8_trim_whitespace(column)
    return pc.cast(pa.array(column, from_pandas=True), pa.string()).fill_null("")


def distinct_names(column: Floats | Cells) -> tuple[list[str], Ints]:
    """The different names or codes in a column, and which of them each row has."""
    if is_text(column):
        spellings, places = distinct(column)
        found = [unicodedata.normalize("NFC", name.strip()) for name in spellings.to_pylist()]
    else:
        places, numbers = pd.factorize(column, use_na_sentinel=False)
        found = ["" if np.isnan(number) else f"{number:.17g}" for number in numbers]
    merged, names = pd.factorize(np.array(found, object))
    return list(names), merged[places]


@dataclass(eq=False)
class Reader:
    """Reads a table's columns as numbers, and notes the choices that this took."""

    table: Table
    times: pd.DatetimeIndex
    kind: Kind
    notes: list[str] = field(default_factory=list)

    def numbers(self, places: list[int], asset: Callable[[int, int], str]) -> Floats:
        """Shape (rows, places). `asset(row, column)` says whose cell that is."""
        table = self.table
        if table.block is not None:
            whole = places == list(range(table.block.shape[1]))
            return table.block if whole else table.block.take(places, axis=1)
        values = np.empty((len(self.times), len(places)))
        texts = [at for at, place in enumerate(places) if is_text(table.columns[place])]
        for at in set(range(len(places))) - set(texts):
            values[:, at] = table.columns[places[at]]
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            found = bare_numbers(self._cells([places[at] for at in batch]), table.spelling)
            if found is None:  # one decimal mark for all the columns
                cells = self._cells([places[at] for at in texts])
                values[:, texts] = self._dressed(cells, lambda row, at: asset(row, texts[at])).T
                break
            values[:, batch] = found.reshape(len(batch), -1).T
        return values

    def _cells(self, places: list[int]) -> Cells:
        columns = (self.table.columns[place] for place in places)
        return pa.chunked_array([part for c in columns for part in getattr(c, "chunks", [c])])

    def _dressed(self, cells: Cells, asset: Callable[[int, int], str]) -> Floats:
        rows = len(self.times)

        def where(place: int) -> str:
            column, row = divmod(place, rows)
            return f'"{asset(row, column)}" on {stamp(self.times[row])}'

        spelling = replace(self.table.spelling, codes=self.kind != "prices")
        values, mark = to_numbers(cells, spelling, where)
        if mark == "," and COMMA_NOTE not in self.notes:
            self.notes.append(COMMA_NOTE)
        percent = np.asarray(pc.ends_with(pc.ascii_rtrim(cells, " )"), "%")) & ~np.isnan(values)
        values = values.reshape(-1, rows)
        if not percent.any():
            return values
        if self.kind == "prices":
            first = int(percent.argmax())
            raise DataError(
                f'{where(first)} is "{cells[first].as_py()}", which is no price. If these are '
                f"returns, set {setting('kind', 'percent-returns')}."
            )
        signed = percent.reshape(-1, rows).any(axis=1, keepdims=True)
        if (bare := (signed & (np.abs(values) > 0)).ravel() & ~percent).any():
            first = int(bare.argmax())
            raise DataError(
                f'{where(first)} is "{cells[first].as_py()}", with no percent sign, and others in '
                "its column have one. Write them all one way."
            )
        return values if self.kind == "percent-returns" else np.where(signed, values / 100, values)
