"""Trade on the lags themselves: expect each asset to repeat what its leaders just did."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from lagwise.kernels.follow import Leads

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
        from lagwise.kernels.follow import fill_books, forecast, holders

        found, longest, held = self.found, self.rule.window, holders(sources)
        returns, ends = found.recent(longest)
        out = np.zeros((len(sources), len(found.latest[rows]), sources.shape[1]))
        for close, (number, end) in enumerate(zip(found.latest[rows], ends[rows], strict=True)):
            leads, slots = _leads(found.answers[number], longest), found.slots[number]
            leads = leads.of_own_past() if self.own else leads
            led, forecasts = forecast(leads, returns[:end], slots, held, self.first, self.last)
            fill_books(led, forecasts, held, self.rule.market_neutral, self.hedge, close, out)
        return out


@lru_cache(maxsize=32)  # a ladder of delays, or a sweep, asks about one answer many times running
def _leads(found: LeadLag, longest: int) -> "Leads":
    from lagwise.kernels.follow import list_leads

    opposed = _NONE_OPPOSED if found.opposed is None else found.opposed
    return list_leads(found.matrix, opposed, longest)
