"""How sure one can be of a figure. Every p-value and interval of a Sharpe ratio comes from here.

To first order, a figure's error is the mean of each bar's influence on it. That allows for skew and
fat tails. The bars are not taken as independent: the variance of the mean comes from sums over
overlapping windows (Bartlett's weights), after the lag-one autocorrelation is filtered out, and is
then scaled back (Andrews and Monahan, 1992). Student's t allows for the noise in that variance.
"""

import math
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from lagwise.core.arrays import Floats

NORMAL = NormalDist()
LEVEL = 0.05
MIN_BARS = 20  # on fewer, the p-value is too rough for a verdict

_FEWEST_BARS = 4
_MOST_CORRELATION = 0.97  # nearer to 1, the filter could not be undone


class Estimate(NamedTuple):
    """A figure, its standard error, and the degrees of freedom of that error."""

    value: float
    error: float = math.nan
    freedom: float = math.nan

    @classmethod
    def of(cls, value: float, influence: Floats) -> Self:
        """`influence` has a number for each bar, and a mean of zero."""
        bars, squares = len(influence), float(np.square(influence).sum())
        if bars < _FEWEST_BARS or math.isnan(value):
            return cls(value)
        rho = float((influence[1:] * influence[:-1]).sum()) / (squares or 1)
        rho += (1 + 4 * rho) / bars  # a short sample understates it
        rho = min(max(rho, -_MOST_CORRELATION), _MOST_CORRELATION)
        fresh = influence[1:] - rho * influence[:-1]
        window = round(math.sqrt(bars) / 2)
        running = np.append(0.0, np.cumsum(fresh - fresh.mean()))
        sums = running[window:] - running[:-window]
        variance = float(np.square(sums).mean()) / window / (1 - window / len(fresh))
        # The windows and the filter each add noise, and noise is the inverse of freedom.
        noise = window / (1.5 * (bars - window)) + 2 * (1 + rho) / (bars * (1 - rho))
        return cls(value, math.sqrt(variance / bars) / (1 - rho), max(1 / noise, 1.0))

    def score(self, truth: float = 0.0) -> float:
        """How far the figure is above `truth`, as the normal deviate that is as unlikely."""
        t = (self.value - truth) / self.error if self.error else math.nan
        return math.copysign(self._scale * math.sqrt(math.log1p(t * t / self.freedom)), t)

    def p_value(self, truth: float = 0.0) -> float:
        """The chance of a figure this high, if the true one were `truth`."""
        return upper_tail(self.score(truth))

    @property
    def two_sided_p_value(self) -> float:
        return 2 * upper_tail(abs(self.score()))

    @property
    def interval(self) -> tuple[float, float]:
        """The true values that a two-sided test at `LEVEL` would not reject."""
        score = NORMAL.inv_cdf(1 - LEVEL / 2)
        reach = self.error * math.sqrt(self.freedom * math.expm1((score / self._scale) ** 2))
        return self.value - reach, self.value + reach

    @property
    def _scale(self) -> float:
        """Of Wallace's (1959) map from Student's t to the normal, which spares importing SciPy."""
        return math.sqrt(self.freedom) * (8 * self.freedom + 1) / (8 * self.freedom + 3)


def upper_tail(score: float) -> float:
    return math.erfc(score / math.sqrt(2)) / 2
