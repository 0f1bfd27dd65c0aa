"""Cells of text become times. The form is decided once for a whole column."""

import datetime as dt
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import DataError, OptionError
from lagwise.data.options import setting
from lagwise.data.reading.numbers import Cells, distinct, matches
from lagwise.data.reading.zones import ZONE, in_zone

# The starts of the months' names in English, German, French, Spanish, Italian, Portuguese, Dutch.
_MONTHS = (
    *("jan|jän|ene|gen", "feb|f[eé]v", "mar|mär|mrz|mrt|maa", "apr|avr|abr", "may|mai|mag|mei"),
    *("jun|juin|giu", "jul|juil|lug", "aug|ao[uû]|ago", "sep|set", "oct|okt|ott|out", "nov"),
    "dec|déc|dez|dic",
)
_MONTH = f"(?:{'|'.join(_MONTHS)})[a-zéûç]{{0,7}}\\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NTH = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:1[7-9]|2[01])\d\d"
_YYYYMM = rf"{_YEAR}(?:0[1-9]|1[0-2])"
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
ANY_DAY = r"\d{4}-\d\d-\d\d |0 days "  # what a workbook puts before a bare time of day
_TIME = rf"(?:[-t _,]+(?P<clock>{CLOCK}) ?(?P<zone>{ZONE})?)?"
_PARTS = rf"{_WEEKDAY}(?P<day>{_DAY}){_TIME}"
_ORIGINS = {"excel": "1899-12-30", "stata": "1960-01-01", "sas": "1960-01-01", "r": "1970-01-01"}
_FORMATS = ("%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y")

WRITTEN = f"(?i:{_PARTS})"
COMPACT = rf"(?:{_YYYYMM}|{_YYYYMMDD}|\d{{9,19}})(?:\.\d+)?"  # the long ones are epochs
COUNTED = rf"{_YEAR}(?:\.0)?|\d{{5}}(?:\.\d+)?"  # years, and counts of days
DIGITS = r"\d{4,8}(?:\.\d+)?"  # in need of a format, unless they are one of the above


class Stamps(NamedTuple):
    """Times as a local clock showed them, and as instants if they came with a zone."""

    local: pd.DatetimeIndex
    instants: pd.DatetimeIndex | None = None
    note: str = ""

    def take(self, rows: Any) -> "Stamps":
        instants = None if self.instants is None else self.instants[rows]
        return Stamps(self.local[rows], instants, self.note)


def to_stamps(
    dates: Cells | pd.DatetimeIndex,
    day_first: bool | None,
    form: str | None = None,
    timezone: str | None = None,
) -> Stamps:
    """The times that a column of dates, or of text, stands for. `form` is `data.date_format`.

    Text gives microseconds, or nanoseconds where it has them.
    """
    if isinstance(dates, pd.DatetimeIndex):
        return Stamps(dates) if dates.tz is None else Stamps(dates.tz_localize(None), dates)
    text = pc.utf8_trim_whitespace(dates)
    if form is None and matches(text[:1], r"\d{4}-\d\d-\d\d[ T:.\d]*").all():
        try:
            return Stamps(_plausible(np.asarray(pc.cast(text, pa.timestamp("ns"))), text))
        except pa.ArrowInvalid:
            pass  # the general way names the cell
    spellings, places = distinct(text)
    if form is not None and (form.lower() in _ORIGINS or re.search("%[HIT]", form)):
        return _in_format(spellings, form).take(places)
    if form is None and matches(spellings[:1], r"\d+(?:\.\d+)?").all():
        return _from_numbers(spellings).take(places)
    return _from_words(spellings, day_first, form, timezone).take(places)


def pattern_of(form: str) -> str:
    """Roughly what dates in a format look like: enough to tell their rows from titles."""
    if form.lower() in _ORIGINS:
        return r"-?\d+(?:\.\d+)?"
    codes = re.sub(r"%[aAbBpzZ]", r"\\S+", re.escape(form))
    return "(?i:" + re.sub(r"%.", r"\\d+", codes) + r")(?:\.0)?"


def at_clocks(days: Stamps, clocks: Cells) -> Stamps:
    """Days with their times of day: 09:30, 930, 093000, or a spreadsheet's fraction of a day."""
    text, places = distinct(clocks)
    text = pc.replace_substring_regex(pc.utf8_lower(text), f"^(?:{ANY_DAY})", "")
    if matches(text, r"0(?:\.\d+)?").all():
        elapsed = np.rint(86_400 * np.array(pc.cast(text, pa.float64()))).astype("m8[s]")
    else:
        elapsed = _clocks(pc.utf8_lpad(text, 4 if matches(text, r"\d{1,4}").all() else 6, "0"))
    return Stamps(_plausible(days.local.to_numpy() + elapsed[places], clocks), None, days.note)


