"""Take bars into the history, say who is eligible, and cut windows.

An asset's place in every array of a run is its slot.
"""

import numpy as np
from numpy.typing import NDArray

from lagwise.kernels.jit import Bools, Codes, Floats, Ints, kernel
from lagwise.kernels.sums import size
from lagwise.kernels.units import (
    ABSENT,
    CLOSED,
    DAY,
    MISSING,
    MOVED,
    OBSERVED,
    PRICED,
    QUIET,
    UNCHANGED,
    UNLISTED,
)

LONGEST_WAIT = 7 * DAY  # for a bar on which all are open; some markets never have one


@kernel
def enter(
    returns: Floats,
    gaps: Floats,
    status: Codes,
    members: Bools,
    hidden: Bools,
    intraday: Bools,
    instants: Ints,
    carried: Floats,
    since: Ints,
    rows: Floats,
    kinds: Codes,
    count: int,
) -> Ints:
    """Append the bars that windows may see, and return the count of rows after each.

    A bar on which a member is closed is carried into the next, so that a row covers the same time
    for every asset. Otherwise whoever traded through the closure would seem to lead.

    Args:
        gaps: the returns up to each open; empty if they are not kept.
        members: empty if all are.
        carried: by slot, the return since the last row; NaN if there is none.
        since: one entry, the time at which carrying began; 0 if nothing is carried.
        rows: shape (1 or 2, rows, slots): the returns, then the gaps. 0 where there is none.
    """
    counts = np.empty(len(returns), np.int64)
    for bar in range(len(returns)):
        latest, closed, seen = returns[bar], False, False
        for slot in range(len(latest)):
            closed |= (status[bar, slot] == CLOSED) & (not len(members) or members[bar, slot])
            seen |= latest[slot] == latest[slot]
        waits = closed and (since[0] == 0 or instants[bar] - since[0] < LONGEST_WAIT)
        if seen:
            for slot in range(len(latest)):
                value, before = latest[slot], carried[slot]
                if len(gaps):
                    rows[1, count, slot] = _compound(before, gaps[bar, slot])
                value = before if value != value else _compound(before, value)
                carried[slot] = value if waits else np.nan
                if value == value:
                    rows[0, count, slot], kinds[count, slot] = value, MOVED - (value == 0.0)
                else:
                    quiet = intraday[bar] and CLOSED <= status[bar, slot] <= MISSING
                    rows[0, count, slot], kinds[count, slot] = 0.0, QUIET if quiet else ABSENT
            since[0] = (since[0] or instants[bar]) if waits else 0
            count += not waits and not hidden[bar]
        counts[bar] = count
    return counts


@kernel
def _compound(before: float, value: float) -> float:
    return value if before != before else (1.0 + before) * (1.0 + value) - 1.0


@kernel
def well_observed(kinds: Codes, ends: Ints, length: int, index: int) -> tuple[Bools, Bools]:
    """For the `length` rows before each of `ends`: who is observed well enough, and if `index` is.

    An asset must be present on 80% of the rows, be unchanged on at most half, and move on 5%.
    """
    slots = kinds.shape[1]
    usable, indexed = np.empty((len(ends), slots), np.bool_), np.zeros(len(ends), np.bool_)
    tally = np.zeros((3, slots), np.int32)
    stop, least = -length, OBSERVED * length - 1e-9
    for window, end in enumerate(ends):
        if end - stop >= length:
            tally[:], stop = 0, end - length
        else:
            _tally(kinds, stop - length, end - length, -1, tally)
        _tally(kinds, stop, end, 1, tally)
        stop = end
        for slot in range(slots):
            present, unchanged, moved = tally[0, slot], tally[1, slot], tally[2, slot]
            usable[window, slot] = (
                (present >= least) & (2 * unchanged <= length) & (20 * moved >= length)
            )
        indexed[window] = index >= 0 and tally[0, index] >= least
    return usable, indexed


