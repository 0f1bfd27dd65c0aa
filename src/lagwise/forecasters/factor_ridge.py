"""The default forecaster: assets catch up with the market's main factors."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from lagwise.core.forecast import Forecast, Horizon
from lagwise.core.options import Options
from lagwise.core.window import Window
from lagwise.forecasters.drivers import factors
from lagwise.forecasters.regression import LAGS, Lags, regress


@dataclass(frozen=True)
class FactorRidge(Options):
    """Forecast each asset from its own past and that of the leading principal components.

    Attributes:
        factors: the number of components.
        lags: the bars of the past that a forecast rests on.
    """

    factors: Annotated[int, Field(ge=1, le=50)] = 3
    lags: Lags = LAGS

    def fit(self, window: Window, horizon: Horizon) -> Forecast:
        return regress(window, horizon, factors(window, self.factors), lags=self.lags)
