"""The page of `lagwise recovery`: how well detectors find planted lags."""

from collections.abc import Iterator

import pandas as pd

from lagwise.core.abridged import Abridged
from lagwise.core.errors import some
from lagwise.core.results.recovery import SCORES, Recovery
from lagwise.reports import draw
from lagwise.reports.blocks import Chart, Notes, Section, Table, Verdict, counted
from lagwise.reports.page import Page
from lagwise.reports.sections.sources import settings
from lagwise.reports.text import show

_LABELS = {
    "direction": ("Right leader", "Share of pairs"),
    "exact": ("Exact lag", "Share of pairs"),
    "mse": ("Error of the lags", "Bars squared"),
    "ari": ("Right clusters", "Adjusted Rand index"),
}


def recovery_page(found: Recovery) -> Page:
    """Curves run along the swept key with most values; the others get a section per value."""
    table = found.table.astype(dict.fromkeys(found.axes, str))
    along = max(found.axes, key=lambda key: table[key].nunique(), default=None)
    others = [key for key in found.axes if key != along and table[key].nunique() > 1]
    panels = [
        Section(heading, list(_curves(part, along, f" at {heading}" if heading else "")))
        for heading, part in _panels(table, others)
    ]
    opening = [Verdict(_summary(table)), Notes(found.notes), *([] if others else panels[0].blocks)]
    scores = [name for name in _LABELS if table[name].notna().any()]
    shown = table[["detector", *found.axes, "view", *scores]]
    shown = shown.rename(columns={"detector": "Detector", "view": "View"})
    shown = shown.rename(columns={name: _LABELS[name][0] for name in scores})
    tips = {_LABELS[name][0]: SCORES[name] for name in scores}
    styles, pinned = dict.fromkeys(tips, "z,.3f"), 2 + len(found.axes)
    means = Table("scores", "Mean scores", "", shown, styles, tips, sortable=True, pinned=pinned)
    sections = [
        Section("", opening),
        *(panels if others else []),
        Section("The record", [means, settings(found.settings)]),
    ]
    seeds = counted(found.settings["seeds"], "simulated market")
    facts = [f"{seeds} at each point", "means with 95% intervals"]
    return Page("Recovery", "How well detectors find planted lags", facts, sections)


def _panels(table: pd.DataFrame, keys: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    headings = [", ".join(f"{key} = {row[key]}" for key in keys) for _, row in table.iterrows()]
    for heading, part in table.groupby(pd.Series(headings, table.index), sort=False):
        yield str(heading), part


def _names(table: pd.DataFrame) -> "pd.Series[str]":
    return table["detector"].where(
        table["view"] == "whole", table["detector"] + ", " + table["view"]
    )


def _summary(table: pd.DataFrame) -> str:
    shares = table["direction"].groupby(_names(table)).mean().dropna().sort_values(ascending=False)
    if shares.empty:
        return "These markets have no planted leads, so no direction can be right or wrong."
    ranked = [f"{name} {show(share, 'percent')}" for name, share in shares.items()]
    found = f"Pairs whose leader was found, over all these markets: {some(ranked, 6)}."
    return Abridged(f"{found} Chance gives 50%.", ranked)


def _curves(table: pd.DataFrame, along: str | None, suffix: str) -> Iterator[Chart]:
    names, detectors = _names(table), list(table["detector"].unique())
    steps = table[along] if along else names
    places = pd.to_numeric(steps, errors="coerce")
    x = draw.axis(along or "", showgrid=False, zeroline=False)
    if named := bool(along is None or places.isna().any()):
        places = pd.Series(pd.factorize(steps)[0], table.index)
        x = draw.named_axis(along or "Detector", list(steps.unique()))
    for score, (title, unit) in _LABELS.items():
        traces = []
        for name, part in table.loc[places.sort_values().index].groupby(names, sort=False):
            if part[score].notna().any():
                number = detectors.index(part["detector"].iloc[0])
                colour, each = draw.colour(number), part["view"].iloc[0] == "per window"
                ends = part[score], part[f"{score}_low"], part[f"{score}_high"]
                symbol = draw.symbol(number) + "-open" * each
                trace = draw.dots(
                    places[part.index], part[score], name, colour, marker={"symbol": symbol}
                )
                trace["line"]["dash"] = "dot" if each else "solid"
                trace["mode"] = "markers" if named else "lines+markers"
                traces.append(trace | {"error_y": draw.whiskers(*ends, colour)})
        if traces:
            y = draw.axis(unit, percent=unit.startswith("Share"))
            layout = draw.layout(x, y, showlegend=along is not None, hovermode="x unified")
            if score == "direction":
                layout["shapes"] = [draw.rule("y", 0.5, "Chance", draw.MUTED)]
            yield Chart(score + suffix, title, SCORES[score], traces, layout, height=320)
