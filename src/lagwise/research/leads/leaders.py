"""Who leads whom in a market, with p-values that allow for the number of assets."""

import datetime as dt
import os
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lagwise.core import study
from lagwise.core.abridged import Abridged
from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Ints
from lagwise.core.clock import stamp
from lagwise.core.errors import DataError, OptionError, some
from lagwise.core.options import option_types
from lagwise.core.protocols import Detector, Ranker
from lagwise.core.results.leadership import Leadership
from lagwise.core.threads import single_threaded
from lagwise.data.market import Market
from lagwise.data.options import DataOptions
from lagwise.data.period import MarketPeriod, market_of
from lagwise.data.ticks import Ticks
from lagwise.detectors import DTWKMedoids, Granger, Hermitian
from lagwise.plugins.registry import default_registry
from lagwise.reports.glance import Glance, Glanceable
from lagwise.research.leads.detect import Named
from lagwise.research.leads.evidence import WINDOW, Procedure, of_whole, of_windows
from lagwise.research.leads.ranking import verdict

if TYPE_CHECKING:
    from lagwise.reports.page import Page

Day = str | dt.date | None

LEAST_WINDOWS = 12  # in the default period, even if a year holds fewer
MOST_CLUSTERS = 5
ASSETS_PER_CLUSTER = 10  # DTW reads leads only inside clusters, so a small market gets few


class Leaders(Glanceable, Leadership):
    """What `leaders` gives back. The fields are those of `Leadership`."""

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """A page of charts, written to `path` if one is given. A notebook shows it inline."""
        from lagwise.reports.leadership import leadership_page

        return leadership_page(self).save(path)

    def _glance(self) -> Glance:
        counts = {
            "Assets": list(self.table.index),
            "Leaders": self.leaders,
            "Laggers": self.laggers,
        }
        figures = {"Period": f"{stamp(self.first)} to {stamp(self.last)}"}
        figures |= {label: f"{len(listed):,}" for label, listed in counts.items()}
        return Glance(
            f"Who leads in {self.title}, by {self.detector['name']}", self.verdict, figures
        )


