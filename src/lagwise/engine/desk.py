"""One plan's part of a block: ask its strategy, and run every one of its books."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from lagwise.core.arrays import Bools, Ints
from lagwise.core.decision import Decision, Scores
from lagwise.core.plan import Plan
from lagwise.core.signals import Forecasts, Signal, decision_of
from lagwise.core.study import name_of
from lagwise.engine.advisers import CloseAdviser, RuleAdviser, adviser_of
from lagwise.engine.books import CONTROLS, Books
from lagwise.engine.crew import ALONE, Crew
from lagwise.engine.outcome import Outcome
from lagwise.engine.placebo import Shuffler, can_shuffle
from lagwise.engine.roster import Block
from lagwise.engine.span import Directory, Dropped, Span
from lagwise.engine.studies.readings import Readings
from lagwise.engine.studies.timetable import depth_of

DEALT_CELLS = 1 << 20  # of the placebo's targets at a time, so that they stay in the cache

Adviser = RuleAdviser | CloseAdviser


class Desk:
    """Asks as seldom as it can: a book whose targets must equal the real one's shares them.

    Args:
        volume: the market has volume, so there is a ladder of capitals.
        detailed: keep what events need.
        is_part: a blend follows its books.
    """

    def __init__(self, plan: Plan, volume: bool, detailed: bool, is_part: bool = False) -> None:
        self.plan, self.ruined = plan, False
        self.books = books = Books(plan, volume, detailed, is_part)
        self._detailed, self._depth, self._directory = detailed, depth_of(plan), Directory()
        self._ladders = books.having("cost", "capital", "delay")
        self._draws = books.having("placebo")
        self._real = adviser_of(plan.strategy, name_of(plan.strategy))
        self.is_compiled = isinstance(self._real, RuleAdviser)
        self._own: dict[int, Adviser] = {}  # of the side books that have parted from the real one
        for book in books.having(*CONTROLS):
            control = getattr(plan.strategy, books.all[book].role)
            self._own[book] = adviser_of(control, name_of(control))
        self._shufflers = [Shuffler(plan.placebo, plan.seed) for _ in range(len(plan.studies) + 1)]
        self._shuffling: str | None = None  # "scores" or "answers", once there are any

    def trade(self, block: Block, readings: tuple[Readings, ...], crew: Crew = ALONE) -> Outcome:
        books = self.books
        books.open(block, crew)
        before, dropped, said = books.held(0).copy(), Dropped(), []
        forecasts: list[tuple[slice, Forecasts]] = []
        hold, delay = self.plan.sizing.hold, self.plan.execution.delay
        cuts = sorted({0, len(block), *(bar for own in readings for bar in own.changes)})
        for rows in map(slice, *zip(*pairwise(cuts), strict=True)):
            span = Span(block, rows, readings, self._depth, hold, delay, self._directory)
            signal = self._trade(span)
            said += self._said(span, signal) if self._detailed else []
            forecasts += [] if signal.forecasts is None else [(rows, signal.forecasts)]
            dropped += span.dropped
        shuffled = self._shuffling is not None
        outcome = Outcome(
            self.plan, block, readings, books, before, dropped, said, forecasts, shuffled
        )
        self.ruined = outcome.ruined
        return outcome

    def _trade(self, span: Span) -> Signal:
        """Returns the real book's signal."""
        books, waiting = self.books, bool(self._draws) and self._shuffling is None
        may_part = waiting and any(among is not None for among in _shuffled_slots(span))
        may_part = may_part or any(book not in self._own for book in self._ladders)
        earlier = self._real.fork() if may_part else self._real
        saved = books.saved() if waiting else []
        signal = self._real.advise(span, books, 0)
        targets, given = signal.real(*span.shape), _given(signal, span)
        for book in self._ladders if span.reads else ():
            differs = "weights" in span.reads or books.all[book].role == "delay"
            if differs and book not in self._own:
                self._own[book] = earlier.fork()
        sharing = next(
            (book for book in self._ladders if book in self._own), self._ladders.stop or 1
        )
        books.run(range(sharing), targets, given, span.rows)
        for book in (*range(sharing, self._ladders.stop), *books.having(*CONTROLS)):
            self._run_alone(book, span)
        if waiting:
            self._start_placebo(span, signal, earlier, saved)
        if self._shuffling is not None:
            self._run_placebo(span, signal, given)
        return signal

    def _said(self, span: Span, signal: Signal) -> list[Decision]:
        """The real book's answers, for events."""
        rows, given = signal.real(*span.shape)[0], _given(signal, span).tolist()
        return self._real.said or [
            decision_of(row, span.names, span.index, self.plan.optimises) if is_given else None
            for row, is_given in zip(rows, given, strict=True)
        ]

    def _run_alone(self, book: int, span: Span, sources: tuple[Ints | None, ...] = ()) -> None:
        delay = self.books.all[book].delay
        span = replace(span, book_delay=delay, sources=sources, reads=set(), dropped=[])
        signal = self._own[book].advise(span, self.books, book)
        targets = signal.real(*span.shape)
        self.books.run(range(book, book + 1), targets, _given(signal, span), span.rows)

    def _start_placebo(
        self, span: Span, signal: Signal, earlier: Adviser, saved: list[Any]
    ) -> None:
        """Until there is something to shuffle, every draw is the real book."""
        found = any(among is not None for among in _shuffled_slots(span))
        said = self._real.said
        if signal.scores is not None and not (found and said and not isinstance(said[0], Scores)):
            self._shuffling = "scores"
        elif found:
            self._shuffling = "answers"
            if isinstance(earlier, CloseAdviser):
                self._own |= {book: earlier.fork() for book in self._draws}
        else:
            return
        books, draws, before = self.books, self._draws, slice(span.rows.start)
        books.restore(draws, saved)
        report = books.report
        for rows in filter(len, (report.gross, report.net, report.intents, report.ordered)):
            rows[draws.start : draws.stop, before] = rows[0, before]

    def _run_placebo(self, span: Span, signal: Signal, given: Bools) -> None:
        closes, slots = span.shape
        everything, unshuffled = slice(0, closes), np.arange(slots)[None]
        if self._shuffling == "scores":
            if signal.scores is None:
                self._deal(span, signal, given, everything, unshuffled)
                return
            for rows, sources in self._shufflers[-1].by_scores(signal.scores, given):
                self._deal(span, signal, given, rows, sources)
            return
        by_study = [
            None if among is None else shuffler.sources(among, slots)
            for shuffler, among in zip(self._shufflers, _shuffled_slots(span), strict=False)
        ]
        if isinstance(self._real, RuleAdviser):
            first = unshuffled if by_study[0] is None else by_study[0]
            self._deal(span, signal, given, everything, first)
            return
        for draw, book in enumerate(self._draws):
            self._run_alone(book, span, tuple(s if s is None else s[draw] for s in by_study))

    def _deal(self, span: Span, signal: Signal, given: Bools, rows: slice, sources: Ints) -> None:
        step = 1 + DEALT_CELLS // sources.size
        for start in range(rows.start, rows.stop, step):
            part = slice(start, min(start + step, rows.stop))
            bars = slice(span.rows.start + part.start, span.rows.start + part.stop)
            self.books.run(self._draws, signal.deal(sources, part), given[part], bars)


def _shuffled_slots(span: Span) -> list[Ints | None]:
    """By study, the assets among which its answer can be shuffled."""
    readings = (own.at_bar(span.rows.start) for own in span.readings)
    return [r.slots if r is not None and can_shuffle(r.answer) else None for r in readings]


def _given(signal: Signal, span: Span) -> Bools:
    return np.ones(span.shape[0], bool) if signal.given is None else signal.given
