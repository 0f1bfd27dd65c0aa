"""Each asset beside an average of the others: the sums that say which of them moves first."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lagwise.core.arrays import Floats
from lagwise.detectors.innovations import Innovations, lagged_sums, ratio
from lagwise.detectors.links import reverse_weight
from lagwise.metrics.sign_flips import z_of

CLEAR = 2.0  # the z at which a whole market's leads are taken to have the unusual sign


@dataclass(frozen=True)
class Blocks:
    """Runs of consecutive bars, whose signs a test flips together, and the lags that it tries."""

    length: int
    max_lag: int

    def sums(self, earlier: Floats, later: Floats) -> Floats:
        """Of earlier[t - lag] later[t] in each block; shape (blocks, lags, assets)."""
        from lagwise.kernels.block_sums import block_sums

        return block_sums(earlier, later, self.length, self.max_lag)


@dataclass(frozen=True, eq=False)
class Average:
    """One average, which leaves out the asset beside it. Sums are those of `Blocks`.

    Attributes:
        correlation: of each asset with it, at the same bar.
        trailing: the asset's response to the average's past, less the reverse.
        mutual: the two directions' products, added.
        inward: Granger's score of the average's past on the asset.
        mutual_beyond: Granger's scores of the two directions, added.
    """

    correlation: Floats
    trailing: Floats
    mutual: Floats
    inward: Floats
    mutual_beyond: Floats

    @classmethod
    def three(cls, series: Innovations, blocks: Blocks) -> list[Self]:
        """The whole market; each asset's peers; and its strangers, such as another region.

        Weights come from correlations at the same bar, which say nothing of who moves first.
        """
        common, own = series.common, series.own
        market = 1 - np.eye(common.shape[1])
        correlations = market * (common.T @ common) / len(common)
        sizes = np.abs(correlations)
        strangers = market * np.maximum(sizes.sum(axis=0) / (len(sizes) - 1) - sizes, 0)
        itself = blocks.sums(own, own)
        return [
            cls._of(series, weights, blocks, itself)
            for weights in (market, correlations * sizes, strangers)
        ]

    @classmethod
    def _of(cls, series: Innovations, weights: Floats, blocks: Blocks, itself: Floats) -> Self:
        common, own, scaled = series.common, series.own, series.scaled
        average = common @ weights
        product, squares = lagged_sums(common, average, 0), lagged_sums(average, average, 0)
        apart = common - average * ratio(product, squares)  # far less noisy than the asset itself
        apart *= common != 0
        follows, reverse = blocks.sums(average, apart), blocks.sums(apart, average)
        subtracted = [reverse_weight(z, np.mean(z**2) - 1, len(z)) for z in z_of(reverse)]

        average = own @ weights
        inward = blocks.sums(average, own) - itself * (weights * series.slopes).sum(axis=0)
        outward = blocks.sums(own, average) - itself @ (weights * series.slopes.T)

        average = scaled @ weights
        return cls(
            correlation=ratio(product, np.sqrt(squares * lagged_sums(common, common, 0))),
            trailing=follows - np.array(subtracted) * reverse,
            mutual=blocks.sums(average, scaled) + blocks.sums(scaled, average),
            inward=inward,
            mutual_beyond=inward + outward,
        )

    def signs(self, usual: float) -> Floats:
        """Following with one sign looks like leading with the other; the directions' sum tells.

        A lead is expected to have the sign of the correlation, times `usual`; if that is 0, the
        whole market's sums settle it. The closer an asset moves with the average, the noisier its
        own sums are, and the more they need to overturn that. Both kinds of sum must agree.
        """
        parts = self.mutual, self.mutual_beyond
        market = np.maximum(*(z_of(part @ self.correlation) for part in parts))[:, None]
        along = np.where(self.correlation < 0, -1.0, 1.0)
        expected = along * (usual or np.where(market < -CLEAR, -1, 1))
        support = np.maximum(*(expected * z_of(part) for part in parts))
        return np.where(support < -np.abs(self.correlation), -expected, expected)
