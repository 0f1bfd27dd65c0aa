"""How the returns came: drawdowns, the calendar, rolling figures and their distribution."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.results.record import Appraisal, Provenance, Record
from lagwise.metrics.appraise import PAPER_VOLATILITY
from lagwise.metrics.evidence import rates
from lagwise.metrics.sharpe import varies
from lagwise.reports import draw, series
from lagwise.reports.blocks import Block, Chart, Section, Spec, Table
from lagwise.reports.sections import calendar
from lagwise.reports.text import show

WORST_DRAWDOWNS = 5
NUMBERED_FROM = 0.15  # of the deepest; the numbers of shallower troughs pile up along the top


def performance(record: Record, appraisal: Appraisal, provenance: Provenance, name: str) -> Section:
    """`name` is what legends call the net returns."""
    net = record.invested(record.ledger[["net"]])["net"].rename(name)
    if net.empty:
        return Section("Performance", [])
    index = None if record.index.empty else record.index.iloc[:, 0].reindex(net.index)
    blocks: list[Block] = [
        *_drawdowns(series.equity(record, record.ledger[["net"]])["net"]),
        *calendar.charts(net, index),
        *_rolling(net, index, record, provenance),
        _distribution(net),
        *_paper(appraisal),
    ]
    return Section("Performance", blocks)


def _drawdowns(growth: "pd.Series[float]") -> Iterator[Block]:
    worst = series.drawdowns(growth, WORST_DRAWDOWNS)
    depth = series.underwater(growth)
    traces = [draw.area(depth, "Drawdown", draw.RED)]
    if len(worst):
        deep = worst[worst["depth"] <= NUMBERED_FROM * depth.min()]
        troughs = draw.line(depth[deep["trough"]], "Trough", mode="markers+text", hoverinfo="skip")
        numbers = {"text": [str(n + 1) for n in deep.index], "textposition": "bottom center"}
        traces.append(troughs | numbers | {"marker": {"color": draw.INK, "size": 5}})
    y = draw.axis("Below the last peak", percent=True, range=[1.12 * depth.min() or -0.01, 0])
    layout = draw.layout(draw.date_axis(), y, showlegend=False)
    now = -float(depth.iloc[-1])  # an open drawdown may be too shallow for the table
    note = f"It ends {now:.2%} below its peak." if now >= 0.00005 else "It ends at its peak."
    yield Chart("drawdown", "Drawdown", note, traces, layout, height=250)
    if len(worst):
        columns = {
            "No.": worst.index + 1,
            "Depth": worst["depth"],
            "Peak": worst["peak"],
            "Trough": worst["trough"],
            "Recovered": ["still open" if pd.isna(t) else stamp(t) for t in worst["recovered"]],
            "Bars": worst["bars"],
        }
        still_open = next(iter(np.flatnonzero(worst["recovered"].isna()).tolist()), None)
        note = "Bars run from the peak to the recovery, or to the end."
        frame, styles = pd.DataFrame(columns), {"Depth": "percent"}
        yield Table(
            "drawdowns", "Worst drawdowns", note, frame, styles, {}, "half", False, still_open
        )


def _distribution(net: "pd.Series[float]") -> Chart:
    values = np.asarray(net, dtype=float)
    counts = draw.histogram(values, int(np.clip(2 * math.sqrt(len(values)), 5, 80)), "Bars")
    traces, y = [counts], draw.axis("Bars")
    if varies(values):
        x = np.linspace(values.min(), values.max(), 200)
        density = np.exp(-0.5 * ((x - values.mean()) / values.std()) ** 2) / values.std()
        expected = density * len(values) * (counts["x"][1] - counts["x"][0]) / math.sqrt(math.tau)
        traces.append(draw.line(pd.Series(expected, x), "Normal", draw.ORANGE, hoverinfo="skip"))
    if (most := counts["y"].max()) > 50:  # or the tails could not be seen
        y = draw.axis("Bars, log scale", type="log", dtick=1, range=[-0.3, math.log10(2 * most)])
    note = f"Worst bar {values.min():z.2%}, best {values.max():z.2%}."
    layout = draw.layout(draw.axis("Return of one bar", percent=True, showgrid=False), y)
    return Chart("distribution", "Distribution of returns", note, traces, layout, height=360)


def _rolling(
    net: "pd.Series[float]",
    index: "pd.Series[float] | None",
    record: Record,
    provenance: Provenance,
) -> Iterator[Chart]:
    periods = record.periods_per_year
    if (window := series.rolling_window(len(net), periods)) is None:
        return

    def chart(name: str, title: str, values: "pd.Series[float]", layout: Spec) -> Iterator[Chart]:
        if values.notna().any():
            traces = [draw.line(values.iloc[window - 1 :], net.name)]
            note = f"Over a moving window of {window:,} bars."
            yield Chart(name, title, note, traces, layout, "third")

    settings = provenance.scenario
    excess = net - rates(record, settings.get("risk_free", 0.0))[-len(net) :]
    ratios = series.rolling_sharpe(excess, window, periods)
    yield from chart(
        "rolling_sharpe", "Rolling Sharpe ratio", ratios, draw.over_time("Yearly ratio")
    )

    layout = draw.over_time("Yearly volatility", percent=True)
    layout["yaxis"]["rangemode"] = "tozero"
    if isinstance(target := settings.get("sizing", {}).get("vol_target"), int | float):
        mark = draw.rule("y", target, f"Target, {show(float(target), 'percent')}")
        layout |= {"shapes": [mark], "showlegend": True}
    volatility = math.sqrt(periods) * net.rolling(window).std()
    yield from chart("rolling_volatility", "Rolling volatility", volatility, layout)

    if index is not None:
        beta, title = series.rolling_beta(net, index, window), f"Rolling beta to {index.name}"
        yield from chart("rolling_beta", title, beta, draw.over_time("Beta"))


def _paper(appraisal: Appraisal) -> Iterator[Table]:
    if not appraisal.paper:
        return
    rows, tips = [], {}
    for key, rescaled in appraisal.paper.items():
        label, style, tips[label] = appraisal.definitions[key]
        rows.append((label, show(appraisal.metrics[key], style), show(rescaled, style)))
    columns = ["Metric", "Tradable, after costs", "Rescaled with hindsight, before costs"]
    note = (
        f"Zhang et al. (2023) scale gross returns to {PAPER_VOLATILITY:.0%} volatility after the "
        "fact, which nobody could have traded. Their p-value is two-sided."
    )
    frame = pd.DataFrame(rows, columns=columns)
    yield Table(
        "paper", "The lead-lag paper's twelve figures", note, frame, tips=tips, width="half"
    )
