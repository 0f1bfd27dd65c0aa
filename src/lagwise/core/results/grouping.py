"""One clustering, with all that its charts need."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lagwise.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Grouping:
    """What a clusterer found in one window. A frame that does not apply is empty.

    Attributes:
        clusterer: its name and options, as in a scenario.
        assets: a row per asset: `cluster` (-1 for none) and `silhouette`; `order` and `sector`
            where there are such.
        clusters: a row per cluster: `size`, mean `correlation` and `silhouette`, and `members`.
        correlation: the matrix that was clustered.
        measure: what kind of correlation that is.
        choice: why there are that many clusters.
        selection: by number of clusters, the sum of squares (`within`) and mean `silhouette`.
        components: each asset's `pc1` and `pc2`.
        explained: those two components' shares of the spread.
        tree: a SciPy linkage matrix whose leaves are the rows of `assets`, if there is one.
        edges: the planar graph: `source`, `target` and `correlation`.
        by_scale: the partial correlations at each wavelet level that fits.
        observations: how many independent ones each of those levels is worth.
    """

    clusterer: Mapping[str, Any]
    assets: pd.DataFrame
    clusters: pd.DataFrame
    correlation: pd.DataFrame
    measure: str
    choice: str
    selection: pd.DataFrame
    components: pd.DataFrame
    explained: tuple[float, float]
    tree: Floats | None
    edges: pd.DataFrame
    by_scale: Mapping[int, pd.DataFrame]
    observations: Mapping[int, float]
    notes: tuple[str, ...]
