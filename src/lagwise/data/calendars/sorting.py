"""Files and tables are sorted into parts, each of which has bars of one kind."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools
from lagwise.core.clock import days_between
from lagwise.core.errors import some
from lagwise.data.calendars.joining import aligned
from lagwise.data.calendars.merging import merged
from lagwise.data.calendars.part import Part
from lagwise.data.calendars.periods import DAY, FEW_BARS, covered_length, name_of
from lagwise.data.calendars.stamping import anchor_of, shared_side
from lagwise.data.options import DataOptions
from lagwise.data.panel import Panel

_FEWEST = 3  # bars, before an asset's own calendar shows


def parts_of(panels: Sequence[Panel], sources: Sequence[str], options: DataOptions) -> list[Part]:
    """Files that continue each other make one part, and assets with longer bars a part apart."""
    runs: dict[Hashable, list[int]] = defaultdict(list)
    run_of: dict[Hashable, int] = {}
    for place, panel in enumerate(panels):
        kind = panel.intraday, panel.times.tz is None
        keys = [(name, kind) for name in panel.names]
        run = next((run_of[key] for key in keys if key in run_of), place)
        run_of |= dict.fromkeys(keys, run)
        runs[run].append(place)
    parts = []
    for places in runs.values():
        panel = merged([panels[place] for place in places], options)
        whole = Part.of(panel, sources[places[0]], options.kind == "prices")
        parts += _by_length(whole, options)
    return parts


def _by_length(whole: Part, options: DataOptions) -> list[Part]:
    """Longer bars may stay among shorter ones only where their stamps are their closes."""
    given = ~np.isnan(whole.panel.values)
    if whole.length is None or given.all():
        return [whole]
    sparse = ~(given[1:] & given[:-1]).any(axis=0) & (given.sum(axis=0) >= FEW_BARS)
    groups = {
        kind: chosen
        for kind, chosen in _calendars(whole.panel, given, sparse).items()
        if kind[0] > whole.length
    }
    rest = ~np.any([np.zeros_like(sparse), *groups.values()], axis=0)
    if rest.all() or not rest.any():
        return [whole]
    shorter, *longer = (_alone(whole, given, chosen) for chosen in (rest, *groups.values()))
    if options.resample is None and not any(_early(part, shorter, options) for part in longer):
        return [whole]
    return [shorter, *longer]


def _early(long: Part, short: Part, options: DataOptions) -> bool:
    """Whether the longer bars are stamped before their closes were known."""
    if options.stamped is not None or long.length is None:
        return options.stamped == "start"
    if long.intraday:
        return shared_side(short.panel.times, long.panel.times, long.length) == "start"
    return long.anchor in ("start", "sunday")


def with_one_end_per_period(panel: Panel, options: DataOptions) -> Panel:
    """In one table too, calendar and business ends of weeks or months are the same bar."""
    if len(panel.times) < _FEWEST or panel.intraday:
        return panel
    steps = days_between(panel.times)
    if steps.mean() < 2 or steps.min() > 3:  # daily bars, or no two rows that could be one
        return panel
    given = ~np.isnan(panel.values)
    groups = _calendars(panel, given, given.sum(axis=0) >= _FEWEST)
    lengths = {length for length, _ in groups}
    if len(lengths) != 1 or DAY in lengths or any(anchor == "middle" for _, anchor in groups):
        return panel
    chosen = list(groups.values())
    chosen[0] |= ~np.any(chosen, axis=0)
    whole = Part(panel, "", True, None)
    parts = [replace(_alone(whole, given, one), length=min(lengths)) for one in chosen]
    one = merged(aligned(parts, name_of(min(lengths)), options.stamped), options)
    if np.count_nonzero(~np.isnan(one.values)) < np.count_nonzero(given):
        return panel  # some asset has shorter bars for a time
    order = [one.names.index(name) for name in panel.names]
    return one.changed(lambda array: array.take(order, axis=1), names=panel.names)


def _calendars(panel: Panel, given: Bools, among: Bools) -> dict[tuple[pd.Timedelta, str], Bools]:
    """Columns by the length of their bars, and by where in its period each is dated."""
    groups: dict[tuple[pd.Timedelta, str], Bools] = defaultdict(lambda: np.zeros_like(among))
    for column in np.flatnonzero(among):
        times = panel.times[given[:, column]]
        length = covered_length(times) or DAY
        if not panel.intraday:
            groups[length, anchor_of(times, length) if length > DAY else "end"][column] = True
        elif (times[1:] - times[:-1] == length).mean() >= 0.5:  # not just a thin asset
            groups[length, "end"][column] = True
    return groups


def _alone(whole: Part, given: Bools, chosen: Bools) -> Part:
    panel = whole.panel.columns(chosen).rows(given[:, chosen].any(axis=1))
    return Part.of(panel, some(panel.names, 2), whole.prices)
