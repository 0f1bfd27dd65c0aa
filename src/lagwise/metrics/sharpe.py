"""The Sharpe ratio, and the series of returns that it and the other figures are read from."""

import math
from functools import cached_property

import numpy as np

from lagwise.core.arrays import Bools, Floats
from lagwise.metrics.estimate import Estimate

ROUNDING = 1e-14  # a return, or a difference of returns, below this is none


def per_bar(yearly_rate: float, periods_per_year: float) -> float:
    return float((1 + yearly_rate) ** (1 / periods_per_year) - 1)


def varies(returns: Floats) -> Bools:
    """By column: whether the returns differ by more than rounding."""
    if len(returns) < 2:
        return np.zeros(returns.shape[1:], bool)
    low, high = returns.min(axis=0), returns.max(axis=0)
    return np.asarray(high - low > ROUNDING * (1 + np.maximum(high, -low)))


class Returns:
    """Simple returns with none missing. What several figures need is worked out once.

    Args:
        periods: bars in a year.
        rate: the risk-free rate per bar: one for all, or one for each.
    """

    def __init__(self, values: Floats, periods: float, rate: float | Floats = 0.0) -> None:
        self.values: Floats = np.array(values, float)
        self.values *= np.abs(self.values) >= ROUNDING  # or one such "loss" makes a ratio of 1e16
        self.excess: Floats = self.values - rate
        self.periods = periods

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean())

    @cached_property
    def volatility(self) -> float:
        return math.sqrt(self.periods) * float(self.values.std(ddof=1))

    @cached_property
    def equity(self) -> Floats:
        """The growth of 1 after each bar. It stays at zero after a ruin."""
        return np.cumprod(np.maximum(1 + self.values, 0.0), dtype=np.float64)

    @cached_property
    def cagr(self) -> float:
        return float(self.equity[-1] ** (self.periods / len(self)) - 1)

    @cached_property
    def max_drawdown(self) -> float:
        peaks = np.maximum(np.maximum.accumulate(self.equity), 1.0)
        return float((self.equity / peaks).min() - 1)

    @cached_property
    def sharpe(self) -> float:
        """Yearly; NaN if the returns do not vary."""
        if not (varies(self.values) and varies(self.excess)):
            return math.nan
        return math.sqrt(self.periods) * float(self.excess.mean() / self.excess.std(ddof=1))

    @cached_property
    def sharpe_estimate(self) -> Estimate:
        return Estimate.of(self.sharpe, self._influence)

    def sharpe_gap(self, other: "Returns") -> Estimate:
        """This Sharpe ratio less another's on the same bars. What the two share cancels."""
        return Estimate.of(self.sharpe - other.sharpe, self._influence - other._influence)

    @cached_property
    def _influence(self) -> Floats:
        """What each bar does to the Sharpe ratio, through the mean and through the deviation."""
        if math.isnan(self.sharpe):
            return np.zeros(len(self))
        scores = self.excess - self.excess.mean()
        scores /= math.sqrt(np.square(scores).mean())
        through_deviation = self.sharpe / 2 * (np.square(scores) - 1)
        return np.asarray(math.sqrt(self.periods) * scores - through_deviation)


def sharpe_ratios(
    returns: Floats, periods_per_year: float, risk_free: float | Floats = 0.0
) -> Floats:
    """One yearly ratio per column. `risk_free` is a yearly rate, or an array of each bar's own."""
    rate = risk_free if isinstance(risk_free, np.ndarray) else per_bar(risk_free, periods_per_year)
    return np.array([Returns(column, periods_per_year, rate).sharpe for column in returns.T])
