"""How well given scores ranked what followed: IC, returns by quantile, and turnover."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.results.record import Appraisal, Record
from lagwise.metrics.ranks import ic_table
from lagwise.reports import draw
from lagwise.reports.blocks import Block, Chart, Section, Table, counted
from lagwise.reports.sections.headline import tiles

SMOOTHED = 20  # a rolling mean covers this fraction of the rows: one twentieth


def scores(record: Record, appraisal: Appraisal) -> Section:
    frames = record.ranks
    if not frames or frames["ic"][1].isna().all():
        return Section("Scores", [])
    ic = ic_table(frames["ic"].dropna(axis=1, how="all"))
    quantiles = frames["quantiles"][ic.index]
    blocks: list[Block] = [
        tiles(appraisal, ("ic", "ic_p_value", "rank_turnover", "rank_autocorrelation")),
        _by_horizon(ic),
        _by_quantile(quantiles),
        _ic_over_time(frames["ic"][1].dropna()),
        *_growth(frames["held"].dropna(how="all")),
        *_turnover(frames["turnover"]),
        _table(ic, quantiles),
    ]
    return Section("Scores", blocks)


def _by_horizon(ic: pd.DataFrame) -> Chart:
    whiskers = draw.whiskers(ic["ic"], ic["low"], ic["high"], draw.INK)
    traces = [draw.bars(np.arange(len(ic)), ic["ic"], "IC", error_y=whiskers)]
    x = draw.named_axis("Bars after the fill", list(ic.index))
    layout = draw.layout(x, draw.axis("Rank IC", rangemode="tozero"))
    note = "The rank correlation of scores with the return that followed, and its 95% interval."
    return Chart("ic_by_horizon", "IC by horizon", note, traces, layout)


def _by_quantile(means: pd.DataFrame) -> Chart:
    places = np.arange(len(means))
    traces = [
        draw.bars(
            places, 1e4 * means.iloc[:, number] / bars, counted(bars, "bar"), draw.colour(number)
        )
        for number, bars in enumerate(map(int, means.columns))
    ]
    x = draw.named_axis("Quantile, lowest scores first", list(means.index))
    layout = draw.layout(x, draw.axis("Basis points a bar"), barmode="group", showlegend=True)
    note = "Above the mean of all that have scores, before costs, by horizon."
    return Chart("quantile_returns", "Returns by quantile", note, traces, layout)


def _ic_over_time(ic: "pd.Series[float]") -> Chart:
    smooth, note = _smoothed(ic)
    layout = draw.layout(draw.date_axis(), draw.axis("Rank IC", rangemode="tozero"))
    traces = [draw.line(smooth, "IC")]
    return Chart("ic_over_time", "IC over time", f"Of the first bar earned. {note}", traces, layout)


def _growth(held: pd.DataFrame) -> Iterator[Chart]:
    if len(held) < 2:
        return
    sums, (low, *middle, high) = held.fillna(0.0).cumsum(), held.columns.tolist()
    traces = [
        draw.line(
            sums[q], "Between", draw.GREY, 1, legendgroup="between", showlegend=q == middle[0]
        )
        for q in middle
    ]
    traces += [
        draw.line(sums[low], "Lowest", draw.ORANGE, 2),
        draw.line(sums[high], "Highest", width=2),
    ]
    note = "Each quantile's return above the mean, from one row of scores to the next, added up."
    layout = draw.over_time("Sum of returns", percent=True)
    yield Chart("quantile_growth", "Quantiles over time", note, traces, layout)


def _turnover(turnover: pd.DataFrame) -> Iterator[Chart]:
    ends = {"Highest": ("top", draw.BLUE), "Lowest": ("bottom", draw.ORANGE)}
    if len(turnover := turnover.dropna(subset=["top", "bottom"])) < 2:
        return
    traces, note = [], ""
    for name, (end, colour) in ends.items():
        smooth, note = _smoothed(turnover[end])
        traces.append(draw.line(smooth, name, colour))
    layout = draw.over_time("Share that is new", percent=True)
    layout["yaxis"]["rangemode"] = "tozero"
    note = f"Of the quantile at each end, at each row of scores. {note}"
    yield Chart("rank_turnover", "Turnover of ranks", note, traces, layout)


def _table(ic: pd.DataFrame, means: pd.DataFrame) -> Table:
    names = {"ic": "IC", "low": "Low", "high": "High", "p_value": "p"}
    frame = ic.rename(columns=names).assign(Spread=means.iloc[-1] - means.iloc[0])
    styles = dict.fromkeys(("IC", "Low", "High"), "z.3f") | {"p": "p", "Spread": "z.2%"}
    note = "Spread is the highest quantile's return less the lowest's, over the whole horizon."
    frame = frame.rename_axis("Bars").reset_index()
    return Table("ic", "Skill by horizon", note, frame, styles, width="half")


def _smoothed(series: "pd.Series[float]") -> tuple["pd.Series[float]", str]:
    rows = max(1, len(series) // SMOOTHED)
    note = f"A rolling mean of {rows:,} rows." * (rows > 1)
    return series.rolling(rows).mean().dropna(), note
