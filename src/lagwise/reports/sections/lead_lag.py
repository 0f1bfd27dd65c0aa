"""What the detector saw: who led, for how long, by how much, and in what groups."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.results.record import Provenance, Record
from lagwise.metrics.recovery import adjusted_rand
from lagwise.reports import draw
from lagwise.reports.blocks import Chart, Section
from lagwise.reports.thinning import block_means

ASSETS_AT_EACH_END = 12
MOST_PERIODS = 120  # columns of the heat map
MOST_CELLS = 100_000  # scores behind each point of the persistence curve
MOST_DATES = 400  # at which clusters are compared


def lead_lag(record: Record, provenance: Provenance) -> Section:
    if record.scores.empty:
        return Section("Lead-lag", [])
    scores, gap = (
        _standardised(np.ascontiguousarray(record.scores)),
        refresh_gap(record, record.scores),
    )
    window = window_of(provenance)
    charts = [
        _leaders(scores, record.scores),
        *_persistence(scores, gap, window),
        *_lags(record.lags),
        *stability(record, window),
    ]
    return Section("Lead-lag", charts)


def window_of(provenance: Provenance) -> int | None:
    window = provenance.scenario.get("strategy", {}).get("window")
    return window if isinstance(window, int) else None


def refresh_gap(record: Record, rows: pd.DataFrame) -> int:
    """The usual bars from one answer of the study to the next."""
    bars = record.ledger.index.searchsorted(rows.index)
    return max(1, int(np.median(np.diff(bars)))) if len(rows) > 1 else 1


def _standardised(scores: Floats) -> Floats:
    """In standard deviations across each row's eligible assets, so that all detectors compare."""
    known = ~np.isnan(scores)
    counts = known.sum(axis=1, keepdims=True).clip(1)
    centred = scores - scores.sum(axis=1, keepdims=True, where=known) / counts
    spread = np.sqrt(np.sum(centred**2, axis=1, keepdims=True, where=known) / counts)
    centred /= np.where(spread > 0, spread, 1.0)
    return np.asarray(centred)


def _leaders(scores: Floats, like: pd.DataFrame) -> Chart:
    size = math.ceil(len(scores) / MOST_PERIODS)
    means = pd.DataFrame(block_means(scores, size), like.index[::size], like.columns)
    ranked = means.dropna(axis=1, how="all").sum().sort_values(ascending=False, kind="stable")
    shown = draw.ends(ranked, ASSETS_AT_EACH_END).index
    limit = float(np.nanquantile(means[shown].abs(), 0.98))
    trace = draw.heat(
        means[shown].T, "Score, standard deviations", limit, x=draw.positions(means.index)
    )
    y = draw.named_axis("Asset", list(shown), autorange="reversed")
    note = "Blue leads and orange lags."
    if len(shown) < len(ranked):
        note += (
            f" These are the {ASSETS_AT_EACH_END} at each end of {len(ranked):,} assets over the "
            "whole run, so some contrast is to be expected by chance."
        )
    meta = draw.findable(shown, None, np.arange(len(shown)))
    layout = draw.layout(draw.date_axis(), y, hovermode="closest", meta=meta)
    height = max(200, 70 + 15 * len(shown))
    return Chart("leaders", "Who led over time", note, [trace], layout, "full", height)


def persistence(scores: Floats, steps: int) -> float:
    """The correlation of assets' scores with their own, `steps` rows later."""
    stride = math.ceil((len(scores) - steps) * scores.shape[1] / MOST_CELLS)
    before, after = scores[:-steps:stride], scores[steps::stride]
    both = ~np.isnan(before + after)
    before, after = before[both], after[both]
    size = math.sqrt(np.sum(before**2) * np.sum(after**2))
    return float(np.sum(before * after)) / size if size else math.nan


def _persistence(scores: Floats, gap: int, window: int | None) -> Iterator[Chart]:
    furthest = min(len(scores) // 2, max(10, 3 * (window or 21) // gap))
    if furthest < 2:
        return
    steps = np.unique(np.linspace(1, furthest, 64).round().astype(int))
    curve = pd.Series([persistence(scores, step) for step in steps], steps * gap)
    y = draw.axis("Correlation of scores", rangemode="tozero")
    layout = draw.layout(draw.axis("Bars later", showgrid=False, rangemode="tozero"), y)
    note = "Each asset's score against its later one. Windows that overlap are bound to agree."
    if window and window <= furthest * gap:
        layout |= {"shapes": [draw.rule("x", window, "Windows stop overlapping")]}
        note = "Only what is left once windows share no bars is lasting leadership."
    traces = [draw.line(curve, "Correlation", width=2, showlegend=False)]
    layout["showlegend"] = True
    yield Chart("persistence", "How long leadership lasts", note, traces, layout, "third")


def _lags(lags: pd.DataFrame) -> Iterator[Chart]:
    if lags.empty or not lags.to_numpy().any():
        return
    pairs = lags.iloc[0][lambda counts: counts > 0]
    traces = [draw.bars(pairs.index.astype(float), pairs / pairs.sum(), "Pairs")]
    x = draw.axis("Lag in bars, either way", showgrid=False, zeroline=False)
    layout = draw.layout(x, draw.axis("Share of pairs", percent=True))
    note = "Over every pair that was measured, in every window."
    yield Chart("lags", "Distribution of lags", note, traces, layout, "third")


def stability(record: Record, window: int | None) -> Iterator[Chart]:
    """How far each clustering agrees with the one before, and with one from other bars."""
    if record.labels.empty or record.labels.to_numpy().max() < 1:  # one cluster always agrees
        return
    labels, gap = record.labels.to_numpy(), refresh_gap(record, record.labels)
    apart = {1: ("The previous one", draw.SKY)}
    if window and window > gap:
        apart[math.ceil(window / gap)] = ("A window earlier", draw.BLUE)
    traces = []
    for steps, (name, colour) in apart.items():
        rows = np.arange(steps, len(labels), math.ceil(len(labels) / MOST_DATES))
        agreement = [_agreement(labels[row - steps], labels[row]) for row in rows]
        if np.isfinite(agreement).any():
            traces.append(
                draw.line(pd.Series(agreement, record.labels.index[rows]), name, colour, 1)
            )
    if traces:
        note = "Agreement with earlier clusters: 1 is the same, 0 is chance."
        note += f" On up to {MOST_DATES} evenly spaced dates." * (len(labels) > MOST_DATES)
        layout = draw.over_time("Adjusted Rand index", showlegend=True)
        layout["yaxis"]["rangemode"] = "tozero"
        yield Chart("stability", "Cluster stability", note, traces, layout, "third")


def _agreement(before: Ints, after: Ints) -> float:
    both = (before >= 0) & (after >= 0)
    return adjusted_rand(before[both], after[both]) if both.sum() > 1 else math.nan
