"""The books that one plan keeps: the real one, and those that run beside it to judge it."""

from typing import Any, Literal, NamedTuple

import numpy as np

from lagwise.core.arrays import Bools, Floats, widened
from lagwise.core.events import ACCOUNTS
from lagwise.core.plan import Plan
from lagwise.engine.costs import BASIS_POINT, NOTHING, CostModel, Costs
from lagwise.engine.crew import Crew
from lagwise.engine.neutrality import Neutrality
from lagwise.engine.risk import RiskModel
from lagwise.engine.roster import Block, capacity_for
from lagwise.kernels import layout
from lagwise.kernels.books import advance
from lagwise.kernels.history import paused_bars
from lagwise.kernels.layout import Moves, Outlook, Policy, Report, State
from lagwise.kernels.positions import SCRATCH_ROWS
from lagwise.kernels.units import EQUITY

LADDER_DELAYS = (0, 1, 2, 3, 5)
LADDER_COSTS = (0.0, 1.0, 2.0, 5.0, 10.0, 20.0)
LADDER_CAPITALS = (1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10)
LADDER_PARTICIPATION = 0.05  # of the ladder of capitals, where the plan sets no limit itself

Role = Literal["real", "cost", "capital", "delay", "control", "own_history", "placebo"]
CONTROLS: tuple[Role, ...] = ("control", "own_history")  # each is also the attribute that gives it


class Book(NamedTuple):
    role: Role
    delay: int
    cost_bps: float
    capital: float
    participation: float


def books_of(plan: Plan, volume: bool) -> list[Book]:
    """In the order of `Role`. The ladder of capitals needs a market with `volume`."""
    execution = plan.execution
    share = execution.max_participation or 0.0
    real = Book("real", execution.delay, execution.cost_bps, execution.capital, share)
    books = [real]
    if plan.ladders:
        sized = real._replace(role="capital", participation=share or LADDER_PARTICIPATION)
        books += [
            real._replace(role="cost", cost_bps=c) for c in LADDER_COSTS if c != real.cost_bps
        ]
        books += [sized._replace(capital=capital) for capital in LADDER_CAPITALS if volume]
        books += [real._replace(role="delay", delay=d) for d in LADDER_DELAYS if d != real.delay]
        books += [real._replace(role=c) for c in CONTROLS if getattr(plan.strategy, c, None)]
    return books + [real._replace(role="placebo")] * plan.placebo


def bytes_needed(plan: Plan, assets: int, bars: int) -> int:
    """About the memory that a plan's books and their returns take."""
    books, rows = len(books_of(plan, True)), plan.sizing.hold + plan.execution.delay + 9
    return 8 * (books * rows * capacity_for(assets) + (books - plan.placebo) * bars)


