"""Run detectors against planted lags."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lagwise.core import study
from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Floats
from lagwise.core.errors import LagwiseError
from lagwise.core.options import checked
from lagwise.core.protocols import Detector
from lagwise.core.results.recovery import SCORES, Recovery
from lagwise.core.threads import cores, single_threaded
from lagwise.core.window import Window
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.metrics.recovery import Pool, Truth, mean_interval
from lagwise.plugins.registry import default_registry
from lagwise.research.backtests.grid import axes_of
from lagwise.research.leads.recovery_grid import Cell, Entrant, Given, Procedure, cells, entrants

if TYPE_CHECKING:
    from lagwise.reports.page import Page


PAPER_MODEL = LaggedFactors()
LIMITS = {"ari": (-1, 1), "mse": (0, None), "exact": (0, 1), "direction": (0, 1)}

Setting = tuple[LaggedFactors, int | None]  # a model and a window's length


class RecoveryStudy(Recovery):
    """What `recovery` gives back. The fields are those of `Recovery`."""

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """A page of charts, written to `path` if one is given. A notebook shows it inline."""
        from lagwise.reports.recovery import recovery_page

        return recovery_page(self).save(path)


def recovery(
    detectors: Given | Sequence[Given] | None = None,
    model: LaggedFactors | Mapping[str, Any] = PAPER_MODEL,
    sweep: Mapping[str, Any] | None = None,
    *,
    seeds: int = 20,
    window: int | None = None,
    step: int = 1,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> RecoveryStudy:
    """How well detectors find the lags planted in simulated markets. All see the same markets.

    Args:
        detectors: registered names, tables with a `name`, options and perhaps a `label`, or
            instances. One given by name or table that clusters assets is told the number of
            factors, unless its `n_clusters` is set. Default: "dtw-kmedoids" and "aligned-factors",
            and "granger" too if the model's lags are `partial`.
        model: the market, or a table of its options.
        sweep: lists of values by key, all combined: "model.noise", "detector.band", "window" and
            the like. A detector without a swept option is the same at each of its values.
        seeds: markets at each point, drawn with `model.seed` and the seeds after it.
        window: bars in a sliding window, scored per window and pooled; None for the whole series.
        step: bars from one window to the next.
        workers: threads; one per core by default.
        progress: called with the markets done and their total.
    """
    registry = default_registry()
    given = {"seeds": seeds, "window": window, "step": step, "workers": workers}
    how = Procedure(
        **{name: checked(Procedure, name, value, name) for name, value in given.items()}
    )
    base = (
        model if isinstance(model, LaggedFactors) else registry.make(LaggedFactors, model, "model")
    )
    axes = axes_of({} if sweep is None else sweep)
    if detectors is None:
        partial = base.partial or "model.partial" in axes
        detectors = ["dtw-kmedoids", "aligned-factors", *["granger"] * bool(partial)]
    field = entrants(detectors, axes)
    grid = cells(field, base, how.window, axes)

    rows, trials = [], []
    for cell, scores in zip(grid, _run(grid, how, progress), strict=True):
        for place, view in enumerate(["per window", "pooled"] if cell.window else ["whole"]):
            key = {"detector": cell.label, **cell.point, "view": view}
            rows.append(key | _summary(scores[:, place]))
            for seed, values in enumerate(scores[:, place], cell.model.seed):
                trials.append(key | {"seed": seed} | dict(zip(SCORES, values, strict=True)))
    settings = {
        "detectors": [entrant.describe() for entrant in field],
        "model": registry.describe(base),
        "sweep": registry.describe(axes),
        **{name: registry.describe(getattr(how, name)) for name in ("seeds", "window", "step")},
    }
    return RecoveryStudy(
        pd.DataFrame(rows), pd.DataFrame(trials), tuple(axes), settings, _notes(field)
    )


def _run(
    grid: list[Cell], how: Procedure, progress: Callable[[int, int], None] | None
) -> list[Floats]:
    """Each cell's scores, shape (seeds, views, scores). Equal cells are computed once."""
    rivals: dict[Setting, list[Detector]] = {}
    for cell in grid:
        if cell.detector not in (listed := rivals.setdefault((cell.model, cell.window), [])):
            listed.append(cell.detector)
    jobs = [(setting, seed) for setting in rivals for seed in range(how.seeds)]

    def trial(job: tuple[Setting, int]) -> Floats:
        (model, length), seed = job
        market = replace(model, seed=model.seed + seed)
        return _trial(market, length, how.step, rivals[model, length])

    results: dict[Setting, list[Floats]] = {setting: [] for setting in rivals}
    with single_threaded(), ThreadPoolExecutor(how.workers or cores()) as pool:
        try:
            for done, ((setting, _), scores) in enumerate(
                zip(jobs, pool.map(trial, jobs), strict=True), 1
            ):
                results[setting].append(scores)
                if progress:
                    progress(done, len(jobs))
        finally:
            pool.shutdown(cancel_futures=True)
    places = (((cell.model, cell.window), cell.detector) for cell in grid)
    return [np.array(results[at])[:, rivals[at].index(detector)] for at, detector in places]


def _trial(model: LaggedFactors, length: int | None, step: int, rivals: list[Detector]) -> Floats:
    """Scores on one market, shape (detectors, views, scores)."""
    returns, assets = model.returns().to_numpy(), model.assets
    truth = Truth(model.labels, model.matrix, model.related)
    pools = [Pool(assets) for _ in rivals] if length else []
    scores, nameless = [], tuple(f"A{i}" for i in range(len(assets)))
    for end in range(length or model.n_bars, model.n_bars + 1, step):
        bars = returns[end - length : end] if length else returns
        # The model lists leaders first, which a detector must not be able to exploit.
        window, order = Window.ordered(assets, bars)
        window = replace(window, assets=nameless)
        try:
            answers = [study.detect(detector, window) for detector in rivals]
        except LagwiseError as error:
            where = f"On the market of seed {model.seed}, in the window ending at bar {end}"
            raise type(error)(f"{where}: {error}") from error
        found: list[LeadLag] = [answer.shuffled(np.argsort(order)) for answer in answers]
        scores.append([truth.score(answer) for answer in found])
        for pool, answer in zip(pools, found, strict=False):
            pool.add(answer)
    pooled = [[truth.score(pool.answer()) for pool in pools]] if length else []
    return np.stack([np.mean(scores, axis=0), *pooled], axis=1)


def _summary(scores: Floats) -> dict[str, float]:
    row: dict[str, float] = {}
    for name, mean, low, high in zip(SCORES, *mean_interval(scores), strict=True):
        low, high = np.clip([low, high], *LIMITS[name])
        row |= {name: mean, f"{name}_low": low, f"{name}_high": high}
    return row


def _notes(field: list[Entrant]) -> tuple[str, ...]:
    told = ", ".join(entrant.label for entrant in field if entrant.told)
    return (f"Told the true number of factors, as n_clusters: {told}.",) if told else ()
