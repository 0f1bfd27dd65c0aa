"""The rows that were asked for, and the time of each."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lagwise.core.errors import OptionError, some
from lagwise.data.options import DataOptions
from lagwise.data.reading import dates
from lagwise.data.reading.columns import as_text, distinct_names
from lagwise.data.reading.delimited import NoRowsError
from lagwise.data.reading.headers import FEW_COLUMNS, place_of
from lagwise.data.reading.numbers import matches
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import named
from lagwise.data.reading.zones import in_zone, zone_in

_CLOCK = rf"\s*(?:{dates.ANY_DAY})?(?i:{dates.CLOCK}|\d{{1,5}}|0\.\d+)\s*"


def dated(table: Table, options: DataOptions) -> tuple[Table, dates.Stamps]:
    """The table without the columns that complete its dates, and its rows' times."""
    if options.where is not None:
        table = _selected(table, options.where)
    table = _with_month(table)
    stamps = dates.to_stamps(table.dates, options.day_first, options.date_format, options.timezone)
    heading = table.date_label
    if (place := _clock_column(table)) is not None:
        if stamps.local.is_normalized:
            stamps = dates.at_clocks(stamps, as_text(table.columns[place]))
        table, heading = table.without([place]), f"{heading} {table.labels[place]}"
    if stamps.instants is None and (zone := zone_in(heading)) and not stamps.local.is_normalized:
        stamps = stamps._replace(instants=in_zone(stamps.local, zone, options.timezone))
    return table, stamps


def _selected(table: Table, where: str) -> Table:
    kept = np.ones(len(table.dates), bool)
    for condition in re.split(r"\s+and\s+(?=[^=]+=)", where):
        if not (parts := re.fullmatch(r"(.+?)(!=|==?)(.*)", condition)):
            raise OptionError(
                f'data.where is "{where}"; it must be COLUMN=VALUE or COLUMN!=VALUE. Put commas '
                'between several values, and " and " between several conditions.'
            )
        names, codes = distinct_names(table.columns[place_of(parts[1], table.labels, "where")])
        wanted = {_plain(value.strip(" '\"")) for value in parts[3].split(",")}
        kept &= np.array([_plain(name) in wanted for name in names])[codes] != (parts[2] == "!=")
        if not kept.any():
            raise NoRowsError(
                f'data.where is "{where}", which leaves no rows: "{parts[1].strip()}" holds '
                f"{some(names, 10)}. Choose among those."
            )
    rows = np.flatnonzero(kept)
    columns = [column.take(rows) for column in table.columns]
    table = replace(table, dates=table.dates.take(rows), columns=columns, block=None)
    return replace(table, notes=(*table.notes, f"Only rows with {where} are kept."))


def _plain(value: str) -> str:
    """A code is the same whether a file writes it as 10 or as 10.0."""
    return re.sub(r"(?<=\d)\.0+$", "", value).casefold()


def _with_month(table: Table) -> Table:
    """Years take their months, and their days, from columns of their own."""
    labels = [label.lower() for label in table.labels[:3]]
    if "month" not in labels or isinstance(table.dates, pd.DatetimeIndex):
        return table
    if not matches(table.dates, r"\s*\d{4}\s*").all():
        return table
    places = [labels.index(part) for part in ("month", "day") if part in labels]
    parts = map(as_text, (table.dates, *(table.columns[place] for place in places)))
    days = pc.binary_join_element_wise(*parts, pa.scalar("-"))
    return replace(table.without(places), dates=days)


def _clock_column(table: Table) -> int | None:
    """A column called "time" that holds times of day. Bare numbers must vary within a day."""
    for place in named(table.labels, "time") if len(table.labels) <= FEW_COLUMNS else ():
        if matches(sample := as_text(table.sample(place)), _CLOCK).all():
            if not matches(sample, r"\d{1,5}|0\.\d+").all():
                return place
            clocks = pd.Series(np.asarray(as_text(table.columns[place][:20_000])))
            if clocks.groupby(np.asarray(table.dates[:20_000])).nunique().max() > 1:
                return place
    return None
