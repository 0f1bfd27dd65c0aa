"""The bars that windows are cut from, and the one rule of who is eligible in a window."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np

from lagwise.core.arrays import Bools, Codes, Floats, Ints, seal
from lagwise.core.options import Positive
from lagwise.core.window import Window, key_weights
from lagwise.kernels.units import MISSING

ELIGIBILITY = (
    "An asset is eligible with returns on 80% of the window, at most half of them zero; an index "
    "needs the same 80%."
)

DAILY_CLIP = 0.15
_LONG_PACE = 100  # bars a year; with fewer, a bar covers several days

Clip = Positive | Literal["auto"] | None


def outlier_limits(pace: Floats) -> Floats:
    """The "auto" clip. Moves grow with the root of time, so the limit of a long bar does too."""
    return np.where(pace < _LONG_PACE, (1 + DAILY_CLIP) ** np.sqrt(365 / pace) - 1, DAILY_CLIP)


class Shape(NamedTuple):
    """All that tells one study's windows from another's, as in `Study`."""

    length: int
    excess: bool = False
    clip: Clip = None
    opens: bool = False
    early: int = 0  # the first window is this many bars short of `length`


@dataclass(frozen=True, eq=False)
class Past:
    """The history as a block of bars left it. Later blocks never change it.

    Attributes:
        rows: shape (1 or 2, rows, slots): returns, then the gaps before the opens if they are kept.
        kinds: what is known of each return, as in `kernels.units`.
        limits: by row, the "auto" clip.
        ends: for each bar of the block, the number of rows up to its close.
        entered: for each bar, whether it added a row.
        dropped: the rows before the first, which are no longer kept.
        choosable: by bar and slot, the members with a recent price, without the index.
        index: the index's slot; -1 while there is none.
    """

    rows: Floats
    kinds: Codes
    limits: Floats
    ends: Ints
    entered: Bools
    dropped: int
    choosable: Bools
    names: tuple[str, ...]
    index: int
    index_name: str | None

    def eligible(self, shape: Shape, bars: Ints) -> Bools:
        """By slot, for the window that ends at each of these bars."""
        from lagwise.kernels.history import well_observed

        ends = self.ends[bars]
        short = int(ends.searchsorted(shape.length)) if shape.early else 0
        runs = [(ends[n : n + 1], ends.item(n)) for n in range(short)]
        runs.append((ends[short:], shape.length))
        found = [well_observed(self.kinds, *run, self.index) for run in runs]
        usable: Bools = np.concatenate([assets for assets, _ in found])
        indexed = np.concatenate([index for _, index in found])
        if shape.excess and self.index_name is not None:
            usable &= indexed[:, None]
        usable &= self.choosable[bars]
        return usable

    def returns(self, shape: Shape, first: int, stop: int, layer: int = 0) -> Floats:
        """Rows as a study sees them, of every slot. Those before the history began are zero."""
        from lagwise.kernels.history import transformed

        kept, index = slice(max(first, 0), stop), self.index if shape.excess else -1
        rows, clip = self.rows[layer, kept], shape.clip or np.inf
        limits = self.limits[kept] if clip == "auto" else np.full(len(rows), clip, float)
        return transformed(rows, self.kinds[kept], index, limits, max(-first, 0))

    def windows(self, shape: Shape, bars: Ints) -> "Windows":
        """The windows that end at these bars, of which there is at least one."""
        from lagwise.kernels.history import canonical_slots

        ends, eligible = self.ends[bars], self.eligible(shape, bars)
        first, stop = int(ends[0]) - shape.length, int(ends[-1])
        returns = self.returns(shape, first, stop)
        orders = canonical_slots(returns, ends - first, eligible, key_weights(shape.length))
        returns, first = returns[max(-first, 0) :], max(first, 0)
        return Windows(
            returns=returns,
            gaps=self.returns(shape, first, stop, layer=1) if shape.opens else None,
            index=self.rows[0, first:stop, self.index].copy() if self.index >= 0 else None,
            length=shape.length,
            ends=(ends - first).tolist(),
            orders=seal(orders),
            sizes=eligible.sum(axis=1).tolist(),
            names=self.names,
            index_name=self.index_name,
        )


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows overlap, so they are held, and sent to workers, as their rows and where each ends.

    Attributes:
        orders: a row per window: its `sizes` eligible slots in canonical order, then the others.
    """

    returns: Floats
    gaps: Floats | None
    index: Floats | None
    length: int
    ends: list[int]
    orders: Ints
    sizes: list[int]
    names: tuple[str, ...]
    index_name: str | None

    def __len__(self) -> int:
        return len(self.ends)

    def slots(self, number: int) -> Ints:
        return self.orders[number, : self.sizes[number]]

    def assets(self, number: int) -> tuple[str, ...]:
        return tuple(self._names.take(self.slots(number)).tolist())

    def window(self, number: int) -> Window:
        end, slots = self.ends[number], self.slots(number)
        rows = slice(max(end - self.length, 0), end)
        return Window.trusted(
            assets=self.assets(number),
            returns=seal(self.returns[rows].take(slots, axis=1)),
            index=None if self.index is None else seal(self.index[rows].copy()),
            index_name=self.index_name,
            gaps=None if self.gaps is None else seal(self.gaps[rows].take(slots, axis=1)),
        )

    def only(self, numbers: list[int]) -> Self:
        """Some of the windows, in rising order, with no more rows than they need."""
        first = max(self.ends[numbers[0]] - self.length, 0)
        rows = slice(first, self.ends[numbers[-1]])
        return replace(
            self,
            returns=self.returns[rows],
            gaps=None if self.gaps is None else self.gaps[rows],
            index=None if self.index is None else self.index[rows],
            ends=[self.ends[number] - first for number in numbers],
            orders=self.orders[numbers],
            sizes=[self.sizes[number] for number in numbers],
        )

    @cached_property
    def _names(self) -> "np.ndarray[tuple[int], np.dtype[np.object_]]":
        return np.array(self.names, object)


