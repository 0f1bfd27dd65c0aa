"""Results as the terminal shows them: the verdict and a few figures first."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.core.results.search import Search
from lagwise.reports.glance import Glance
from lagwise.reports.text import plain, show, table

_MAIN = ("sharpe", "cagr", "volatility", "max_drawdown", "turnover", "break_even_bps")
_UNTESTED = ("total_return", "max_drawdown", "volatility")
# Those that the verdict tells of, or that can wait for the sheet. A plugin's metrics are all shown.
_MINOR = (
    *("p_value", "placebo_p_value", "sharpe_gap", "gap_p_value", "annual_return", "total_return"),
    *("cumulative_pnl", "downside_deviation", "sortino", "calmar", "hit_rate", "pnl_per_trade"),
    *("profit_loss_ratio", "gross_annual_return", "annual_cost", "alpha", "time_invested"),
)
_IN_SWEEP = ("sharpe", "annual_return", "p_value", "placebo_p_value")
_SHORT = {"annual_return": "return", "p_value": "p", "placebo_p_value": "placebo"}
TOP_POINTS = 16


def run_figures(appraisal: Appraisal, others: bool = False) -> dict[str, str]:
    """A run's main figures by label, and if asked the `others` that are not minor."""
    if "untested" in appraisal.doubts:  # a fine Sharpe ratio would belie the verdict
        return _labelled(appraisal, _UNTESTED)
    idle = ["time_invested"] * ("uninvested" in appraisal.doubts)
    rest = [key for key in appraisal.metrics if others and key not in _MINOR]
    return _labelled(appraisal, [*_MAIN, *idle, *rest])


def sweep_figures(search: Search) -> dict[str, str]:
    """The best point, and the tests of the search."""
    best = {} if search.best is None else {"Best": search.label(search.best)}
    return best | _labelled(search.appraisal, search.appraisal.metrics)


def comparison_figures(runs: pd.DataFrame) -> dict[str, str]:
    """A line for each of the best runs, from a table with a row for each."""
    best = runs.sort_values("sharpe", ascending=False, kind="stable").head(TOP_POINTS)
    return {
        str(name): f"Sharpe ratio {show(run['sharpe'])} ({show(run['sharpe_low'])} to "
        f"{show(run['sharpe_high'])}), CAGR {show(run['cagr'], 'percent')}, "
        f"drawdown {show(run['max_drawdown'], 'percent')}"
        for name, run in best.iterrows()
    }


def run_summary(record: Record, appraisal: Appraisal, provenance: Provenance) -> Iterator[Any]:
    """The verdict, the main figures and the ladders; then the data, and what to know of it."""
    yield from _opening(appraisal.verdict, run_figures(appraisal, others=True))
    ladders: dict[str, Mapping[Any, float]] = {
        "delay (bars)": appraisal.sharpe_by_delay,
        "cost (bp)": appraisal.sharpe_by_cost,
        "capital": appraisal.sharpe_by_capital,
    }
    for name, ladder in ladders.items():
        if ladder and "untested" not in appraisal.doubts:
            rungs = ",  ".join(f"{rung:g}: {show(ratio)}" for rung, ratio in ladder.items())
            yield f"Sharpe ratio by {name}   {rungs}"
    yield from _sources(provenance, record.periods_per_year, record.warnings)


def sweep_summary(search: Search) -> Iterator[Any]:
    """The verdict, the tests of the search and its best points; then the data."""
    yield from _opening(search.appraisal.verdict, sweep_figures(search))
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
    yield from _sources(search.provenance, search.periods_per_year, search.warnings)


def walk_summary(search: Search, choices: pd.DataFrame, appraisal: Appraisal) -> Iterator[Any]:
    """What choosing on the past earned, and what was chosen when. The sweep's summary follows."""
    yield from _opening(f"Out of sample. {appraisal.verdict}", run_figures(appraisal))
    yield table(_named(choices, search.keys), "Walk-forward")


def _opening(verdict: str, figures: Mapping[str, str]) -> Iterator[Any]:
    yield plain(f"{verdict}\n", "bold")
    if figures:
        yield Glance("", "", figures).text() + "\n"


def _labelled(appraisal: Appraisal, keys: Iterable[str]) -> dict[str, str]:
    """Those of the metrics that are defined, each with any interval."""
    known = [key for key in keys if math.isfinite(appraisal.metrics.get(key, math.nan))]
    shown = {key: show(appraisal.metrics[key], appraisal.definitions[key].style) for key in known}
    width, rows = max(map(len, shown.values()), default=0), {}
    for key, figure in shown.items():
        label, style, _ = appraisal.definitions[key]
        ends = " to ".join(show(end, style) for end in appraisal.intervals.get(key, ()))
        rows[label] = figure.rjust(width) + f"  (95% interval {ends})" * bool(ends)
    return rows


def _sources(provenance: Provenance, periods: float, warnings: Iterable[str]) -> Iterator[Any]:
    data = provenance.data
    yield (
        f"\n{provenance.title}: {data['assets']:,} assets, {data['bars']:,} bars from "
        f"{data['first']} to {data['last']}, {round(periods, 2):,.10g} a year"
    )
    yield from (plain(note, "dim") for note in provenance.notes)
    lines = [f"Note: {line}" for line in warnings] + [f"Data: {f}" for f in provenance.findings]
    if lines:
        yield plain("\n".join(lines), "yellow")


def _named(frame: pd.DataFrame, keys: tuple[str, ...]) -> pd.DataFrame:
    """Settings as typed, under the last part of their keys where that is clear."""
    tails = [key.rpartition(".")[2] for key in keys]
    short = {key: tail for key, tail in zip(keys, tails, strict=True) if tails.count(tail) == 1}
    return frame.astype(dict.fromkeys(keys, str)).rename(columns=_SHORT | short)
