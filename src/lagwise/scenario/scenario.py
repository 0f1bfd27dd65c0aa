"""A scenario: data, a plan and perhaps a grid, from TOML. It holds names, never code."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lagwise.core.errors import LagwiseError, OptionError, suggest
from lagwise.core.options import option_types
from lagwise.core.plan import Plan
from lagwise.core.protocols import Strategy
from lagwise.core.results.record import Provenance
from lagwise.core.tables import with_settings
from lagwise.data.market import Market
from lagwise.plugins.defaults import named
from lagwise.plugins.registry import Registry, default_registry
from lagwise.research.backtests.backtest import backtest
from lagwise.research.backtests.grid import axes_of
from lagwise.research.backtests.result import Result
from lagwise.research.backtests.sweep import Sweep, sweep
from lagwise.research.backtests.walk_forward import Folds, WalkForward, walk_forward
from lagwise.scenario import source
from lagwise.scenario.toml import read_toml
from lagwise.strategies import LeadLagBaskets, LeadLagFollow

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
    table = _anchored(table, folder)
    table["data"] = source.anchored(table.get("data", {}), folder)
    changes = {key: value for key, value in settings.items() if key.partition(".")[0] != "sweep"}
    table = with_settings(table, _whole_plugins_first(table, changes))
    data, folds = source.anchored(table.pop("data"), Path()), table.pop("walk_forward", None)
    given_strategy = named("lead-lag-baskets", table.get("strategy", {}))
    table["strategy"] = strategy = registry.build(Strategy, given_strategy, "strategy")
    if file is None and isinstance(sizing := table.get("sizing", {}), Mapping):
        table["sizing"] = {**_sizing_for(strategy), **sizing}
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
        return [_anchored(value, folder, key.rpartition(".")[2]) for value in values]
    return [source.anchored({option: value}, folder)[option] for value in values]


def _anchored(table: Any, folder: Path, key: str = "") -> Any:
    """With the files that a plan names, at any depth, made absolute from `folder`."""
    if isinstance(table, Mapping):
        return {
            name: inner
            if name == "neutral" and isinstance(inner, Mapping)
            else _anchored(inner, folder, name)
            for name, inner in table.items()
        }
    if key not in ("file", "neutral") or not isinstance(table, str):
        return table
    path = (folder / Path(table).expanduser()).absolute()
    return str(path) if path.suffix or path.is_dir() else table  # else a word, such as "dollar"


def _sizing_for(strategy: Strategy) -> Mapping[str, Any]:
    lead_lag = isinstance(strategy, LeadLagBaskets | LeadLagFollow)
    return getattr(strategy, "sizing", PAPER_SIZING if lead_lag else {})
