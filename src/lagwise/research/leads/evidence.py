"""The two ways to put a detector to the test: on a whole period, or window by window."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from lagwise.core import study
from lagwise.core.answers import LeadLag
from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.errors import DataError
from lagwise.core.options import Count, Whole, checked
from lagwise.core.protocols import Detector, Ranker
from lagwise.core.window import canonical_order
from lagwise.data.period import MarketPeriod
from lagwise.detectors import Granger, LeastSquares, SpringRank
from lagwise.detectors.innovations import Innovations
from lagwise.detectors.links import Links
from lagwise.detectors.signs import negative_leads, takes_leads_as_positive
from lagwise.research.leads.detect import scores_of
from lagwise.research.leads.ranking import in_order, ranked
from lagwise.research.leads.readings import Readings
from lagwise.research.leads.roles import pair_p_values, roles

WINDOW = 21
LONG_WINDOW = 252  # lags and clusters are far surer from one long window than from many short
MOST_BLOCKS = 128  # more would cost time, and add no power
ELIGIBILITY_PARTS = 12

Level = Annotated[float, Field(ge=0.001, lt=1)]


@dataclass(frozen=True)
class Procedure:
    """The options of `lw.leaders` that are neither the detector's nor the ranker's."""

    window: study.Length | None
    alpha: Level
    groups: Count | None
    workers: Count | None
    seed: Whole

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            self.__dict__[name] = checked(Procedure, name, value, name)


class Evidence(NamedTuple):
    """Answers list the assets as `table` does.

    Attributes:
        tested: the leads that the table's scores come from.
        shown: the best estimate of each pair's lead.
        pairs: those that are significant by themselves, if pairs were tested.
    """

    table: pd.DataFrame
    tested: LeadLag
    shown: LeadLag
    window: int
    windows: int
    pairs: pd.DataFrame | None = None


def of_whole(period: MarketPeriod, detector: Granger, ranker: Ranker, how: Procedure) -> Evidence:
    """A partial lead is too faint for short windows, so it is measured once, on all the bars."""
    returns, columns = eligible_returns(period)
    if len(columns) < 2:
        raise _too_few(detector, _part_length(period))
    series = Innovations.of(returns, detector.max_lag)
    links = Links.of(series, detector.max_lag)
    names = pd.Index([period.market.columns[column] for column in columns], name="asset")
    found = links.answer(tuple(names))
    block = min(len(period), how.window or max(2, math.ceil(len(period) / MOST_BLOCKS)))
    z, p, lag, sign = roles(series, links, block, how.alpha, how.seed)
    starts = np.unique(np.arange(len(period) - block, -block, -block).clip(0))
    table = in_order(
        *(names, len(starts), how.alpha, scores_of(found, ranker), z, p),
        lag=np.where(p <= how.alpha, -np.sign(z) * lag, np.nan),
        sign=np.where(p <= how.alpha, _words(sign < 0), ""),
        windows=np.logical_or.reduceat(~np.isnan(returns), starts).sum(axis=0),
    )
    found = _as_ranked(found, table)
    return Evidence(table, found, found, block, len(starts), _pairs(links, names, how.alpha))


def of_windows(
    period: MarketPeriod,
    detector: Detector,
    ranker: Ranker,
    how: Procedure,
    length: int,
    progress: Callable[[int, int], None] | None,
) -> Evidence:
    """Without leads, a window's scores are as likely as their negatives."""
    negative = None
    if takes_leads_as_positive(detector):
        returns, columns = eligible_returns(period)
        negative = np.zeros((len(period.market.columns),) * 2, bool)
        negative[np.ix_(columns, columns)] = negative_leads(returns)
    parts = period.cut(length)
    tested = Readings.of(parts, detector, _Odd(ranker), negative, how.workers, progress)
    if tested is None:
        raise _too_few(detector, length)
    shown = tested
    if tested.pooled.unit == "bars" or tested.pooled.labels is not None:
        parts = period.cut(max(length, len(period) // math.ceil(len(period) / LONG_WINDOW)))
        shown = Readings.of(parts, detector, _Lag(), negative, how.workers, progress) or tested
    table = ranked(tested.scores, how.alpha, how.seed)
    if tested.pooled.unit == "bars":
        table["lag"] = np.nan if shown is tested else shown.medians()
    found = _as_ranked(shown.pooled, table)
    if found.opposed is not None:
        against = (found.matrix * (2 * found.opposed - 1)).sum(axis=1) * table["z"].to_numpy() > 0
        table["sign"] = np.where(table["role"] != "", _words(against), "")
    table["windows"] = tested.scores.count()
    return Evidence(table, _as_ranked(tested.pooled, table), found, length, len(tested.scores))


def eligible_returns(period: MarketPeriod) -> tuple[Floats, Ints]:
    """Returns less the index's, NaN where an asset is not eligible; and their market columns."""
    market, values = period.market, single_bar_returns(period.frame())
    if market.index is not None:
        values -= values[:, [market.columns.index(market.index)]]
    parts = period.cut(_part_length(period))
    eligible = np.array([part.eligible().to_numpy() for part in parts])
    lengths = [len(part) for part in parts]
    lengths[0] += len(period) - sum(lengths)
    values[~eligible.repeat(lengths, axis=0)] = np.nan
    columns = np.flatnonzero(eligible.any(axis=0))
    columns = columns[canonical_order(np.nan_to_num(values[:, columns]))]
    return values.take(columns, axis=1), columns


def single_bar_returns(frame: pd.DataFrame) -> Floats:
    """A return that follows a gap holds the gap's moves too, so would seem to trail the others."""
    values = np.array(frame, order="C")
    values[1:][np.isnan(values[:-1])] = np.nan
    return values


def _as_ranked(found: LeadLag, table: pd.DataFrame) -> LeadLag:
    """The answer for the table's assets, in its order."""
    assets = tuple(table.index.tolist())
    places = pd.Index(found.assets).get_indexer(table.index)
    pairs, labels, opposed = np.ix_(places, places), found.labels, found.opposed
    return LeadLag(
        *(assets, found.matrix[pairs], found.unit),
        labels=None if labels is None else labels[places],
        observed=found.measured_pairs()[pairs],
        opposed=None if opposed is None else opposed[pairs],
    )


def _part_length(period: MarketPeriod) -> int:
    return min(len(period), max(WINDOW, len(period) // ELIGIBILITY_PARTS))


def _pairs(links: Links, names: "pd.Index[str]", alpha: float) -> pd.DataFrame:
    p = pair_p_values(links)
    places = np.argwhere(p <= alpha)
    leader, follower = places[np.argsort(-links.strength[*places.T], kind="stable")].T
    z = links.z[leader, follower]
    return pd.DataFrame(
        {
            "leader": names[leader],
            "follower": names[follower],
            "lag": links.lag[leader, follower],
            "sign": _words(z < 0),
            "z": np.abs(z),
            "p_value": p[leader, follower],
        }
    )


def _words(negative: Bools) -> NDArray[np.str_]:
    return np.where(negative, "negative", "positive")


def _too_few(detector: Detector, length: int) -> DataError:
    return DataError(
        f"No window of {length} bars has the {max(2, study.min_assets(detector))} eligible "
        f"assets that {study.name_of(detector)} needs with these options. An asset, and the "
        "index, must have a return on 80% of the bars and move on half. Give more data."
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
