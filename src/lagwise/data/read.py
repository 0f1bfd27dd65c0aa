"""A file, a folder, a glob or a frame becomes a market."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from lagwise.core.abridged import Abridged
from lagwise.core.errors import OptionError, some, suggest
from lagwise.core.signatures import takes
from lagwise.data.calendars.joining import aligned
from lagwise.data.calendars.merging import merged
from lagwise.data.calendars.part import Part
from lagwise.data.calendars.periods import DAY, INSTANT, length_of
from lagwise.data.calendars.stamping import Side
from lagwise.data.index import beside, with_index
from lagwise.data.market import Market
from lagwise.data.options import DataOptions
from lagwise.data.panel import Panel, rows_between
from lagwise.data.reading.files import naming
from lagwise.data.risk_free import with_risk_free
from lagwise.data.sources import Source, is_file, is_path, named, nothing_between, read_parts
from lagwise.data.universe import with_universe, without_outsiders

__all__ = ["Source", "read_market"]

_FOR_INDEX = ("start", "end", "decimal", "day_first", "encoding", "timezone", "resample")


@takes(DataOptions)
def read_market(source: Source, /, **options: Any) -> Market:
    """Read a file, a folder or glob of files, or a pandas or Polars frame.

    The options are the keys of a scenario's [data] table. The market's `notes` say what was
    chosen and what was left out.
    """
    chosen = DataOptions.of(options)
    parts, index = read_parts(source, chosen), chosen.index
    if index is None or any(index in part.panel.names for part in parts):
        with named(source):
            panels = aligned(parts, chosen.resample, chosen.stamped if chosen.resample else None)
            panel = _joined(panels, chosen)
    else:
        panel = _with_index_file(parts, index, chosen)
        index = panel.names[-1]
    market = Market.of_panel(panel, chosen.kind == "prices", index, chosen)
    market = with_universe(market, panel.traded, chosen)
    # A new bar that ends at midnight is the last of the day before.
    by_end = chosen.resample is not None and length_of(chosen.resample) < DAY
    if not (rows := rows_between(market.times - INSTANT if by_end else market.times, chosen)):
        raise nothing_between(market.times, chosen)
    if chosen.risk_free is not None:
        market = with_risk_free(market, rows.start, source, chosen.risk_free, chosen)
    market = without_outsiders(market[rows.start : rows.stop])
    return replace(market, name=Path(source).name) if is_path(source) else market


def _joined(panels: list[Panel], options: DataOptions) -> Panel:
    """One panel, without the empty columns that would pass for assets."""
    panel = merged(panels, options)
    empty = np.isnan(panel.values[-1])
    empty[empty] = np.isnan(panel.values[:, empty]).all(axis=0)
    if empty.any() and not empty.all():
        gone = list(compress(panel.names, empty))
        note = Abridged(f"Assets with no values, left out: {some(gone, 10)}.", gone)
        panel = panel.columns(~empty).noting(note)
    if options.resample is None:
        return panel
    if length_of(options.resample) < DAY:
        return panel.noting(f"Bars last {options.resample}, and each has the time of its end.")
    return panel.noting(f"Bars are {options.resample}, each dated by its last day.")


def _with_index_file(parts: list[Part], index: str, options: DataOptions) -> Panel:
    if not is_file(index):
        names = [name for part in parts for name in part.panel.names]
        raise OptionError(
            f'data.index is "{index}", which is neither an asset nor a file. '
            f"{suggest(index, names, most=8)}"
        )
    kind, prices = options.index_kind or options.kind, options.kind == "prices"
    own = DataOptions(kind, **{name: getattr(options, name) for name in _FOR_INDEX})
    # An index that runs on after the assets' last hour would close a day later than they do.
    hours = options.hours if options.resample and kind == "prices" else None
    found = read_parts(index, replace(own, stamped=options.stamped, hours=hours), "index_kind")
    with naming(index):
        if options.resample is None:
            panel = _joined([parts[0].panel], options)
            side: Side | None = options.stamped and "end"  # starts have been moved by now
            panel = with_index(panel, prices, found[0].panel, kind == "prices", side)
        else:
            panels = aligned([*parts, *found], options.resample, options.stamped)
            panel, alone = _joined(panels[: len(parts)], options), merged(panels[len(parts) :], own)
            panel = beside(panel, prices, alone, kind == "prices")
    return panel.noting(f'The index, "{panel.names[-1]}", is from {Path(index).name}.')
