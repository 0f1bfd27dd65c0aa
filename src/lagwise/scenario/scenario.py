"""A scenario: data, a plan and perhaps a grid, from TOML. It holds names, never code."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lagwise.core.errors import LagwiseError, OptionError, suggest
from lagwise.core.options import option_types
from lagwise.core.plan import Plan
from lagwise.core.protocols import Allocator, Strategy
from lagwise.core.results.record import Provenance
from lagwise.core.tables import with_settings
from lagwise.data.market import Market
from lagwise.plugins.registry import Registry, default_registry
from lagwise.research.backtests.backtest import backtest
from lagwise.research.backtests.grid import axes_of
from lagwise.research.backtests.result import Result
from lagwise.research.backtests.sweep import Sweep, sweep
from lagwise.research.backtests.walk_forward import Folds, WalkForward, walk_forward
from lagwise.scenario import source
from lagwise.scenario.toml import read_toml
from lagwise.strategies.allocators.base import needs_of

PAPER_SIZING = {"hold": 7, "vol_target": 0.15}
_TABLES = ("data", "sweep", "walk_forward")


@dataclass(frozen=True)
class Scenario:
    """Make one with `load_scenario`. `how` in its methods is as in `lw.backtest`."""

    title: str | None
    plan: Plan
    data: Mapping[str, Any]
    grid: Mapping[str, list[Any]]
    folds: Folds | None
    registry: Registry

    def market(self, changes: Mapping[str, Any] | None = None) -> Market:
        return source.market_of(with_settings(self.data, changes or {}), self.registry)

    def run(self, **how: Any) -> Result:
        result = backtest(self.plan, self.market(), registry=self.registry, **how)
        result.provenance = self._traced(result.provenance)
        return result

    def sweep(self, **how: Any) -> Sweep | WalkForward:
        """With a [walk_forward] table, the sweep is that of a walk-forward."""
        if self.folds is None:
            swept = sweep(self.plan, self.market, self.grid, registry=self.registry, **how)
            return replace(swept, provenance=self._traced(swept.provenance))
        folds = vars(self.folds)
        walk = walk_forward(
            self.plan, self.market(), self.grid, registry=self.registry, **folds, **how
        )
        walk.result.provenance = provenance = self._traced(walk.sweep.provenance)
        return replace(walk, sweep=replace(walk.sweep, provenance=provenance))

    def _traced(self, provenance: Provenance) -> Provenance:
        tables = {"data": source.resolved(self.data, self.registry), **provenance.scenario}
        title = provenance.title if self.title is None else f"{self.title} on {provenance.title}"
        planted = "simulate" in tables["data"]  # so what looks like a fault is none
        findings = () if planted else provenance.findings
        return replace(provenance, title=title, scenario=tables, findings=findings)


def load_scenario(
    path: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Scenario:
    """Read and check a scenario. With no file, it is the paper's rule with DTW.

    With no file, a strategy named in `settings` comes with the sizing that suits it.

    Args:
        path: a TOML file, or a run folder.
        settings: values by dotted key, over the file's. A swept key that is set leaves the grid.
            Files named here are relative to the working folder, and those in a scenario to it.
    """
    if not isinstance(path, str | os.PathLike | None):
        raise OptionError(f"path is a {type(path).__name__}. Give values by key as settings=.")
    registry, file = registry or default_registry(), None if path is None else Path(path)
    if file is not None and file.is_dir():
        file /= "scenario.toml"
    table: dict[str, Any] = {} if file is None else read_toml(file)
    try:
        return _scenario(table, file, settings or {}, registry)
    except LagwiseError as error:
        raise type(error)(f"{file.name}: {error}") if file else error from None


def _scenario(
    table: dict[str, Any], file: Path | None, settings: Mapping[str, Any], registry: Registry
) -> Scenario:
    given = with_settings({}, settings)
    for tables in (table, given):
        for key, value in tables.items():
            if key not in (known := (*_TABLES, *option_types(Plan))):
                raise OptionError(f'"{key}" is not part of a scenario. {suggest(key, known)}')
            if key in _TABLES and not isinstance(value, Mapping):
                raise OptionError(f"{key} is {value!r}; it must be a table, [{key}].")
    folder = file.parent if file else Path()
    grid = axes_of(table.pop("sweep", {}))
    grid = {key: _swept(key, values, folder) for key, values in grid.items() if key not in settings}
    grid |= {k: _swept(k, v, Path()) for k, v in axes_of(given.get("sweep", {})).items()}
    table["data"] = source.anchored(table.get("data", {}), folder)
    changes = {key: value for key, value in settings.items() if key.partition(".")[0] != "sweep"}
    table = with_settings(table, _whole_plugins_first(table, changes))
    data, folds = source.anchored(table.pop("data"), Path()), table.pop("walk_forward", None)
    named = _strategy(table.get("strategy", {}), registry)
    table["strategy"] = strategy = registry.build(Strategy, named, "strategy")
    if file is None and isinstance(sizing := table.get("sizing", {}), Mapping):
        suited = getattr(strategy, "sizing", PAPER_SIZING if _detects(named, registry) else {})
        table["sizing"] = {**suited, **sizing}
    plan = registry.make(Plan, table)
    if "data.path" in grid:
        data.setdefault("path", grid["data.path"][0])
    source.resolved(data, registry)
    folds = None if folds is None else Folds.of(folds)
    return Scenario(file.stem if file else None, plan, data, grid, folds, registry)


def _whole_plugins_first(table: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Another name drops the options written for the file's plugin, and then takes those given."""
    ordered = {}
    for key, value in settings.items():
        *path, last = key.split(".")
        old: Any = table
        for part in path:
            old = old.get(part) if isinstance(old, Mapping) else None
        if last == "name" and isinstance(old, Mapping) and old.get("name", value) != value:
            key, value = ".".join(path), {"name": value}
        ordered[key] = value
    return dict(sorted(ordered.items(), key=lambda item: item[0].count(".")))


def _swept(key: str, values: list[Any], folder: Path) -> list[Any]:
    table, _, option = key.partition(".")
    if table != "data":
        return values
    return [source.anchored({option: value}, folder)[option] for value in values]


def _strategy(given: Any, registry: Registry) -> dict[str, Any]:
    """The paper's rule, and any detector or clusterer that it needs, unless others are named."""
    table = {"name": "lead-lag-baskets"} | _as_table(given)
    if _detects(table, registry):
        table["detector"] = {"name": "dtw-kmedoids"} | _as_table(table.get("detector", {}))
    if table["name"] == "cluster-portfolio" and "clusterer" not in table:
        allocator = {"name": "hrp"} | _as_table(table.get("allocator", {}))
        if needs_of(registry.build(Allocator, allocator, "strategy.allocator")) != "nothing":
            table["clusterer"] = "linkage"
    return table


def _detects(strategy: Mapping[str, Any], registry: Registry) -> bool:
    """Whether it is a built-in rule that trades on a detector."""
    entry = registry.entries(Strategy).get(str(strategy["name"]))
    return bool(entry and entry.provider == "lagwise" and "detector" in option_types(entry.cls))


def _as_table(given: Any) -> dict[str, Any]:
    return dict(given) if isinstance(given, Mapping) else {"name": given}
