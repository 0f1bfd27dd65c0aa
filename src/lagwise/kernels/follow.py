"""Forecast each asset from the assets that lead it, for many shuffles of one matrix."""

import numpy as np

from lagwise.kernels.jit import Bools, Floats, Ints, kernel


@kernel
def list_leads(matrix: Floats, opposed: Bools, longest: int) -> tuple[Ints, Ints, Floats]:
    """The leads of 1 to `longest` bars, by follower. `opposed` may be empty.

    Asset j's are entries `starts[j]` up to `starts[j + 1]` of the leaders and the lags. A lag is
    negated where the pair moves oppositely.
    """
    n = len(matrix)
    starts = np.empty(n + 1, np.int64)
    leaders, lags = np.empty(n * n // 2 + 1, np.int64), np.empty(n * n // 2 + 1)
    count = starts[0] = 0
    for j in range(n):
        for i in range(n):
            lag = -matrix[j, i]
            leaders[count] = i
            lags[count] = -lag if len(opposed) and opposed[j, i] else lag
            count += (lag >= 1) & (lag <= longest)
        starts[j + 1] = count
    return starts, leaders[:count], lags[:count]


@kernel
def forecast(
    starts: Ints, leaders: Ints, lags: Floats, recent: Floats, shuffles: Ints, first: int, last: int
) -> Floats:
    """The mean forecast for `first` to `last` bars on, shape (books, assets); NaN with no leader.

    For h bars on it is the mean, over the leaders i with a lag of h or more, of
    recent[t + h - lag, i]. A lag between two bars is split between them.
    """
    books, n = shuffles.shape
    bars = len(recent)
    # In the matrix's order, with books innermost, each lead is one short vector operation.
    past, sums = np.empty((n, bars, books)), np.zeros((n, books))
    for book in range(books):
        for i in range(n):
            for back in range(bars):
                past[shuffles[book, i], back, book] = recent[bars - 1 - back, i]
    chosen = np.empty(n, np.int64)
    for j in range(n):
        for ahead in range(first, last + 1):
            count = 0
            for lead in range(starts[j], starts[j + 1]):
                chosen[count] = lead
                count += abs(lags[lead]) >= ahead
            if count == 0:
                for book in range(books if ahead == first else 0):
                    sums[j, book] = np.nan
                break
            share = 1.0 / (count * (last - first + 1))
            for seat in range(count):
                i, lag = leaders[chosen[seat]], lags[chosen[seat]]
                back, weight = int(abs(lag)) - ahead, share if lag > 0 else -share
                part = abs(lag) - ahead - back
                for book in range(books):
                    sums[j, book] += weight * (1.0 - part) * past[i, back, book]
                for book in range(books if part else 0):
                    sums[j, book] += weight * part * past[i, back + 1, book]
    out = np.empty((books, n))
    for book in range(books):
        for j in range(n):
            out[book, j] = sums[shuffles[book, j], book]
    return out
