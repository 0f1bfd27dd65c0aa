from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, chisquare, kstest

import lagwise as lw
from lagwise.engine.placebo import Shuffler
from lagwise.research.backtests.runner import Runner
from tests.engine.samples import (
    FREE,
    OneBook,
    PeakLag,
    daily,
    plans,
    ragged_market,
    run,
)


def donors(shuffler, slots):
    """By draw: whose answer each slot gets."""
    return [{slot: row[slot] for slot in slots} for row in shuffler.sources(np.array(slots), 32)]


def test_permutations_stay_uniform_as_assets_enter_and_leave():
    shuffler = Shuffler(draws=4_800, seed=0)
    for slots in ([0, 1, 2, 3], [5, 3, 0, 1, 2, 4], [2, 5, 0], [7, 0, 2, 1], [8, 9, 6, 3]):
        draws = shuffler.sources(np.array(slots), 16)[:, slots].tolist()
        assert all(sorted(draw) == sorted(slots) for draw in draws)
        counts = list(Counter(map(tuple, draws)).values())
        counts += [0] * (np.prod(np.arange(len(slots)) + 1) - len(counts))
        assert chisquare(counts).pvalue > 0.001


def test_a_draw_changes_only_where_an_asset_enters_or_leaves():
    shuffler, slots = Shuffler(draws=50, seed=0), list(range(20))
    first = donors(shuffler, slots)
    assert donors(shuffler, slots[::-1]) == first
    for before, after in zip(first, donors(shuffler, [*slots[1:], 20]), strict=True):
        assert sum(before[slot] != after[slot] for slot in slots[1:]) <= 2


def test_draws_trade_as_much_as_the_real_book():
    """A ranking that lasts keeps most of the basket from bar to bar; a fresh shuffle would not."""
    returns = lw.LaggedFactors(n_assets=40, n_bars=200, noise=0.5).returns() + 0.03
    returns.iloc[:80, :3] = returns.iloc[120:, 20:23] = np.nan
    rule = lw.strategies.LeadLagBaskets(lw.detectors.DTWKMedoids(n_clusters=2), window=40)
    plan = lw.Plan(rule, placebo=20, ladders=False)
    costs = []

    def keep(outcomes):
        costs.append(outcomes[0].report.gross - outcomes[0].report.net)

    Runner(workers=1).run([plan], lw.Market.from_returns(returns), keep)
    real, *draws = np.hstack(costs)[:, 45:].mean(axis=1) / 2e-4  # turnover, at the default fee
    assert real < 0.5
    np.testing.assert_allclose(draws, real, rtol=0.15)


@pytest.mark.parametrize("name", plans())
def test_an_outside_strategy_gets_the_same_placebo(name):
    plan, market = plans()[name], ragged_market()
    together = run(plan, market).record
    singly = run(replace(plan, strategy=OneBook(plan.strategy)), market).record
    assert together.placebo.nunique(axis=1).max() == 5
    np.testing.assert_allclose(singly.placebo, together.placebo, atol=1e-12)
    assert singly.ledger.equals(together.ledger)


def test_the_seed_moves_the_draws_alone_and_a_plan_with_no_detector_has_none():
    plan, market = plans()["baskets"], ragged_market()
    first, second = (run(replace(plan, seed=seed), market).record for seed in (0, 1))
    assert first.ledger.equals(second.ledger)
    assert not first.placebo.equals(second.placebo)
    given = run(lw.Plan(lw.strategies.GivenWeights(first.weights)), market)
    assert given.record.placebo.empty
    assert np.isnan(given.metrics["placebo_p_value"])


RULES = {
    "baskets": lw.strategies.LeadLagBaskets(PeakLag(), window=10, span=2, every=5),
    "follow": lw.strategies.LeadLagFollow(PeakLag(), window=10, every=5),
}


@pytest.mark.parametrize("name", RULES)
def test_on_noise_both_tests_reject_at_their_nominal_rate(name):
    plan = lw.Plan(RULES[name], lw.Sizing(hold=3), FREE, placebo=19, ladders=False)
    found = []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        noise = daily(0.01 * rng.standard_normal((90, 10)) * rng.lognormal(0, 0.3, 10))
        found.append(run(plan, lw.Market.from_returns(noise)).metrics)
    p = pd.DataFrame(found)[["p_value", "placebo_p_value"]]
    for level in (0.05, 0.25):
        assert (p <= level).sum().between(*binom.interval(0.998, len(p), level)).all()
    assert kstest(p["p_value"], "uniform").pvalue > 0.001


@pytest.mark.parametrize("name", RULES)
def test_on_planted_leads_both_tests_reject(name):
    detector = lw.detectors.DTWKMedoids(n_clusters=1)
    rule = replace(RULES[name], detector=detector, window=40)
    if name == "baskets":
        rule = replace(rule, leaders=0.3, laggers=0.3, span=1)
    market = lw.LaggedFactors(30, 500, n_factors=1, max_lag=2, noise=0.7).market()
    result = run(lw.Plan(rule), market)
    assert result.metrics["p_value"] < 0.001
    assert result.metrics["placebo_p_value"] == 0.01
    assert "evidence that the detector adds something." in result.verdict
