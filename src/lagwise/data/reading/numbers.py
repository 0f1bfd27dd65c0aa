"""Cells of text become numbers. The decimal mark is decided once for a whole table."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.errors import DataError
from lagwise.data.options import setting

Cells = Any  # an Arrow array of strings, chunked or not

COMMA_NOTE = "The decimal mark is a comma."

_MISSING = (
    "[-\u2013\u2014]+|"
    r"(?i:|\.+|\?|n[./]?[ad]\.?|-?nan|nat|null|none|nil|missing|<na>|\\n|#n/?[av].*|#[a-z/0]+[!?])"
)
_CODES = r"\.?[A-EPST]"  # CRSP's reasons for having no return
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿¢]|USD|EUR|GBP|GBp|JPY|CHF|CAD|AUD|CNY|HKD|INR|zł|kr)"
_SPACE = "[ \u00a0\u202f\u2009]"
_DRESS = f"^{_SPACE}*{_CURRENCY}{_SPACE}*|{_SPACE}*(?:{_CURRENCY}|%)$"
_SIZES = {"K": "e3", "k": "e3", "M": "e6", "B": "e9", "T": "e12"}


def _pattern(mark: str) -> str:
    """A number with this decimal mark, and any other mark between whole thousands."""
    group = "[" + ("," if mark == "." else ".") + "'\u2019 \u00a0\u202f\u2009]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})"
    return rf"[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"


_NUMBER = {mark: _pattern(mark) for mark in ".,"}
_EITHER = f"(?:{_NUMBER['.']}|{_NUMBER[',']}|[-+]?(?i:inf|infinity))"


@dataclass(frozen=True)
class Spelling:
    """What is known of how a table writes its numbers.

    Attributes:
        decimal: the user's choice, for when the numbers leave it open.
        usual: the decimal mark of the table's first rows, if they tell.
        points_group: whether a point may well mark thousands, as beside semicolons.
        codes: whether a lone letter is a missing value.
    """

    decimal: str | None = None
    usual: str | None = None
    points_group: bool = False
    codes: bool = False


def strings(cells: Iterable[str]) -> Cells:
    return pa.array(cells, pa.string())


def matches(cells: Cells, pattern: str) -> Bools:
    """Which cells are, whole, of this form."""
    if len(cells) <= 200:  # Arrow compiles its pattern at every call
        fits = re.compile(pattern, re.ASCII).fullmatch
        return np.array([bool(fits(cell[:200])) for cell in cells.to_pylist()], bool)
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False))


def distinct(cells: Cells) -> tuple[Cells, Ints]:
    """The different cells in order of appearance, and which of them each cell is."""
    coded = pc.dictionary_encode(cells)
    coded = coded.combine_chunks() if isinstance(coded, pa.ChunkedArray) else coded
    return coded.dictionary, np.asarray(coded.indices)


def are_numbers(cells: Cells) -> Bools:
    """Which cells are numbers in some spelling."""
    return matches(_undressed(pc.utf8_trim_whitespace(cells)), _EITHER)


def are_missing(cells: Cells) -> Bools:
    return matches(pc.utf8_trim_whitespace(cells), _MISSING)


def evident_mark(cells: Cells) -> str | None:
    """The decimal mark that most of the telling cells use; None if no cell tells."""
    bare = _undressed(pc.utf8_trim_whitespace(cells))
    point, comma = (matches(bare, _NUMBER[mark]) for mark in ".,")
    if (point == comma).all():
        return None
    return "." if (point & ~comma).sum() >= (comma & ~point).sum() else ","


def bare_numbers(cells: Cells, spelling: Spelling) -> Floats | None:
    """The numbers, if every cell is empty or as a program would write it."""
    if spelling.usual == "." or not (spelling.usual or spelling.points_group or spelling.decimal):
        with suppress(pa.ArrowInvalid):
            return _cast(pc.if_else(pc.equal(cells, ""), None, cells), ".")
    return None


def to_numbers(cells: Cells, spelling: Spelling, where: Callable[[int], str]) -> tuple[Floats, str]:
    """The numbers, NaN where one is missing, and the decimal mark. `where` names a cell's place.

    A percent sign is dropped like a currency sign: the caller scales the column.
    """
    text = pc.utf8_trim_whitespace(cells)
    mark = _decimal_mark(text, spelling, where)
    text = pc.if_else(pc.equal(text, ""), None, text)
    with suppress(pa.ArrowInvalid):
        return _cast(text, mark), mark
    # Patterns are slow, and dressed numbers repeat: look at each spelling once.
    spellings, places = distinct(text.fill_null(""))
    missing = matches(spellings, f"{_MISSING}|{_CODES}" if spelling.codes else _MISSING)
    bare = _undressed(spellings)
    wrong = ~missing & ~matches(bare, f"{_NUMBER[mark]}|[-+]?(?i:inf|infinity)")
    if wrong.any():
        first = int(wrong[places].argmax())
        raise _not_a_number(text[first].as_py(), where(first), mark)
    digits = pc.replace_substring_regex(bare, f"[^-+0-9A-Za-z{mark}]", "")
    return _cast(pc.if_else(missing, None, digits), mark)[places], mark


def _cast(text: Cells, mark: str) -> Floats:
    if mark == ",":  # a point is then no decimal mark, and must not pass for one
        text = pc.replace_substring(pc.replace_substring(text, ".", "_"), ",", ".")
    return np.array(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))


def _undressed(text: Cells) -> Cells:
    """Without currency and percent signs; with plain minus signs, and exponents for K, M and B."""
    if matches(text, "[-0-9.,]*|[A-Za-z][A-Za-z _]*").all():
        return text
    text = pc.replace_substring(text, "\u2212", "-")
    text = pc.replace_substring_regex(text, r"^\((.*)\)$", r"-\1")
    text = pc.replace_substring_regex(text, f"^([-+]){_CURRENCY}", r"\1")
    text = pc.replace_substring_regex(text, _DRESS, "")
    for letter, exponent in _SIZES.items():
        if pc.any(pc.ends_with(text, letter)).as_py():
            text = pc.replace_substring_regex(text, f"([0-9]) ?{letter}$", rf"\1{exponent}")
    return text


def _decimal_mark(text: Cells, spelling: Spelling, where: Callable[[int], str]) -> str:
    if spelling.usual and spelling.decimal in (None, spelling.usual):
        return spelling.usual
    if mark := evident_mark(text[:200]) or evident_mark(pc.unique(text)) or spelling.decimal:
        return mark
    doubtful = matches(text, r".*[0-9],[0-9]{3}\D*")
    if spelling.points_group and not doubtful.any():
        # Where every number has its point, both readings give the same returns.
        doubtful = matches(text, r".*[0-9]\.[0-9]{3}\D*") & matches(text, "[1-9][0-9]*").any()
    if doubtful.any():
        first = int(doubtful.argmax())
        raise DataError(
            f'{where(first)} is "{text[first].as_py()}", and no number in the file tells whether '
            f"that mark is for decimals or for thousands. Set {setting('decimal', '.')} if the "
            f"decimal mark is a point, or {setting('decimal', ',')} if it is a comma."
        )
    return "."


def _not_a_number(cell: str, where: str, mark: str) -> DataError:
    shown = re.sub(r"(?s)(?<=^.{40}).+", "...", cell)
    if are_numbers(strings([cell]))[0]:
        return DataError(
            f'{where} is "{shown}", but the decimal mark of the other numbers is "{mark}". '
            "Write them all one way."
        )
    return DataError(f'{where} is "{shown}", which is not a number. Correct it or leave it empty.')
