from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.data.regime import Regime
from lagwise.structure import DBHT
from tests.structure.markets import clades, sector_returns

CHAIN = [[0, 1], [2, 5], [3, 6], [4, 7]]
REVERSED = [[4, 3], [2, 5], [1, 6], [0, 7]]
VOLATILITY = np.array([1, 2, 3, 4, 5]) * 1e-3
COVARIANCE = (0.6 + 0.4 * np.eye(5)) * np.outer(VOLATILITY, VOLATILITY)
Model = lw.HierarchicalModel


def test_the_closed_form_is_what_simulation_gives():
    model = Model.from_tree(
        [[0, 1], [2, 3], [5, 6], [4, 7]], COVARIANCE, 500_000, [0.1, 0.3, 0.6, 0.9]
    )
    returns = replace(model, memory=20).returns()
    np.testing.assert_allclose(returns.corr(), model.correlation(), atol=0.012)
    np.testing.assert_allclose(returns.std(), VOLATILITY, rtol=0.025)
    assert model.correlation().iloc[0, 2] < 0.52


def test_the_closed_form_by_hand():
    model = Model.from_tree(CHAIN, COVARIANCE, probability=1 / (np.e + 1))
    least = 2 * np.sqrt(np.e) / (np.e + 1)
    np.testing.assert_allclose(model.correlation().iloc[0, 1:], 0.6 * least ** np.arange(4))
    assert model.order().tolist() == [4, 4, 3, 2, 1]
    for certain in (0, 1):
        matrix = Model.from_tree(CHAIN, COVARIANCE, probability=certain).correlation()
        np.testing.assert_allclose(matrix, 0.6 + 0.4 * np.eye(5))


def test_shared_volatility_has_the_stated_memory():
    model = Model.from_tree(CHAIN, 1e-8 * np.eye(5), 200_000, 0, intermittency=0.4, memory=50)
    size = np.log(model.returns().abs()).mean(axis=1)
    found = [size.cov(size.shift(lag)) for lag in (1, 9, 60)]
    np.testing.assert_allclose(found, 0.16 * np.log([25, 5, 1]), atol=0.025)


def test_multifractality_follows_the_order_in_each_regime():
    model = Model([Regime(tree, COVARIANCE, 20_000, 0.2) for tree in (CHAIN, REVERSED)])
    returns = model.returns()
    for regime, half in enumerate((returns.head(20_000), returns.tail(20_000))):
        assert lw.hurst(half)["delta"].corr(model.order(regime)) > 0.9


def test_seeds_and_names():
    named = pd.DataFrame(COVARIANCE, list("abcde"), list("abcde"))
    market = Model.from_tree(CHAIN, named, 50, index="e").market()
    assert (market.assets, len(market), market.periods_per_year) == (tuple("abcd"), 50, 252)
    first, again, other = (Model.from_tree(CHAIN, named, seed=seed).returns() for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_a_fit_takes_each_stretchs_tree_and_covariance():
    returns = sector_returns(0, 20, bars=300).set_axis(pd.date_range("2001", periods=300, freq="W"))
    model = Model.fit(lw.Market.from_returns(returns, "A003"), DBHT(), n_regimes=2)
    later = returns.tail(150)[list(model.assets)]
    np.testing.assert_allclose(model.regimes[1].covariance, later.cov())
    tree = DBHT().cluster(lw.Window(model.assets, later.to_numpy())).tree
    assert clades(model.regimes[1].tree) == clades(tree)
    market = model.market()
    assert (market.index, market.periods_per_year) == ("A003", 52)
    assert market.times.equals(returns.index)
    mirrored = Model.fit(returns.iloc[:, ::-1], DBHT(), n_regimes=2)
    assert mirrored.returns().equals(model.returns())


def test_a_plan_runs_on_the_simulated_market():
    market = Model.fit(sector_returns(0, 12), DBHT(), n_regimes=2).market()
    plan = lw.Plan(lw.strategies.ClusterPortfolio(DBHT(), window=63))
    assert lw.backtest(plan, market).metrics["volatility"] > 0


def test_a_fit_survives_odd_assets_and_few_bars():
    returns = sector_returns(0, 30, bars=20)
    odd = returns.assign(flat=0.0, twin=returns["A000"], late=returns["A001"].tail(3))
    model = Model.fit(odd, DBHT())
    drawn = model.returns()
    assert "late" not in drawn
    assert np.isfinite(drawn).all(axis=None)
    assert np.isfinite(model.correlation()).all(axis=None)
    assert not drawn["flat"].any()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Model.from_tree(CHAIN[:3], COVARIANCE), "not a dendrogram of 5"),
        (lambda: Model.from_tree([[0, 5], [1, 2], [3, 6], [4, 7]], COVARIANCE), "not a dendrogram"),
        (lambda: Model.from_tree(None, COVARIANCE), "tree must be"),
        (lambda: Model.from_tree(CHAIN, -COVARIANCE), "semidefinite"),
        (lambda: Model.from_tree(CHAIN, COVARIANCE * np.nan), "finite"),
        (lambda: Model.from_tree(CHAIN, np.eye(5)), "as decimals"),
        (lambda: Model.from_tree(CHAIN, COVARIANCE, probability=1.5), "from 0 to 1"),
        (lambda: Model.from_tree(CHAIN, COVARIANCE, probability=[]), "each of the 4 merges"),
        (lambda: Model.from_tree(CHAIN, COVARIANCE, 0), "n_bars is 0"),
        (lambda: Model.from_tree(CHAIN, COVARIANCE, assets=["a"]), "same assets"),
        (lambda: Model.from_tree(CHAIN, COVARIANCE, sed=1), 'Did you mean "seed"'),
        (lambda: Model.fit(sector_returns(0, 8), 3), "lw.structure.DBHT"),
        (lambda: Model.fit(sector_returns(0, 8), DBHT(), 0), "n_regimes is 0"),
    ],
)
def test_bad_options_are_refused(make, words):
    with pytest.raises(lw.OptionError, match=words):
        make()
