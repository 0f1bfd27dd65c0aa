"""What strategies and answers from outside the package can do."""

import threading
from dataclasses import dataclass, replace

import numpy as np
import pytest

import lagwise as lw
from tests.engine.samples import (
    FREE,
    PeakLag,
    assert_same_records,
    daily,
    only,
    ragged_market,
    run,
    step_through,
)


class EveryTwentieth:
    """Counts its calls, and reads its book."""

    studies = (lw.Study(PeakLag(), 10),)

    def __init__(self):
        self.calls = 0

    def decide(self, context):
        self.calls += 1
        held = context.weights
        if self.calls % 20 or (finding := context.findings[0]) is None:
            return None
        best = finding.window.assets[finding.answer.matrix.sum(axis=1).argmax()]
        return lw.Target.of({name: weight / 2 for name, weight in held.items()} | {best: 0.5})


def test_state_belongs_to_one_book_of_one_run():
    strategy, market = EveryTwentieth(), ragged_market()
    alone = run(lw.Plan(strategy, placebo=0, ladders=False), market)
    assert alone.record.ledger["turnover"].astype(bool).sum() >= 5
    plan = lw.Plan(strategy, placebo=4)
    judged = run(plan, market)
    assert judged.record.ledger.equals(alone.record.ledger)
    assert [e.net for e in only(lw.Settled, step_through(plan, market))] == alone.returns.tolist()
    later = run(replace(plan, execution=lw.Execution(delay=3)), market)
    np.testing.assert_array_equal(judged.record.by_delay[3], later.returns)
    assert strategy.calls == 0


class Momentum:
    def __init__(self, **options):
        self.options, self.studies = options, (lw.Study(None, 10),)

    def decide(self, context):
        if (finding := context.findings[0]) is None:
            return None
        return lw.Scores(finding.window.assets, finding.recent(10).sum(axis=0), **self.options)


@pytest.mark.parametrize("strategy", [EveryTwentieth(), Momentum(), Momentum(quantile=None)])
@pytest.mark.parametrize("length", [1, 13])
def test_the_length_of_a_block_changes_no_bit(strategy, length, monkeypatch):
    plan, market = lw.Plan(strategy, lw.Sizing(hold=2), placebo=4), ragged_market()
    whole = run(plan, market).record
    assert whole.placebo.nunique(axis=1).max() == 4
    monkeypatch.setattr("lagwise.research.backtests.runner.block_length", lambda *_: length)
    assert_same_records(whole, run(plan, market).record)


def test_scores_get_the_placebo_from_one_call_a_close():
    calls = []

    @dataclass(frozen=True)
    class Fixed:
        def decide(self, context):
            calls.append(context.time)
            return lw.Scores.of({"A": 3, "B": 2, "C": 1, "D": np.nan}, quantile=0.3)

    returns = daily({"A": [0.01] * 30, "B": [0.0] * 30, "C": [-0.01] * 30, "D": [0.07, -0.07] * 15})
    result = run(lw.Plan(Fixed(), execution=FREE), lw.Market.from_returns(returns))
    assert len(calls) == 30
    assert result.weights.iloc[-1].tolist() == [0.5, 0, -0.5, 0]
    assert set(result.record.placebo.iloc[-1].round(9)) == {-0.01, -0.005, 0.005, 0.01}


@dataclass(frozen=True)
class Rule:
    decide: object


def test_a_strategy_sees_the_orders_on_their_way():
    seen = []

    def decide(context):
        seen.append((context.weights, context.pending))
        return lw.Target.of({"A": len(seen) / 10}) if len(seen) < 3 else None

    plan = lw.Plan(Rule(decide), execution=lw.Execution(3, 0), ladders=False)
    market = lw.Market.from_prices(daily({"A": [1] * 5}))
    run(plan, market)
    first, second = {"A": 0.1}, {"A": 0.2}
    assert seen == [
        ({}, ()),
        ({}, (first,)),
        ({}, (first, second)),
        (first, (second,)),
        (second, ()),
    ]
    seen.clear()
    assert run(plan, market[:3]).record.pending["A"].tolist() == [0.1, 0.2]


def test_two_or_three_assets_have_no_placebo_and_the_verdict_says_why():
    market = ragged_market()[["A04", "A05", "A06"]]
    result = run(lw.Plan(Momentum(quantile=0.3)), market)
    assert result.record.placebo.empty
    assert "No placebo ran: fewer than 4 assets" in result.verdict


def test_a_strategy_that_cannot_be_copied_is_told_why():
    with pytest.raises(lw.PluginError, match=r"cannot be copied.*locks"):
        run(lw.Plan(Rule(threading.Lock())), ragged_market())


@dataclass(frozen=True, eq=False)
class Skew(lw.Answer):
    skew: np.ndarray
    bars: int

    by_asset = ("skew",)


CALLS = []


def skew(window):
    CALLS.append(window)
    return Skew(window.assets, (window.returns**3).mean(axis=0), len(window.returns))


skew.version = 1


class BuySkew:
    studies = (lw.Study(skew, 20),)

    def decide(self, context):
        if (finding := context.findings[0]) is None:
            return None
        assert finding.answer.bars == 20
        return lw.Target.of({finding.window.assets[finding.answer.skew.argmax()]: 1.0})


def test_a_new_kind_of_answer_is_cached_shuffled_and_recorded(tmp_path):
    plan, market = lw.Plan(BuySkew(), placebo=5), ragged_market()
    CALLS.clear()
    cold, warm = (lw.backtest(plan, market, workers=1) for _ in range(2))
    assert len(CALLS) == 100
    assert_same_records(cold.record, warm.record)
    assert cold.record.placebo.nunique(axis=1).max() == 5
    lw.save_run(cold, tmp_path / "run")
    kept = lw.load_run(tmp_path / "run").record.answers["skew"]
    assert kept["A03"].iloc[-1] == pytest.approx((market.returns["A03"].tail(20) ** 3).mean())


def test_a_long_runs_draws_are_kept_in_coarser_rows_with_the_same_sums(monkeypatch):
    plan, market = lw.Plan(Momentum(), placebo=5), ragged_market()
    fine = run(plan, market).record
    monkeypatch.setattr("lagwise.engine.journals.DRAW_CELLS", 160)
    coarse = run(plan, market).record
    assert len(coarse.placebo) == 30
    np.testing.assert_allclose((1 + coarse.placebo).prod(), (1 + fine.placebo).prod())
    assert coarse.draws.equals(fine.draws)
    np.testing.assert_allclose(fine.draws["squares"], (fine.invested(fine.placebo) ** 2).sum())
