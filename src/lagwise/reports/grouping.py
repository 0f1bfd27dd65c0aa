"""The page of `lagwise cluster`: groups of assets, seen several ways."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.results.grouping import Grouping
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
    cluster_names,
    counted,
)
from lagwise.reports.page import Page
from lagwise.reports.sections import shapes
from lagwise.reports.sections.scales import by_scale
from lagwise.reports.sections.sources import settings
from lagwise.reports.text import show

_SILHOUETTE = "From -1 to 1, how much nearer an asset is to its own cluster than to the next."
_APART = ((0.5, "well apart"), (0.25, "only loosely apart"), (-1, "barely apart"))


def grouping_page(found: Grouping, title: str, times: "pd.Index[Any]") -> Page:
    assets = found.assets.sort_values(["cluster", "silhouette"], ascending=[True, False])
    order = assets.index.intersection(found.correlation.index, sort=False)
    count, mean = len(found.clusters), float(assets["silhouette"].mean())
    verdict = f"{counted(len(order), 'asset')} in {counted(count, 'cluster')}"
    if count > 1 and np.isfinite(mean):
        apart = next(words for least, words in _APART if mean >= least)
        verdict += f", which are {apart} (mean silhouette {show(mean)})"
    tiles = [
        Tile("Clusters", f"{count:,}"),
        Tile("Largest", f"{max(found.clusters.get('size', [0])):,}", "assets"),
    ]
    if count > 1:
        tiles.append(Tile("Mean silhouette", show(mean), "over 0.5 is well apart", _SILHOUETTE))
    opening: list[Block] = [
        Verdict(f"{verdict}."),
        Tiles(tiles),
        Notes(found.notes),
        *_matrix(found, order),
        *shapes.component_map(found),
        _clusters(found.clusters),
    ]
    listed = (
        assets.assign(cluster=cluster_names(assets["cluster"])).rename_axis("asset").reset_index()
    )
    tips = {"Silhouette": _SILHOUETTE, "Order": "Its depth in the dendrogram."}
    every = Table(
        "assets", "Every asset", "", listed.rename(columns=str.capitalize), {}, tips, "half", True
    )
    why: list[Block] = [
        Verdict(found.choice),
        *_selection(found.selection, count),
        *_widths(assets.loc[order]),
    ]
    sections = [
        Section("", opening),
        Section("How many clusters", why),
        Section("Hierarchy", [*shapes.dendrogram(found), *shapes.planar_graph(found)]),
        Section("By scale", list(by_scale(found, order))),
        Section("The record", [every, settings({"clusterer": found.clusterer})]),
    ]
    facts = [found.clusterer["name"], counted(len(times), "bar")]
    if isinstance(times, pd.DatetimeIndex):
        facts.append(f"{show(times[0])} to {show(times[-1])}")
    return Page("Clusters", title, facts, sections)


def _matrix(found: Grouping, order: "pd.Index[str]") -> Iterator[Chart]:
    if len(order):
        note = f"{found.measure}. It is what was clustered, ordered by cluster."
        drawn = shapes.correlations(found.correlation, order)
        yield Chart("correlation", "Correlation", note, *drawn, height=470)


def _clusters(clusters: pd.DataFrame) -> Table:
    labels = {"size": "Assets", "correlation": "Mean correlation", "sector_share": "Its share"}
    labels |= {"sector": "Main sector", "members": "Members, most typical first"}
    shown = clusters.reset_index().rename(columns=lambda key: labels.get(key, key.capitalize()))
    styles, tips = {"Its share": "percent"}, {"Silhouette": _SILHOUETTE}
    colours = [draw.colour(cluster) for cluster in clusters.index]
    return Table("clusters", "Members", "", shown, styles, tips, sortable=True, colours=colours)


def _selection(selection: pd.DataFrame, chosen: int) -> Iterator[Chart]:
    views = {
        "elbow": ("within", "Elbow", "Look for where it stops falling fast.", "Sum of squares"),
        "silhouette": ("silhouette", "Silhouette", "Higher is better.", "Mean silhouette"),
    }
    for name, (column, title, note, unit) in views.items():
        if selection[column].notna().any():
            traces = [draw.dots(selection.index, selection[column], title, mode="lines+markers")]
            traces[0]["showlegend"] = False
            x = draw.axis("Clusters", showgrid=False, dtick=1 + len(selection) // 12)
            marks = [draw.rule("x", chosen, "Chosen")]
            layout = draw.layout(x, draw.axis(unit), shapes=marks, showlegend=True)
            yield Chart(name, title, note, traces, layout, "third")


def _widths(assets: pd.DataFrame) -> Iterator[Chart]:
    if assets["cluster"].nunique() > 1:
        colours = [draw.colour(cluster) for cluster in assets["cluster"]]
        hover = {"hovertext": draw.texts(assets.index), "hoverinfo": "text+y"}
        trace = draw.bars(np.arange(len(assets)), assets["silhouette"], "", colours, **hover)
        x = draw.axis("Assets, by cluster", showticklabels=False, showgrid=False, zeroline=False)
        meta = draw.findable(assets.index, trace["x"], None)
        layout = draw.layout(x, draw.axis("Silhouette"), bargap=0, meta=meta)
        note = "Below zero, an asset is nearer another cluster."
        yield Chart("widths", "Silhouette of each asset", note, [trace], layout, "third")
