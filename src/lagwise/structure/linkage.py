"""Classical agglomerative clustering on the correlation distance."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from lagwise.core.answers import Clustering
from lagwise.core.arrays import Floats, Ints
from lagwise.core.labels import silhouette_widths
from lagwise.core.options import Count, Options, Positive
from lagwise.core.window import Window
from lagwise.structure.correlation import correlation
from lagwise.structure.trees import cut
from lagwise.structure.workings import PearsonWorkings, Workings


@dataclass(frozen=True)
class Linkage(Options):
    """Merge the nearest groups in turn, on the distance sqrt((1 - correlation) / 2).

    Attributes:
        method: how far apart two groups are: single, average, complete or ward.
        n_clusters: where to cut the tree. Default: the cut with the widest mean silhouette,
            from 2 clusters to the larger of 8 and the square root of the number of assets.
        decay: the time in which a bar's weight falls by a factor e, as a share of the window.
            Default: all bars weigh alike.
        remove_market: cluster what is left after the first principal component.
    """

    method: Literal["single", "average", "complete", "ward"] = "ward"
    n_clusters: Count | None = None
    decay: Positive | None = None
    remove_market: bool = False

    has_tree: ClassVar[bool] = True
    min_bars: ClassVar[int] = 3

    @property
    def min_assets(self) -> int:
        return max(2, self.n_clusters or 2)

    def correlation(self, window: Window) -> Floats:
        """The matrix that is clustered."""
        return correlation(window.returns, self.decay, self.remove_market)

    def cluster(self, window: Window) -> Clustering:
        from scipy.cluster.hierarchy import linkage
        from scipy.spatial.distance import squareform

        distance = np.sqrt((1 - self.correlation(window)) / 2)
        tree = linkage(squareform(distance, checks=False), self.method)
        labels = cut(tree, self.n_clusters) if self.n_clusters else _widest_cut(tree, distance)
        return Clustering(window.assets, labels, tree)

    def workings(self, window: Window, answer: Clustering) -> Workings:
        return _LinkageWorkings(self, window, answer)


class _LinkageWorkings(PearsonWorkings):
    @property
    def _own_choice(self) -> str:
        most = _most_clusters(len(self.window.assets))
        return f"The widest mean silhouette chose the number of clusters, from 2 to {most}."


def _most_clusters(n: int) -> int:
    return max(2, min(n - 1, max(8, round(math.sqrt(n)))))


def _widest_cut(tree: Floats, distance: Floats) -> Ints:
    """The cuts are nested, so one pass over the distances serves the silhouettes of them all."""
    most = _most_clusters(len(distance))
    finest = cut(tree, most)
    to_finest = distance @ np.eye(most)[finest]
    member = np.unique(finest, return_index=True)[1]
    cuts = [cut(tree, count) for count in range(2, most + 1)]
    widths = [
        silhouette_widths(to_finest @ np.eye(count)[labels[member]], labels).mean()
        for count, labels in enumerate(cuts, start=2)
    ]
    return cuts[int(np.argmax(widths))]
