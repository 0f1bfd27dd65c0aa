from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from tests.engine.probes import plan_of, ragged
from tests.research.backtests.test_sweep import Long

GRID = {"strategy.span": [1, 4, 9], "strategy.trade": ["laggers", "leaders"]}
COSTLY = {"cost_bps": 5, "spread_bps": {"S005": 30}, "borrow_rate": 0.02, "financing_rate": 0.05}


def walk(market, grid=GRID, plan=None, **folds):
    return lw.walk_forward(
        plan or plan_of(placebo=0), market, grid, **{"train": 30, "test": 20} | folds
    )


@pytest.mark.parametrize("expanding", [False, True])
@pytest.mark.parametrize("cut", [51, 70, 71, 72, 120])
def test_replacing_the_future_changes_nothing_before_it(cut, expanding):
    market = ragged()
    values = market.values.copy()
    values[cut + 1 :] *= np.random.default_rng(cut).normal(0, 2, values[cut + 1 :].shape)
    real, other = (walk(m, expanding=expanding) for m in (market, replace(market, values=values)))
    time = market.times[cut]
    for part in (
        lambda w: w.result.record.ledger,
        lambda w: w.result.weights,
        lambda w: w.choices.drop(columns="test_sharpe"),
    ):
        pd.testing.assert_frame_equal(part(real)[:time], part(other)[:time], check_exact=True)
    assert not real.returns.equals(other.returns)


@pytest.mark.parametrize("expanding", [False, True])
def test_each_choice_is_the_best_of_its_past(expanding):
    found = walk(ragged(), expanding=expanding)
    assert found.choices.index.tolist() == ragged().times[50::20].tolist()
    for time, choice in found.choices.iterrows():
        past = found.sweep.returns[:time].iloc[21 if expanding else -30 :]
        ratios = np.sqrt(252) * past.mean() / past.std()
        assert choice["point"] == ratios.idxmax()
        assert choice["train_sharpe"] == pytest.approx(ratios.max())
    assert expanding or found.choices["point"].nunique() > 1


@pytest.mark.parametrize("delay", [0, 1, 3])
@pytest.mark.parametrize("costs", [{"cost_bps": 0}, COSTLY])
def test_one_point_is_the_solo_run_once_it_has_bought_in(delay, costs):
    sizing = lw.Sizing(hold=3, vol_target=0.1, no_trade_band=0.2)
    plan = plan_of(sizing=sizing, execution=lw.Execution(delay, **costs), placebo=0)
    found, solo = walk(ragged(), {"seed": [0]}, plan), lw.backtest(plan, ragged())
    entry = ragged().times.get_loc(found.choices.index[0]) + delay
    assert not found.returns.iloc[:entry].any()
    assert (found.returns.iloc[entry] < 0) == (costs is COSTLY)
    # A cost comes out of cash and so lifts the weights a little, which soon dies away.
    gap = (found.returns - solo.returns).abs()
    assert gap.iloc[entry + 1 :].max() < (1e-4 if costs is COSTLY else 1e-15)
    assert gap.iloc[entry + 5 :].max() < 1e-14


@pytest.mark.parametrize("step", ["B", "h"])
def test_a_switch_waits_for_the_delay_and_pays_for_both_books(step):
    wobble = np.tile([0.001, -0.001], 30)
    drift = np.where(np.arange(60) < 22, 0.01, -0.01)
    times = pd.date_range("2020-01-06", periods=60, freq=step)
    frame = pd.DataFrame({"A": wobble + drift, "B": wobble - drift}, times)
    plan = lw.Plan(Long("A"), execution=lw.Execution(delay=2, cost_bps=10))
    market = lw.Market.from_returns(frame, periods_per_year=252)
    found = walk(market, {"strategy.asset": ["A", "B"]}, plan, train=20, test=20)
    assert found.choices["strategy.asset"].to_dict() == {times[21]: "A", times[41]: "B"}
    held = found.result.weights.round(1)
    assert held["A"].tolist() == [0] * 23 + [1] * 20 + [0] * 17
    assert held["B"].tolist() == [0] * 43 + [1] * 17
    paid = found.result.record.costs["trading"]
    np.testing.assert_allclose(paid.iloc[[23, 43]], [0.001, 0.002], rtol=0.02)
    assert found.choices["test_sharpe"].iloc[0] < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": {"execution.cost_bps": [0, 5]}}, "cannot choose"),
        ({"train": 500}, "lower walk_forward.train"),
        ({"test": 0}, "walk_forward.test is 0"),
    ],
)
def test_what_cannot_be_walked_is_refused(options, message):
    with pytest.raises(lw.LagwiseError, match=message):
        walk(ragged(), **options)


def test_on_pure_drift_it_earns_but_so_do_random_rankings():
    rng = np.random.default_rng(0)
    times = pd.bdate_range("2015", periods=700)
    market = lw.Market.from_returns(pd.DataFrame(rng.normal(0.006, 0.01, (700, 12)), times))
    plan = lw.Plan(lw.strategies.LeadLagBaskets(lw.detectors.LevyArea(), every=21))
    walk = lw.walk_forward(plan, market, {"strategy.span": [10, 40]}, train=200, test=100)
    assert walk.verdict.startswith("Profitable")
    assert walk.metrics["placebo_p_value"] > 0.1
    assert "no evidence" in walk.verdict


def test_with_one_point_each_draw_is_that_points_own():
    market = lw.LaggedFactors(n_assets=8, n_bars=300).market()
    plan = lw.Plan(lw.strategies.LeadLagBaskets(lw.detectors.LevyArea()), placebo=5)
    record = lw.walk_forward(plan, market, {"seed": [0]}, train=100, test=50).result.record
    alone = lw.backtest(plan, market).record.placebo
    np.testing.assert_allclose(record.draws["sum"], alone[alone.index > record.start].sum())


def test_at_the_open_it_earns_what_its_one_point_earns():
    market = lw.PartialLeads(n_assets=8, n_bars=400).market()
    rule = lw.strategies.LeadLagBaskets(lw.detectors.LevyArea())
    plan = lw.Plan(rule, execution=lw.Execution(fill="open"), placebo=0)
    walk = lw.walk_forward(plan, market, {"seed": [0]}, train=100, test=50)
    np.testing.assert_allclose(
        walk.returns[-200:], lw.backtest(plan, market).returns[-200:], atol=1e-12
    )
