"""The page of `lagwise multifractal`: delta H against hierarchical order, and over time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.clock import stamp
from lagwise.core.results.multifractal import LEVEL, Multifractality
from lagwise.reports import draw
from lagwise.reports.blocks import (
    Block,
    Chart,
    Notes,
    Section,
    Table,
    Tile,
    Tiles,
    Verdict,
    counted,
)
from lagwise.reports.page import Page
from lagwise.reports.text import show

_DELTA = "Delta H = H(1) - H(2)"
_ROLLING = {
    "mean_delta": ("Mean delta H", _DELTA),
    "mean_order": ("Mean hierarchical order", "Merges above an asset"),
    "clusters": ("Number of clusters", "Clusters"),
    "mean_correlation": ("Mean correlation", "Correlation"),
}
_LABELS = {
    "h1": "H(1)",
    "h2": "H(2)",
    "delta": "Delta H",
    "p_shuffle": "p-value, shuffled",
    "p_value": "p-value",
    "p_t_test": "p-value if independent",
}
_STYLES = dict.fromkeys(("H(1)", "H(2)", "Delta H", "Threshold", "Shuffled"), "z.3f")
_STYLES |= dict.fromkeys(("Slope", "Slope error", "Intercept"), "z.4f")
_STYLES |= {label: "p" for key, label in _LABELS.items() if key.startswith("p_")}
_TIPS = {
    "Delta H": "H(1) - H(2), of the generalised Hurst exponents. 0 means one scaling law.",
    "Order": "The merges above an asset in the dendrogram.",
    "Threshold": "The delta H that fractional Brownian motion seldom exceeds.",
    "p-value": "Of the trend, allowing for the likeness of neighbours in the tree.",
}


def multifractal_page(found: Multifractality) -> Page:
    assets, trend = found.assets, found.trends.iloc[0]
    tiles = [
        Tile("Median delta H", f"{assets['delta'].median():z.3f}", tip=_TIPS["Delta H"]),
        Tile(
            "Above the threshold", f"{assets['multifractal'].sum():,}", "assets", _TIPS["Threshold"]
        ),
        Tile("Correlation with order", show(trend["correlation"]), tip=_TIPS["Order"]),
        Tile("p-value", show(trend["p_value"], "p"), "against no trend", _TIPS["p-value"]),
    ]
    opening: list[Block] = [
        Verdict(found.verdict, "good" if trend["p_value"] <= LEVEL else "unsure"),
        Tiles(tiles),
        Notes(found.notes),
        _against_order(found),
        *_distribution(assets),
    ]
    note = "The p-values are not adjusted for the number of groups."
    tables = [
        Table(
            "trends",
            "Trend by group",
            note,
            _labelled(found.trends),
            _STYLES,
            _TIPS,
            "full",
            True,
            pinned=2,
        ),
        Table(
            "assets",
            "Every asset",
            "",
            _labelled(assets.rename_axis("asset")),
            _STYLES,
            _TIPS,
            "full",
            True,
        ),
    ]
    sections = [
        Section("", opening),
        Section("Over time", list(_rolling(found))),
        Section("The record", tables),
    ]
    span = f"{stamp(found.times[0])} to {stamp(found.times[-1])}"
    facts = [counted(len(assets), "asset"), counted(len(found.times), "bar"), span]
    return Page("Multifractality", found.name, facts, sections)


def _labelled(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index().rename(
        columns=lambda key: _LABELS.get(key, str(key).replace("_", " ").capitalize())
    )


def _against_order(found: Multifractality) -> Chart:
    assets, trend = found.assets, found.trends.iloc[0]
    named = {"text": draw.texts(assets.index), "hoverinfo": "text+x+y", "marker": {"size": 5}}
    traces = [
        draw.dots(assets["order"], assets["delta"], "Assets", draw.faded(draw.MUTED, 0.35), **named)
    ]
    means = found.by_order.reset_index().query("grouping == 'overall' and group == 'all'")
    mean, error = means["mean"], means["error"]
    whiskers = draw.whiskers(mean, mean - error, mean + error)
    # Of two dots under the pointer Plotly names the smaller, so a rim makes these look large.
    marker = {"size": 5, "line": {"width": 3, "color": draw.BLUE}}
    told = {"hovertemplate": "Mean of order %{x}: %{y}<extra></extra>"}
    traces.append(draw.dots(means["order"], mean, "Mean", error_y=whiskers, marker=marker, **told))
    if np.isfinite(trend["slope"]):
        ends = means["order"].agg(["min", "max"]).to_numpy()
        fitted = pd.Series(trend["intercept"] + trend["slope"] * ends, ends)
        traces.append(draw.line(fitted, "Trend", draw.RED, 2, hoverinfo="skip"))
    x = draw.axis("Hierarchical order, merges above an asset", showgrid=False, zeroline=False)
    note = "Whiskers reach one standard error from the mean of each order."
    known = assets.dropna(subset=["order", "delta"])
    meta = draw.findable(known.index, known["order"], known["delta"], points=True)
    layout = draw.layout(x, draw.axis(_DELTA), meta=meta)
    return Chart("by_order", "Delta H against order", note, traces, layout, "wide", 380)


def _distribution(assets: pd.DataFrame) -> Iterator[Chart]:
    if len(deltas := assets["delta"].dropna()):
        traces = [draw.histogram(deltas, int(np.clip(len(deltas) // 3, 5, 30)), "Assets", draw.SKY)]
        marks = [draw.rule("x", assets["threshold"].median(), "Threshold")]
        x = draw.axis(_DELTA, showgrid=False, zeroline=False)
        layout = draw.layout(x, draw.axis("Assets"), shapes=marks, showlegend=True)
        yield Chart("distribution", "Distribution of delta H", "", traces, layout, "third", 380)


def _rolling(found: Multifractality) -> Iterator[Chart]:
    for column, (title, unit) in _ROLLING.items() if len(found.rolling) else ():
        traces = [draw.line(found.rolling[column], title, width=1.8)]
        note = f"Over windows of {found.window:,} bars, dated by their last."
        yield Chart(column, title, note, traces, draw.over_time(unit), height=240)
