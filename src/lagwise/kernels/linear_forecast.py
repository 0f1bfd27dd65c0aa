"""The inputs of a linear forecast, and the forecast itself, with the same bits in any block."""

import numpy as np

from lagwise.kernels.jit import Floats, Ints, kernel


@kernel
def mix(returns: Floats, starts: Ints, members: Ints, weights: Floats) -> Floats:
    """The returns of baskets. Basket b is entries `starts[b]` up to `starts[b + 1]`."""
    out = np.zeros((len(returns), len(starts) - 1))
    for t in range(len(returns)):
        for basket in range(len(starts) - 1):
            total = 0.0
            for entry in range(starts[basket], starts[basket + 1]):
                total += weights[entry] * returns[t, members[entry]]
            out[t, basket] = total
    return out


@kernel
def lagged(series: Floats, column: int, ends: Ints, lags: Ints) -> Floats:
    """Shape (ends, stretches): sums over the bars `lags[k]` up to `lags[k + 1]` before each end.

    Each is divided by the root of its length, so that all are about as large as one return.
    """
    values, out = series[:, column].copy(), np.empty((len(ends), len(lags) - 1))
    for k in range(len(lags) - 1):
        unit = (lags[k + 1] - lags[k]) ** -0.5
        for t in range(len(ends)):
            total = 0.0
            for row in range(ends[t] - lags[k + 1], ends[t] - lags[k]):
                total += values[row]
            out[t, k] = total * unit
    return out


@kernel
def inputs_of(own: Floats, baskets: Floats, follows: Ints, scale: float, weights: Floats) -> Floats:
    """One asset's rows: its own lags, then those of each basket it follows, in its own scale."""
    closes, width = own.shape
    out = np.zeros((closes, width * (1 + len(follows))))
    for t in range(closes):
        for k in range(width):
            out[t, k] = own[t, k] * weights[t]
        for seat, basket in enumerate(follows):
            for k in range(width if basket >= 0 else 0):
                out[t, width * (1 + seat) + k] = baskets[basket, t, k] * scale * weights[t]
    return out


@kernel
def weighed(outcomes: Floats, weights: Floats, recency: Floats, widest: Floats) -> Floats:
    """Weighted and clipped, less their mean: a drift is no lead, and slopes must not learn it."""
    out, squares = np.empty(outcomes.shape), max((weights * weights).sum(), 1e-300)
    for span in range(len(widest)):
        mean = 0.0
        for t in range(len(out)):
            most = widest[span] * recency[t]
            out[t, span] = min(max(outcomes[t, span] * weights[t], -most), most)
            mean += out[t, span] * weights[t] / squares
        for t in range(len(out)):
            out[t, span] -= mean * weights[t]
    return out


@kernel
def add_products(sums: Floats, inputs: Floats, outcomes: Floats) -> None:
    """sums[span, t] += outcomes[t, span] * inputs[t]."""
    for span in range(len(sums)):
        for t in range(len(inputs)):
            for k in range(inputs.shape[1]):
                sums[span, t, k] += outcomes[t, span] * inputs[t, k]


@kernel
def predict(
    returns: Floats,
    followed: Floats,
    ends: Ints,
    lags: Ints,
    follows: Ints,
    scales: Floats,
    slopes: Floats,
    own_slopes: Floats,
) -> Floats:
    """Shape (2, ends, assets, spans): with the baskets, and from each asset's own past alone."""
    assets, spans, _ = slopes.shape
    out, whole = np.empty((2, len(ends), assets, spans)), np.ones(len(ends))
    for i in range(assets):
        inputs = inputs_of(lagged(returns, i, ends, lags), followed, follows[i], scales[i], whole)
        for t in range(len(ends)):
            for span in range(spans):
                full = own = 0.0
                for k in range(slopes.shape[2]):
                    full += inputs[t, k] * slopes[i, span, k]
                for k in range(own_slopes.shape[2]):
                    own += inputs[t, k] * own_slopes[i, span, k]
                out[0, t, i, span], out[1, t, i, span] = full, own
    return out


def all_lagged(series: Floats, ends: Ints, lags: Ints) -> Floats:
    """`lagged` for every column, shape (columns, ends, stretches)."""
    out = np.empty((series.shape[1], len(ends), len(lags) - 1))
    for column in range(len(out)):
        out[column] = lagged(series, column, ends, lags)
    return out
