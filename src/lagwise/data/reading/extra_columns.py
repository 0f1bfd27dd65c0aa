"""Columns that are no asset's: parts of the date, further dates, row numbers and remarks."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.errors import DataError
from lagwise.data.reading import dates
from lagwise.data.reading.columns import counts_rows, has_numbers, is_text, is_whole
from lagwise.data.reading.headers import FEW_COLUMNS, is_date_label
from lagwise.data.reading.numbers import matches
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import named

_TICKERS = ("DATA", "DAY", "DT", "TS")
_ROW_LABEL = re.compile(r"|Unnamed: [\d.]+|index|#")
_MAYBE_ROW_LABEL = re.compile(r"x|n|no\.?|nr\.?|id|row|obs|level_0|\.\.\.1", re.I)


def with_whole_dates(table: Table) -> Table:
    """The table, with the columns that complete its dates joined to them."""
    return _with_clock(_with_month(table))


def is_aside(table: Table, place: int, times: pd.DatetimeIndex) -> bool:
    """A column of remarks, of nothing at all, of row numbers, or of a part of the date."""
    label, column = table.labels[place], table.columns[place]
    if label.lower() in ("year", "quarter", "month", "day") and is_whole(column):
        return bool((np.array(column, float) == getattr(times, label.lower())).all())
    if _ROW_LABEL.fullmatch(label) and counts_rows(column):
        return True
    if _MAYBE_ROW_LABEL.fullmatch(label) and len(times) >= 10 and is_whole(column):
        return set(np.array(column, float) - np.arange(len(times))) in ({0}, {1})
    return (not label or is_text(column)) and not has_numbers(table, place)


def repeats_dates(
    table: Table, place: int, times: pd.DatetimeIndex, day_first: bool | None
) -> bool:
    """Whether a column has the table's dates again. Other dates must not be joined by position."""
    label, column = table.labels[place], table.columns[place]
    called = is_date_label(label) and label not in _TICKERS
    form = rf"\d{{5,}}|{dates.WRITTEN}" if called else dates.WRITTEN
    if not is_text(column):
        if not called or not is_whole(known := column[~np.isnan(column)]):
            return False
        column = pa.array([f"{number:.0f}" for number in known], pa.string())
    if not len(column) or not re.fullmatch(form, column[0].as_py().strip()[:80]):
        return False
    given = pc.filter(column, ~matches(column, r"\s*"))
    if not matches(given[:20], rf"\s*(?:{form})\s*").all():
        return False
    if place == len(table.labels) - 1:  # no numbers follow, so these date nothing
        return True
    own = dates.to_stamps(given, day_first).local
    if not (own.normalize() if times.is_normalized else own).equals(times[: len(own)]):
        raise DataError(
            f'The column "{label}" holds other dates than the first column of dates. Put each '
            "block of columns in its own file, and give the folder."
        )
    return True


def _with_month(table: Table) -> Table:
    """Years take their months, and their days, from columns of their own."""
    labels = [label.lower() for label in table.labels[:3]]
    places = [labels.index(part) for part in ("month", "day") if part in labels]
    if "month" not in labels or isinstance(table.dates, pd.DatetimeIndex):
        return table
    if not matches(table.dates, r"\s*\d{4}\s*").all():
        return table
    parts = [table.dates, *(table.columns[place] for place in places)]
    cells = (pc.utf8_trim_whitespace(pc.cast(part, pa.string())).fill_null("") for part in parts)
    return replace(table.without(places), dates=pc.binary_join_element_wise(*cells, "-"))


def _with_clock(table: Table) -> Table:
    """Times of day that have a column of their own join the dates."""
    for place in named(table.labels, "time") if len(table.labels) <= FEW_COLUMNS else ():
        sample = table.sample(place)
        if is_text(sample) and matches(sample, rf"\s*(?i:{dates.CLOCK})\s*").all():
            days = table.dates
            if isinstance(days, pd.DatetimeIndex):
                days = pa.array(days.strftime("%Y-%m-%d"), pa.string())
            parts = (pc.utf8_trim_whitespace(part) for part in (days, table.columns[place]))
            return replace(table.without([place]), dates=pc.binary_join_element_wise(*parts, " "))
    return table
