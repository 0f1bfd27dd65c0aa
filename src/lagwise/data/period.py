"""Some bars of a ragged market, and which of its assets are observed well enough in them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Ints
from lagwise.core.errors import DataError
from lagwise.core.frames import as_pandas
from lagwise.core.history import Shape
from lagwise.core.window import Window
from lagwise.data.market import Market
from lagwise.kernels.units import OBSERVED, UNCHANGED


@dataclass(frozen=True, eq=False)
class MarketPeriod:
    """Consecutive bars of a market, of those that windows see. `rows` are their places in it.

    A bar on which some assets are closed is part of the next, as in a backtest.
    """

    market: Market
    rows: Ints

    @classmethod
    def of(cls, market: Market, span: slice = slice(None)) -> Self:
        return cls(market, np.arange(len(market))[span][market.past.entered[span]])

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.market.times[self.rows]

    def frame(self) -> pd.DataFrame:
        """The returns, the index's included; NaN where there is none."""
        past = self.market.past
        rows = past.ends[self.rows] - 1
        returns = np.where(past.kinds[rows] >= UNCHANGED, past.rows[0, rows], np.nan)
        return pd.DataFrame(returns, self.times, list(self.market.columns), copy=False)

    def last(self, bars: int) -> Self:
        return replace(self, rows=self.rows[-bars:])

    def cut(self, length: int) -> list[Self]:
        """Whole windows that do not overlap, the last of which ends on the last bar."""
        firsts = range(len(self) % length, len(self), length)
        return [replace(self, rows=self.rows[first : first + length]) for first in firsts]

    def window(self) -> tuple[Window, Ints]:
        """The eligible assets' returns, less the index's, and their columns in the market."""
        windows = self.market.past.windows(Shape(len(self), excess=True), self.rows[-1:])
        return windows.window(0), windows.slots(0)

    def eligible(self) -> "pd.Series[bool]":
        """By column, who would be in a window of these bars. The index never is."""
        market = self.market
        if not len(self):
            return pd.Series(False, list(market.columns))
        return pd.Series(
            market.past.eligible(Shape(len(self)), self.rows[-1:])[0], list(market.columns)
        )


def market_of(returns: pd.DataFrame | Market) -> Market:
    """A market as it is, or one made from a frame of simple returns by date."""
    if isinstance(returns, Market):
        return returns
    returns = as_pandas(returns)
    numbered = isinstance(returns, pd.DataFrame) and isinstance(returns.index, pd.RangeIndex)
    if numbered and all(dtype.kind == "f" for dtype in returns.dtypes):
        raise DataError(
            "The frame's rows are numbered, and this analysis needs dates. If there are none, use "
            'frame.set_axis(pd.bdate_range("2000", periods=len(frame))).'
        )
    return Market.from_returns(returns)


def well_observed(frame: pd.DataFrame) -> "pd.Series[bool]":
    """By column, whether it has a return on enough of the bars."""
    return frame.notna().mean() >= OBSERVED
