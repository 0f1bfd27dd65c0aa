"""Ways to group a window's assets before lags are read inside each group."""

from typing import Literal

import numpy as np

from lagwise.core.arrays import Floats, Ints, seal
from lagwise.core.labels import silhouette_widths
from lagwise.core.window import Window
from lagwise.detectors.standardise import unit_columns

GroupingMethod = Literal["dtw", "euclidean", "manhattan", "cosine", "kmeans", "kshape"]

KMEANS_STARTS = 4


def group(window: Window, grouping: GroupingMethod, band: int, k: int) -> Ints:
    """Each asset's group, from 0 with no number skipped. `band` serves "dtw" alone.

    Series that cannot be told apart stay together, even if that leaves fewer than `k` groups:
    splitting them would have to go by their position.
    """

    def compute() -> Ints:
        from lagwise.kernels.medoids import k_medoids

        if k == 1:
            return seal(np.zeros(len(window.assets), np.int64))
        if grouping == "kmeans":
            from lagwise.kernels.lloyd import kmeans_labels

            labels = kmeans_labels(window.returns, k, KMEANS_STARTS)
        elif grouping == "kshape":
            from lagwise.detectors.kshape import kshape_labels

            labels = kshape_labels(unit_columns(window.returns).T, k)
        else:
            _, labels = k_medoids(distances(window, grouping, band), k)
        numbers: Ints = np.cumsum(np.bincount(labels) > 0) - 1
        return seal(numbers[labels])

    return window.shared(("groups", grouping, band if grouping == "dtw" else 0, k), compute)


def group_by_silhouette(window: Window, grouping: GroupingMethod, band: int, most: int) -> Ints:
    """Of the groupings into 2 to `most`, the one with the best silhouette; on a tie, the fewest."""
    counts = range(2, min(most, len(window.assets) - 1) + 1) or [1]
    apart = distances(window, grouping, band)
    candidates = (group(window, grouping, band, k) for k in counts)
    return max(candidates, key=lambda labels: silhouette(apart, labels))


def silhouette(apart: Floats, labels: Ints) -> float:
    """The mean silhouette width of the assets."""
    return float(silhouette_widths(apart @ np.eye(labels.max() + 1)[labels], labels).mean())


def distances(window: Window, grouping: GroupingMethod, band: int) -> Floats:
    """How far apart a grouping takes every two assets to be; shape (assets, assets)."""
    from lagwise.kernels import dtw

    if grouping in _MEASURES:
        return window.shared(("distances", grouping), lambda: _MEASURES[grouping](window.returns))
    band = band if grouping == "dtw" else 0  # with no room to warp, it is the Euclidean distance
    return window.shared(("distances", band), lambda: dtw.distances(window.returns, band))


def _manhattan(returns: Floats) -> Floats:
    from scipy.spatial.distance import pdist, squareform

    apart: Floats = squareform(pdist(np.ascontiguousarray(returns.T), "cityblock"))
    return apart


def _cosine(returns: Floats) -> Floats:
    """1 - cosine, as half the squared distance of unit vectors, which is exactly 0 for twins."""
    from lagwise.kernels import dtw

    # A series of zeros has no direction, so it is given one at right angles to all the others.
    vectors = np.vstack([returns, ~returns.any(axis=0)])
    apart = dtw.distances(seal(vectors / np.linalg.norm(vectors, axis=0)), 0)
    apart *= apart
    apart /= 2
    return apart


def _shape_based(returns: Floats) -> Floats:
    """k-Shape's own distance: 1 less the highest cross-correlation at any shift."""
    units = unit_columns(returns)
    highest = units.T @ units
    for shift in range(1, len(units)):
        np.maximum(highest, units[:-shift].T @ units[shift:], out=highest)
    apart: Floats = np.maximum(1 - np.maximum(highest, highest.T), 0)
    np.fill_diagonal(apart, 0)
    return apart


_MEASURES = {"manhattan": _manhattan, "cosine": _cosine, "kshape": _shape_based}
