"""Regress one series on its own past and another's, in a way that real returns cannot fool.

Least squares gives the few wildest bars most of the say, and its usual errors assume a steady
volatility. Here each bar counts by its volatility, outliers are held back, and the errors come
from the scatter of the bars' own contributions.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lagwise.core.arrays import Bools, Floats, Ints
from lagwise.core.errors import DataError
from lagwise.detectors.innovations import centre, volatility
from lagwise.detectors.links import handicaps, lag_shares, two_tails

SUM_SHARE = 0.15  # of the level, for a lead that is spread over the lags
HUBER = 2.5  # in mean absolute residuals: two standard deviations of a normal series
WILD = 2.0  # times the size that one bar in ten exceeds; a larger regressor is held back
LEAST_ROWS = 10  # for each lag
ROUNDS = 4
LEAST_ERROR = 1e-7  # of the coefficients' scale, so that an exact fit is not all significant


@dataclass(frozen=True, eq=False)
class LagFit:
    """The follower's response to a move of 1 in the leader, at lags 1, 2 and so on."""

    betas: Floats
    covariance: Floats

    @property
    def errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())

    @property
    def z(self) -> Floats:
        return self.betas / self.errors

    @property
    def best(self) -> int:
        """The place of the lag with the most evidence; a longer one needs more."""
        return int(np.argmax(self.z**2 - handicaps(len(self.betas))))

    @property
    def strength(self) -> float:
        """The largest size of z, less its lag's handicap."""
        return float(np.sqrt(np.max(self._tests[0] ** 2 + 2 * np.log(self._tests[1] / self._top))))

    @property
    def p_value(self) -> float:
        """Of no response at any lag, by Šidák's rule over each lag and their sum."""
        z, shares = self._tests
        least = min(float(np.min(two_tails(z) / shares)), (1 - 1e-12) / self._top)
        return float(abs(np.expm1(np.log1p(-least * shares).sum())))

    @property
    def _top(self) -> float:
        return float(self._tests[1][0])

    @property
    def _tests(self) -> tuple[Floats, Floats]:
        """Each one's z, and its share of the level."""
        total = self.betas.sum() / np.sqrt(self.covariance.sum())
        shares = lag_shares(len(self.betas))
        if len(shares) == 1:
            return self.z, shares
        return np.append(self.z, total), np.append((1 - SUM_SHARE) * shares, SUM_SHARE)


@dataclass(frozen=True, eq=False)
class LagRegression:
    """Weighted rows, one per usable bar.

    Attributes:
        bars: each row's place in the series.
        design: the leader's lags, then the follower's, then a constant.
    """

    bars: Ints
    design: Floats
    target: Floats
    weights: Floats
    max_lag: int

    @classmethod
    def of(cls, returns: Floats, max_lag: int) -> Self:
        """`returns` has the leader's column, then the follower's. A missing lag counts as 0."""
        present, centred = ~np.isnan(returns), centre(returns)
        scale = volatility(centred, present, itself=False)
        bars = np.flatnonzero(present[max_lag:, 1] & present[max_lag - 1 : -1, 0]) + max_lag
        if len(bars) < LEAST_ROWS * max_lag:
            raise DataError(
                f"Only {len(bars)} returns of one series come a bar after a return of the other. "
                "Resample to longer bars, which both have."
            )

        windows = sliding_window_view(centred, max_lag, axis=0)[bars - max_lag, :, ::-1]
        past, weights = windows.reshape(len(bars), 2 * max_lag), 1 / scale[bars, 1]
        sizes = np.abs(past) * weights[:, None]
        limits = WILD * np.maximum(np.quantile(sizes, 0.9, axis=0), sizes.mean(axis=0)) + 1e-12
        weights /= np.maximum((sizes / limits).max(axis=1), 1)
        design = np.column_stack([past, np.ones(len(bars))]) * weights[:, None]
        return cls(bars, design, centred[bars, 1] * weights, weights, max_lag)

    def part(self, rows: slice | Bools) -> Self:
        fields = ("bars", "design", "target", "weights")
        return replace(self, **{name: getattr(self, name)[rows] for name in fields})

    def explaining(self, moves: Floats) -> Self:
        """The same regression for some part of the follower's returns, where that is known."""
        known = self.part(~np.isnan(moves[self.bars]))
        return replace(known, target=moves[known.bars] * known.weights)

    def fit(self) -> LagFit:
        """Huber's estimate, with a sandwich covariance that allows for each bar's leverage."""
        lengths = np.linalg.norm(self.design, axis=0)
        lengths[lengths == 0] = 1
        x, y, weights = self.design / lengths, self.target, np.ones(len(self.target))
        for _ in range(ROUNDS):
            weighted = x.T * weights
            betas = _inverse(weighted @ x) @ (weighted @ y)
            residuals = y - x @ betas
            limit = HUBER * np.abs(residuals).mean() + 1e-12
            weights = limit / np.maximum(np.abs(residuals), limit)
        pulls = x @ _inverse((x.T * weights) @ x)
        leverage = np.minimum(weights * np.einsum("ij,ij->i", pulls, x), 0.9)
        # A residual that is held back no longer pushes back, which makes the fit less sure.
        held = weights * residuals / (1 - leverage) * weights.mean() / np.mean(weights == 1)
        lags = slice(self.max_lag)
        influence = pulls[:, lags] * held[:, None]
        least = (LEAST_ERROR * (np.linalg.norm(y) or 1)) ** 2 * np.eye(self.max_lag)
        covariance = (influence.T @ influence + least) / np.outer(lengths[lags], lengths[lags])
        return LagFit(betas[lags] / lengths[lags], covariance)


def _inverse(products: Floats) -> Floats:
    """A follower that copies its leader exactly makes two columns equal."""
    return np.asarray(np.linalg.pinv(products, 1e-10, hermitian=True), float)
