"""The portfolio stage of a book whose strategy gives expected returns: from them to its order."""

import numpy as np

from lagwise.kernels import sums
from lagwise.kernels.jit import Bools, Floats, inlined, inner
from lagwise.kernels.layout import (
    CAPITAL,
    DELAY,
    FEE,
    FELT,
    LOWER,
    PARTICIPATION,
    SQUARES,
    UPPER,
    WEIGHT,
    Moves,
    Outlook,
    Policy,
    Quotes,
)
from lagwise.kernels.optimiser import Problem, best_squared_sharpe, optimise
from lagwise.kernels.portfolio import after_orders
from lagwise.kernels.units import EQUITY, GROSS, NET

# Further rows of `State.scratch`.
START, VIEW, COST, IMPACT, LOADINGS, LEAST, MOST = range(UPPER + 1, UPPER + 8)
SCRATCH_ROWS = MOST + 1

EXIT_SHARE = 0.1  # so a position with no forecast behind it is not kept for ever
LEAST_SHARPE = 0.5  # forecasts that promise less than this a year are given less than the full risk
LEAST_MEMORY = 1_000.0  # bars, or a year if that is more: a quick scale would trade by itself
TRUST = 20.0  # bars at the target that a book is credited with before its first
RIGID = 100.0  # the volatility given to an exposure that must be zero


@inlined
def place(
    book: Floats,
    memory: Floats,
    terms: Floats,
    due: Bools,
    account: Floats,
    expected: Floats,
    policy: Policy,
    moves: Moves,
    quotes: Quotes,
    outlook: Outlook,
    bar: int,
    scratch: Floats,
    order: Floats,
) -> bool:
    """Fill in `order`, with NaN for what is left alone. Returns whether leverage limited it.

    An asset whose expected return is NaN, or whose risk is not yet known, is sold.
    """
    start, view, cost, impact = scratch[START], scratch[VIEW], scratch[COST], scratch[IMPACT]
    lower, upper, known = scratch[LOWER], scratch[UPPER], outlook.volatility[bar]
    delay = int(terms[DELAY])
    after_orders(book, due, delay, moves.first + bar, delay - 1, start)
    capital = (1.0 + account[NET]) * account[EQUITY] * terms[CAPITAL]
    most = min(policy.max_weight, policy.max_leverage)
    least = 0.0 if policy.long_only else -most
    for slot in range(len(order)):
        wanted = (expected[slot] == expected[slot]) & (known[slot] > 0.0)
        view[slot] = expected[slot] if wanted else 0.0
        lower[slot], upper[slot] = (least if wanted else 0.0), (most if wanted else 0.0)
        cost[slot], impact[slot] = terms[FEE], 0.0
    if len(quotes.half_spreads):
        spreads = quotes.half_spreads[min(bar + 1, len(quotes.half_spreads) - 1)]
        for slot in range(len(order)):
            cost[slot] += spreads[slot]
    if len(quotes.thinness):
        sums.scale(quotes.thinness[bar + 1], np.sqrt(capital), impact)
    if terms[PARTICIPATION] > 0.0:
        _within_reach(start, outlook.usual[bar], terms[PARTICIPATION] / capital, lower, upper)

    own, loadings = outlook.own[bar], outlook.loadings[bar]
    promise = best_squared_sharpe(view, own, loadings)
    aversion = _aversion(memory, promise, account[GROSS], moves.pace[bar], outlook.vol_target)
    problem = Problem(
        start, view, cost, impact, own, loadings, lower, upper,
        aversion, EXIT_SHARE, policy.max_leverage,
    )  # fmt: skip
    if len(moves.groups):
        _optimise_neutral(problem, moves, bar, scratch, order)
    else:
        optimise(problem, order)
    capped = sums.size(order) > policy.max_leverage * (1.0 - 1e-9)
    for slot in range(len(order)):  # or the drift before the fill would be traded back
        order[slot] = np.nan if order[slot] == start[slot] else order[slot]
    return capped


@inner
def _within_reach(start: Floats, usual: Floats, share: float, lower: Floats, upper: Floats) -> None:
    """Plan no more than a usual bar would fill, so that a hedge is not sized for a bet unmade."""
    for slot in range(len(start)):
        low, high = start[slot] - share * usual[slot], start[slot] + share * usual[slot]
        lower[slot] = min(max(lower[slot], low), high)
        upper[slot] = min(max(upper[slot], low), high)


@inner
def _aversion(memory: Floats, promise: float, gain: float, pace: float, vol_target: float) -> float:
    """That with which the forecasts so far would have met the target, had trading been free.

    It is raised if the book has run above the target, but never lowered for running below: where
    costs leave little to trade, the book stays small.
    """
    if promise > 0.0:
        decay = 1.0 - 1.0 / max(pace, LEAST_MEMORY)
        felt = pace * (gain * _restraint(memory) / vol_target) ** 2  # as if unrestrained
        memory[FELT] = decay * memory[FELT] + felt
        memory[SQUARES] = decay * memory[SQUARES] + promise
        memory[WEIGHT] = decay * memory[WEIGHT] + 1.0
    sharpe = np.sqrt(pace * memory[SQUARES] / max(memory[WEIGHT], 1.0))
    return float(_restraint(memory) * max(sharpe, LEAST_SHARPE) / vol_target)


@inner
def _restraint(memory: Floats) -> float:
    return float(np.sqrt(max((memory[FELT] + TRUST) / (memory[WEIGHT] + TRUST), 1.0)))


@inner
def _optimise_neutral(free: Problem, moves: Moves, bar: int, scratch: Floats, out: Floats) -> None:
    """One group at a time, with its net exposure as a factor too risky to hold."""
    groups = moves.groups[min(bar, len(moves.groups) - 1)]
    exposures = moves.loadings[min(bar, len(moves.loadings) - 1)]
    loadings, least, most, last = scratch[LOADINGS], scratch[LEAST], scratch[MOST], -1
    for slot in range(len(out)):
        out[slot] = min(max(free.held[slot], free.lower[slot]), free.upper[slot])
        last = max(last, groups[slot])
    for group in range(last + 1):
        for slot in range(len(out)):
            inside = groups[slot] == group
            loadings[slot] = RIGID * exposures[slot] if inside else 0.0
            least[slot] = free.lower[slot] if inside else out[slot]
            most[slot] = free.upper[slot] if inside else out[slot]
        problem = Problem(
            free.held, free.expected, free.cost, free.impact, free.own, loadings, least, most,
            free.aversion, free.exit_share, free.max_gross,
        )  # fmt: skip
        optimise(problem, out)
