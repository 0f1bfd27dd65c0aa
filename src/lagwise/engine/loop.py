"""The only loop, for history and for live use."""

from collections.abc import Iterable

from lagwise.core.bar import Bar
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, LagwiseError, OptionError
from lagwise.core.events import Event, Observer
from lagwise.core.plan import Plan
from lagwise.engine.desk import Desk
from lagwise.engine.feed import Feed
from lagwise.engine.studies.cache import StudyCache


class Engine:
    """Runs one or more plans, a close at a time.

    Args:
        plans: those that declare equal studies share them.
        observers: each is called with every event. Events hold copies, so it cannot alter the run.
        answers: where the answers of studies come from. By default each is computed when due.
    """

    def __init__(
        self, *plans: Plan, observers: Iterable[Observer] = (), answers: StudyCache | None = None
    ) -> None:
        if not plans or not all(isinstance(plan, Plan) for plan in plans):
            raise OptionError("Engine takes one or more plans, as in lw.Engine(lw.Plan(strategy)).")
        self.feed = Feed(plans, answers or StudyCache())
        self.desks = [Desk(number, plan, self.feed) for number, plan in enumerate(plans)]
        self._observers = tuple(observers)
        self._unfinished: Bar | None = None

    @property
    def ruined(self) -> bool:
        """Whether every plan has lost all its equity, so that further steps do nothing."""
        return all(desk.ruined for desk in self.desks)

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
        events: list[Event] = []
        self.feed.history.append(bar)
        self._unfinished = bar
        self.feed.advance(bar, events)
        for desk in self.desks:
            if not desk.ruined:
                desk.step(bar.time, events)
        self._unfinished = None
        for observer in self._observers:
            for event in events:
                observer(event)
        return events