class Books:
    """The state of every book, which the compiled loop moves through a block.

    Attributes:
        costs: of the open block, as are `moves`, `report` and, for expected returns, `outlook`.
    """

    costs: Costs
    moves: Moves
    report: Report
    outlook: Outlook | None = None
    crew: Crew

    def __init__(self, plan: Plan, volume: bool, detailed: bool, is_part: bool = False) -> None:
        sizing, self.all, self._is_part = plan.sizing, books_of(plan, volume), is_part
        self._model = CostModel(plan.execution, any(book.participation for book in self.all))
        self._neutrality, self._detailed = Neutrality(sizing), detailed
        self._risk = RiskModel(sizing.vol_target) if plan.optimises else None
        scaled_to = 0.0 if plan.optimises else sizing.vol_target or 0.0
        self.policy = Policy(
            hold=sizing.hold,
            vol_target=scaled_to,
            decay=1 - 2 / (sizing.vol_span + 1),
            vol_floor=sizing.vol_floor,
            vol_warmup=sizing.vol_warmup,
            max_leverage=sizing.max_leverage,
            band=sizing.no_trade_band,
            max_weight=sizing.max_weight or np.inf,
            at_open=plan.execution.fill == "open",
            long_only=sizing.long_only,
        )
        terms = [(b.delay, BASIS_POINT * b.cost_bps, b.capital, b.participation) for b in self.all]
        count, ring = len(self.all), max(1, *(book.delay for book in self.all))
        rows = layout.QUEUE + ring + (sizing.hold if sizing.hold > 1 else 0)
        self.state = State(
            weights=np.zeros((count, rows, 0)),
            terms=np.array(terms, float),
            memory=np.zeros((count, layout.MEMORY)),
            accounts=np.zeros((count, len(ACCOUNTS))),
            due=np.zeros((count, ring), bool),
            scratch=NOTHING,
        )
        self.state.accounts[:, EQUITY] = 1.0
        self.state.memory[:, layout.AGE] = np.inf
        self._pnl: Floats = np.zeros(0)
        self._ranges: dict[tuple[Role, ...], range] = {}

    def having(self, *roles: Role) -> range:
        """The books of neighbouring roles."""
        if roles not in self._ranges:
            numbers = [number for number, book in enumerate(self.all) if book.role in roles]
            self._ranges[roles] = range(numbers[0], numbers[-1] + 1) if numbers else range(0)
        return self._ranges[roles]

    def open(self, block: Block, crew: Crew) -> None:
        """Make room for assets that list, forget those that end, and price the block."""
        self.crew = crew
        state, (bars, slots) = self.state, block.moves.shape
        if slots > len(self._pnl):
            wider = widened(state.weights, slots)
            self.state = state = state._replace(
                weights=wider, scratch=np.zeros((SCRATCH_ROWS, slots))
            )
            self._pnl = widened(self._pnl, slots)
        if len(block.ended):  # so that an old target does not buy one that comes back
            state.weights[:, layout.WANTED : layout.QUEUE, block.ended] = 0.0
            state.weights[:, layout.QUEUE + state.due.shape[1] :, block.ended] = 0.0
        state.memory[:, layout.DONE] = 0.0
        self.costs = costs = self._model.of(block)
        gaps, rests = block.legs if self.policy.at_open else (NOTHING, NOTHING)
        loadings, groups = self._neutrality.of(block)
        self.moves = Moves(
            first=block.first,
            returns=block.moves,
            gaps=gaps,
            rests=rests,
            status=costs.status,
            paused=paused_bars(costs.status),
            ended=len(block.ended) > 0,
            pace=block.pace,
            stretch=block.stretch,
            rates=costs.rates,
            loadings=loadings,
            groups=groups,
            index_slot=block.index,
        )
        if self._risk is not None:
            self.outlook = self._risk.outlook(block.returns, costs.usual[1:])
        detailed = self._detailed or costs.no_volume is not None or costs.no_spread is not None
        followed = len(self.all) * self._is_part
        self.report = Report(
            gross=np.empty((len(self.all), bars)),
            net=np.empty((len(self.all), bars)),
            accounts=np.empty((bars, len(ACCOUNTS))),
            weights=np.empty((bars, slots)),
            flags=np.zeros((bars, 2), bool),
            pnl=self._pnl,
            details=np.zeros((4, bars * detailed, slots)),
            intents=np.zeros((followed, bars, slots)),
            ordered=np.zeros((followed, bars), bool),
        )

    def run(
        self, books: range, targets: Floats, given: Bools, rows: slice, early: bool = False
    ) -> None:
        """Run books through the bars that `targets` cover; if `early`, up to the last decision."""
        market, until = (self.moves, self.costs.quotes, self.outlook), 2 * rows.stop - early

        def run_part(part: range) -> None:
            state, own = self.state, targets
            if part.start != books.start:
                state = state._replace(scratch=np.empty_like(state.scratch))
                own = targets[part.start - books.start :] if len(targets) > 1 else targets
            asked = part.start, part.stop, until, rows.start, own, given
            advance(*asked, state, self.policy, *market, self.report)

        if books:
            self.crew.share(books, (rows.stop - rows.start) * targets.shape[2], run_part)

    def held(self, book: int) -> Floats:
        held: Floats = self.state.weights[book, layout.HELD]
        return held

    def pending(self, book: int, bar: int) -> list[Floats]:
        """The orders still to fill once bar number `bar` of the run has had its fills."""
        ring, due = max(self.all[book].delay, 1), self.state.due[book]
        rows = [(bar + ahead) % ring for ahead in range(1, ring + 1)]
        books = [self.held(book)]
        for order in (self.state.weights[book, layout.QUEUE + row] for row in rows if due[row]):
            books.append(np.where(np.isnan(order), books[-1], order))
        return books[1:]

    def saved(self) -> list[Any]:
        """The real book as it stands."""
        return [array[0].copy() for array in self._carried()]

    def restore(self, books: range, saved: list[Any]) -> None:
        for array, row in zip(self._carried(), saved, strict=True):
            array[books.start : books.stop] = row

    def _carried(self) -> tuple[Any, ...]:
        return self.state.weights, self.state.memory, self.state.accounts, self.state.due
