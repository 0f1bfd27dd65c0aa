"""A panel in which no asset ever ends was probably chosen with hindsight."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.arrays import Ints
from lagwise.data.market import Market
from lagwise.data.quality.fault import Fault

_TICKER = re.compile(r"[A-Z0-9][A-Z0-9.:/_-]*|[a-z0-9.]{1,8}|.* Equity")
_EDGE = 11  # bars at each end, within which an asset counts as there
# Yearly volatility apart from the market's. Single stocks and coins mostly have the first or more.
_SINGLE, _BASKET = 0.19, 0.06


def survivors(market: Market) -> Iterator[Fault]:
    """Indices and portfolios never end, so they are told apart by their names and their moves."""
    held = market.priced if market.members is None else market.priced & market.members
    ever = held.any(axis=0) & np.array([name != market.index for name in market.columns])
    years = (market.times[-1] - market.times[0]).days / 365.25
    # Some 5% of listed stocks go in a year, so none going is a sign only over enough of them.
    if ever.sum() < 10 or years < 1 or ever.sum() * years < 40:
        return
    week = pd.Timedelta(days=7)
    last = min(len(market) - _EDGE, int(market.times.searchsorted(market.times[-1] - week)))
    if (ever & ~held[max(last, 0) :].any(axis=0)).any():
        return
    own = _own_volatility(market, np.flatnonzero(ever))
    tickers = np.mean([bool(_TICKER.fullmatch(name)) for name in market.assets]) > 0.8
    if own < (_BASKET if tickers else _SINGLE):
        return
    first = max(_EDGE, int(market.times.searchsorted(market.times[0] + week)))
    late = int((ever & ~held[:first].any(axis=0)).sum())
    yield Fault(
        "survivors",
        f"None of the {ever.sum():,} assets ends in {years:.1f} years"
        + (f", though {late:,} had a late start" if late else "")
        + ": if they are stocks, funds or coins, these are likely survivors only",
        "Assets chosen for having lasted drift upward, which flatters any rule that is long. "
        "Add the delisted ones. Indices and portfolios are not affected.",
        minor=own < _SINGLE,
    )


def _own_volatility(market: Market, columns: Ints) -> float:
    """The median asset's, from a sample of the bars and assets."""
    rows = market.values[:: 1 + len(market) // 2_000]
    returns = pd.DataFrame(rows[:, columns[:: 1 + len(columns) // 100]])
    own = returns.sub(returns.mean(axis=1), axis=0)
    return float(own.std().median() * market.periods_per_year**0.5)
