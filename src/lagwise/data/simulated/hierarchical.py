"""Simulated returns whose volatility jumps with the risks above each asset in a dendrogram."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field

from lagwise.core.errors import OptionError
from lagwise.core.hierarchy import hierarchy
from lagwise.core.options import Count, Options, Whole, checked, plugin_named
from lagwise.core.protocols import Clusterer
from lagwise.core.threads import single_threaded
from lagwise.core.window import Window
from lagwise.data.market import Market
from lagwise.data.period import MarketPeriod, market_of, well_observed
from lagwise.data.regime import Regime
from lagwise.data.simulated.lagged_factors import MOST_DAYS, WORST_RETURN
from lagwise.kernels.gaussian import stationary_gaussian


@dataclass(frozen=True, eq=False, repr=False)
class HierarchicalModel(Options):
    """The dynamical hierarchical model of Morales, Di Matteo and Aste.

    return[t, i] = e[t, i] * exp(xi[t] + the number of risks above asset i that strike at t),
    rescaled to the variance in the regime's covariance. e is normal with that covariance, and xi
    is normal with covariance intermittency ** 2 * log(memory / (1 + lag)), or 0 at longer lags.

    Attributes:
        regimes: the stretches of time, in order. xi runs on unbroken across them.
        assets: names. Default: S000, S001 and so on.
        intermittency: how much the volatility that all assets share varies.
        memory: the bars over which it is correlated.
        seed: equal options give equal returns.
        times: a date per bar. Default: business days from 2000.
        index: the one of `assets` that is the market's index.
    """

    regimes: Annotated[tuple[Regime, ...], Field(min_length=1)]
    assets: tuple[str, ...] = ()
    intermittency: Annotated[float, Field(ge=0, le=1)] = 0.2
    memory: Count = 800
    seed: Whole = 0
    times: pd.DatetimeIndex | None = None
    index: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = [len(regime.covariance) for regime in self.regimes]
        self.__dict__["assets"] = self.assets or tuple(f"S{i:03}" for i in range(sizes[0]))
        if set(sizes) != {len(self.assets)}:
            raise OptionError(
                f"There are {len(self.assets)} assets, and the regimes have {sizes}. "
                "Give every regime the same assets."
            )
        if self.times is not None and len(self.times) != self.n_bars:
            raise OptionError(
                f"times has {len(self.times)} dates for {self.n_bars} bars. Give one per bar."
            )

    @classmethod
    def from_tree(
        cls,
        tree: ArrayLike,
        covariance: ArrayLike,
        n_bars: int = 1000,
        probability: ArrayLike | None = None,
        **options: Any,
    ) -> Self:
        """A model with one `Regime`. A DataFrame as `covariance` names the assets."""
        if isinstance(covariance, pd.DataFrame):
            options.setdefault("assets", tuple(map(str, covariance.columns)))
        return cls._with((Regime(tree, covariance, n_bars, probability),), options)

    @classmethod
    def fit(
        cls,
        returns: pd.DataFrame | Market,
        clusterer: Clusterer,
        n_regimes: int = 1,
        probability: float | None = None,
        **options: Any,
    ) -> Self:
        """A model with the dates, covariance and dendrogram of each of `n_regimes` equal stretches.

        A market's index is simulated as one more asset. Those with returns on under 80% of the
        bars are left out, and other gaps count as zero. The columns come in canonical order.
        """
        clusterer = plugin_named(Clusterer, clusterer, "clusterer")
        if isinstance(clusterer, type) or not isinstance(clusterer, Clusterer):
            raise OptionError(
                f"clusterer is {clusterer!r}; give a name or an object, as lw.structure.DBHT()."
            )
        market = market_of(returns)
        frame = MarketPeriod.of(market).frame()
        frame = frame.loc[:, well_observed(frame)].fillna(0.0)
        window, _ = Window.from_frame(frame)
        if type(n_regimes) is not int or not 1 <= n_regimes <= len(frame) // 2:
            raise OptionError(
                f"n_regimes is {n_regimes!r}; it must be a count from 1 to {len(frame) // 2}."
            )
        regimes = []
        for stretch in np.array_split(window.returns, n_regimes):
            tree = hierarchy(clusterer, Window(window.assets, stretch)).tree
            with single_threaded():
                regimes.append(Regime(tree, np.cov(stretch.T), len(stretch), probability))
        index = market.index if market.index in window.assets else None
        known = {"assets": window.assets, "times": frame.index, "index": index}
        return cls._with(tuple(regimes), known | options)

    @property
    def n_bars(self) -> int:
        return sum(regime.n_bars for regime in self.regimes)

    def order(self, regime: int = 0) -> "pd.Series[int]":
        """The number of risks above each asset."""
        return pd.Series(self.regimes[regime].exposure.sum(axis=0), self._names, name="order")

    def correlation(self, regime: int = 0) -> pd.DataFrame:
        """The correlation of the returns, in closed form; see `Regime.correlation`."""
        return pd.DataFrame(self.regimes[regime].correlation(), self._names, self._names)

    def returns(self) -> pd.DataFrame:
        """Simple returns, floored at -99%."""
        rng = np.random.default_rng(self.seed)
        lags = np.arange(self.n_bars)
        covariance = self.intermittency**2 * np.log(np.maximum(self.memory / (1 + lags), 1))
        (xi,) = stationary_gaussian(covariance, 1, rng)
        with single_threaded():
            values = np.concatenate([regime.draw(rng) for regime in self.regimes])
        values *= np.exp(xi - covariance[0])[:, None]  # whose mean square is 1
        np.maximum(values, WORST_RETURN, out=values)
        times, step = self.times, "B" if self.n_bars <= MOST_DAYS else "h"
        if times is None:
            times = pd.date_range("2000-01-03", periods=self.n_bars, freq=step, name="date")
        return pd.DataFrame(values, times, self._names, copy=False)

    def market(self) -> Market:
        """The same returns as a market, on which any plan can run."""
        name = "simulated market (hierarchical model)"
        return replace(Market.from_returns(self.returns(), self.index), name=name)

    def __repr__(self) -> str:
        size = f"{len(self.assets):,} assets, {self.n_bars:,} bars"
        return f"HierarchicalModel({size}, regimes={len(self.regimes)})"

    @property
    def _names(self) -> list[str]:
        return list(self.assets)

    @classmethod
    def _with(cls, regimes: tuple[Regime, ...], options: dict[str, Any]) -> Self:
        return cls(regimes, **{key: checked(cls, key, v, key) for key, v in options.items()})
