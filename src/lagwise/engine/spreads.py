"""Bid-ask spreads, estimated from the bars seen so far."""

import numpy as np

from lagwise.core.arrays import Floats

MEMORY = 2_000  # the mean age of the bars in an estimate; its noise falls only as the fourth root
WARMUP = 20  # bars with a change of price before there is an estimate


class SpreadEstimator:
    """Each asset's full spread as a fraction of its price, and never less than one price step.

    Trades bounce between bid and ask, which shows in how opens and closes sit in their bars.
    """

    def __init__(self, memory: float = MEMORY) -> None:
        self._keep = 1 - 1 / memory
        self._state: Floats = np.zeros((0, 0))

    def update(
        self, open: Floats, high: Floats, low: Floats, close: Floats, returns: Floats
    ) -> Floats:
        """The spread known after each bar's close; NaN until one is known.

        All arrays have shape (bars, slots), and slots may be added between calls. Prices are as
        traded, and NaN where nothing traded. `returns` are adjusted, which reveals the splits.
        """
        from lagwise.kernels.spreads import STATE, estimate_spreads

        if self._state.shape != (close.shape[1], STATE):
            known, self._state = self._state, np.zeros((close.shape[1], STATE))
            self._state.flat[: known.size] = known.ravel()
        return estimate_spreads(open, high, low, close, returns, self._state, self._keep, WARMUP)
