"""Simulated returns that follow common factors, each asset some bars late."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from lagwise.core.arrays import Bools, Floats, Ints, seal
from lagwise.core.errors import OptionError
from lagwise.core.options import Count, Fraction, NonNegative, Options, Whole
from lagwise.data.market import Market

Share = Annotated[float, Field(ge=0, le=1)]

SCALE = 0.01
MOST_DAYS = 50_000  # beyond this many business days, dates would overflow
WORST_RETURN = -0.99


@dataclass(frozen=True)
class LaggedFactors(Options):
    """The lagged multi-factor model of Zhang, Cucuringu, Shestopaloff and Zohren.

    return[t, i] = 0.01 * (sum over j of loading[i, j] * f[j, t - lag[i, j]] + noise * e[t, i]),
    with f and e independent and of unit variance. Assets form equal blocks, one per factor, and
    a block's lags run from 0 to `max_lag` in equal groups. The defaults are the paper's.

    Attributes:
        n_assets: number of assets.
        n_bars: number of bars.
        n_factors: number of factors.
        max_lag: the longest lag, in bars.
        noise: the noise's standard deviation, where a factor's is 1.
        seed: equal options give equal returns.
        negative: the share of assets whose loadings are negative.
        mixed: the share of assets that also follow a second factor, at a lag drawn at random.
        second_loading: the size of that second loading; the first is 1.
        volatility_spread: each asset is scaled by exp(this * a standard normal draw).
        tail_df: Student's t with these degrees of freedom for f and e; None for normal.
        unrelated: the share of assets that follow no factor, and are as volatile as the rest.
        partial: above 0, lags are partial. The slowest assets make this share of a factor's move
            late, and the rest at once. Each bar of an asset's lag holds 1 / `max_lag` of it.
    """

    n_assets: Annotated[int, Field(ge=2)] = 120
    n_bars: Annotated[int, Field(ge=2)] = 100
    n_factors: Count = 2
    max_lag: Whole = 5
    noise: NonNegative = 1.0
    seed: Whole = 0
    negative: Share = 0.0
    mixed: Share = 0.0
    second_loading: Fraction = 0.7
    volatility_spread: Annotated[float, Field(ge=0, le=2)] = 0.0
    tail_df: Annotated[float, Field(gt=2)] | None = None
    unrelated: Share = 0.0
    partial: Share = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_factors > self.n_assets:
            raise OptionError(
                f"n_factors is {self.n_factors}; it must be at most n_assets, {self.n_assets}."
            )
        if self.mixed and self.n_factors < 2:
            raise OptionError(f"mixed is {self.mixed}, which needs n_factors of 2 or more, not 1.")

    @property
    def assets(self) -> tuple[str, ...]:
        width = max(3, len(str(self.n_assets - 1)))
        return tuple(f"S{number:0{width}}" for number in range(self.n_assets))

    @property
    def labels(self) -> Ints:
        """Each asset's main factor; -1 for one that follows none."""
        follows = self.loadings.any(axis=1)
        return np.where(follows, self._blocks, -1)

    @property
    def lags(self) -> Ints:
        """Bars by which each asset trails its main factor; 0 for one that follows none."""
        return self.factor_lags[np.arange(self.n_assets), self._blocks]

    @property
    def loadings(self) -> Floats:
        """Shape (assets, factors), before volatilities are spread."""
        return self._structure[0]

    @property
    def factor_lags(self) -> Ints:
        """Shape (assets, factors); 0 where the loading is."""
        return self._structure[1]

    @property
    def related(self) -> Bools:
        """The pairs of different assets that share a factor."""
        follows = self.loadings != 0
        pairs: Bools = follows @ follows.T
        np.fill_diagonal(pairs, False)
        return pairs

    @property
    def matrix(self) -> Floats:
        """Bars by which i leads j on the factor that binds them most; 0 if they share none.

        Where two factors bind a pair equally, the first counts.
        """
        return self._pairs[0]

    @property
    def opposed(self) -> Bools:
        """The pairs whose loadings on that factor have opposite signs."""
        return self._pairs[1]

    def returns(self) -> pd.DataFrame:
        """Simple returns, floored at -99%; business days, or hours where days would not fit."""
        rng = np.random.default_rng([self.seed, 1])
        factors = self._draw(rng, (self.n_factors, self.n_bars + self.max_lag))
        values = self._draw(rng, (self.n_bars, self.n_assets))
        values *= np.where(self.labels < 0, np.hypot(self.noise, 1), self.noise)
        for asset, factor in np.argwhere(self.loadings):
            for lag, share in self._shares(self.factor_lags[asset, factor]).items():
                moves = factors[factor, self.max_lag - lag :][: self.n_bars]
                values[:, asset] += share * self.loadings[asset, factor] * moves
        values *= SCALE * rng.lognormal(0, self.volatility_spread, self.n_assets)
        np.maximum(values, WORST_RETURN, out=values)
        step = "B" if self.n_bars <= MOST_DAYS else "h"
        times = pd.date_range("2000-01-03", periods=self.n_bars, freq=step, name="date")
        return pd.DataFrame(values, times, list(self.assets), copy=False)

    def market(self) -> Market:
        """The same returns as a market, with no index."""
        name = "simulated market (lagged factors)"
        return replace(Market.from_returns(self.returns()), name=name)

    @property
    def _blocks(self) -> Ints:
        return np.arange(self.n_assets) * self.n_factors // self.n_assets

    @cached_property
    def _structure(self) -> tuple[Floats, Ints]:
        rng = np.random.default_rng([self.seed, 0])
        n, blocks = self.n_assets, self._blocks
        everyone = np.arange(n)
        loadings, lags = np.zeros((n, self.n_factors)), np.zeros((n, self.n_factors), np.int64)
        place = everyone - np.searchsorted(blocks, blocks)
        loadings[everyone, blocks] = 1
        lags[everyone, blocks] = place * (self.max_lag + 1) // np.bincount(blocks)[blocks]
        negative, mixed, unrelated = (
            rng.permutation(n)[: round(share * n)]
            for share in (self.negative, self.mixed, self.unrelated)
        )
        if len(mixed):
            second = (blocks[mixed] + rng.integers(1, self.n_factors, len(mixed))) % self.n_factors
            loadings[mixed, second] = self.second_loading
            lags[mixed, second] = rng.integers(0, self.max_lag + 1, len(mixed))
        loadings[negative] *= -1
        loadings[unrelated], lags[unrelated] = 0, 0
        return seal(loadings), seal(lags)

    @cached_property
    def _pairs(self) -> tuple[Floats, Bools]:
        matrix, bond = np.zeros((2, self.n_assets, self.n_assets))
        for loading, lag in zip(self.loadings.T, self.factor_lags.T, strict=True):
            product = np.outer(loading, loading)
            stronger = np.abs(product) > np.abs(bond)
            np.copyto(bond, product, where=stronger)
            np.copyto(matrix, lag - lag[:, None], where=stronger)
        return seal(matrix), seal(bond < 0)

    def _shares(self, lag: int) -> dict[int, float]:
        """Of a factor's move, by the bars after which an asset with this lag makes them."""
        if not (self.partial and lag):
            return {lag: 1.0}
        each = self.partial / self.max_lag
        return {0: 1 - lag * each} | dict.fromkeys(range(1, lag + 1), each)

    def _draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
        if self.tail_df is None:
            return rng.standard_normal(shape)
        draws: Floats = rng.standard_t(self.tail_df, shape) * np.sqrt(1 - 2 / self.tail_df)
        return draws
