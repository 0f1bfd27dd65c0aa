"""The methods that a built-in strategy takes when it is given by name, without them."""

from collections.abc import Callable, Mapping
from typing import Any

from lagwise.core.options import option_types
from lagwise.strategies.allocators.base import needs_of
from lagwise.strategies.cluster_portfolio import ClusterPortfolio


def completed(
    cls: type, table: Mapping[str, Any], allocator: Callable[[Any], object]
) -> dict[str, Any]:
    """The options of a built-in strategy. `allocator` builds one from its table."""
    table = dict(table)
    if "detector" in option_types(cls):
        table["detector"] = named("dtw-kmedoids", table.get("detector", {}))
    unclustered = cls is ClusterPortfolio and "clusterer" not in table
    if unclustered and needs_of(allocator(named("hrp", table.get("allocator", {})))) != "nothing":
        table["clusterer"] = "linkage"
    return table


def named(default: str, given: Any) -> dict[str, Any]:
    """A plugin's table, from its name, its options or both."""
    return {"name": default, **given} if isinstance(given, Mapping) else {"name": given}
