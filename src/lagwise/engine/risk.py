"""The risk that the portfolio stage weighs expected returns against."""

import numpy as np

from lagwise.core.arrays import Floats, widened
from lagwise.kernels.layout import Outlook
from lagwise.kernels.risk import LOADING_STATE, VOLATILITY_STATE, track_loadings, track_volatility

VOL_TARGET = 0.1  # expected returns have no size of their own, so there is always a target


class RiskModel:
    """One common factor and each asset's own moves, from the bars so far."""

    def __init__(self, vol_target: float | None) -> None:
        self._vol_target = vol_target or VOL_TARGET
        self._states = [np.zeros((0, VOLATILITY_STATE)), np.zeros((0, LOADING_STATE))]

    def outlook(self, returns: Floats, usual: Floats) -> Outlook:
        """Take in the next bars. `usual` is the value traded, as known at each of their closes."""
        if (slots := returns.shape[1]) > len(self._states[0]):
            self._states = [widened(state.T, slots).T.copy() for state in self._states]
        volatility = track_volatility(returns, self._states[0])
        shared, size = (
            track_loadings(returns, volatility, self._states[1]),
            np.nan_to_num(volatility),
        )
        own = np.where(size > 0, size * size * (1 - shared * shared), 1.0)
        return Outlook(volatility, own, size * shared, np.nan_to_num(usual), self._vol_target)