def leaders(
    market: Market | Ticks | pd.DataFrame,
    detector: Named | Detector | None = None,
    *,
    ranker: Named | Ranker = "row-sum",
    start: Day = None,
    end: Day = None,
    window: int | None = None,
    alpha: float = 0.05,
    groups: int | None = None,
    workers: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Leaders:
    """Rank a market's assets from leader to lagger, and test each against chance.

    The period is cut into windows. Without leads, a window's evidence is as likely as its
    negative, so flipping whole windows' signs shows how far chance alone would go.

    Args:
        market: a market, ticks, or a pandas or Polars frame of returns. An index is subtracted
            from the assets, and is not ranked.
        detector: a registered name or an instance. Default: "granger", which sees partial leads.
            By name, "dtw-kmedoids" gets a cluster for every ten assets, up to five.
        ranker: what turns the detector's matrix into scores.
        start: the first day. With neither this nor `end`: the last year, and at least 252 bars.
        end: the last day.
        window: bars in a window. Default: 21, or more if the detector needs them. "granger"
            measures the whole period at once, and flips up to 128 windows of it.
        alpha: the chance of naming any leader or lagger in a market that has none.
        groups: cluster the assets into this many groups by the flow of leads. Default: the
            detector's own clusters, or three groups if it has none.
        workers: threads. Default: one per core.
        seed: of the flips and the groups.
        progress: called with the windows done and their total, in each pass over them.
        options: the detector's, such as `max_lag`. Ticks take `max_lag` and `pause`, as in "30s".
    """
    how, registry = Procedure(window, alpha, groups, workers, seed), default_registry()
    named = detector if isinstance(detector, Mapping) else {"name": detector} if detector else {}
    chosen = {**named, **options}
    if isinstance(market, Ticks):
        chosen |= {"detector": chosen.pop("name", None), "window": window, "groups": groups}
        chosen["ranker"] = None if ranker == "row-sum" else ranker
        return _of_ticks(market, chosen, start, end, how, progress)
    market = market_of(market)
    if len(market.assets) < 2:
        raise DataError(
            f"A lead takes two assets, but {market.name} has {len(market.assets)}. Give more."
        )
    method, ranking = _detector(market, chosen), registry.build(Ranker, ranker)
    period, length = _choose_bars(market, start, end, how.window, method)

    with single_threaded():
        if isinstance(method, Granger):
            found = of_whole(period, method, ranking, how)
        else:
            period = period.last(len(period) // length * length)
            found = of_windows(period, method, ranking, how, length, progress)
        own = None if how.groups else found.shown.labels
        hermitian = Hermitian(how.groups or Hermitian.n_groups, how.seed)
        labels = hermitian.groups(found.tested) if own is None else own

    table, shown = found.table, found.shown
    table.insert(table.columns.tolist().index("role") + 1, "cluster", labels)
    assets, times = table.index, period.times
    unused = _unused(market, period) if start is None and end is None else ()
    skipped = len(period) // found.window - found.windows
    return Leaders(
        table=table,
        matrix=pd.DataFrame(shown.matrix, assets, assets),
        measured=pd.DataFrame(shown.measured_pairs(), assets, assets),
        opposed=None if shown.opposed is None else pd.DataFrame(shown.opposed, assets, assets),
        pairs=found.pairs,
        flow=_flow(shown, labels),
        unit=shown.unit,
        clustered_by="flow" if own is None else "detector",
        detector=registry.describe(method),
        first=times[0],
        last=times[-1],
        window=found.window,
        windows=found.windows,
        alpha=how.alpha,
        verdict=verdict(table, found.windows, how.alpha),
        title=market.name,
        notes=(*_notes(market, shown.assets, skipped), *unused),
    )


def period_between(market: Market, start: Day, end: Day) -> MarketPeriod:
    """The bars of those days, both included."""
    chosen = DataOptions.of({"start": start, "end": end})
    bounds: list[Any] = [day and str(day) for day in (chosen.start, chosen.end)]
    return MarketPeriod.of(market, market.times.slice_indexer(*bounds))


def _of_ticks(
    ticks: Ticks,
    options: Mapping[str, Any],
    start: Day,
    end: Day,
    how: Procedure,
    progress: Callable[[int, int], None] | None,
) -> Leaders:
    from lagwise.research.leads.tick_leaders import tick_leaders

    given = {name: value for name, value in options.items() if value is not None}
    if refused := given.keys() - {"max_lag", "pause"}:
        raise OptionError(
            f"Ticks take max_lag and pause, but not {some(sorted(refused))}. To use a detector's "
            'options, make bars of them: resample="1s", or --set data.resample=1s.'
        )
    test: dict[str, Any] = {"alpha": how.alpha, "workers": how.workers, "seed": how.seed}
    found = tick_leaders(ticks, start=start, end=end, progress=progress, **test, **given)
    return Leaders(**vars(found))


def _detector(market: Market, chosen: dict[str, Any]) -> Detector:
    """DTW by name gets no more clusters than the market can fill."""
    if "name" not in chosen and (of_dtw := chosen.keys() & option_types(DTWKMedoids).keys()):
        raise OptionError(
            f'{min(of_dtw)} is an option of "dtw-kmedoids", and the default detector is "granger". '
            'Name it: --detector dtw-kmedoids, or lw.leaders(market, "dtw-kmedoids").'
        )
    name = chosen.pop("name", "granger")
    if name == "dtw-kmedoids":
        fitting = min(MOST_CLUSTERS, max(1, len(market.assets) // ASSETS_PER_CLUSTER))
        chosen.setdefault("n_clusters", fitting)
    detector: Detector = default_registry().build(Detector, name, **chosen)
    return detector


def _choose_bars(
    market: Market, start: Day, end: Day, window: int | None, detector: Detector
) -> tuple[MarketPeriod, int]:
    """The period, and the length of a window that the detector can read."""
    needed = study.min_bars(detector)
    length = window or (WINDOW if needed <= WINDOW else needed + WINDOW)
    if not isinstance(detector, Granger):
        study.Study(detector, length)  # refuses a window that is too short for the detector
    period = period_between(market, start, end)
    if start is None and end is None:
        period = period.last(max(round(market.periods_per_year), LEAST_WINDOWS * length))
    if len(period) < needed:
        raise DataError(
            f"{len(period)} bars of {market!r} have returns in the dates asked for, but "
            f"{study.name_of(detector)} needs at least {needed}. Widen the dates, or give more."
        )
    return period, min(length, len(period))


def _flow(found: LeadLag, labels: Ints) -> pd.DataFrame:
    """The mean over measured pairs; 0 inside a cluster, and NaN where none was measured."""
    clusters = pd.Index(np.unique(labels[labels >= 0]), name="from")
    members = (labels == clusters.to_numpy()[:, None]).astype(float)
    totals, counts = (members @ part @ members.T for part in (found.matrix, found.measured_pairs()))
    means = (totals - totals.T) / 2 / np.where(counts > 0, counts, np.nan)
    np.fill_diagonal(means, 0)
    return pd.DataFrame(means, clusters, clusters.rename("to"))


def _unused(market: Market, period: MarketPeriod) -> Iterator[str]:
    if len(market) >= 2 * len(period):
        yield (
            f"Only the last {len(period):,} of {len(market):,} bars were read. A weak lead takes "
            f"more to show: a start of {market.times[0].date()} reads them all."
        )


def _notes(market: Market, ranked: tuple[str, ...], skipped: int) -> Iterator[str]:
    if market.index is not None:
        yield f"Returns are in excess of {market.index}'s."
    present = set(ranked)
    if absent := [name for name in market.assets if name not in present]:
        text = f"Left out, for too few returns or moves in every window: {some(absent)}."
        yield Abridged(text, absent)
    if skipped > 0:
        yield f"Windows skipped for too few eligible assets: {skipped:,}."
