"""Step an engine through bars that are all known, with studies cached and computed ahead."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from itertools import chain

from lagwise.core.bar import Bar
from lagwise.core.errors import DataError
from lagwise.core.events import Event, Warned
from lagwise.core.plan import Plan
from lagwise.core.study import min_assets, name_of
from lagwise.core.threads import single_threaded
from lagwise.engine.feed import Watch
from lagwise.engine.loop import Engine
from lagwise.engine.studies.cache import StudyCache
from lagwise.engine.studies.disk import DiskCache
from lagwise.engine.studies.prefetch import prefetched, while_quick


def replay(
    plans: Sequence[Plan],
    bars: Iterable[Bar],
    executor: Executor | None,
    disk: DiskCache | None,
    on_step: Callable[[list[Event]], object],
    only_if_slow: bool = False,
) -> tuple[str, ...]:
    """Run to the last bar, or until every plan is ruined.

    Args:
        on_step: gets each bar's events.
        only_if_slow: leave the executor idle for as long as the studies are quick or cached.

    Returns:
        Notes on work that was not kept, or not shared out.
    """
    with ExitStack() as stack:
        stack.enter_context(single_threaded())
        cache = stack.enter_context(closing(StudyCache(disk)))
        engine = Engine(*plans, answers=cache)
        watches = list(engine.feed.watches.values())
        tasks = [watch.task for watch in watches if watch.task.study.method is not None]
        if executor is not None and tasks:
            rest = iter(bars)
            ahead = prefetched(rest, tasks, engine.feed.history, cache, executor)
            stack.enter_context(closing(ahead))
            bars = chain(while_quick(rest, cache), ahead) if only_if_slow else ahead
        for bar in bars:
            events = engine.step(bar)
            on_step(events)
            if type(events[-1]) is Warned and engine.ruined:
                break
        else:
            _require_answers(watches)
    return tuple(sorted(cache.notes))


def _require_answers(watches: Iterable[Watch]) -> None:
    for study in (watch.task.study for watch in watches if not watch.answered):
        raise DataError(
            f"No window of {study.length} bars had the {min_assets(study.method)} eligible "
            f"assets that {name_of(study.method)} needs. An asset is eligible with returns "
            "on 80% of the window, at most half of them zero; an index needs the same 80%. "
            "Give more data, or shorten the window."
        )
