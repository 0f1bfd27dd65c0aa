from dataclasses import dataclass, replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from benchmarks.study_sweeps import judged
from lagwise.kernels import dtw
from lagwise.metrics.sharpe import Returns
from tests.engine.probes import Probe, assert_same, plan_of, ragged
from tests.metrics.test_search import plain_luckiest, plain_overfitting

DTW = lw.detectors.DTWKMedoids


def assert_points_are(swept, plans, market):
    assert len(swept.table) == swept.returns.shape[1] == len(plans)
    for point, plan in enumerate(plans):
        solo = lw.backtest(plan, market, cache=False)
        np.testing.assert_array_equal(swept.returns[point], solo.returns)
        for key in set(solo.metrics) - {"unranked_sharpe", "own_sharpe"}:  # sweeps run no controls
            np.testing.assert_equal(swept.table[key][point], solo.metrics[key], key)


def with_strategy(plan, **options):
    return replace(plan, strategy=replace(plan.strategy, **options))


def test_each_point_equals_its_solo_run():
    plan = plan_of(sizing=lw.Sizing(vol_target=0.1))
    grid = {"strategy.window": [21, 15], "strategy.span": [1, 30], "execution.delay": [0, 2]}
    plans = [
        replace(with_strategy(plan, window=window, span=span), execution=lw.Execution(delay))
        for window in (21, 15)
        for span in (1, 30)
        for delay in (0, 2)
    ]
    swept = lw.sweep(plan, ragged(), grid)
    assert swept.table["strategy.span"].tolist() == [1, 1, 30, 30] * 2
    assert_points_are(swept, plans, ragged())


def test_whole_detectors_are_swept_with_their_own_options():
    given = [DTW(3, lag="median"), "ccf", {"name": "dtw-kmedoids", "band": 1}, {"band": 1}]
    meant = [given[0], lw.detectors.CCF(), DTW(band=1), DTW(2, band=1)]
    swept = lw.sweep(plan_of(), ragged(), {"strategy.detector": given})
    assert_points_are(swept, [plan_of(detector) for detector in meant], ragged())
    assert swept.table["strategy.detector"].nunique() == 4


def test_another_strategy_keeps_the_detector():
    plan, names = plan_of(), ["lead-lag-baskets", "lead-lag-follow"]
    follow = replace(plan, strategy=lw.strategies.LeadLagFollow(plan.strategy.detector))
    assert_points_are(lw.sweep(plan, ragged(), {"strategy.name": names}), [plan, follow], ragged())


def test_data_is_swept_through_a_function():
    swept = lw.sweep(plan_of(), lambda data: ragged(**data), {"data.bars": [160, 100]})
    solo = lw.backtest(plan_of(), ragged(100))
    np.testing.assert_array_equal(swept.returns[1].dropna(), solo.returns)


def test_points_that_share_a_study_compute_it_once(tmp_path):
    probe = Probe(str(tmp_path / "calls"))
    grid = {"strategy.span": [1, 2, 3], "strategy.detector.lag": [1, 2], "sizing.hold": [1, 5]}
    for workers in (1, 2):
        lw.sweep(plan_of(probe), ragged(), grid, cache=False, workers=workers)
        assert len(probe.calls()) == 2 * 140


@pytest.mark.parametrize("workers", [1, 2])
def test_k_and_mode_share_the_dtw_work(monkeypatch, workers):
    calls = []
    for name in ("distances", "path_lags"):

        def counted(*arguments, name=name, real=getattr(dtw, name)):  # noqa: B008
            calls.append(name)
            return real(*arguments)

        monkeypatch.setattr(dtw, name, counted)
    grid = {"strategy.detector.n_clusters": [2, 3, 4], "strategy.detector.lag": ["mode", "median"]}
    lw.sweep(plan_of(), ragged(), grid, cache=False, workers=workers)
    assert (calls.count("distances"), calls.count("path_lags")) == (140, 3 * 140)


