"""Who is in the universe at each bar, and which bars stay out of windows. All of it is causal."""

import re
import unicodedata
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.arrays import Bools, Floats
from lagwise.core.errors import DataError, OptionError, some
from lagwise.data.limits import MAX_ASSETS, check_assets
from lagwise.data.market import Market
from lagwise.data.options import DataOptions, setting
from lagwise.data.reading.dates import to_stamps
from lagwise.data.reading.delimited import Row
from lagwise.data.reading.files import naming
from lagwise.data.reading.formats import read_text
from lagwise.data.reading.headers import find_dates
from lagwise.data.reading.numbers import are_missing, strings
from lagwise.data.reading.vocabulary import key, named
from lagwise.kernels.units import STALE

_STARTS = {"start", "startdate", "from", "added", "dateadded", "entry", "begin", "mbrstartdt"}
_ENDS = {"end", "enddate", "ending", "to", "thru", "removed", "dateremoved", "exit", "mbrenddt"}
_YES, _NO = {"1", "1.0", "true", "yes", "x"}, {"", "0", "0.0", "false", "no"}
_FORMS = "Give columns asset,start,end; or date,asset; or a date and a column of 1 or 0 per asset."

Span = tuple[str, int, int]  # an asset, its first bar, and the bar after its last


def with_universe(market: Market, traded: Floats | None, options: DataOptions) -> Market:
    """With its members, and the bars that stay out of windows. `traded` is the value traded."""
    members, hidden, notes = None, None, list(market.notes)
    assets = np.array([name != market.index for name in market.columns])
    if options.membership is not None:
        with naming(options.membership):
            path = Path(options.membership).expanduser()
            members, note = read_members(path, market.times, market.columns, options)
        notes.append(note)
    if options.top is not None:
        if traded is None:
            raise OptionError(
                f"data.top is {options.top}, but the data has no volume to rank by. Give files "
                f"with a volume column, or name the members with {setting('membership')}."
            )
        alive = market.priced if market.priced.all() else market.status < STALE
        eligible = alive & assets & (True if members is None else members)
        members = most_traded(traded, eligible, options.top, options.top_window)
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
    check_assets(int((market.priced if members is None else members).sum(axis=1).max()))
    if members is not None:
        members |= ~assets
    return replace(market, members=members, hidden=hidden, notes=tuple(notes))


def without_outsiders(market: Market) -> Market:
    """A very wide market keeps only the assets that are members at some time."""
    if market.members is None or len(market.columns) <= MAX_ASSETS:
        return market
    ever = np.asarray(market.members.any(axis=0))
    note = f"Assets that are never members, left out: {(~ever).sum():,}."
    return replace(market[list(compress(market.columns, ever))], notes=(*market.notes, note))


def read_members(
    path: Path, times: pd.DatetimeIndex, names: tuple[str, ...], options: DataOptions
) -> tuple[Bools, str]:
    """Membership by bar and asset, and a note on the names that the data lacks."""
    header, *rows = read_text(path, DataOptions(encoding=options.encoding)).table_rows() or [[]]
    rows = [(row + [""] * len(header))[: len(header)] for row in rows]
    days = times.tz_localize(None).normalize()
    keys = [key(label) for label in header]
    by_interval = _STARTS & set(keys) and len(header) < 20
    spans = (_intervals if by_interval else _snapshots)(header, rows, days, options.day_first)
    members = np.zeros((len(times), len(names)), bool)
    columns = {name: column for column, name in enumerate(names)}
    unknown: dict[str, None] = {}
    for name, first, stop in spans:
        if (column := columns.get(unicodedata.normalize("NFC", name))) is not None:
            members[first:stop, column] = True
        elif first < stop:
            unknown[name] = None
    if not members.any():
        raise DataError(
            f"It makes no asset a member on any bar. It names {some(unknown) or 'none then'}; "
            f"the data has {some(names)}. Check the names and the dates."
        )
    lacking = f" Members without data: {some(unknown)}." if unknown else ""
    ever = f"{members.any(axis=0).sum():,} assets are members at some time"
    return members, Abridged(f"Membership is from {path.name}: {ever}.{lacking}", unknown)


