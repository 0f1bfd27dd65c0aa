"""What a user holds now, from a small file."""

import os
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from lagwise.core.errors import DataError, some
from lagwise.data.options import DataOptions
from lagwise.data.reading.delimited import Row
from lagwise.data.reading.files import naming
from lagwise.data.reading.formats import read_text
from lagwise.data.reading.numbers import Spelling, evident_mark, matches, strings, to_numbers
from lagwise.data.reading.vocabulary import key, named

# Where a file has several, shares are the best: they do not go stale as prices move.
_UNITS = {
    "shares": ("shares", "quantity", "qty", "units"),
    "value": ("value", "values", "marketvalue", "notional"),
    "weight": ("weight", "weights", "weightpercent"),
}


def unit_of(label: object) -> str | None:
    """The unit that a header names: "shares", "value", "weight" or none."""
    return next((unit for unit, words in _UNITS.items() if key(str(label)) in words), None)


def read_holdings(path: str | os.PathLike[str]) -> "pd.Series[float]":
    """Positions by asset. The Series' `name` is their unit: "weight", "value" or "shares".

    The file has a column of assets and one named for the unit. Shorts are negative. Weights are
    fractions of equity, or percentages where the header or the cells have a percent sign.
    """
    with naming(path):
        text = read_text(Path(path), DataOptions())
        rows = text.rows()
        top, unit, column = _header(rows)
        header = rows[top]
        others = [place for place in range(len(header)) if place != column]
        body = [row + [""] * len(header) for row in rows[top + 1 :]]
        filled = [place for place in others if any(row[place] for row in body)]
        asset = (named(header, "asset") or filled or others)[0]
        body = [row for row in body if key(row[asset]) != "total"]
        names = [_name(row[asset]) for row in body]
        cells = [row[column] for row in body]
        if long := [row for row in body if any(row[len(header) :])]:
            raise DataError(
                f'The row of "{long[0][asset]}" has more cells than the header. '
                "Put quotes round numbers that hold the separator."
            )
        spelling = Spelling(_decimal_mark(cells, unit, text.separator))
        amounts, _ = to_numbers(strings(cells), spelling, lambda at: f'The {unit} of "{names[at]}"')
        for name, cell, amount in zip(names, cells, amounts, strict=True):
            if not name or not np.isfinite(amount):
                raise DataError(
                    f'The {unit} of "{name}" is "{cell}". Give each row an asset and a number.'
                )
        if unit == "weight":
            percent = np.array(["%" in header[column] + cell for cell in cells], bool)
            amounts = np.where(percent, amounts / 100, amounts)
        held = pd.Series(amounts, pd.Index(names, name="asset"), name=unit)
        if held.index.has_duplicates:
            twice = held.index[held.index.duplicated()].unique()
            raise DataError(f"Assets appear twice: {some(twice)}. Give each one row.")
        return held


def _header(rows: list[Row]) -> tuple[int, str, int]:
    """The place of the header, the unit that it names, and that unit's column."""
    for top, row in enumerate(rows):
        units = [unit_of(label) for label in row]
        for unit in _UNITS:
            if unit in units and len(row) > 1:
                return top, unit, units.index(unit)
    raise DataError(
        'No column is called "weight", "value" or "shares". Start the file with a header such as '
        "asset,shares."
    )


def _decimal_mark(cells: list[str], unit: str, separator: str) -> str:
    """A few amounts often do not tell, and a wrong guess is out by a factor of a thousand."""
    if mark := evident_mark(strings(cells)):
        return mark
    if separator == "," and unit != "weight":  # beside commas, a comma marks thousands
        return "."
    marks = "," if unit == "weight" else ".,"
    for place in np.flatnonzero(matches(strings(cells), rf".*[0-9][{marks}][0-9]{{3}}\D*")):
        raise DataError(
            f'"{cells[place]}" may have a decimal mark or a thousands mark, and no other amount '
            "tells which. Leave out a thousands mark, or add a fourth decimal."
        )
    return "."


def _name(cell: str) -> str:
    """Without the apostrophe that keeps a name such as =A1 from running in a spreadsheet."""
    guarded = cell.startswith(("'=", "'+", "'-", "'@"))
    return unicodedata.normalize("NFC", cell[1:] if guarded else cell)
