"""Several runs in one chart, over the dates that they share."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from lagwise.reports import draw
from lagwise.reports.blocks import Chart
from lagwise.reports.sections import calendar, headline
from lagwise.reports.text import show

MOST_CURVES = 60
MOST_DRAWN = 60_000  # points over all curves

Curves = Sequence["pd.Series[float]"]


def together(curves: Curves) -> Curves | None:
    """Growth over the shared dates, each from 1; None if there are none. A ruin ends no other."""
    local = [curve.set_axis(draw.positions(curve.index)) for curve in curves]
    if not (traded := [curve for curve in local if len(curve)]):
        return None
    start = max(curve.index[0] for curve in traded)
    standing = [curve.index[-1] for curve in traded if curve.iloc[-1] > 0]
    end = min(standing, default=max(curve.index[-1] for curve in traded))
    bases = [curve[curve.index <= start].iloc[-1] if len(curve) else 1.0 for curve in local]
    if start >= end or min(bases) <= 0:
        return None
    return [
        pd.concat(
            [pd.Series(1.0, [start]), curve[(curve.index > start) & (curve.index <= end)] / base]
        )
        if len(curve)
        else curve
        for curve, base in zip(local, bases, strict=True)
    ]


def overlay(
    curves: Curves, labels: Sequence[str], ranking: Sequence[int], best: int | None, basis: str
) -> Iterator[Chart]:
    """A few curves each get a colour. Of many, the best and the worst stand out from grey.

    `basis` opens the caption, as "After costs" does.
    """
    ranked = [n for n in ranking if len(curves[n])]
    if not ranked:
        return
    note, few = f"{basis}, each from its own start: they share no dates.", _few(curves)
    if shared := together(curves):
        curves, note = shared, f"{basis}, {_span(shared)}."
    if len(ranked) > MOST_CURVES:
        note += f" {MOST_CURVES} of {len(ranked):,}, evenly spread from best to worst."
        ranked = [ranked[n] for n in np.linspace(0, len(ranked) - 1, MOST_CURVES).astype(int)]
    most, traces = MOST_DRAWN // max(10, len(ranked)), []
    stressed = {ranked[-1]: ("Worst", draw.RED), best: ("Best", draw.BLUE)}
    for n in sorted(ranked) if few else [*ranked[1:-1], *dict.fromkeys((ranked[-1], ranked[0]))]:
        if few:
            trace = draw.line(curves[n], labels[n], draw.colour(n), 2 if n == best else 1.2, most)
        elif n in stressed:
            trace = draw.line(curves[n], f"{stressed[n][0]}: {labels[n]}", stressed[n][1], 1.8)
        else:
            trace = draw.line(curves[n], labels[n], draw.GREY, 0.7, most, showlegend=False)
        traces.append(trace)
    chart = headline.growth_chart("equity", "Equity", note, traces, "wide")
    chart.layout.update(showlegend=True, hovermode="x unified" if few else "closest")
    yield chart


def by_period(curves: Curves, labels: Sequence[str], basis: str) -> Iterator[Chart]:
    """Each run's return in each year, or day, of the shared dates."""
    if not _few(curves) or not (shared := together(curves)):
        return
    drawn = [n for n, curve in enumerate(shared) if len(curve) > 1]
    daily = all(calendar.by_day(pd.DatetimeIndex(shared[n].index)) for n in drawn)
    totals = {labels[n]: calendar.totals(shared[n].pct_change().iloc[1:], daily) for n in drawn}
    if totals:
        table, note = pd.DataFrame(totals).sort_index(), f"{basis}, {_span(shared)}."
        yield calendar.bars(table, [draw.colour(n) for n in drawn], daily, note, "full")


def _few(curves: Curves) -> bool:
    return len(curves) <= len(draw.COLOURS)


def _span(shared: Curves) -> str:
    ends = [time for curve in shared if len(curve) for time in curve.index[[0, -1]]]
    return f"on the dates that all share: {show(min(ends))} to {show(max(ends))}"