def _intervals(
    header: Row, rows: list[Row], days: pd.DatetimeIndex, day_first: bool | None
) -> list[Span]:
    """Both ends count, and an empty one is open."""
    start, end = (
        next((place for place, label in enumerate(header) if key(label) in words), None)
        for words in (_STARTS, _ENDS)
    )
    others = named(header, "asset") or [p for p in range(len(header)) if p not in (start, end)]
    rest = [[row[place] for place in range(len(row)) if place != start] for row in rows[:200]]
    if not others or (end is None and find_dates(rest, None)):  # an end by a name we do not know
        raise DataError(f"Its columns are {some(header)}. {_FORMS}")
    cells = strings(["" if p is None else row[p] for p in (start, end) for row in rows])
    given = ~are_missing(cells)
    bounds = np.repeat([0, len(days)], len(rows))
    if given.any():
        dates = to_stamps(cells.filter(given), day_first).local.normalize()
        ends = (np.arange(len(cells)) >= len(rows))[given]
        bounds[given] = np.searchsorted(
            days.values, (dates + pd.to_timedelta(ends * 1, "D")).values
        )
    assets = [row[others[0]] for row in rows]
    return list(zip(assets, bounds[: len(rows)], bounds[len(rows) :], strict=True))


def _snapshots(
    header: Row, rows: list[Row], days: pd.DatetimeIndex, day_first: bool | None
) -> list[Span]:
    """Each date lists all the members, who stay until the next date."""
    if len(header) < 2 or (found := find_dates([header, *rows[:200]], None)) is None:
        raise DataError(f"Its columns are {some(header) or 'none'}. {_FORMS}")
    date = found[0]
    others = [place for place in range(len(header)) if place != date]
    flags = all(row[place].lower() in _YES | _NO for row in rows for place in others)
    if not flags and len(others) > 1 and not named(header, "asset"):
        raise DataError(f"Its columns are {some(header)}. {_FORMS}")
    changes = {"action", "change", "event", "member", "ismember"} & {*map(key, header)}
    if changes and not flags:
        raise DataError(f'Its column "{min(changes)}" lists changes, not members. {_FORMS}')
    dates = to_stamps(strings([row[date] for row in rows]), day_first).local.normalize()
    which, listed = pd.factorize(dates, sort=True)
    firsts = [*np.searchsorted(days.values, listed.values).tolist(), len(days)]
    assets = (named(header, "asset") or others)[0]
    spans = []
    for row, at in zip(rows, which, strict=True):
        if flags:
            members = [header[place] for place in others if row[place].lower() in _YES]
        else:
            members = re.split(r"\s*[,;]\s*", row[assets])
        spans += [(name, firsts[at], firsts[at + 1]) for name in members]
    return spans


def most_traded(traded: Floats, eligible: Bools, top: int, window: int) -> Bools:
    """The `top` eligible assets by value traded in the `window` bars up to each close.

    Assets that tie for the last place are all kept, so that names and order never decide.
    """
    total = np.cumsum(np.nan_to_num(traded), axis=0)
    total[window:] -= total[:-window].copy()
    total[~eligible] = 0
    last = max(total.shape[1] - top, 0)
    members: Bools = (total > 0) & (total >= np.partition(total, last, axis=1)[:, [last]])
    return members


def overnight_bars(times: pd.DatetimeIndex) -> Bools:
    """The first bar after each close: a pause of four hours or more, which no lunch break is."""
    if times.is_normalized:
        raise OptionError("data.overnight is false, but these bars are not intraday. Leave it out.")
    hours = (times[1:] - times[:-1]).total_seconds().to_numpy() / 3600
    shortest = np.minimum.accumulate(hours).clip(max=12)  # the first step may itself be a night
    return np.concatenate([[True], hours >= shortest + 4])


def thin_bars(returns: Floats, members: Bools, share: float) -> Bools:
    """Bars on which over `share` of the members that have a return did not move."""
    counted = ~np.isnan(returns) & members
    thin: Bools = ((returns == 0) & counted).sum(axis=1) > share * counted.sum(axis=1)
    return thin
