"""Trades cut to what a broker takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lagwise.core.errors import OptionError, some
from lagwise.core.options import NonNegative, Options, Positive

DUST = 1e-7  # of equity; a smaller trade is left over from rounding
_SLACK = 1e-6  # of a lot, so that 199.99999999 shares count as 200


@dataclass(frozen=True)
class Tickets(Options):
    """The arguments of `orders` with the same names."""

    _prefix = "orders: "

    capital: Positive | None = None
    lot: Mapping[str, Positive] | Positive | None = field(default=None, hash=False)
    min_trade: NonNegative = 0.0

    def require(self, prices: "pd.Series[float] | None") -> None:
        if self.capital is None and (self.lot is not None or self.min_trade):
            raise OptionError("Lots and a least trade need your equity. Give it with --capital.")
        if self.lot is None:
            return
        if prices is None:
            raise OptionError("Lots need prices, and the data has returns. Leave out lot.")
        if isinstance(self.lot, Mapping) and (unknown := set(self.lot) - set(prices.index)):
            raise OptionError(f"lot names {some(sorted(unknown))}, which the market lacks.")

    def cut(
        self,
        start: "pd.Series[float]",
        end: "pd.Series[float]",
        most: "pd.Series[float]",
        prices: "pd.Series[float] | None",
        counted: "pd.Series[bool]",
    ) -> pd.DataFrame:
        """The `trade` from one book toward another; and its `value`, `price` and `shares`.

        Rounding never trades past `end`, except to bring a weight under `most`. However small, a
        trade is made if it does that or closes a position. Where `start` was `counted` in shares,
        an odd lot is closed whole.
        """
        trade = (end - start).where(lambda change: change.abs() > DUST, 0.0)
        if self.capital is None:
            return trade.to_frame("trade")
        closes = end.abs() <= DUST
        trade = trade.mask(closes & counted, -start)
        table = pd.DataFrame({"trade": trade, "value": trade * self.capital})
        if prices is not None:
            table["price"] = price = prices.reindex(trade.index)
            table["shares"] = shares = table["value"] / price
            if self.lot is not None:
                lot = (
                    pd.Series(self.lot).reindex(trade.index, fill_value=1.0)
                    if isinstance(self.lot, Mapping)
                    else self.lot
                )
                whole = np.trunc(shares / lot + _SLACK * np.sign(shares)) * lot
                over = (start + whole * price / self.capital).abs() > most + DUST
                whole += lot * np.sign(shares) * (over & (end.abs() <= most))
                table["shares"] = shares = whole.mask(closes & counted, shares).round(8)
                table["value"] = (shares * price).fillna(table["value"])
                table["trade"] = table["value"] / self.capital
        small = (table["value"].abs() < self.min_trade) & ~closes & (start.abs() <= most + DUST)
        table.loc[small, table.columns.drop("price", errors="ignore")] = 0.0
        return table
