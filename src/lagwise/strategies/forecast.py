"""Forecast each asset's next returns, and let the portfolio stage weigh them against costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.arrays import Floats, Ints
from lagwise.core.clock import Schedule
from lagwise.core.errors import OptionError
from lagwise.core.forecast import Fitted, Horizon, doubling
from lagwise.core.options import Options
from lagwise.core.plan import Execution, Setting
from lagwise.core.protocols import Forecaster
from lagwise.core.signals import BlockRule, Closes, Findings, Forecasts, OwnHistory, Signal, Weights
from lagwise.core.study import Length, Study
from lagwise.forecasters import FactorRidge


class Pace(NamedTuple):
    """The bars in a window, between fits, and in the first window."""

    window: int
    every: int
    shortest: int


# By the longest bar that they suit. A fit wants thousands of bars, but a slow market has not got
# them, or has changed since; and files of days, or of seconds, are often short.
DEFAULTS = (
    (pd.Timedelta("45s"), Pace(7_200, 1_200, 1_200)),
    (pd.Timedelta("2min"), Pace(7_200, 1_440, 7_200)),
    (pd.Timedelta("20min"), Pace(7_200, 720, 1_440)),
    (pd.Timedelta("12h"), Pace(2_000, 250, 500)),
    (pd.Timedelta("4D"), Pace(1_000, 125, 250)),
    (pd.Timedelta("20D"), Pace(260, 26, 104)),
    (pd.Timedelta.max, Pace(120, 12, 60)),
)
DAY = pd.Timedelta("1D")


def _bar_of(setting: Setting) -> pd.Timedelta:
    """A hand-built bar may state only how many make a year, round the clock or in US sessions."""
    periods = setting.periods_per_year
    if setting.length or not periods:
        return setting.length or DAY
    in_sessions = periods > 365 and periods % 365 != 0
    return (252 * pd.Timedelta("390min") if in_sessions else 365 * DAY) / periods


@dataclass(frozen=True)
class LeadLagForecast(Options, BlockRule):
    """Trade an asset when its forecast return is worth the cost and the risk.

    The forecaster is fitted to the returns that a decision would earn, given the delay and fill.

    Attributes:
        forecaster: fits a model to each window.
        window: bars in a fit. By default from 7,200 for minutes to 120 for months; for most bars
            trading then starts on fewer, and the window grows.
        every: bars between fits, or "weekly" or "monthly". By default a fifth to a tenth of that.
        horizon: the bars after the fill whose returns count toward paying for a trade.
    """

    forecaster: Forecaster = field(default_factory=FactorRidge)
    window: Length | None = None
    every: Schedule | None = None
    horizon: Annotated[int, Field(ge=1, le=256)] = 8

    expects_returns: ClassVar[bool] = True
    sizing: ClassVar[dict[str, float]] = {"vol_target": 0.1}
    _execution: ClassVar[Execution] = Execution()  # these two until `suited` gives the run's
    _bar: ClassVar[pd.Timedelta] = DAY

    def suited(self, setting: Setting) -> Self:
        if setting.length is None and setting.periods_per_year is None and self.window is None:
            raise OptionError(
                "lead-lag-forecast chooses its window by the length of a bar, and these bars give "
                'none. Give each lw.Bar its `length`, such as "1min", or set the window.'
            )
        suited = replace(self)
        suited.__dict__.update(_execution=setting.execution, _bar=_bar_of(setting))
        return suited

    @cached_property
    def studies(self) -> tuple[Study, ...]:
        window, every, shortest = next(pace for bar, pace in DEFAULTS if self._bar <= bar)
        if self.window is not None:
            window, every, shortest = (
                self.window,
                max(1, self.window * every // window),
                self.window,
            )
        method, opens = Fitted(self.forecaster, self._spans), self._spans.opens
        return (Study(method, window, self.every or every, opens=opens, shortest=shortest),)

    @property
    def own_history(self) -> BlockRule:
        return OwnHistory(self)

    def check_market(self, assets: Sequence[str], times: pd.DatetimeIndex) -> None:
        if check := getattr(self.forecaster, "check_market", None):
            check(assets, times)

    def signal(self, closes: Closes, own: bool = False) -> Signal:
        """If `own`, from the forecasts that use only each asset's own past."""
        (found,) = closes.studies
        if found is None:
            return Weights(np.full(closes.shape, np.nan))
        key = (self._spans, *found.answers)
        by_span = closes.shared(key, partial(self._forecasts, found, closes))
        # A later fill misses the start of the horizon, and an earlier one gains the span before it.
        ahead = np.array(self._spans.fills[1:]) - closes.delay
        shares = np.clip(ahead / self._spans.lengths, 0, 1)
        expected = sum(share * by_span[int(own), ..., k] for k, share in enumerate(shares))
        first = self._spans.fills.index(self._execution.delay)
        scored = replace(self._spans, fills=self._spans.fills[first:])
        scales = found.stacked("scales")[found.latest]
        return _Expected(np.asarray(expected), scales, Forecasts(by_span[..., first:], scored))

    @cached_property
    def _spans(self) -> Horizon:
        """From the earliest possible fill, so that one fit serves the whole ladder of delays."""
        delay, opens = self._execution.delay, self._execution.fill == "open"
        fills = {int(opens), *(delay + doubling(self.horizon)).tolist()}
        return Horizon(tuple(sorted(fills)), opens)

    def _forecasts(self, found: Findings, closes: Closes) -> Floats:
        """Shape (2, closes, slots, spans); NaN for an asset that is not eligible."""
        out = np.full((2, *closes.shape, len(self._spans.lengths)), np.nan)
        for number, (forecast, slots) in enumerate(zip(found.answers, found.slots, strict=True)):
            rows = slice(*np.searchsorted(found.latest, [number, number + 1]))
            returns, ends = found.recent(forecast.lookback)
            first, stop = ends[rows][0] - forecast.lookback, ends[rows][-1]
            recent = returns[first:stop].take([*slots, closes.index], axis=1)
            recent[:, -1] *= closes.index >= 0
            out[:, rows, slots] = self._spans.predicted(forecast, recent, ends[rows] - first)
        out[:, ~found.fresh] *= 0.0  # while a market is closed, the old forecast is not news
        return out


@dataclass(frozen=True, eq=False)
class _Expected(Signal):
    """The placebo hands a forecast to the wrong asset in units of volatility."""

    expected: Floats
    scales: Floats
    forecasts: Forecasts | None = None

    def deal(self, sources: Ints, rows: slice) -> Floats:
        from lagwise.kernels.scores import permuted

        dealt = permuted(self.expected[rows] / self.scales[rows], sources)
        dealt *= self.scales[rows]
        return dealt

    def real(self, closes: int, slots: int) -> Floats:
        return self.expected[None]
