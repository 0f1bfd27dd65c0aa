"""Dynamic time warping of many pairs of series at once.

One pair's recurrence is serial, but pairs are independent. Series are seated in blocks of eight,
and a tile, which is four series against a block, is warped a strip at a time, a pair in each lane.

Cell (a, b) matches bar a of the earlier column with bar b of the later one. Only one row of cells
is kept, indexed by `slot = b - a + band`, so a slot is also a lag. A band is at most `bars - 1`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagwise.kernels.jit import Floats, Ints, kernel, kernel_with
from lagwise.kernels.lanes import (
    COLUMN_OF_BIT,
    COLUMNS,
    LANES,
    ROWS,
    STRIP,
    every,
    load,
    load_columns,
    load_rows,
    load_strip,
    multiply_add,
    sqrt,
    store,
    store_less,
    strip_of,
    where,
)

Bits = NDArray[np.uint32]  # a bit per lane
Bytes = NDArray[np.uint8]
Counts = NDArray[np.int32]

EMPTY = -1
CACHE_LINE = 64
STRIP_ROWS = STRIP // COLUMNS

# A sum a + b is found as a * ONE + b, which rounds alike. That moves it from the adders, which also
# take the minima, to the multipliers. ONE is an argument, or the compiler would move it back.
ONE = 1.0

# glibc gives memory back to the system once twice the largest block yet freed lies unused. Without
# this block, each window's two matrices would be, and paging them in again adds half to its time.
np.empty(2**24, np.uint8)

# Python never calls these, and wrappers for it would take longer to compile than they do.
_helper = kernel_with(no_cpython_wrapper=True, forceinline=True)


class PathLags(NamedTuple):
    """Both summaries of each best path, in half bars, tile after tile."""

    seats: Ints
    tiles: Ints
    modes: Counts
    medians: Counts


def cells(bars: int, band: int) -> int:
    """Cells inside the band, for one pair."""
    return bars * (2 * band + 1) - band * (band + 1)


def distances(returns: Floats, band: int) -> Floats:
    """The DTW distance between every two columns of (bars, assets)."""
    n = returns.shape[1]
    _, tiles, series = _seat(returns, np.zeros(n, np.int64))
    out = np.empty((n, n))
    _distances(series, tiles, len(returns), band, ONE, out)
    return out


def path_lags(returns: Floats, labels: Ints, band: int) -> PathLags:
    """Follow the best path of every two columns that share a label. Labels count from 0."""
    seats, tiles, series = _seat(returns, labels.copy())
    modes, medians = np.empty((2, len(tiles) * LANES), np.int32)
    turns = np.empty(2 * cells(len(returns), band), np.uint32)
    _path_lags(series, tiles, len(returns), band, ONE, turns, modes, medians)
    return PathLags(seats, tiles, modes, medians)


def lag_matrix(paths: PathLags, n: int, median: bool) -> Floats:
    """Bars by which each of `n` columns leads each other; 0 where their labels differ."""
    out = np.empty((n, n))
    _spread(paths.medians if median else paths.modes, paths.seats, paths.tiles, out)
    return out


@_helper
def _aligned(size: int) -> Floats:
    """An empty array that starts a cache line, as a vector that straddles two costs double."""
    spare = np.empty(size + CACHE_LINE // 8)
    return spare[-np.int64(spare.ctypes.data) % CACHE_LINE // 8 :]


@kernel
def _seat(returns: Floats, labels: Ints) -> tuple[Ints, Ints, Floats]:
    """Each seat's column; each tile's two first seats; the series, by block, bar and seat.

    Every label starts a block of its own, and its columns keep their order.
    """
    bars, n = returns.shape
    seats = np.empty(n * COLUMNS, np.int64)
    tiles = np.empty((n * (n // COLUMNS + 2) // ROWS + n, 2), np.int64)
    taken = tiled = seated = label = 0
    while seated < n:
        start = taken
        for column in range(n):
            if labels[column] == label:
                seats[taken] = column
                taken += 1
        seated, label = seated + taken - start, label + 1
        for first in range(start, taken - 1, ROWS):
            for second in range(first - first % COLUMNS, taken, COLUMNS):
                tiles[tiled, 0], tiles[tiled, 1] = first, second
                tiled += 1
        while taken % COLUMNS:
            seats[taken] = EMPTY
            taken += 1
    series = _aligned(taken * bars)
    for seat in range(taken):
        column, start = seats[seat], _start(seat, bars)
        for bar in range(bars):
            series[start + bar * COLUMNS] = 0.0 if column == EMPTY else returns[bar, column]
    return seats, tiles[:tiled], series


@_helper
def _start(seat: int, bars: int) -> int:
    """Where a seat's first bar lies among the series."""
    return seat // COLUMNS * COLUMNS * bars + seat % COLUMNS


