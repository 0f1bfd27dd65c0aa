"""What a user holds now, from a small file."""

import os
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError, some
from lagwise.data.options import DataOptions
from lagwise.data.reading.delimited import Row
from lagwise.data.reading.files import naming
from lagwise.data.reading.formats import read_text
from lagwise.data.reading.numbers import Spelling, evident_mark, matches, strings, to_numbers
from lagwise.data.reading.vocabulary import key, named

# Where a file has several, shares are the best: they do not go stale as prices move.
_UNITS = {
    "shares": ("shares", "quantity", "qty", "units", "position", "pos", "netposition", "netqty"),
    "value": ("value", "values", "marketvalue", "notional"),
    "weight": ("weight", "weights", "weightpercent"),
}
_SIGNS = dict.fromkeys(("long", "l", "buy", "b", "bought", "bot", "1", "+", "+1"), 1)
_SIGNS |= dict.fromkeys(("short", "s", "sell", "sold", "sld", "sht", "ss", "-1", "-"), -1)
_SIGNS |= dict.fromkeys(("sellshort", "shortsell", "soldshort", "shortsale"), -1)
_SIDES = ("side", "direction", "longshort", "longorshort", "ls", "buysell", "bs", "positionside")


def unit_of(label: object) -> str | None:
    """The unit that a header names: "shares", "value", "weight" or none."""
    return next((unit for unit, words in _UNITS.items() if key(str(label)) in words), None)


def read_holdings(path: str | os.PathLike[str]) -> "pd.Series[float]":
    """Positions by asset. The Series' `name` is their unit: "weight", "value" or "shares".

    The file has a column of assets and one named for the unit. A short is negative, or is marked
    in a column of sides, or has a column of its own. Weights are fractions of equity, or
    percentages where the header or the cells have a percent sign.
    """
    with naming(path):
        text = read_text(Path(path), DataOptions())
        header, body, unit, columns = _table(text.rows())
        side = _side_column(header, body, columns)
        others = [place for place in range(len(header)) if place not in (*columns, side)]
        filled = [place for place in others if any(row[place] for row in body)]
        if not (places := named(header, "asset") or filled or others):
            raise DataError("It has no column of assets. Add one.")
        body = [row for row in body if key(row[places[0]]) != "total"]
        names = [_name(row[places[0]]) for row in body]
        if long := [row for row in body if any(row[len(header) :])]:
            raise DataError(
                f'The row of "{long[0][places[0]]}" has more cells than the header. '
                "Put quotes round numbers that hold the separator."
            )
        mark = _decimal_mark([row[at] for row in body for at in columns], unit, text.separator)
        amounts = np.zeros(len(body))
        for column, direction in columns.items():
            cells = [row[column] or "0" * (len(columns) > 1) for row in body]
            found = _amounts(cells, names, unit, header[column], mark)
            amounts += -np.abs(found) if direction < 0 else found
        signs = [0 if side is None else _sign(row[side]) for row in body]
        for name, amount, sign in zip(names, amounts, signs, strict=True):
            if sign is None or (sign > 0 and amount < 0):
                fault = "neither long nor short" if sign is None else f"long, at {amount:g}"
                raise DataError(f'The side of "{name}" is {fault}. Correct it.')
        rows = pd.MultiIndex.from_arrays([names, signs])  # an asset may be held on both sides
        if rows.has_duplicates:
            twice = rows[rows.duplicated()].unique(0)
            raise DataError(f"Assets appear twice: {some(twice)}. Give each one row.")
        amounts = np.where(np.array(signs) < 0, -np.abs(amounts), amounts)
        held = pd.Series(amounts, pd.Index(names, name="asset"), name=unit)
        return held.groupby("asset", sort=False).sum()


def _table(rows: list[Row]) -> tuple[Row, list[Row], str, dict[int, int]]:
    """The header, the rows below it, their unit, and its columns: 1 for longs and -1 for shorts."""
    for top, header in enumerate(rows):
        body = [row + [""] * len(header) for row in rows[top + 1 :]]
        found: dict[str | None, dict[int, int]] = {}
        for place, label in enumerate(header if len(header) > 1 else []):
            bare = re.sub("long|short", "", word := key(label))
            sign = 0 if bare == word else -1 if "short" in word else 1
            if word not in _SIDES and not _holds_sides([row[place] for row in body]):
                unit = unit_of(bare or "shares" * abs(sign))
                found.setdefault(unit, {}).setdefault(sign, place)
        for unit in filter(found.__contains__, _UNITS):
            places = found[unit]
            if {1, -1} <= set(places):
                return header, body, unit, {places[1]: 1, places[-1]: -1}
            if 0 in places and -1 in places:
                raise DataError(
                    f'"{header[places[0]]}" may or may not include "{header[places[-1]]}". '
                    "Keep one column, with shorts negative."
                )
            if 0 in places:
                return header, body, unit, {places[0]: 1}
    raise DataError(
        'No column is called "weight", "value" or "shares". Start the file with a header such as '
        "asset,shares."
    )


def _side_column(header: Row, body: list[Row], amounts: dict[int, int]) -> int | None:
    """Known by its name, or else by its words."""
    places = [p for p in range(len(header)) if p not in (*amounts, *named(header, "asset"))]
    called = [place for place in places if key(header[place]) in _SIDES]
    worded = [place for place in places if _holds_sides([row[place] for row in body])]
    if worded[:1] == places[:1] and not named(header, "asset"):  # S and L are also tickers
        worded = [place for place in worded if any(len(row[place]) > 1 for row in body)]
    return next(iter(called + worded), None)


def _holds_sides(cells: list[str]) -> bool:
    words = set(map(key, cells)) - {""}
    return bool(words & {"long", "short", "sellshort"}) or (
        bool(words) and words <= {"l", "s", "b", "buy", "sell"}
    )


def _sign(side: str) -> int | None:
    """0 where the amount's own sign stands, and None for a word that is no side."""
    word = re.sub(r"[\s_]|(?<=[a-z])-", "", side.casefold())
    return 0 if word in ("", "0", "flat", "net", "both") else _SIGNS.get(word)


def _amounts(cells: list[str], names: list[str], unit: str, label: str, mark: str) -> Floats:
    amounts, _ = to_numbers(
        strings(cells), Spelling(mark), lambda at: f'The {unit} of "{names[at]}"'
    )
    for name, cell, amount in zip(names, cells, amounts, strict=True):
        if not name or not np.isfinite(amount):
            raise DataError(
                f'The {unit} of "{name}" is "{cell}". Give each row an asset and a number.'
            )
    percent = np.array([unit == "weight" and "%" in label + cell for cell in cells], bool)
    return np.where(percent, amounts / 100, amounts)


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
