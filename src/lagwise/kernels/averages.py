"""Running sums, added bar by bar so that they never depend on the length of a block."""

import numpy as np

from lagwise.kernels.jit import Floats, kernel


@kernel
def trailing_means(values: Floats, decay: float, state: Floats) -> Floats:
    """Exponential means by column, skipping NaN. Row t is before row t of `values` is seen.

    There is one row more than in `values`. `state` holds the sums and their weights.
    """
    means = np.empty((len(values) + 1, values.shape[1]))
    for row in range(len(means)):
        for slot in range(values.shape[1]):
            if row and values[row - 1, slot] == values[row - 1, slot]:
                state[0, slot] = decay * state[0, slot] + values[row - 1, slot]
                state[1, slot] = decay * state[1, slot] + 1.0
            means[row, slot] = state[0, slot] / state[1, slot]
    return means


@kernel
def add_moments(returns: Floats, rates: Floats, first: int, moments: Floats) -> None:
    """Add each row of `returns`, less `rates`, to its (entry, count, sum, sum of squares).

    Bars before `first` are compounded into the entry, which joins the first bar that counts. A
    single row of returns serves every row of `moments`.
    """
    for book in range(len(moments)):
        own, (entry, count, total, squares) = returns[book % len(returns)], moments[book]
        for bar in range(len(own)):
            value = own[bar] + entry * (1.0 + own[bar])
            if bar < first:
                entry = value
            else:
                entry, count, value = 0.0, count + 1.0, value - rates[bar]
                total, squares = total + value, squares + value * value
        moments[book, 0], moments[book, 1] = entry, count
        moments[book, 2], moments[book, 3] = total, squares


@kernel
def row_means(values: Floats) -> Floats:
    """Skipping NaN."""
    means = np.empty(len(values))
    for row in range(len(values)):
        total = count = 0.0
        for value in values[row]:
            if value == value:
                total, count = total + value, count + 1.0
        means[row] = total / count
    return means
