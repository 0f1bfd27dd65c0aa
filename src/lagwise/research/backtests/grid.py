"""The points of a grid of settings, each made into a plan."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lagwise.core.errors import LagwiseError, OptionError
from lagwise.core.options import option_types
from lagwise.core.plan import Plan
from lagwise.core.protocols import Strategy
from lagwise.core.tables import with_settings
from lagwise.data.market import Market
from lagwise.data.period import market_of
from lagwise.plugins.registry import Registry
from lagwise.research.backtests.runner import check

MAX_POINTS = 4_096

Grid = Mapping[str, Any]
Markets = Market | pd.DataFrame | Callable[[Mapping[str, Any]], Market]


class Point(NamedTuple):
    """One setting of each key, as tables show it, and the run that it stands for."""

    settings: dict[str, Any]
    plan: Plan
    market: Market


def axes_of(grid: Any, prefix: str = "") -> dict[str, list[Any]]:
    """Values by dotted key. TOML reads an unquoted dotted key as nested tables."""
    if not isinstance(grid, Mapping):
        raise OptionError(f"The sweep is {grid!r}; it must map keys to lists of values.")
    axes: dict[str, list[Any]] = {}
    for key, values in grid.items():
        if isinstance(values, Mapping):
            axes |= axes_of(values, f"{prefix}{key}.")
            continue
        listed = isinstance(values, Iterable) and not isinstance(values, str)
        values = [v.item() if isinstance(v, np.generic) else v for v in values] if listed else []
        if not values:
            raise OptionError(
                f'The sweep of "{prefix}{key}" must be a list of one or more values. '
                "If it is not to be swept, move it out of [sweep]."
            )
        axes[f"{prefix}{key}"] = values
    return axes


def points_of(plan: Plan, markets: Markets, grid: Grid, registry: Registry) -> list[Point]:
    """Every point, checked against its market, with the last key changing fastest."""
    axes = axes_of(grid)
    if not axes:
        raise OptionError('There is nothing to sweep. Give a grid, as "strategy.span" = [1, 3, 5].')
    if (size := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise OptionError(
            f"The grid has {size:,} points; the limit is {MAX_POINTS:,}. Drop some keys or values."
        )
    read: dict[str, Market] = {}
    points = []
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        shown = {key: _shown(value, registry) for key, value in chosen.items()}
        try:
            changes = _changes(plan, chosen, registry)
            data = changes.pop("data", {})
            if repr(data) not in read:
                read[repr(data)] = _market(markets, data)
            point = Point(shown, registry.change(plan, changes), read[repr(data)])
            check(point.plan, point.market)
        except LagwiseError as error:
            where = ", ".join(f"{key} = {value}" for key, value in shown.items())
            raise type(error)(f"At {where}: {error}") from error
        points.append(point)
    if len({market.periods_per_year for market in read.values()}) > 1:
        raise OptionError("The points have bars of different lengths. Sweep each length apart.")
    return points


def _changes(plan: Plan, chosen: Mapping[str, Any], registry: Registry) -> dict[str, Any]:
    """As nested tables. Whole objects go in first, so that other keys can reach inside them."""
    settings = {}
    for key in sorted(chosen, key=lambda key: key.count(".")):
        current = registry.describe(plan) if key.endswith(".name") else None
        for part in key.split("."):
            current = current.get(part) if isinstance(current, Mapping) else None
        if current is None or current != chosen[key]:  # the plan's own plugin keeps its options
            settings[key] = chosen[key]
    changes = with_settings({}, settings)
    if isinstance(changes.get("strategy"), str | Mapping):
        changes["strategy"] = _keeping_detector(plan, changes["strategy"], registry)
    return changes


def _keeping_detector(plan: Plan, strategy: str | Mapping[str, Any], registry: Registry) -> Any:
    """Another strategy takes over the plan's detector, unless it names its own."""
    table: dict[str, Any] = {"name": strategy} if isinstance(strategy, str) else dict(strategy)
    entry = registry.entries(Strategy).get(str(table.get("name")))
    own, given = getattr(plan.strategy, "detector", None), table.get("detector", {})
    if own and entry and "detector" in option_types(entry.cls) and isinstance(given, Mapping):
        table["detector"] = {"name": own, **given}
    return table


def _market(markets: Markets, data: Mapping[str, Any]) -> Market:
    if callable(markets):
        return market_of(markets(data))
    if data:
        raise OptionError(
            "data.* can be swept only from a scenario, or if the market is given as a function "
            "of those settings."
        )
    return market_of(markets)


def _shown(value: Any, registry: Registry) -> Any:
    """A number or text as it is; a plugin or a table as a line of text."""
    described = registry.describe(value)
    if not isinstance(described, Mapping):
        return described if isinstance(described, int | float | str) else str(described)
    options = [f"{key}={_shown(v, registry)}" for key, v in described.items() if key != "name"]
    return str(described.get("name", "")) + (f"({', '.join(options)})" if options else "")
