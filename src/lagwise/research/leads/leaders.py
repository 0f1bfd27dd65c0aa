"""Who leads whom in a market, with p-values that allow for the number of assets."""

import datetime as dt
import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core import study
from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import DataError, some
from lagwise.core.options import Count, Whole, checked
from lagwise.core.protocols import Detector, Ranker
from lagwise.core.results.leadership import Leadership
from lagwise.core.threads import cores, single_threaded
from lagwise.data.market import Market
from lagwise.data.options import DataOptions
from lagwise.data.period import MarketPeriod
from lagwise.detectors import DTWKMedoids, Hermitian, LeastSquares, SpringRank
from lagwise.metrics.sign_flips import family_wise, least_p_value
from lagwise.plugins.registry import default_registry
from lagwise.research.leads.detect import Named, scores_of
from lagwise.research.leads.readings import Readings

if TYPE_CHECKING:
    from lagwise.reports.page import Page


WINDOW = 21
LEAST_WINDOWS = 12  # in the default stretch, even if a year holds fewer
LONG_WINDOW = 252  # lags and clusters are far surer from one long window than from many short
MOST_CLUSTERS = 5
ASSETS_PER_CLUSTER = 10  # leads are read only inside clusters, so a small market gets few


@dataclass(frozen=True)
class _Arguments:
    window: study.Length | None
    alpha: Annotated[float, Field(ge=0.001, lt=1)]
    groups: Count | None
    workers: Count | None
    seed: Whole

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            self.__dict__[name] = checked(_Arguments, name, value, name)


class Leaders(Leadership):
    """What `leaders` gives back. The fields are those of `Leadership`."""

    def tearsheet(self, path: str | os.PathLike[str] | None = None) -> "Page":
        """A page of charts, written to `path` if one is given. A notebook shows it inline."""
        from lagwise.reports.leadership import leadership_page

        return leadership_page(self).save(path)


