"""The only loop, for history and for live use."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from lagwise.core.bar import Bar, Bars
from lagwise.core.blend import Blend
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, LagwiseError, OptionError
from lagwise.core.events import Event, Observer, Studied
from lagwise.core.plan import Plan
from lagwise.engine.blending import BlendDesk
from lagwise.engine.crew import ALONE, Crew
from lagwise.engine.desk import Desk
from lagwise.engine.outcome import Outcome
from lagwise.engine.roster import Roster
from lagwise.engine.studies.cache import StudyCache
from lagwise.engine.studies.timetable import Scene, Timetable


class Engine:
    """Runs one or more plans through blocks of bars. `step` is a block of one.

    Args:
        plans: those that declare equal studies share them.
        observers: each is called with every event. Events hold copies, so it cannot alter the run.
        answers: where the answers of studies come from. By default each is computed when due.
        detailed: keep what events are made of. Without it there are none.
        side_books: also run each plan's placebo and ladders, which no event reports on.
    """

    timetable: Timetable

    def __init__(
        self,
        *plans: Plan,
        observers: Iterable[Observer] = (),
        answers: StudyCache | None = None,
        detailed: bool = True,
        side_books: bool = False,
    ) -> None:
        if not plans or not all(isinstance(plan, Plan) for plan in plans):
            raise OptionError("Engine takes one or more plans, as in lw.Engine(lw.Plan(strategy)).")
        for plan in plans:
            _ = plan.studies  # a malformed declaration is refused now, and not at the first bar
        if not side_books:
            plans = tuple(replace(plan, placebo=0, ladders=False) for plan in plans)
        self.desks: list[Desk | BlendDesk] = []
        self._plans, self._observers, self._detailed = plans, tuple(observers), detailed
        self._answers, self._roster = answers or StudyCache(), Roster()
        self._unfinished: Bar | None = None

    @property
    def ruined(self) -> bool:
        """Whether every plan has lost all its equity, so that further steps do nothing."""
        return bool(self.desks) and all(desk.ruined for desk in self.desks)

    def step(self, bar: Bar) -> list[Event]:
        """Move to the next close, and return what happened.

        A refused bar changes nothing. An error from a plugin ends the run.
        """
        if not isinstance(bar, Bar):
            raise DataError(f"step takes a lw.Bar, not a {type(bar).__name__}.")
        if self._unfinished is not None:
            raise LagwiseError(
                f"The step at {stamp(self._unfinished.time)} failed halfway, so the books cannot "
                "be trusted. Mend the cause, and feed the bars to a new engine."
            )
        scenes = self.prepare(Bars.of(bar))
        self._unfinished = bar
        (scene,) = scenes
        outcomes = self.trade(scene)
        self._unfinished = None
        return self.announce(outcomes)

    def prepare(self, bars: Bars) -> Iterator[Scene]:
        """Check the bars. Then, as it is iterated, take them in and ask for the studies now due."""
        self._roster.check(bars)
        if "periods_per_year" not in bars.arrays and self._roster.is_intraday(bars).any():
            self._require_no_year(bars)
        if not self.desks:
            stated = bars.arrays.get("periods_per_year")
            periods = None if stated is None else float(stated[0])
            plans = [plan.suited(bars.length, periods) for plan in self._plans]
            self.timetable = Timetable(plans, self._answers)
            self.desks = [self._desk(plan, "volume" in bars.arrays) for plan in plans]
        return map(self.timetable.ask, self._roster.admit(bars))

    def trade(self, scene: Scene, crew: Crew = ALONE) -> dict[int, Outcome]:
        """Run the books of every plan that is not ruined, by its number."""
        read = self.timetable.read(scene)
        return {
            number: desk.trade(scene.block, tuple([read[key] for key in keys]), crew)
            for number, (desk, keys) in enumerate(zip(self.desks, self.timetable.keys, strict=True))
            if not desk.ruined
        }

    def announce(self, outcomes: dict[int, Outcome]) -> list[Event]:
        """Make the events of a block, bar by bar, and hand them to the observers."""
        bars = max((outcome.bars for outcome in outcomes.values()), default=0)
        by_bar: list[list[Event]] = [[] for _ in range(bars)]
        studies = {own: o.block for o in outcomes.values() for own in o.readings}
        for readings, block in studies.items():
            for bar, reading in zip(readings.at.tolist(), readings.all, strict=True):
                if 0 <= bar < bars and len(reading.slots):
                    by_bar[bar].append(Studied(block.stamps[bar], readings.study, reading.answer))
        for number, outcome in outcomes.items():
            for events, own in zip(by_bar, outcome.events(number), strict=False):
                events += own
        for events in by_bar:
            for observer in self._observers:
                for event in events:
                    observer(event)
        return [event for events in by_bar for event in events]

    def _desk(self, plan: Plan, volume: bool) -> Desk | BlendDesk:
        if isinstance(plan.strategy, Blend):
            return BlendDesk(plan, plan.strategy, volume, self._detailed)
        return Desk(plan, volume, self._detailed)

    def _require_no_year(self, bars: Bars) -> None:
        for plan in self._plans:
            rates = plan.execution.borrow_rate, plan.execution.financing_rate
            if (
                plan.optimises
                or plan.sizing.vol_target
                or plan.optimises
                or plan.execution.cash_rate
                or any(rates)
            ):
                raise DataError(
                    f"The bar at {stamp(bars.times[0])} is intraday and has no periods_per_year, "
                    "which a volatility target and yearly rates need. Give it with every bar: "
                    "252 * 390 for minutes of US stocks, or 365 * 1440 round the clock."
                )
