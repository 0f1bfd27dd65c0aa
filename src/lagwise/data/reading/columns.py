"""What a table's columns hold, and their numbers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.arrays import Floats
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError
from lagwise.data.options import Kind, setting
from lagwise.data.reading.fields import CRSP_PRICES
from lagwise.data.reading.numbers import COMMA_NOTE, Cells, are_numbers, matches, to_numbers
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import key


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


def ends_in_percent(column: Floats | Cells) -> bool:
    return is_text(column) and column[len(column) // 2].as_py().rstrip().endswith("%")


def counts_rows(column: Floats | Cells) -> bool:
    first: Any = column[:50]
    if len(first) < 2 or not is_whole(first):
        return False
    steps = np.diff(np.array(first.to_pylist() if is_text(first) else first, float))
    return bool((np.abs(steps) == 1).mean() > 0.5)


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
            whole = len(places) == table.block.shape[1] and places == sorted(places)
            values = table.block if whole else table.block.take(places, axis=1)
        else:
            values = np.empty((len(self.times), len(places)))
            texts = [at for at, place in enumerate(places) if is_text(table.columns[place])]
            for at in set(range(len(places))) - set(texts):
                values[:, at] = table.columns[places[at]]
            if texts:
                columns = [table.columns[places[at]] for at in texts]
                values[:, texts] = self._parsed(columns, lambda row, at: asset(row, texts[at])).T
        if len(places) == 1 and key(table.labels[places[0]]) in CRSP_PRICES and (values < 0).any():
            self.notes.append("Negative prices are read as the middle of the bid and the ask.")
            values = np.abs(values)
        return values

    def _parsed(self, columns: list[Cells], asset: Callable[[int, int], str]) -> Floats:
        rows = len(self.times)

        def where(place: int) -> str:
            column, row = divmod(place, rows)
            return f'"{asset(row, column)}" on {stamp(self.times[row])}'

        cells = pa.chunked_array([part for c in columns for part in getattr(c, "chunks", [c])])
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
