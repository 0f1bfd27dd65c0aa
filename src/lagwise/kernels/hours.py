"""Tell an asset's regular closures from its gaps, by when it has had prices so far."""

import numpy as np
from numpy.typing import NDArray

from lagwise.kernels.jit import Bools, Codes, Ints, inner
from lagwise.kernels.units import CLOSED, DAY, MISSING, PRICED, STALE, UNLISTED

MINUTE, MINUTES = 60_000_000, 1_440
EPOCH = 4_000_000  # added to the number of a day, so that 0 can stand for never

# What is kept of each asset. The last seven rows hold the last day it was priced on each weekday.
LISTED, MISSED, MISSED_SINCE, FIRST, LAST_DAY, LAST_CLOSURE, ABSENCE, SHUT_SINCE, WEEKDAY = range(9)
FIELDS = WEEKDAY + 7
LAST_BAR, VISITED = MINUTES, MINUTES + 1

LONGEST_CLOSURE = 4  # days: a weekend between two holidays
SHORTEST_CLOSURE = 30  # minutes
UNRELIABLE = 50  # more misses than prices by this many, in its own hours, and it has no hours
SURPRISE = 20  # the misses that a price counts for when it ends a closure at a new time of day


@inner
def judge(
    instants: Ints,
    wall: Ints,
    priced: Bools,
    limits: tuple[int, int, int, int],
    assets: Ints,
    lit: NDArray[np.int32],
    market: Ints,
    status: Codes,
) -> None:
    """Fill in `status`.

    Args:
        limits: the missed bars and the time that make an asset stale; then those that delist it.
        lit: by minute of the day and asset, the last day on which it had a price then.
        market: by minute of the day, the last bar that opened it; then the last bar of all, and
            the bar that opened its minute on an earlier day.
    """
    stale_bars, stale_time, most_bars, most_time = limits
    settled, last_day, dark, anyone = False, 0, 0, 0
    for bar in range(len(instants)):
        now, row = instants[bar], status[bar]
        day, minute = wall[bar] // DAY + EPOCH, wall[bar] % DAY // MINUTE
        weekday = (day - EPOCH + 3) % 7
        last = market[LAST_BAR]
        intraday = last != 0 and now - last < 0.75 * DAY
        if last == 0 or last // MINUTE != now // MINUTE:
            market[VISITED], market[minute] = market[minute], now
        visited, market[LAST_BAR] = market[VISITED], now
        # Where the bar before had the same day and prices, and nobody owes any, little changes.
        if not (settled and day == last_day and _is_repeat(priced, bar, lit[minute], day, row)):
            dark, anyone, owed = _note_prices(
                priced[bar], now, day, weekday, assets, lit[minute], row
            )
            settled, last_day = not dark and not owed, day
        if dark:
            holiday = (intraday and not anyone) or _is_holiday(priced[bar], day, assets)
            for i in range(len(row)):
                if row[i] == PRICED or not assets[LISTED, i]:
                    continue
                closed = False
                if day - assets[LAST_DAY, i] <= LONGEST_CLOSURE:
                    # Only a time of day that the market has seen since the listing can be judged.
                    known = intraday and visited != 0 and assets[FIRST, i] <= visited
                    if _shuts_on(weekday, day, now, assets, i) or (
                        known and assets[ABSENCE, i] < UNRELIABLE and _shuts_at(minute, day, lit, i)
                    ):
                        closed, assets[LAST_CLOSURE, i] = True, day
                    else:
                        closed = holiday and (not anyone or _has_closures(day, assets, i))
                assets[SHUT_SINCE, i] = (assets[SHUT_SINCE, i] or now) if closed else 0
                if not closed:
                    if assets[MISSED, i] == 0:
                        assets[MISSED_SINCE, i] = now
                    assets[MISSED, i] += 1
                    if 0 < day - lit[minute, i] <= 7:
                        assets[ABSENCE, i] = min(assets[ABSENCE, i] + 1, 2 * UNRELIABLE)
                missed, waited = assets[MISSED, i], now - assets[MISSED_SINCE, i]
                if missed > most_bars or (missed and waited >= most_time):
                    assets[LISTED, i] = 0
                elif missed > stale_bars and waited >= stale_time:
                    row[i] = STALE
                else:
                    row[i] = CLOSED if closed else MISSING


