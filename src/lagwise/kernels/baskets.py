"""The basket rule, for many shuffles of one ranking."""

import numpy as np

from lagwise.kernels.jit import Floats, Ints, kernel


@kernel
def trends(returns: Floats, ends: Ints, span: int) -> Floats:
    """For each of `ends`, the exponential average of the `span` rows before it."""
    rate = 2.0 / (span + 1)
    out = np.empty((len(ends), returns.shape[1]))
    for close, end in enumerate(ends):
        for slot in range(out.shape[1]):
            out[close, slot] = returns[end - span, slot]
        for row in range(end - span + 1, end):
            for slot in range(out.shape[1]):
                out[close, slot] += rate * (returns[row, slot] - out[close, slot])
    return out


@kernel
def follow_trend(
    trend: Floats, watched: Floats, traded: Floats, latest: Ints, sources: Ints, hedge: int
) -> Floats:
    """Hold `traded` in the direction of the `watched` basket's trend, against slot `hedge`.

    The baskets have a row per ranking, and `latest` says which is in force at each close.
    """
    out = np.empty((len(sources), *trend.shape))
    for draw in range(len(sources)):
        for close in range(len(trend)):
            ranking = latest[close]
            total = _watch(watched[ranking], sources[draw], trend[close])
            signal = np.sign(total) if abs(total) > 1e-16 else 0.0  # not on rounding
            for slot in range(trend.shape[1]):
                out[draw, close, slot] = signal * traded[ranking, np.uint64(sources[draw, slot])]
            if hedge >= 0:
                out[draw, close, hedge] = -signal
    return out


@kernel
def _watch(watched: Floats, sources: Ints, trend: Floats) -> float:
    """Four sums, so that each addition need not wait for the last. Slots come in fours."""
    a = b = c = d = 0.0
    for slot in range(0, len(trend), 4):
        a += watched[np.uint64(sources[slot])] * trend[slot]
        b += watched[np.uint64(sources[slot + 1])] * trend[slot + 1]
        c += watched[np.uint64(sources[slot + 2])] * trend[slot + 2]
        d += watched[np.uint64(sources[slot + 3])] * trend[slot + 3]
    return (a + b) + (c + d)
