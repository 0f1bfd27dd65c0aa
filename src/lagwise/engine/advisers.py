"""Ask a strategy about a span of closes, and get its signal."""

from copy import deepcopy
from typing import Any

import numpy as np

from lagwise.core.arrays import Floats
from lagwise.core.clock import stamp
from lagwise.core.decision import Decision, Expected, Scores, Target
from lagwise.core.errors import LagwiseError, PluginError
from lagwise.core.signals import BlockRule, Signal, Weights
from lagwise.engine.books import Books
from lagwise.engine.context import BookContext, Briefing
from lagwise.engine.span import Span
from lagwise.kernels.scores import weights_of


def adviser_of(strategy: Any, name: str) -> "RuleAdviser | CloseAdviser":
    """A subclass of a built-in rule that has its own `decide` is asked at each close."""
    if getattr(type(strategy), "decide", None) is BlockRule.decide:
        return RuleAdviser(strategy, name)
    try:
        return CloseAdviser(deepcopy(strategy), name)
    except Exception as error:
        raise PluginError(
            f"{name} cannot be copied ({type(error).__name__}: {error}), and each book needs its "
            "own copy. Keep files, locks and connections outside the strategy."
        ) from error


class RuleAdviser:
    """A built-in rule answers for all the closes at once, and has no state to copy."""

    said: list[Decision] | None = None

    def __init__(self, rule: BlockRule, name: str) -> None:
        self._rule, self._name = rule, name

    def fork(self) -> "RuleAdviser":
        return self

    def advise(self, span: Span, books: Books, book: int) -> Signal:
        try:
            return self._rule.signal(span)
        except Exception as error:
            raise _blamed(error, self._name, span, span.rows.start) from error


class CloseAdviser:
    """Calls `decide` at each close. The book is run only as far as the strategy reads it.

    Attributes:
        said: the answers in the latest span.
    """

    def __init__(self, strategy: Any, name: str) -> None:
        self._strategy, self._name = strategy, name
        self.said: list[Decision] | None = None

    def fork(self) -> "RuleAdviser | CloseAdviser":
        """A copy that goes on from here alone."""
        return adviser_of(self._strategy, self._name)

    def advise(self, span: Span, books: Books, book: int) -> Signal:
        first, said = span.rows.start, []
        sheet = _Sheet(span, books.outlook is not None)

        def catch_up(bar: int) -> None:
            rows = slice(first, bar + 1)
            books.run(range(book, book + 1), sheet.weights()[None], sheet.given, rows, early=True)

        briefing = Briefing(span, books, book, catch_up)
        for bar in range(first, span.rows.stop):
            try:
                answer = self._strategy.decide(BookContext(briefing, bar))
                if answer is not None:
                    sheet.write(bar - first, answer)
            except Exception as error:
                raise _blamed(error, self._name, span, bar) from error
            said.append(answer)
        self.said = said
        return Weights(sheet.weights(), sheet.given, sheet.scores)


class _Sheet:
    """Answers by slot. Scores become weights only when needed, many rows at a time."""

    def __init__(self, span: Span, expected: bool) -> None:
        self._span, self._expected = span, expected
        self._weights = np.full(span.shape, np.nan) if expected else np.zeros(span.shape)
        self.given = np.zeros(span.shape[0], bool)
        self.scores: Floats | None = None
        self._unweighed: dict[tuple[float | None, bool], list[int]] = {}

    def write(self, row: int, answer: object) -> None:
        if self._expected or isinstance(answer, Expected):
            self._write_expected(row, answer)
            return
        if not isinstance(answer, Target | Scores):
            raise PluginError(
                f"it returned {type(answer).__name__}, not a lw.Target, lw.Scores or None."
            )
        self.given[row] = True
        if isinstance(answer, Target):
            self._write_target(row, answer)
            return
        if np.isinf(answer.values).any():
            raise PluginError("its scores hold infinity; give NaN to an asset that has none.")
        if self.scores is None:
            self.scores = np.full(self._span.shape, np.nan)
        slots, plain = self._span.directory.look_up(self._span.block, answer.assets)
        listed = slice(None) if plain else slots >= 0
        self.scores[row][slots[listed]] = answer.values[listed]
        self._unweighed.setdefault((answer.quantile, answer.long_only), []).append(row)

    def weights(self) -> Floats:
        while self._unweighed and self.scores is not None:
            options, rows = self._unweighed.popitem()
            self.scores[rows] = np.where(self._span.choosable[rows], self.scores[rows], np.nan)
            self._weights[rows] = weights_of(self.scores[rows], *options)
        return self._weights

    def _write_expected(self, row: int, answer: object) -> None:
        if not (self._expected and isinstance(answer, Expected)):
            raise PluginError(
                f"it returned {type(answer).__name__}. A strategy returns lw.Expected or None if "
                "it has `expects_returns = True`, and never lw.Expected otherwise."
            )
        if np.isinf(answer.values).any():
            raise PluginError("its expected returns hold infinity; give NaN where there is none.")
        slots = self._span.slots_of(answer.assets)
        self.given[row], self._weights[row, slots[slots >= 0]] = True, answer.values[slots >= 0]

    def _write_target(self, row: int, target: Target) -> None:
        span, weights, hedge = self._span, self._weights[row], float(target.hedge)
        if not np.isfinite(target.weights.sum() + hedge):
            raise PluginError("its target holds NaN or infinity; weights must be finite.")
        slots, plain = span.directory.look_up(span.block, target.assets)
        lost = ["the index"] if hedge and span.index < 0 else []
        if plain:
            weights[slots] = target.weights
        else:
            np.add.at(weights, slots[slots >= 0], target.weights[slots >= 0])
            lost += [target.assets[i] for i in np.flatnonzero((slots < 0) & (target.weights != 0))]
        if hedge and span.index >= 0:
            weights[span.index] += hedge
        if lost:
            span.dropped.append((span.rows.start + row, tuple(lost), np.ones((1, len(lost)), bool)))


def _blamed(error: Exception, name: str, span: Span, bar: int) -> LagwiseError:
    who = f"At {stamp(span.block.bars.times[bar])}, {name}"
    if isinstance(error, LagwiseError):
        return type(error)(f"{who}: {error}")
    return PluginError(f"{who} raised {type(error).__name__}: {error}")
