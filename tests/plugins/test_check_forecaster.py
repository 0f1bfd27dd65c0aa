from dataclasses import dataclass, replace

import numpy as np
import pytest

import lagwise as lw
from lagwise.forecasters import FactorRidge, FromLeaders
from lagwise.testing import CheckFailed, check_causal, check_forecaster


@pytest.mark.parametrize(
    "forecaster",
    [
        "factor-ridge",
        FromLeaders(["BTC"]),
        FromLeaders({"DAL": "XLE", "UAL": "XLE"}),
        {"name": "from-leaders", "detector": "ccf"},
    ],
)
def test_the_built_in_forecasters_pass(forecaster):
    check_forecaster(forecaster)


def test_the_strategy_is_causal():
    check_causal(lw.strategies.LeadLagForecast(window=100))


class IgnoresTheFill:
    def fit(self, window, horizon):
        return FactorRidge().fit(window, replace(horizon, opens=False))


class IgnoresTheDelay:
    def fit(self, window, horizon):
        return FactorRidge().fit(window, replace(horizon, fills=(3, 4, 6)))


class Unseeded:
    def fit(self, window, horizon):
        found = FactorRidge().fit(window, horizon)
        return replace(found, slopes=found.slopes * np.random.default_rng().uniform(1, 2))


class Uncontrolled:
    def fit(self, window, horizon):
        found = FactorRidge().fit(window, horizon)
        return replace(found, own_slopes=found.slopes)


@dataclass
class Unsendable:
    rule: object

    def fit(self, window, horizon):
        return FactorRidge().fit(window, horizon)


class Unanswering:
    def fit(self, window, horizon):
        return window.returns


@pytest.mark.parametrize(
    ("forecaster", "words"),
    [
        (IgnoresTheFill(), "fills at the open"),
        (IgnoresTheDelay(), "fills at the close"),
        (Unseeded(), "repeatability"),
        (Uncontrolled(), "own history"),
        (Unsendable(lambda: None), "another process"),
        (Unanswering(), "not a lw.Forecast"),
    ],
)
def test_each_fault_is_named(forecaster, words):
    with pytest.raises(CheckFailed, match=words):
        check_forecaster(forecaster)
