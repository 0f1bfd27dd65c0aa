"""Lagged products of two panels, column by column, added up in blocks of bars."""

import numpy as np

from lagwise.kernels.jit import Floats, kernel


@kernel
def block_sums(earlier: Floats, later: Floats, length: int, max_lag: int) -> Floats:
    """Of earlier[t - lag] later[t]; shape (blocks, lags, columns). The first block may be short."""
    bars, columns = later.shape
    missing = -bars % length
    sums = np.zeros(((bars + missing) // length, max_lag, columns))
    for bar in range(bars):
        now = later[bar]
        for lag in range(1, min(bar, max_lag) + 1):
            total, before = sums[(bar + missing) // length, lag - 1], earlier[bar - lag]
            for column in range(columns):
                total[column] += before[column] * now[column]
    return sums