@_helper
def _warp(
    series: Floats,
    first: int,
    second: int,
    bars: int,
    band: int,
    one: float,
    row: Floats,
    turns: Bytes | None,
) -> Any:
    """A strip's least total costs, by D(a, b) = (x_a - y_b)^2 + min(corner, above, left).

    `row[slot + 1]` holds min(corner, above), which the row before leaves ready, so that only
    `left` need stay in registers.

    `turns` takes two words per cell: the lanes where `left` beats both others, and those where
    the cell beats `left`, which for the cell below means that `above` beats `corner`. So a tie
    goes to the diagonal, and then to a step in the earlier column.
    """
    xs, ys = _start(first, bars), _start(second, bars)
    cost = never = strip_of(np.inf)
    store(row, (band + 1) * STRIP, strip_of(0.0))
    for slot in range(band + 2, 2 * band + 2):
        store(row, slot * STRIP, never)
    turn = first % ROWS  # a word has a byte per row of the tile
    for a in range(bars):
        x = load_rows(series, xs + a * COLUMNS)
        begin, end = max(a - band, 0), min(a + band + 1, bars)
        at, y = (begin - a + band) * STRIP, ys + begin * COLUMNS
        last = at + (end - begin - 1) * STRIP
        gap = x - load_columns(series, y)
        cost = gap * gap + load_strip(row, at + STRIP)  # the first cell has none on its left
        if at:
            store(row, at, cost)
        if turns is not None:
            for r in range(STRIP_ROWS):
                turns[np.uint64(turn + r)], turns[np.uint64(turn + ROWS + r)] = 0, 255
            turn += 2 * ROWS
        while at != last:
            at, y = at + STRIP, y + COLUMNS
            left, upper = cost, load_strip(row, at + STRIP)
            gap = x - load_columns(series, y)
            cost = multiply_add(gap * gap, strip_of(one), where(left < upper, left, upper))
            store(row, at, where(cost < left, cost, left))
            if turns is not None:
                store_less(turns, turn, left, upper)
                store_less(turns, turn + ROWS, cost, left)
                turn += 2 * ROWS
        store(row, at + STRIP, cost)
    return cost


@kernel
def _distances(series: Floats, tiles: Ints, bars: int, band: int, one: float, out: Floats) -> None:
    n = np.uint64(len(out))
    row, found = _aligned((2 * band + 2) * STRIP), _aligned(STRIP)
    for tile in range(len(tiles)):
        second = tiles[tile, 1]
        for first in range(tiles[tile, 0], tiles[tile, 0] + ROWS, STRIP_ROWS):
            store(found, 0, sqrt(_warp(series, first, second, bars, band, one, row, None)))
            for lane in range(STRIP):
                i, j = np.uint64(first + lane // COLUMNS), np.uint64(second + lane % COLUMNS)
                if i < n and j < n:
                    out[i, j] = out[j, i] = found[lane]
    out[-1, -1] = 0.0


@kernel
def _path_lags(
    series: Floats,
    tiles: Ints,
    bars: int,
    band: int,
    one: float,
    turns: Bits,
    modes: Counts,
    medians: Counts,
) -> None:
    row = _aligned((2 * band + 2) * STRIP)
    counts = _aligned((2 * band + 1) * LANES // 2).view(np.int32)
    rising, turn_bytes = np.empty(bars + 1, np.uint32), turns.view(np.uint8)
    for tile in range(len(tiles)):
        for first in range(tiles[tile, 0], tiles[tile, 0] + ROWS, STRIP_ROWS):
            _warp(series, first, tiles[tile, 1], bars, band, one, row, turn_bytes)
        _count_offsets(turns, bars, band, rising, counts)
        store(modes, tile * LANES, _mode(counts, band))
        store(medians, tile * LANES, _median(counts, band))


@_helper
def _count_offsets(turns: Bits, bars: int, band: int, rising: Bits, counts: Counts) -> None:
    """Walk all of a tile's paths back at once, and count each one's cells by slot.

    `rising[b]` holds the lanes whose path leaves the row below at bar b, straight up or by the
    corner. `carried` holds those that go on to the cell on the left.
    """
    for slot in range(2 * band + 1):
        store(counts, slot * LANES, every(0))
    for b in range(bars):
        rising[b] = 0
    rising[bars] = 2**LANES - 1
    turn = np.uint64(len(turns))
    for a in range(bars - 1, -1, -1):
        begin, end = max(a - band, 0), min(a + band + 1, bars)
        carried, rising[end] = np.uint64(rising[end]), 0
        for b in range(end - 1, begin - 1, -1):
            turn -= np.uint64(2)
            slides, falls, below = turns[turn], turns[turn + np.uint64(1)], rising[np.uint64(b)]
            here, at = carried | below & falls, (b - a + band) * LANES
            count = load(counts, at)
            store(counts, at, where(here, count + every(1), count))
            carried, rising[np.uint64(b)] = here & slides | below & ~falls, here & ~slides


@_helper
def _mode(counts: Counts, band: int) -> Any:
    """Twice the commonest offset: of tied ones the nearest zero, and 0 for +d against -d."""
    most, mode = load(counts, band * LANES), every(0)
    for lag in range(1, band + 1):
        ahead, behind = load(counts, (band + lag) * LANES), load(counts, (band - lag) * LANES)
        count = where(ahead < behind, behind, ahead)
        signed = where(behind < ahead, every(2 * lag), every(0))
        signed = where(ahead < behind, every(-2 * lag), signed)
        mode, most = where(most < count, signed, mode), where(most < count, count, most)
    return mode


@_helper
def _median(counts: Counts, band: int) -> Any:
    """The sum of the two middle offsets."""
    length = seen = zero = every(0)
    for slot in range(2 * band + 1):
        length = length + load(counts, slot * LANES)
    median, one = every(-2 * band), every(1)
    for slot in range(2 * band + 1):
        seen = seen + load(counts, slot * LANES)
        rest = length - seen
        median = median + where(seen < rest, one, zero) + where(rest < seen, zero, one)
    return median


@kernel
def _spread(halves: Counts, seats: Ints, tiles: Ints, out: Floats) -> None:
    for i in range(len(out)):
        for j in range(len(out)):
            out[i, j] = 0.0
    for tile in range(len(tiles)):
        for lane in range(LANES):
            i = seats[tiles[tile, 0] + lane // COLUMNS]
            j = seats[tiles[tile, 1] + COLUMN_OF_BIT[lane % COLUMNS]]
            if EMPTY < i < j:
                half = halves[tile * LANES + lane]
                out[i, j], out[j, i] = 0.5 * half, 0.5 * -half
