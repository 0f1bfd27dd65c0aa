"""Results as the terminal shows them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd
from rich.table import Table

from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.core.results.search import Search
from lagwise.reports.text import plain, show, table

_IN_SWEEP = ("sharpe", "annual_return", "p_value", "placebo_p_value")
_SHORT = {"annual_return": "return", "p_value": "p", "placebo_p_value": "placebo"}
TOP_POINTS = 16


def run_summary(record: Record, appraisal: Appraisal, provenance: Provenance) -> Iterator[Any]:
    """Text and tables, ending with the verdict."""
    yield from _heading(provenance, record.periods_per_year)
    yield _figures(appraisal)
    ladders: dict[str, Mapping[Any, float]] = {
        "delay (bars)": appraisal.sharpe_by_delay,
        "cost (bp)": appraisal.sharpe_by_cost,
    }
    for name, ladder in ladders.items():
        if ladder and record.start is not None:
            rungs = ",  ".join(f"{rung:g}: {show(ratio)}" for rung, ratio in ladder.items())
            yield f"Sharpe ratio by {name}   {rungs}"
    yield from _warnings(record.warnings, provenance)
    yield plain(f"\n{appraisal.verdict}", "bold")


def sweep_summary(search: Search) -> Iterator[Any]:
    """The best points, the tests of the search, and the verdict."""
    yield from _heading(search.provenance, search.periods_per_year)
    best = search.table.sort_values("sharpe", ascending=False, kind="stable").head(TOP_POINTS)
    shown = best[[*search.keys, *(key for key in _IN_SWEEP if best[key].notna().any())]]
    styles = {_SHORT.get(key, key): d.style for key, d in search.appraisal.definitions.items()}
    points = len(search.table)
    title = f"The best {len(best)} of {points:,} points" if len(best) < points else "Every point"
    if len(search.keys) > 3 or any(
        best[key].astype(str).str.len().max() > 12 for key in search.keys
    ):
        named = _named(best[list(search.keys)], search.keys)  # too wide for a column each
        words = [", ".join(f"{k} {v}" for k, v in row.items()) for row in named.to_dict("records")]
        shown = shown.drop(columns=list(search.keys)).rename(columns=_SHORT).assign(settings=words)
    else:
        shown = _named(shown, search.keys)
    yield table(shown, title, styles)
    if search.best is not None:
        yield f"Best: {search.label(search.best)}"
        yield _figures(search.appraisal)
    yield from _warnings(search.warnings, search.provenance)
    yield plain(f"\n{search.appraisal.verdict}", "bold")


def walk_summary(search: Search, choices: pd.DataFrame, appraisal: Appraisal) -> Iterator[Any]:
    """What was chosen when, and what that earned."""
    yield ""
    yield table(_named(choices, search.keys), "Walk-forward")
    sharpe = show(appraisal.metrics["sharpe"])
    yield plain(f"Out of sample, with a Sharpe ratio of {sharpe}: {appraisal.verdict}", "bold")


def _heading(provenance: Provenance, periods: float) -> Iterator[Any]:
    data = provenance.data
    yield plain(provenance.title, "bold")
    yield (
        f"{data['assets']:,} assets, {data['bars']:,} bars from {data['first']} to {data['last']}, "
        f"{periods:,g} a year"
    )
    yield from (plain(note, "dim") for note in provenance.notes)


def _figures(appraisal: Appraisal) -> Table:
    rows = {}
    for key, value in appraisal.metrics.items():
        label, style, _ = appraisal.definitions[key]
        ends = " to ".join(show(end, style) for end in appraisal.intervals.get(key, ()))
        rows[label] = {"": show(value, style)} | (
            {"95% interval": ends} if appraisal.intervals else {}
        )
    return table(pd.DataFrame.from_dict(rows, orient="index"))


def _warnings(warnings: Iterable[str], provenance: Provenance) -> Iterator[Any]:
    lines = [f"Note: {line}" for line in warnings] + [f"Data: {f}" for f in provenance.findings]
    if lines:
        yield plain("\n" + "\n".join(lines), "yellow")


def _named(frame: pd.DataFrame, keys: tuple[str, ...]) -> pd.DataFrame:
    """Settings as typed, under the last part of their keys where that is clear."""
    tails = [key.rpartition(".")[2] for key in keys]
    short = {key: tail for key, tail in zip(keys, tails, strict=True) if tails.count(tail) == 1}
    return frame.astype(dict.fromkeys(keys, str)).rename(columns=_SHORT | short)
