"""Forecasters: models of each asset's next returns, from its own past and from other assets'."""

from lagwise.forecasters.drivers import Drivers, factors
from lagwise.forecasters.factor_ridge import FactorRidge
from lagwise.forecasters.from_leaders import FromLeaders
from lagwise.forecasters.regression import LinearForecast, regress

__all__ = ["Drivers", "FactorRidge", "FromLeaders", "LinearForecast", "factors", "regress"]
