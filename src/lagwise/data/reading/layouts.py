"""A table becomes a panel, whether it is wide, long, or one asset's fields."""

import unicodedata
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lagwise.core.arrays import Floats, Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, some
from lagwise.data.calendars.dating import on_calendar
from lagwise.data.limits import check_panel
from lagwise.data.options import DataOptions, setting
from lagwise.data.panel import Panel, require_once
from lagwise.data.reading import dates
from lagwise.data.reading.columns import (
    Reader,
    ends_in_percent,
    has_numbers,
    is_text,
    is_whole,
)
from lagwise.data.reading.extra_columns import is_aside, repeats_dates, with_whole_dates
from lagwise.data.reading.fields import (
    Fields,
    are_fields,
    choose_fields,
    require_assets,
    which_column,
)
from lagwise.data.reading.headers import FEW_COLUMNS, by_suffix, place_of
from lagwise.data.reading.numbers import distinct, matches
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import FIELDS, named, role


def to_panel(table: Table, options: DataOptions, name: str | None) -> Panel:
    """`name` is a file's, for a lone asset. A frame has None, and keeps its names and columns."""
    table = with_whole_dates(table)
    stamps = dates.to_stamps(table.dates, options.day_first)
    if table.owners is None and (split := by_suffix(table.labels)):
        table = replace(table, labels=split.labels, owners=split.owners)
    reader = Reader(table, stamps.local, options.kind)
    if table.owners is not None:
        panel = _by_field(reader, table.owners, options, "A header of assets and fields.")
    elif (assets := _asset_column(table, stamps, options)) is not None:
        panel, stamps = _long(reader, stamps, assets, options)
    elif options.column is not None or (len(table.labels) > 1 and are_fields(table.labels)):
        owners = [name or "asset"] * len(table.labels)
        panel = _by_field(reader, owners, options, "One asset, with a column per field.")
    else:
        panel = _wide(reader, stamps, options, name)
    if name is not None:
        panel = replace(panel, names=tuple(unicodedata.normalize("NFC", n) for n in panel.names))
    if len(set(panel.names)) < len(panel.names):
        names = pd.Index(panel.names)
        raise DataError(
            f"Assets appear twice: {some(names[names.duplicated()].unique())}. "
            "Give each column its own name."
        )
    return on_calendar(panel.noting(*table.notes, *reader.notes), stamps, options)


def _wide(reader: Reader, stamps: dates.Stamps, options: DataOptions, name: str | None) -> Panel:
    table = reader.table
    aside = [
        place
        for place in range(len(table.labels))
        if repeats_dates(table, place, stamps.local, options.day_first)
        or (name is not None and is_aside(table, place, stamps.local))
    ]
    places = sorted(set(range(len(table.labels))) - set(aside))
    if not places:
        raise DataError("It has dates but no column of numbers. Export it again.")
    labels = [table.labels[place] for place in places]
    if "" in labels and name is not None:
        raise DataError(f"Column {places[labels.index('')] + 2} has numbers but no name. Name it.")
    check_panel(len(stamps.local), len(places))
    few = name is not None and len(places) <= 16
    percents = sum(ends_in_percent(table.columns[place]) for place in places) if few else 0
    if options.kind == "prices" and 0 < 2 * percents < len(places):  # a change beside its prices
        raise which_column(labels)
    values = reader.numbers(places, lambda _, column: labels[column])
    if few:
        require_assets(labels, values[stamps.local.argsort()[-500:]])
    if name is not None and len(labels) == 1 and role(labels[0]) in FIELDS:
        note = f'One asset; values are from "{labels[0]}".'
        return Panel(stamps.local, (name,), values, notes=(note,))
    left_out = [table.labels[place] for place in aside if table.labels[place]]
    return Panel(stamps.local, tuple(labels), values).noting(
        "" if name is None else "A wide table, with a column per asset.",
        f"Columns that are not assets, left out: {some(left_out)}." if left_out else "",
    )


def _by_field(reader: Reader, owners: list[str], options: DataOptions, layout: str) -> Panel:
    table = reader.table
    places: dict[str, dict[str, int]] = {}
    for place, (label, owner) in enumerate(zip(table.labels, owners, strict=True)):
        if places.setdefault(label, {}).setdefault(owner, place) != place and role(label) in FIELDS:
            raise _twice(label)
    names = tuple(
        dict.fromkeys(owner for owner, label in zip(owners, table.labels, strict=True) if label)
    )
    filled = [
        f for f, at in places.items() if f and any(has_numbers(table, p) for p in at.values())
    ]
    check_panel(len(reader.times), len(names))
    fields = choose_fields(list(places), filled, options)

    def read(label: str) -> Floats:
        has = [column for column, owner in enumerate(names) if owner in places[label]]
        values = np.full((len(reader.times), len(names)), np.nan)
        chosen = [places[label][names[column]] for column in has]
        values[:, has] = reader.numbers(chosen, lambda _, at: names[has[at]])
        return values

    return _panel(reader, names, fields, read, options).noting(f"{layout} {fields.note}")


