from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lagwise as lw
from tests.engine.samples import FREE, daily, only, run, step_through

Baskets = lw.strategies.LeadLagBaskets


@dataclass(frozen=True)
class ByScore:
    """Ranks asset number i by `scores[i]`."""

    scores: tuple

    def detect(self, window):
        scores = np.array([self.scores[int(name)] for name in window.assets], float)
        return lw.LeadLag(window.assets, scores[:, None] - scores, unit="score")


def market_of(assets, seed=0, bars=14):
    values = np.random.default_rng(seed).normal(0, 0.03, (bars, assets + 1))
    return daily(values).set_axis([*map(str, range(assets)), "I"], axis=1)


def plain_basket(scores, fraction):
    """Each asset's chance of being among the top scores if ties were broken by lot."""
    size = max(1, round(fraction * len(scores)))
    first, last = (scores.rank(method=method, ascending=False) for method in ("min", "max"))
    return ((size - first + 1) / (last - first + 1)).clip(0, 1) / size


@given(
    scores=st.lists(st.integers(0, 5), min_size=2, max_size=12).filter(np.ptp),
    leaders=st.sampled_from([0.01, 0.25, 0.75, 1]),
    laggers=st.sampled_from([0.25, 0.5]),
    span=st.sampled_from([1, 3, 7]),
    trade=st.sampled_from(["laggers", "leaders", "both"]),
    hedge=st.booleans(),
    excess=st.booleans(),
    every=st.sampled_from([1, 4]),
)
def test_the_rule_against_a_plain_reference(
    scores, leaders, laggers, span, trade, hedge, excess, every
):
    returns = market_of(len(scores))
    rule = Baskets(
        ByScore(tuple(scores)), 5, leaders, laggers, span, trade, hedge, every, excess, 0.04
    )
    result = run(lw.Plan(rule, execution=FREE), lw.Market.from_returns(returns, index="I"))

    signals = returns.drop(columns="I").sub(excess * returns["I"], axis=0).clip(-0.04, 0.04)
    ranking = pd.Series(scores, signals.columns)
    top, bottom = plain_basket(ranking, leaders), plain_basket(-ranking, laggers)
    traded = {"laggers": bottom, "leaders": top, "both": (top + bottom) / 2}[trade]
    assert not result.weights.iloc[:4].any().any()
    for bar in range(6, len(returns)):
        trend = signals.iloc[: bar + 1].tail(span).ewm(span=span, adjust=False).mean().iloc[-1]
        sign = np.sign(round(top @ trend, 15))
        np.testing.assert_allclose(
            result.weights.iloc[bar], [*sign * traded, -sign * hedge], 0, 1e-14
        )


def test_equal_scores_mean_no_position():
    result = run(lw.Plan(Baskets(ByScore((1, 1, 1)), 5)), lw.Market.from_returns(market_of(3), "I"))
    assert not result.weights.any().any()
    assert "never took a position" in result.verdict


def test_the_hedge_is_a_position_that_pays_costs():
    market = lw.Market.from_returns(market_of(2), index="I")
    record = run(lw.Plan(Baskets(ByScore((1, 0)), 5)), market).record
    assert record.ledger.loc[record.start, "turnover"] == 2
    assert record.costs.loc[record.start, "trading"] == pytest.approx(4e-4)


def test_a_decision_gives_the_target_by_name_with_its_hedge():
    market = lw.Market.from_returns(market_of(2), index="I")
    target = only(lw.Decided, step_through(lw.Plan(Baskets(ByScore((1, 0)), 5, 0.5)), market))[
        -1
    ].target
    assert target.assets == market.assets[1:]
    assert target.hedge == -target.weights[0] != 0


def test_the_unranked_book_is_the_rule_with_everyone_in_both_baskets():
    market, detector = lw.Market.from_returns(market_of(4, bars=60), "I"), ByScore((3, 1, 2, 0))
    ranked = run(lw.Plan(Baskets(detector, 5)), market)
    everyone = run(lw.Plan(Baskets(detector, 5, leaders=1, laggers=1)), market)
    np.testing.assert_allclose(ranked.record.unranked["net"], everyone.returns, atol=1e-15)
    assert ranked.metrics["unranked_sharpe"] == pytest.approx(everyone.metrics["sharpe"])
    assert ranked.metrics["sharpe"] != pytest.approx(everyone.metrics["sharpe"])


@pytest.mark.parametrize("option", [{"leaders": 0}, {"span": 0}, {"trade": "all"}, {"window": 1}])
def test_options_out_of_range(option):
    with pytest.raises(lw.OptionError, match=next(iter(option))):
        Baskets(ByScore(()), **option)


def test_a_class_in_place_of_an_instance_is_refused_at_once():
    with pytest.raises(lw.OptionError, match=r"Give an instance: CCF\(\)"):
        lw.strategies.LeadLagBaskets(lw.detectors.CCF)
