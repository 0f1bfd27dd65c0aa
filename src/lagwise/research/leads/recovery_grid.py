"""The comparisons that a recovery study asks for, all checked before any is run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from lagwise.core import study
from lagwise.core.errors import OptionError, suggest
from lagwise.core.options import Count, Options, checked, option_types
from lagwise.core.protocols import Detector
from lagwise.core.window import Window
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.plugins.registry import default_registry

Given = str | Mapping[str, Any] | Detector


@dataclass(frozen=True)
class Procedure(Options):
    """The options of `lw.recovery` that are neither the model's nor a detector's."""

    seeds: Count
    window: study.Length | None
    step: Count
    workers: Count | None


@dataclass(frozen=True)
class Entrant:
    """A detector, what tables call it, and whether it is told the number of factors."""

    label: str
    detector: Detector
    told: bool

    @classmethod
    def of(cls, given: Given, swept: Iterable[str]) -> "Entrant":
        registry = default_registry()
        if not isinstance(given, str | Mapping):
            detector = registry.build(Detector, given)
            return cls(registry.describe(detector)["name"], detector, told=False)
        table = {"name": given} if isinstance(given, str) else dict(given)
        label = table.pop("label", None)
        detector = registry.build(Detector, table)
        options = (f"{key}={value}" for key, value in table.items() if key != "name")
        free = "n_clusters" not in table and "detector.n_clusters" not in swept
        told = free and _clusters_assets(detector)
        return cls(str(label or " ".join([table["name"], *options])), detector, told)

    def at(self, model: LaggedFactors, options: Mapping[str, Any]) -> Detector:
        """The detector at one point of the sweep, with those of `options` that it has."""
        known = option_types(type(self.detector))
        changed = {name: value for name, value in options.items() if name in known}
        if self.told:
            changed["n_clusters"] = model.n_factors
        detector: Detector = default_registry().build(Detector, self.detector, **changed)
        return detector

    def describe(self) -> dict[str, Any]:
        table: dict[str, Any] = {"label": self.label} | default_registry().describe(self.detector)
        return {key: value for key, value in table.items() if key != "n_clusters" or not self.told}


@dataclass(frozen=True)
class Cell:
    """One detector at one point of the sweep. `window` is None for the whole series."""

    label: str
    point: Mapping[str, Any]
    model: LaggedFactors
    window: int | None
    detector: Detector

    def __post_init__(self) -> None:
        bars, assets = self.window or self.model.n_bars, self.model.n_assets
        if bars > self.model.n_bars:
            raise OptionError(
                f"window is {bars}; it must be at most model.n_bars, {self.model.n_bars}."
            )
        needed = study.min_assets(self.detector), study.min_bars(self.detector)
        if assets < needed[0] or bars < needed[1]:
            raise OptionError(
                f"{self.label} needs at least {needed[0]} assets and {needed[1]} bars, and would "
                f"get {assets} and {bars}. Raise model.n_assets, model.n_bars or window."
            )


def entrants(given: Given | Sequence[Given], swept: Iterable[str]) -> list[Entrant]:
    listed: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    found = [Entrant.of(one, swept) for one in listed]
    if not found:
        raise OptionError('detectors is empty; name at least one, such as "dtw-kmedoids".')
    labels = [entrant.label for entrant in found]
    return [
        replace(entrant, label=f"{entrant.label} ({labels[: place + 1].count(entrant.label)})")
        if labels.count(entrant.label) > 1
        else entrant
        for place, entrant in enumerate(found)
    ]


def cells(
    field: list[Entrant], model: LaggedFactors, window: int | None, axes: Mapping[str, list[Any]]
) -> list[Cell]:
    """Every detector at every point, the detectors outermost and the last axis innermost."""
    known = {"window", *(f"model.{name}" for name in option_types(LaggedFactors))}
    known |= {f"detector.{name}" for one in field for name in option_types(type(one.detector))}
    for key in axes:
        if key not in known:
            raise OptionError(
                f'"{key}" is no option of the model or these detectors. {suggest(key, known)}'
            )
    found = []
    for entrant, values in product(field, product(*axes.values())):
        point = dict(zip(axes, values, strict=True))
        changed = _under("model", point).items()
        market = replace(model, **{k: checked(type(model), k, v, f"model.{k}") for k, v in changed})
        length = checked(Procedure, "window", point.get("window", window), "window")
        detector = entrant.at(market, _under("detector", point))
        shown = {key: "none" if value is None else value for key, value in point.items()}
        found.append(Cell(entrant.label, shown, market, length, detector))
    return found


def _under(table: str, point: Mapping[str, Any]) -> dict[str, Any]:
    return {key.partition(".")[2]: v for key, v in point.items() if key.startswith(f"{table}.")}


def _clusters_assets(detector: Detector) -> bool:
    """Whether `n_clusters` counts groups of assets; a voting detector's counts subsequences."""
    if "n_clusters" not in option_types(type(detector)):
        return False
    assets, bars = max(24, study.min_assets(detector)), max(100, study.min_bars(detector))
    window, _ = Window.from_frame(LaggedFactors(assets, bars).returns())
    return study.detect(detector, window).labels is not None
