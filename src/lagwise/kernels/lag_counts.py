"""A histogram of lags."""

import numpy as np
from numpy.typing import NDArray

from lagwise.kernels.jit import Bools, Floats, Ints, inner

LONGEST = 1023  # half bars; longer lags share the last bin

_EVERY_PAIR = np.zeros((0, 0), bool)


def count_lags(matrix: Floats, labels: Ints | None, observed: Bools | None) -> Ints:
    """Entry k counts the measured pairs whose lag, either way, is nearest k half bars.

    Measured are the `observed` pairs; or else those that share a label of 0 or more; or else all.
    """
    if labels is None or observed is not None:
        labels = np.zeros(len(matrix), np.int64)
    counts = np.zeros((LONGEST + 1, 4), np.int64)  # four tallies, so equal lags do not queue
    order = labels.argsort(kind="stable").view(np.uint64)
    used = _tally(matrix, labels, order, _EVERY_PAIR if observed is None else observed, counts)
    total: Ints = counts[:used].sum(axis=1)
    return total


@inner
def _tally(
    matrix: Floats, labels: Ints, order: NDArray[np.uint64], observed: Bools, counts: Ints
) -> int:
    """Visit only the pairs that share a label. Return how many bins are in use."""
    start = 0
    for place in range(len(order)):
        i = order[place]
        if labels[i] < 0 or labels[i] != labels[order[start]]:
            start = place
        for other in range(np.uint64(start), np.uint64(place)):
            j = order[other]
            halves = 2.0 * abs(matrix[i, j]) + 0.5
            nearest = np.uint32(halves if halves < LONGEST else LONGEST)
            counts[nearest, other & np.uint64(3)] += observed[i, j] if len(observed) else True
    used = LONGEST
    while used and not counts[used, 0] | counts[used, 1] | counts[used, 2] | counts[used, 3]:
        used -= 1
    return used + 1
