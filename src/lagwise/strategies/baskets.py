"""The paper's rule: trade a basket in the direction of the leaders' recent trend."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from lagwise.core.arrays import Floats, Ints
from lagwise.core.clock import Schedule
from lagwise.core.history import Clip
from lagwise.core.options import Fraction, Options
from lagwise.core.protocols import Detector, Ranker
from lagwise.core.signals import BlockRule, Closes, Findings, OwnHistory, Signal, Weights
from lagwise.core.study import Length, Ranked, RowSum, Study


@dataclass(frozen=True)
class LeadLagBaskets(Options, BlockRule):
    """Buy or sell the laggers, against the index, as the leaders have lately risen or fallen.

    Attributes:
        detector: finds who leads whom in each window.
        window: bars that the detector sees.
        leaders: the fraction of assets, from the top of the ranking, that gives the signal.
        laggers: the fraction, from the bottom, that lags.
        span: bars in the exponential average of the leaders' returns, whose sign is the signal.
        trade: the basket to hold; "both" holds half of each.
        hedge: take the opposite position in the index, if there is one.
        every: bars between runs of the detector, or "weekly" or "monthly".
        excess: signals use returns in excess of the index, if there is one.
        clip: the largest size of a return in signals. "auto" suits it to the bars' length.
        ranker: turns the detector's matrix into one score per asset.
    """

    detector: Detector
    window: Length = 21
    leaders: Fraction = 0.75
    laggers: Fraction = 0.25
    span: Annotated[int, Field(ge=1, le=10_000)] = 7
    trade: Literal["laggers", "leaders", "both"] = "laggers"
    hedge: bool = True
    every: Schedule = 1
    excess: bool = True
    clip: Clip = "auto"
    ranker: Ranker = field(default_factory=RowSum)

    @cached_property
    def studies(self) -> tuple[Study, ...]:
        method = Ranked(self.detector, self.ranker)
        return (Study(method, self.window, self.every, self.excess, self.clip),)

    @property
    def lookback(self) -> int:
        return self.span

    @property
    def control(self) -> "Unranked":
        return Unranked(self)

    @property
    def own_history(self) -> BlockRule:
        return OwnHistory(self)

    def signal(self, closes: Closes, own: bool = False) -> Signal:
        """If `own`, the traded basket follows its own trend."""
        from lagwise.kernels.scores import baskets

        (found,) = closes.studies
        if found is None:
            return Weights(np.zeros(closes.shape))
        scores = found.stacked("scores")
        ordered = np.sort(scores, axis=1)
        traded = leaders = baskets(scores, ordered, self.leaders, 1.0)
        if self.trade != "leaders":
            laggers = baskets(scores, ordered, self.laggers, -1.0)
            traded = laggers if self.trade == "laggers" else (leaders + laggers) / 2
        return self.following(closes, found, traded if own else leaders, traded)

    def following(self, closes: Closes, found: Findings, watched: Floats, traded: Floats) -> Signal:
        """Trade one basket on the trend of another. Each has a row per answer."""
        from lagwise.kernels.baskets import trends

        trend = trends(*found.recent(self.span), self.span)
        return _Trend(trend, watched, traded, found.latest, closes.index if self.hedge else -1)


@dataclass(frozen=True)
class Unranked(BlockRule):
    """Plain basket momentum: every eligible asset both gives the signal and is traded."""

    rule: LeadLagBaskets

    label = "no ranking"

    def signal(self, closes: Closes) -> Signal:
        (found,) = closes.studies
        if found is None:
            return Weights(np.zeros(closes.shape))
        everyone = ~np.isnan(found.stacked("scores")) / len(found.slots[0])
        return self.rule.following(closes, found, everyone, everyone)


@dataclass(frozen=True, eq=False)
class _Trend(Signal):
    trend: Floats
    watched: Floats
    traded: Floats
    latest: Ints
    hedge: int

    def deal(self, sources: Ints, rows: slice) -> Floats:
        from lagwise.kernels.baskets import follow_trend

        trend, latest = self.trend[rows], self.latest[rows]
        return follow_trend(trend, self.watched, self.traded, latest, sources, self.hedge)
