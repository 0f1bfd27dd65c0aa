"""Partial leads: whose past predicts whom, beyond the follower's own past."""

from dataclasses import dataclass
from typing import ClassVar

from lagwise.core.answers import LeadLag, Unit
from lagwise.core.options import Count, Options
from lagwise.core.window import Window
from lagwise.detectors.innovations import Innovations
from lagwise.detectors.links import Links


@dataclass(frozen=True)
class Granger(Options):
    """Ask whether one asset's past predicts another beyond that one's own past.

    It sees a lead of any size and either sign, at any lag up to `max_lag`, and marks the negative
    ones as opposed. A score is about the correlation at the pair's best lag, less the reverse.

    Attributes:
        max_lag: the longest lag looked at, in bars.
    """

    max_lag: Count = 5

    unit: ClassVar[Unit] = "score"

    @property
    def min_bars(self) -> int:
        return self.max_lag + 5

    def detect(self, window: Window) -> LeadLag:
        series = Innovations.of(window.returns, self.max_lag)
        return Links.of(series, self.max_lag).answer(window.assets)
