"""How well a run's forecasts did, beside those from each asset's own history."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.results.record import Appraisal, Record
from lagwise.core.results.skill import correlations
from lagwise.reports import draw
from lagwise.reports.blocks import Block, Chart, Section, Spec, counted
from lagwise.reports.sections.headline import tiles

PERIODS = 24
FEWEST_IN_PERIOD = 20  # bars
# Shares of the forecasts, lowest first. The tails are cut finely, since only they are traded.
CUTS = (0.001, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 0.99, 0.999)
_SERIES = {"ic": ("With other assets", draw.BLUE), "own_ic": ("Own history", draw.ORANGE)}


def forecasts(record: Record, appraisal: Appraisal) -> Section:
    if record.skill_by_bar.empty or not record.skill_by_bar["count"].any():
        return Section("Forecasts", [])
    blocks: list[Block] = [
        tiles(appraisal, ("ic", "own_ic", "lead_p_value", "own_sharpe")),
        _by_horizon(record.skill_by_horizon),
        *_by_period(record.skill_by_bar),
        _by_asset(record.skill_by_asset),
        _calibration(record.calibration),
    ]
    return Section("Forecasts", blocks)


def _ic_axis(title: str = "IC") -> Spec:
    return draw.axis(title, rangemode="tozero")


def _by_horizon(sums: pd.DataFrame) -> Chart:
    skill, places = correlations(sums), np.arange(len(sums))
    traces = [draw.bars(places, skill[key], *style) for key, style in _SERIES.items()]
    layout = draw.layout(draw.named_axis("Bars after the fill", list(sums.index)), _ic_axis())
    note = "IC is the correlation of a forecast with the return that followed."
    return Chart("skill_by_horizon", "Skill by horizon", note, traces, layout)


def _by_period(sums: pd.DataFrame) -> Iterator[Chart]:
    sums = sums[sums["count"] > 0]
    bars = max(-(-len(sums) // PERIODS), FEWEST_IN_PERIOD)
    if (periods := len(sums) // bars) < 2:
        return
    period = np.arange(len(sums)) * periods // len(sums)
    skill = correlations(sums.groupby(period).sum())
    skill.index = sums.index[np.searchsorted(period, skill.index, side="right") - 1]
    traces = [draw.line(skill[key], *style, mode="lines+markers") for key, style in _SERIES.items()]
    note = f"Of the first bar earned. Each point ends about {counted(len(sums) // periods, 'bar')}."
    layout = draw.layout(draw.date_axis(), _ic_axis())
    yield Chart("skill_by_period", "Skill by period", note, traces, layout)


def _by_asset(sums: pd.DataFrame) -> Chart:
    skill = correlations(sums).dropna(subset="ic").fillna(0.0)
    own, full = skill["own_ic"], skill["ic"]
    hover: Spec = {
        "hovertext": draw.texts(skill.index),
        "hovertemplate": "%{hovertext}: %{y:.3f}, own history %{x:.3f}<extra></extra>",
    }
    traces = [_diagonal(skill.to_numpy(), "No gain"), draw.dots(own, full, "Asset", **hover)]
    meta = draw.findable(skill.index, own, full, points=True)
    layout = draw.layout(_ic_axis("IC of own history"), _ic_axis("IC with other assets"), meta=meta)
    note = f"Other assets help the {(full > own).sum():,} of {len(skill):,} above the line."
    return Chart("skill_by_asset", "Skill by asset", note, traces, layout, height=320)


def _calibration(bins: pd.DataFrame) -> Chart:
    counts = bins["count"]
    groups = bins.groupby(
        np.searchsorted(CUTS, (counts.cumsum() - counts / 2) / counts.sum())
    ).sum()
    means = 1e4 * groups[["forecast", "realised"]].div(groups["count"], axis=0)
    hover: Spec = {
        "hovertext": [counted(int(count), "forecast") for count in groups["count"]],
        "hovertemplate": "%{hovertext}: %{x:.1f} bp forecast, %{y:.1f} realised<extra></extra>",
    }
    traces = [
        _diagonal(means["forecast"].to_numpy(), "As forecast"),
        draw.dots(means["forecast"], means["realised"], "Mean", mode="lines+markers", **hover),
    ]
    layout = draw.layout(draw.axis("Forecast, basis points"), draw.axis("Realised, basis points"))
    note = "Over the whole horizon and before costs, in groups by size of forecast."
    return Chart("calibration", "Realised against forecast", note, traces, layout, height=320)


def _diagonal(values: np.ndarray, name: str) -> Spec:
    ends = [values.min(initial=0), values.max(initial=0)]
    line = {"color": draw.GREY, "width": 1.4, "dash": "dot"}
    return draw.dots(ends, ends, name, mode="lines", line=line, hoverinfo="skip")
