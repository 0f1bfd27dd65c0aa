"""From scores to weights, and weights handed to other assets."""

import numpy as np

from lagwise.kernels.jit import Floats, Ints, kernel

TIE = 1e-12  # scores closer than this, relative to the largest, are equal


@kernel
def permuted(weights: Floats, sources: Ints) -> Floats:
    """Shape (draws, closes, slots): in draw d, slot i has the weight of slot `sources[d, i]`."""
    out = np.empty((len(sources), *weights.shape))
    for draw in range(len(sources)):
        for close in range(len(weights)):
            for slot in range(weights.shape[1]):
                out[draw, close, slot] = weights[close, np.uint64(sources[draw, slot])]
    return out


@kernel
def baskets(scores: Floats, ordered: Floats, share: float, side: float) -> Floats:
    """By row, equal weights that sum to 1 on the `share` of the scores at one `side` (1 or -1).

    Those tied at the edge share what is left. A row whose scores are all equal gets no weights.
    `ordered` is `scores` sorted by row, with the NaNs last.
    """
    weights = np.zeros(scores.shape)
    for row in range(len(scores)):
        n = _count(ordered[row])
        lowest, highest = ordered[row, 0], ordered[row, max(n, 1) - 1]
        tie = TIE * max(-lowest, highest)
        if not highest - lowest > tie:
            continue
        size = max(1, round(share * n))
        edge = ordered[row, n - size if side > 0 else size - 1]
        inside = tied = 0
        for score in scores[row]:
            inside += side * (score - edge) > tie
            tied += abs(score - edge) <= tie
        whole, shared = 1.0 / size, (size - inside) / (tied * size)
        for i in range(scores.shape[1]):
            beyond = side * (scores[row, i] - edge)
            weights[row, i] = whole if beyond > tie else (shared if beyond >= -tie else 0.0)
    return weights


@kernel
def centred_ranks(scores: Floats, order: Ints) -> Floats:
    """By row, each rank less the mean rank; 0 for NaN. Equal scores share their ranks.

    `order` sorts each row, with the NaNs last.
    """
    ranks = np.zeros(scores.shape)
    for row in range(len(scores)):
        values, places, n, first = scores[row], order[row], _count(scores[row]), 0
        while first < n:
            stop = first + 1
            while stop < n and values[places[stop]] == values[places[first]]:
                stop += 1
            for place in range(first, stop):
                ranks[row, places[place]] = (first + stop - n) / 2
            first = stop
    return ranks


@kernel
def _count(scores: Floats) -> int:
    n = 0
    for score in scores:
        n += score == score
    return n


def weights_of(scores: Floats, quantile: float | None, long_only: bool) -> Floats:
    """A book of gross exposure 1 for each row of scores, as `Scores` describes."""
    if quantile is None:
        weights = centred_ranks(scores, np.argsort(scores, axis=1))
        weights = np.maximum(weights, 0.0) if long_only else weights
        gross = np.abs(weights).sum(axis=1, keepdims=True)  # exact, as ranks are halves
        np.divide(weights, gross, out=weights, where=gross > 0)
        return weights
    ordered = np.sort(scores, axis=1)
    top = baskets(scores, ordered, quantile, 1.0)
    return top if long_only else (top - baskets(scores, ordered, quantile, -1.0)) / 2
