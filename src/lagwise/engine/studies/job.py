"""What a worker is sent: a block of bars, and the answers wanted at each."""

import os
import pickle
import threading
import uuid
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

from lagwise.core.bar import Bar
from lagwise.core.errors import LagwiseError
from lagwise.engine.heap import reusing_memory
from lagwise.engine.history import History
from lagwise.engine.studies.cache import Task
from lagwise.engine.studies.fingerprint import fingerprint
from lagwise.engine.studies.libraries import own_code
from lagwise.engine.studies.packing import pack

_IMPORT = uuid.uuid4()
_matched: set[bytes] = set()
_matching = threading.Lock()


def _this_process() -> tuple[uuid.UUID, int]:
    """A process id alone repeats across machines, and the rest across forks."""
    return _IMPORT, os.getpid()


@dataclass(frozen=True, repr=False)
class Job:
    """Consecutive windows overlap, so a job holds the bars once and the worker cuts the windows.

    Attributes:
        history: the pickled `History` before the first bar.
        stop: set when the answers are no longer wanted. Only threads can be told.
    """

    history: bytes
    wanted: list[tuple[Bar, list[Task]]]
    stop: threading.Event | None
    sender: tuple[uuid.UUID, int] = field(default_factory=_this_process)
    code: bytes = field(default_factory=own_code)


def compute_block(job: Job) -> dict[bytes, Any] | None:
    """Answers by key; None if this worker has loaded another version of a plugin."""
    if job.code != own_code():
        raise RuntimeError("one has another version of lagwise, Python or a numerical library")
    is_remote = job.sender != _this_process()
    if is_remote and not _has_the_same_plugins(job):
        return None
    history: History = pickle.loads(job.history)
    answers = {}
    # On an error, the loop meets the same one, and raises it with its date.
    with reusing_memory() if is_remote else nullcontext(), suppress(LagwiseError):
        for bar, tasks in job.wanted:
            history.append(bar)
            for task in tasks:
                if job.stop and job.stop.is_set():
                    return {}
                if view := history.view(task.study):
                    answer = task.study.compute(view.window)
                    packed = pack(answer, view.window.assets) if is_remote else None
                    answers[task.key(view.window)] = packed or answer
    return answers


def _has_the_same_plugins(job: Job) -> bool:
    """A worker outlives edits. Each method is checked once, since running may change its state."""
    tasks = {task.method_key: task for _, due in job.wanted for task in due if task.fingerprint}
    with _matching:
        for key, task in tasks.items():
            if key not in _matched:
                if fingerprint(task.study.method) not in (key, task.fingerprint):
                    return False
                _matched.add(key)
    return True
