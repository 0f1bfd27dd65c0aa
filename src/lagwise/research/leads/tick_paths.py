"""Ticks as the statistics take them: log prices by stamp, in sessions, cut into blocks of time."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import OptionError
from lagwise.core.options import Count, NonNegative, Whole, checked
from lagwise.core.results.pair import lag_text
from lagwise.data.options import DataOptions
from lagwise.data.ticks import Ticks, TickSeries
from lagwise.data.ticks_times import in_period

Duration = str | dt.timedelta | np.timedelta64

BLOCKS = 64
LEAST_BLOCKS = 12
HORIZONS_PER_BLOCK = 3  # so that neighbouring blocks share few moves
SHORTEST_PAUSE = 5 * 60 * 10**9
GAPS_PER_PAUSE = 20
# 1, 2 and 5 times the powers of ten up to 10 s, then round numbers of seconds, minutes and hours.
ROUND_TIMES = np.array(
    [n * 10**power for power in range(10) for n in (1, 2, 5)]
    + [n * 10**9 for n in (10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 18_000)]
)
CLOCKS = (
    "A difference between two clocks, or a delay in reporting, cannot be told from a lead. "
    "Trust a lead only if it is well above the error of the stamps."
)


@dataclass(frozen=True)
class Arguments:
    """The checked arguments of a study of ticks. Durations are in nanoseconds."""

    alpha: Annotated[float, Field(ge=0.001, lt=1)]
    seed: Whole
    max_lag: Count | None
    pause: Count | None
    cost_bps: NonNegative | None = None
    workers: Count | None = None

    @classmethod
    def of(cls, **given: Any) -> "Arguments":
        given |= {name: _nanoseconds(name, given[name]) for name in ("max_lag", "pause")}
        return cls(**{name: checked(cls, name, value, name) for name, value in given.items()})


@dataclass(frozen=True, eq=False)
class Path:
    """A series' log price at each of its different stamps, without the moves across pauses.

    Attributes:
        first: by the first tick with that stamp.
        last: by the last.
        opens: the times at which its sessions start, after the first.
        ticks: how many it was made from.
    """

    times: Ints
    first: Floats
    last: Floats
    opens: Ints
    ticks: int

    @classmethod
    def of(cls, series: TickSeries, pause: int | None) -> "Path":
        starts = np.flatnonzero(np.diff(series.times, prepend=series.times[:1] - 1))
        times, levels = series.times[starts], np.log(series.price / series.price[:1])
        first, last = levels[starts], levels[np.append(starts, len(levels))[1:] - 1]
        gaps = np.diff(times)
        opens = 1 + np.flatnonzero(gaps > (pause or _usual_pause(gaps)))
        jumps = np.zeros(len(times))
        jumps[opens] = first[opens] - last[opens - 1]
        jumps = jumps.cumsum()
        return cls(times, first - jumps, last - jumps, times[opens], len(series))


def paths_of(
    ticks: Ticks, names: Iterable[str], start: Any, end: Any, pause: int | None
) -> dict[str, Path]:
    """The named series, from `start` to `end`."""
    period, paths = DataOptions.of({"start": start, "end": end}), {}
    for name in names:
        series = ticks[name]
        if period.start or period.end:
            stamps = ticks.stamps(series.times)
            series = series.take(in_period(stamps, stamps.tz_localize(None), period))
        paths[name] = Path.of(series, pause)
    if not any(path.ticks for path in paths.values()):
        raise OptionError(f"No ticks lie between start and end in {ticks!r}. Choose within it.")
    return paths


def span(ticks: Ticks, paths: Iterable[Path]) -> pd.DatetimeIndex:
    """The times of the first tick and of the last."""
    return ticks.stamps(np.sort(np.concatenate([p.times[[0, -1]] for p in paths]))[[0, -1]])


def blocks_of(times: Ints, max_lag: int | None) -> tuple[Ints, int]:
    """Times that cut these into blocks of equal counts, and the longest horizon that they allow."""
    for count in range(BLOCKS, LEAST_BLOCKS - 1, -1):
        bounds = times[np.linspace(0, len(times) - 1, count + 1).astype(int)]
        longest = max(int(np.median(np.diff(bounds))) // HORIZONS_PER_BLOCK, 1)
        if max_lag is None or max_lag <= longest:
            return bounds[1:-1], max_lag or rounded_down(longest)
    raise OptionError(
        f"max_lag is {as_text(max_lag or 0)}, and these ticks are enough to test a lead of up to "
        f"{as_text(rounded_down(longest))}. Lower it, or give a longer period."
    )


def rounded_down(nanoseconds: float) -> int:
    return int(ROUND_TIMES[max(int(ROUND_TIMES.searchsorted(nanoseconds, "right")) - 1, 0)])


def as_text(nanoseconds: int) -> str:
    return lag_text(pd.Timedelta(nanoseconds))


def _usual_pause(gaps: Ints) -> float:
    """Far longer than a series' ordinary gaps, which leave out the longest hundredth."""
    if not len(gaps):
        return SHORTEST_PAUSE
    ordinary = gaps[gaps <= np.quantile(gaps, 0.99, method="lower")]
    return max(SHORTEST_PAUSE, GAPS_PER_PAUSE * float(ordinary.mean()))


def _nanoseconds(name: str, value: Any) -> int | None:
    if value is None:
        return None
    try:
        unitless = not isinstance(value, Duration) or str(value).strip().isdigit()
        nanoseconds = 0 if unitless else pd.Timedelta(value).value
    except (ValueError, OverflowError):
        nanoseconds = 0
    if nanoseconds <= 0:
        raise OptionError(
            f'{name} is "{value}"; for ticks it must be a length of time above zero, with its '
            'unit, such as "500ms" or "30s".'
        )
    return nanoseconds
