"""Score a detector's answer against planted lags, and pool the answers of many windows."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lagwise.core.answers import LeadLag, Unit
from lagwise.core.arrays import Bools, Floats, Ints


class Scores(NamedTuple):
    """As defined in `lagwise.core.results.recovery.SCORES`; NaN where undefined."""

    ari: float
    mse: float
    exact: float
    direction: float


@dataclass(frozen=True, eq=False)
class Truth:
    """Planted clusters and lags, and the pairs that share a factor."""

    labels: Ints
    matrix: Floats
    related: Bools

    def score(self, found: LeadLag) -> Scores:
        """`found` must list the assets in the same order. A score has a direction, but no lag."""
        ari = np.nan if found.labels is None else adjusted_rand(self.labels, found.labels)
        direction = (1 + _mean(np.sign(found.matrix[self._leads]))) / 2
        if found.unit != "bars":
            return Scores(ari, np.nan, np.nan, direction)
        errors, n = found.matrix - self.matrix, len(self.labels)
        mse = float(np.vdot(errors, errors)) / (n * (n - 1))
        return Scores(ari, mse, _mean(errors[self.related] == 0), direction)

    @cached_property
    def _leads(self) -> Bools:
        return self.matrix > 0


def adjusted_rand(first: Ints, second: Ints) -> float:
    """Hubert and Arabie's agreement of two partitions. The label -1 is a group like any other.

    scikit-learn's takes longer to check its input than a detector takes over a window.
    """
    rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (first, second))
    both, left, right = (
        float((counts * (counts - 1)).sum())
        for counts in map(np.bincount, (rows * (columns.max() + 1) + columns, rows, columns))
    )
    chance, most = left * right / (len(rows) * (len(rows) - 1)), (left + right) / 2
    return 1.0 if left == right == both else (both - chance) / (most - chance)


class Pool:
    """One answer from those of many windows, which list the same assets in the same order.

    Clusters are cut from the tree of how often two assets were together. A pair in one cluster
    gets the lag it had most often where it was measured, or its mean score.
    """

    def __init__(self, assets: tuple[str, ...]) -> None:
        n = len(assets)
        self._assets = assets
        self._unit: Unit = "bars"
        self._windows = 0
        self._cluster_counts: list[int] = []
        self._together, self._across, self._total = np.zeros((3, n, n))
        self._votes: dict[float, NDArray[np.int32]] = defaultdict(
            lambda: np.zeros((n, n), np.int32)
        )

    def add(self, found: LeadLag) -> None:
        measured = found.measured_pairs()
        self._windows, self._unit = self._windows + 1, found.unit
        if found.labels is not None:
            together = found.labels[:, None] == found.labels
            self._cluster_counts.append(len(np.unique(found.labels)))
            self._together += together
            self._across += measured & ~together
        if found.unit == "bars":
            halves = np.round(2 * found.matrix).astype(np.float32) / 2
            for lag in np.unique(halves[measured]).tolist():
                self._votes[lag] += measured & (halves == lag)
        else:
            self._total += found.matrix

    def answer(self) -> LeadLag:
        matrix = self._modes() if self._unit == "bars" else self._total / self._windows
        if not self._cluster_counts:
            return LeadLag(self._assets, matrix, self._unit)
        labels = self._consensus()
        kept = (labels[:, None] == labels) | (2 * self._across > self._windows)
        return LeadLag(self._assets, matrix * kept, self._unit, labels, kept)

    def _modes(self) -> Floats:
        modes, most = np.zeros((2, *self._total.shape))
        for lag in sorted(self._votes, key=lambda lag: (abs(lag), lag)):
            modes[self._votes[lag] > most] = lag
            np.maximum(most, self._votes[lag], out=most)
        # A tie goes to the lag nearest zero; one between d and -d cancels here.
        balanced: Floats = (modes - modes.T) / 2
        return balanced

    def _consensus(self) -> Ints:
        from scipy.cluster.hierarchy import fcluster, linkage

        apart = (self._windows - self._together)[np.triu_indices(len(self._assets), 1)]
        usual = np.bincount(self._cluster_counts).argmax()
        labels: Ints = fcluster(linkage(apart, "average"), usual, "maxclust") - 1
        return labels


def mean_interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The means along axis 0, and the ends of their 95% intervals by Student's t."""
    from scipy.special import stdtrit

    mean, count = values.mean(axis=0), len(values)
    if count < 2:
        return mean, mean * np.nan, mean * np.nan
    margin = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(count)
    return mean, mean - margin, mean + margin


def _mean(values: Floats | Bools) -> float:
    return float(values.mean()) if values.size else np.nan
