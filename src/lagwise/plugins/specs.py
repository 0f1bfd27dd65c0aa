"""One hook per kind of plugin. Each returns a mapping from names to classes."""

import pluggy

from lagwise.core.protocols import (
    Allocator,
    Clusterer,
    Detector,
    Forecaster,
    Metric,
    Ranker,
    Strategy,
)

HOOKS: dict[type, str] = {
    Detector: "lagwise_detectors",
    Ranker: "lagwise_rankers",
    Forecaster: "lagwise_forecasters",
    Clusterer: "lagwise_clusterers",
    Allocator: "lagwise_allocators",
    Strategy: "lagwise_strategies",
    Metric: "lagwise_metrics",
}


def plugin_manager() -> pluggy.PluginManager:
    """A manager that knows the hooks, and no plugin yet."""
    manager = pluggy.PluginManager("lagwise")
    spec = pluggy.HookspecMarker("lagwise")
    manager.add_hookspecs(type("Specs", (), {hook: spec(lambda: None) for hook in HOOKS.values()}))
    return manager
