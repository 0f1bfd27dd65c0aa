"""What `Sizing.neutral` brings to zero: each asset's group, and its loading within that group."""

import numpy as np

from lagwise.core.arrays import Floats, Ints, widened
from lagwise.core.plan import Sizing
from lagwise.engine.costs import NOTHING, Trailing
from lagwise.engine.groups import groups_of
from lagwise.engine.roster import Block
from lagwise.kernels.averages import row_means

BETA_SPAN = 252  # bars
PRIOR_BARS = 10  # a new asset's beta starts at 1, with the weight of this many bars


class Neutrality:
    """Gives each block's loadings and groups, with one row where they do not change."""

    def __init__(self, sizing: Sizing) -> None:
        self._neutral, self._groups = sizing.neutral, groups_of(sizing.neutral)
        self._products, self._squares = Trailing(BETA_SPAN), Trailing(BETA_SPAN)
        self._seen: Floats = np.zeros((1, 0))

    def of(self, block: Block) -> tuple[Floats, Ints]:
        neutral, slots = self._neutral, len(block.columns)
        if neutral is None:
            return NOTHING, np.zeros((0, 0), np.int64)
        loadings = self._betas(block) if neutral == "beta" else np.ones((1, slots))
        groups = None if self._groups is None else self._groups.of(block)
        return loadings, np.zeros((1, slots), np.int64) if groups is None else groups

    def _betas(self, block: Block) -> Floats:
        """Against the index, or else the mean of the assets; as known before each bar."""
        returns = block.returns
        market = (returns[:, block.index] if block.index >= 0 else row_means(returns))[:, None]
        products = returns * market
        both = np.where(np.isnan(products), np.nan, 1.0)
        covariance, variance = (
            self._products.update(products),
            self._squares.update(both * market**2),
        )
        history = np.vstack([widened(self._seen, both.shape[1]), np.nan_to_num(both)]).cumsum(0)
        self._seen = history[-1:]
        with np.errstate(all="ignore"):
            trust = history / (history + PRIOR_BARS)
            betas: Floats = 1 + np.nan_to_num(
                trust * (covariance / variance - 1), posinf=0, neginf=0
            )
        return betas[:-1]
