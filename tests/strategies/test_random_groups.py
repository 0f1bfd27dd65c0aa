from dataclasses import dataclass

import numpy as np
import pytest

import lagwise as lw
from lagwise.strategies import ClusterPortfolio
from lagwise.strategies.allocators.allocate import Grouped
from lagwise.strategies.random_groups import dealt
from tests.engine.samples import daily, ragged_prices


@dataclass(frozen=True)
class Fixed:
    labels: tuple[int, ...]

    def cluster(self, window):
        return lw.Clustering(window.assets, [self.labels[int(name)] for name in window.assets])


def market_of(seed, bars=120, mean=0.0):
    """Nine assets share a factor, and three stand alone."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(0, 0.02, (bars, 1)) * (np.arange(12) < 9)
    return lw.Market.from_returns(daily(mean + shared + rng.normal(0, 0.005, (bars, 12))))


def run(clusterer, market, draws, allocator="cluster-equal-weight", **more):
    strategy = ClusterPortfolio(clusterer, allocator, window=30, every=30, placebo=True)
    return lw.backtest(lw.Plan(strategy, placebo=draws, ladders=False, **more), market)


def test_true_clusters_beat_random_groups():
    result = run(Fixed((0,) * 9 + (1, 2, 3)), market_of(0, 400, 0.002), 99)
    assert result.metrics["placebo_p_value"] <= 0.02
    assert "evidence that the clustering adds something" in result.verdict


def test_random_clusters_pass_by_chance():
    def passes(seed):
        labels = np.random.default_rng(seed).permutation([0] * 7 + [1] * 3 + [2] * 2)
        result = run(Fixed(tuple(labels)), market_of(seed, mean=0.002), 19, seed=seed)
        return result.metrics["placebo_p_value"] <= 0.05

    assert 1 <= sum(map(passes, range(100))) <= 11


def test_a_draw_sees_the_same_returns_and_the_real_book_is_unchanged():
    market = lw.Market.from_prices(ragged_prices(), "IDX")
    whole = run(lw.structure.Linkage(n_clusters=1), market, 3, "cluster-inverse-volatility")
    np.testing.assert_allclose(whole.record.placebo.T, [whole.record.ledger["gross"]] * 3)
    tested = run("dbht", market, 3, "herc")
    plain = lw.backtest(lw.Plan(ClusterPortfolio("dbht", "herc", window=30, every=30)), market)
    assert tested.returns.equals(plain.returns)
    assert tested.record.placebo.iloc[-1].nunique() == 3
    assert "strategy.placebo = true" in plain.verdict


def test_the_tree_moves_with_the_labels_and_an_outsider_stays_out():
    tree = np.array([[0, 1, 1, 2], [2, 4, 2, 3], [3, 5, 3, 4]], float)
    answer = Grouped(tuple("abcd"), np.zeros(4), np.zeros(4), [0, 0, 1, -1], tree)
    found = dealt(answer, np.array([3, 0, 1, 2]))
    assert found.labels.tolist() == [1, 0, 0, -1]
    assert found.tree[:, :2].tolist() == [[1, 2], [0, 4], [3, 5]]


def test_a_cap_in_the_sizing_leaves_an_allocator_fully_invested_or_is_refused():
    def held(**sizing):
        plan = lw.Plan(ClusterPortfolio("linkage", window=30), lw.Sizing(**sizing))
        result = lw.backtest(plan, market_of(0))
        return result.weights[result.record.ledger["turnover"] > 0]

    assert held(max_weight=0.1).max(axis=None) <= 0.1
    np.testing.assert_allclose(held(max_weight=0.1).sum(axis=1), 1, atol=1e-3)
    with pytest.raises(lw.LagwiseError, match=r"cap of 0\.05 needs at least 20 assets"):
        held(max_weight=0.05)
    with pytest.raises(lw.OptionError, match="long only"):
        held(neutral="dollar")
