from dataclasses import replace

import numpy as np
import pytest

import lagwise as lw
from lagwise.strategies import Blend, GivenWeights, Part
from tests.engine.samples import (
    assert_same_records,
    daily,
    only,
    plans,
    ragged_market,
    run,
    step_through,
)

MARKET = ragged_market()
WEIGHTS = (MARKET.returns.iloc[:, 4:].fillna(0) * 5).iloc[::3]


@pytest.mark.parametrize("name", plans())
def test_a_blend_of_one_part_equals_that_part(name):
    plan = plans()[name]
    alone = run(plan, MARKET).record
    part = Part(plan.strategy, replace(plan.sizing, no_trade_band=0))
    account = lw.Sizing(no_trade_band=plan.sizing.no_trade_band)
    blended = run(replace(plan, strategy=Blend({"only": part}), sizing=account), MARKET).record
    for frame in ("ledger", "weights", "placebo", "by_delay", "by_cost"):
        np.testing.assert_allclose(getattr(blended, frame), getattr(alone, frame), atol=1e-12)


def test_a_strategy_and_its_opposite_trade_nothing():
    blend = Blend({"with": GivenWeights(WEIGHTS), "against": GivenWeights(-WEIGHTS)})
    market = lw.Market.from_returns(MARKET.returns.fillna(0))
    record = run(lw.Plan(blend), market).record
    assert not record.ledger["turnover"].any()
    assert record.parts["with"].any()
    np.testing.assert_allclose(record.parts.sum(axis=1), 0, atol=1e-15)


def test_shares_are_relative_and_the_result_is_attributed():
    returns = daily(np.random.default_rng(0).normal(0, [0.01, 0.04], (600, 2))).add_prefix("S")
    holds = {name: GivenWeights(returns[[name]] * 0 + 1) for name in returns}
    market = lw.Market.from_returns(returns)
    fixed = run(lw.Plan(Blend({"S0": Part(holds["S0"], share=3), "S1": holds["S1"]})), market)
    assert fixed.weights.iloc[-1].tolist() == pytest.approx([0.75, 0.25], rel=1e-3)
    plan = lw.Plan(Blend(holds, equal_risk=True), lw.Sizing(vol_target=0.3))
    record = run(plan, market).record
    np.testing.assert_allclose(record.parts.sum(axis=1), record.ledger["gross"], atol=1e-15)
    by_asset = (record.weights.shift() * returns).iloc[1:]
    np.testing.assert_allclose(record.parts[["S0", "S1"]].iloc[1:], by_asset, atol=1e-5)
    first, second = record.parts[["S0", "S1"]].iloc[100:].std()
    assert first == pytest.approx(second, rel=0.1)


def test_blocks_and_stepping_agree_and_parts_keep_their_own_sizing(monkeypatch):
    parts = {"lead": plans()["baskets"], "given": GivenWeights(WEIGHTS)}
    plan = lw.Plan(Blend(parts, equal_risk=True), lw.Sizing(max_weight=0.1), placebo=3)
    result = run(plan, MARKET)
    assert result.record.placebo.nunique(axis=1).max() == 3
    assert [e.net for e in only(lw.Settled, step_through(plan, MARKET))] == result.returns.tolist()
    monkeypatch.setattr("lagwise.research.backtests.runner.block_length", lambda *_: 7)
    assert_same_records(result.record, run(plan, MARKET).record)
