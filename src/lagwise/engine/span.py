"""What a strategy is told: some closes of a block, as one book sees them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.clock import Moments
from lagwise.core.history import choosable
from lagwise.core.signals import Findings
from lagwise.engine.roster import Block, by_slot
from lagwise.engine.studies.readings import Reading, Readings

Dropped = list[tuple[int, tuple[str, ...], Bools]]


class Directory:
    """Slots by name. Strategies mostly answer with a tuple seen before, so those are remembered."""

    def __init__(self) -> None:
        self._names: tuple[str, ...] | None = None
        self._known: dict[int, tuple[tuple[str, ...], Ints, bool]] = {}

    def look_up(self, block: Block, assets: tuple[str, ...]) -> tuple[Ints, bool]:
        """Each asset's slot, or -1; and whether all have a slot of their own."""
        if block.names is not self._names or len(self._known) > 64:
            self._names, self._known = block.names, {}
        if self._known.get(id(assets), (None,))[0] is not assets:
            slots = [block.slots.get(name, -1) for name in assets]
            plain = len(set(slots) - {-1}) == len(slots)
            self._known[id(assets)] = assets, np.array(slots, np.int64), plain
        return self._known[id(assets)][1:]


@dataclass(frozen=True, eq=False)
class Span:
    """Implements `Closes`. Within it, each study keeps the same eligible assets.

    Attributes:
        rows: its bars within the block.
        depth: the most past bars that the strategy may ask for.
        sources: for a placebo's draw, by study, whose answer each slot gets; None for the truth.
        reads: what the strategy has read of the things that differ between books.
        dropped: the first bar, assets and closes of each call to `drop`.
        memo: what `shared` keeps. The copies made for other books have the same one.
    """

    block: Block
    rows: slice
    readings: tuple[Readings, ...]
    depth: int
    hold: int
    book_delay: int
    directory: Directory
    sources: tuple[Ints | None, ...] = ()
    reads: set[str] = field(default_factory=set)
    dropped: Dropped = field(default_factory=list)
    memo: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, len(self.block.columns)

    @property
    def names(self) -> tuple[str, ...]:
        return self.block.names

    @property
    def index(self) -> int:
        return self.block.index

    @property
    def first(self) -> int:
        return self.block.first + int(self.rows.start)

    @property
    def moments(self) -> Moments:
        return self.block.bars.moments.cut(self.rows)

    @property
    def before(self) -> Moments:
        return self.block.before.cut(self.rows)

    @property
    def intraday(self) -> Bools:
        return self.block.intraday[self.rows]

    @cached_property
    def choosable(self) -> Bools:
        block, rows = self.block, self.rows
        members = None if block.members is None else block.members[rows]
        return choosable(block.status[rows], members, block.index)

    @cached_property
    def studies(self) -> tuple[Findings | None, ...]:
        return tuple(
            own.findings(self.rows, self.depth, partial(self.answer, n) if self.sources else None)
            for n, own in enumerate(self.readings)
        )

    @property
    def delay(self) -> int:
        self.reads.add("delay")
        return self.book_delay

    def answer(self, study: int, reading: Reading) -> Any:
        """A study's answer as this book sees it."""
        if not self.sources or (sources := self.sources[study]) is None:
            return reading.answer
        column_of = np.empty(len(sources), np.int64)
        column_of[reading.slots] = np.arange(len(reading.slots))
        return reading.answer.shuffled(column_of[sources[reading.slots]])

    def slots_of(self, assets: tuple[str, ...]) -> Ints:
        return self.directory.look_up(self.block, assets)[0]

    def by_slot(self, assets: tuple[str, ...], values: Floats, fill: float) -> Floats:
        slots, columns = self.slots_of(assets), np.full(self.shape[1] + 1, -1)
        columns[slots] = np.arange(len(slots))  # slot -1 lands on the spare
        return by_slot(values, columns[:-1], fill)

    def shared(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        key = (self.rows.start, self.rows.stop, key)
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]

    def drop(self, assets: tuple[str, ...], wanted: Bools) -> None:
        self.dropped.append((self.rows.start, assets, wanted))
