"""Each field becomes a grid of numbers by time and asset, with one number to a cell."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError
from lagwise.data.limits import check_panel
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.columns import Reader, distinct_names, is_whole
from lagwise.data.reading.dates import Stamps
from lagwise.data.reading.headers import FEW_COLUMNS
from lagwise.data.reading.numbers import are_numbers, strings
from lagwise.data.reading.roles import Roles
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import role

Grids = dict[str, Floats]  # by job, such as "values" or "volume"


def to_grids(
    table: Table, stamps: Stamps, roles: Roles, options: DataOptions
) -> tuple[Grids, Stamps, list[str]]:
    """The grids, the times of their rows in the order of the table, and notes."""
    reader, assets = Reader(table, stamps.local, options.kind), roles.assets
    rows, firsts = _rows(stamps, assets, options.timezone)
    check_panel(len(firsts), len(roles.names))
    cells = rows if assets is None else rows * len(roles.names) + assets
    seen = np.zeros(len(firsts) * (1 if assets is None else len(roles.names)), bool)
    seen[cells] = True
    twice = np.zeros(0, np.int64)
    if seen.sum() < len(cells):
        twice = np.flatnonzero(pd.Index(cells).duplicated(keep=False))
    grids, kept = {}, options.repeats or "last"
    for job in roles.places:
        grid = numbers = _numbers(reader, roles, job)
        if len(twice) or assets is not None:
            grid = np.full((len(seen), numbers.shape[1]), np.nan)
            grid[cells] = numbers
        if len(twice):
            settled = pd.DataFrame(numbers[twice]).groupby(cells[twice]).agg(kept)
            grid[settled.index] = settled
            given = ~np.isnan(numbers[twice]) & _asked(stamps.local[twice], options)[:, None]
            differ = np.argwhere(given & (numbers[twice] != grid[cells[twice]]))
            if job == "values" and len(differ) and options.repeats is None:
                row, column = twice[differ[0, 0]], differ[0, 1]
                raise DataError(
                    f'Dates repeat: "{_owner(roles, row, column)}" has more than one value on '
                    f"{stamp(stamps.local[row])}: {numbers[row, column]:.10g} and "
                    f"{grid[cells[row], column]:.10g}. {_way_out(reader, roles, cells, options)}"
                )
        grids[job] = grid.reshape(len(firsts), -1)
    if len(twice):
        reader.notes.append(f"{len(twice):,} rows share an asset and a time; the {kept} is kept.")
    return grids, stamps if len(firsts) == len(rows) else stamps.take(firsts), reader.notes


def _rows(stamps: Stamps, assets: Ints | None, timezone: str | None) -> tuple[Ints, Ints]:
    """The row of the grid for each row of the table, and a row of the table for each of those."""
    local, instants, _ = stamps
    if assets is None and local.is_unique:
        return np.arange(len(local)), np.arange(len(local))
    rows = _codes(local.to_numpy().view("int64"))
    if instants is not None:  # one clock time in two zones is two rows
        rows = _codes(rows + len(rows) * _codes(instants.tz_convert(None).to_numpy().view("int64")))
    elif timezone is not None and not local.is_normalized:  # and so is the hour that comes twice
        twice = local.tz_localize(timezone, ambiguous="NaT", nonexistent="shift_forward").isna()
        shown = pd.DataFrame({"row": rows, "asset": 0 if assets is None else assets})[twice]
        rows[twice] += len(rows) * shown.duplicated().to_numpy()
        rows = _codes(rows)
    firsts = np.empty(rows.max() + 1, np.int64)
    firsts[rows] = np.arange(len(rows))
    return rows, firsts


def _codes(keys: Ints) -> Ints:
    return pd.factorize(keys, size_hint=1 << 12)[0]  # few times have many rows each


def _asked(times: pd.DatetimeIndex, options: DataOptions) -> Bools:
    """Which times are on the days from `start` to `end`."""
    days = times.to_numpy().astype("M8[D]")
    first, last = (np.datetime64(str(day or "NaT")[:10]) for day in (options.start, options.end))
    return np.asarray(~((days < first) | (days > last)))


def _numbers(reader: Reader, roles: Roles, job: str) -> Floats:
    """Shape (rows of the table, columns for this job)."""
    places = {at: place for at, place in enumerate(roles.places[job]) if place is not None}
    has = list(places)
    if job == "delisting" and reader.kind == "prices":
        reader = replace(reader, kind="returns")
    numbers = reader.numbers(list(places.values()), lambda row, at: _owner(roles, row, has[at]))
    if len(has) == len(roles.places[job]):
        return numbers
    padded = np.full((len(numbers), len(roles.names)), np.nan)
    padded[:, has] = numbers
    return padded


def _owner(roles: Roles, row: int, column: int) -> str:
    return roles.names[column if roles.assets is None else int(roles.assets[row])]


def _way_out(reader: Reader, roles: Roles, cells: Ints, options: DataOptions) -> str:
    """The option that settles these very repeats."""
    table, twice = reader.table, pd.Index(cells).duplicated(keep=False)
    unnamed = roles.assets is None and twice.mean() > 0.3
    for label, column in zip(table.labels[:FEW_COLUMNS], table.columns, strict=False):
        if not label or role(label) not in ("", "asset"):
            continue
        names, codes = distinct_names(column)
        are_codes = is_whole(column) or not are_numbers(strings(names[:20])).any()
        if not are_codes or pd.Index(cells * len(names) + codes).has_duplicates:
            continue
        if unnamed and len(names) <= 2 * np.bincount(cells).max():
            return f'If "{label}" names the assets, set {setting("asset_column", label)}.'
        if 2 * (counts := np.bincount(codes)).max() >= len(codes):
            where = " and ".join(filter(None, (options.where, f"{label}={names[counts.argmax()]}")))
            return f'They differ in "{label}". Keep one kind, as in {setting("where", where)}.'
    keep = f"the first or the last, as in {setting('repeats', 'last')}."
    if not (reader.times.is_normalized or options.timezone) and reader.times[twice].hour.max() < 4:
        return f"If the clocks went back then, set {setting('timezone')}; or else keep {keep}"
    if unnamed:
        return f"If each row is for one asset, set {setting('asset_column')}; or else keep {keep}"
    return f"Keep {keep}"
