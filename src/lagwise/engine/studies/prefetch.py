"""Compute the coming windows on workers while the loop is still at earlier bars."""

import pickle
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from copy import deepcopy
from typing import Any, NamedTuple

from lagwise.core.bar import Bar
from lagwise.core.errors import LagwiseError
from lagwise.core.study import Ranked
from lagwise.engine.history import History
from lagwise.engine.studies.cache import StudyCache, Task
from lagwise.engine.studies.job import Job, compute_block

BLOCK_WINDOWS = 16
BLOCK_BYTES = 16 << 20
AHEAD_BYTES = 256 << 20
LEAST_AHEAD = 4  # blocks
SLOW_SECONDS = 0.002  # on quicker studies, threads mostly wait for one another
SLOW_BARS = 4  # in a row, so that compiling or a hiccup does not count


class Block(NamedTuple):
    bars: list[Bar]
    answers: "Future[dict[bytes, Any] | None] | None"
    size: int


def while_quick(bars: Iterator[Bar], cache: StudyCache) -> Iterator[Bar]:
    """The first of the bars, until the studies prove slow enough to be worth sharing out."""
    slow = 0
    for bar in bars:
        cache.slowest = 0.0
        yield bar
        if cache.slowest:
            slow = slow + 1 if cache.slowest > SLOW_SECONDS else 0
        if slow == SLOW_BARS:
            return


def prefetched(
    bars: Iterator[Bar], tasks: Sequence[Task], past: History, cache: StudyCache, pool: Executor
) -> Generator[Bar, None, None]:
    """The same bars, each handed over once the cache is stocked with the answers that it needs.

    More blocks are sent whenever the loop would otherwise wait, so any number of workers is kept
    busy without being counted.
    """
    stop = threading.Event() if isinstance(pool, ThreadPoolExecutor) else None
    scout = deepcopy(past)
    queue: deque[Block] = deque()
    try:
        while True:
            while _has_room(queue):
                job, size = _next_job(bars, tasks, scout, cache, stop)
                if not job.wanted:
                    break
                answers = _sent(job, pool) if size else None
                queue.append(
                    Block([bar for bar, _ in job.wanted], answers, size + len(job.history))
                )
            if not queue:
                return
            cache.stock(_collect(queue[0], cache))
            yield from queue.popleft().bars
    finally:
        if stop:
            stop.set()
        for block in queue:
            if block.answers:
                block.answers.cancel()


def _next_job(
    bars: Iterator[Bar],
    tasks: Sequence[Task],
    scout: History,
    cache: StudyCache,
    stop: threading.Event | None,
) -> tuple[Job, int]:
    """The next block, and about the bytes of its answers."""
    job = Job(pickle.dumps(scout), [], stop)
    size, windows = 0, 0
    for bar in bars:
        scout.append(bar)
        due = [task for task in tasks if scout.is_due(task.study)]
        missing = [task for task in due if cache.lacks(task, scout)]
        job.wanted.append((bar, missing))
        size += sum(_answer_bytes(task, len(bar.assets)) for task in missing)
        windows += bool(due)
        if windows >= BLOCK_WINDOWS or size >= BLOCK_BYTES:
            break
    return job, size


def _answer_bytes(task: Task, assets: int) -> int:
    has_matrix = task.study.detects and not isinstance(task.study.method, Ranked)
    return 8 * assets * (assets if has_matrix else 2)


def _has_room(queue: deque[Block]) -> bool:
    if len(queue) < LEAST_AHEAD:
        return True
    waiting = queue[0].answers is not None and not queue[0].answers.done()
    return waiting and sum(block.size for block in queue) < AHEAD_BYTES


def _sent(job: Job, pool: Executor) -> "Future[dict[bytes, Any] | None]":
    try:
        return pool.submit(compute_block, job)
    except Exception as error:
        raise _failure(error) from error


def _collect(block: Block, cache: StudyCache) -> dict[bytes, Any]:
    try:
        answers = block.answers.result() if block.answers else {}
    except Exception as error:
        raise _failure(error) from error
    if answers is None:
        cache.notes.add(
            "Workers have loaded another version of a plugin, so their share was computed here. "
            "Give them the same code, and restart them."
        )
    return answers or {}


def _failure(error: Exception) -> LagwiseError:
    return LagwiseError(
        f"The workers failed ({type(error).__name__}: {error}). Check that they and any scheduler "
        "are running, that each has the same lagwise and plugins, and that the methods can be "
        "pickled. A rerun resumes from the cache."
    )
