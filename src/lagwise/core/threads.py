"""Keep BLAS and OpenMP to one thread, so sums add up in one order and workers share the cores."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_blas_limits = ExitStack()
_limited: set[ThreadpoolController] = set()
_holders = 0
_thread = threading.local()  # `modules`: how many were loaded when this thread set its limits
_ALREADY = nullcontext()


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def single_threaded() -> AbstractContextManager[None]:
    """Limit the libraries loaded so far: enter it after importing scikit-learn or SciPy."""
    return _ALREADY if getattr(_thread, "modules", 0) == len(sys.modules) else _limit()


@contextmanager
def _limit() -> Iterator[None]:
    global _holders
    outer, _thread.modules = getattr(_thread, "modules", 0), len(sys.modules)
    with _lock:
        blas, openmp = _libraries(len(sys.modules))
        # BLAS has one limit for the whole process, so only the last holder may lift it.
        if blas not in _limited:
            _limited.add(blas)
            _blas_limits.enter_context(blas.limit(limits=1))
        _holders += 1
    try:
        # OpenMP's limit is per thread. Reading it is far quicker than setting it.
        if all(library.num_threads == 1 for library in openmp.lib_controllers):
            yield
        else:
            with openmp.limit(limits=1):
                yield
    finally:
        _thread.modules = outer
        with _lock:
            _holders -= 1
            if not _holders:
                _limited.clear()
                _blas_limits.close()


@lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> tuple[ThreadpoolController, ThreadpoolController]:
    """Searching the process takes milliseconds, and only an import can change the answer."""
    found = ThreadpoolController()
    return found.select(user_api="blas"), found.select(user_api="openmp")
