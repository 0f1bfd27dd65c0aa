"""Run a clusterer on one window."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from lagwise.core import study
from lagwise.core.protocols import Clusterer
from lagwise.data.market import Market
from lagwise.data.reading.sectors import Sectors, read_sectors
from lagwise.plugins.registry import default_registry
from lagwise.research.clusters.cluster_result import Clusters
from lagwise.research.sample import sample_of
from lagwise.structure.wavelet_moments import INDEX, names_in
from lagwise.structure.wavelet_partial import WaveletPartial


def cluster(
    returns: pd.DataFrame | Market,
    clusterer: str | Mapping[str, Any] | Clusterer = "dbht",
    *,
    window: int | None = None,
    sectors: "Sectors | None" = None,
    **options: Any,
) -> Clusters:
    """The groups of assets in `returns`.

    Args:
        returns: a frame with no value missing, oldest bar first, taken as it is given. Or a
            market, of which the assets with returns on 80% of the bars are used.
        clusterer: a registered name or an instance.
        window: use only this many of the last bars.
        sectors: each asset's sector, to compare with: a file, a mapping or a Series.
        options: the clusterer's.
    """
    table = dict(clusterer) if isinstance(clusterer, Mapping) else {"name": clusterer}
    method = default_registry().build(Clusterer, table | options)
    if isinstance(method, WaveletPartial):
        sample = sample_of(returns, window, names_in(method.given) - {INDEX})
        method.scale.require(len(sample.times), method.min_coefficients)
    else:
        sample = sample_of(returns, window)
    known = None if sectors is None else read_sectors(sectors, sample.columns)
    name = returns.name if isinstance(returns, Market) else "market"
    return Clusters(method, sample, study.cluster(method, sample.window), known, name)
