"""Trade on the lags themselves: expect each asset to repeat what its leaders just did."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Floats, Ints, seal
from lagwise.core.clock import Schedule
from lagwise.core.decision import FLAT, Context, Target
from lagwise.core.errors import OptionError
from lagwise.core.options import Options, Positive
from lagwise.core.protocols import Detector
from lagwise.core.study import Length, Study, name_of

_NONE_OPPOSED = seal(np.zeros((0, 0), bool))


@dataclass(frozen=True)
class LeadLagFollow(Options):
    """Hold each asset in proportion to what its leaders' past returns forecast for it.

    The forecast covers the bars that the position will earn, given the delay and the holding
    period. The assets' gross exposure is 1.

    Attributes:
        detector: finds who leads whom, in bars.
        window: bars that the detector sees.
        market_neutral: subtract the mean forecast, so that longs and shorts are equal.
        hedge: offset the net exposure in the index, if there is one.
        every: bars between runs of the detector, or "weekly" or "monthly".
        excess: signals use returns in excess of the index, if there is one.
        clip: the largest size of a return in signals.
    """

    detector: Detector
    window: Length = 21
    market_neutral: bool = False
    hedge: bool = True
    every: Schedule = 1
    excess: bool = True
    clip: Positive | None = 0.15

    many_books: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_bars(getattr(self.detector, "unit", "bars"))

    @cached_property
    def studies(self) -> tuple[Study, ...]:
        return (Study(self.detector, self.window, self.every, self.excess, self.clip),)

    def decide(self, context: Context) -> Target:
        from lagwise.kernels.forecast import forecast

        (finding,) = context.findings
        if finding is None:
            return FLAT
        found, first = finding.answer, context.delay + 1
        self._require_bars(found.unit)
        starts, leaders, lags = _leads(found, self.window)
        recent = finding.recent(math.ceil(np.abs(lags).max(initial=0)))
        last = first + context.hold - 1
        forecasts = forecast(starts, leaders, lags, recent, finding.shuffles, first, last)
        led = ~np.isnan(forecasts)
        weights = np.where(led, forecasts, 0.0)
        if self.market_neutral:
            weights -= led * (weights.sum(axis=1, keepdims=True) / max(1, led[0].sum()))
        gross = np.abs(weights).sum(axis=1, keepdims=True)
        weights /= np.where(gross > 1e-14, gross, np.inf)  # rounding is no forecast
        hedged = self.hedge and context.index and not self.market_neutral
        hedge = -weights.sum(axis=1) if hedged else 0.0
        return Target(found.assets, seal(weights), hedge, {"forecast": forecasts[0]})

    def _require_bars(self, unit: str) -> None:
        if unit != "bars":
            raise OptionError(
                f"lead-lag-follow needs lags in bars, but {name_of(self.detector)} answers with "
                "scores. Use a detector such as dtw-kmedoids or aligned-factors, or trade this "
                "one with lead-lag-baskets."
            )


@lru_cache(maxsize=1)  # a ladder of delays, or a sweep, asks about one answer many times running
def _leads(found: LeadLag, longest: int) -> tuple[Ints, Ints, Floats]:
    from lagwise.kernels.forecast import list_leads

    opposed = _NONE_OPPOSED if found.opposed is None else found.opposed
    return list_leads(found.matrix, opposed, longest)
