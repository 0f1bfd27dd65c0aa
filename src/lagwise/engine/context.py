"""What an outside strategy is told at one close, from one book."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints, seal
from lagwise.core.decision import Finding
from lagwise.engine.books import Books
from lagwise.engine.span import Span
from lagwise.engine.studies.readings import Readings


class Briefing:
    """What the closes of a span share, for one book. Each part is worked out when first read.

    Args:
        catch_up: runs the book up to the decision at a bar of the block.
    """

    def __init__(
        self, span: Span, books: Books, book: int, catch_up: Callable[[int], None]
    ) -> None:
        self.span, self.books, self.book, self.catch_up = span, books, book, catch_up
        self._answers: dict[int, tuple[int, Any]] = {}
        self._recent: dict[tuple[int, int], tuple[Floats, Ints]] = {}
        self._assets: tuple[bytes, tuple[str, ...]] = b"", ()

    def finding(self, study: int, readings: Readings, bar: int) -> Finding | None:
        if (reading := readings.at_bar(bar)) is None:
            return None
        if self._answers.get(study, (-1,))[0] != reading.bar:
            self._answers[study] = reading.bar, self.span.answer(study, reading)
        age, answer = self.span.block.first + bar - reading.bar, self._answers[study][1]
        recent = partial(self._recent_returns, study, reading.slots, bar)
        return Finding(readings.window(reading), answer, age, recent)

    def assets(self, bar: int) -> tuple[str, ...]:
        chosen = self.span.choosable[bar - self.span.rows.start]
        if (key := chosen.tobytes()) != self._assets[0]:
            self._assets = key, self.named(np.flatnonzero(chosen))
        return self._assets[1]

    def named(self, slots: Ints) -> tuple[str, ...]:
        return tuple(map(self.span.names.__getitem__, slots.tolist()))

    def _recent_returns(self, study: int, slots: Ints, bar: int, bars: int) -> Floats:
        span = self.span
        if (study, bars) not in self._recent:
            self._recent[study, bars] = span.readings[study].recent(span.rows, bars, span.depth)
        returns, ends = self._recent[study, bars]
        end = ends.item(bar - span.rows.start)
        return seal(returns[end - bars : end].take(slots, axis=1))


class BookContext:
    """Implements `Context`."""

    __slots__ = ("_bar", "_briefing", "findings", "hold")

    def __init__(self, briefing: Briefing, bar: int) -> None:
        span, self._briefing, self._bar = briefing.span, briefing, bar
        self.findings = tuple(
            [briefing.finding(n, own, bar) for n, own in enumerate(span.readings)]
        )
        self.hold = span.hold

    def __deepcopy__(self, memo: object) -> "BookContext":
        return self  # or a strategy that keeps one would copy the engine

    @property
    def time(self) -> pd.Timestamp:
        return self._briefing.span.block.stamps[self._bar]

    @property
    def periods_per_year(self) -> float:
        return float(self._briefing.span.block.pace[self._bar])

    @property
    def assets(self) -> tuple[str, ...]:
        return self._briefing.assets(self._bar)

    @property
    def index(self) -> str | None:
        return self._briefing.span.block.bars.index

    @property
    def delay(self) -> int:
        return self._briefing.span.delay

    @property
    def weights(self) -> dict[str, float]:
        return self._by_name(self._books().held(self._briefing.book))

    @property
    def pending(self) -> tuple[dict[str, float], ...]:
        bar = self._briefing.span.block.first + self._bar
        return tuple(map(self._by_name, self._books().pending(self._briefing.book, bar)))

    def as_block(self) -> Span:
        """This close alone, as a `BlockRule` reads it."""
        return replace(self._briefing.span, rows=slice(self._bar, self._bar + 1))

    def _books(self) -> Books:
        self._briefing.span.reads.add("weights")
        self._briefing.catch_up(self._bar)
        return self._briefing.books

    def _by_name(self, weights: Floats) -> dict[str, float]:
        slots = np.flatnonzero(weights)
        return dict(zip(self._briefing.named(slots), weights[slots].tolist(), strict=True))