def leaders(
    market: Market,
    detector: Named | Detector | None = None,
    *,
    ranker: Named | Ranker = "row-sum",
    start: str | dt.date | None = None,
    end: str | dt.date | None = None,
    window: int | None = None,
    alpha: float = 0.05,
    groups: int | None = None,
    workers: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Leaders:
    """Rank a market's assets from leader to lagger, and test each against chance.

    The detector runs on consecutive windows. Without leads, a window's scores are as likely as
    their negatives, so flipping whole windows' signs shows how far chance alone would go.

    Args:
        market: its index, if it has one, is subtracted from the assets and is not ranked.
        detector: a registered name or an instance. Default: "dtw-kmedoids", with a cluster for
            every ten assets, up to five.
        ranker: what turns each window's matrix into scores.
        start: the first day. With neither this nor `end`: the last year, or twelve windows.
        end: the last day.
        window: bars in a window. Default: 21, or more if the detector needs them.
        alpha: the chance of naming any leader or lagger in a market that has none.
        groups: cluster the assets into this many groups by the flow of leads. Default: the
            detector's own clusters, or three groups if it has none.
        workers: threads. Default: one per core.
        seed: of the flips and the groups.
        progress: called with the windows done and their total, in each pass over them.
        options: the detector's.
    """
    if not isinstance(market, Market):
        raise DataError(
            f"market is a {type(market).__name__}; it must be a Market. Make one with "
            "lw.Market.from_prices(frame), from_returns(frame) or lw.read_market(path)."
        )
    if len(market.assets) < 2:
        raise DataError(
            f"A lead takes two assets, but {market.name} has {len(market.assets)}. Give more."
        )
    given, registry = _Arguments(window, alpha, groups, workers, seed), default_registry()
    method = registry.build(Detector, detector or default_detector(market), **options)
    ranking = registry.build(Ranker, ranker)
    stretch, length = _choose_bars(market, {"start": start, "end": end}, given.window, method)
    threads = given.workers or cores()

    with single_threaded():
        tested = Readings.of(stretch.cut(length), method, _Odd(ranking), threads, progress)
        if tested is None:
            raise DataError(
                f"No window of {length} bars has the {max(2, study.min_assets(method))} eligible "
                f"assets that {study.name_of(method)} needs with these options. An asset, and the "
                "index, must have a return on 80% of the bars and move on half. Give more data."
            )
        described = tested
        if tested.unit == "bars" or tested.labels is not None:
            long = max(length, len(stretch) // math.ceil(len(stretch) / LONG_WINDOW))
            described = Readings.of(stretch.cut(long), method, _Lag(), threads, progress) or tested
        table = _ranked(tested.scores, given.alpha, given.seed)
        leads = tested.matrix.loc[table.index, table.index]
        own = None if given.groups else described.labels
        hermitian = Hermitian(given.groups or Hermitian.n_groups, given.seed)
        answer = LeadLag(tuple(table.index), leads.to_numpy(), tested.unit)
        table["cluster"] = hermitian.groups(answer) if own is None else own

    if tested.unit == "bars":
        table["lag"] = np.nan if described is tested else described.medians()
    table["windows"] = tested.scores.count()
    windows = len(tested.scores)
    unused = _unused(market, stretch) if start is None and end is None else ()
    return Leaders(
        table=table,
        matrix=described.matrix.loc[table.index, table.index],
        measured=described.measured.loc[table.index, table.index],
        flow=_flow(answer.matrix, table["cluster"].to_numpy()),
        unit=tested.unit,
        clustered_by="flow" if own is None else "detector",
        detector=registry.describe(method),
        first=stretch.times[0],
        last=stretch.times[-1],
        window=length,
        windows=windows,
        alpha=given.alpha,
        verdict=_verdict(table, windows, given.alpha),
        title=market.name,
        notes=(*market.notes, *_notes(market, table, len(stretch) // length - windows), *unused),
    )


@dataclass(frozen=True)
class _Odd:
    """The part of a ranker's scores that changes sign with the leads, which is what flips test."""

    ranker: Ranker

    def rank(self, found: LeadLag) -> Floats:
        forward = scores_of(found, self.ranker)
        if isinstance(self.ranker, study.RowSum | LeastSquares | SpringRank):
            return forward
        return (forward - scores_of(replace(found, matrix=-found.matrix), self.ranker)) / 2


class _Lag:
    """Bars by which each asset trails the mean of those it is linked to."""

    def rank(self, found: LeadLag) -> Floats:
        return 0.0 - LeastSquares().rank(found)


def default_detector(market: Market) -> Detector:
    """DTW, with no more clusters than the market can fill."""
    return DTWKMedoids(min(MOST_CLUSTERS, max(1, len(market.assets) // ASSETS_PER_CLUSTER)))


def _choose_bars(
    market: Market, dates: Mapping[str, Any], window: int | None, detector: Detector
) -> tuple[MarketPeriod, int]:
    """A whole number of windows, and the length of one."""
    chosen, needed = DataOptions.of(dates), study.min_bars(detector)
    length = window or (WINDOW if needed <= WINDOW else needed + WINDOW)
    study.Study(detector, length)  # refuses a window that is too short for the detector
    bounds: list[Any] = [day and str(day) for day in (chosen.start, chosen.end)]
    stretch = MarketPeriod.of(market, market.times.slice_indexer(*bounds))
    if chosen.start is None and chosen.end is None:
        stretch = stretch.last(max(round(market.periods_per_year), LEAST_WINDOWS * length))
    if len(stretch) < needed:
        raise DataError(
            f"{len(stretch)} bars of {market!r} have returns in the dates asked for, but "
            f"{study.name_of(detector)} needs at least {needed}. Widen the dates, or give more."
        )
    length = min(length, len(stretch))
    return stretch.last(len(stretch) // length * length), length


def _ranked(scores: pd.DataFrame, alpha: float, seed: int) -> pd.DataFrame:
    values = scores.fillna(0.0).to_numpy()
    z, p = family_wise(values, seed)
    if least_p_value(len(values)) > alpha:
        p = np.full_like(p, np.nan)
    role = np.where(p <= alpha, np.where(z > 0, "leads", "lags"), "")
    columns = {"score": values.mean(axis=0), "z": z, "p_value": p, "role": role}
    table = pd.DataFrame(columns, scores.columns)
    table = table.iloc[np.lexsort(-np.vstack([values, z, table["score"]]))]  # ties go by value too
    table.insert(0, "rank", table["score"].rank(method="min", ascending=False).astype(int))
    return table


def _flow(leads: Floats, labels: Ints) -> pd.DataFrame:
    clusters = pd.Index(np.unique(labels[labels >= 0]), name="from")
    shares = (labels == clusters.to_numpy()[:, None]).astype(float)
    shares /= shares.sum(axis=1, keepdims=True)
    means = shares @ leads @ shares.T
    return pd.DataFrame((means - means.T) / 2, clusters, clusters.rename("to"))


def _verdict(table: pd.DataFrame, windows: int, alpha: float) -> str:
    level = f"at the {100 * alpha:g}% level, allowing for all {len(table):,} assets"
    if least_p_value(windows) > alpha:
        needed = next(n for n in count(windows) if least_p_value(n) <= alpha)
        return (
            f"Not tested: a test at the {100 * alpha:g}% level takes {needed} windows, and these "
            f"bars make {windows}. The ranking may be chance. Widen the dates, or cut the window."
        )
    ahead, behind = (table.index[table["role"] == role] for role in ("leads", "lags"))
    if ahead.empty and behind.empty:
        return (
            f"No significant lead {level} (smallest p = {table['p_value'].min():.2g}). "
            "Chance alone could have given this ranking."
        )
    parts = [
        f"{some(names)} {verb}{'s' * (len(names) == 1)}"
        for names, verb in ((ahead, "lead"), (behind[::-1], "lag"))
        if len(names)
    ]
    return f"Significant {level}: {'; '.join(parts)}."


def _unused(market: Market, stretch: MarketPeriod) -> Iterator[str]:
    if len(market) >= 2 * len(stretch):
        yield (
            f"Only the last {len(stretch):,} of {len(market):,} bars were read. A weak lead takes "
            f"more to show: a start of {market.times[0].date()} reads them all."
        )


def _notes(market: Market, table: pd.DataFrame, skipped: int) -> Iterator[str]:
    if market.index is not None:
        yield f"Returns are in excess of {market.index}'s."
    if absent := [name for name in market.assets if name not in table.index]:
        yield f"Left out, for too few returns or moves in every window: {some(absent)}."
    if skipped:
        yield f"Windows skipped for too few eligible assets: {skipped:,}."
