"""The paper's rule: trade a basket in the direction of the leaders' recent trend."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from lagwise.core.arrays import Floats, Ints, seal
from lagwise.core.clock import Schedule
from lagwise.core.decision import FLAT, Context, Finding, Target
from lagwise.core.options import Fraction, Options, Positive
from lagwise.core.protocols import Detector, Ranker
from lagwise.core.study import Length, Ranked, RowSum, Study

TIE = 1e-12  # scores closer than this, relative to the largest, are equal


@dataclass(frozen=True)
class LeadLagBaskets(Options):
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
        clip: the largest size of a return in signals.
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
    clip: Positive | None = 0.15
    ranker: Ranker = field(default_factory=RowSum)

    many_books: ClassVar[bool] = True

    @cached_property
    def studies(self) -> tuple[Study, ...]:
        method = Ranked(self.detector, self.ranker)
        return (Study(method, self.window, self.every, self.excess, self.clip),)

    @property
    def lookback(self) -> int:
        return self.span

    def decide(self, context: Context) -> Target:
        (finding,) = context.findings
        if finding is None:
            return FLAT
        key = (finding.answer, self.leaders, self.laggers)
        baskets = finding.window.shared(key, lambda: self._baskets(finding.answer.scores))
        if baskets is None:
            return FLAT
        return self._target(context, finding, *baskets, finding.shuffles)

    def without_ranking(self, context: Context) -> Target:
        """Plain basket momentum: every asset both gives the signal and is traded."""
        (finding,) = context.findings
        if finding is None:
            return FLAT
        everyone = seal(np.full(len(finding.window.assets), 1 / len(finding.window.assets)))
        return self._target(context, finding, everyone, everyone, finding.shuffles[:1])

    def _baskets(self, scores: Floats) -> tuple[Floats, Floats] | None:
        """The weights of the leaders and of the laggers; None if all scores are equal."""
        from lagwise.kernels.baskets import basket

        ordered, n = np.sort(scores), len(scores)
        lowest, highest = ordered.item(0), ordered.item(-1)
        tie = TIE * max(-lowest, highest)
        if highest - lowest <= tie:
            return None
        top, bottom = max(1, round(self.leaders * n)), max(1, round(self.laggers * n))
        leaders = basket(scores, ordered.item(-top), 1.0, top, tie)
        laggers = basket(scores, ordered.item(bottom - 1), -1.0, bottom, tie)
        return seal(leaders), seal(laggers)

    def _target(
        self, context: Context, finding: Finding, leaders: Floats, laggers: Floats, shuffles: Ints
    ) -> Target:
        from lagwise.kernels.baskets import follow_trend

        traded = laggers if self.trade == "laggers" else leaders
        if self.trade == "both":
            traded = seal((leaders + laggers) / 2)
        weights, signals = np.empty(shuffles.shape), np.empty(len(shuffles))
        follow_trend(finding.recent(self.span), leaders, traded, shuffles, weights, signals)
        notes = {"signal": signals.item(0), "leaders": leaders, "laggers": laggers}
        hedge = -signals if self.hedge and context.index else 0.0
        return Target(finding.window.assets, seal(weights), hedge, notes)
