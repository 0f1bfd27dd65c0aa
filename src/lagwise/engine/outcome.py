"""What a block came to for one plan: columns for the recorder, and events for observers."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lagwise.core.arrays import Bools, Floats
from lagwise.core.decision import Decision
from lagwise.core.events import Decided, Event, Filled, Settled, Trouble, Warned
from lagwise.core.plan import Plan
from lagwise.core.signals import Forecasts
from lagwise.engine.books import Books
from lagwise.engine.roster import Block
from lagwise.engine.span import Dropped
from lagwise.engine.studies.readings import Readings
from lagwise.kernels.layout import CAPPED, ORDERED, ORDERS, PNL, TRADES
from lagwise.kernels.units import EQUITY, MISSING, TURNOVER

_BEFORE_THE_FILL = ("gap", "delisted")


class Mishap(NamedTuple):
    """Where a kind of trouble struck: `struck` is by bar, from `first` on, and by `assets`."""

    kind: Trouble
    first: int
    assets: tuple[str, ...]
    struck: Bools


class Outcome:
    """Read it before the plan's next block, which moves the books on.

    Attributes:
        bars: how many of the block's bars count. A ruin ends them.
        forecasts: those of the real book, each with its bars.
        parts: for a blend, each part's share of the gross return.
        shuffled: whether the placebo's draws have parted from the real book.
    """

    def __init__(
        self,
        plan: Plan,
        block: Block,
        readings: tuple[Readings, ...],
        books: Books,
        before: Floats,
        dropped: Dropped,
        said: list[Decision],
        forecasts: list[tuple[slice, Forecasts]],
        shuffled: bool,
    ) -> None:
        self.plan, self.block, self.readings, self.books = plan, block, readings, books
        self.report, self.forecasts, self.shuffled = books.report, forecasts, shuffled
        self._before, self.dropped, self._said = before, dropped, said
        self.parts: dict[str, Floats] = {}
        solvent = self.report.accounts[:, EQUITY] > 0.0
        self.ruined = not solvent[-1]
        self.bars = int(solvent.argmin()) + 1 if self.ruined else len(block)

    def draws(self, returns: Floats) -> Floats:
        """The placebo's rows of the report's `gross` or `net`; one while they are all the same."""
        books = self.books.having("placebo") if self.shuffled else range(1)
        return returns[books.start : books.stop, : self.bars]

    @cached_property
    def mishaps(self) -> list[Mishap]:
        block, report, costs = self.block, self.report, self.books.costs
        by_asset: dict[Trouble, Bools] = {}
        if self.books.moves.paused[0].any():
            earlier = np.concatenate([block.last_status[None], block.status[:-1]])
            held = np.concatenate([self._before[None], report.weights[:-1]]) != 0
            by_asset["gap"] = (block.status == MISSING) & (earlier < MISSING) & held
        if len(block.ended):
            by_asset["delisted"] = np.zeros((1, len(self._before)), bool)
            by_asset["delisted"][0, block.ended] = self._before[block.ended] != 0
        if costs.no_volume is not None:
            by_asset["no-volume"] = costs.no_volume & (report.details[TRADES] != 0)
        if costs.no_spread is not None:
            by_asset["no-spread"] = costs.no_spread & (report.details[ORDERS] != 0)
        found = [Mishap(kind, 0, block.names, struck) for kind, struck in by_asset.items()]
        found += [Mishap("too-few", 0, (), own.starved()[:, None]) for own in self.readings]
        found += [Mishap("unlisted", *dropped) for dropped in self.dropped]
        found.append(Mishap("capped", 0, (), report.flags[:, [CAPPED]]))
        if self.ruined:
            found.append(Mishap("ruin", self.bars - 1, (), np.ones((1, 1), bool)))
        cut = [m._replace(struck=m.struck[: max(self.bars - m.first, 0)]) for m in found]
        return [mishap for mishap in cut if mishap.struck.any()]

    def events(self, plan: int) -> list[list[Event]]:
        """By bar, in the order in which they happened."""
        names, report, times = self.block.names, self.report, self.block.stamps
        warned: defaultdict[int, list[Warned]] = defaultdict(list)
        for kind, first, assets, struck in self.mishaps:
            for row in np.flatnonzero(struck.any(axis=1)).tolist():
                named = tuple(assets[i] for i in np.flatnonzero(struck[row]) if assets)
                warned[first + row].append(Warned(times[first + row], plan, kind, named))
        details, by_bar = report.details[:, :, : len(names)], []
        for bar, time in enumerate(times[: self.bars]):
            accounts, own, warnings = report.accounts[bar].copy(), details[:, bar], warned[bar]
            trading: list[Event] = []
            if report.flags.item(bar, ORDERED):
                trading.append(Decided(time, plan, self._said[bar], names, own[ORDERS].copy()))
            if accounts.item(TURNOVER):
                filled = Filled(time, plan, names, own[TRADES].copy())
                trading.insert(0 if self.plan.execution.delay else 1, filled)
            held = report.weights[bar, : len(names)].copy()
            by_bar.append(
                [
                    *(warning for warning in warnings if warning.kind in _BEFORE_THE_FILL),
                    *trading,
                    *(w for w in warnings if w.kind not in (*_BEFORE_THE_FILL, "ruin")),
                    Settled(time, plan, names, held, own[PNL].copy(), accounts),
                    *(warning for warning in warnings if warning.kind == "ruin"),
                ]
            )
        return by_bar
