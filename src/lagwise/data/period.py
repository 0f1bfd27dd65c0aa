"""Some bars of a ragged market, and which of its assets are observed well enough in them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from lagwise.core.arrays import Ints
from lagwise.core.errors import DataError
from lagwise.core.window import Window
from lagwise.data.market import Market

OBSERVED = 0.8  # the share of the bars on which an asset needs a return, as in a backtest


@dataclass(frozen=True, eq=False)
class MarketPeriod:
    """Some bars of a market. `rows` are their places in it; hidden bars are not among them."""

    market: Market
    rows: Ints

    @classmethod
    def of(cls, market: Market, span: slice = slice(None)) -> Self:
        rows = np.arange(len(market))[span]
        shown = ~np.isnan(market.values[span]).all(axis=1)
        return cls(market, rows[shown if market.hidden is None else shown & ~market.hidden[span]])

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.market.times[self.rows]

    def frame(self) -> pd.DataFrame:
        """The returns, the index's included; NaN where there is none."""
        return pd.DataFrame(self.market.values[self.rows], self.times, list(self.market.columns))

    def last(self, bars: int) -> Self:
        return replace(self, rows=self.rows[-bars:])

    def cut(self, length: int) -> list[Self]:
        """Whole windows that do not overlap, the last of which ends on the last bar."""
        firsts = range(len(self) % length, len(self), length)
        return [replace(self, rows=self.rows[first : first + length]) for first in firsts]

    def window(self) -> tuple[Window, Ints]:
        """The eligible assets' returns, less the index's, and their columns in the market."""
        from lagwise.kernels.tape import cut, mark_usable

        market, tape, bars = self.market, self.market.values[self.rows], len(self)
        eligible = np.empty(len(market.columns), bool)
        mark_usable(tape, bars, bars, eligible)
        if market.members is not None:
            eligible &= market.members[self.rows[-1]]
        index, place = None, -1
        if market.index is not None:
            place = market.columns.index(market.index)
            index = np.nan_to_num(tape[:, place])
            eligible &= eligible[place]  # without the index there is nothing to subtract
            eligible[place] = False
        columns = np.flatnonzero(eligible)
        returns = np.empty((bars, len(columns)))
        cut(tape, bars, columns, place, np.inf, returns)
        assets = [market.columns[column] for column in columns.tolist()]
        window, order = Window.ordered(assets, returns, index, market.index)
        return window, columns[order]


def market_of(returns: pd.DataFrame | Market) -> Market:
    """A market as it is, or one made from a frame of simple returns by date."""
    if isinstance(returns, Market):
        return returns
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
