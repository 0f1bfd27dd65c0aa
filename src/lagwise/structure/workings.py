"""How a clusterer reached its answer, for tables and charts."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from lagwise.core.answers import Clustering
from lagwise.core.arrays import Floats, Ints
from lagwise.core.labels import by_first_member
from lagwise.core.window import Window
from lagwise.structure.correlation import correlation
from lagwise.structure.partition import Partition, judged
from lagwise.structure.trees import cut

CUTS = 10  # of a dendrogram, in `partitions`


@dataclass(frozen=True, eq=False)
class Workings:
    """Those of any clusterer of correlations. One that knows more has a `workings` method."""

    clusterer: Any
    window: Window
    answer: Clustering

    why_unclustered: ClassVar[str] = ""

    @classmethod
    def of(cls, clusterer: Any, window: Window, answer: Clustering) -> "Workings":
        found: Workings = getattr(clusterer, "workings", partial(cls, clusterer))(window, answer)
        return found

    @property
    def assets(self) -> Ints:
        """The window's columns that were there to be clustered."""
        return np.arange(len(self.window.assets))

    @cached_property
    def matrix(self) -> tuple[Ints, Floats]:
        """The window's columns that are in a cluster, and their correlations."""
        kept, own = np.flatnonzero(self.answer.labels >= 0), self._own_correlation
        matrix = own(self.window) if own else correlation(self.window.returns)
        return kept, matrix[np.ix_(kept, kept)]

    @property
    def measure(self) -> str:
        """What `matrix` holds."""
        return "The clusterer's own correlation" if self._own_correlation else "Pearson correlation"

    @property
    def choice(self) -> str:
        """Why there are that many clusters."""
        asked = getattr(self.clusterer, "n_clusters", None)
        return f"n_clusters asked for {asked}." if asked else self._own_choice

    @property
    def edges(self) -> Ints | None:
        """The graph that the clusters were read from, as pairs of rows of `matrix`."""
        return None

    @property
    def level(self) -> int | None:
        """The wavelet level that was clustered."""
        return None

    @property
    def wavelet_options(self) -> dict[str, Any]:
        """Those with which to look at the other levels."""
        return {}

    @property
    def notes(self) -> list[str]:
        """What weakens the answer."""
        return []

    def judged(self, labels: Ints) -> Partition:
        """Trees are grown on the root of the dissimilarity on which k-means is judged."""
        return judged(self.matrix[1], by_first_member(labels), self._distance)

    def partitions(self) -> list[Partition]:
        """The solutions with 1, 2, ... clusters, if the clusterer has any but its own."""
        tree = self.answer.tree
        if tree is None or len(self.matrix[0]) != len(tree) + 1:
            return []
        most = max(min(CUTS, len(tree)), len(np.unique(self.answer.labels)))
        return [self.judged(cut(tree, count)) for count in range(1, most + 1)]

    @property
    def _own_choice(self) -> str:
        return "The clusterer chose the number of clusters."

    @property
    def _own_correlation(self) -> Any:
        own = getattr(self.clusterer, "correlation", None)
        return own if callable(own) else None

    @cached_property
    def _distance(self) -> Floats | None:
        distance: Floats = np.sqrt((1 - self.matrix[1]) / 2)
        return distance


class PearsonWorkings(Workings):
    """Of a clusterer with the options `decay` and `remove_market`."""

    @property
    def measure(self) -> str:
        weighted = ", with recent bars weighing more" * bool(self.clusterer.decay)
        removed = ", less the first principal component" * self.clusterer.remove_market
        return f"Pearson correlation{weighted}{removed}"
