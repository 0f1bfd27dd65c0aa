"""Find the answers of studies: on disk, on workers, or by computing them here."""

import hashlib
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from time import thread_time
from typing import Any

from lagwise.core.errors import LagwiseError
from lagwise.core.history import Windows
from lagwise.core.study import min_assets
from lagwise.core.window import Window
from lagwise.engine.studies.disk import DiskCache
from lagwise.engine.studies.fingerprint import own_code
from lagwise.engine.studies.jobs import Job, Task, work
from lagwise.engine.studies.packing import Packed, pack, unpack

JOB_WINDOWS = 16
SLOW_SECONDS = 0.002  # on quicker studies, threads mostly wait for one another
QUICK_SECONDS = 0.000_2  # a quicker answer costs more to keep than to compute
STREAK = 4  # windows in a row, so that compiling or a hiccup does not count


@dataclass
class Request:
    """The answers of some tasks on some windows, of which workers may still owe a part.

    Attributes:
        answers: by task and window; None where there is none yet, or too few assets.
        date_of: what a message calls the end of a window.
        owed: for each job, its windows, the tasks wanted of each, and its future.
        keys: by window and task, where an answer is to be kept on disk.
    """

    tasks: list[Task]
    windows: Windows
    date_of: Callable[[int], str]
    answers: list[list[Any]]
    owed: list[tuple[list[int], list[list[int]], "Future[Any]"]] = field(default_factory=list)
    keys: dict[tuple[int, int], bytes] = field(default_factory=dict)


class StudyCache:
    """None of what it does changes a number. A live run computes each window when it is due.

    Args:
        only_if_slow: leave the executor idle for as long as the studies are quick or on disk.

    Attributes:
        notes: why work was not kept, or not shared out.
    """

    def __init__(
        self,
        disk: DiskCache | None = None,
        pool: Executor | None = None,
        only_if_slow: bool = False,
    ) -> None:
        self.notes: set[str] = set()
        self._disk, self._pool = disk, pool
        self._slow = 0 if only_if_slow else STREAK
        self._quick: dict[bytes, int] = {}
        self._stop = threading.Event() if isinstance(pool, ThreadPoolExecutor) else None
        self._futures: set[Future[Any]] = set()

    def request(
        self, tasks: list[Task], windows: Windows, date_of: Callable[[int], str]
    ) -> Request:
        """Answer what can be answered at once, and send the rest to the workers."""
        request = Request(tasks, windows, date_of, [[None] * len(windows) for _ in tasks])
        methods = [
            (place, min_assets(task.study.method))
            for place, task in enumerate(tasks)
            if task.study.method is not None
        ]
        unanswered: dict[int, list[int]] = {}
        for number, size in enumerate(windows.sizes):
            places = [place for place, least in methods if size >= least]
            window = None
            if kept := [place for place in places if self._is_kept(tasks[place])]:
                window = windows.window(number)
                found = self._look_up(request, number, window, kept)
                places = [place for place in places if place not in found]
            if places and self._pool is not None and self._slow >= STREAK:
                unanswered[number] = places
            elif places:
                self._compute(request, number, window or windows.window(number), places)
        numbers = list(unanswered)
        for first in range(0, len(numbers), JOB_WINDOWS):
            some = numbers[first : first + JOB_WINDOWS]
            wanted = [unanswered[number] for number in some]
            job = Job(windows.only(some), tasks, wanted, self._stop)
            request.owed.append((some, wanted, self._send(job)))
        return request

    def collect(self, request: Request) -> list[list[Any]]:
        """Wait for the workers, and compute here whatever they could not."""
        for numbers, wanted, future in request.owed:
            answers = self._receive(future)
            for own, (number, places) in enumerate(zip(numbers, wanted, strict=True)):
                for place in places:
                    answer = answers.get((own, place))
                    if isinstance(answer, Packed):
                        answer = unpack(answer, request.windows.assets(number))
                    if answer is None:
                        self._compute(request, number, request.windows.window(number), [place])
                    else:
                        self._accept(request, number, place, answer)
        return request.answers

    def close(self) -> None:
        if self._stop:
            self._stop.set()
        for future in self._futures:
            future.cancel()
        if self._disk is not None:
            self._disk.close()
            if self._disk.trouble:
                self.notes.add(self._disk.trouble)

    def _is_kept(self, task: Task) -> bool:
        """A plugin that declares a version is always kept, since it may have side effects."""
        key, lasting, versions = task.identity
        return bool(self._disk and lasting and (versions or self._quick.get(key, 0) < STREAK))

    def _look_up(
        self, request: Request, number: int, window: Window, places: list[int]
    ) -> set[int]:
        content, found = _digest(window), set()
        for place in places:
            key = hashlib.sha256(request.tasks[place].identity.key + content).digest()[:20]
            data = self._disk and self._disk.get(key)
            if data and (answer := unpack(Packed(data), window.assets)) is not None:
                request.answers[place][number] = answer
                found.add(place)
            else:
                request.keys[number, place] = key
        return found

    def _compute(self, request: Request, number: int, window: Window, places: list[int]) -> None:
        slowest = 0.0
        for place in places:
            (study, identity), start = request.tasks[place], thread_time()
            try:
                answer = study.compute(window)
            except LagwiseError as error:
                message = f"In the window ending {request.date_of(number)}, {error}"
                raise type(error)(message) from error.__cause__
            seconds = thread_time() - start
            slowest, streak = max(slowest, seconds), self._quick.get(identity.key, 0)
            # Beside other tasks, it may be quick only because it shares their work.
            is_quick = seconds < QUICK_SECONDS and len(request.tasks) == 1
            self._quick[identity.key] = min(streak + 1, 2 * STREAK) if is_quick else streak // 2
            self._accept(request, number, place, answer)
        if self._slow < STREAK:
            self._slow = self._slow + 1 if slowest > SLOW_SECONDS else 0

    def _accept(self, request: Request, number: int, place: int, answer: object) -> None:
        request.answers[place][number] = answer
        key = request.keys.get((number, place))
        if key and self._disk and (packed := pack(answer, request.windows.assets(number))):
            self._disk.put(key, packed.data)

    def _send(self, job: Job) -> "Future[Any]":
        assert self._pool is not None
        try:
            future = self._pool.submit(work, job)
        except Exception as error:
            raise workers_failed(error) from error
        self._futures.add(future)
        return future

    def _receive(self, future: "Future[Any]") -> dict[tuple[int, int], Any]:
        try:
            answers: dict[tuple[int, int], Any] | None = future.result()
        except Exception as error:
            raise workers_failed(error) from error
        self._futures.discard(future)
        if answers is None:
            self.notes.add(
                "Workers have loaded another version of a plugin, so their share was computed "
                "here. Give them the same code, and restart them."
            )
        return answers or {}


def _digest(window: Window) -> bytes:
    digest = hashlib.sha256(own_code() + repr(window.returns.shape).encode())
    digest.update(window.returns.data)
    for values in (window.index, window.gaps):
        digest.update(b"-" if values is None else b"+" + values.tobytes())
    digest.update(repr(window.index_name).encode())
    digest.update("\0".join(window.assets).encode(errors="surrogatepass"))
    return digest.digest()


def workers_failed(error: Exception) -> LagwiseError:
    return LagwiseError(
        f"The workers failed ({type(error).__name__}: {error}). Check that they and any scheduler "
        "are running, that each has the same lagwise and plugins, and that the methods can be "
        "pickled. A rerun resumes from the cache."
    )
