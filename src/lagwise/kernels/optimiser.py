"""The positions that best trade expected return against risk and cost.

Maximise, within bounds on each weight and on the gross exposure, with d = w - held:

    expected'w - aversion / 2 * (own'w^2 + (loadings'w)^2)
        - cost'|d| - impact'|d|^1.5 - exit_share * cost'|w|

Given a price for factor exposure and one for gross exposure, each weight has a closed form: it
moves only to the edge of a band. Newton's method finds the two prices, in a few passes.
"""

import math
from typing import NamedTuple

from lagwise.kernels.jit import Floats, kernel_with

_TOLERANCE = 1e-11
_MOST_STEPS = 200

# Sums in any order let a pass run as vector instructions. Every input must be finite.
vectorised = kernel_with(fastmath=True, _nrt=False)
_plain = kernel_with(_nrt=False)


class Problem(NamedTuple):
    """One decision. The arrays have one finite value per asset.

    Attributes:
        cost: of a trade, as a fraction of its size.
        impact: a trade of size d also pays this times d ** 1.5.
        own: the variance that the factor does not explain; above zero.
        loadings: on a factor whose variance is 1.
        exit_share: the part of the cost of closing a position that counts against holding it.
    """

    held: Floats
    expected: Floats
    cost: Floats
    impact: Floats
    own: Floats
    loadings: Floats
    lower: Floats
    upper: Floats
    aversion: float
    exit_share: float
    max_gross: float


@_plain
def optimise(problem: Problem, out: Floats) -> None:
    """Write the best weights. Where the bounds force more gross exposure, write the least."""
    price, has_impact, least = _survey(problem)
    if least >= problem.max_gross:
        for i in range(len(out)):
            out[i] = min(max(0.0, problem.lower[i]), problem.upper[i])
        return
    toll, low, high = 0.0, 0.0, math.inf
    for _ in range(_MOST_STEPS):
        price, gross, slope = _balance(problem, has_impact, price, toll, out)
        excess = gross - problem.max_gross
        if (excess <= 0 and toll == 0) or abs(excess) <= _TOLERANCE * problem.max_gross:
            return
        low, high = (toll, high) if excess > 0 else (low, toll)
        toll += excess / slope
        if not low < toll < high:
            toll = (low + high) / 2 if high < math.inf else 2 * low + 1e-4


@vectorised
def best_squared_sharpe(expected: Floats, own: Floats, loadings: Floats) -> float:
    """Of one bar, with no costs or limits: expected' inverse(covariance) expected, by Woodbury."""
    alone = shared = weight = 0.0
    for i in range(len(expected)):
        trust = 1 / own[i]
        alone += expected[i] * expected[i] * trust
        shared += expected[i] * loadings[i] * trust
        weight += loadings[i] * loadings[i] * trust
    return alone - shared * shared / (1 + weight)


@_plain
def _balance(
    problem: Problem, has_impact: bool, price: float, toll: float, out: Floats
) -> tuple[float, float, float]:
    """The factor's price at this toll, the gross exposure, and how fast a toll lowers it."""
    low, high, aversion = -math.inf, math.inf, problem.aversion
    for _ in range(_MOST_STEPS):
        exposure, size, gross, by_price, across, by_toll = _respond(
            problem, has_impact, price, toll, out
        )
        miss, stiffness = price - aversion * exposure, 1 + aversion * by_price
        if abs(miss) <= _TOLERANCE * aversion * size or high - low <= 1e-15 * abs(price):
            break
        # The exposure falls as the price rises, so the answer lies between these two.
        if miss > 0:
            low, high = max(low, price - 1.001 * miss), price
        else:
            low, high = price, min(high, price - 1.001 * miss)
        price -= miss / stiffness
        if not low < price < high:
            price = (low + high) / 2
    return price, gross, by_toll - aversion * across * across / stiffness


@vectorised
def _survey(problem: Problem) -> tuple[float, bool, float]:
    exposure = impact = least = 0.0
    for i in range(len(problem.held)):
        exposure += problem.loadings[i] * problem.held[i]
        impact += problem.impact[i]
        least += max(problem.lower[i], 0.0) - min(problem.upper[i], 0.0)
    return problem.aversion * exposure, impact > 0, least


@vectorised
def _respond(
    problem: Problem, has_impact: bool, price: float, toll: float, out: Floats
) -> tuple[float, float, float, float, float, float]:
    """Each weight at these prices; the book's exposures, and their slopes in the prices."""
    held, expected, cost, impact, own, loadings, lower, upper, aversion, exit_share, _ = problem
    exposure = size = gross = by_price = across = by_toll = 0.0
    for i in range(len(out)):
        now, loading, curve = held[i], loadings[i], aversion * own[i]
        pull, rent = expected[i] - price * loading - curve * now, toll + exit_share * cost[i]
        # What the first unit earns, taking the position to be long, then to be short.
        long, short = pull - rent, pull + rent
        long -= min(max(long, -cost[i]), cost[i])
        short -= min(max(short, -cost[i]), cost[i])
        long_give = short_give = long_slope = short_slope = 1 / curve
        if has_impact:
            long_give, long_slope = _against_impact(abs(long), curve, impact[i])
            short_give, short_slope = _against_impact(abs(short), curve, impact[i])
        as_long, as_short = now + long * long_give, now + short * short_give
        free = max(as_long, 0.0) + min(as_short, 0.0)
        weight = min(max(free, lower[i]), upper[i])
        slope = long_slope if (as_long > 0) & (long != 0) else 0.0
        slope = short_slope if (as_short < 0) & (short != 0) else slope
        slope = slope if weight == free else 0.0
        out[i] = weight
        exposure += loading * weight
        size += abs(loading * weight)
        gross += abs(weight)
        by_price += slope * loading * loading
        across += slope * (loading if weight > 0 else -loading)
        by_toll += slope
    return exposure, size, gross, by_price, across, by_toll


@kernel_with(fastmath=True, inline="always")
def _against_impact(gain: float, curve: float, impact: float) -> tuple[float, float]:
    """Solve curve * d + 1.5 * impact * sqrt(d) = gain. Gives d over the gain, and d's slope."""
    push = 1.5 * impact
    root = math.sqrt(push * push + 4 * curve * gain) + 1e-100
    return 4 * gain / (push + root) ** 2, 4 * gain / ((push + root) * root)
