"""For every ordered pair of assets, the evidence that the first leads the second."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Floats, Ints, seal
from lagwise.detectors.innovations import Innovations, ratio
from lagwise.detectors.standardise import varying_pairs

LEAST_Z = 2.0  # below it, no test could pass


@dataclass(frozen=True, eq=False)
class Links:
    """Each pair's best lag, shape (leaders, followers).

    A lead needs two things, each measured by a sum of products over the root of the sum of their
    squares, which stays near normal however volatility varies. The leader must predict the
    follower beyond the follower's own past, and more than the follower predicts the leader.

    Attributes:
        z: the smaller in size of those two, signed as the follower's response; 0 if they disagree.
        lag: in bars.
        strength: the size of `z`, less the handicap of its lag.
    """

    z: Floats
    lag: Ints
    strength: Floats
    series: Innovations
    max_lag: int

    @classmethod
    def of(cls, series: Innovations, max_lag: int) -> Self:
        z, best = np.zeros((2, *series.slopes.shape))
        lags, scaled = np.ones(z.shape, np.int64), series.scaled
        for lag, handicap in enumerate(handicaps(max_lag), 1):
            beyond = _beyond_own_past(series.own, series.slopes, lag)
            ahead = _ahead_of_reverse(series.common, lag)
            both = _lesser(beyond, ahead)
            # Between series that move as one, a lead with the other sign mirrors each true lead.
            plain = scaled[:-lag].T @ scaled[lag:] / math.sqrt(len(scaled))
            both = np.where(both * series.slopes < 0, _lesser(both, plain), both)
            np.fill_diagonal(both, 0)
            merit = both**2 - handicap
            better = merit > best
            z[better], lags[better], best[better] = both[better], lag, merit[better]
        return cls(z, lags, np.sqrt(best), series, max_lag)

    @cached_property
    def net(self) -> Floats:
        """Antisymmetric: positive where the row leads."""
        return self.strength - self.strength.T

    @cached_property
    def p_values(self) -> Floats:
        """Allowing for the lags tried, not for the pairs; 1 for a pair's weaker direction."""
        p, worth = np.ones(self.z.shape), (np.abs(self.z) >= LEAST_Z) & (self.net > 0)
        shares = lag_shares(self.max_lag)[self.lag[worth] - 1]
        p[worth] = np.minimum(two_tails(self.z[worth]) / shares, 1)
        return p

    def answer(self, assets: tuple[str, ...]) -> LeadLag:
        """Scores are about the size of a correlation. Negative leads are marked as opposed."""
        scaled, against = self.series.scaled, (self.z < 0) & (self.net > 0)
        matrix, opposed = seal(self.net / math.sqrt(len(scaled))), seal(against | against.T)
        return LeadLag(assets, matrix, "score", observed=varying_pairs(scaled), opposed=opposed)


def two_tails(z: Floats) -> Floats:
    """The chance that a standard normal draw is further from 0."""
    return np.array([math.erfc(size) for size in (np.abs(z) / math.sqrt(2)).tolist()])


def lag_shares(max_lag: int) -> Floats:
    """Each lag's share of a test's level. Most leads are short, so it falls as 1 / lag squared."""
    weights = np.arange(1.0, max_lag + 1) ** -2
    shares: Floats = weights / weights.sum()
    return shares


def handicaps(max_lag: int) -> Floats:
    """What each lag's squared z must make up for, to match one at lag 1 under `lag_shares`."""
    shares = lag_shares(max_lag)
    owed: Floats = 2 * np.log(shares[0] / shares)
    return owed


def reverse_weight(reverse: Floats, shared: float, count: int) -> Floats:
    """How much of the reverse direction to subtract, from 0 to 1.

    Subtracting all of it would double the noise; subtracting none would take series that predict
    each other alike for a lead. So it goes by the share of it that is not noise.

    Args:
        reverse: its z.
        shared: the mean squared z that the two directions have in common across the market.
        count: the assets which that mean rests on. The fewer, the more is subtracted.
    """
    weight: Floats = 1 - 1 / np.maximum(1 + max(shared, 0) + math.sqrt(8 / count), reverse**2 / 2)
    return weight


def _lesser(one: Floats, other: Floats) -> Floats:
    """Whichever is nearer 0; and 0 where their signs differ."""
    return np.clip(one, np.minimum(other, 0), np.maximum(other, 0))


def _beyond_own_past(own: Floats, slopes: Floats, lag: int) -> Floats:
    """Granger's score: the follower's surprise, times the part of the leader's that it missed."""
    before, now = own[:-lag], own[lag:]
    itself = before * now
    sums = before.T @ now - slopes * itself.sum(axis=0)
    squares = (before**2).T @ now**2 - 2 * slopes * (before.T @ (itself * now))
    squares += slopes**2 * (itself**2).sum(axis=0)
    return ratio(sums, np.sqrt(np.maximum(squares, 1e-6)))


def _ahead_of_reverse(common: Floats, lag: int) -> Floats:
    before, now = common[:-lag], common[lag:]
    itself = before * now
    sums, squares = before.T @ now, (before**2).T @ now**2
    plain, n = ratio(sums, np.sqrt(squares)), len(sums)
    np.fill_diagonal(plain, 0)
    weight = reverse_weight(plain.T, (plain * plain.T).sum() / (n * (n - 1)), n)
    squares = squares + weight**2 * squares.T - 2 * weight * (itself.T @ itself)
    return ratio(sums - weight * sums.T, np.sqrt(np.maximum(squares, 1e-6)))
