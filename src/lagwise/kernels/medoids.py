"""K-medoids by FasterPAM (Schubert and Rousseeuw, 2021), with no randomness.

As there, one pass over the points prices a candidate against all k medoids, and a swap is made as
soon as it is found. Here the pass prices a block of candidates, a vector lane each, and the best of
the block is swapped in. It ends as PAM does, when no single swap lowers the loss.
"""

import numpy as np

from lagwise.kernels.jit import Floats, Ints, inner

BLOCK = 64
ROUNDING = 1e-12  # a swap must save this share of the loss, or rounding could undo it for ever


def k_medoids(distances: Floats, k: int) -> tuple[Ints, Ints]:
    """The `k` medoids of a symmetric matrix, and the place among them of each point's nearest.

    A medoid has no points only if it is at distance 0 from another.
    """
    n = len(distances)
    medoids = np.arange(n, 2 * k * n, 2 * n) // (2 * k)  # evenly spread
    labels = np.empty(n, np.int64)
    _swap_until_stable(distances, medoids, labels, np.empty((2, n)), np.empty((k + 1, BLOCK)))
    return medoids, labels


@inner
def _swap_until_stable(
    distances: Floats, medoids: Ints, labels: Ints, nearest: Floats, changes: Floats
) -> None:
    """Swapping candidate c for medoid m changes the loss by `changes[k, c] + changes[m, c]`."""
    n, k = len(distances), len(medoids)
    width = min(BLOCK, n)
    for j in range(n):
        nearest[1, j] = np.inf
    loss = _assign(distances, medoids, medoids[0], medoids[0], labels, nearest)
    start = tried = 0
    while tried < n:
        first = min(start, n - width)
        for m in range(k + 1):
            for c in range(width):
                changes[m, c] = 0.0
        for j in range(n):
            own, near, second = np.uint64(labels[j]), nearest[0, j], nearest[1, j]
            for lane in range(np.uint64(width)):
                d = distances[j, np.uint64(first) + lane]
                changes[k, lane] += min(d - near, 0.0)
                changes[own, lane] += max(min(d, second) - near, 0.0)
        best, place, joining = -ROUNDING * loss, -1, medoids[0]
        for m in range(k):
            for c in range(width):
                if changes[k, c] + changes[m, c] < best:
                    best, place, joining = changes[k, c] + changes[m, c], m, first + c
        tried += min(width, n - start)
        start = start + width if start + width < n else 0
        if place >= 0:
            leaving, medoids[place], tried = medoids[place], joining, 0
            loss = _assign(distances, medoids, leaving, joining, labels, nearest)


@inner
def _assign(
    distances: Floats, medoids: Ints, left: int, joined: int, labels: Ints, nearest: Floats
) -> float:
    """Update each point's label and distances to its two nearest medoids; return the loss."""
    loss = 0.0
    for j in range(len(distances)):
        if min(distances[left, j], distances[joined, j]) <= nearest[1, j]:
            label, near, second = 0, np.inf, np.inf
            for m in range(len(medoids)):
                d = distances[medoids[m], j]
                label = m if d < near else label
                near, second = min(d, near), min(max(d, near), second)
            labels[j], nearest[0, j], nearest[1, j] = label, near, second
        loss += nearest[0, j]
    return loss
