"""Keeps each forecast until its outcome is known, and then only sums."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, widened
from lagwise.core.forecast import Horizon
from lagwise.core.results.skill import SUMS
from lagwise.kernels.skill import SIZES, tally
from lagwise.kernels.units import PRICED

if TYPE_CHECKING:
    from lagwise.engine.outcome import Outcome


class SkillJournal:
    """A forecast counts if it says something, and its order could have been filled when due."""

    def __init__(self, times: pd.DatetimeIndex) -> None:
        self._times, self._horizon = times, Horizon()
        self._waiting: list[Floats] = []
        self._by_bar = self._by_slot = self._by_span = np.zeros((0, len(SUMS)))
        self._by_size = np.zeros((SIZES, 3))

    def add(self, outcome: "Outcome") -> None:
        if not outcome.forecasts and not self._waiting:
            return
        block, moves, outlook = outcome.block, outcome.books.moves, outcome.books.outlook
        assert outlook is not None
        if not self._waiting:
            self._horizon = outcome.forecasts[0][1].horizon
            self._by_bar = np.zeros((len(self._times), len(SUMS)))
            self._by_span = np.zeros((len(self._horizon.lengths), len(SUMS)))
        bars, slots = moves.returns.shape
        stated = np.full((2, bars, slots, len(self._by_span)), np.nan)
        for rows, forecasts in outcome.forecasts:
            stated[:, rows] = forecasts.by_span
        gaps = moves.gaps if self._horizon.opens else moves.returns
        fillable = moves.status[-1] == PRICED
        fresh = [stated, np.array([moves.returns, gaps, outlook.volatility, fillable])[..., None]]
        if self._waiting:
            fresh = [_joined(*pair) for pair in zip(self._waiting, fresh, strict=True)]
        stated, (returns, gaps, volatility, fillable) = fresh[0], fresh[1][..., 0]
        earned = self._horizon.outcomes(returns, gaps)
        known, first = len(earned), block.first + bars - len(returns)
        counted = (fillable[self._horizon.fills[0] :][:known] == 1) & stated[
            0, :known, :, 0
        ].astype(bool)
        self._by_slot = widened(self._by_slot.T, slots).T.copy()
        tally(
            *(stated, earned, returns, np.where(counted, volatility[:known], np.nan)),
            *(np.sqrt(self._horizon.lengths), self._by_bar[first:], self._by_slot),
            *(self._by_span, self._by_size),
        )
        self._waiting = [array[:, known:].copy() for array in fresh]

    def frames(self, bars: int, names: tuple[str, ...]) -> dict[str, pd.DataFrame]:
        """The fields of a `Record`. `names` are by slot."""
        if not self._by_size.any():
            return {}
        fills = np.subtract(self._horizon.fills, self._horizon.fills[0])
        spans = [f"{a + 1} to {b}" if b > a + 1 else str(b) for a, b in pairwise(fills)]
        by_asset = pd.DataFrame(self._by_slot[: len(names)], list(names), SUMS)
        sizes = self._by_size[self._by_size[:, 0] > 0]
        return {
            "skill_by_bar": pd.DataFrame(self._by_bar[:bars], self._times[:bars], SUMS),
            "skill_by_asset": by_asset[by_asset["count"] > 0].sort_index(),
            "skill_by_horizon": pd.DataFrame(self._by_span, spans, SUMS),
            "calibration": pd.DataFrame(sizes, columns=["count", "forecast", "realised"]),
        }


def _joined(earlier: Floats, later: Floats) -> Floats:
    """Along the bars, of shapes (layers, bars, slots, spans). Slots may have been added."""
    added = ((0, 0), (0, 0), (0, later.shape[2] - earlier.shape[2]), (0, 0))
    return np.concatenate([np.pad(earlier, added), later], axis=1)
