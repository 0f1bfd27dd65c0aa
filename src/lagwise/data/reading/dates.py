"""Cells of text become times. The form is decided once for a whole column."""

import datetime as dt
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import DataError
from lagwise.data.options import setting
from lagwise.data.reading.numbers import Cells, distinct, matches

# The starts of the months' names in English, German, French, Spanish, Italian, Portuguese, Dutch.
_MONTHS = (
    *("jan|jän|ene|gen", "feb|f[eé]v", "mar|mär|mrz|mrt|maa", "apr|avr|abr", "may|mai|mag|mei"),
    *("jun|juin|giu", "jul|juil|lug", "aug|ao[uû]|ago", "sep|set", "oct|okt|ott|out", "nov"),
    "dec|déc|dez|dic",
)
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-zéûç]{{0,7}}\\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NTH = r"\d\d?(?:st|nd|rd|th|\.)?"
_YYYYMM = r"(?:1[7-9]|2[01])\d\d(?:0[1-9]|1[0-2])"
_YYYYMMDD = rf"{_YYYYMM}[0-3]\d"
_DAY = "|".join(
    (
        r"\d{1,4}[-/.年년] ?\d\d?[-/.月월] ?\d{1,4}[.日일]?",
        rf"(?:{_NTH}[-/ ]?)?{_MONTH}[-/ ]?(?:{_NTH}[-/, ]+)?(?:\d{{4}}|\d\d)",
        rf"\d{{4}}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?",
        r"\d{4}[-/m]\d\d?|\d\d?[-/]\d{4}|\d{4}[- ]?q[1-4]|q[1-4][- ]\d{4}",
        _YYYYMMDD,
    )
)
CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]m)?|\d{6}"
_OFFSET = r"(?:utc|gmt)?[-+]\d\d(?::?\d\d)?|z|utc|gmt"
_ZONE = "[a-z]{1,3}t"  # such as EST or IST, which several places share: it gives no offset
_PARTS = (
    rf"{_WEEKDAY}(?P<day>{_DAY})(?:[t _,]+(?P<clock>{CLOCK}) ?(?:(?P<offset>{_OFFSET})|{_ZONE})?)?"
)

WRITTEN = f"(?i:{_PARTS})"
COMPACT = rf"(?:{_YYYYMM}|{_YYYYMMDD}|\d{{9,19}})(?:\.\d+)?"  # the long ones are epochs
COUNTED = r"(?:1[7-9]|2[01])\d\d(?:\.0)?|\d{5}(?:\.\d+)?"  # years, and a spreadsheet's days


class Stamps(NamedTuple):
    """Times as a local clock showed them, and as instants if they came with a zone."""

    local: pd.DatetimeIndex
    instants: pd.DatetimeIndex | None = None
    note: str = ""

    def take(self, rows: Any) -> "Stamps":
        instants = None if self.instants is None else self.instants[rows]
        return Stamps(self.local[rows], instants, self.note)


def to_stamps(dates: Cells | pd.DatetimeIndex, day_first: bool | None) -> Stamps:
    """The times that a column of dates, or of text, stands for."""
    if isinstance(dates, pd.DatetimeIndex):
        return Stamps(dates) if dates.tz is None else Stamps(dates.tz_localize(None), dates)
    text = pc.utf8_trim_whitespace(dates)
    if matches(text[:1], r"\d{4}-\d\d-\d\d[ T:.\d]*").all():
        try:
            return Stamps(_plausible(np.asarray(pc.cast(text, pa.timestamp("us"))), text))
        except pa.ArrowInvalid:
            pass  # the general way names the cell
    spellings, places = distinct(text)
    numeric = matches(spellings[:1], r"\d+(?:\.\d+)?").all()
    return (_from_numbers(spellings) if numeric else _from_words(spellings, day_first)).take(places)


