"""A grid of settings, run together and judged as a whole."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from lagwise.core.plan import Plan
from lagwise.core.results.record import Record
from lagwise.core.results.search import Search
from lagwise.core.signatures import takes
from lagwise.core.threads import single_threaded
from lagwise.engine.books import bytes_needed
from lagwise.metrics.judge import Trial, best_of, judge
from lagwise.metrics.wording import doubts_in
from lagwise.plugins.registry import Registry, default_registry
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.backtests.grid import Grid, Markets, Point, axes_of, points_of
from lagwise.research.backtests.result import evidence_of, provenance_of
from lagwise.research.backtests.runner import Progress, Runner

if TYPE_CHECKING:
    from lagwise.reports.page import Page

BATCH_BYTES = 800_000_000  # points run together while their books and records fit in this
RECORD_BYTES = 200  # of a point's record, per bar


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Search, Glanceable):
    """What `sweep` gives back. The fields are those of `Search`."""

    @property
    def metrics(self) -> Mapping[str, float]:
        """Of the search as a whole."""
        return self.appraisal.metrics

    @property
    def verdict(self) -> str:
        return self.appraisal.verdict

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """The comparison sheet, written to `path` if one is given."""
        from lagwise.reports.comparison import sweep_page

        page = sweep_page(self)
        if path is not None:
            page.save(path)
        return page

    def _glance(self) -> Glance:
        from lagwise.reports.summary import sweep_figures

        return Glance(f"Sweep: {len(self.table):,} points", self.verdict, sweep_figures(self))


class _Outcome(NamedTuple):
    """All that is kept of a point."""

    net: "pd.Series[float]"
    trial: Trial
    warnings: tuple[str, ...]


@takes(Runner)
def sweep(
    plan: Plan, market: Markets, grid: Grid, *, registry: Registry | None = None, **how: Any
) -> Sweep:
    """Run the plan at every combination of the grid's values. Each point equals its solo run.

    Args:
        market: a market; or, to sweep `data.*`, a function from a dict of those settings to one.
        grid: lists of values by dotted key, as in a scenario. A value may be a whole plugin.
    """
    registry = registry or default_registry()
    points = points_of(plan, market, grid, registry)
    return sweep_points(plan, points, grid, registry, Runner.of(how))


def sweep_points(
    plan: Plan, points: Sequence[Point], grid: Grid, registry: Registry, runner: Runner
) -> Sweep:
    outcomes = _run(points, registry, runner)
    trials, periods = [outcome.trial for outcome in outcomes], points[0].market.periods_per_year
    best = best_of(trials)
    if best is not None and "untradable" in doubts_in(trials[best].caveats):
        trials[best] = _with_ladders(trials[best], points[best], registry, runner)
    with single_threaded():
        real, appraisal = judge(trials, best)
    returns = pd.DataFrame({number: outcome.net for number, outcome in enumerate(outcomes)})
    rows = [point.settings | trial.row for point, trial in zip(points, trials, strict=True)]
    table = pd.DataFrame(rows).rename_axis("point")
    provenance = provenance_of(plan, points[0].market, registry)
    scenario = {**provenance.scenario, "sweep": registry.describe(axes_of(grid))}
    ruined = sum(trial.ruined for trial in trials)
    return Sweep(
        *(tuple(points[0].settings), table, returns, periods, best, real, appraisal),
        replace(provenance, scenario=scenario),
        outcomes[best or 0].warnings + ((f"{ruined:,} of the points were ruined.",) * (ruined > 0)),
    )


def _run(points: Sequence[Point], registry: Registry, runner: Runner) -> list[_Outcome]:
    plans = [replace(point.plan, ladders=False) for point in points]
    batches = list(_batches(points, plans))
    outcomes: dict[int, _Outcome] = {}
    for done, batch in enumerate(batches):
        report = runner.progress and partial(_report, runner.progress, done, len(batches))
        together, market = [plans[number] for number in batch], points[batch[0]].market
        records = replace(runner, progress=report).records(together, market, detailed=False)
        for number in reversed(batch):  # each record is let go before the next batch starts
            outcomes[number] = _outcome(records.pop(), points[number], registry)
    return [outcomes[number] for number in range(len(points))]


def _batches(points: Sequence[Point], plans: Sequence[Plan]) -> Iterator[list[int]]:
    """Points on one market that fit in memory together. Those with equal windows are adjacent."""

    def kinship(n: int) -> tuple[int, str]:
        return id(points[n].market), repr([(s.length, s.method) for s in plans[n].studies])

    batch: list[int] = []
    size = 0
    for number in sorted(range(len(points)), key=kinship):
        market = points[number].market
        needed = bytes_needed(plans[number], len(market.columns), len(market))
        needed += RECORD_BYTES * len(market)
        if batch and (size + needed > BATCH_BYTES or market is not points[batch[0]].market):
            yield batch
            batch, size = [], 0
        batch.append(number)
        size += needed
    yield batch


def _outcome(record: Record, point: Point, registry: Registry) -> _Outcome:
    trial = Trial.of(evidence_of(record, point.plan, point.market, registry))
    return _Outcome(record.ledger["net"].copy(), trial, record.warnings)


def _with_ladders(trial: Trial, point: Point, registry: Registry, runner: Runner) -> Trial:
    """Whether a point needs its fill at the signal's own close shows only in its delay ladder."""
    plans = [replace(point.plan, ladders=True)]
    (record,) = replace(runner, progress=None).records(plans, point.market, detailed=False)
    return trial._replace(caveats=_outcome(record, point, registry).trial.caveats)


def _report(progress: Progress, batch: int, batches: int, done: int, bars: int) -> None:
    progress(batch * bars + done, batches * bars)
