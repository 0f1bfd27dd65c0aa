"""Faults in which cells are there: thin rows, absent rows, long gaps, and survivors."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats
from lagwise.core.clock import days_between, stamp
from lagwise.data.market import Market
from lagwise.data.options import setting
from lagwise.data.quality.fault import Case, Fault, count

_MOST_CASES = 1_000


def thin_rows(market: Market) -> Iterator[Fault]:
    """Rows with under a quarter of the usual number of prices, or on which hardly any moves."""
    priced = np.count_nonzero(market.priced, axis=1)
    usual = pd.Series(priced).rolling(21, center=True, min_periods=1).median().to_numpy()
    empty = np.flatnonzero((4 * priced < usual) & (usual >= 4))
    if len(empty):
        yield Fault(
            "empty-rows",
            count(len(empty), "nearly empty row"),
            "Holidays, or rows from another calendar. The assets that miss a row book its move a "
            "bar later, and so seem to lag. Drop those rows.",
            tuple(
                Case(None, market.times[row], f"{priced[row]:,} of about {usual[row]:,.0f} assets")
                for row in empty[np.argsort(priced[empty] - usual[empty], kind="stable")][
                    :_MOST_CASES
                ]
            ),
        )
    still = np.count_nonzero(market.values == 0, axis=1)
    filled = (still >= 0.8 * priced) & (priced >= 4) & (4 * priced >= usual)
    rows = np.flatnonzero(filled if market.hidden is None else filled & ~market.hidden)
    if len(rows):
        yield Fault(
            "filled-rows",
            f"{count(len(rows), 'row')} on which hardly any price moves",
            "Probably holidays, filled with the last price. Drop them, or keep them out of the "
            f"windows with {setting('thin_bars', 0.5)}.",
            tuple(
                Case(None, market.times[row], f"{still[row]:,} of {priced[row]:,} unchanged")
                for row in rows[:_MOST_CASES]
            ),
        )


def absent_rows(market: Market) -> Iterator[Fault]:
    """Holes in the calendar that are not nights, weekends or holidays."""
    if len(market) < 10:
        return
    days = days_between(market.times)
    step = np.median(days)
    if step > 0.75:
        holes = days > max(1.5 * step, step + 9)
    elif market.periods_per_year * step > 360:  # round the clock
        holes = days > 1.5 * step
    else:
        holes = (days > 10) | (days > 1.5 * step) & (np.diff(market.times.day) == 0) & _rare(days)
    rows = np.flatnonzero(holes)
    if len(rows):
        yield Fault(
            "absent-rows",
            f"{count(len(rows), 'gap')} in the calendar, where rows are absent",
            "Outages or closures. The next bar holds the whole move, and counts as one bar.",
            tuple(
                Case(None, market.times[row], f"no row until {stamp(market.times[row + 1])}")
                for row in rows[np.argsort(-days[rows], kind="stable")][:_MOST_CASES]
            ),
        )


def _rare(gaps: Floats) -> Bools:
    """A lunch break comes every day."""
    _, places, counts = np.unique(gaps, return_inverse=True, return_counts=True)
    return counts[places] < 0.5 * max((gaps > 0.25).sum(), 3)


def listings(market: Market) -> Iterator[Fault]:
    """Assets that come back after being delisted; and a panel in which none ever ends."""
    assets = len(market.columns)
    changes = np.flatnonzero(market.priced[1:] != market.priced[:-1])
    rows, columns = np.divmod(changes + assets, assets)
    order = np.argsort(columns, kind="stable")
    rows, columns = rows[order], columns[order]
    returning = market.priced[rows[1:], columns[1:]] & (columns[1:] == columns[:-1])
    back = np.flatnonzero(returning & (np.diff(rows) > market.max_gap))
    left, came, columns = rows[back] - 1, rows[back + 1], columns[back]
    moves = np.full(len(back), np.nan)
    if market.prices is not None:
        before = market.prices[left, columns]
        np.divide(market.prices[came, columns] - before, before, out=moves, where=before > 0)
    cases = []
    for at in np.lexsort((left - came, -np.abs(np.nan_to_num(moves))))[:_MOST_CASES]:
        detail = f"back on {stamp(market.times[came[at]])}"
        detail += "" if np.isnan(moves[at]) else f", {moves[at]:+z.0%} not counted"
        cases.append(Case(market.columns[columns[at]], market.times[left[at]], detail))
    if cases:
        yield Fault(
            "gaps",
            f"{count(len(back), 'gap')} of over {count(market.max_gap, 'bar')} in prices",
            "Each counts as a delisting and a fresh start, so the move across it is never earned. "
            f"If these are pauses in trading, raise {setting('max_gap')}.",
            tuple(cases),
        )
    yield from _survivors(market)


def _survivors(market: Market) -> Iterator[Fault]:
    held = market.priced if market.members is None else market.priced & market.members
    ever, still = held.any(axis=0), held[-market.max_gap - 1 :].any(axis=0)
    years = (market.times[-1] - market.times[0]).days / 365.25
    assets = int(ever.sum()) - (market.index is not None)
    # Some 5% of listed stocks go in a year, so none going is a sign only over enough of them.
    if assets >= 10 and years >= 1 and assets * years >= 40 and (ever == still).all():
        late = int((ever & ~held[: market.max_gap + 1].any(axis=0)).sum())
        yield Fault(
            "survivors",
            f"None of the {assets:,} assets ends in {years:.1f} years"
            + (f", though {late:,} had a late start" if late else "")
            + ": if they are stocks, funds or coins, these are likely survivors only",
            "Assets chosen for having lasted drift upward, which flatters any rule that is long. "
            "Add the delisted ones. Indices and portfolios are not affected.",
        )
