"""All that the plans of an engine share: the bars so far, and the findings of their studies."""

from collections.abc import Sequence
from functools import cache, partial

import pandas as pd

from lagwise.core.arrays import Floats, Ints, seal
from lagwise.core.bar import Bar
from lagwise.core.clock import OPENING_BARS, OPENING_SPAN, bars_per_year, stamp
from lagwise.core.decision import Finding
from lagwise.core.errors import LagwiseError
from lagwise.core.events import Event, Studied
from lagwise.core.plan import Plan
from lagwise.core.study import Study
from lagwise.engine.history import History, View
from lagwise.engine.liquidity import Liquidity
from lagwise.engine.placebo import Shuffler
from lagwise.engine.studies.cache import StudyCache, Task


class Watch:
    """A study's latest window and answer.

    Attributes:
        starved: on this bar it was due, but too few assets were eligible.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.view: View | None = None
        self.answer: object = None
        self.age = 0
        self.starved = self.answered = False


class Feed:
    """Equal studies are computed once, however many plans declare them."""

    def __init__(self, plans: Sequence[Plan], answers: StudyCache) -> None:
        lengths = [study.length for plan in plans for study in plan.studies]
        lookbacks = [getattr(plan.strategy, "lookback", 0) for plan in plans]
        self.depth: int = max(lengths + lookbacks)
        self.history = History(self.depth)
        self.roster = self.history.roster
        self.liquidity = Liquidity() if any(plan.execution.impact for plan in plans) else None
        self.periods_per_year = 252.0
        self.watches: dict[object, Watch] = {}
        self._answers = answers
        self._listed = self.roster.names
        self._opening: list[pd.Timestamp] = []
        self._shufflers: dict[tuple[Watch, int, int], Shuffler] = {}
        self._findings: dict[tuple[Watch, int, int], Finding] = {}
        self._known_slots: dict[int, tuple[tuple[str, ...], Ints]] = {}

    def watch(self, study: Study) -> Watch:
        task = self._answers.task(study)
        identity = (task.method_key, study.length, study.every, study.excess, study.clip)
        return self.watches.setdefault(identity, Watch(task))

    def advance(self, bar: Bar, events: list[Event]) -> None:
        """Catch up with the bar that the history just took in: refresh the studies now due."""
        self.periods_per_year = bar.periods_per_year or self._judge_periods(bar.time)
        if self.liquidity:
            self.liquidity.update(bar, self.roster)
        if self.roster.names is not self._listed or len(self._known_slots) > 64:
            self._listed = self.roster.names
            self._known_slots.clear()
        self._findings.clear()
        for watch in self.watches.values():
            watch.age += 1
            watch.starved = False
            if self.history.is_due(watch.task.study):
                self._refresh(watch, bar.time, events)

    def finding(self, watch: Watch, draws: int, seed: int) -> Finding | None:
        if watch.view is None:
            return None
        study = watch.task.study
        key = (watch, draws if study.detects else 0, seed)
        if key not in self._findings:
            window, slots = watch.view
            if key not in self._shufflers:
                self._shufflers[key] = Shuffler(*key[1:])
            recent = cache(partial(self._recent, study, slots))
            shuffles = self._shufflers[key].shuffles(slots)
            self._findings[key] = Finding(window, watch.answer, watch.age, recent, shuffles)
        return self._findings[key]

    def slots_of(self, assets: tuple[str, ...]) -> Ints:
        """Strategies mostly answer with a tuple that was seen before, so look it up by identity."""
        if id(assets) not in self._known_slots:
            self._known_slots[id(assets)] = (assets, self.roster.slots_of(assets))
        return self._known_slots[id(assets)][1]

    def _refresh(self, watch: Watch, time: pd.Timestamp, events: list[Event]) -> None:
        study = watch.task.study
        watch.view, watch.age = self.history.view(study), 0
        watch.starved = watch.view is None
        if watch.view is None:
            return
        window, slots = watch.view
        self._known_slots[id(window.assets)] = (window.assets, slots)
        try:
            watch.answer = self._answers.resolve(watch.task, window)
        except LagwiseError as error:
            message = f"In the window ending {stamp(time)}, {error}"
            raise type(error)(message) from error.__cause__
        watch.answered = True
        events.append(Studied(time, study, watch.answer))

    def _recent(self, study: Study, slots: Ints, bars: int) -> Floats:
        return seal(self.history.recent(study, slots, bars))

    def _judge_periods(self, time: pd.Timestamp) -> float:
        opening = self._opening
        if len(opening) >= OPENING_BARS and opening[-1] >= opening[0] + OPENING_SPAN:
            return self.periods_per_year
        opening.append(time.tz_convert(opening[0].tz) if opening and time.tz else time)
        return bars_per_year(pd.DatetimeIndex(opening))
