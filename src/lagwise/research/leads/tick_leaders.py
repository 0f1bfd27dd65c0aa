"""Who leads whom among many series of ticks, with p-values that allow for their number."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import DataError, some
from lagwise.core.results.leadership import Leadership
from lagwise.core.threads import cores, single_threaded
from lagwise.data.options import setting
from lagwise.data.ticks import Ticks
from lagwise.metrics.sign_flips import family_wise
from lagwise.research.leads.ranking import in_order, verdict
from lagwise.research.leads.tick_delay import delay, reach_of
from lagwise.research.leads.tick_direction import LEAST_TURNS, Contest, Turns
from lagwise.research.leads.tick_paths import (
    CLOCKS,
    Arguments,
    Duration,
    Path,
    as_text,
    blocks_of,
    paths_of,
    span,
)

MOST_SERIES = 300  # every pair is compared


class _Match(NamedTuple):
    """One pair's `Contest`, and the seconds by which the first is ahead if that is significant.

    `opposite` says that the follower then moves against its leader.
    """

    horizons: Ints
    scores: Floats
    seconds: float
    opposite: bool


def tick_leaders(
    ticks: Ticks,
    *,
    start: str | dt.date | None = None,
    end: str | dt.date | None = None,
    max_lag: Duration | None = None,
    pause: Duration | None = None,
    alpha: float = 0.05,
    workers: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Leadership:
    """Compare every pair as `tick_pair` does, and test each series' total against chance."""
    given = Arguments.of(alpha=alpha, seed=seed, max_lag=max_lag, pause=pause, workers=workers)
    _require_several(ticks)
    paths = paths_of(ticks, ticks.names, start, end, given.pause)
    paths = {name: path for name, path in paths.items() if path.ticks}
    # Each series has the same say in where the blocks end.
    samples = [p.times[np.linspace(0, len(p.times) - 1, 2000).astype(int)] for p in paths.values()]
    edges, longest = blocks_of(np.sort(np.concatenate(samples)), given.max_lag)
    pairs = list(combinations(paths, 2))

    def play(pair: tuple[str, str]) -> _Match | None:
        return _match(paths[pair[0]], paths[pair[1]], edges, longest, given)

    totals: dict[tuple[str, int], Floats] = defaultdict(lambda: np.zeros(len(edges) + 1))
    matrix = pd.DataFrame(np.nan, list(paths), list(paths))
    opposites: list[str] = []
    with single_threaded(), ThreadPoolExecutor(given.workers or cores()) as pool:
        for done, match in enumerate(pool.map(play, pairs), 1):
            one, other = pairs[done - 1]
            if match is not None:
                matrix.loc[one, other], matrix.loc[other, one] = match.seconds, 0 - match.seconds
                opposites += [f"{one} and {other}"] * match.opposite
                for horizon, scores in zip(match.horizons, match.scores, strict=True):
                    totals[one, horizon] += scores
                    totals[other, horizon] -= scores
            if progress is not None:
                progress(done, len(pairs))
        if not totals:
            raise DataError(
                f"No two series of {ticks!r} both move and print in turn {LEAST_TURNS} times "
                "within sessions. Give a longer period in which they trade, on one clock."
            )
        table = _ranked(pd.DataFrame(totals), matrix, given)
    matrix = matrix.loc[table.index, table.index]
    first, last = span(ticks, paths.values())
    return Leadership(
        table=table,
        matrix=matrix.fillna(0.0),
        measured=matrix.notna(),
        flow=pd.DataFrame(),
        unit="seconds",
        clustered_by="detector",
        detector={"name": "tick catch-up", "max_lag": as_text(longest)},
        first=first,
        last=last,
        window=0,
        windows=len(edges) + 1,
        alpha=given.alpha,
        verdict=verdict(table, len(edges) + 1, given.alpha),
        title=ticks.name or "ticks",
        notes=(*_notes(ticks, table, longest, opposites), CLOCKS),
    )


def _require_several(ticks: Ticks) -> None:
    if len(ticks.names) < 2:
        raise DataError(
            f"A lead takes two series, but the ticks are all of {ticks.names[0]}. Give more, "
            f"name the column of assets with {setting('asset_column')}, or compare venues with "
            f"{setting('by_venue', True)}."
        )
    if len(ticks.names) > MOST_SERIES:
        raise DataError(
            f"There are {len(ticks.names):,} series of ticks; the limit for comparing every pair "
            f"is {MOST_SERIES}. Choose some with {setting('assets')}, or make bars with "
            f"{setting('resample', '1s')}."
        )


def _match(one: Path, other: Path, edges: Ints, longest: int, given: Arguments) -> _Match | None:
    there, back = Turns.of(one, other), Turns.of(other, one)
    if not (there.enough and back.enough):
        return None
    contest = Contest.of(there, back, edges, longest)
    forward, reverse = contest.findings(given.alpha, given.seed)
    ahead = forward.z > reverse.z
    found, turns = (forward, there) if ahead else (reverse, back)
    lag = 0
    if found.p_value <= given.alpha:
        reach = reach_of(turns.length(contest.horizons[found.at]), given.max_lag)
        first, second = (one, other) if ahead else (other, one)
        lag = (1 if ahead else -1) * delay(first, second, contest.sign, reach)
    return _Match(contest.horizons, contest.scores, lag / 1e9, bool(lag) and contest.sign < 0)


def _ranked(totals: pd.DataFrame, matrix: pd.DataFrame, given: Arguments) -> pd.DataFrame:
    """Each series at its clearest horizon. `totals` has a column per series and horizon."""
    z, p = family_wise(totals.to_numpy(), given.seed)
    every = pd.DataFrame(
        {"score": totals.sum(), "z": z, "p_value": p, "windows": totals.ne(0).sum()}
    )
    best = every.loc[every["z"].abs().groupby(level=0).idxmax()].droplevel(1)
    leads = matrix.loc[best.index, best.index]
    return in_order(
        best.index.rename("asset"),
        len(totals),
        given.alpha,
        (best["score"] / leads.count()).to_numpy(),
        best["z"].to_numpy(),
        best["p_value"].to_numpy(),
        cluster=-1,
        lag=pd.to_timedelta(leads.mean().to_numpy(), unit="s"),
        windows=best["windows"].to_numpy(),
    )


def _notes(ticks: Ticks, table: pd.DataFrame, longest: int, opposites: list[str]) -> Iterator[str]:
    yield f"Moves over up to {as_text(longest)} were tested. A slower lead needs a longer max_lag."
    if opposites:
        yield f"In these pairs the follower moves against its leader: {some(opposites)}."
    if absent := [name for name in ticks.names if name not in table.index]:
        yield f"Left out, for too few ticks or moves beside any other series: {some(absent)}."
