"""The baskets of assets whose past returns a forecast rests on."""

from typing import NamedTuple, Self

import numpy as np

from lagwise.core.arrays import Floats, Ints
from lagwise.core.window import Window

CLIP = 5.0  # in volatilities: one wild bar must not decide a fit


class Drivers(NamedTuple):
    """Baskets of the window's assets, and which of them each asset is forecast from.

    Attributes:
        weights: shape (baskets, assets + 1), on returns. The last column is the index's.
        follows: shape (assets, seats): numbers of baskets, or -1 for an empty seat. Slopes are
            pooled across assets by seat. An asset that follows no basket gets no forecast.
    """

    weights: Floats
    follows: Ints

    @classmethod
    def shared(cls, weights: Floats) -> Self:
        """Every asset follows every basket."""
        baskets, columns = weights.shape
        return cls(weights, np.tile(np.arange(baskets), (columns - 1, 1)))


class Scaled(NamedTuple):
    """A window's returns, with the index's in a last column, and their size.

    Attributes:
        volatility: as known after each close; infinite where it is not yet known.
        scales: each column's usual volatility.
    """

    returns: Floats
    volatility: Floats
    scales: Floats


def scaled(window: Window) -> Scaled:
    """Computed once for a window, however many forecasters ask."""
    return window.shared("scaled", lambda: _scaled(window))


def factors(window: Window, count: int) -> Drivers:
    """The leading principal components of the returns, each over its volatility."""
    from scipy.linalg import eigh

    returns, volatility, scales = scaled(window)
    units = returns[:, :-1] / volatility[:, :-1]
    assets = units.shape[1]
    count = min(count, assets)
    vectors = eigh(units.T @ units, subset_by_index=(assets - count, assets - 1))[1]
    return Drivers.shared(np.column_stack([vectors.T[::-1], np.zeros(count)]) / scales)


def _scaled(window: Window) -> Scaled:
    from lagwise.kernels.risk import VOLATILITY_STATE, track_volatility

    index = np.zeros(len(window.returns)) if window.index is None else np.nan_to_num(window.index)
    returns = np.column_stack([window.returns, index])
    listed = np.logical_or.accumulate(returns != 0)
    state = np.zeros((returns.shape[1], VOLATILITY_STATE))
    volatility = track_volatility(np.where(listed, returns, np.nan), state)
    known = volatility > 0
    logs = np.log(volatility, where=known, out=np.zeros(volatility.shape))
    scales = np.exp(logs.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    return Scaled(returns, np.where(known, volatility, np.inf), scales)