def _long(
    reader: Reader, stamps: dates.Stamps, assets: int, options: DataOptions
) -> tuple[Panel, dates.Stamps]:
    table = reader.table
    names, columns = _assets(table.columns[assets], table.labels[assets], stamps.local)
    keys = stamps.local.values.view("int64")
    if stamps.instants is not None:  # one clock time in two zones is two rows
        keys = pd.factorize(keys)[0] + len(keys) * pd.factorize(stamps.instants)[0]
    rows, kept = pd.factorize(keys)
    check_panel(len(kept), len(names))
    firsts = np.empty(len(kept), int)
    firsts[rows] = np.arange(len(rows))
    stamps, cells = stamps.take(firsts), rows * len(names) + columns
    hint = f" If another column names the assets, set {setting('asset_column')}."
    require_once(cells, stamps.local, names, hint)
    _require_one_spelling(names, rows, columns)
    others = [
        place for place in range(len(table.labels)) if place != assets and table.labels[place]
    ]
    filled = [table.labels[place] for place in others if has_numbers(table, place)]
    fields = choose_fields([table.labels[place] for place in others], filled, options)

    def read(label: str) -> Floats:
        if table.labels.count(label) > 1:
            raise _twice(label)
        values = np.full((len(kept), len(names)), np.nan)
        found = reader.numbers([table.labels.index(label)], lambda row, _: names[columns[row]])
        values.ravel()[cells] = found[:, 0]
        return values

    layout = f'A long table, with assets in "{table.labels[assets]}".'
    return _panel(reader, names, fields, read, options).noting(f"{layout} {fields.note}"), stamps


def _panel(
    reader: Reader,
    names: tuple[str, ...],
    fields: Fields,
    read: Callable[[str], Floats],
    options: DataOptions,
) -> Panel:
    values = read(fields.values)
    chose_adjusted = options.column is None and role(fields.values) == "adjusted"
    if fields.close and chose_adjusted and (lacking := np.isnan(values).all(axis=0)).any():
        values[:, lacking] = read(fields.close)[:, lacking]
        which = some(np.array(names, object)[lacking])
        reader.notes.append(f'"{fields.close}" stands in for an empty "{fields.values}": {which}.')
    volume = read(fields.volume) if fields.volume else None
    if volume is not None:
        volume[(volume < 0) | np.isinf(volume)] = np.nan
    others = {name: read(label) for name, label in fields.others.items()}
    if fields.close not in (None, fields.values):
        others["close"] = read(str(fields.close))
    for array in others.values():
        array[(array <= 0) | np.isinf(array)] = np.nan
    bid, ask = others.pop("bid", None), others.pop("ask", None)
    if bid is not None and ask is not None:
        others["spread"] = np.where(ask >= bid, 2 * (ask - bid) / (ask + bid), np.nan)
    traded = None
    if volume is not None and options.top:
        traded = volume * others.get("close", values if options.kind == "prices" else 1)
    return Panel(reader.times, names, values, volume, traded, (), **others)


def _twice(label: str) -> DataError:
    return DataError(f'The column "{label}" appears twice. Give each column its own name.')


def _asset_column(table: Table, stamps: dates.Stamps, options: DataOptions) -> int | None:
    """The column that says which asset each row is for, if there is one."""
    if options.asset_column is not None:
        return place_of(options.asset_column, table.labels, "asset_column")
    if not 2 <= len(table.labels) <= FEW_COLUMNS:
        return None
    called = named(table.labels, "asset")
    texts = [p for p, column in enumerate(table.columns) if is_text(column)]
    if not called and not texts:
        return None
    repeats = stamps.local.nunique() <= 0.8 * len(stamps.local)
    for place in (*called, *(texts if repeats else ())):
        sample = table.sample(place)
        if is_text(sample) and matches(sample, r"\s*").all():
            if repeats and place in called[:1] and not set(texts) & set(called[1:]):
                return place  # refused later, for the names that it lacks
            continue
        codes = place in called and is_whole(sample)
        words = is_text(sample) and (place in called or not has_numbers(table, place))
        words = words and not matches(sample, r"\s*-?\d*[.,]\d+\s*|\s*\d*\s*").all()
        if not (codes or words):
            continue
        different = len(pc.unique(sample) if is_text(sample) else np.unique(sample))
        all_differ = different == len(sample) and stamps.local[0] != stamps.local[-1]
        fields = bool(named(table.labels, *FIELDS)) or len(table.labels) == 2
        if repeats or (fields and not all_differ and (words or different == 1)):
            return place
    return None


def _assets(column: Any, label: str, times: pd.DatetimeIndex) -> tuple[tuple[str, ...], Ints]:
    """The names in a column of assets, and which of them each row has."""
    if is_text(column):
        spellings, places = distinct(column)
        found = [unicodedata.normalize("NFC", name.strip()) for name in spellings.to_pylist()]
    else:
        places, numbers = pd.factorize(column, use_na_sentinel=False)
        found = ["" if np.isnan(number) else f"{number:.17g}" for number in numbers]
    if "" in found:
        when = stamp(times[int((places == found.index("")).argmax())])
        raise DataError(f'A row of {when} has no asset in "{label}". Name it or drop the row.')
    merged, names = pd.factorize(np.array(found, object))
    return tuple(names), merged[places]


def _require_one_spelling(names: tuple[str, ...], rows: Ints, columns: Ints) -> None:
    """Two names that differ only in case, and never share a date, are one asset mistyped."""
    first: dict[str, int] = {}
    for place, name in enumerate(names):
        bare = unicodedata.normalize("NFKC", name).casefold().rstrip(".\0")
        other = first.setdefault(bare, place)
        if other != place and not np.isin(rows[columns == place], rows[columns == other]).any():
            raise DataError(
                f'"{names[other]}" and "{name}" look like one asset, spelt in two ways. '
                "Spell it one way, or give them names that differ more."
            )