def _from_numbers(text: Cells) -> Stamps:
    _require(matches(text, r"\d{1,19}(?:\.\d+)?"), text)
    whole = pc.replace_substring_regex(text, r"\.0+$", "")
    forms = (
        (r"\d{4}", "%Y", pd.offsets.YearEnd(0)),
        (r"\d{6}", "%Y%m", pd.offsets.MonthEnd(0)),
        (r"\d{8}", "%Y%m%d", pd.Timedelta(0)),
        (rf"{_YYYYMMDD}\d{{4}}", "%Y%m%d%H%M", pd.Timedelta(0)),
        (rf"{_YYYYMMDD}\d{{6}}", "%Y%m%d%H%M%S", pd.Timedelta(0)),
    )
    for pattern, form, to_end in forms:
        if (fits := matches(whole, pattern)).mean() > 0.5:
            _require(fits, text)
            times = pd.to_datetime(whole.to_pylist(), format=form, errors="coerce")
            return Stamps(_plausible(times.to_numpy(), text) + to_end)
    numbers = np.array(pc.cast(text, pa.float64()))
    if np.median(numbers) < 1e5:
        _require((numbers >= 367) & (numbers < 1e5), text)
        return _from_days(numbers, text)
    digits = 3 * np.clip((np.log10(np.median(numbers)) - 7.7) // 3, 0, 3)
    seconds = numbers / 10**digits
    if not (fine := (seconds > 5e7) & (seconds < 7e9)).all():
        raise DataError(
            f'"{text[int(fine.argmin())].as_py()[:40]}", among the dates, is not a date in the '
            "unit of the other Unix times. Write them all one way, or give each unit a file."
        )
    times = _plausible(np.rint(1000 * seconds).astype("int64").astype("datetime64[ms]"), text)
    return Stamps(times, times.tz_localize("UTC"), "Dates are Unix times, in UTC.")


def _from_days(days: Floats, text: Cells) -> Stamps:
    """Days count from a spreadsheet's origin, unless only another one keeps them off weekends."""
    elapsed = np.rint(days * 86_400).astype("timedelta64[s]")
    times = _plausible(np.datetime64("1899-12-30") + elapsed, text)
    if len(days) >= 20 and (times.day_of_week >= 5).any():
        for year, writers in (("1960", "Stata and SAS"), ("1970", "R")):
            other = pd.DatetimeIndex(np.datetime64(year, "us") + elapsed)
            if (
                other.max() < pd.Timestamp.today() + pd.Timedelta(days=2)
                and max(other.day_of_week) < 5
            ):
                return Stamps(other, None, f"Dates are days since {year}, as in {writers}.")
    return Stamps(times, None, "Dates are a spreadsheet's serial numbers.")


def _from_words(text: Cells, day_first: bool | None) -> Stamps:
    parts = pc.extract_regex(pc.utf8_lower(text), f"^{_PARTS}$")
    _require(np.asarray(parts.is_valid()), text)
    days, places = distinct(parts.field("day"))
    midnights, note = _days(days.to_pylist(), day_first)
    local = _plausible(midnights[places] + _each(parts.field("clock"), _clock), text)
    zoned = np.asarray(pc.not_equal(parts.field("offset"), ""))
    if not zoned.all():
        if zoned.any() and not local.is_normalized:
            raise DataError(
                f'The time "{text[int(zoned.argmin())].as_py()}" has no zone, and others have one. '
                "Write them all one way."
            )
        return Stamps(local, None, note)
    return Stamps(local, (local - _each(parts.field("offset"), _offset)).tz_localize("UTC"), note)


def _each(cells: Cells, microseconds: Callable[[str], int | None]) -> Any:
    spellings, places = distinct(cells)
    return np.array([microseconds(cell) for cell in spellings.to_pylist()], "m8[us]")[places]


def _clock(text: str) -> int | None:
    hour, minute, second, *_ = map(
        float, [*re.findall(r"\d\d?(?:\.\d+)?", text.replace(",", ".")), 0, 0, 0]
    )
    if text.endswith("m"):
        hour = hour % 12 + 12 * text.endswith("pm")
    if hour > 24 or max(minute, second) >= 60:
        return None
    return round(1e6 * (3600 * hour + 60 * minute + second))


def _offset(text: str) -> int:
    hours, minutes, *_ = map(int, [*re.findall(r"\d\d", text), 0, 0])
    return (-1 if "-" in text else 1) * (60 * hours + minutes) * 60_000_000


def _days(spellings: list[str], day_first: bool | None) -> tuple[Any, str]:
    """Days from their spellings, in the one order of year, month and day that fits them all."""
    fields = [_fields(spelling) for spelling in spellings]
    shapes = [shape for shape, _ in fields]
    shape = shapes[len(shapes) // 2]
    if odd := [text for text, other in zip(spellings, shapes, strict=True) if other != shape]:
        raise DataError(
            f'The date "{odd[0]}" is not written like "{spellings[len(shapes) // 2]}". '
            "Write them all one way."
        )
    numbers = np.array([values for _, values in fields])
    orders = _ORDERS.get(shape) or (shape.replace("n", "d" if "m" in shape else "m"),)
    readings = {order: _calendar(numbers, order) for order in orders}
    faults = {order: int(np.isnat(days).sum()) for order, days in readings.items()}
    fitting = [order for order in orders if not faults[order]]
    if not fitting:
        nearest = readings[min(orders, key=faults.__getitem__)]
        raise _not_a_date(spellings[int(np.isnat(nearest).argmax())])
    if len(fitting) > 1 and fitting[-1] == "ymd":  # 24-01-31: a wrong order scatters the days
        spans = {order: np.ptp(readings[order]) for order in fitting}
        tightest = min(spans[order] for order in fitting[:-1])
        fitting = ["ymd"] if 2 * spans["ymd"] < tightest else fitting[:-1]
    if len(fitting) > 1 and day_first is None:
        differs = readings["dmy"] != readings["mdy"]
        if differs.any():
            raise DataError(
                f'Dates such as "{spellings[int(differs.argmax())]}" may have the day or the month '
                f"first, and none of them tells. Set {setting('day_first', True)} or "
                f"{setting('day_first', False)}."
            )
    order = fitting[-1 if day_first is False else 0]
    first = {"d": "day", "m": "month", "y": "year"}[order[0]]
    return readings[order], f"Dates have the {first} first." if shape[:2] == "nn" else ""


# A shape has "y" for four digits, "m" for a month's name, and "n" for any other number.
_ORDERS = {
    "nny": ("dmy", "mdy"),
    "nnn": ("dmy", "mdy", "ymd"),
    "ynn": ("ymd",),
    "nmn": ("dmy", "ymd"),
    "mnn": ("mdy",),
    "mn": ("my",),
}


def _fields(day: str) -> tuple[str, list[int]]:
    if day.isdigit():
        return "ynn", [int(day[:4]), int(day[4:6]), int(day[6:])]
    shape, values = "", []
    for token in re.findall(rf"q[1-4]|{_MONTH}|\d+", day):
        if token.isdigit():
            shape += "y" if len(token) > 2 else "n"
            values.append(int(token))
        else:
            named = (n for n, starts in enumerate(_MONTHS, 1) if re.match(starts, token))
            shape += "m"
            values.append(3 * int(token[1]) if token[0] == "q" else next(named))
    return shape, values


def _calendar(numbers: Ints, order: str) -> Any:
    """The days that rows of numbers make in this order; NaT where there is no such day."""
    if sorted(order) not in (["d", "m", "y"], ["m", "y"]):
        return np.full(len(numbers), "NaT", "M8[us]")
    year, month = numbers[:, order.index("y")], numbers[:, order.index("m")]
    latest = dt.date.today().year + 5  # two digits name the latest year that data could have
    year = np.where(year < 100, latest - (latest - year) % 100, year)
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    if "d" in order:
        days = months.astype("M8[D]") + (numbers[:, order.index("d")] - 1).astype("m8[D]")
    else:
        days = (months + np.timedelta64(1, "M")).astype("M8[D]") - np.timedelta64(1, "D")
    exists = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    return np.where(exists, days, np.datetime64("NaT", "D")).astype("M8[us]")


def _plausible(times: Any, text: Cells) -> pd.DatetimeIndex:
    times = times.astype("M8[us]")
    _require((times >= np.datetime64("1700")) & (times < np.datetime64("2200")), text)
    return pd.DatetimeIndex(times)


def _require(fine: Any, text: Cells) -> None:
    if not fine.all():
        raise _not_a_date(text[int(fine.argmin())].as_py())


def _not_a_date(cell: str) -> DataError:
    return DataError(f'"{cell[:40]}", among the dates, is not a date. Correct it or drop its row.')
