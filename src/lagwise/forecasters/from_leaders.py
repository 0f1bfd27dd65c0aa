"""Forecast assets from leaders that are named, listed in a table, or found by a detector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lagwise.core.arrays import Floats
from lagwise.core.errors import OptionError, some, suggest
from lagwise.core.forecast import Forecast, Horizon
from lagwise.core.options import Options
from lagwise.core.protocols import Detector
from lagwise.core.study import Length, detect, min_assets
from lagwise.core.window import Window
from lagwise.forecasters.drivers import Drivers, scaled
from lagwise.forecasters.links import links_of
from lagwise.forecasters.regression import LAGS, Lags, regress

KINSHIP_LAGS = 8
MOST_NAMED = 50  # each named leader adds slopes for every asset


@dataclass(frozen=True)
class FromLeaders(Options):
    """Forecast each asset from its own past and its leaders'. Give one of the first three options.

    An asset with no leader gets no forecast, and is traded only as a hedge.

    Attributes:
        leaders: the assets, or the index, that lead all others. Each gets its own slopes. A table
            or a detector given here is taken as `links` or `detector`.
        links: each follower's leaders, averaged into one basket. A mapping from follower to
            leaders, or a frame, CSV or Parquet file with the columns leader, follower and
            optionally weight.
        detector: finds each asset's leaders at every fit. They too make one basket.
        window: the latest bars of the fit's window, at most, that the detector sees.
        lags: the bars of the past that a forecast rests on.
    """

    leaders: tuple[str, ...] = ()
    links: Any = field(default=None, hash=False)
    detector: Detector | None = None
    window: Length = 500
    lags: Lags = LAGS

    def __post_init__(self) -> None:
        options, first = self.__dict__, self.__dict__["leaders"]
        if isinstance(first, Detector) and self.detector is None:
            options.update(leaders=(), detector=first)
        elif isinstance(first, Mapping | pd.DataFrame | pd.Series | Path) and self.links is None:
            options.update(leaders=(), links=first)
        elif isinstance(first, str):
            options["leaders"] = (first,)
        options["links"] = links_of(self.links)
        super().__post_init__()
        options["leaders"] = tuple(dict.fromkeys(self.leaders))
        given = [name for name in ("leaders", "links", "detector") if options[name]]
        if len(given) != 1:
            raise OptionError(
                "from-leaders needs one of leaders, links and detector, and has "
                f'{" and ".join(given) or "none"}. For example: leaders = ["BTC_USDT"].'
            )
        if len(self.leaders) > MOST_NAMED:
            raise OptionError(
                f"from-leaders has {len(self.leaders)} leaders; it takes at most {MOST_NAMED}. "
                "Give more as links, or use factor-ridge."
            )

    @property
    def min_assets(self) -> int:
        return min_assets(self.detector)

    def check_market(self, assets: Sequence[str], times: pd.DatetimeIndex) -> None:
        """A named leader must exist. A table may cover more than the market, but not miss it."""
        known = set(assets)
        for name in self.leaders:
            if name not in known:
                hint = suggest(name, assets, most=8)
                raise OptionError(f'The leader "{name}" is not in the market. {hint}')
        if self.links and not any(k in known and known & set(v) for k, v in self.links.items()):
            raise OptionError(
                f"No link joins two assets of the market. The followers are {some(self.links)}, "
                f"and the market has {some(assets)}. Spell the names alike."
            )

    def fit(self, window: Window, horizon: Horizon) -> Forecast:
        return regress(window, horizon, self._drivers(window), lags=self.lags)

    def _drivers(self, window: Window) -> Drivers:
        column = {name: i for i, name in enumerate((*window.assets, window.index_name))}
        everyone = np.arange(len(window.assets))[:, None]
        if self.leaders:
            present = np.array([column[name] for name in self.leaders if name in column], int)
            weights, follows = Drivers.shared(1.0 * (present[:, None] == np.arange(len(column))))
            return Drivers(weights, np.where(present == everyone, -1, follows))
        weights = np.zeros((len(everyone), len(column)))
        if self.detector is not None:
            weights[:, :-1] = self._detected(self.detector, window).T
        for row, follower in enumerate(window.assets if self.links else ()):
            for leader, weight in self.links.get(follower, {}).items():
                if leader in column and leader != follower:
                    weights[row, column[leader]] = weight
        follows = np.where(weights.any(axis=1, keepdims=True), everyone, -1)
        return Drivers(weights / scaled(window).scales, follows)

    def _detected(self, detector: Detector, window: Window) -> Floats:
        """How much i counts among the leaders of j.

        The detector says who leads. But it also orders strangers, which would drown a true leader,
        so each counts by the most of the follower's variance that it explains at any short lag.
        """
        found = detect(detector, window.mapped(lambda returns: returns[-self.window :]))
        returns, volatility, _ = scaled(window)
        units = returns[:, :-1] / volatility[:, :-1]
        weights = np.zeros(found.matrix.shape)
        for lag in range(min(self.lags, KINSHIP_LAGS) + 1):
            np.maximum(weights, np.square(units[: len(units) - lag].T @ units[lag:]), out=weights)
        weights *= (found.matrix > 0) & found.measured_pairs()
        return weights if found.opposed is None else np.where(found.opposed, -weights, weights)