@kernel
def _tally(kinds: Codes, first: int, stop: int, sign: int, tally: NDArray[np.int32]) -> None:
    for row in range(first, stop):
        for slot in range(kinds.shape[1]):
            kind = kinds[row, slot]
            tally[0, slot] += sign * (kind != ABSENT)
            tally[1, slot] += sign * (kind == UNCHANGED)
            tally[2, slot] += sign * (kind == MOVED)


@kernel
def transformed(rows: Floats, kinds: Codes, index: int, limits: Floats, padding: int) -> Floats:
    """Less slot `index` unless it is -1, and clipped by row; after `padding` rows of zeros."""
    out = np.zeros((padding + len(rows), rows.shape[1]))
    for row in range(len(rows)):
        base, clip = rows[row, index] if index >= 0 else 0.0, limits[row]
        for slot in range(rows.shape[1]):
            value = min(max(rows[row, slot] - base, -clip), clip)
            out[padding + row, slot] = value if kinds[row, slot] >= UNCHANGED else 0.0
    return out


@kernel
def canonical_slots(rows: Floats, ends: Ints, eligible: Bools, key_weights: Floats) -> Ints:
    """Each window's eligible slots in the order of their keys, and then the others."""
    orders = np.empty(eligible.shape, np.int64)
    keys = np.empty(rows.shape[1])
    for window, end in enumerate(ends):
        for slot in range(len(keys)):
            keys[slot] = 0.0 if eligible[window, slot] else np.inf
        for place, weight in enumerate(key_weights):
            row = rows[end - len(key_weights) + place]
            for slot in range(len(keys)):
                keys[slot] += row[slot] * weight
        order = np.argsort(keys, kind="mergesort")
        for place in range(len(order)):
            orders[window, place] = order[place]
    return orders


@kernel
def gather(values: Floats, columns: Ints, fill: float) -> Floats:
    """`values[:, columns]`, with `fill` where a column is -1."""
    out = np.empty((len(values), len(columns)))
    for row in range(len(values)):
        for slot, column in enumerate(columns):
            out[row, slot] = values[row, np.uint64(column)] if column >= 0 else fill
    return out


@kernel
def absorb(returns: Floats, priced: Bools, columns: Ints) -> tuple[Floats, Bools]:
    """By slot: the returns with 0 for none, and who can trade. A total loss ends an asset."""
    moves = np.zeros((len(returns), len(columns)))
    trading = np.zeros(moves.shape, np.bool_)
    listed = np.flatnonzero(columns >= 0).astype(np.uint64)
    for row in range(len(returns)):
        for slot in listed:
            column = np.uint64(columns[slot])
            value = returns[row, column]
            moves[row, slot] = value if value == value else 0.0
            trading[row, slot] = (value > -1.0) | (priced[row, column] & (value != -1.0))
    return moves, trading


@kernel
def count_impossible(returns: Floats) -> int:
    count = 0
    for value in returns.ravel():
        count += (value < -1.0) | (value == np.inf)
    return count


@kernel
def paused_bars(status: Codes) -> Bools:
    """By leg and bar, whether any listed asset cannot be filled."""
    paused = np.empty(status.shape[:2], np.bool_)
    for leg in range(len(status)):
        for bar in range(status.shape[1]):
            found = False
            for slot in range(status.shape[2]):
                found |= (status[leg, bar, slot] != PRICED) & (status[leg, bar, slot] != UNLISTED)
            paused[leg, bar] = found
    return paused


@kernel
def scatter(values: Floats, columns: Ints, out: Floats, sizes: Floats) -> None:
    """The reverse of `gather`, unless `out` has no rows; and each row's sum of sizes."""
    for row in range(len(values)):
        sizes[row] = size(values[row])
        for slot in range(len(columns) if len(out) else 0):
            if columns[slot] >= 0:
                out[row, np.uint64(columns[slot])] = values[row, slot] + 0.0  # a closed short is 0
