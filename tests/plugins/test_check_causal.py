from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.strategies import GivenWeights, LeadLagBaskets, LeadLagFollow
from lagwise.testing import CheckFailed, check_causal

MARKET = lw.LaggedFactors(n_assets=12, n_bars=200, n_factors=1).market()


@dataclass(frozen=True)
class Peeks:
    returns: pd.DataFrame
    ahead: int = 1

    def decide(self, context):
        row = self.returns.index.get_loc(context.time) + self.ahead
        later = self.returns.iloc[min(row, len(self.returns) - 1)]
        return lw.Target.of((np.sign(later) / 100).to_dict())


@dataclass(frozen=True)
class Remembers:
    seen: ClassVar[list] = []  # on the class, which no copy escapes

    def decide(self, context):
        self.seen.append(context.time)
        return lw.Target.of({"S000": 1 / len(self.seen)})


def momentum(market):
    return GivenWeights(market.returns.rolling(10).mean())


@pytest.mark.parametrize(
    "strategy",
    [
        LeadLagBaskets(lw.detectors.DTWKMedoids()),
        {"name": "lead-lag-baskets", "detector": "levy-area", "every": "weekly"},
        lw.Plan(LeadLagFollow(lw.detectors.CCF("peak")), lw.Sizing(hold=3, vol_target=0.1)),
        momentum,
    ],
)
def test_sound_strategies_pass(strategy):
    check_causal(strategy)


def test_a_ragged_market_of_prices_serves():
    prices = (1 + MARKET.returns).cumprod()
    prices.iloc[:50, 0] = prices.iloc[120:, 1] = prices.iloc[90:93, 2] = np.nan
    check_causal(LeadLagBaskets(lw.detectors.CCF()), lw.Market.from_prices(prices))


@pytest.mark.parametrize(
    "build",
    [
        lambda market: Peeks(market.returns),
        lambda market: GivenWeights(market.returns.shift(-1)),
        lambda market: GivenWeights(market.returns.rolling(5, center=True).mean()),
        lambda market: GivenWeights(market.returns / market.returns.std() / 100),
        lambda market: GivenWeights(np.sign(market.returns.shift(-1)).iloc[17::50] / 100),
    ],
    ids=["peeks", "shifted", "centred", "scaled by the whole sample", "seldom trades"],
)
def test_a_strategy_built_on_later_bars_fails(build):
    with pytest.raises(
        CheckFailed, match=r"Replacing the bars after \d{4}-.* changed its decision"
    ):
        check_causal(build, MARKET)


@pytest.mark.parametrize("ahead", [1, 3])
def test_an_instance_that_holds_the_future_fails(ahead):
    with pytest.raises(CheckFailed, match=f"Peeks .* foresaw the real returns {ahead} on"):
        check_causal(Peeks(MARKET.returns, ahead), MARKET)


def test_state_kept_between_runs_fails():
    with pytest.raises(CheckFailed, match="Two runs on the same market differ"):
        check_causal(Remembers(), MARKET)


def test_a_strategy_that_never_trades_does_not_pass():
    with pytest.raises(CheckFailed, match="never trades"):
        check_causal(lambda market: GivenWeights(0 * market.returns), MARKET)
