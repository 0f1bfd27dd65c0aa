"""Pictures of a clustering: its map, its tree and its graph."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.results.grouping import Grouping
from lagwise.reports import draw
from lagwise.reports.blocks import Chart, Spec

FEW = 30  # points, which an exported figure names; a page names any that have room
MOST_LEAVES_NAMED = 100  # before a zoom
LAYOUT_STEPS = 60


def correlations(matrix: pd.DataFrame, order: "pd.Index[str]") -> tuple[list[Spec], Spec]:
    """To two decimals, which make a page far smaller than all of them would."""
    ordered = matrix.reindex(index=order, columns=order).round(2)
    return draw.matrix(ordered, "Correlation", "Asset", "Asset", 1.0)


def component_map(found: Grouping) -> Iterator[Chart]:
    if found.components.empty:
        return
    x, y = (
        draw.axis(f"Component {n + 1}, {share:.0%} of the spread")
        for n, share in enumerate(found.explained)
    )
    places, clusters = found.components.to_numpy(), found.assets["cluster"][found.components.index]
    traces = _named(_points(places, clusters))
    note = "Assets that are close correlate alike with the others. Zoom in for more names."
    meta = draw.findable(clusters.index, places[:, 0], places[:, 1], points=True)
    layout = draw.layout(x, y, showlegend=True, meta=meta)
    yield Chart("components", "Principal-component map", note, traces, layout, height=470)


def _dots(places: Floats, name: str, colour: str = draw.GREY, **more: Any) -> Spec:
    return draw.dots(places[:, 0], places[:, 1], name, colour, **more)


def _points(places: Floats, clusters: "pd.Series[int]", size: int = 0) -> list[Spec]:
    """A trace for each cluster, so that the legend is a key to the colours."""
    traces, names = [], np.array(draw.texts(clusters.index, 24))
    for cluster in np.unique(clusters).tolist():
        inside = (clusters == cluster).to_numpy()
        symbol = draw.symbol(max(cluster, 0) // len(draw.COLOURS))
        marker = {"symbol": symbol, "size": size or (9 if len(clusters) < 150 else 6)}
        name = f"Cluster {cluster}" if cluster >= 0 else "In no cluster"
        trace = _dots(places[inside], name, draw.colour(cluster), marker=marker)
        trace |= {"hovertext": names[inside].tolist(), "hoverinfo": "text+name"}
        traces.append(trace | {"legendgroup": str(cluster)})
    return traces


def _named(traces: list[Spec]) -> list[Spec]:
    """`meta` asks the page to write each name once there is room for it."""
    few = sum(len(trace["x"]) for trace in traces) <= FEW
    style: Spec = {"mode": "markers+text", "textposition": "top center", "textfont": {"size": 9}}
    style |= {"cliponaxis": False, "meta": {"named": True}}
    return [trace | style | {"text": trace["hovertext"] if few else ""} for trace in traces]


def dendrogram(found: Grouping) -> Iterator[Chart]:
    from scipy.cluster.hierarchy import leaves_list

    tree, n = found.tree, len(found.assets)
    if tree is None or n < 2 or len(tree) != n - 1:
        return
    leaves = leaves_list(tree)
    place, height = np.argsort(leaves).astype(float).tolist(), [0.0] * n + tree[:, 2].tolist()
    cluster = found.assets["cluster"].tolist()
    strokes: dict[int, list[tuple[float, float]]] = {}
    for merge, (a, b) in enumerate(tree[:, :2].astype(int).tolist(), n):
        place.append((place[a] + place[b]) / 2)
        cluster.append(cluster[a] if cluster[a] == cluster[b] else -1)
        for child in (a, b):
            corner = [(height[child], place[child]), (height[merge], place[child])]
            stroke = [*corner, (height[merge], place[merge]), (np.nan, np.nan)]
            strokes.setdefault(cluster[child], []).extend(stroke)
    quiet: Spec = {"mode": "lines", "hoverinfo": "skip", "showlegend": False}
    traces = [
        _dots(np.array(points), "", draw.colour(label), legendgroup=str(label), **quiet)
        for label, points in strokes.items()
    ]
    names = list(found.assets.index[leaves])
    tips = np.column_stack([np.zeros(n), np.arange(n)]).astype(float)
    traces += _points(tips, found.assets["cluster"].iloc[leaves], 6)
    y = draw.named_axis("Asset", names, range=[n, -1], tickfont={"size": 9})
    y["showticklabels"] = n <= MOST_LEAVES_NAMED
    x, meta = draw.axis("Height of the merge", zeroline=False), draw.findable(names, None, range(n))
    layout = draw.layout(x, y, showlegend=True, meta=meta)
    size = max(420, 60 + 11 * n) if n <= MOST_LEAVES_NAMED else 620
    note = "Coloured by cluster." + " Zoom in for the names." * (n > MOST_LEAVES_NAMED)
    yield Chart("dendrogram", "Dendrogram", note, traces, layout, height=size)


def planar_graph(found: Grouping) -> Iterator[Chart]:
    if found.edges.empty:
        return
    names = found.components.index
    ends = np.column_stack(
        [names.get_indexer(pd.Index(found.edges[end])) for end in ("source", "target")]
    )
    places = _spread_out(ends, len(names))
    lines = np.concatenate([places[ends], np.full((len(ends), 1, 2), np.nan)], axis=1)
    edges = _dots(lines.reshape(-1, 2), "Edges", mode="lines", hoverinfo="skip")
    edges |= {"line": {"color": draw.faded(draw.GREY, 0.6), "width": 0.6}, "showlegend": False}
    points = _named(_points(places, found.assets["cluster"][names]))
    hidden = {"visible": False}
    meta = draw.findable(names, places[:, 0], places[:, 1], points=True)
    layout = draw.layout(hidden, hidden, showlegend=True, meta=meta)
    note = (
        f"The {len(ends):,} links that the clusters are built on. Distance shows steps along "
        "them, so lines may cross."
    )
    size = 420 if len(names) <= FEW else 620
    yield Chart("graph", "Planar graph", note, [edges, *points], layout, height=size)


def _spread_out(ends: Ints, n: int) -> Floats:
    """Points whose distances best match the steps between them, by stress majorisation."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import shortest_path
    from scipy.spatial.distance import cdist

    links = coo_array((np.ones(len(ends)), ends.T.astype(np.int32)), (n, n))
    steps = shortest_path(links.tocsr(), directed=False, unweighted=True)
    np.fill_diagonal(steps, np.inf)
    pull, push = steps**-2.0, 1 / steps
    np.fill_diagonal(steps, 0.0)
    far = steps[0].argmax()
    places = steps[:, [far, (steps[far] * steps[steps[far].argmax()]).argmax()]]
    places = places + np.random.default_rng(0).normal(0, 0.1, places.shape)
    for _ in range(LAYOUT_STEPS):
        apart = push / cdist(places, places).clip(1e-9)
        wanted = (pull - apart) @ places + apart.sum(axis=1, keepdims=True) * places
        places = wanted / pull.sum(axis=1, keepdims=True)
    return np.asarray(places)
