"""Ask a strategy for the target of every book."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.decision import Context, Finding, Target
from lagwise.core.errors import LagwiseError, PluginError
from lagwise.core.plan import Plan
from lagwise.core.study import name_of
from lagwise.engine.books import Book
from lagwise.engine.context import BookContext, for_draw
from lagwise.engine.feed import Feed
from lagwise.engine.ledger import Ledger
from lagwise.engine.sizer import Sizer


class Trader:
    """Asks as seldom as it can: books whose target must equal the real one's copy it.

    Attributes:
        unlisted: assets that the real book's latest target wanted, but that have had no price.
    """

    def __init__(
        self, plan: Plan, books: Sequence[Book], feed: Feed, ledger: Ledger, sizer: Sizer
    ) -> None:
        self.watches = [feed.watch(study) for study in plan.studies]
        self.unlisted: tuple[str, ...] = ()
        self._strategy: Any = plan.strategy  # with its optional attributes
        self._plan, self._books, self._draws = plan, books, plan.draws
        self._feed, self._ledger, self._sizer = feed, ledger, sizer
        self._together = 1 + plan.draws if getattr(plan.strategy, "many_books", False) else 1
        self._unranked = [n for n, book in enumerate(books) if book.role == "unranked"]
        self._ladders = range(1 + plan.draws + len(self._unranked), len(books))

    def decide(self, time: pd.Timestamp) -> Target | None:
        """Hand every book's target to the sizer, and return the real book's."""
        strategy, seed = self._strategy, self._plan.seed
        dealt = tuple([self._feed.finding(watch, self._draws, seed) for watch in self.watches])
        alone = self._draws and (self._together == 1 or self._ladders)
        truth = for_draw(dealt, 0) if alone else dealt
        context = self._context(time, dealt if self._together > 1 else truth, 0)
        target = self._ask(strategy.decide, context, 0, self._together)
        for draw in range(self._together, 1 + self._draws):
            self._ask(strategy.decide, self._context(time, for_draw(dealt, draw), draw), draw)
        for book in self._unranked:
            self._ask(strategy.without_ranking, self._context(time, truth, book), book)
        if context.reads:
            for book in self._ladders:
                if "weights" in context.reads or self._books[book].role == "delay":
                    self._ask(strategy.decide, self._context(time, truth, book), book)
                elif target is not None:
                    self._sizer.copy_real(book, book + 1)
        elif self._ladders and target is not None:
            self._sizer.copy_real(self._ladders.start, self._ladders.stop)
        if target is None or target.weights.ndim == 1:
            return target
        hedge = np.asarray(target.hedge).item(0)
        return Target(target.assets, target.weights[0], hedge, target.notes)

    def _context(
        self, time: pd.Timestamp, findings: tuple[Finding | None, ...], book: int
    ) -> BookContext:
        held, delay = self._ledger.weights[book], self._books[book].delay
        return BookContext(self._feed, time, findings, held, delay, self._plan.sizing.hold)

    def _ask(
        self,
        rule: Callable[[Context], Target | None],
        context: BookContext,
        book: int,
        books: int = 1,
    ) -> Target | None:
        try:
            target = rule(context)
            if target is not None:
                self._place(target, book, books)
        except Exception as error:
            who = f"At {stamp(context.time)}, {name_of(self._strategy)}"
            if isinstance(error, LagwiseError):
                raise type(error)(f"{who}: {error}") from error
            raise PluginError(f"{who} raised {type(error).__name__}: {error}") from error
        return target

    def _place(self, target: Target, book: int, books: int) -> None:
        if not isinstance(target, Target):
            raise PluginError(f"it returned {type(target).__name__}, not a lw.Target or None.")
        weights = target.weights if target.weights.ndim == 2 else target.weights[None]
        hedges = np.array(target.hedge, float, ndmin=1)
        if len(weights) not in (1, books) or len(hedges) not in (1, books):
            raise PluginError(f"its target must have one row of weights, or {books}.")
        slots, index = self._feed.slots_of(target.assets), self._feed.roster.index_slot
        lost = self._sizer.place(weights, slots, hedges, index, book, books)
        if lost < 0:
            raise PluginError("its target holds NaN or infinity; weights must be finite.")
        if lost and book == 0:
            columns = np.flatnonzero((slots < 0) & (weights[0] != 0))
            hedge = ("the index",) if index < 0 and hedges[0] else ()
            self.unlisted = (*(target.assets[column] for column in columns), *hedge)
