"""What each column is for: a wide table's assets, a long table's names, or an asset's fields."""

import re
import unicodedata
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lagwise.core.arrays import Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, some
from lagwise.data.options import DataOptions
from lagwise.data.reading import dates
from lagwise.data.reading.columns import (
    Reader,
    as_text,
    distinct_names,
    has_numbers,
    is_text,
    is_whole,
)
from lagwise.data.reading.fields import are_fields, choose_fields, may_be_tickers
from lagwise.data.reading.headers import FEW_COLUMNS, by_suffix, is_date_label, place_of
from lagwise.data.reading.numbers import matches
from lagwise.data.reading.shapes import is_volume, require_assets, which_column
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import FIELDS, key, named, role

_DATE_TICKERS = ("DATA", "DAY", "DT", "TS")
_WRITTEN_BY_PANDAS = re.compile(r"|index|Unnamed: [\d.]+|level_\d|__index_level_\d__")
_ROW_LABEL = re.compile(rf"{_WRITTEN_BY_PANDAS.pattern}|(?i:#|x|no?\.?|nr\.?|id|row|obs)|\.\.\.1")


@dataclass(frozen=True, eq=False)
class Roles:
    """Where a table keeps each field of each asset.

    Attributes:
        places: for each job, such as "values" or "volume", each asset's column, or None where it
            has none. A long table has one column for all.
        labels: what the table calls each job. A wide table calls it nothing.
        assets: in a long table, which of `names` each row is for.
    """

    names: tuple[str, ...]
    places: dict[str, list[int | None]]
    note: str
    labels: dict[str, str] = field(default_factory=dict)
    assets: Ints | None = None


def find_roles(
    table: Table, times: pd.DatetimeIndex, options: DataOptions, name: str | None
) -> Roles:
    """`name` is a file's, for a lone asset. A frame has None, and keeps its names and columns."""
    labels = table.labels
    if options.layout == "wide":
        roles = _wide(table, times, options, name)
    elif table.owners is not None:
        roles = _by_field(table, table.owners, options, "A header of assets and fields.")
    elif split := by_suffix(labels):
        table = replace(table, labels=split.labels)
        roles = _by_field(table, split.owners or [], options, "A header of assets and fields.")
    elif (place := asset_column(table, times, options)) is not None:
        roles = _long(table, times, place, options)
    elif options.column is not None or _is_one_asset(table, times, options, name):
        owners = [name or "asset"] * len(labels)
        roles = _by_field(table, owners, options, "One asset, with a column per field.")
    else:
        roles = _wide(table, times, options, name)
    names = pd.Index([unicodedata.normalize("NFC", n) if name else n for n in roles.names])
    if names.has_duplicates:
        twice = some(names[names.duplicated()].unique())
        raise DataError(f"Assets appear twice: {twice}. Give each column its own name.")
    return replace(roles, names=tuple(names))


def _is_one_asset(
    table: Table, times: pd.DatetimeIndex, options: DataOptions, name: str | None
) -> bool:
    labels = table.labels
    if not (fields := are_fields(labels)) or not may_be_tickers(labels):
        return fields
    reader = Reader(table, times, options.kind)
    for place in named(labels, "volume")[:1]:
        volume = reader.numbers([place], lambda *_: "The volume")[:, 0]
        if is_volume(volume) or (volume < 0).any():
            return not (volume < 0).any()
    if name is None:
        return False
    raise which_column(labels, choose_fields(labels, labels, options)["values"])


def _wide(table: Table, times: pd.DatetimeIndex, options: DataOptions, name: str | None) -> Roles:
    aside = [
        place
        for place, label in enumerate(table.labels)
        if _repeats_dates(table, place, times, options)
        or (name is not None and label != options.index and _is_aside(table, place, times))
    ]
    places = sorted(set(range(len(table.labels))) - set(aside))
    if not places:
        raise DataError("It has dates but no column of numbers. Export it again.")
    labels = [table.labels[place] for place in places]
    if name is None:
        return Roles(tuple(labels), {"values": [*places]}, "")
    if "" in labels:
        raise DataError(f"Column {places[labels.index('')] + 2} has numbers but no name. Name it.")
    if options.layout is None and len(labels) == 1 and role(labels[0]) in FIELDS:
        return Roles((name,), {"values": [*places]}, "One asset.", {"values": labels[0]})
    if options.layout is None and 1 < len(places) <= 16:
        _require_assets(table, times, places, options)
    left_out = some(table.labels[place] for place in aside if table.labels[place])
    note = f"Columns that are not assets, left out: {left_out}." if left_out else ""
    return Roles(tuple(labels), {"values": [*places]}, note)


def _require_assets(
    table: Table, times: pd.DatetimeIndex, places: list[int], options: DataOptions
) -> None:
    """Refuse columns that behave as one asset's fields, whatever language their names are in."""
    labels, rows = [table.labels[place] for place in places], times.argsort()[-500:]
    last = replace(table, columns=[column.take(rows) for column in table.columns], block=None)
    percents = sum(matches(as_text(last.columns[place][-3:]), ".*%").any() for place in places)
    if options.kind == "prices" and 0 < 2 * percents < len(places):  # a change beside its prices
        raise which_column(labels)
    try:
        values = Reader(last, times[rows], options.kind).numbers(places, lambda _, at: labels[at])
    except DataError:
        return  # the whole columns may settle it; if not, reading them names the first fault
    require_assets(labels, values)


