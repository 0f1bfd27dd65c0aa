"""The sheet that sets runs side by side: the points of a sweep, or any several results."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.paths import without_folders
from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.core.results.search import Search
from lagwise.reports import draw, series
from lagwise.reports.blocks import Block, Chart, Notes, Section, Table, Verdict, counted
from lagwise.reports.page import Page
from lagwise.reports.sections import grid, headline, sources
from lagwise.reports.sections.curves import by_period, overlay
from lagwise.reports.text import show

_FIRST_COLUMNS = (
    *("sharpe", "sharpe_low", "sharpe_high", "annual_return", "volatility", "max_drawdown"),
    *("p_value", "placebo_p_value", "turnover"),
)

Walk = tuple[pd.DataFrame, Record, Appraisal]
Run = tuple[Record, Appraisal, Provenance]


def sweep_page(search: Search, walk: Walk | None = None) -> Page:
    """`walk` is a walk-forward's choices, and the record and appraisal of trading them."""
    names = grid.short_names(search.keys)
    settings = search.table[list(search.keys)].map(without_folders).map(str).rename(columns=names)
    labels = [
        ", ".join(f"{key} = {value}" for key, value in row.items())
        for row in settings.to_dict("records")
    ]
    curves = [_growth(search.returns[point]) for point in search.returns]
    best_gross = math.nan if search.best is None else search.table["gross_sharpe"].iloc[search.best]
    met = dict.fromkeys((*(walk[1].warnings if walk else ()), *search.warnings))
    notes = Notes(headline.warnings(met, search.provenance))
    judged = _judgement(search.appraisal, search.table, search.best, search.real)
    charts = [
        *overlay(curves, labels, _ranking(search.table), search.best, grid.NET),
        *headline.placebo(
            search.appraisal.placebo_sharpes,
            best_gross,
            "Random rankings given the same search, each setting levelled with the best one.",
        ),
    ]
    table = _table(settings, search.table, search.appraisal, search.best, "Every setting", grid.NET)
    origin = sources.origin(search.provenance, search.periods_per_year)
    opening, tests = [Section("", [*judged, notes, *charts])], _tests(search.appraisal)
    if walk:  # what could have been earned comes before what hindsight finds
        opening = [
            Section("", list(_walk_forward(search, labels, notes, *walk))),
            Section("The search, with hindsight", [*judged, *charts]),
        ]
        earned = sources.metrics(walk[2], "After costs unless they say otherwise.")
        tests.insert(0, replace(earned, name="out_of_sample", title="Metrics out of sample"))
    sections = [
        *opening,
        Section("The grid", [*grid.charts(search, settings), table]),
        Section("The record", [*tests, *origin]),
    ]
    facts = [counted(len(labels), "setting"), *headline.facts(search.provenance, search.keys)]
    return Page("Walk-forward" if walk else "Sweep", search.provenance.title, facts, sections)


def runs_page(
    runs: Mapping[str, Run], table: pd.DataFrame, best: int | None, real: bool, whole: Appraisal
) -> Page:
    """`table` has each run's metrics on the shared dates, and `whole` judges them as one search."""
    names, (records, appraisals, provenances) = list(runs), zip(*runs.values(), strict=True)
    curves = [series.equity(record, record.ledger[["net"]])["net"] for record in records]
    warned: dict[str, list[str]] = {}
    for name, record, provenance in zip(names, records, provenances, strict=True):
        for line in headline.warnings(record.warnings, provenance):
            warned.setdefault(line, []).append(name)
    lines = [line if who == names else f"{', '.join(who)}: {line}" for line, who in warned.items()]
    spans = [f"{p.data['first']} to {p.data['last']}" for p in provenances]
    traded = any("execution" in provenance.scenario for provenance in provenances)
    basis = grid.NET if traded else "As given"
    opening = [
        *_judgement(whole, table, best, real, traded),
        Notes(lines),
        *overlay(curves, names, _ranking(table), best, basis),
        *grid.intervals(table, names, "Run", best, "third", basis),
    ]
    verdicts = pd.DataFrame({"Run": names, "Verdict": [a.verdict for a in appraisals]})
    side_by_side: list[Block] = [
        _table(pd.DataFrame({"Run": names}), table, whole, best, "Every run", basis),
        Table("verdicts", "Each run, judged alone", "Over all its own dates.", verdicts),
        *by_period(curves, names, basis),
    ]
    data = {"Run": names, "Data": [p.title for p in provenances], "Range": spans}
    data |= {"Hash": [p.data["hash"][:16] for p in provenances]}
    data |= {"lagwise": [p.versions["lagwise"] for p in provenances]}
    record_blocks = [
        *_differences(dict(zip(names, provenances, strict=True))),
        Table("data", "Data and versions", "", pd.DataFrame(data)),
        *_tests(whole),
    ]
    sections = [
        Section("", opening),
        Section("Side by side", side_by_side),
        Section("The record", record_blocks),
    ]
    title = " against ".join(names) if len(names) == 2 else counted(len(names), "run")
    return Page("Comparison", title, spans[:1] if len(set(spans)) == 1 else [], sections)


