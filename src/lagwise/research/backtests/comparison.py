"""Several results side by side, on the dates that they share."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import pandas as pd

from lagwise.core.results.record import Appraisal
from lagwise.core.threads import single_threaded
from lagwise.metrics.comparison import judge_runs, on_shared_dates
from lagwise.metrics.judge import Trial
from lagwise.reports.comparison import runs_page
from lagwise.reports.glance import Glance
from lagwise.reports.page import Page
from lagwise.reports.summary import comparison_figures
from lagwise.research.backtests.result import Result, evidence_in


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Page):
    """The sheet that `compare` gives, with its figures.

    Attributes:
        table: a row per run: its metrics on the shared dates, and `sharpe_low` and `sharpe_high`,
            the ends of a 95% interval.
        leader: the run with the highest Sharpe ratio on those dates; None if no two compare.
        appraisal: of the comparison as a whole.
    """

    table: pd.DataFrame
    leader: str | None
    appraisal: Appraisal

    @property
    def metrics(self) -> Mapping[str, float]:
        """Of the comparison as a whole."""
        return self.appraisal.metrics

    def __repr__(self) -> str:
        return Glance(
            f"Comparison: {self.title}", self.verdict, comparison_figures(self.table)
        ).text()


def comparison_of(given: Mapping[str, Result]) -> Comparison:
    whole = {name: evidence_in(result) for name, result in given.items()}
    shared = on_shared_dates(whole)
    trials = {name: Trial.of(run) for name, run in (whole | shared).items()}
    with single_threaded():
        leader, appraisal = judge_runs(shared, trials, {n: r.appraisal for n, r in given.items()})
    rows = []
    for name, result in given.items():
        own, uncut = result.metrics, shared.get(name, whole[name]) is whole[name]
        placebo = {key: own[key] for key in own.keys() & {"placebo_p_value"}}  # of the whole run
        rows.append({**(own if uncut else {}), **trials[name].row, **placebo})
    table = pd.DataFrame(rows)
    parts = {name: (r.record, r.appraisal, r.provenance) for name, r in given.items()}
    best = None if leader is None else list(given).index(leader)
    page = runs_page(parts, table, best, not appraisal.doubts, appraisal)
    return Comparison(
        **{field.name: getattr(page, field.name) for field in fields(page)},
        table=table.set_axis(pd.Index(list(given), name="run")),
        leader=leader,
        appraisal=appraisal,
    )