def _in_format(text: Cells, form: str) -> Stamps:
    _require(matches(text, pattern_of(form)), text, form)
    if form.lower() in _ORIGINS:
        return Stamps(_plausible(_counted(np.array(pc.cast(text, pa.float64())), form), text))
    try:
        local = _parsed(text, re.sub(" ?%[zZ]", "", form), exact=not re.search("%[zZ]", form))
        instants = _parsed(text, form, utc=True) if re.search("%[zZ]", form) else None
    except (ValueError, re.error) as error:
        raise OptionError(f'data.date_format is "{form}": {error}. Correct it.') from None
    _require((local if instants is None else instants).notna(), text, form)
    if not re.search("%[djUWV]", form):  # a longer period is dated by its last day
        local += pd.offsets.MonthEnd(0) if re.search("%[mbB]", form) else pd.offsets.YearEnd(0)
    return Stamps(_plausible(local.to_numpy(), text), instants)


def _parsed(text: Cells, form: str, **options: Any) -> pd.DatetimeIndex:
    if re.fullmatch("(%[yYmdHMS])+", form):  # stored as numbers, they lose their first zeros
        whole = pc.replace_substring_regex(text, r"\.0+$", "")
        text = pc.utf8_lpad(whole, len(form) + 2 * form.count("Y"), "0")
    cells: list[str] = text.to_pylist()
    return pd.DatetimeIndex(pd.to_datetime(cells, format=form, errors="coerce", **options))


