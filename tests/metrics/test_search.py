"""The tests of a search, against plain versions written from their definitions."""

import math
from itertools import combinations

import numpy as np
import pytest
from arch.bootstrap import SPA
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from lagwise.metrics import search
from lagwise.metrics.sharpe import Returns


def sharpe(returns):
    return returns.mean(axis=0) / returns.std(axis=0, ddof=1)


def plain_luckiest(ratios):
    n, gamma = len(ratios), 0.5772156649015329
    highest = (1 - gamma) * stats.norm.ppf(1 - 1 / n) + gamma * stats.norm.ppf(1 - 1 / (n * math.e))
    return ratios.std(ddof=1) * highest


def spa(returns):
    scores = np.array([Returns(column, 1).sharpe_estimate.score() for column in returns.T])
    return search.spa_p_value(returns, scores, int(np.nanargmax(scores)))


def plain_overfitting(returns, splits):
    blocks = np.split(returns[len(returns) % splits :], splits)
    logits = []
    for chosen in combinations(range(splits), splits // 2):
        inside = np.vstack([blocks[b] for b in chosen])
        outside = np.vstack([blocks[b] for b in range(splits) if b not in chosen])
        rank = stats.rankdata(sharpe(outside))[sharpe(inside).argmax()] / (returns.shape[1] + 1)
        logits.append(math.log(rank / (1 - rank)))
    return np.mean(np.array(logits) <= 0)


def trials(seed, bars, n):
    rng = np.random.default_rng(seed)
    shocks = rng.standard_t(4, (bars, n)) + rng.exponential(size=(bars, 1)) - 1
    return rng.uniform(0.002, 0.02, n) * (shocks + rng.normal(0, 0.08, n))


@given(st.integers(0, 999), st.integers(40, 300), st.integers(2, 30))
def test_deflated_sharpe_and_overfitting_agree_with_plain_versions(seed, bars, n):
    returns = trials(seed, bars, n)
    ratios = sharpe(returns)
    assert search.luckiest(ratios) == pytest.approx(plain_luckiest(ratios))
    assert search.overfitting_probability(returns, 6) == plain_overfitting(returns, 6)


def test_overfitting_is_nil_with_one_good_setting_and_undefined_with_too_little():
    returns = trials(0, 800, 10)
    returns[:, 3] += 0.02
    assert search.overfitting_probability(returns) == 0
    assert math.isnan(search.overfitting_probability(returns[:, :1]))
    assert math.isnan(search.overfitting_probability(returns[:20]))


def test_spa_finds_a_quiet_winner_among_loud_losers():
    rng = np.random.default_rng(0)
    returns = rng.normal(0, 0.05, (2500, 8))
    assert spa(returns) > 0.05
    returns[:, 0] = rng.normal(1e-4, 1e-3, 2500)
    returns[:, 1] = 0.0
    assert spa(returns) < 0.01


def test_spa_does_not_count_copies_as_trials():
    returns = np.random.default_rng(1).normal(0.001, 0.01, (300, 1))
    assert spa(returns) == Returns(returns[:, 0], 1).sharpe_estimate.p_value()
    assert spa(np.tile(returns, 20)) == pytest.approx(spa(returns), abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_spa_agrees_with_archs_bootstrap_on_independent_bars(seed):
    rng = np.random.default_rng(seed)
    returns = rng.normal(0.03, 1, (2000, 1)) + rng.normal(0, 0.7, (2000, 8))
    test = SPA(np.zeros(2000), -returns / returns.std(axis=0), 1, 1000, seed=0)
    test.compute()
    assert spa(returns) == pytest.approx(test.pvalues["consistent"], abs=0.07)


@pytest.mark.parametrize("bars", [60, 500])
def test_spa_holds_its_level_on_smoothed_returns(bars, monkeypatch):
    monkeypatch.setattr(search, "SIMULATIONS", 1_000)
    shocks = np.random.default_rng(0).standard_t(5, (400, bars, 9))
    markets = signal.lfilter([1], [1, -0.5], shocks[..., :1] + shocks[..., 1:], axis=1)
    assert 0.02 < np.mean([spa(returns) <= 0.05 for returns in markets]) < 0.085
