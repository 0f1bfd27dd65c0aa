"""A file, a folder, a glob or a frame becomes a market."""

import os
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, OptionError, some, suggest
from lagwise.data.index import with_index
from lagwise.data.market import Market
from lagwise.data.options import DataOptions, setting
from lagwise.data.panel import Panel, ending_together, joined, resampled, row_at
from lagwise.data.reading.files import find_files, naming
from lagwise.data.reading.folders import read_panels
from lagwise.data.reading.kinds import checked_kind, without_codes
from lagwise.data.reading.layouts import to_panel
from lagwise.data.reading.table import frame_table
from lagwise.data.universe import most_traded, overnight_bars, read_members, thin_bars

Source = str | os.PathLike[str] | pd.DataFrame


def read_market(source: Source, /, **options: Any) -> Market:
    """Read a file, a folder or glob of files, or a DataFrame.

    `options` are the keys of a scenario's [data] table, described in `DataOptions`. The market's
    `notes` say what was chosen and what was left out.
    """
    chosen = DataOptions.of(options)
    prices = chosen.kind == "prices"
    panel, index = _read(source, chosen), chosen.index
    if index is not None and index not in panel.names:
        panel = _with_index_file(panel, index, chosen)
        index = panel.names[-1]
    if chosen.resample is not None:
        panel = resampled(panel, chosen.resample, prices)
        panel = panel.noting(f"Bars are {chosen.resample}, each dated by its last day.")
    market = _with_universe(Market.of_panel(panel, prices, index, chosen), panel, chosen)
    if chosen.start:
        market = market[row_at(market.times, chosen.start, last=False) :]
        if not len(market):
            raise _nothing_between(panel, chosen)
    return (
        replace(market, name=Path(source).name) if isinstance(source, str | os.PathLike) else market
    )


def _read(source: Source, options: DataOptions, option: str = "kind") -> Panel:
    """Prices or simple returns, from a little before `options.start`."""
    if not isinstance(source, str | os.PathLike):
        panel = to_panel(frame_table(source, options), options, "asset")
        return _ready(_tidied(panel, options), options, option)
    panels, files = read_panels(find_files(Path(source).expanduser()), options)
    with naming(source):
        if options.resample is None:
            panel = joined(panels, files)
            return _ready(_tidied(panel, options), options, option)
        # Files may then differ in their bars, as long as each fills whole days.
        prices = options.kind == "prices"
        whole = replace(options, start=None, end=None) if len(panels) > 1 else options
        days = [_ready(_tidied(panel, options), whole, option) for panel in panels]
        panel = joined([resampled(panel, "daily", prices) for panel in days], None)
        return _between(panel, options)


def _tidied(panel: Panel, options: DataOptions) -> Panel:
    """Without empty columns and empty weekends, which would pass for assets and bars."""
    panel = without_codes(panel, options.kind)
    empty = np.isnan(panel.values[-1])
    empty[empty] = np.isnan(panel.values[:, empty]).all(axis=0)
    if empty.all():
        raise DataError("It holds no numbers, only missing values. Export it again.")
    if empty.any():
        names = np.array(panel.names, object)
        panel = panel.changed(lambda a: a.compress(~empty, axis=1), names=tuple(names[~empty]))
        panel = panel.noting(f"Assets with no values, left out: {some(names[empty], 10)}.")
    # Only until a weekend first has a value: what comes later must not change the earlier bars.
    weekends = np.flatnonzero(panel.times.day_of_week >= 5)
    idle = list(takewhile(lambda row: np.isnan(panel.values[row]).all(), weekends))
    if idle:
        panel = panel.rows(np.delete(np.arange(len(panel.times)), idle))
        panel = panel.noting(f"{len(idle):,} empty weekend rows are left out.")
    return panel


def _ready(panel: Panel, options: DataOptions, option: str) -> Panel:
    return checked_kind(_between(panel, options), options.kind, option)


def _between(panel: Panel, options: DataOptions) -> Panel:
    """The bars asked for, and those before them that the first return and `top` draw on."""
    times = panel.times
    first = row_at(times, options.start, last=False) if options.start else 0
    stop = row_at(times, options.end, last=True) if options.end else len(times)
    if first >= stop:
        raise _nothing_between(panel, options)
    earlier = max(options.max_gap + 1, options.top_window if options.top else 0)
    return panel.rows(slice(0 if options.resample else max(first - earlier, 0), stop))


def _nothing_between(panel: Panel, options: DataOptions) -> OptionError:
    bounds = [f"data.{k} is {v}" for k, v in (("start", options.start), ("end", options.end)) if v]
    return OptionError(
        f"{' and '.join(bounds)}, which leaves no bars: the data runs from "
        f"{stamp(panel.times[0])} to {stamp(panel.times[-1])}. Choose dates within it."
    )


def _with_index_file(panel: Panel, index: str, options: DataOptions) -> Panel:
    if not os.path.isfile(os.path.expanduser(index)):  # noqa: PTH111, PTH113 (any text is safe here)
        raise OptionError(
            f'data.index is "{index}", which is neither an asset nor a file. '
            f"{suggest(index, panel.names, most=8)}"
        )
    shared = ("end", "decimal", "day_first", "encoding", "timezone", "resample")
    kind = options.index_kind or options.kind
    own = DataOptions(kind, **{name: getattr(options, name) for name in shared})
    found = _read(index, own, "index_kind")
    if options.resample is not None:  # each may have its last bar on another day of the period
        both = (panel, options.kind == "prices"), (found, kind == "prices")
        panel, found = (resampled(one, options.resample, prices) for one, prices in both)
        panel, found = ending_together(panel, found, options.resample)
    with naming(index):
        panel = with_index(panel, options.kind == "prices", found, kind == "prices")
    return panel.noting(f'The index, "{panel.names[-1]}", is from {Path(index).name}.')


def _with_universe(market: Market, panel: Panel, options: DataOptions) -> Market:
    members, hidden, notes = None, None, list(market.notes)
    assets = np.array([name != market.index for name in market.columns])
    if options.membership is not None:
        with naming(options.membership):
            path = Path(options.membership).expanduser()
            members, note = read_members(path, market.times, market.columns, options)
        notes.append(f"Membership is from {path.name}: {note}")
    if options.top is not None:
        if panel.traded is None:
            raise OptionError(
                f"data.top is {options.top}, but the data has no volume to rank by. Give files "
                f"with a volume column, or name the members with {setting('membership')}."
            )
        recent = pd.DataFrame(market.priced).rolling(market.max_gap + 1, min_periods=1).max()
        eligible = recent.to_numpy(bool) & assets & (True if members is None else members)
        members = most_traded(panel.traded, eligible, options.top, options.top_window)
        notes.append(
            f"The universe is the top {options.top:,} by value traded over the last "
            f"{options.top_window:,} bars."
        )
    if not options.overnight:
        hidden = overnight_bars(market.times)
        notes.append("The first bar after each close stays out of the windows.")
    if options.thin_bars is not None:
        counted = assets & (np.ones_like(market.priced) if members is None else members)
        thin = thin_bars(market.values, counted, options.thin_bars)
        hidden = thin if hidden is None else hidden | thin
        notes.append(
            f"Bars on which over {options.thin_bars:.0%} of the assets return zero stay out of "
            "the windows."
        )
    if members is not None:
        members |= ~assets
    return replace(market, members=members, hidden=hidden, notes=tuple(notes))