def _from_numbers(text: Cells) -> Stamps:
    _require(matches(text, r"\d{1,19}(?:\.\d+)?"), text)
    for pattern, form in (
        (_YEAR, "%Y"),
        (_YYYYMM, "%Y%m"),
        (_YYYYMMDD, "%Y%m%d"),
        (rf"{_YYYYMMDD}\d{{4}}", "%Y%m%d%H%M"),
        (rf"{_YYYYMMDD}\d{{6}}", "%Y%m%d%H%M%S"),
    ):
        if matches(text, rf"{pattern}(?:\.0+)?").all():
            return _in_format(text, form)
    numbers = np.array(pc.cast(text, pa.float64()))
    if np.median(numbers) < 1e8:
        readings = {form: _parsed(text, form) for form in _FORMATS}
        fitting = {form: days for form, days in readings.items() if not days.hasnans}
        # 10223 may be 01/02/23 without its first zero; a count read so would leap by years.
        paced = any((d.max() - d.min()).days < 35 * (len(d) - 1) for d in fitting.values())
        if numbers.max() < 1e5 and not paced:
            return _from_days(numbers, text)
        if fitting:
            raise _which_format(text[0].as_py(), fitting)
        lengths = np.floor(np.log10(numbers + 1))
        _require(lengths == np.median(lengths), text)
        _require(matches(text, rf"{_YYYYMM}(?:[0-3]\d)?(?:\.0+)?"), text)
    digits = int(3 * np.clip((np.log10(np.median(numbers)) - 7.7) // 3, 0, 3))
    if not (fine := (numbers > 5e7 * 10**digits) & (numbers < 7e9 * 10**digits)).all():
        raise DataError(
            f'"{text[int(fine.argmin())].as_py()[:40]}", among the dates, is not a date in the '
            "unit of the other Unix times. Write them all one way, or give each unit a file."
        )
    parts = pc.extract_regex(text, r"(?P<whole>\d+)(?P<rest>.*)")  # a float would lose digits
    rest = np.array(pc.cast(pc.binary_join_element_wise("0", parts.field(1), ""), pa.float64()))
    unit = 10 ** (9 - digits)
    exact = np.array(pc.cast(parts.field(0), pa.int64())) * unit + np.rint(rest * unit).astype(int)
    times = _plausible(exact.view("M8[ns]"), text)
    return Stamps(times, times.tz_localize("UTC"), "Dates are Unix times, in UTC.")


def _from_days(days: Floats, text: Cells) -> Stamps:
    """Only a spreadsheet's count is so large that the other origins would put it in the future."""
    readings = {form: pd.DatetimeIndex(_counted(days, form)) for form in ("stata", "r", "excel")}
    soon = pd.Timestamp.today() + pd.Timedelta(days=366)
    if readings["stata"].max() < soon:
        past = {form: times for form, times in readings.items() if times.max() < soon}
        raise _which_format(text[0].as_py(), past)
    _require(days >= 367, text)
    return Stamps(readings["excel"], None, "Dates are a spreadsheet's serial numbers.")


def _counted(days: Floats, form: str) -> Any:
    seconds = np.rint(days.clip(-1e6, 1e6) * 86_400).astype("m8[s]")
    return np.datetime64(_ORIGINS[form.lower()], "us") + seconds


def _which_format(first: str, readings: dict[str, pd.DatetimeIndex]) -> DataError:
    """The formats that fit every date, from the one that looks most like a market's calendar."""

    def likeness(form: str) -> tuple[float, float]:
        days = readings[form]
        return _order(days.to_numpy()), max((days.day_of_week < 5).mean(), days.is_month_end.mean())

    forms = sorted(readings, key=likeness, reverse=True)
    choices = (f"{readings[f][0]:%Y-%m-%d} with {setting('date_format', f)}" for f in forms)
    return DataError(f'Say how the dates are written. "{first}" is {"; or ".join(choices)}.')


def _order(days: Any) -> float:
    """1 for days that only rise or only fall, and near 0 for shuffled ones."""
    return abs(float(np.sign(np.diff(days).astype("int64")).mean())) if len(days) > 1 else 1


def _from_words(
    text: Cells, day_first: bool | None, form: str | None, timezone: str | None
) -> Stamps:
    """A day, in `form` if there is one, and then perhaps a time and a zone."""
    pattern = _PARTS if form is None else f"(?P<day>{pattern_of(form)}){_TIME}"
    parts = pc.extract_regex(pc.utf8_lower(text), f"^{pattern}$")
    _require(np.asarray(parts.is_valid()), text, form)
    days, places = distinct(parts.field("day"))
    if form is None:
        midnights, note = _days(days.to_pylist(), day_first)
    else:
        midnights, note = _in_format(days, form).local.to_numpy(), ""
    clocks, clock_of = distinct(parts.field("clock"))
    local = _plausible(midnights[places] + _clocks(clocks)[clock_of], text)
    zones, zone_of = distinct(parts.field("zone"))
    instants, found = local.to_numpy(copy=True), []
    for code, zone in enumerate(zones.to_pylist()):
        found.append(in_zone(local[zone_of == code], zone, timezone) if zone else None)
        if (times := found[-1]) is not None:
            instants[zone_of == code] = times.tz_convert(None)
    if (zoned := np.array([times is not None for times in found])[zone_of]).all():
        exact = found[0] if len(found) == 1 else pd.DatetimeIndex(instants, tz="UTC")
        return Stamps(local, exact, note)
    if zoned.any() and not local.is_normalized:
        raise DataError(
            f'The time "{text[int(zoned.argmin())].as_py()}" has no zone, and others have one. '
            "Write them all one way."
        )
    return Stamps(local, None, note)


def _clocks(text: Cells) -> Any:
    """The time since midnight; NaT where a cell is no time of day."""
    form = r"^(?P<h>\d\d?)?:?(?P<m>\d\d)?:?(?P<s>\d\d(?:\.\d+)?)? ?(?P<half>[ap]m)?$"
    padded = pc.replace_substring_regex(pc.replace_substring(text, ",", "."), r"^0(\d\d:)", r"\1")
    parts = pc.extract_regex(padded, form)
    hour, minute, second = (
        np.array(pc.cast(pc.utf8_lpad(parts.field(name), 1, "0"), pa.float64())) for name in "hms"
    )
    am, pm = (np.asarray(pc.equal(parts.field("half"), half)) for half in ("am", "pm"))
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    fine = np.asarray(parts.is_valid()) & (hour <= 24) & (minute < 60) & (second < 60)
    elapsed = np.rint(1e9 * (3600 * hour + 60 * minute + second)).astype("m8[ns]")
    return np.where(fine, elapsed, np.timedelta64("NaT", "ns"))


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
    if len(fitting) > 1 and fitting[-1] == "ymd":  # 24-01-31: a wrong reading disorders the rows
        *others, year_first = (_order(readings[order]) for order in fitting)
        year_last = max(others)
        if day_first is None and year_first > max(year_last, 0.8):
            fitting = ["ymd"]
        elif day_first is not None or shape == "nmn" or year_last > max(year_first, 0.8):
            fitting.pop()
        else:
            template = re.sub(r"\d+", "%{}", spellings[0])
            forms = {template.format(*o): pd.DatetimeIndex(readings[o]) for o in fitting}
            raise _which_format(spellings[0], forms)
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
    exists = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months) & (year > 1699)
    exists &= year < 2200
    return np.where(exists, days, np.datetime64("NaT", "D")).astype("M8[us]")


def _plausible(times: Any, text: Cells) -> pd.DatetimeIndex:
    micro = times.astype("M8[us]")
    _require((micro >= np.datetime64("1700")) & (micro < np.datetime64("2200")), text)
    return pd.DatetimeIndex(micro if (micro == times).all() else times)


def _require(fine: Any, text: Cells, form: str | None = None) -> None:
    if not fine.all():
        raise _not_a_date(text[int(fine.argmin())].as_py(), form)


def _not_a_date(cell: str, form: str | None = None) -> DataError:
    return DataError(
        f'"{cell[:40]}", among the dates, is not a date{f" of the form {form}" if form else ""}. '
        f"Correct it, or say how the dates are written with {setting('date_format')}."
    )
