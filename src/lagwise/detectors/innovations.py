"""Returns on a steady scale, and what is left of them once their own past is taken out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lagwise.core.arrays import Bools, Floats

REACH = 10  # bars on each side that tell the volatility at a bar
FLOOR = 0.2  # the weight of the whole period's volatility, so that a quiet spell is not blown up
CLIP = 3.75  # in mean absolute returns: three standard deviations of a normal series
BARS_PER_LAG = 20  # of an own past; more lags than that would fit noise


@dataclass(frozen=True, eq=False)
class Innovations:
    """Three views of the same returns. Each has shape (bars, assets), and 0 where one is missing.

    Attributes:
        scaled: over the volatility around each bar, clipped, with mean 0 and variance 1.
        common: `scaled` less the autocorrelation of the average asset. One filter for them all
            leaves their leads as they were.
        own: `scaled` less what each asset's own past predicts.
    """

    scaled: Floats
    common: Floats
    own: Floats

    @classmethod
    def of(cls, returns: Floats, max_lag: int) -> Self:
        """`returns` may hold NaN."""
        present = ~np.isnan(returns)
        centred = centre(returns)
        scaled = np.clip(centred / volatility(centred, present), -CLIP, CLIP)
        scaled = _unit_variance(centre(np.where(present, scaled, np.nan)), present)
        order = min(max_lag, max(1, len(scaled) // BARS_PER_LAG))
        sums = np.stack([lagged_sums(scaled, scaled, lag) for lag in range(order + 1)], axis=1)
        common, own = (
            _unit_variance(_filtered(scaled, _autoregression(part)) * present, present)
            for part in (sums.sum(axis=0, keepdims=True), sums)
        )
        return cls(scaled, common, own)

    @cached_property
    def slopes(self) -> Floats:
        """Of `own`, at the same bar: the row's regression on the column."""
        products = self.own.T @ self.own
        return ratio(products, products.diagonal())


def centre(returns: Floats) -> Floats:
    """Less each column's mean; exactly 0 where a value is missing or the column is constant."""
    present = ~np.isnan(returns)
    centred: Floats = np.where(present, returns - np.fmax.reduce(returns), 0.0)
    centred -= centred.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    centred *= present
    return centred


def volatility(centred: Floats, present: Bools, itself: bool = True) -> Floats:
    """The mean absolute return around each bar. It ignores signs, so it can make no lead.

    Args:
        itself: count the bar's own return. That tames outliers, but would shrink a slope.
    """
    sizes = np.abs(centred)
    overall = sizes.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    totals, counts = _around(sizes), _around(present)
    if not itself:
        totals, counts = totals - sizes, counts - present
    nearby = totals / np.maximum(counts, 1)
    blended: Floats = (1 - FLOOR) * nearby + FLOOR * np.where(overall > 0, overall, 1.0)
    return blended


def lagged_sums(earlier: Floats, later: Floats, lag: int) -> Floats:
    """By column, the sum over t of earlier[t - lag] later[t]."""
    sums: Floats = np.einsum("ij,ij->j", earlier[: len(earlier) - lag], later[lag:])
    return sums


def ratio(above: Floats, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    quotient: Floats = above / np.where(below > 1e-9, below, np.inf)
    return quotient


def _around(values: Floats | Bools) -> Floats:
    totals = np.pad(values, ((REACH + 1, REACH), (0, 0))).cumsum(axis=0, dtype=float)
    sums: Floats = totals[2 * REACH + 1 :] - totals[: len(values)]
    return sums


def _unit_variance(series: Floats, present: Bools) -> Floats:
    series *= np.sqrt(ratio(present.sum(axis=0), lagged_sums(series, series, 0)))
    return series


def _autoregression(sums: Floats) -> Floats:
    """Yule and Walker's coefficients, from each row's sums of products at lags 0, 1, 2, ..."""
    lags = np.arange(sums.shape[1] - 1)
    system = sums[:, np.abs(lags - lags[:, None])] + 1e-9 * np.eye(len(lags))
    return np.asarray(np.linalg.solve(system, sums[:, 1:, None])[:, :, 0], float)


def _filtered(series: Floats, coefficients: Floats) -> Floats:
    left = series.copy()
    for lag, weights in enumerate(coefficients.T, 1):
        left[lag:] -= series[:-lag] * weights
    return left
