"""The result of `lw.cluster`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lagwise.core.abridged import Abridged
from lagwise.core.answers import Clustering
from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import OptionError, some
from lagwise.core.protocols import Clusterer
from lagwise.core.results.grouping import Grouping
from lagwise.core.study import name_of
from lagwise.core.threads import single_threaded
from lagwise.data.reading.sectors import UNKNOWN
from lagwise.plugins.registry import default_registry
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.clusters.wavelets import Multiscale, Wavelets
from lagwise.research.sample import Sample
from lagwise.structure.bootstrap import OrderBootstrap
from lagwise.structure.component_map import component_map
from lagwise.structure.correlation import mean_correlation
from lagwise.structure.workings import Workings

if TYPE_CHECKING:
    from lagwise.reports.page import Page


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Glanceable):
    """Groups of assets, labelled and ordered as the data was. Frames are made on first use.

    Attributes:
        answer: the clusterer's own answer, whose assets are in canonical order.
        sectors: each asset's sector, if they were given.
        name: what reports call the data.
    """

    clusterer: Clusterer
    sample: Sample
    answer: Clustering
    sectors: "pd.Series[str] | None" = None
    name: str = "market"

    @cached_property
    def labels(self) -> "pd.Series[int]":
        """Each asset's cluster, from 0, or -1 for none. A conditioning series is not listed."""
        return self._by_asset(self.answer.labels, "cluster")

    @cached_property
    def order(self) -> "pd.Series[int] | None":
        """Each asset's depth in the dendrogram, where there is one."""
        order = self.answer.order
        return None if order is None else self._by_asset(order, "order")

    @cached_property
    def tree(self) -> Floats | None:
        """The dendrogram as a SciPy linkage matrix, whose leaves are the rows of `labels`."""
        if self.answer.tree is None:
            return None
        tree, n = self.answer.tree.copy(), len(self.sample.order)
        nodes = np.concatenate([self.sample.order, np.arange(n, 2 * n - 1)])
        tree[:, :2] = nodes[tree[:, :2].astype(int)]
        return tree

    @cached_property
    def correlation(self) -> pd.DataFrame:
        """The matrix that was clustered, or Pearson's if the clusterer does not say."""
        kept, matrix = self._matrix
        back = np.argsort(self.sample.order[kept])
        names = self._names(kept[back])
        return pd.DataFrame(matrix[np.ix_(back, back)], names, names, copy=False)

    @cached_property
    def silhouette(self) -> "pd.Series[float]":
        """From -1 to 1, how much nearer each asset is to its own cluster than to the next."""
        kept = self._matrix[0]
        widths = np.full(len(self.answer.labels), np.nan)
        if len(kept):
            widths[kept] = self._workings.judged(self.answer.labels[kept]).widths
        return self._by_asset(widths, "silhouette")

    @cached_property
    def selection(self) -> pd.DataFrame:
        """By number of clusters: the sum of squares (the elbow curve) and the mean silhouette."""
        with single_threaded():
            found = self._workings.partitions()
        rows = [(p.within, p.widths.mean() if p.labels.any() else np.nan) for p in found]
        counts = pd.RangeIndex(1, len(rows) + 1, name="n_clusters")
        return pd.DataFrame(rows, counts, ["within", "silhouette"])

    @cached_property
    def components(self) -> pd.DataFrame:
        """The principal-component map: `pc1` and `pc2` by asset."""
        kept = self._matrix[0]
        points = pd.DataFrame(self._map[0], self._names(kept), ["pc1", "pc2"])
        return points.iloc[np.argsort(self.sample.order[kept])]

    @property
    def explained(self) -> tuple[float, float]:
        """The shares of the assets' spread that `pc1` and `pc2` show."""
        return float(self._map[1][0]), float(self._map[1][1])

    @cached_property
    def edges(self) -> pd.DataFrame | None:
        """The planar graph of a DBHT clustering."""
        kept, matrix = self._matrix
        if (edges := self._workings.edges) is None:
            return None
        first, second = edges.T
        ends = {"source": self._names(kept[first]), "target": self._names(kept[second])}
        return pd.DataFrame(ends | {"correlation": matrix[first, second]})

    @cached_property
    def scales(self) -> Multiscale:
        """Wavelet statistics at every level that fits, with the clusterer's wavelet options."""
        return Wavelets(**self._workings.wavelet_options).analyse(self.sample)

    @property
    def pairs(self) -> pd.DataFrame:
        """The partial correlations behind a wavelet clustering, with intervals and p-values."""
        if (level := self._workings.level) is None:
            raise OptionError(
                f'Only "wavelet-partial" tests pairs, and this is {name_of(self.clusterer)}. '
                "Change the clusterer."
            )
        return self.scales[level].partial.pairs()

    @property
    def table(self) -> pd.DataFrame:
        """A row per asset: its cluster and silhouette, and its order and sector if it has them."""
        sectors = None if self.sectors is None else self.sectors.to_numpy()[self.sample.order]
        named = None if sectors is None else self._by_asset(sectors, "sector")
        columns = (self.labels, self.silhouette, self.order, named)
        return pd.concat([c for c in columns if c is not None], axis=1).rename_axis("asset")

    @property
    def summary(self) -> pd.DataFrame:
        """A row per cluster. `correlation` is the mean over its pairs; `members` go best first."""
        rows = {}
        for label, part in self.table.query("cluster >= 0").groupby("cluster"):
            n, block = len(part), self.correlation.loc[part.index, part.index].to_numpy()
            row: dict[str, Any] = {"size": n}
            row["correlation"] = mean_correlation(block) if n > 1 else np.nan
            row["silhouette"] = part["silhouette"].mean()
            if self.sectors is not None:
                shares = part["sector"].value_counts(normalize=True).sort_index()
                row |= {"sector": shares.idxmax(), "sector_share": shares.max()}
            best = part["silhouette"].sort_values(ascending=False, kind="stable")
            rows[label] = row | {"members": best.index.tolist()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("cluster")

    @property
    def sector_agreement(self) -> float:
        """The adjusted Rand index of clusters against sectors: 1 if equal, near 0 by chance."""
        if self.sectors is None:
            raise OptionError("No sectors were given. Pass sectors= to lw.cluster.")
        from sklearn.metrics import adjusted_rand_score

        table = self.table
        both = table[(table["cluster"] >= 0) & (table["sector"] != UNKNOWN)]
        return float(adjusted_rand_score(both["sector"], both["cluster"])) if len(both) else np.nan

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What was left out or filled in, and what weakens the answer."""
        notes = list(self.sample.notes)
        if len(loose := self.labels.index[self.labels < 0]):
            why = self._workings.why_unclustered
            notes.append(Abridged(f"In no cluster{why}: {some(loose)}.", loose))
        return (*notes, *self._workings.notes)

    def validate(
        self, progress: Callable[[int, int], None] | None = None, **options: Any
    ) -> pd.DataFrame:
        """Bootstrap each asset's hierarchical order. `options` are those of `OrderBootstrap`."""
        bootstrap: OrderBootstrap = default_registry().make(OrderBootstrap, options)
        table = bootstrap.validate(self.clusterer, self.sample.window, progress)
        return table.iloc[self._shown].set_axis(self.labels.index).rename_axis("asset")

    def record(self) -> Grouping:
        """Everything that a page of charts needs."""
        scales = {} if self._workings.level is None else self.scales
        return Grouping(
            clusterer=default_registry().describe(self.clusterer),
            assets=self.table,
            clusters=self.summary,
            correlation=self.correlation,
            measure=self._workings.measure,
            choice=self._workings.choice,
            selection=self.selection,
            components=self.components,
            explained=self.explained,
            tree=self.tree,
            edges=pd.DataFrame() if self.edges is None else self.edges,
            by_scale={level: found.partial.value for level, found in scales.items()},
            observations={level: found.effective_size for level, found in scales.items()},
            notes=self.notes,
        )

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """A page of charts, written to `path` if one is given. A notebook shows it inline."""
        from lagwise.reports.grouping import grouping_page

        return grouping_page(self.record(), self.name, self.sample.times).save(path)

    def _glance(self) -> Glance:
        sizes = self.labels[self.labels >= 0].value_counts().sort_index()
        return Glance(
            f"Clusters: {len(self.labels):,} assets in {len(sizes):,} clusters",
            f"{self._workings.measure}. {self._workings.choice}",
            {"Sizes": some(sizes, 10), "Mean silhouette": f"{self.silhouette.mean():.2f}"},
        )

    @cached_property
    def _workings(self) -> Workings:
        return Workings.of(self.clusterer, self.sample.window, self.answer)

    @cached_property
    def _shown(self) -> Ints:
        """The window's columns in the data's order, less any conditioning series."""
        assets = self._workings.assets
        return assets[np.argsort(self.sample.order[assets])]

    @cached_property
    def _matrix(self) -> tuple[Ints, Floats]:
        with single_threaded():
            return self._workings.matrix

    @cached_property
    def _map(self) -> tuple[Floats, Floats]:
        return component_map(self._matrix[1])

    def _names(self, columns: Ints) -> "pd.Index[Any]":
        return self.sample.columns[self.sample.order[columns]]

    def _by_asset(self, values: NDArray[Any], name: str) -> "pd.Series[Any]":
        return pd.Series(values[self._shown], self._names(self._shown), name=name)
