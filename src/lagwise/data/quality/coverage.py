"""Faults in which cells are there: thin rows, absent rows and long gaps.

Regular closures, such as nights, lunch breaks and weekends, are none of these.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Ints
from lagwise.core.clock import Moments, bar_length, days_between, is_intraday, stamp
from lagwise.data.market import Market
from lagwise.data.options import setting
from lagwise.data.quality.fault import MOST_CASES, Case, Fault, count
from lagwise.kernels.units import CLOSED, DAY, STALE

_LONGEST_HOLIDAY = 10  # days from one bar to the next
_LONGEST_WEEKEND = 4


def thin_rows(market: Market) -> Iterator[Fault]:
    """Rows with under a quarter of the usual number of prices, or on which hardly any moves."""
    priced = np.count_nonzero(market.priced, axis=1)
    usual = pd.Series(priced).rolling(21, center=True, min_periods=1).median().to_numpy()
    empty = np.flatnonzero((4 * priced < usual) & (usual >= 4))
    intraday = is_intraday(market.times)
    if intraday:
        empty = empty[~_recurs(market.times, empty)]
    if len(empty):
        closed = (market.status[empty] == CLOSED).sum(axis=1)
        empty = empty[4 * priced[empty] < usual[empty] - closed]
    if len(empty):
        yield Fault(
            "empty-rows",
            count(len(empty), "nearly empty row"),
            "Holidays, or rows from another calendar. The assets that miss a row book its move a "
            "bar later, and so seem to lag. Drop those rows.",
            tuple(
                Case(None, market.times[row], f"{priced[row]:,} of about {usual[row]:,.0f} assets")
                for row in empty[np.argsort(priced[empty] - usual[empty], kind="stable")][
                    :MOST_CASES
                ]
            ),
        )
    still = np.count_nonzero(market.values == 0, axis=1)
    filled = (still >= 0.8 * priced) & (priced >= 4) & (4 * priced >= usual)
    if filled.any() and intraday:  # in short bars a few stand still by chance
        filled &= (still.sum() / priced.sum()) ** still * len(market) < 0.01
    rows = np.flatnonzero(filled if market.hidden is None else filled & ~market.hidden)
    if len(rows):
        yield Fault(
            "filled-rows",
            f"{count(len(rows), 'row')} on which hardly any price moves",
            "Probably holidays, filled with the last price. Drop them, or keep them out of the "
            f"windows with {setting('thin_bars', 0.5)}.",
            tuple(
                Case(None, market.times[row], f"{still[row]:,} of {priced[row]:,} unchanged")
                for row in rows[:MOST_CASES]
            ),
        )


def _recurs(times: pd.DatetimeIndex, rows: Ints) -> Bools:
    """Whether that time of day is among `rows` again, a day or a week away.

    A run must learn an asset's hours, so it misses a closure on the first day, or one that summer
    time has just moved.
    """
    wall = Moments.of(times).wall[rows]
    return np.asarray(np.isin(wall[:, None] + DAY * np.array([-7, -1, 1, 7]), wall).any(axis=1))


def absent_rows(market: Market) -> Iterator[Fault]:
    """Holes in the calendar that are not nights, weekends or holidays."""
    if len(market) < 10:
        return
    days, length = days_between(market.times), bar_length(market.times)
    # Against the steps around it, since the bars may change their length.
    step = pd.Series(days).rolling(7, center=True, min_periods=1).median().to_numpy()
    holes = days > np.maximum(1.5 * step, step + _LONGEST_HOLIDAY - 1)
    if is_intraday(market.times) and length >= pd.Timedelta(minutes=1):  # shorter ones are uneven
        holes |= _outages(market.times, length)
    rows = np.flatnonzero(holes)
    if len(rows):
        yield Fault(
            "absent-rows",
            f"{count(len(rows), 'gap')} in the calendar, where rows are absent",
            "Outages or closures. The next bar holds the whole move, and counts as one bar. "
            "Nothing is earned across one that is longer than max_gap.",
            tuple(
                Case(None, market.times[row], f"no row until {stamp(market.times[row + 1])}")
                for row in rows[np.argsort(-days[rows], kind="stable")][:MOST_CASES]
            ),
        )


def _outages(times: pd.DatetimeIndex, length: pd.Timedelta) -> Bools:
    """By step, whether it skips bars within the usual hours, other than by closing early.

    Those are the hours of a week before and after; or of a day, where the data is shorter.
    """
    instants, wall = Moments.of(times)
    step = length // pd.Timedelta(microseconds=1)
    holes = np.diff(instants) > 1.5 * step
    skipped = np.stack([wall[:-1][holes] + step, wall[1:][holes] - step])
    usual = np.zeros(skipped.shape, bool)
    for days in (1, 7):
        others = np.stack([skipped - days * DAY, skipped + days * DAY])
        inside = (others >= wall[0]) & (others <= wall[-1])
        present = (np.isin(others, wall) | ~inside).all(axis=0)
        usual = np.where(inside.any(axis=0), present, usual)
    same_day = skipped[0] // DAY == skipped[1] // DAY
    holes[holes] = np.where(same_day, usual.any(axis=0), usual.all(axis=0))
    return holes


def gaps(market: Market) -> Iterator[Fault]:
    """Assets that come back after a long halt, or after being delisted."""
    assets = len(market.columns)
    changes = np.flatnonzero(market.priced[1:] != market.priced[:-1])
    rows, columns = np.divmod(changes + assets, assets)
    order = np.argsort(columns, kind="stable")
    rows, columns = rows[order], columns[order]
    back = np.flatnonzero(market.priced[rows[1:], columns[1:]] & (columns[1:] == columns[:-1]))
    if not len(back):
        return
    left, came, columns = rows[back] - 1, rows[back + 1], columns[back]
    status = market.status[came - 1, columns]
    lasting = (market.times[came] - market.times[left]).days > _LONGEST_WEEKEND
    kept = (status > STALE) | ((status == STALE) & lasting)
    left, came, columns, earned = left[kept], came[kept], columns[kept], status[kept] == STALE
    moves = np.full(len(left), np.nan)
    if market.prices is not None:
        before = market.prices[left, columns]
        np.divide(market.prices[came, columns] - before, before, out=moves, where=before > 0)
    moves[earned] = market.values[came, columns][earned]
    cases = []
    for at in np.lexsort((left - came, -np.abs(np.nan_to_num(moves))))[:MOST_CASES]:
        detail = f"back on {stamp(market.times[came[at]])}"
        detail += "" if np.isnan(moves[at]) else f", {moves[at]:+z.0%}"
        detail += "" if earned[at] else ", as a new listing"
        cases.append(Case(market.columns[columns[at]], market.times[left[at]], detail))
    if cases:
        yield Fault(
            "gaps",
            f"{count(len(left), 'long gap')} in prices",
            "A holding cannot be sold during a gap, and takes the move when the price returns. "
            f"After a gap of more than {setting('max_gap', market.max_gap)} the asset is a new "
            "listing, and the move is never earned.",
            tuple(cases),
        )
