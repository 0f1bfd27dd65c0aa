"""One table of trades or quotes becomes series of ticks."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.errors import DataError, OptionError, some
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.columns import distinct_names, has_numbers, is_text
from lagwise.data.reading.headers import place_of
from lagwise.data.reading.numbers import are_numbers, strings, to_numbers
from lagwise.data.reading.rows import dated
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import key, named, role
from lagwise.data.ticks import TickSeries
from lagwise.data.ticks_times import in_nanoseconds, in_period, zoned

# What tick files call their columns, beyond the words of bars. An earlier word is the better.
_WORDS = {
    "clock": "timem tradetime timeofday",
    "asset": "symroot instrumentid productid",
    "price": "tradeprice tradepx lastpx mid midprice midpoint",
    "size": "size qty quantity tradesize lastsize lastqty amount shares",
    "bid": "bidpx bestbidprice bidpx00 bidprice1 bid1",
    "ask": "askpx bestaskprice askpx00 askprice1 ask1 ofr offerprice",
    "venue": "venue exchange exch ex exchangeid mic market marketcenter broker publisherid source",
}
_SAMPLE = 100_000  # rows
_ROLES = {"price": ("close", "price", "value"), "size": ("volume",)}


@dataclass(eq=False)
class Found:
    """What one table holds.

    Attributes:
        series: by asset and venue. Each is empty where the table, or the options, name none.
        venues: all that the table names, kept or not.
        dropped: how many rows were left out as faulty, by the fault.
    """

    timezone: dt.tzinfo | None
    span: tuple[pd.Timestamp, pd.Timestamp]
    notes: list[str]
    venues: list[str]
    series: dict[tuple[str, str], TickSeries] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)


def place(labels: list[str], what: str) -> int | None:
    """The best column for a role, such as "bid"."""
    keys = list(map(key, labels))
    own = [keys.index(word) for word in _WORDS[what].split() if word in keys]
    shared = named(labels, *_ROLES.get(what, (what,)))
    if what == "asset":  # beside ticks, an "id" numbers the trades
        shared = [at for at in shared if keys[at] != "id"]
    return next(iter(own + shared if what == "size" else shared + own), None)


def read_table(table: Table, options: DataOptions) -> Found:
    if (clock := place(table.labels, "clock")) is not None:
        table = replace(table, labels=[*table.labels[:clock], "time", *table.labels[clock + 1 :]])
    table, stamps = dated(table, options)
    stamps = in_nanoseconds(stamps)
    if stamps.local[:1000].is_normalized and stamps.local.is_normalized:
        raise DataError(
            "Its dates have no time of day, so these are not ticks. Read bars with read_market, "
            f"or name the column of times with {setting('date_column')}."
        )
    instants, local = zoned(stamps, options.timezone)
    asset_at, venue_at = _label_columns(table, options)
    assets, asset_of = _labels(table, asset_at)
    venues, venue_of = _labels(table, venue_at)
    notes = [*table.notes, stamps.note]
    found = Found(instants.tz, (local.min(), local.max()), notes, venues)
    unsure = np.asarray(instants.isna())
    found.dropped["in an hour that a change of the clocks repeats or skips"] = int(unsure.sum())

    kept = in_period(instants, local, options) & ~unsure
    kept &= np.isin(venues, options.venues or venues)[venue_of]
    kept &= ~np.isin(venues, options.skip_venues or ())[venue_of]
    if not options.by_venue:
        venues, venue_of = [""], np.zeros_like(venue_of)
    times = instants.tz_convert(None) if instants.tz else instants
    for column, values in _values(table, options, asset_at, found.notes).items():
        for code, rows in _groups(asset_of * len(venues) + venue_of, kept):
            asset, venue = column or assets[code // len(venues)], venues[code % len(venues)]
            series = _series(times.to_numpy().view(np.int64), values, rows, found.dropped)
            if len(series):
                found.series[asset, venue] = series
    return found


def _label_columns(table: Table, options: DataOptions) -> tuple[int | None, int | None]:
    asset, venue = place(table.labels, "asset"), place(table.labels, "venue")
    if options.asset_column is not None:
        asset = place_of(options.asset_column, table.labels, "asset_column")
    if venue is None and (options.venues or options.skip_venues):
        raise OptionError(
            f"Venues are to be chosen, but no column names them: {some(table.labels, 12)}. "
            'Call that column "venue" or "exchange".'
        )
    if asset is None and venue is not None and key(table.labels[venue]) == "market":
        asset = venue  # as coin exchanges call a pair
    return asset, None if venue == asset else venue


def _labels(table: Table, at: int | None) -> tuple[list[str], Ints]:
    """The names in a column, and which of them each row has."""
    if at is None:
        return [""], np.zeros(len(table.dates), np.int32)
    names, places = distinct_names(table.columns[at])
    if "" in names and len(names) > 1 and place(table.labels, "venue") != at:
        row = int((places == names.index("")).argmax())
        raise DataError(f'Row {row + 1:,} has no "{table.labels[at]}". Name it or drop the row.')
    return names, places.astype(np.int32)


def _values(
    table: Table, options: DataOptions, asset_at: int | None, notes: list[str]
) -> dict[str, dict[str, Floats]]:
    """Prices, sizes and quotes. A wide table has a set for each column, under its name."""
    labels = table.labels
    places = {what: place(labels, what) for what in ("price", "size", "bid", "ask")}
    at = {what: p for what, p in places.items() if p is not None and has_numbers(table, p)}
    if options.column is not None:
        at["price"] = place_of(options.column, labels, "column")
    elif {"price", "bid", "ask"} <= at.keys():
        at["trade"] = at.pop("price")  # for a series that has no quotes
    if "bid" not in at or "ask" not in at:
        at = {what: p for what, p in at.items() if what in ("price", "size")}
    if "price" in at or "bid" in at:
        notes.append(
            f'Prices are from "{labels[at["price"]]}".'
            if "price" in at
            else f'Prices are midway between "{labels[at["bid"]]}" and "{labels[at["ask"]]}".'
        )
        values = {what: numbers(table, p) for what, p in at.items()}
        if asset_at is None and not options.by_venue:
            _require_one_asset(table, values["price" if "price" in at else "bid"])
        return {"": values}
    wide = [p for p, label in enumerate(labels) if label and has_numbers(table, p)]
    fields = any(p is not None for p in places.values()) or any(len(role(x)) > 4 for x in labels)
    if asset_at is not None or fields or not wide:
        raise DataError(
            f"It has no column of prices, nor a bid and an ask, among {some(labels, 12)}. "
            f"Name the prices with {setting('column')}."
        )
    notes.append("A wide table, with a column per series.")
    return {labels[p]: {"price": numbers(table, p)} for p in wide}


def numbers(table: Table, at: int) -> Floats:
    def where(row: int) -> str:
        return f'"{table.labels[at]}" in row {row + 1:,}'

    column = table.columns[at]
    values = to_numbers(column, table.spelling, where)[0] if is_text(column) else column
    if place(table.labels, "size") == at:
        return values
    if (wrong := (values < 0) | np.isinf(values)).any():
        row = int(wrong.argmax())
        raise DataError(
            f"{where(row)} is {values[row]:g}; a price must be finite and above zero. "
            "Correct it or drop the row."
        )
    return values


def _require_one_asset(table: Table, prices: Floats) -> None:
    """Refuse a table whose price leaps exactly where a column of text changes."""
    rows = np.flatnonzero(prices[:_SAMPLE] > 0)
    moves = np.abs(np.diff(np.log(prices[rows])))
    for label, column in zip(table.labels, table.columns, strict=True):
        if is_text(column) and len(rows):
            names, places = distinct_names(column[:_SAMPLE])
            changed = np.diff(places[rows]) != 0
            if changed.all() or not changed.any() or are_numbers(strings(names)).any():
                continue
            if np.median(moves[changed]) > max(0.02, 20 * moves[~changed].mean()):
                raise DataError(
                    f'The price leaps wherever "{label}" changes. If that column names the '
                    f"assets, set {setting('asset_column', label)}."
                )


def _groups(codes: Ints, kept: Bools) -> Iterator[tuple[int, Ints]]:
    """Each code with its rows that are kept, in the table's order."""
    codes = codes.astype(np.min_scalar_type(codes.max()))  # short integers sort by radix
    order = np.argsort(codes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        if kept[rows].any():
            yield int(codes[rows[0]]), rows[kept[rows]]


def _series(
    times: Ints, values: dict[str, Floats], rows: Ints, dropped: Counter[str]
) -> TickSeries:
    steps = np.diff(times[rows])
    if (steps < 0).sum() > (steps > 0).sum():  # newest first, so also among equal stamps
        rows = rows[::-1]
    rows = rows[np.argsort(times[rows], kind="stable")]
    columns = {what: column[rows] for what, column in values.items()}
    if "size" in columns:
        columns["size"] = np.abs(columns["size"])  # some venues sign a sale
    faults, trades = {}, columns.pop("trade", None)
    if trades is not None and np.isnan(columns["bid"]).all():
        columns = {"price": trades} | {w: c for w, c in columns.items() if w == "size"}
    if "bid" in columns:
        # An empty side has not changed. A side of zero has been withdrawn.
        bid, ask = (pd.Series(columns[side]).ffill().to_numpy() for side in ("bid", "ask"))
        columns |= {"bid": np.asarray(bid, float), "ask": np.asarray(ask, float)}
        if "price" not in columns:
            columns["price"] = np.where((bid == 0) | (ask == 0), 0, (bid + ask) / 2)
        faults["with the bid above the ask"] = (bid > ask) & (ask > 0)
    faults["with a price of zero or a one-sided quote"] = columns["price"] == 0
    dropped.update({fault: int(rows.sum()) for fault, rows in faults.items()})
    fine = ~np.any([*faults.values(), np.isnan(columns["price"])], axis=0)
    return TickSeries(times[rows], **columns).take(fine)
