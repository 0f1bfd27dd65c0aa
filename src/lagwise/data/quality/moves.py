"""Faults in one asset's own returns: bad ticks, unadjusted splits, and prices that stand still."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.clock import bar_length, stamp
from lagwise.data.market import Market
from lagwise.data.quality.fault import MOST_CASES, Case, Fault, count

_SPLITS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50, 100, 1000])
_NEIGHBOURS = np.r_[-30:-3, 4:31]
_MOST_MOVES = 20_000  # the largest are examined
_RECENT_BARS = 10


def _outliers(returns: Floats) -> tuple[Ints, Ints, Floats]:
    """Rows and columns of the moves far beyond an asset's median move nearby; and that median."""
    cells = np.flatnonzero((returns > 0.16) | (returns < -0.14))
    sizes = np.abs(_logs(returns.ravel()[cells]))
    largest = np.sort(np.argsort(-sizes)[:_MOST_MOVES])
    rows, columns = np.divmod(cells[largest], returns.shape[1])
    around = np.abs(_near(returns, rows, columns, _NEIGHBOURS))
    around[around == 0] = np.nan  # a stale price says nothing of the usual move
    usual = np.nan_to_num(_medians(around), nan=0.02)
    far = sizes[largest] > 8 * usual
    return rows[far], columns[far], usual[far]


