"""The placebo's draws: who gets whose answer."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lagwise.core.answers import Answer
from lagwise.core.arrays import Bools, Floats, Ints, widened
from lagwise.kernels.splice import splice


def can_shuffle(answer: object) -> bool:
    return (
        isinstance(answer, Answer) and answer.has_placebo and any(answer.by_asset + answer.by_pair)
    )


class Shuffler:
    """One random permutation per draw, changed only where an asset enters or leaves.

    So a draw's ranking lasts as long as the real one, and trades as much. Chance is dealt in an
    order taken from the assets' values, so the names and places of columns play no part.
    """

    def __init__(self, draws: int, seed: int) -> None:
        self._draws, self._seed = draws, seed
        self._inside: Bools = np.zeros(0, bool)
        self._sources: Ints = np.zeros((draws, 0), np.int64)

    def sources(self, slots: Ints, capacity: int) -> Ints:
        """By draw and slot, whose answer it gets, now that `slots` take part. Valid until then."""
        if (known := len(self._inside)) < capacity:
            if not known:
                self._random = np.random.default_rng(self._seed)
            self._inside = widened(self._inside, capacity)
            self._sources = widened(self._sources, capacity)
            self._sources[:, known:] = np.arange(known, capacity)
        inside = np.zeros(capacity, bool)
        inside[slots] = True
        if (inside != self._inside).any():
            stays = self._inside[slots]
            luck = self._random.random((self._draws, len(slots) - int(np.count_nonzero(stays))))
            lineup = np.concatenate([slots[stays], slots[~stays]])
            splice(self._sources, inside, np.flatnonzero(self._inside & ~inside), lineup, luck)
            self._inside = inside
        return self._sources

    def by_scores(self, scores: Floats, given: Bools) -> Iterator[tuple[slice, Ints]]:
        """Runs of closes on which the same assets have scores, each with its sources."""
        scored, (closes, capacity) = ~np.isnan(scores), scores.shape
        stated = np.flatnonzero(given)
        changes = stated[1:][(scored[stated[1:]] != scored[stated[:-1]]).any(axis=1)]
        for start, stop in pairwise([0, *changes.tolist(), closes]):
            row = start or (stated[0] if len(stated) else 0)
            if given[row] and (count := int(np.count_nonzero(scored[row]))):
                slots = np.argsort(scores[row], kind="stable")[:count]
                yield slice(start, stop), self.sources(slots, capacity)
            else:
                yield slice(start, stop), np.arange(capacity)[None]
