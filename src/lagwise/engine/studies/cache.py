"""Answers of studies, keyed by the method and the window's content."""

import hashlib
import time
from typing import Any, NamedTuple

from lagwise.core.study import Study, name_of
from lagwise.core.window import Window
from lagwise.engine.history import History
from lagwise.engine.studies.disk import DiskCache
from lagwise.engine.studies.fingerprint import fingerprint
from lagwise.engine.studies.packing import Packed, pack, unpack

# A method that keeps a memo or a counter changes its own fingerprint by running. Such a change
# is not an edit, so the fingerprint after a run stands for the one before it.
_ALIASES: dict[bytes, bytes] = {}


class Task(NamedTuple):
    """A study and the key of its method. With no fingerprint, the key holds for this run only."""

    study: Study
    method_key: bytes
    fingerprint: bytes | None

    def key(self, window: Window) -> bytes:
        content = window.shared("digest", lambda: _digest(window))
        return hashlib.sha256(self.method_key + content).digest()[:20]


class StudyCache:
    """Finds an answer among those computed ahead, or on disk, or else computes it.

    Since keys come from content, an answer computed ahead for the wrong window is never used.

    Attributes:
        notes: why work was not kept, or not shared out.
        slowest: the most seconds spent here on one answer, since its reader last set it to zero.
    """

    def __init__(self, disk: DiskCache | None = None) -> None:
        self.notes: set[str] = set()
        self.slowest = 0.0
        self._disk = disk
        self._ahead: dict[bytes, Any] = {}
        self._methods: dict[bytes, object] = {}

    def task(self, study: Study) -> Task:
        if study.method is not None and (found := fingerprint(study.method)):
            key = _ALIASES.get(found, found)
            self._methods[key] = study.method
            return Task(study, key, found)
        if self._disk is not None and study.detects:
            self.notes.add(
                f"The answers of {name_of(study.method)} are not cached: it uses something whose "
                "changes cannot be seen, such as an open file, machine code or eval."
            )
        return Task(study, str(id(study.method)).encode(), None)

    def lacks(self, task: Task, history: History) -> bool:
        """Whether the answer due now may have to be computed."""
        if self._disk is None or not task.fingerprint:
            return True
        view = history.view(task.study)
        return view is not None and task.key(view.window) not in self._disk

    def stock(self, answers: dict[bytes, Any]) -> None:
        """Hold the answers of the coming block, in place of the last one's."""
        self._ahead = answers

    def resolve(self, task: Task, window: Window) -> Any:
        disk = self._disk if task.fingerprint else None
        if disk is None and not self._ahead:
            return self._compute(task, window)
        key = task.key(window)
        if key in self._ahead:
            answer = self._ahead[key]
        elif disk is not None and (data := disk.get(key)):
            return unpack(Packed(data), window.assets)
        else:
            answer = self._compute(task, window)
        if disk is not None:
            packed = answer if isinstance(answer, Packed) else pack(answer, window.assets)
            if packed:
                disk.put(key, packed.data)
        return unpack(answer, window.assets) if isinstance(answer, Packed) else answer

    def close(self) -> None:
        if self._disk is not None:
            self._disk.close()
            if self._disk.trouble:
                self.notes.add(self._disk.trouble)
        for key, method in self._methods.items():
            if (after := fingerprint(method)) and after != key:
                _ALIASES[after] = key

    def _compute(self, task: Task, window: Window) -> Any:
        if task.study.method is None:
            return None
        start = time.perf_counter()
        answer = task.study.compute(window)
        self.slowest = max(self.slowest, time.perf_counter() - start)
        return answer


def _digest(window: Window) -> bytes:
    digest = hashlib.sha256(repr(window.returns.shape).encode())
    digest.update(window.returns.data)
    digest.update(b"-" if window.index is None else b"+" + window.index.tobytes())
    digest.update(repr(window.index_name).encode())
    digest.update("\0".join(window.assets).encode(errors="surrogatepass"))
    return digest.digest()
