"""Michis's clustering: k-means on wavelet partial correlations at one scale."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from lagwise.core.answers import Clustering
from lagwise.core.arrays import Floats, Ints
from lagwise.core.errors import DataError, OptionError
from lagwise.core.labels import by_first_member
from lagwise.core.options import Count, Whole
from lagwise.core.scale import Boundary, Level, OnScale
from lagwise.core.window import Window
from lagwise.structure.partition import Partition, judged
from lagwise.structure.wavelet_moments import (
    INDEX,
    Given,
    coefficients,
    conditioning,
    cosines,
    names_in,
    residuals,
)
from lagwise.structure.wavelet_workings import WaveletWorkings


@dataclass(frozen=True)
class WaveletPartial(OnScale):
    """Group assets that move together at one time scale, beyond what the market explains.

    A conditioning series is in no cluster (label -1), and nor is an asset that is constant or that
    the conditioning series explain entirely.

    Attributes:
        level: the scale. Level j holds the periods from 2**j to 2**(j + 1) bars.
        given: the series to condition on, one name or a list. "index", the default, is the
            market's index if it has one. None conditions on nothing.
        n_clusters: how many groups. Default: chosen by `select`.
        select: "silhouette" takes the widest mean silhouette, on (1 - partial correlation) / 2.
            "elbow" takes the point of the sum-of-squares curve that lies furthest below its chord.
        max_clusters: the most groups that `select` tries.
        wavelet: "la8", or the PyWavelets name of an orthogonal wavelet, such as "haar" or "db2".
        boundary: "drop" uses only the coefficients whose filter lies inside the window.
            "periodic" joins the window's end to its start, as the paper does.
        starts: k-means++ starts, of which the best is kept.
        seed: of those starts.
    """

    level: Level = 3
    given: Given = INDEX
    n_clusters: Count | None = None
    select: Literal["silhouette", "elbow"] = "silhouette"
    max_clusters: Annotated[int, Field(ge=2)] = 10
    wavelet: str = "la8"
    boundary: Boundary = "drop"
    starts: Annotated[int, Field(ge=1, le=100_000)] = 100
    seed: Whole = 0

    has_tree: ClassVar[bool] = False

    @property
    def min_coefficients(self) -> int:
        """Regression uses up one per conditioning series, and a correlation needs two more."""
        return len(names_in(self.given)) + 2

    @property
    def min_bars(self) -> int:
        return self.scale.bars_for(self.min_coefficients)

    @property
    def min_assets(self) -> int:
        return max(2, self.n_clusters or 2)

    def at_horizon(self, bars: float) -> Self:
        """A copy at the level whose periods include `bars`: 2 for a week of days, 4 for a month."""
        if not bars >= 1:
            raise OptionError(f"The horizon is {bars} bars; it must be at least 1.")
        return replace(self, level=max(1, int(bars).bit_length() - 1))

    def cluster(self, window: Window) -> Clustering:
        kept, matrix = self.partial_correlation(window)
        labels = np.full(len(window.assets), -1)
        if self.n_clusters:
            labels[kept] = self._k_means(matrix, self.n_clusters)
        else:
            labels[kept] = self._selected(self.partitions(window, matrix)).labels
        return Clustering(window.assets, labels)

    def workings(self, window: Window, answer: Clustering) -> WaveletWorkings:
        return WaveletWorkings(self, window, answer)

    def partial_correlation(self, window: Window) -> tuple[Ints, Floats]:
        """The window's columns that can be clustered, and their matrix."""
        scale = self.scale
        others, controls = conditioning(window, self.given)
        moves = window.shared(("wavelet", scale), lambda: coefficients(scale, window.returns))
        left, _ = residuals(moves.take(others, axis=1), coefficients(scale, controls))
        moving = left.any(axis=0)
        if not moving.any():
            raise DataError(
                f"No asset moves at level {self.level} once the conditioning series are taken "
                "out. Give assets that are neither constant nor copies of those series."
            )
        return others[moving], cosines(left if moving.all() else left[:, moving])

    def partitions(self, window: Window, matrix: Floats) -> list[Partition]:
        """The best solutions for the window's matrix with 1, 2, ... clusters."""
        return window.shared(("partitions", self), lambda: self._partitions(matrix))

    def _partitions(self, matrix: Floats) -> list[Partition]:
        most = max(min(self.max_clusters, len(matrix) - 1), self.n_clusters or 1)
        found = [judged(matrix, np.zeros(len(matrix), dtype=np.int64))]
        for count in range(2, most + 1):
            labels = self._k_means(matrix, count)
            if labels.max() + 1 < count:  # there are no more distinct assets
                break
            found.append(judged(matrix, labels))
        return found

    def _k_means(self, matrix: Floats, count: int) -> Ints:
        """(1 - rho) / 2 is a quarter of the squared distance between unit residual vectors."""
        from lagwise.kernels.gram_kmeans import gram_kmeans

        draws = np.random.default_rng([self.seed, count]).random((self.starts, count))
        return by_first_member(gram_kmeans(matrix, draws))

    def _selected(self, found: list[Partition]) -> Partition:
        if len(found) < 3:
            return found[-1]
        if self.select == "silhouette":
            return max(found[1:], key=lambda partition: round(partition.widths.mean(), 10))
        within = np.array([partition.within for partition in found])
        below_chord = np.linspace(within[0], within[-1], len(found)) - within
        return found[-1 if within[-1] < 1e-10 else 1 + int(below_chord[1:].round(10).argmax())]
