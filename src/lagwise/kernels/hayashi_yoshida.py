"""The covariance of two series that are seen at different times, at many lags in one pass."""

import numpy as np

from lagwise.kernels.jit import Floats, Ints, kernel


@kernel
def shifted_covariances(
    t: Ints, x: Floats, s: Ints, y: Floats, first: int, step: int, lags: int, edges: Ints
) -> Floats:
    """Hayashi and Yoshida's sum at the lags `first + k * step`, shape (len(edges) + 1, lags).

    `x` is seen at the rising times `t`, and `y` at `s`. At lag h, the sum is of the products of
    the moves over (t[i-1], t[i]] and (s[j-1] - h, s[j] - h], where these overlap: that is, where
    s[j-1] - t[i] < h < s[j] - t[i-1]. So each product is added at the start of one range of lags
    and taken off at its end. `edges` are times that cut the moves of `x` into blocks.
    """
    changes = np.zeros((len(edges) + 1, lags + 1))
    moved = np.flatnonzero(y[1:] != y[:-1])
    moves, starts, ends = y[moved + 1] - y[moved], s[moved] - first, s[moved + 1] - first
    # Times are split into whole steps and a rest, which keeps division out of the inner loop.
    start_steps, start_rests = starts // step, starts % step
    end_steps, end_rests = ends // step, ends % step
    reach, low, high, block = (lags - 1) * step, 0, 0, 0
    for i in range(1, len(t)):
        move = x[i] - x[i - 1]
        if move == 0:
            continue
        while block < len(edges) and edges[block] < t[i]:
            block += 1
        while low < len(moves) and ends[low] <= t[i - 1]:
            low += 1
        while high < len(moves) and starts[high] < t[i] + reach:
            high += 1
        row = changes[block]
        since, since_rest = divmod(t[i - 1], step)
        until, until_rest = divmod(t[i], step)
        for j in range(np.uint64(low), np.uint64(high)):  # unsigned: no check for wrapping
            begin = start_steps[j] - until + (start_rests[j] >= until_rest)
            stop = end_steps[j] - since + (end_rests[j] > since_rest)
            row[np.uint64(max(begin, 0))] += move * moves[j]
            row[np.uint64(min(stop, lags))] -= move * moves[j]
    sums = np.empty((len(changes), lags))
    for block in range(len(changes)):
        sums[block] = np.cumsum(changes[block, :lags])
    return sums