def _growth(returns: "pd.Series[float]") -> "pd.Series[float]":
    """From the bar before the first that earned or lost anything."""
    moved = np.flatnonzero(returns.fillna(0.0))
    first = max(0, moved[0] - 1) if len(moved) else len(returns)
    return (1 + returns).clip(lower=0).cumprod().iloc[first:].dropna()


def _ranking(table: pd.DataFrame) -> list[int]:
    """Rows by Sharpe ratio, but the ruined last, since theirs can be the highest."""
    ratios = table["sharpe"].fillna(-np.inf).to_numpy()
    return [int(n) for n in np.lexsort((-ratios, table["max_drawdown"].to_numpy() <= -1))]


def _judgement(
    whole: Appraisal, table: pd.DataFrame, best: int | None, real: bool, traded: bool = True
) -> list[Block]:
    if best is None or not whole.metrics:
        return [Verdict(whole.verdict)]
    interval = tuple(table[["sharpe_low", "sharpe_high"]].iloc[best])
    shown = replace(whole, intervals={**whole.intervals, "best_sharpe": interval})
    verdict = Verdict(whole.verdict, "good" if real else "unsure")
    return [verdict, headline.tiles(shown, whole.metrics, traded=traded)]


def _tests(whole: Appraisal) -> list[Table]:
    return [sources.metrics(whole, "Of the search as a whole.")] if whole.metrics else []


def _table(
    names: pd.DataFrame,
    table: pd.DataFrame,
    whole: Appraisal,
    best: int | None,
    title: str,
    basis: str,
) -> Table:
    definitions = whole.definitions
    keys = [key for key in dict.fromkeys((*_FIRST_COLUMNS, *table.columns)) if key in definitions]
    known = {key: definitions[key] for key in keys if key in table and table[key].notna().any()}
    figures = table[list(known)].rename(columns={key: d.label for key, d in known.items()})
    frame = pd.concat([names.reset_index(drop=True), figures.reset_index(drop=True)], axis=1)
    order = _ranking(table)
    styles, tips = ({d.label: d[part] for d in known.values()} for part in (1, 2))
    marked = None if best is None else order.index(best)
    note = f"{basis}. Click a heading to sort."
    shown, pinned = frame.iloc[order], names.shape[1]
    return Table("runs", title, note, shown, styles, tips, "full", True, marked, pinned)


def _differences(provenances: Mapping[str, Provenance]) -> Iterator[Table]:
    """Settings that two runs both have, with different values."""
    flat = pd.DataFrame({name: dict(_dotted(p.scenario)) for name, p in provenances.items()})
    if len(varied := flat[flat.nunique(axis=1) > 1].dropna(axis=1, how="all").fillna("")):
        frame = varied.rename_axis("Setting").reset_index(allow_duplicates=True)
        yield Table("differences", "Settings that differ", "", frame)


def _dotted(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, str(without_folders(value))


def _walk_forward(
    search: Search,
    labels: Sequence[str],
    notes: Notes,
    choices: pd.DataFrame,
    record: Record,
    result: Appraisal,
) -> Iterator[Block]:
    verdict = headline.verdict(record, result)
    yield verdict._replace(text=f"Out of sample. {verdict.text}")
    yield headline.earnings(record, result)
    yield notes
    stitched = series.equity(record, record.ledger[["net"]])["net"]
    if len(stitched):
        indices = headline.index_equity(record, stitched)
        traces = [draw.line(growth, name, draw.ORANGE, 1.1) for name, growth in indices]
        if search.best is not None:
            best = search.returns[search.best].loc[stitched.index[0] :].dropna()
            hindsight = (1 + best).cumprod() / (1 + best.iloc[0])
            traces.append(draw.line(hindsight, "Best with hindsight", draw.GREY))
        traces.append(draw.line(stitched, "Walk-forward", width=2, legendrank=1))
        note = "Each setting was chosen on the past alone, and each switch is paid for."
        yield headline.growth_chart("walk_forward", "Equity out of sample", note, traces, "wide")

    periods = {"train_sharpe": ("When chosen", draw.GREY), "test_sharpe": ("Afterwards", draw.BLUE)}
    times = draw.positions(choices.index)
    traces = [draw.bars(times, choices[key], *style) for key, style in periods.items()]
    note = "The gap is what choosing flatters."
    layout = draw.over_time("Sharpe ratio")
    yield Chart("folds", "Promise and outcome", note, traces, layout, "third", 340)
    columns = {
        "Chosen on": [show(time) for time in choices.index],
        "Setting": [labels[point] for point in choices["point"]],
        "Sharpe ratio when chosen": choices["train_sharpe"].to_numpy(),
        "Sharpe ratio afterwards": choices["test_sharpe"].to_numpy(),
    }
    yield Table("choices", "Choices", "", pd.DataFrame(columns), sortable=True)
