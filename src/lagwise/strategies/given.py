"""Weights that were decided elsewhere."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.errors import DataError
from lagwise.core.plan import Setting, Sizing
from lagwise.core.signals import BlockRule, Closes, Signal, Weights
from lagwise.strategies.schedule import Schedule


class GivenWeights(BlockRule):
    """Row t of `frame` is the target decided at close t, as fractions of equity.

    No row, or an empty one, means hold. An empty cell in any other row means zero. Against daily
    or longer bars, rows count by their day. A row from before the first bar is held from that bar.

    Args:
        midnight: against intraday bars, rows stamped at midnight mean that instant. Without it
            they are refused, since a date may stand for the whole day.
    """

    def __init__(self, frame: pd.DataFrame, midnight: bool = False) -> None:
        self._rows = Schedule(frame, "weight", midnight)

    def suited(self, setting: Setting) -> Self:
        self._refuse_percentages(setting.sizing)
        suited = copy(self)
        suited._rows = self._rows.suited(setting.length)
        return suited

    def signal(self, closes: Closes) -> Signal:
        if not len(self._rows.values):
            return Weights(np.zeros(closes.shape), np.zeros(closes.shape[0], bool))
        assets, (rows, fresh) = self._rows.assets, self._rows.due(closes)
        rows = rows if self._rows.complete else np.nan_to_num(rows)
        if len(lost := np.flatnonzero(closes.slots_of(assets) < 0)):
            closes.drop(tuple(assets[i] for i in lost), (rows[:, lost] != 0) & fresh[:, None])
        return Weights(closes.by_slot(assets, rows, 0.0), fresh)

    def check_market(self, assets: Sequence[str], times: pd.DatetimeIndex) -> None:
        self._rows.check_market(assets, times)

    def _refuse_percentages(self, sizing: Sizing) -> None:
        """A cap that was lowered on purpose is applied, unless the weights add up to 100."""
        values = self._rows.values
        if sizing.vol_target or not values.size:
            return
        sampled = slice(None, None, 1 + values.size // 50_000)
        gross = np.nansum(np.abs(values[sampled]), axis=1)
        most, lowered = gross.max(), sizing.max_leverage < Sizing.max_leverage
        if most > sizing.max_leverage and (not lowered or most >= 99):
            when = stamp(self._rows.times[sampled][gross.argmax()])
            raise DataError(
                f"The given weights of {when} add up to {most:,.4g} times equity. Write 25% as "
                f"0.25; or, if so much is meant, raise sizing.max_leverage from "
                f"{sizing.max_leverage:g}."
            )
