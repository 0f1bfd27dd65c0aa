"""One plan on one market."""

from collections.abc import Iterable
from typing import Any

from lagwise.core.events import Observer
from lagwise.core.plan import Plan
from lagwise.data.market import Market
from lagwise.plugins.registry import Registry
from lagwise.research.backtests.result import Result
from lagwise.research.backtests.runner import Runner, check


def backtest(
    plan: Plan,
    market: Market,
    *,
    observers: Iterable[Observer] = (),
    registry: Registry | None = None,
    **how: Any,
) -> Result:
    """Step an engine through the market, with the placebo and the ladders riding along.

    Args:
        observers: each is called with every event.
        registry: supplies the metrics. Default: the built-ins and the installed plugins.
        how: `workers`, `executor`, `cache` and `progress`, as described in `Runner`.
    """
    runner = Runner.of(how)
    check(plan, market)
    (record,) = runner.records([plan], market, observers=tuple(observers))
    return Result.of(record, plan, market, registry)