def _common_moves(returns: Floats, rows: Ints) -> Floats:
    """The median asset's log return on these rows; zero where the assets are too few to tell."""
    days, places = np.unique(rows, return_inverse=True)
    others = returns[days, :: 1 + returns.shape[1] // 200]
    enough = (~np.isnan(others)).sum(axis=1) >= 5
    return _logs(np.where(enough, _medians(others), 0))[places]


def _undone_after(later: Floats, moves: Floats, usual: Floats) -> Ints:
    """In how many bars one move takes the price back to where it was; zero if none does."""
    size = np.abs(moves[:, None])
    undone = np.abs(moves[:, None] + later.cumsum(axis=1)) < 0.15 * size + usual[:, None]
    undone &= np.abs(later) > 0.75 * size
    return np.where(undone.any(axis=1), undone.argmax(axis=1) + 1, 0)


def jumps(market: Market) -> Iterator[Fault]:
    """Moves far outside what the asset did around them, and what the other assets did then."""
    returns = market.values
    rows, columns, usual = _outliers(returns)
    moves = _logs(returns[rows, columns])
    size = np.minimum(np.abs(moves), np.abs(moves - _common_moves(returns, rows)))
    own = size > 0.75 * np.abs(moves)

    later = np.nan_to_num(_logs(_near(returns, rows, columns, np.arange(1, 4))))
    back = _undone_after(later, moves, usual)
    spike = own & (back > 0) & (size > np.where(back == 1, 12, 20) * usual)
    cells = rows * returns.shape[1] + columns
    way_back = np.isin(cells, (cells + back * returns.shape[1])[spike])
    spike &= ~way_back

    lasting = own & ~spike & ~way_back & (returns[rows, columns] > -1)
    misses = np.abs(np.abs(moves[:, None]) - np.log(_SPLITS))
    ratio = _SPLITS[misses.argmin(axis=1)]
    # Many stocks have lost a third in a day, so 3 for 2 must fit more closely, in calmer times.
    mild = ratio < 2
    # Hardly any have lost four fifths, so there the day's own move may be larger.
    leeway = np.select([mild, ratio < 5], [0.5, 1], 2)
    near_ratio = misses.min(axis=1) < np.clip(3 * usual, 0.02, 0.06) * leeway
    split = lasting & near_ratio & ((moves < 0) | ~mild) & (size > np.where(mild, 25, 12) * usual)
    if split.any():
        split &= ~_never_close(market)[columns]
    jump = lasting & ~split & (size > 0.35) & (size > 20 * usual)

    recent = rows >= len(market) - _RECENT_BARS

    def cases(chosen: Bools, detail: Callable[[int], str]) -> tuple[Case, ...]:
        def case(at: int) -> Case:
            move = f"{returns[rows[at], columns[at]]:+.0%}{detail(at)}"
            return Case(market.columns[columns[at]], market.times[rows[at]], move)

        return _ranked(np.flatnonzero(chosen), columns, size, recent, case)

    def among(chosen: Bools) -> str:
        return f" in {count(len(set(columns[chosen])), 'asset')}"

    def as_split(at: int) -> str:
        new, old = (3, 2) if ratio[at] < 2 else (int(ratio[at]), 1)
        return f", like {new} for {old}" if moves[at] < 0 else f", like {old} for {new}"

    if spike.any():
        yield Fault(
            "spikes",
            f"Likely bad ticks, {count(spike.sum(), 'spike')} soon reversed{among(spike)}",
            "A strategy earns the false move and its reversal. Correct or blank those prices.",
            cases(spike, lambda at: f", undone on {stamp(market.times[rows[at] + back[at]])}"),
            recent=bool(recent[spike].any()),
        )
    if split.any():
        yield Fault(
            "splits",
            f"Likely unadjusted splits, {count(split.sum(), 'move')}{among(split)}",
            "A real crash can look the same. Check each, and use adjusted prices.",
            cases(split, as_split),
            recent=bool(recent[split].any()),
        )
    if jump.any():
        yield Fault(
            "jumps",
            f"{count(jump.sum(), 'very large move')} that lasted{among(jump)}",
            "These may be news, or unadjusted spin-offs and splits. Check the largest.",
            cases(jump, lambda _: ""),
            recent=bool(recent[jump].any()),
        )


def _never_close(market: Market) -> Bools:
    """The assets that move on Saturdays and on Sundays. Those are coins, which do not split."""
    if bar_length(market.times) > pd.Timedelta(days=1):
        return np.zeros(len(market.columns), bool)
    weekdays = market.times.day_of_week
    moves = [(np.abs(market.values[weekdays == day]) > 0).sum(axis=0) for day in (2, 5, 6)]
    return np.asarray(2 * np.minimum(moves[1], moves[2]) > moves[0])


def zero_prices(market: Market) -> Iterator[Fault]:
    """A total loss is possible; trading on after one is not."""
    rows, columns = np.divmod(np.flatnonzero(market.values == -1), len(market.columns))
    if not len(rows):
        return
    last = len(market) - 1 - (market.values[::-1] > -1).argmax(axis=0)
    again = np.flatnonzero((last[columns] > rows) & (market.values[last[columns], columns] > -1))

    def case(at: int) -> Case:
        return Case(market.columns[columns[at]], market.times[rows[at]], "-100%")

    if len(again):
        yield Fault(
            "zeros",
            f"{count(len(again), 'return')} of -100%, after which the asset trades again",
            "That counts as a total loss. If it marks a missing price, leave the cell empty.",
            _ranked(again, columns, -rows, rows >= len(market) - _RECENT_BARS, case),
        )


def stale_prices(market: Market) -> Iterator[Fault]:
    """Runs of five or more zero returns, and assets that stand still on a fifth of their bars."""
    bars, assets = market.values.shape
    columns, rows = np.divmod(np.flatnonzero(market.values.T == 0), bars)
    if not len(rows):
        return
    # A run goes on over bars without a price, as when a fund is shut and the coins beside it trade.
    so_far = market.priced.cumsum(axis=0, dtype=np.int32)
    share = np.bincount(columns, minlength=assets) / np.maximum(so_far[-1], 20)
    starts = np.flatnonzero(np.diff(columns * (bars + 2) + so_far[rows, columns], prepend=-2) != 1)
    lengths = np.diff(starts, append=len(rows))
    columns, rows, lasts = columns[starts], rows[starts], rows[starts + lengths - 1]
    frozen = (so_far[lasts, columns] == so_far[-1, columns]) & (lasts >= bars - _RECENT_BARS)
    # A coarse tick makes short runs by chance: ask for one that this asset's share would not.
    chance = np.minimum(share[columns], 0.2) ** lengths * np.where(frozen, 1, bars)
    telling = (lengths >= 5) & (chance < 0.01)
    frozen &= telling
    worst = pd.Series(lengths + bars * frozen).groupby(columns).idxmax().to_numpy()
    stale = worst[telling[worst] | (share[columns[worst]] > 0.2)]

    def case(at: int) -> Case:
        run = f"the last {lengths[at]:,} bars" if frozen[at] else count(lengths[at], "bar")
        detail = f"for {run}, and on {share[columns[at]]:.0%} of all its bars"
        return Case(market.columns[columns[at]], market.times[rows[at]], f"unchanged {detail}")

    if len(stale):
        yield Fault(
            "stale",
            f"Stale prices in {count(len(stale), 'asset')}",
            "A stale price catches up later, so it seems to lag, and cannot be traded. Leave "
            "missing prices empty, or drop the asset.",
            _ranked(stale, columns, lengths + 100 * share[columns], frozen, case),
            recent=bool(frozen.any()),
        )


def _ranked(
    chosen: Ints, columns: Ints, size: Floats | Ints, recent: Bools, case: Callable[[int], Case]
) -> tuple[Case, ...]:
    """Recent cases; the assets with the most at fault, one case each; their second cases."""
    table = pd.DataFrame({"asset": columns[chosen], "size": size[chosen]}, chosen)
    table = table.sort_values("size", ascending=False, kind="stable")
    by_asset = table.groupby("asset")["size"]
    order = np.lexsort((-by_asset.transform("sum"), by_asset.cumcount(), ~recent[table.index]))
    return tuple(map(case, table.index[order[:MOST_CASES]]))


def _logs(returns: Floats) -> Floats:
    return np.log1p(np.maximum(returns, -1 + 1e-9))


def _near(returns: Floats, rows: Ints, columns: Ints, offsets: Ints) -> Floats:
    """Each cell's neighbours in time, shape (cells, offsets); NaN outside the data."""
    wanted = rows[:, None] + offsets
    inside = wanted.clip(0, len(returns) - 1)
    return np.where(wanted == inside, returns[inside, columns[:, None]], np.nan)


def _medians(values: Floats) -> Floats:
    """Of each row's numbers: the lower of two in the middle, and NaN where there is none."""
    middle = np.maximum((~np.isnan(values)).sum(axis=1) - 1, 0) // 2
    medians: Floats = np.sort(values, axis=1)[np.arange(len(values)), middle]
    return medians
