"""The EDGE estimator of Ardia, Guidotti and Kroencke (2024), as fading sums updated bar by bar."""

import math

import numpy as np

from lagwise.kernels.jit import Floats, kernel

# What an asset carries from bar to bar. All zeros is an asset that has not been seen.
_CLOSE, _ABOVE_MIDDLE, _OFF_EXTREMES, _MOVES, _STEP, _OLD_STEP, _SPREAD = range(7)
_WEIGHT, _OPEN_OFF, _CLOSE_OFF, _FIRST, _SECOND = 7, 8, 9, 10, 15
STATE = 20

_ROUNDING = 1e-9  # prices that differ by less than this fraction are the same
_STEP_MOVES = 250  # the price step is the least change in the last one or two such stretches


@kernel
def estimate_spreads(
    opens: Floats,
    highs: Floats,
    lows: Floats,
    closes: Floats,
    returns: Floats,
    state: Floats,
    keep: float,
    warmup: int,
) -> Floats:
    """The spread after each bar. `state` has a row per asset; `keep` fades it at each bar."""
    spreads = np.empty(closes.shape)
    for t in range(len(closes)):
        for i in range(closes.shape[1]):
            own = state[i]
            start, high, low, close = opens[t, i], highs[t, i], lows[t, i], closes[t, i]
            if 0 < low <= start <= high and low <= close <= high:
                middle = math.sqrt(high * low)
                before = close / (1 + returns[t, i])  # the last close, in shares of today
                if own[_CLOSE] > 0 and 0 < before < np.inf:
                    moved = high != low or abs(close - before) > _ROUNDING * close
                    open_off = moved * (int(start != high) + int(start != low))
                    gap, inside = math.log(start / before), math.log(middle / start)
                    _add_bar(own, keep, gap, inside, open_off, moved * own[_OFF_EXTREMES])
                    if moved:
                        _note_step(own, start, high, low, close)
                    if own[_MOVES] >= warmup and own[_OPEN_OFF] > 0 and own[_CLOSE_OFF] > 0:
                        own[_SPREAD] = max(_edge(own), _step(own) / close)
                own[_CLOSE], own[_ABOVE_MIDDLE] = close, math.log(close / middle)
                own[_OFF_EXTREMES] = int(close != high) + int(close != low)
            elif close > 0:  # a close with no sound bar behind it cannot start the next pair
                own[_CLOSE] = 0.0
            spreads[t, i] = own[_SPREAD] if own[_SPREAD] > 0 else np.nan
    return spreads


@kernel
def _add_bar(
    own: Floats, keep: float, gap: float, inside: float, open_off: float, close_off: float
) -> None:
    """Bounce makes the log returns into and out of an open, or a close, oppose each other."""
    above = own[_ABOVE_MIDDLE]
    for k in range(_WEIGHT, STATE):
        own[k] *= keep
    own[_WEIGHT] += 1
    own[_OPEN_OFF] += open_off
    own[_CLOSE_OFF] += close_off
    for at, around_open, around_close in (
        (_FIRST, inside * (gap + above), (gap + inside) * above),
        (_SECOND, inside * gap, gap * above),
    ):
        own[at] += around_open
        own[at + 1] += around_close
        own[at + 2] += around_open * around_open
        own[at + 3] += around_open * around_close
        own[at + 4] += around_close * around_close


@kernel
def _edge(own: Floats) -> float:
    """Two estimates of the squared spread, each weighted by the other's variance."""
    first, first_variance = _moments(own, _FIRST)
    second, second_variance = _moments(own, _SECOND)
    total = first_variance + second_variance
    share = second_variance / total if total > 0 else 0.5
    # Noise can make the square negative. Its size is then the cautious reading, where zero is not.
    return math.sqrt(abs(share * first + (1 - share) * second))


@kernel
def _moments(own: Floats, at: int) -> tuple[float, float]:
    a, b = -4 / own[_OPEN_OFF], -4 / own[_CLOSE_OFF]
    mean = a * own[at] + b * own[at + 1]
    square = own[_WEIGHT] * (a * a * own[at + 2] + 2 * a * b * own[at + 3] + b * b * own[at + 4])
    return mean, square - mean * mean


@kernel
def _note_step(own: Floats, start: float, high: float, low: float, close: float) -> None:
    if own[_MOVES] % _STEP_MOVES == 0:  # exchanges change their steps
        own[_OLD_STEP], own[_STEP] = own[_STEP], 0.0
    own[_MOVES] += 1
    for price in (high, low, close, own[_CLOSE]):
        for other in (start, close):
            change = abs(price - other)
            if change > _ROUNDING * close and (own[_STEP] == 0 or change < own[_STEP]):
                own[_STEP] = change


@kernel
def _step(own: Floats) -> float:
    step: float = own[_STEP]
    return min(step, own[_OLD_STEP]) if own[_OLD_STEP] > 0 else step
