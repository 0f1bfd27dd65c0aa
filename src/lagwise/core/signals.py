"""How built-in rules answer for a whole block of closes at once, in arrays by slot.

A slot is an asset's place in every array of a run. A rule never sees the placebo: its `Signal`
knows how to be handed to the wrong assets.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.clock import Moments
from lagwise.core.decision import Context, Decision, Expected, Target
from lagwise.core.forecast import Horizon

T = TypeVar("T")


class Findings(NamedTuple):
    """A study over a block, during which the same assets are eligible.

    Attributes:
        answers: those in force at some close of the block, oldest first.
        slots: for each answer, the slot of each of its assets.
        latest: for each close, which answer is in force.
        ages: for each close, the bars since that answer was found.
        stacked: `stacked(name)` gives a field of the answers by slot; NaN where not eligible.
        recent: `recent(n)` gives returns by slot, transformed as the study declares, and for each
            close the number of those rows up to it, which is at least n.
        fresh: for each close, whether it added one of those rows.
    """

    answers: Sequence[Any]
    slots: Sequence[Ints]
    latest: Ints
    ages: Ints
    stacked: Callable[[str], Floats]
    recent: Callable[[int], tuple[Floats, Ints]]
    fresh: Bools


class Closes(Protocol):
    """What a `BlockRule` is told. Row t of its signal may depend only on the closes up to t."""

    @property
    def shape(self) -> tuple[int, int]:
        """Closes and slots."""

    @property
    def names(self) -> tuple[str, ...]:
        """By slot. There may be spare slots after them."""

    @property
    def index(self) -> int:
        """The index's slot; -1 while there is none."""

    @property
    def first(self) -> int:
        """The number of closes before these."""

    @property
    def moments(self) -> Moments: ...

    @property
    def before(self) -> Moments:
        """The close before each; long ago for the first of a run."""

    @property
    def intraday(self) -> Bools: ...

    @property
    def choosable(self) -> Bools:
        """By close and slot: the members with a recent price, without the index."""

    @property
    def studies(self) -> tuple[Findings | None, ...]:
        """One per study of the rule; None while too few bars or assets are eligible."""

    @property
    def delay(self) -> int: ...

    @property
    def hold(self) -> int: ...

    def slots_of(self, assets: tuple[str, ...]) -> Ints:
        """-1 for an asset that has had no price."""

    def by_slot(self, assets: tuple[str, ...], values: Floats, fill: float) -> Floats:
        """Rows of values of these assets, with `fill` in the other slots."""

    def drop(self, assets: tuple[str, ...], wanted: Bools) -> None:
        """Report, by close, the assets that were wanted but have no slot."""

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, once per key for all the books that are asked about these closes."""


class Forecasts(NamedTuple):
    """Shape (2, closes, slots, spans): with other assets, and from own history; NaN for none."""

    by_span: Floats
    horizon: Horizon


class Signal(ABC):
    """Target weights for each close of a block, or expected returns if the rule `expects_returns`.

    Attributes:
        given: by close, whether there is a target. Otherwise the book is kept.
        scores: by close and slot, what the weights were made from, if the placebo is to shuffle
            those; NaN for assets that take no part. Otherwise it shuffles the first study's answer.
        forecasts: what expected returns were made from, to be scored against what follows.
    """

    given: Bools | None = None
    scores: Floats | None = None
    forecasts: Forecasts | None = None

    @abstractmethod
    def deal(self, sources: Ints, rows: slice) -> Floats:
        """The weights of these closes, shape (draws, closes, slots).

        In draw d, the asset in slot i gets what was found about the one in `sources[d, i]`.
        """

    def real(self, closes: int, slots: int) -> Floats:
        """The weights as they were meant, shape (1, closes, slots)."""
        return self.deal(np.arange(slots)[None], slice(0, closes))


@dataclass(frozen=True, eq=False)
class Weights(Signal):
    """Weights that are simply stated, shape (closes, slots)."""

    weights: Floats
    given: Bools | None = None
    scores: Floats | None = None

    def deal(self, sources: Ints, rows: slice) -> Floats:
        from lagwise.kernels.scores import permuted

        return permuted(self.weights[rows], sources)

    def real(self, closes: int, slots: int) -> Floats:
        return self.weights[None]


class BlockRule(ABC):
    """A strategy with no memory, which the engine asks about many closes at once."""

    expects_returns: ClassVar[bool] = False

    @abstractmethod
    def signal(self, closes: Closes) -> Signal: ...

    def decide(self, context: Context) -> Decision:
        """The same rule at one close, for a strategy that builds on it."""
        closes: Closes = cast(Any, context).as_block()
        signal = self.signal(closes)
        if signal.given is not None and not signal.given[0]:
            return None
        return decision_of(
            signal.real(*closes.shape)[0, 0], closes.names, closes.index, self.expects_returns
        )


@dataclass(frozen=True)
class OwnHistory(BlockRule):
    """The control of a rule whose `signal` takes `own`: the same, with no other asset to go by."""

    rule: Any

    def signal(self, closes: Closes) -> Signal:
        return cast(Signal, self.rule.signal(closes, own=True))


def decision_of(
    row: Floats, names: tuple[str, ...], index: int, expected: bool
) -> Target | Expected:
    """One row of a signal, by name. The index's weight is the hedge."""
    if expected:
        stated = np.flatnonzero(~np.isnan(row)).tolist()
        return Expected(tuple([names[slot] for slot in stated]), row[stated])
    held = [slot for slot in np.flatnonzero(row).tolist() if slot != index]
    hedge = row.item(index) if index >= 0 else 0.0
    return Target(tuple([names[slot] for slot in held]), row[held], hedge)
