"""Figures about one series of simple returns. Each is NaN where it is undefined."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.options import Options
from lagwise.core.plan import YearlyRate
from lagwise.metrics.sharpe import Returns, per_bar


@dataclass(frozen=True)
class Figure(Options, ABC):
    style: ClassVar[str] = "number"
    min_bars: ClassVar[int] = 1

    def measure(self, returns: "pd.Series[float]", periods_per_year: float) -> float:
        values = np.asarray(returns, float)
        rate = per_bar(getattr(self, "risk_free", 0.0), periods_per_year)
        return self.read(Returns(values[~np.isnan(values)], periods_per_year, rate))

    def read(self, returns: Returns) -> float:
        """From returns that know their own risk-free rate, and share work between figures."""
        if len(returns) < self.min_bars:
            return math.nan
        with np.errstate(all="ignore"):
            figure = float(self._of(returns))
        return figure if math.isfinite(figure) else math.nan

    @abstractmethod
    def _of(self, returns: Returns) -> float: ...


@dataclass(frozen=True)
class _OverRiskFree(Figure):
    risk_free: YearlyRate = 0.0
    min_bars = 2


class Sharpe(_OverRiskFree):
    """Mean return above the risk-free rate, over its standard deviation, both yearly."""

    label = "Sharpe ratio"

    def _of(self, returns: Returns) -> float:
        return returns.sharpe


class PValue(_OverRiskFree):
    """The chance of a Sharpe ratio this high if the true one were zero. One-sided; it allows for
    autocorrelation and fat tails.
    """

    label, style = "p-value", "p"

    def _of(self, returns: Returns) -> float:
        return returns.sharpe_estimate.p_value()


class Sortino(_OverRiskFree):
    """Mean return above the risk-free rate, over the downside deviation, both yearly."""

    label = "Sortino ratio"

    def _of(self, returns: Returns) -> float:
        if math.isnan(returns.sharpe) or not (risk := _downside(returns.excess, returns.periods)):
            return math.nan
        return returns.periods * float(returns.excess.mean()) / risk


class AnnualReturn(Figure):
    """The mean return of a bar, times the bars in a year."""

    label, style = "Annual return", "percent"

    def _of(self, returns: Returns) -> float:
        return returns.periods * returns.mean


class CAGR(Figure):
    """The steady yearly growth that ends at the same equity."""

    label, style = "CAGR", "percent"

    def _of(self, returns: Returns) -> float:
        return returns.cagr


class TotalReturn(Figure):
    """The growth of equity from first bar to last, compounded."""

    label, style = "Total return", "percent"

    def _of(self, returns: Returns) -> float:
        return float(returns.equity[-1] - 1)


class CumulativePnL(Figure):
    """The sum of the returns, not compounded."""

    label, style = "Cumulative PnL", "percent"

    def _of(self, returns: Returns) -> float:
        return float(returns.values.sum())


class Volatility(Figure):
    """The yearly standard deviation of returns."""

    label, style, min_bars = "Volatility", "percent", 2

    def _of(self, returns: Returns) -> float:
        return returns.volatility


class DownsideDeviation(Figure):
    """The yearly root mean square of losses, with gains counted as zero."""

    label, style = "Downside deviation", "percent"

    def _of(self, returns: Returns) -> float:
        return _downside(returns.values, returns.periods)


class MaxDrawdown(Figure):
    """The deepest fall of equity from a peak, the starting equity included."""

    label, style = "Maximum drawdown", "percent"

    def _of(self, returns: Returns) -> float:
        return returns.max_drawdown


class Calmar(Figure):
    """CAGR over the depth of the maximum drawdown."""

    label = "Calmar ratio"

    def _of(self, returns: Returns) -> float:
        return -returns.cagr / returns.max_drawdown if returns.max_drawdown else math.nan


class HitRate(Figure):
    """The share of gains among the bars that gained or lost."""

    label, style = "Hit rate", "percent"

    def _of(self, returns: Returns) -> float:
        return float(
            np.divide(np.count_nonzero(returns.values > 0), np.count_nonzero(returns.values))
        )


class ProfitLossRatio(Figure):
    """The mean gain of a winning bar, over the mean loss of a losing one."""

    label = "Average profit / average loss"

    def _of(self, returns: Returns) -> float:
        gains, losses = np.maximum(returns.values, 0.0), np.minimum(returns.values, 0.0)
        gain, loss = (side.sum() / np.count_nonzero(side != 0) for side in (gains, losses))
        return float(-gain / loss)


class PnLPerTrade(Figure):
    """The mean return of a bar, in basis points."""

    label = "PnL per trade (bp)"

    def _of(self, returns: Returns) -> float:
        return 1e4 * returns.mean


def _downside(returns: Floats, periods: float) -> float:
    return math.sqrt(periods * np.square(np.minimum(returns, 0.0)).mean())
