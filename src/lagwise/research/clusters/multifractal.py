"""Multifractality against hierarchical order, after Morales, Di Matteo and Aste."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core import study
from lagwise.core.arrays import Floats
from lagwise.core.errors import OptionError
from lagwise.core.hierarchy import hierarchy
from lagwise.core.options import Options, Whole
from lagwise.core.protocols import Clusterer
from lagwise.core.results.multifractal import Multifractality
from lagwise.core.signatures import takes
from lagwise.core.threads import single_threaded
from lagwise.core.window import Window
from lagwise.data.market import Market
from lagwise.data.period import market_of, well_observed
from lagwise.data.reading.sectors import Sectors, read_sectors
from lagwise.plugins.registry import default_registry
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.clusters.hurst import Powers, hurst
from lagwise.research.sample import sample_of
from lagwise.structure.bootstrap import OrderBootstrap
from lagwise.structure.correlation import correlation, mean_correlation
from lagwise.structure.order_trend import mean_by_order, trend

if TYPE_CHECKING:
    from lagwise.reports.page import Page


Progress = Callable[[int, int], None]

WINDOW = 752
SHORTEST_WINDOW = 63
ROLLING = ("assets", "clusters", "mean_correlation", "mean_order", "mean_delta")


@dataclass(frozen=True)
class MultifractalOptions(Options):
    """The keywords of `multifractal`.

    Attributes:
        clusterer: any that gives a dendrogram.
        drop_weak: in sectors and clusters, leave out the assets whose delta H is under the
            threshold, as the paper does.
        q: further powers whose exponents to report.
        shuffles: draws of the shuffle null; 0 for none.
        bootstrap: resamples with which to validate each order; 0 for none.
        window: bars in a rolling window. Default: 752, or half the data if that is less.
        n_windows: how many rolling windows to spread evenly over the data; 0 for none.
        seed: of the shuffles and resamples.
    """

    clusterer: Clusterer
    drop_weak: bool = False
    q: Powers = ()
    shuffles: Whole = 0
    bootstrap: Whole = 0
    window: Annotated[int, Field(ge=SHORTEST_WINDOW)] | None = None
    n_windows: Whole = 50
    seed: Whole = 0


class MultifractalStudy(Glanceable, Multifractality):
    """What `multifractal` gives back. The fields are those of `Multifractality`."""

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """A page of charts, written to `path` if one is given. A notebook shows it inline."""
        from lagwise.reports.multifractal import multifractal_page

        return multifractal_page(self).save(path)

    def _glance(self) -> Glance:
        figures = {"Assets": f"{len(self.assets):,}", "Bars": f"{len(self.times):,}"}
        return Glance(f"Multifractality of {self.name}", self.verdict, figures)


@takes(MultifractalOptions)
def multifractal(
    returns: pd.DataFrame | Market,
    /,
    clusterer: str | Mapping[str, Any] | Clusterer = "dbht",
    *,
    sectors: "Sectors | None" = None,
    progress: Progress | None = None,
    **options: Any,
) -> MultifractalStudy:
    """Does delta H rise with an asset's depth in the hierarchy of correlations?

    Args:
        returns: a market, or simple returns by date and asset. The assets with returns on 80%
            of the bars are used.
        clusterer: a registered name, a table of its options with a `name`, or an instance.
        sectors: a file, mapping or Series that gives each asset's sector.
        progress: called with the clusterings done, and their total.
    """
    chosen = default_registry().make(MultifractalOptions, {"clusterer": clusterer} | options)
    market = market_of(returns)
    sample = sample_of(market)
    frame = market.returns.loc[sample.times, sample.columns]  # with its gaps, for the exponents
    length, ends = _windows(len(frame), chosen)
    groups = {} if sectors is None else {"sector": read_sectors(sectors, frame.columns)}
    report, total = progress or (lambda done, total: None), chosen.bootstrap + len(ends)

    window, found = sample.window, hierarchy(chosen.clusterer, sample.window)
    assets = hurst(frame, chosen.q, threshold=True, shuffles=chosen.shuffles, seed=chosen.seed)
    places = pd.DataFrame({"order": found.order, "cluster": found.labels}, list(window.assets))
    assets = assets.join(places).assign(**groups).rename_axis("asset")
    if chosen.bootstrap:
        bootstrap = OrderBootstrap(chosen.bootstrap, seed=chosen.seed)
        validation = bootstrap.validate(chosen.clusterer, window, lambda n, _: report(n, total))
        assets = assets.join(validation.drop(columns="order"))

    rows = []
    for done, end in enumerate(ends, start=chosen.bootstrap + 1):
        rows.append(_summary(frame.iloc[end - length : end], chosen.clusterer))
        report(done, total)
    times = pd.DatetimeIndex(frame.index)
    return MultifractalStudy(
        assets,
        *_against_order(assets.loc[list(window.assets)], found.tree, chosen.drop_weak),
        rolling=pd.DataFrame(rows, times[[end - 1 for end in ends]], ROLLING),
        times=times,
        window=length,
        notes=sample.notes,
        name=market.name,
    )


def _windows(bars: int, chosen: MultifractalOptions) -> tuple[int, list[int]]:
    """The rolling windows' length, and the row after each one's last."""
    if chosen.window and chosen.window > bars:
        raise OptionError(f"window is {chosen.window}, and the data has {bars} bars. Shorten it.")
    length = chosen.window or min(WINDOW, bars // 2)
    count = min(chosen.n_windows, bars - length + 1) if length >= SHORTEST_WINDOW else 0
    return length, np.linspace(bars, length, count).round().astype(int)[::-1].tolist()


def _summary(frame: pd.DataFrame, clusterer: Clusterer) -> tuple[float, ...]:
    """One row of the rolling series. The correlation keeps the market, whatever is clustered."""
    from lagwise.kernels.moments import delta_h

    frame = frame.loc[:, well_observed(frame)]
    if frame.shape[1] < study.min_assets(clusterer):
        return frame.shape[1], np.nan, np.nan, np.nan, np.nan
    window, _ = Window.from_frame(frame.fillna(0.0))
    labels, _, order = hierarchy(clusterer, window)
    with single_threaded():
        matrix = correlation(window.returns, getattr(clusterer, "decay", None))
    delta = pd.Series(delta_h(frame.to_numpy())).mean()
    return len(order), len(set(labels)), mean_correlation(matrix), order.mean(), delta


def _against_order(
    leaves: pd.DataFrame, tree: Floats, drop_weak: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The means by order and the trends of every group, given a row per leaf of `tree`."""
    means, trends, names = {}, {}, ["grouping", "group"]
    for name, group in _groups(leaves.reset_index().dropna(subset="delta"), drop_weak):
        order, delta = group["order"].to_numpy(), group["delta"].to_numpy()
        means[name] = mean_by_order(order, delta)
        trends[name] = trend(tree, group.index.to_numpy(), order, delta)
    index = pd.MultiIndex.from_tuples(list(trends), names=names)
    return pd.concat(means, names=names).sort_index(), pd.DataFrame(list(trends.values()), index)


def _groups(
    assets: pd.DataFrame, drop_weak: bool
) -> Iterator[tuple[tuple[str, str], pd.DataFrame]]:
    yield ("overall", "all"), assets
    for flag in assets.columns.intersection(["multifractal", "validated"]):
        yield ("overall", flag), assets[assets[flag]]
    kept = assets[assets["multifractal"]] if drop_weak else assets
    for grouping in ("sector", "cluster"):
        if grouping in kept:
            yield from (((grouping, str(name)), group) for name, group in kept.groupby(grouping))
