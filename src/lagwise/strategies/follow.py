"""Trade on the lags themselves: expect each asset to repeat what its leaders just did."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Floats, Ints, seal
from lagwise.core.clock import Schedule
from lagwise.core.errors import OptionError
from lagwise.core.history import Clip
from lagwise.core.options import Options
from lagwise.core.protocols import Detector
from lagwise.core.signals import BlockRule, Closes, Findings, OwnHistory, Signal, Weights
from lagwise.core.study import Length, Study, name_of

_NONE_OPPOSED = seal(np.zeros((0, 0), bool))


@dataclass(frozen=True)
class LeadLagFollow(Options, BlockRule):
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
        clip: the largest size of a return in signals. "auto" suits it to the bars' length.
    """

    detector: Detector
    window: Length = 21
    market_neutral: bool = False
    hedge: bool = True
    every: Schedule = 1
    excess: bool = True
    clip: Clip = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_bars(getattr(self.detector, "unit", "bars"))

    @cached_property
    def studies(self) -> tuple[Study, ...]:
        return (Study(self.detector, self.window, self.every, self.excess, self.clip),)

    @property
    def own_history(self) -> BlockRule:
        return OwnHistory(self)

    def signal(self, closes: Closes, own: bool = False) -> Signal:
        """If `own`, each follower repeats its own returns, at the lags of its leaders."""
        (found,) = closes.studies
        if found is None:
            return Weights(np.zeros(closes.shape))
        for answer in found.answers:
            self._require_bars(answer.unit)
        hedge = closes.index if self.hedge and not self.market_neutral else -1
        first = closes.delay + 1
        return _Echo(self, found, first, first + closes.hold - 1, hedge, own)

    def _require_bars(self, unit: str) -> None:
        if unit != "bars":
            raise OptionError(
                f"lead-lag-follow needs lags in bars, but {name_of(self.detector)} answers with "
                "scores. Use a detector such as dtw-kmedoids or aligned-factors, or trade this "
                "one with lead-lag-baskets."
            )


@dataclass(frozen=True, eq=False)
class _Echo(Signal):
    """The mean forecast for the bars `first` to `last` ahead, scaled to a book."""

    rule: LeadLagFollow
    found: Findings
    first: int
    last: int
    hedge: int
    own: bool

    def deal(self, sources: Ints, rows: slice) -> Floats:
        from lagwise.kernels.follow import forecast

        found, longest = self.found, self.rule.window
        returns, ends = found.recent(longest)
        out = np.zeros((len(sources), len(found.latest[rows]), sources.shape[1]))
        column_of = np.empty(sources.shape[1], np.int64)
        for close, (number, end) in enumerate(zip(found.latest[rows], ends[rows], strict=True)):
            starts, leaders, lags = _leads(found.answers[number], longest)
            if self.own:
                leaders, lags = np.repeat(np.arange(len(starts) - 1), np.diff(starts)), np.abs(lags)
            slots = found.slots[number]
            column_of[slots] = np.arange(len(slots))
            recent = returns[end - math.ceil(np.abs(lags).max(initial=0)) : end].take(slots, 1)
            shuffles = column_of[sources.take(slots, axis=1)]
            forecasts = forecast(starts, leaders, lags, recent, shuffles, self.first, self.last)
            out[:, close, slots] = weights = self._book(forecasts)
            if self.hedge >= 0:
                out[:, close, self.hedge] = -weights.sum(axis=1)
        return out

    def _book(self, forecasts: Floats) -> Floats:
        led = ~np.isnan(forecasts)
        weights = np.where(led, forecasts, 0.0)
        if self.rule.market_neutral:
            weights -= led * (weights.sum(axis=1, keepdims=True) / max(1, led[0].sum()))
        gross = np.abs(weights).sum(axis=1, keepdims=True)
        return weights / np.where(gross > 1e-14, gross, np.inf)  # rounding is no forecast


@lru_cache(maxsize=32)  # a ladder of delays, or a sweep, asks about one answer many times running
def _leads(found: LeadLag, longest: int) -> tuple[Ints, Ints, Floats]:
    from lagwise.kernels.follow import list_leads

    opposed = _NONE_OPPOSED if found.opposed is None else found.opposed
    return list_leads(found.matrix, opposed, longest)
