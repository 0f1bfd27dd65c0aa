"""Threads that run one plan's books side by side. Each book is still run whole by one of them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise

LEAST_CELLS = 100_000  # books times bars times slots; less is over before a thread has woken


class Crew:
    """The calling thread, and `size - 1` others that start when first needed."""

    def __init__(self, size: int = 1) -> None:
        self._size = size
        self._pool = ThreadPoolExecutor(size - 1) if size > 1 else None

    def share(self, books: range, cells: int, run: Callable[[range], object]) -> None:
        """Call `run` on parts of `books`, each of which has so many `cells` to go through."""
        parts = min(self._size, len(books), len(books) * cells // LEAST_CELLS)
        if parts < 2 or self._pool is None:
            run(books)
            return
        edges = [len(books) * part // parts for part in range(parts + 1)]
        own, *others = (books[start:stop] for start, stop in pairwise(edges))
        futures = [self._pool.submit(run, part) for part in others]
        try:
            run(own)
        finally:
            wait(futures)
        for future in futures:
            future.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()


ALONE = Crew()
