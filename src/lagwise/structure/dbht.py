"""The directed bubble hierarchical tree of Song, Di Matteo and Aste."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from lagwise.core.answers import Clustering
from lagwise.core.arrays import Floats, Ints
from lagwise.core.labels import by_first_member
from lagwise.core.options import Count, Options, Positive
from lagwise.core.window import Window
from lagwise.structure.bubbles import clusters, find_bubbles, homes
from lagwise.structure.correlation import correlation
from lagwise.structure.planar import MIN_VERTICES, pmfg, tmfg
from lagwise.structure.trees import cut, sorted_by_height
from lagwise.structure.workings import PearsonWorkings, Workings


@dataclass(frozen=True)
class DBHT(Options):
    """Read clusters and a dendrogram from a planar graph of the strongest correlations.

    Attributes:
        graph: "tmfg" grows the graph a vertex at a time. "pmfg" keeps every pair, from the most
            correlated down, that leaves it planar; it is slower.
        decay: the time in which a bar's weight falls by a factor e, as a share of the window.
            None weighs all bars alike.
        remove_market: cluster what is left after the first principal component.
        n_clusters: cut the dendrogram into this many. Default: the graph decides.
    """

    graph: Literal["tmfg", "pmfg"] = "tmfg"
    decay: Positive | None = 1 / 3
    remove_market: bool = False
    n_clusters: Count | None = None

    has_tree: ClassVar[bool] = True
    min_bars: ClassVar[int] = 3

    @property
    def min_assets(self) -> int:
        return max(MIN_VERTICES, self.n_clusters or 0)

    def correlation(self, window: Window) -> Floats:
        """The matrix that is clustered."""
        return correlation(window.returns, self.decay, self.remove_market)

    def edges(self, matrix: Floats) -> Ints:
        """The planar graph of a correlation matrix, as pairs of its rows; shape (3n - 6, 2)."""
        return (tmfg if self.graph == "tmfg" else pmfg)(1 + matrix)

    def cluster(self, window: Window) -> Clustering:
        matrix = self.correlation(window)
        labels, tree = bubble_hierarchy(matrix, self.edges(matrix))
        labels = cut(tree, self.n_clusters) if self.n_clusters else labels
        return Clustering(window.assets, labels, tree)

    def workings(self, window: Window, answer: Clustering) -> Workings:
        return _GraphWorkings(self, window, answer)


class _GraphWorkings(PearsonWorkings):
    @property
    def edges(self) -> Ints:
        edges: Ints = self.clusterer.edges(self.matrix[1])
        return edges

    @property
    def _own_choice(self) -> str:
        return "The planar graph decides the number of clusters: one for each of its dense cores."


def bubble_hierarchy(matrix: Floats, edges: Ints) -> tuple[Ints, Floats]:
    """The clusters and dendrogram of a correlation matrix, given a maximal planar graph of it.

    An edge has weight 1 + rho and length sqrt(2 (1 - rho)). Assets merge inside their bubble,
    then inside their cluster, then across clusters.
    """
    from lagwise.kernels.diameters import merge_by_diameter
    from lagwise.kernels.planar import path_lengths

    n = len(matrix)
    paths = path_lengths(edges, np.sqrt(2 * (1 - matrix[edges[:, 0], edges[:, 1]])), n)
    bubbles = find_bubbles(edges, 1 + matrix)
    labels = by_first_member(clusters(bubbles, paths))
    groupings = [labels * n + homes(bubbles), labels, np.zeros(n, np.int64)]
    merges = merge_by_diameter(paths, groupings)
    tree = np.column_stack([merges[:, :2], _heights(merges, labels), merges[:, 2]])
    return labels, sorted_by_height(tree)


def _heights(merges: Ints, labels: Ints) -> list[float]:
    """1/(m - 1), ..., 1/2, 1 inside a cluster of m assets; above, the clusters that are joined."""
    n, left = len(labels), np.bincount(labels).tolist()
    heights = [0.0] * n
    for (a, b), label in zip(merges[:, :2].tolist(), labels[merges[:, 3]].tolist(), strict=True):
        left[label] -= 1
        inside = left[label] > 0
        heights.append(1 / left[label] if inside else max(heights[a], 1) + max(heights[b], 1))
    return heights[n:]
