"""Which of two series of ticks moves first, however often each of them prints.

A turn is a tick of one series that comes straight after a tick of the other. There, the first
one's last move is set beside the second one's next. The two moves share no time, so neither a
stale price nor a bounce between bid and ask makes them agree. Turns alternate, so both directions
are measured equally often, and each is the other run backwards: what a common price does by
itself, such as trending, adds the same to both. The lead is their difference.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lagwise.core.arrays import Floats, Ints
from lagwise.kernels import catch_up
from lagwise.kernels.catch_up import NEXT_SQUARES, PAST_SQUARES, PRODUCTS, TOGETHER, TURNS
from lagwise.metrics.sign_flips import family_wise
from lagwise.research.leads.tick_paths import ROUND_TIMES, Path, rounded_down

LEAST_TURNS = 30
CLEAR = 3.0  # standard errors


class Turns(NamedTuple):
    """The times and log prices of one series just before each turn, and of the other at it.

    Attributes:
        sessions: the turn at which each session starts, and then the number of turns.
    """

    t: Ints
    x: Floats
    s: Ints
    y: Floats
    sessions: Ints

    @classmethod
    def of(cls, one: Path, other: Path) -> "Turns":
        i, j = catch_up.turns(one.times, other.times, _snapshots(one, other))
        t, s = one.times[i], other.times[j]
        starts = [np.array([0, len(t)]), t.searchsorted(one.opens), s.searchsorted(other.opens)]
        return cls(t, one.last[i], s, other.first[j], np.unique(np.concatenate(starts)))

    @property
    def enough(self) -> bool:
        """Whether both series move, and print in turn often enough for a test."""
        steps = len(self.t) - len(self.sessions) + 1
        return bool(steps >= LEAST_TURNS and np.ptp(self.x) and np.ptp(self.y))

    def length(self, horizon: int) -> int:
        """How long a move usually lasts, to two digits: it runs to a turn, so past its horizon."""
        starts = self.s[:: 1 + len(self.s) // 10_000]
        ends = self.s[np.minimum(self.s.searchsorted(starts + horizon), len(self.s) - 1)]
        return int(float(f"{max(float(np.median(ends - starts)), horizon):.2g}"))

    def sums(self, edges: Ints, horizons: Ints) -> Floats:
        blocks = np.concatenate([[0], self.s.searchsorted(edges, "right"), [len(self.s)]])
        return catch_up.catch_up_sums(*self, blocks, horizons)


class Finding(NamedTuple):
    """The evidence for one direction.

    Attributes:
        at: the place of the horizon with the strongest response, among any that are significant.
        z: its greatest lead over the other, in standard errors; at most 0 if it is never ahead.
        p_value: allowing for all horizons and both directions.
    """

    at: int
    z: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Contest:
    """How each of two series follows the other.

    Attributes:
        forward: `catch_up_sums` of the second series after the first.
        reverse: of the first after the second.
    """

    horizons: Ints
    forward: Floats
    reverse: Floats

    @classmethod
    def of(cls, there: Turns, back: Turns, edges: Ints, longest: int) -> "Contest":
        """At round horizons from the usual time between turns, below which all are alike."""
        shortest = rounded_down(np.median(np.concatenate([np.diff(there.s), np.diff(back.s)])))
        horizons = np.append(
            ROUND_TIMES[(shortest <= ROUND_TIMES) & (longest > ROUND_TIMES)], longest
        )
        return cls(horizons, there.sums(edges, horizons), back.sums(edges, horizons))

    @cached_property
    def weights(self) -> Floats:
        """Of each block: the root of its number of turns."""
        return np.asarray(np.sqrt(self.forward[TURNS, 0] + self.reverse[TURNS, 0]))

    @cached_property
    def correlations(self) -> Floats:
        """Shape (2, horizons, blocks): forward and reverse, both on one scale."""
        one = self.forward[PAST_SQUARES] + self.reverse[NEXT_SQUARES]
        other = self.forward[NEXT_SQUARES] + self.reverse[PAST_SQUARES]
        scale = np.sqrt(one * other) / 2
        products = np.array([self.forward[PRODUCTS], self.reverse[PRODUCTS]])
        return np.asarray(products / np.where(scale > 0, scale, np.inf))

    @cached_property
    def sign(self) -> float:
        """-1 if one series follows the other with the opposite move.

        A lead and the opposite lead of the opposite sign give the same difference. The sign with
        which the two move together settles it, unless all that shows is one opposite response.
        """
        together = _z(self.forward[TOGETHER] + self.reverse[TOGETHER])
        usual = -1.0 if together[np.abs(together).argmax()] < 0 else 1.0
        responses = usual * _z(self.correlations * self.weights)
        against = (responses < -CLEAR).any(axis=1).sum() == 1 and responses.max() < CLEAR
        return -usual if against else usual

    @cached_property
    def scores(self) -> Floats:
        """Shape (horizons, blocks), positive where the first series is ahead.

        Each row adds up to its z, so that a noisy horizon or pair does not drown the others.
        """
        forward, reverse = self.correlations
        return _unit(self.sign * (forward - reverse) * self.weights)

    def findings(self, alpha: float, seed: int) -> tuple[Finding, Finding]:
        """Forward and reverse. With no lead, a block's scores are as likely as their negatives."""
        z, p = family_wise(self.scores.T, seed)
        forward, reverse = self.sign * self.correlations @ self.weights

        def finding(ahead: Floats, response: Floats) -> Finding:
            ahead = np.where(response > 0, ahead, np.minimum(ahead, 0))
            own = np.where(ahead > 0, p, 1.0)
            shown = own <= alpha if own.min() <= alpha else np.full(len(own), True)
            at = np.where(shown, response, -np.inf).argmax()
            return Finding(int(at), float(ahead.max()), float(own.min()))

        return finding(z, forward), finding(-z, reverse)


def _unit(scores: Floats) -> Floats:
    lengths = np.linalg.norm(scores, axis=-1, keepdims=True)
    return np.asarray(scores / np.where(lengths > 0, lengths, 1.0))


def _z(scores: Floats) -> Floats:
    """The sum over blocks, in standard errors."""
    return np.asarray(_unit(scores).sum(axis=-1))


def _snapshots(one: Path, other: Path) -> bool:
    """Whether both are recorded together, once a stamp. Otherwise equal stamps hide an order."""
    if any(path.ticks != len(path.times) for path in (one, other)):
        return False
    busier, quieter = sorted((one.times, other.times), key=len, reverse=True)
    sample = busier[:: 1 + len(busier) // 1000]
    shared = quieter.searchsorted(sample, "right") - quieter.searchsorted(sample)
    return len(quieter) > 0.99 * len(busier) and bool(shared.mean() > 0.99)
