"""Leads read from the area that two price paths sweep out."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lagwise.core.answers import LeadLag, Unit
from lagwise.core.arrays import seal
from lagwise.core.options import Options
from lagwise.core.window import Window


@dataclass(frozen=True)
class LevyArea(Options):
    """Score each pair by the signed area between its joint path and that path's chord.

    With R the returns at mean 0 and variance 1, and C their sums up to the previous bar, the
    matrix is (C'R - R'C) / 2. It sees partial leads at any lag. It takes every lead to be positive,
    so it reads a negative one backward; `lw.leaders` and `lw.detect` turn those round.
    """

    unit: ClassVar[Unit] = "score"
    min_bars: ClassVar[int] = 3

    def detect(self, window: Window) -> LeadLag:
        from lagwise.kernels.cross_correlation import levy_areas

        n = len(window.assets)
        matrix, varies = np.empty((n, n)), np.empty(n, bool)
        observed = None if levy_areas(window.returns, matrix, varies) else np.outer(varies, varies)
        return LeadLag(window.assets, seal(matrix), self.unit, observed=observed)
