from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.engine.samples import FREE, daily

NAMES = [f"A{n:02}" for n in range(12)]
GROUPS = pd.Series(list("xyz") * 4, NAMES)
RNG = np.random.default_rng(0)
RETURNS = daily(RNG.normal(0, 0.01, (330, 3))[:, [0, 1, 2] * 4] + RNG.normal(0, 0.003, (330, 12)))
MARKET = lw.Market.from_returns(RETURNS.set_axis(NAMES, axis=1))
SCORES = daily(RNG.normal(size=(330, 12))).set_axis(NAMES, axis=1)


def plan_of(neutral):
    strategy = lw.strategies.GivenScores(SCORES, quantile=None)
    return lw.Plan(strategy, lw.Sizing(neutral=neutral), FREE, placebo=0, ladders=False)


def test_groups_may_come_from_a_file_and_those_left_out_are_one_more(tmp_path):
    GROUPS[GROUPS != "z"].rename_axis("asset").rename("group").to_csv(tmp_path / "groups.csv")
    result = lw.backtest(plan_of(tmp_path / "groups.csv"), MARKET)
    assert result.weights.abs().sum(axis=1).mean() > 0.5
    np.testing.assert_allclose(result.weights, lw.backtest(plan_of(GROUPS), MARKET).weights)
    assert "form one of their own (A02, A05" in result.warnings[0]


def test_a_clusterers_groups_hold_from_the_bar_after_their_window():
    plan = plan_of(lw.structure.Linkage(n_clusters=3))
    weights = lw.backtest(plan, MARKET).weights
    tilt = weights.T.groupby(GROUPS).sum().abs().max()
    assert tilt.iloc[251] > 1e-3
    assert tilt.iloc[252:].max() < 1e-12 < weights.iloc[252:].abs().sum(axis=1).min()
    assert weights.sum(axis=1).abs().max() < 1e-12
    engine = lw.Engine(plan)  # a stream cannot have seen the future
    held = [e.weights for bar in MARKET for e in engine.step(bar) if isinstance(e, lw.Settled)]
    np.testing.assert_array_equal(held, weights)


@pytest.mark.parametrize("neutral", [GROUPS, "linkage"])
def test_a_hedge_goes_with_the_positions_that_neutrality_cuts(neutral):
    market = lw.Market.from_returns(MARKET.returns, RETURNS.mean(axis=1).rename("IDX"))
    hedged = daily({"A00": [0.75], "A03": [-0.25], "IDX": [-0.5]})
    plan = replace(plan_of(neutral), strategy=lw.strategies.GivenWeights(hedged))
    held = lw.backtest(plan, market).weights.iloc[0]
    assert held[["A00", "A03", "IDX"]].tolist() == pytest.approx([0.25, -0.25, 0])


@pytest.mark.parametrize("neutral", ["dbht", "beta", {"A00": "x", "A01": "x"}])
def test_each_kind_of_neutrality_is_described_and_rebuilt(neutral):
    registry, sizing = lw.Registry(), lw.Sizing(neutral=neutral)
    assert registry.make(lw.Sizing, registry.describe(sizing)) == sizing
    assert replace(sizing, hold=2).neutral == sizing.neutral


@pytest.mark.parametrize(
    ("neutral", "message"),
    [
        ("absent.csv", "a file that exists"),
        ({"Q": "x"}, "none of the assets"),
        (dict(zip(NAMES, NAMES, strict=True)), "a group of its own"),
    ],
)
def test_groups_that_cannot_work_are_refused(neutral, message):
    with pytest.raises(lw.OptionError, match=message):
        lw.backtest(plan_of(neutral), MARKET)