@inner
def _is_repeat(priced: Bools, bar: int, lit: NDArray[np.int32], day: int, row: Codes) -> bool:
    changed = False
    for i in range(len(row)):
        changed |= priced[bar, i] != priced[bar - 1, i]
        row[i], lit[i] = (PRICED, day) if priced[bar, i] else (UNLISTED, lit[i])
    return not changed


@inner
def _note_prices(
    priced: Bools,
    now: int,
    day: int,
    weekday: int,
    assets: Ints,
    lit: NDArray[np.int32],
    row: Codes,
) -> tuple[int, int, int]:
    """Returns how many listed assets have no price, how many have one, and their absences.

    Each loop is simple enough to be vectorised.
    """
    listed, first, last = assets[LISTED], assets[FIRST], assets[LAST_DAY]
    missed, absence, seen = assets[MISSED], assets[ABSENCE], assets[WEEKDAY + weekday]
    shut = assets[SHUT_SINCE]
    dark = anyone = trouble = 0
    for i in range(len(row)):
        dark += listed[i] * (not priced[i])
        anyone += priced[i]
        trouble += priced[i] * (1 - listed[i] + missed[i] + absence[i] + (shut[i] != 0))
    for i in range(len(row) if trouble else 0):
        if priced[i]:
            if not listed[i] and day - last[i] > LONGEST_CLOSURE:
                first[i] = now  # one that is soon back may only have been closed
            if shut[i] and day - lit[i] > 7:  # so it may only be thinly traded
                absence[i] = min(absence[i] + SURPRISE, 2 * UNRELIABLE)
            if shut[i] and now - shut[i] < SHORTEST_CLOSURE * MINUTE:
                assets[LAST_CLOSURE, i] = 0  # it was none, so its next miss is no holiday
            listed[i], missed[i], absence[i], shut[i] = 1, 0, max(absence[i] - 1, 0), 0
    for i in range(len(row)):
        last[i], seen[i] = (day, day) if priced[i] else (last[i], seen[i])
    for i in range(len(row)):
        row[i], lit[i] = (PRICED, day) if priced[i] else (UNLISTED, lit[i])
    return dark, anyone, trouble


@inner
def _shuts_on(weekday: int, day: int, now: int, assets: Ints, i: int) -> bool:
    """No price on this weekday for eight weeks. For all but weekends, that takes some evidence."""
    if day - assets[WEEKDAY + weekday, i] <= 56:
        return False
    open_days = 0
    for other in range(7):
        open_days += day - assets[WEEKDAY + other, i] <= 14
    return weekday >= 5 or (open_days >= 4 and now - assets[FIRST, i] > 21 * DAY)


@inner
def _shuts_at(minute: int, day: int, lit: NDArray[np.int32], i: int) -> bool:
    """No price for a week in a long enough stretch of the day around this minute."""
    if day - lit[minute, i] <= 7:
        return False
    length = 1
    for way in (-1, 1):
        for away in range(1, SHORTEST_CLOSURE):
            if day - lit[(minute + way * away) % MINUTES, i] <= 7:
                break
            length += 1
    return length >= SHORTEST_CLOSURE - 1


@inner
def _has_closures(day: int, assets: Ints, i: int) -> bool:
    return bool(day - assets[LAST_CLOSURE, i] <= 8 and assets[ABSENCE, i] < UNRELIABLE)


@inner
def _is_holiday(priced: Bools, day: int, assets: Ints) -> bool:
    """Whether all the assets that keep hours are shut together, while others trade."""
    others = False
    for i in range(len(priced)):
        if priced[i] and _has_closures(day, assets, i):
            return False
        others |= priced[i]
    return others
