"""What a worker is sent: some windows, and the answers wanted of each."""

import os
import threading
import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lagwise.core.errors import LagwiseError
from lagwise.core.history import Windows
from lagwise.core.study import Study
from lagwise.engine.studies.fingerprint import Fingerprint, fingerprint, own_code
from lagwise.engine.studies.packing import pack

_IMPORT = uuid.uuid4()


class Task(NamedTuple):
    """A study, and what identifies its method."""

    study: Study
    identity: Fingerprint


def _this_process() -> tuple[uuid.UUID, int]:
    """A process id alone repeats across machines, and the rest across forks."""
    return _IMPORT, os.getpid()


@dataclass(frozen=True, repr=False)
class Job:
    """Some windows, and for each the places in `tasks` of those that it is wanted for.

    Attributes:
        stop: set when the answers are no longer wanted. Only threads can be told.
    """

    windows: Windows
    tasks: list[Task]
    wanted: list[list[int]]
    stop: threading.Event | None
    sender: tuple[uuid.UUID, int] = field(default_factory=_this_process)
    code: bytes = field(default_factory=own_code)


def require_same_code(senders: bytes) -> None:
    if senders != own_code():
        raise RuntimeError("one has another version of lagwise, Python or a numerical library")


def work(job: Job) -> dict[tuple[int, int], Any] | None:
    """Answers by window and task; None if this worker has another version of a plugin.

    It stops at a method's error. The sender then meets the same one, and raises it with its date.
    """
    require_same_code(job.code)
    is_remote = job.sender != _this_process()
    if is_remote and any(fingerprint(s.method).versions != own.versions for s, own in job.tasks):
        return None
    answers: dict[tuple[int, int], Any] = {}
    for number, places in enumerate(job.wanted):
        window = job.windows.window(number)
        for place in places:
            if job.stop and job.stop.is_set():
                return answers
            try:
                answer = job.tasks[place].study.compute(window)
            except LagwiseError:
                return answers
            answers[number, place] = (is_remote and pack(answer, window.assets)) or answer
    return answers
