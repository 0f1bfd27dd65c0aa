"""A user's holdings, as fractions of equity."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd

from lagwise.core.errors import DataError, OptionError, some
from lagwise.data.reading.holdings import read_holdings, unit_of

Amounts: TypeAlias = "pd.Series[float] | Mapping[str, float] | str | os.PathLike[str]"


class Holdings(NamedTuple):
    """`unpriced` are the shares that no price could turn into `weights`."""

    weights: "pd.Series[float]"
    unpriced: "pd.Series[float]"
    in_shares: bool

    @classmethod
    def of(
        cls, given: Amounts, what: str, prices: "pd.Series[float] | None", capital: float | None
    ) -> Self:
        """`what` is the argument that gave them."""
        series = _as_series(given, what)
        unit = unit_of(series.name)
        amounts = pd.to_numeric(series, errors="coerce").astype(float).rename(index=str)
        if not np.isfinite(amounts).all() or amounts.index.has_duplicates:
            raise DataError(f"{what} must give each asset once, with a finite amount.")
        amounts = amounts[amounts != 0]
        if unit not in ("value", "shares"):
            return cls(amounts, amounts[:0], False)
        if capital is None:
            raise OptionError(f"{what} is in {unit}, so give your equity too, with --capital.")
        if unit == "value":
            return cls(amounts / capital, amounts[:0], False)
        if prices is None:
            raise DataError(f"The data has returns, not prices. Give {what} as values or weights.")
        values = amounts * prices.reindex(amounts.index)
        return cls(values.dropna() / capital, amounts[values.isna()], True)

    def doubts(self, usual: float, cap: float, known: Sequence[str]) -> list[str]:
        """Holdings in the wrong unit would order many times the equity, so those are refused."""
        gross, doubts = self.weights.abs().sum(), []
        size = (
            f"The holdings add up to {gross:,.1f} times equity, where the plan's book is at most "
            f"{usual:,.1f}. Check their unit and the capital: a weight of 25% is 0.25 or 25%, "
            "not 25."
        )
        if gross > 2 * max(usual, cap):
            raise DataError(size)
        if gross > 3 * usual:
            doubts.append(size)
        if len(strangers := self.weights.index.difference(list(known))):
            doubts.append(
                f"Held, but not in the data, so sold. Check the names: {some(strangers)}."
            )
        if len(self.unpriced):
            listed = ", ".join(f"{name} ({n:,.10g} shares)" for name, n in self.unpriced.items())
            doubts.append(f"Held, but with no price, so left out. Check the names: {listed}.")
        return doubts


def _as_series(given: Amounts, what: str) -> "pd.Series[float]":
    if isinstance(given, str | os.PathLike):
        return read_holdings(given)
    if not isinstance(given, pd.Series | Mapping):
        raise DataError(
            f"{what} is a {type(given).__name__}; it must be a file, a mapping or a Series, "
            'such as frame.set_index("asset")["shares"].'
        )
    return pd.Series(given)
