"""What the book held and paid, and how much delay and cost the result can bear."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.reports import draw, series
from lagwise.reports.blocks import Block, Chart, Section, Spec
from lagwise.reports.sections.headline import tiles
from lagwise.reports.text import show

ASSETS_AT_EACH_END = 8
CROWDED = 500  # bars
_FIGURES = (
    *("gross_annual_return", "annual_cost", "turnover", "break_even_bps"),
    *("gross_sharpe", "unranked_sharpe"),
)


def trading(record: Record, appraisal: Appraisal, provenance: Provenance) -> Section:
    if record.invested(record.ledger).empty:
        return Section("Trading", [])
    execution = provenance.scenario.get("execution", {})
    blocks: list[Block] = [
        tiles(appraisal, _FIGURES),
        *_exposure(record.weights.loc[record.start :], record.periods_per_year),
        _turnover(record.ledger["turnover"].loc[record.start :], record.periods_per_year),
        *_costs(record.costs.loc[record.start :]),
        *_by_delay(appraisal.sharpe_by_delay, execution.get("delay"), not record.scores.empty),
        *_by_cost(appraisal, execution.get("cost_bps"), not record.skill_by_bar.empty),
        *_by_capital(appraisal),
        *_parts(record.parts.loc[record.start :] if len(record.parts) else record.parts),
        *_contributions(record),
    ]
    return Section("Trading", blocks)


def _exposure(weights: pd.DataFrame, periods: float) -> Iterator[Chart]:
    if weights.empty:
        return
    values = np.ascontiguousarray(weights)  # so that a run read from disk sums in the same order
    long = pd.Series(values.sum(axis=1, where=values > 0), weights.index)
    short = pd.Series(values.sum(axis=1, where=values < 0), weights.index)
    sides = {"Long": long, "Short": short, "Net": long + short} if short.any() else {"Long": long}
    note = "Held after each close, with any hedge."
    yield _smoothed("exposure", note, sides, periods, draw.axis("Share of equity", percent=True))
    gross = long - short
    note = f"Long plus short: mean {show(gross.mean())}, peak {show(gross.max())}."
    yield _smoothed("leverage", note, {"Leverage": gross}, periods, draw.axis("Times equity"))


def _turnover(turnover: "pd.Series[float]", periods: float) -> Chart:
    note, y = "Value bought plus value sold.", draw.axis("Share of equity a bar", percent=True)
    return _smoothed("turnover", note, {"Turnover": turnover}, periods, y)


def _smoothed(
    name: str, note: str, lines: Mapping[str, "pd.Series[float]"], periods: float, y: Spec
) -> Chart:
    """Where bars are too many to tell apart, they go pale behind their quarterly mean."""
    pale, strong = [], []
    for (label, values), colour in zip(
        lines.items(), (draw.BLUE, draw.ORANGE, draw.INK), strict=False
    ):
        window = series.rolling_window(len(values), periods / 4) if len(values) > CROWDED else None
        if window:
            quiet: Spec = {"showlegend": False, "legendgroup": label}
            pale.append(draw.line(values, f"{label}, each bar", draw.tint(colour), 0.7, **quiet))
            means = values.rolling(window).mean()
            strong.append(draw.line(means, label, colour, most=1_000, legendgroup=label))
        else:
            strong.append(draw.line(values, label, colour))
    note += f" Dark: the mean of {window:,} bars." if window else ""
    layout = draw.layout(draw.date_axis(), y | {"rangemode": "tozero"}, showlegend=len(lines) > 1)
    return Chart(name, name.capitalize(), note, pale[::-1] + strong, layout)


def _costs(costs: pd.DataFrame) -> Iterator[Chart]:
    traces = [
        draw.line(costs[name].cumsum(), name.capitalize(), draw.colour(number))
        for number, name in enumerate(costs.columns)
        if costs[name].any()
    ]
    if traces:
        layout = draw.over_time("Share of equity, summed", percent=True, showlegend=True)
        yield Chart("costs", "Costs by name", "Summed over bars, not compounded.", traces, layout)


def _parts(parts: pd.DataFrame) -> Iterator[Chart]:
    traces = [draw.line(parts[n].cumsum(), n, draw.colour(k)) for k, n in enumerate(parts.columns)]
    if traces:
        layout = draw.over_time("Share of equity, summed", percent=True, showlegend=True)
        note = "Before costs, which the parts share since their trades are netted."
        yield Chart("parts", "Return by part of the blend", note, traces, layout)


def _by_delay(ratios: Mapping[int, float], chosen: int | None, on_leads: bool) -> Iterator[Chart]:
    note = "After costs." + " A true lead fades as the delay grows." * on_leads
    yield from _ladder("delay", note, "Bars from decision to fill", ratios, chosen)


def _by_cost(appraisal: Appraisal, chosen: float | None, optimised: bool) -> Iterator[Chart]:
    ratios, even = appraisal.sharpe_by_cost, appraisal.metrics["break_even_bps"]
    note = f"Breaks even at {show(even)} bp." if even > 0 else "It never breaks even."
    if optimised:
        note = f"Positions are chosen anew at each cost. This run's trades: {note.lower()}"
    for chart in _ladder("cost", note, "Basis points of the value traded", ratios, chosen):
        if 0 < even <= max(ratios) and not optimised:  # whose curve is of other trades
            chart.layout["shapes"] = [draw.rule("x", even, "Break-even")]
        yield chart


def _by_capital(appraisal: Appraisal) -> Iterator[Chart]:
    note = "After costs, with each fill limited to a share of the value traded in its bar."
    for chart in _ladder("capital", note, "Starting capital", appraisal.sharpe_by_capital, None):
        chart.layout["xaxis"] |= {"type": "log", "tickformat": "~s", "dtick": 1}
        if (capacity := appraisal.metrics["capacity"]) > 0:
            chart.layout["shapes"] = [draw.rule("x", capacity, f"Capacity {capacity:,.0f}")]
        yield chart


def _ladder(
    what: str, note: str, unit: str, ratios: Mapping[Any, float], chosen: float | None
) -> Iterator[Chart]:
    if not np.isfinite(list(ratios.values())).any():
        return
    rungs = list(ratios)
    traces = [
        draw.dots(rungs, list(ratios.values()), "Net", mode="lines+markers", showlegend=False)
    ]
    if chosen is not None and chosen in ratios:
        marker = {"size": 12, "symbol": "diamond"}
        traces.append(draw.dots([chosen], [ratios[chosen]], "This run", draw.ORANGE, marker=marker))
    x = draw.axis(unit, zeroline=False, showgrid=False)
    layout = draw.layout(x, draw.axis("Sharpe ratio", rangemode="tozero"), showlegend=True)
    yield Chart(f"by_{what}", f"Sharpe ratio by {what}", note, traces, layout, "third", 320)


def _contributions(record: Record) -> Iterator[Chart]:
    if record.contributions.empty or not record.contributions.to_numpy().any():
        return
    pnl = record.contributions.iloc[0][lambda sums: sums != 0].sort_values(ascending=False)
    hedges = pnl.index.intersection(record.index.columns) if len(pnl) > 1 else pnl.index[:0]
    assets = pnl.drop(hedges)  # or one bar would dwarf the rest
    shown = draw.ends(assets, ASSETS_AT_EACH_END)
    colours = [draw.BLUE if value > 0 else draw.RED for value in shown]
    drawn = draw.ranked_bars(shown, colours, draw.axis("Sum of gross returns", percent=True))
    note = "Every asset that was held."
    if len(shown) < len(assets):
        note = f"The {ASSETS_AT_EACH_END} at each end, of {len(assets):,} held."
    note += "".join(f" {name}, not shown, gave {show(pnl[name], 'percent')}." for name in hedges)
    yield Chart("contributions", "Assets that gave and lost most", note, *drawn, "third", 320)
