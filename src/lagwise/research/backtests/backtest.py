"""One plan on one market."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from lagwise.core.events import Observer
from lagwise.core.plan import Plan
from lagwise.core.signatures import takes
from lagwise.data.market import Market
from lagwise.data.period import market_of
from lagwise.plugins.registry import Registry
from lagwise.research.backtests.result import Result
from lagwise.research.backtests.runner import Runner, check


@takes(Runner)
def backtest(
    plan: Plan,
    market: Market | pd.DataFrame,
    *,
    observers: Iterable[Observer] = (),
    registry: Registry | None = None,
    **how: Any,
) -> Result:
    """Step an engine through the market, with the placebo and the ladders riding along.

    Args:
        market: a market, or a pandas or Polars frame of simple returns.
        observers: each is called with every event.
        registry: supplies the metrics. Default: the built-ins and the installed plugins.
    """
    runner, market = Runner.of(how), market_of(market)
    check(plan, market)
    (record,) = runner.records([plan], market, observers=tuple(observers))
    return Result.of(record, plan, market, registry)
