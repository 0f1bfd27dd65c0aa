"""Whether one series of ticks leads another, by how long and by how much."""

import datetime as dt
from collections.abc import Iterator

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.errors import DataError, OptionError
from lagwise.core.plan import Execution
from lagwise.core.results.pair import BPS, PairLead, Response
from lagwise.core.threads import single_threaded
from lagwise.data.ticks import Ticks, TickSeries
from lagwise.kernels.catch_up import PAST_SIZES, PAST_SQUARES, PRODUCTS, TURNS
from lagwise.research.leads.tick_delay import curve, delay, reach_of
from lagwise.research.leads.tick_direction import LEAST_TURNS, Contest, Finding, Turns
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

BLOCKS_PER_PERIOD = 8


def tick_pair(
    ticks: Ticks,
    leader: str,
    follower: str,
    *,
    start: str | dt.date | None = None,
    end: str | dt.date | None = None,
    max_lag: Duration | None = None,
    pause: Duration | None = None,
    alpha: float = 0.05,
    cost_bps: float | None = None,
    seed: int = 0,
) -> PairLead:
    """The direction and its test come from `tick_direction`, and the lag from `tick_delay`.

    Args:
        max_lag: the longest lead to look for. Default: about a two-hundredth of the period.
        pause: a longer silence ends a series' session. Default: 20 of its usual gaps, and at
            least five minutes.
        cost_bps: of a trade in the follower. Default: half its quoted spread, or a backtest's.
    """
    given = Arguments.of(alpha=alpha, seed=seed, max_lag=max_lag, pause=pause, cost_bps=cost_bps)
    if leader == follower:
        raise OptionError(f'The leader and the follower are both "{leader}". Name two series.')
    one, other = paths_of(ticks, (leader, follower), start, end, given.pause).values()
    there, back = Turns.of(one, other), Turns.of(other, one)
    if not (there.enough and back.enough):
        raise DataError(
            f"{leader} and {follower} have {one.ticks:,} and {other.ticks:,} ticks, and print in "
            f"turn {len(there.t):,} times. A test needs {LEAST_TURNS} turns within sessions, and "
            "both prices must move. Give a longer period in which both trade, on one clock."
        )
    edges, longest = blocks_of(np.sort(np.concatenate([there.s, back.s])), given.max_lag)
    contest = Contest.of(there, back, edges, longest)
    with single_threaded():
        forward, reverse = contest.findings(given.alpha, given.seed)

    def response(first: Path, second: Path, turns: Turns, sums: Floats, found: Finding) -> Response:
        horizon = turns.length(contest.horizons[found.at])
        lag = delay(first, second, contest.sign, reach_of(horizon, given.max_lag))
        size = _slope(sums[:, found.at], given.alpha)
        return Response(pd.Timedelta(lag), pd.Timedelta(horizon), *size, found.z, found.p_value)

    sums = contest.forward[:, forward.at]
    periods = np.array_split(np.arange(len(edges) + 1), -(-len(edges) // BLOCKS_PER_PERIOD))
    ends = ticks.stamps(np.append(edges, there.s[-1])[[blocks[-1] for blocks in periods]])
    history = [_slope(sums[:, blocks], given.alpha) for blocks in periods]
    stronger = max(forward, reverse, key=lambda found: found.z)
    reach = reach_of(there.length(contest.horizons[stronger.at]), given.max_lag)
    first, last = span(ticks, (one, other))
    return PairLead(
        leader=leader,
        follower=follower,
        forward=response(one, other, there, contest.forward, forward),
        reverse=response(other, one, back, contest.reverse, reverse),
        difference_p_value=stronger.p_value,
        correlations=curve(one, other, reach, edges, _errors(len(edges) + 1, given.alpha)),
        history=pd.DataFrame(history, ends.rename("end"), ["beta", "low", "high"]),
        typical_move=float(sums[PAST_SIZES].sum() / sums[TURNS].sum()),
        cost_bps=_cost(ticks[follower]) if given.cost_bps is None else given.cost_bps,
        first=first,
        last=last,
        observations=one.ticks + other.ticks,
        alpha=given.alpha,
        title=ticks.name or "ticks",
        notes=(*_notes(contest, there, forward, reverse, given.alpha), CLOCKS),
    )


def _slope(sums: Floats, alpha: float) -> tuple[float, float, float]:
    """The next move per unit of the past one, with an interval from the scatter of the blocks."""
    products, squares = sums[PRODUCTS], sums[PAST_SQUARES]
    total, blocks = squares.sum() or np.nan, len(squares)
    beta = products.sum() / total
    error = np.sqrt(blocks) * np.std(products - beta * squares, ddof=1) / total
    width = _errors(blocks, alpha) * error
    return float(beta), float(beta - width), float(beta + width)


def _errors(blocks: int, alpha: float) -> float:
    """Standard errors on each side of an interval."""
    from scipy.special import stdtrit

    return float(stdtrit(blocks - 1, 1 - alpha / 2))


def _cost(series: TickSeries) -> float:
    if series.bid is None or series.ask is None:
        return Execution().cost_bps
    return float(BPS * np.nanmedian((series.ask - series.bid) / series.price) / 2)


def _notes(
    contest: Contest, turns: Turns, forward: Finding, reverse: Finding, alpha: float
) -> Iterator[str]:
    shortest, longest = map(as_text, contest.horizons[[0, -1]])
    tested = longest if shortest == longest else f"{shortest} to {longest}"
    sessions = int((np.diff(turns.sessions) > 1).sum())
    yield (
        f"Moves over {tested} were tested, at {len(turns.t):,} turns in {sessions:,} "
        f"session{'s' * (sessions != 1)}. A slower lead needs a longer max_lag."
    )
    if max(forward.p_value, reverse.p_value) <= alpha:
        there, back = (as_text(contest.horizons[found.at]) for found in (forward, reverse))
        yield f"Each is ahead at some horizon: the first over {there}, the second over {back}."
