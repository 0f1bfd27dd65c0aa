"""Each field becomes a grid of numbers by time and asset, with one number to a cell."""

from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError
from lagwise.data.limits import check_panel
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.columns import Reader, distinct_names, is_text, is_whole
from lagwise.data.reading.dates import Stamps
from lagwise.data.reading.headers import FEW_COLUMNS
from lagwise.data.reading.roles import Roles
from lagwise.data.reading.table import Table
from lagwise.data.reading.vocabulary import role

Grids = dict[str, Floats]  # by job, such as "values" or "volume"

_OF_TRADES = {"open": "first", "high": "max", "low": "min", "volume": "sum"}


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
    repeats = _Repeats(reader, roles, cells, options) if seen.sum() < len(cells) else None
    grids = {}
    for job in roles.places:
        grids[job] = numbers = _numbers(reader, roles, job)
        if repeats or assets is not None:
            grid = np.full((len(seen), numbers.shape[1]), np.nan)
            grid[cells] = numbers
            if repeats:
                repeats.settle(job, numbers, grid)
            grids[job] = grid.reshape(len(firsts), -1)
    return grids, stamps if len(firsts) == len(rows) else stamps.take(firsts), reader.notes


def _rows(stamps: Stamps, assets: Ints | None, timezone: str | None) -> tuple[Ints, Ints]:
    """The row of the grid for each row of the table, and a row of the table for each of those."""
    local, instants, _ = stamps
    rows = pd.factorize(local.to_numpy().view("int64"))[0]
    if instants is not None:  # one clock time in two zones is two rows
        rows = pd.factorize(rows + len(rows) * pd.factorize(instants)[0])[0]
    elif timezone is not None and not local.is_normalized:  # and so is the hour that comes twice
        twice = local.tz_localize(timezone, ambiguous="NaT", nonexistent="shift_forward").isna()
        shown = pd.DataFrame({"row": rows, "asset": 0 if assets is None else assets})[twice]
        rows[twice] += len(rows) * shown.duplicated().to_numpy()
        rows = pd.factorize(rows)[0]
    firsts = np.empty(rows.max() + 1, np.int64)
    firsts[rows] = np.arange(len(rows))
    return rows, firsts


def _numbers(reader: Reader, roles: Roles, job: str) -> Floats:
    """Shape (rows of the table, columns for this job)."""
    places = {at: place for at, place in enumerate(roles.places[job]) if place is not None}
    has = list(places)
    numbers = reader.numbers(list(places.values()), lambda row, at: _owner(roles, row, has[at]))
    if len(has) == len(roles.places[job]):
        return numbers
    padded = np.full((len(numbers), len(roles.names)), np.nan)
    padded[:, has] = numbers
    return padded


def _owner(roles: Roles, row: int, column: int) -> str:
    return roles.names[column if roles.assets is None else int(roles.assets[row])]


class _Repeats:
    """Rows for one asset and time: copies, trades that share a stamp, or rows that disagree."""

    def __init__(self, reader: Reader, roles: Roles, cells: Ints, options: DataOptions) -> None:
        self.reader, self.roles, self.cells, self.options = reader, roles, cells, options
        self.twice: Bools = pd.Index(cells).duplicated(keep=False)
        # Trades are stamped more finely than by the minute, and have no range.
        self.trades = options.kind == "prices" and bool(reader.times.second.to_numpy().any())
        if self.trades and {"high", "low"} <= set(roles.places):
            self.trades = not (
                _numbers(reader, roles, "high") > _numbers(reader, roles, "low")
            ).any()

    def settle(self, job: str, numbers: Floats, grid: Floats) -> None:
        """Put one number in each cell of `grid` that several rows are for."""
        rows, how = np.flatnonzero(self.twice), str(self.options.repeats or "last")
        merge = self.trades and self.options.resample and not self.options.repeats
        if merge:
            rows = rows if self.reader.times[0] <= self.reader.times[-1] else rows[::-1]
            how = _OF_TRADES.get(job, how)
        groups = pd.DataFrame(numbers[rows]).groupby(self.cells[rows])
        settled: Any = groups.agg(how)
        grid[settled.index] = settled
        if job != "values":
            return
        differ = np.abs(numbers[rows] - grid[self.cells[rows]]) > 0
        if differ.any() and not (merge or self.options.repeats):
            at, column = np.argwhere(differ)[0]
            row = int(rows[at])
            raise DataError(
                f'Dates repeat: "{_owner(self.roles, row, column)}" has more than one value on '
                f"{stamp(self.reader.times[row])}: {numbers[row, column]:.10g} and "
                f"{grid[self.cells[row], column]:.10g}. {self._way_out()}"
            )
        kept = "Trades that share a time are merged" if merge else f"Of rows that repeat, the {how}"
        self.reader.notes.append(f"{kept}{'' if merge else ' is kept'}: {len(rows):,} rows.")

    def _way_out(self) -> str:
        """The option that settles these very rows."""
        table, times = self.reader.table, self.reader.times
        unnamed = self.roles.assets is None and self.twice.mean() > 0.3
        for label, column in zip(table.labels[:FEW_COLUMNS], table.columns, strict=False):
            if not label or role(label) not in ("", "asset"):
                continue
            names, codes = distinct_names(column)
            if pd.Index(self.cells * len(names) + codes).has_duplicates:
                continue
            counts = np.bincount(codes)
            named = is_whole(column) or (is_text(column) and not names[0][-1:].isdigit())
            if unnamed and named and len(names) <= 2 * np.bincount(self.cells).max():
                return f'If "{label}" names the assets, set {setting("asset_column", label)}.'
            if named and 2 * counts.max() >= len(codes) > 2:
                where = [self.options.where, f"{label}={names[counts.argmax()]}"]
                return (
                    f'They differ in "{label}". Keep one kind of row, as in '
                    f"{setting('where', ' and '.join(filter(None, where)))}."
                )
        if self.trades:
            return f"If these are trades, make bars of them, as in {setting('resample', '1min')}."
        hint = f" If each row is for one asset, set {setting('asset_column')}." if unnamed else ""
        repeated = times[self.twice]
        if not times.is_normalized and (repeated.hour < 4).all() and not self.options.timezone:
            hint = f" If the clocks went back then, set {setting('timezone')}."
        return f"Keep the first or the last, as in {setting('repeats', 'last')}.{hint}"
