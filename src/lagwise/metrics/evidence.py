"""What a run's record shows. Each part is worked out when it is first asked for."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.errors import PluginError
from lagwise.core.protocols import Metric
from lagwise.core.results.record import Definition, Record
from lagwise.core.study import guarded, name_of
from lagwise.metrics.estimate import Estimate
from lagwise.metrics.performance import Figure
from lagwise.metrics.sharpe import Returns, per_bar

NO_RANKING = "no ranking"


@dataclass(frozen=True, eq=False)
class Evidence:
    """A record, and what it takes to judge it. Figures cover the bars from the first position on.

    Attributes:
        metrics: those to measure the net returns by.
        risk_free: the yearly rate, unless the record has one for each bar.
        method: what the placebo puts to the test, as the verdict calls it.
        closes_apart: gives the assets that close earlier than others. It may be slow.
        costed: whether costs and trades are known, as they are not for returns from elsewhere.
        unlimited: whether fills could be of any size.
        foresight: gives a sentence if the signal seems to know the future. It may be slow.
    """

    record: Record
    metrics: Mapping[str, Metric]
    risk_free: float = 0.0
    method: str = "detector"
    closes_apart: Callable[[], tuple[str, ...]] = tuple
    costed: bool = True
    unlimited: bool = False
    foresight: Callable[[], str] = str

    @cached_property
    def look_ahead(self) -> str:
        return self.foresight()

    @cached_property
    def ledger(self) -> pd.DataFrame:
        return self.record.invested(self.record.ledger)

    @cached_property
    def net(self) -> Returns:
        return self.returns(self.ledger["net"])

    @cached_property
    def gross(self) -> Returns:
        return self.returns(self.ledger["gross"])

    @cached_property
    def control(self) -> Returns | None:
        """The net returns of the plainer rule that ran beside this one."""
        unranked = self.record.unranked
        return None if unranked.empty else self.returns(self.record.invested(unranked)["net"])

    @cached_property
    def own_history(self) -> Returns | None:
        """The net returns of the same rule on each traded asset's own past."""
        own = self.record.own_history
        return None if own.empty else self.returns(self.record.invested(own)["net"])

    @cached_property
    def by_capital(self) -> dict[float, float]:
        return self.sharpes(self.record.by_capital)

    @cached_property
    def gap(self) -> Estimate | None:
        """The Sharpe ratio less the control's; none for a ranking, which its placebo tests."""
        if self.control is None or self.record.control in ("", NO_RANKING):
            return None
        return self.net.sharpe_gap(self.control)

    @cached_property
    def draws(self) -> Floats:
        """The gross Sharpe ratio of each of the placebo's draws."""
        if self.record.draws.empty:
            return np.zeros(0)
        bars, total, squares = self.record.draws[["bars", "sum", "squares"]].to_numpy(float).T
        with np.errstate(all="ignore"):
            spread = squares - total * total / bars
            ratios = total / bars / np.sqrt(spread / (bars - 1))
        moved = spread > 1e-10 * squares  # else the difference is rounding
        return np.where(moved, math.sqrt(self.record.periods_per_year) * ratios, np.nan)

    @cached_property
    def by_delay(self) -> dict[Any, float]:
        """The Sharpe ratio at each delay, from that book's own first position, as in a solo run."""
        record, times = self.record, self.record.ledger.index
        if record.start is None:
            return dict.fromkeys(record.by_delay.columns.tolist(), math.nan)
        # A book's first return comes with its first fill, or later if that fill was free.
        lull = max(0, _first_move(record.ledger["net"]) - int(times.searchsorted(record.start)))
        ratios = {}
        for delay in record.by_delay.columns.tolist():
            returns = record.by_delay[delay]
            own = replace(record, start=times[max(0, _first_move(returns) - lull)])
            ratios[delay] = self.returns(own.invested(returns.to_frame())[delay]).sharpe
        return ratios

    @cached_property
    def time_invested(self) -> float:
        """The share of the bars through which something was held."""
        if self.record.exposure.empty or not (bars := len(self.ledger)):
            return math.nan
        return int(np.count_nonzero(self.record.exposure.to_numpy()[-bars - 1 : -1])) / bars

    @cached_property
    def measured(self) -> dict[str, float]:
        return {key: self._measure(metric) for key, metric in self.metrics.items()}

    @property
    def definitions(self) -> dict[str, Definition]:
        """Of what is `measured`."""
        return {
            key: Definition(
                getattr(m, "label", key), getattr(m, "style", "number"), _about(type(m))
            )
            for key, m in self.metrics.items()
        }

    @cached_property
    def rates(self) -> Floats:
        return rates(self.record, self.risk_free)

    def returns(self, live: "pd.Series[float]") -> Returns:
        """Of a book, over the record's last bars."""
        own_rates = self.rates[len(self.rates) - len(live) :]
        return Returns(np.asarray(live, np.float64), self.record.periods_per_year, own_rates)

    def sharpes(self, books: pd.DataFrame) -> dict[Any, float]:
        """The Sharpe ratio of each column of one of the record's frames."""
        live = self.record.invested(books)
        return {name: self.returns(live[name]).sharpe for name in live.columns.tolist()}

    def _measure(self, metric: Metric) -> float:
        if type(metric).measure is Figure.measure:  # a built-in, which shares its work
            return cast(Figure, metric).read(self.net)
        if self.ledger.empty:
            return math.nan
        figure = guarded(metric, metric.measure, self.ledger["net"].copy(), self.net.periods)
        if not isinstance(figure, int | float | np.number):
            raise PluginError(f"{name_of(metric)} returned {type(figure).__name__}, not a number.")
        return float(figure) if np.isfinite(figure) else math.nan


def rates(record: Record, yearly: float) -> Floats:
    """The risk-free rate of each bar: the record's own, or else that of a constant yearly rate."""
    if record.risk_free.empty:
        return np.broadcast_to(per_bar(yearly, record.periods_per_year), len(record.ledger))
    return record.risk_free.to_numpy(float)[:, 0]


def _first_move(returns: "pd.Series[float]") -> int:
    return int(np.argmax(returns.to_numpy() != 0))


@cache
def _about(metric: type) -> str:
    return " ".join((inspect.getdoc(metric) or "").split("\n\n")[0].split())
