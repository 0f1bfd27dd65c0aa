"""Lags read from dynamic time warping paths, inside groups of similar assets."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from lagwise.core.answers import LeadLag, Unit
from lagwise.core.arrays import Ints, seal
from lagwise.core.errors import DataError, OptionError
from lagwise.core.options import Count, Options, Whole
from lagwise.core.window import Window
from lagwise.detectors.grouping import GroupingMethod, group, group_by_silhouette

MOST_CELLS = 2**27  # tracing paths takes 8 bytes per cell, so this is a gigabyte
LARGEST_VALUE = 1e100  # far enough below overflow for any sum of squares


@dataclass(frozen=True)
class DTWKMedoids(Options):
    """Cluster assets by dynamic time warping distance, and read lags from the warping paths.

    Attributes:
        n_clusters: groups of assets; lags are read only inside a group. "silhouette" picks, in
            each window, the number from 2 to `max_clusters` that separates them best.
        band: the longest lag allowed, in bars, or "none" for no limit.
        lag: how the offsets along a path become one lag: their "mode" or their "median".
        grouping: K-medoids under the "dtw", "euclidean", "manhattan" or "cosine" distance, or
            "kmeans", or "kshape". Lags come from warping paths whichever it is.
        max_clusters: the most groups that "silhouette" tries.
    """

    n_clusters: Count | Literal["silhouette"] = 5
    band: Whole | None = 5
    lag: Literal["mode", "median"] = "mode"
    grouping: GroupingMethod = "dtw"
    max_clusters: Annotated[int, Field(ge=2)] = 10

    unit: ClassVar[Unit] = "bars"

    @property
    def min_assets(self) -> int:
        return 2 if self.n_clusters == "silhouette" else max(2, self.n_clusters)

    def detect(self, window: Window) -> LeadLag:
        from lagwise.kernels.dtw import lag_matrix, path_lags

        band = self._band_for(len(window.returns))
        _refuse_overflow(window)
        labels = self._labels(window, band)
        paths = window.shared(
            ("paths", band, labels.tobytes()), lambda: path_lags(window.returns, labels, band)
        )
        matrix = lag_matrix(paths, len(labels), self.lag == "median")
        return LeadLag(window.assets, seal(matrix), self.unit, labels)

    def _band_for(self, bars: int) -> int:
        from lagwise.kernels.dtw import cells

        band = bars - 1 if self.band is None else min(self.band, bars - 1)
        if cells(bars, band) > MOST_CELLS:
            raise OptionError(
                f"band is {self.band or 'none'}, too wide for a window of {bars:,} bars. "
                f"Set it to {(MOST_CELLS // bars - 1) // 2:,} or less, or shorten the window."
            )
        return band

    def _labels(self, window: Window, band: int) -> Ints:
        if self.n_clusters == "silhouette":
            return group_by_silhouette(window, self.grouping, band, self.max_clusters)
        return group(window, self.grouping, band, self.n_clusters)


def _refuse_overflow(window: Window) -> None:
    bar, column = divmod(int(np.abs(window.returns).argmax()), len(window.assets))
    if abs(value := window.returns[bar, column]) > LARGEST_VALUE:
        raise DataError(
            f'The return of "{window.assets[column]}" at bar {bar} is {value:g}, too large to '
            "warp. Correct or drop it."
        )
