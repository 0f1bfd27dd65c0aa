"""When each study is due. Equal studies are computed once, however many plans declare them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lagwise.core.arrays import Ints
from lagwise.core.clock import Schedule, period_numbers, stamp
from lagwise.core.errors import DataError
from lagwise.core.history import ELIGIBILITY, History, Past, Shape
from lagwise.core.plan import Plan
from lagwise.core.study import Study, min_assets, name_of
from lagwise.core.threads import single_threaded
from lagwise.engine.roster import Block
from lagwise.engine.studies.cache import Request, StudyCache
from lagwise.engine.studies.fingerprint import fingerprint
from lagwise.engine.studies.jobs import Task
from lagwise.engine.studies.readings import Reading, Readings

_NOBODY = np.zeros(0, np.int64)

Group = tuple[Shape, Schedule]  # studies that see the same windows
Key = tuple[Group, int]


class Scene(NamedTuple):
    """A block, the history as it left it, and the studies that fell due in it, by their bars."""

    block: Block
    past: Past | None
    requests: dict[Group, tuple[Ints, Request]]

    def is_ready(self) -> bool:
        return all(owed[2].done() for _, asked in self.requests.values() for owed in asked.owed)


def depth_of(plan: Plan) -> int:
    """The most past bars that a plan needs."""
    lengths = [study.length for study in plan.studies]
    return max([*lengths, int(getattr(plan.strategy, "lookback", 0))]) if lengths else 0


class Timetable:
    """Asking never waits for workers, so it can run blocks ahead of reading.

    Attributes:
        keys: for each plan, one per study.
    """

    def __init__(self, plans: Sequence[Plan], cache: StudyCache) -> None:
        self._cache = cache
        self._groups: dict[Group, list[Task]] = {}
        self.keys = [[self._enrol(study) for study in plan.studies] for plan in plans]
        self._opens = any(shape.opens for shape, _ in self._groups)
        self._history = History(max(map(depth_of, plans)), self._opens)
        self._last_wall = _NOBODY  # of the last bar that entered the history
        self._latest: dict[Key, list[Reading]] = {}
        self._answered: set[Key] = set()

    def ask(self, block: Block) -> Scene:
        if not self._groups:
            return Scene(block, None, {})
        past = self._history.append(block.intake(self._opens), block.ended)
        entered = np.flatnonzero(past.entered)
        walls = np.concatenate([self._last_wall, block.bars.moments.wall[entered]])
        self._last_wall, requests = walls[-1:], {}
        for (shape, every), tasks in self._groups.items():
            beyond = past.ends[entered] + past.dropped - shape.length + shape.early
            if isinstance(every, int):
                is_due = beyond % every == 0
            else:
                periods = period_numbers(walls, every)
                is_due = (np.diff(periods, prepend=periods[:1]) != 0)[len(walls) - len(entered) :]
            if len(bars := entered[is_due & (beyond >= 0)]):
                requests[shape, every] = bars, self._request(tasks, block, past, bars)
        return Scene(block, past, requests)

    def read(self, scene: Scene) -> dict[Key, Readings]:
        """Scenes must be read in the order in which they were asked for."""
        read: dict[Key, Readings] = {}
        for group, tasks in self._groups.items():
            assert scene.past is not None
            fresh = self._fresh(scene, group) if group in scene.requests else [[] for _ in tasks]
            for place, (task, own) in enumerate(zip(tasks, fresh, strict=True)):
                key, first = (group, place), scene.block.first
                read[key] = Readings(task.study, scene.past, first, self._latest.get(key, []) + own)
                self._latest[key] = read[key].all[-1:]
                if read[key].sizes.any():
                    self._answered.add(key)
        return read

    def require_answers(self) -> None:
        """Refuse a run in which some study never had enough assets."""
        for group, tasks in self._groups.items():
            for study in (t.study for n, t in enumerate(tasks) if (group, n) not in self._answered):
                raise DataError(
                    f"No window of {study.length} bars had the {min_assets(study.method)} eligible "
                    f"assets that {name_of(study.method)} needs. {ELIGIBILITY} Bars on which some "
                    "assets are closed do not count. Give more data or longer bars, or shorten the "
                    "window."
                )

    def _enrol(self, study: Study) -> Key:
        group, identity = (study.shape, study.every), fingerprint(study.method)
        tasks = self._groups.setdefault(group, [])
        if identity not in (known := [task.identity for task in tasks]):
            tasks.append(Task(study, identity))
        return group, [*known, identity].index(identity)

    def _request(self, tasks: list[Task], block: Block, past: Past, bars: Ints) -> Request:
        windows = past.windows(tasks[0].study.shape, bars)
        with single_threaded():  # once, where each window would otherwise pay for it
            return self._cache.request(tasks, windows, lambda n: stamp(block.bars.times[bars[n]]))

    def _fresh(self, scene: Scene, group: Group) -> list[list[Reading]]:
        bars, request = scene.requests[group]
        windows, at = request.windows, (bars + scene.block.first).tolist()
        slots = [windows.slots(number) for number in range(len(windows))]
        fresh = []
        for task, answers in zip(request.tasks, self._cache.collect(request), strict=True):
            least = min_assets(task.study.method)
            fresh.append(
                [
                    Reading(bar, windows, number, own if len(own) >= least else _NOBODY, answer)
                    for number, (bar, own, answer) in enumerate(
                        zip(at, slots, answers, strict=True)
                    )
                ]
            )
        return fresh