class Intake(NamedTuple):
    """A block of bars by slot, as `History` takes it. `gaps` and `members` may be None."""

    returns: Floats
    gaps: Floats | None
    status: Codes
    members: Bools | None
    hidden: Bools
    intraday: Bools
    instants: Ints
    pace: Floats
    names: tuple[str, ...]
    index_slot: int
    index_name: str | None


class History:
    """Keeps at least the last `depth` rows. It only ever appends, or moves to a fresh array."""

    def __init__(self, depth: int, opens: bool = False) -> None:
        self._depth, self._count, self._dropped = depth, 0, 0
        self._rows: Floats = np.zeros((1 + opens, 0, 0))
        self._kinds: Codes = np.zeros((0, 0), np.int8)
        self._limits: Floats = np.zeros(0)
        self._carried: Floats = np.zeros(0)
        self._since = np.zeros(1, np.int64)

    def append(self, block: Intake, ended: Ints | None = None) -> Past:
        """`ended` are slots delisted on the first bar: one that comes back starts afresh."""
        from lagwise.kernels.history import enter

        bars, slots = block.returns.shape
        full = self._count + bars > len(self._kinds) or slots > len(self._carried)
        if full or (ended is not None and len(ended)):
            self._move(bars, slots)
            if ended is not None:
                self._rows[..., ended] = self._kinds[:, ended] = 0
        before = self._count
        gaps = np.zeros((0, 0)) if block.gaps is None or len(self._rows) < 2 else block.gaps
        members = np.zeros((0, 0), bool) if block.members is None else block.members
        ends = enter(
            *(block.returns, gaps, block.status, members, block.hidden, block.intraday),
            *(block.instants, self._carried, self._since, self._rows, self._kinds, before),
        )
        self._count = int(ends[-1]) if bars else before
        entered = ends > np.concatenate([[before], ends[:-1]])
        self._limits[before : self._count] = outlier_limits(block.pace[entered])
        return Past(
            *(self._rows, self._kinds, self._limits, ends, entered, self._dropped),
            choosable(block.status, block.members, block.index_slot),
            *(block.names, block.index_slot, block.index_name),
        )

    def _move(self, bars: int, slots: int) -> None:
        kept, old = min(self._count, self._depth), len(self._carried)
        room = kept + bars + min(self._depth, 1_024)
        rows, kinds = np.zeros((len(self._rows), room, slots)), np.zeros((room, slots), np.int8)
        rows[:, :kept, :old] = self._rows[:, self._count - kept : self._count]
        kinds[:kept, :old] = self._kinds[self._count - kept : self._count]
        self._limits = np.resize(self._limits[self._count - kept : self._count], room)
        self._carried = np.concatenate([self._carried, np.full(slots - old, np.nan)])
        self._dropped += self._count - kept
        self._rows, self._kinds, self._count = rows, kinds, kept


def choosable(status: Codes, members: Bools | None, index: int) -> Bools:
    """The members with a recent price, without the index."""
    chosen: Bools = status <= MISSING
    if members is not None:
        chosen &= members
    if index >= 0:
        chosen[..., index] = False
    return chosen