def _is_aside(table: Table, place: int, times: pd.DatetimeIndex) -> bool:
    """A column of remarks, of nothing at all, of row labels, or of a part of the date."""
    label, column = table.labels[place], table.columns[place]
    if label.lower() in ("year", "quarter", "month", "day") and is_whole(column):
        return bool((np.array(column, float) == getattr(times, label.lower())).all())
    if _ROW_LABEL.fullmatch(label) and len(times) > 1 and is_whole(column):
        numbers = np.array(column, float)
        if _WRITTEN_BY_PANDAS.fullmatch(label):  # some rows may have been dropped, or shuffled
            in_order = abs(np.sign(np.diff(numbers)).mean()) > 0.9
            return in_order or (label != "index" and pd.Index(numbers).is_unique and place == 0)
        return len(times) >= 10 and set(numbers - np.arange(len(times))) in ({0}, {1})
    return (not label or is_text(column)) and not has_numbers(table, place)


def _repeats_dates(table: Table, place: int, times: pd.DatetimeIndex, options: DataOptions) -> bool:
    """Whether a column has the table's dates again. Other dates must not be joined by position."""
    label, column = table.labels[place], table.columns[place]
    called = is_date_label(label) and label not in _DATE_TICKERS
    form = rf"\d{{5,}}|{dates.WRITTEN}" if called else dates.WRITTEN
    if not called and not (is_text(column) and re.fullmatch(form, column[0].as_py().strip()[:80])):
        return False
    given = pc.filter(text := as_text(column), pc.not_equal(text, ""))
    if not len(given) or not matches(given[:20], form).all():
        return False
    if place == len(table.labels) - 1:  # no numbers follow, so these date nothing
        return True
    own = dates.to_stamps(given, options.day_first, options.date_format).local
    if not (own.normalize() if times.is_normalized else own).equals(times[: len(own)]):
        raise DataError(
            f'The column "{label}" holds other dates than the first column of dates. Put each '
            "block of columns in its own file, and give the folder."
        )
    return True


def _by_field(table: Table, owners: list[str], options: DataOptions, layout: str) -> Roles:
    """A column for each field of each owner. A column whose owner is empty is no field."""
    columns: dict[str, dict[str, int]] = {}
    for place, (label, owner) in enumerate(zip(table.labels, owners, strict=True)):
        if label and owner:
            first = columns.setdefault(label, {}).setdefault(owner, place)
            if first != place and (role(label) in FIELDS or label == options.column):
                raise DataError(f'The column "{label}" appears twice. Give each its own name.')
    pairs = zip(owners, table.labels, strict=True)
    names = tuple(dict.fromkeys(owner for owner, label in pairs if owner and label))
    filled = [x for x, at in columns.items() if any(has_numbers(table, p) for p in at.values())]
    labels = choose_fields(list(columns), filled, options)
    places = {job: [columns[label].get(name) for name in names] for job, label in labels.items()}
    return Roles(names, places, layout, labels)


def _long(table: Table, times: pd.DatetimeIndex, place: int, options: DataOptions) -> Roles:
    label = table.labels[place]
    names, assets = distinct_names(table.columns[place])
    if "" in names:
        when = stamp(times[int((assets == names.index("")).argmax())])
        raise DataError(f'A row of {when} has no asset in "{label}". Name it or drop the row.')
    _require_one_spelling(names, assets, times)
    if key(label) == "gvkey" and "iid" in (keys := list(map(key, table.labels))):
        # Compustat's key is a company's, which may have several issues.
        issues, issue_of = distinct_names(table.columns[keys.index("iid")])
        assets, pairs = pd.factorize(assets * len(issues) + issue_of)
        firms, kinds = np.divmod(pairs, len(issues))
        several = np.bincount(firms) > 1
        names = [
            names[f] + f"-{issues[k]}" * int(several[f]) for f, k in zip(firms, kinds, strict=True)
        ]
    owners = ["" if other == place else "each" for other in range(len(table.labels))]
    roles = _by_field(table, owners, options, f'A long table, with assets in "{label}".')
    return replace(roles, names=tuple(names), assets=assets)


def asset_column(table: Table, times: pd.DatetimeIndex, options: DataOptions) -> int | None:
    """The column that says which asset each row is for, if there is one."""
    if options.asset_column is not None:
        return place_of(options.asset_column, table.labels, "asset_column")
    if not 2 <= len(table.labels) <= FEW_COLUMNS:
        return None
    called = named(table.labels, "asset")
    texts = [p for p, column in enumerate(table.columns) if is_text(column)]
    if not called and not texts:
        return None
    repeats = times.nunique() <= 0.8 * len(times)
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
        different = len(distinct_names(sample)[0])
        all_differ = different == len(sample) and times[0] != times[-1]
        fields = bool(named(table.labels, *FIELDS)) or len(table.labels) == 2
        if repeats or (fields and not all_differ and (words or different == 1)):
            return place
    return None


def _require_one_spelling(names: list[str], assets: Ints, times: pd.DatetimeIndex) -> None:
    """Two names that differ only in case, and never share a date, are one asset mistyped."""
    first: dict[str, int] = {}
    for place, name in enumerate(names):
        bare = unicodedata.normalize("NFKC", name).casefold().rstrip(".\0")
        other = first.setdefault(bare, place)
        if other != place and not times[assets == place].isin(times[assets == other]).any():
            raise DataError(
                f'"{names[other]}" and "{name}" look like one asset, spelt in two ways. '
                "Spell it one way, or give them names that differ more."
            )