def test_batches_change_nothing_but_the_memory(monkeypatch):
    grid = {"strategy.span": [1, 2], "strategy.window": [21, 10]}
    whole, seen = lw.sweep(plan_of(), ragged(), grid), []
    monkeypatch.setattr(import_module("lagwise.research.backtests.sweep"), "BATCH_BYTES", 1)
    assert_same(whole, lw.sweep(plan_of(), ragged(), grid, progress=lambda *at: seen.append(at)))
    assert seen == sorted(set(seen))
    assert {(160 * done, 640) for done in range(1, 5)} <= set(seen)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"strategy.span": [1, 0]}, "At strategy.span = 0"),
        ({"strategy.window": [21, 500]}, "window is 500 bars"),
        ({"strategy.spam": [1]}, 'Did you mean "span"'),
        ({"strategy.detector": ["ccf", "cff"]}, "no plugin provides"),
        ({"strategy.span": 3}, "must be a list"),
        ({"strategy.span": []}, "must be a list"),
        ({}, "nothing to sweep"),
        ([1, 2], "must map keys"),
        ({"data.start": ["2000-02-01"]}, "only from a scenario"),
        ({"strategy.span": range(1, 101), "seed": range(50)}, "5,000 points; the limit is 4,096"),
    ],
)
def test_every_point_is_checked_before_any_runs(tmp_path, grid, message):
    probe = Probe(str(tmp_path / "calls"))
    with pytest.raises(lw.LagwiseError, match=message):
        lw.sweep(plan_of(probe), ragged(), grid)
    assert not probe.calls()


def test_the_figures_of_the_search_come_from_its_own_trials():
    plan = plan_of(sizing=lw.Sizing(), execution=lw.Execution(cost_bps=0))
    spans = [1, 3, 6, 9, 12]
    swept = lw.sweep(plan, ragged(), {"strategy.span": spans})
    live = swept.returns.iloc[22:].to_numpy()
    assert swept.best == swept.table["sharpe"].idxmax()
    luck, best = plain_luckiest(swept.table["sharpe"]), Returns(live[:, swept.best], 252)
    assert swept.metrics["deflated_sharpe"] == pytest.approx(1 - best.sharpe_estimate.p_value(luck))
    assert swept.metrics["overfitting"] == plain_overfitting(live, 16)
    assert (
        swept.table["sharpe"].between(swept.table["sharpe_low"], swept.table["sharpe_high"]).all()
    )
    solos = [lw.backtest(with_strategy(plan, span=span), ragged()) for span in spans]
    ratios = np.array([[s.metrics["gross_sharpe"], *s.appraisal.placebo_sharpes] for s in solos])
    gains = ratios - ratios.mean(axis=1, keepdims=True)
    best_gains = gains[:, 1:].max(axis=0)
    matched = np.sum(best_gains >= gains[swept.best, 0])
    assert swept.appraisal.placebo_sharpes == pytest.approx(best_gains + ratios[swept.best].mean())
    assert swept.metrics["best_placebo_p_value"] >= solos[swept.best].metrics["placebo_p_value"]
    assert swept.metrics["best_placebo_p_value"] == (1 + matched) / 20


def test_noise_fools_the_naive_p_value_but_not_the_verdict():
    sweeps = [judged(seed, bars=250, draws=19) for seed in range(8)]
    assert sum(swept.real for swept in sweeps) <= 1
    assert sum(swept.metrics["naive_p_value"] <= 0.05 for swept in sweeps) >= 4


def test_a_planted_lead_is_real():
    swept = judged(0, noise=0.5)
    assert swept.real
    assert swept.verdict.startswith("Real: the best of 64 settings")


def test_a_drift_that_any_ranking_collects_is_not_real():
    rng, times = np.random.default_rng(0), pd.bdate_range("2020", periods=200)
    market = lw.Market.from_returns(pd.DataFrame(rng.normal(0.004, 0.01, (200, 12)), times))
    swept = lw.sweep(plan_of(), market, {"strategy.span": [5, 10]})
    assert swept.metrics["spa_p_value"] < 0.01
    assert not swept.real


@dataclass(frozen=True)
class Long:
    asset: str = "flat"
    size: float = 1.0

    def decide(self, context):
        return lw.Target.of({self.asset: self.size})


def test_a_ruined_point_neither_wins_nor_vouches_for_the_winner():
    rng, times = np.random.default_rng(0), pd.bdate_range("2020", periods=500)
    frame = pd.DataFrame(
        {"flat": [0.01, -0.01] * 250, "doomed": rng.normal(0.02, 0.01, 500)}, times
    )
    frame.iloc[-2, 1] = -0.6
    plan, market = lw.Plan(Long(size=2.0)), lw.Market.from_returns(frame)
    swept = lw.sweep(plan, market, {"strategy.asset": ["doomed", "flat"]})
    assert swept.table["p_value"][0] < 0.05 < swept.metrics["spa_p_value"]
    assert (swept.best, swept.real) == (1, False)
    assert "1 of the points were ruined." in swept.warnings


@pytest.mark.parametrize(("size", "bars"), [(0.0, 160), (1.0, 5)])
def test_too_little_trading_gets_no_verdict_of_real(size, bars):
    swept = lw.sweep(lw.Plan(Long("S005", size)), ragged()[:bars], {"seed": [0, 1]})
    assert not swept.real
    assert "too few" in swept.verdict or "No setting can be judged" in swept.verdict
