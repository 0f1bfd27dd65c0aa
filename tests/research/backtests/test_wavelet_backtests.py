import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.detectors import CCF, AtScale, WithinClusters
from lagwise.strategies import ClusterPortfolio, LeadLagBaskets, allocators
from lagwise.structure import WaveletPartial
from tests.structure.test_wavelet_partial import blocks


def portfolio(**options):
    clusterer = WaveletPartial(n_clusters=4, **options)
    return ClusterPortfolio(clusterer, allocators.ClusterEqualWeight(), window=120, every=10)


def weights(strategy, returns, index="M"):
    plan = lw.Plan(strategy, placebo=0, ladders=False)
    return lw.backtest(plan, lw.Market.from_returns(returns, index=index)).weights


@pytest.mark.parametrize(
    "strategy",
    [
        portfolio(),
        portfolio(level=5, boundary="periodic"),
        LeadLagBaskets(AtScale(CCF(), level=2), window=60),
        LeadLagBaskets(WithinClusters(CCF(), WaveletPartial(n_clusters=2), recent=30), window=120),
    ],
)
def test_replacing_the_future_changes_no_earlier_position(strategy):
    returns = blocks(200)
    other = pd.concat([returns.iloc[:160], blocks(200, seed=1).iloc[160:]])
    first, second = weights(strategy, returns), weights(strategy, other)
    assert first.iloc[:160].any().any()
    pd.testing.assert_frame_equal(first.iloc[:160], second.iloc[:160], check_exact=True)
    assert not first.equals(second)


def test_conditioning_on_a_column_or_on_the_index_holds_the_same_book():
    returns = blocks(200)
    by_column = weights(portfolio(given="M"), returns, index=None).reindex_like(returns).fillna(0)
    assert not by_column["M"].any()
    for strategy in (portfolio(), portfolio(given="M")):
        by_index = weights(strategy, returns).reindex_like(returns).fillna(0)
        np.testing.assert_allclose(by_index, by_column, atol=1e-12)


@pytest.mark.parametrize(
    "strategy",
    [
        portfolio(given="typo"),
        portfolio(given=("A0", "typo")),
        LeadLagBaskets(WithinClusters(CCF(), WaveletPartial(given="typo")), window=120),
    ],
)
def test_an_unknown_conditioning_name_is_not_taken_for_the_index(strategy):
    with pytest.raises(lw.OptionError, match='given is "typo", which is neither the index'):
        weights(strategy, blocks(200))


def test_the_index_keeps_its_name_inside_the_joins():
    inner = WithinClusters(CCF(), WaveletPartial(1, given="M", n_clusters=2))
    nested = WithinClusters(AtScale(inner, 1), lw.structure.Linkage(n_clusters=1), recent=80)
    assert weights(LeadLagBaskets(nested, window=120, every=40), blocks(200)).any().any()
    assert lw.leaders(lw.Market.from_returns(blocks(300), index="M"), nested, window=100).windows


def test_a_cached_answer_is_not_reused_once_the_index_has_another_name():
    returns = blocks(200)
    strategy = LeadLagBaskets(WithinClusters(CCF(), WaveletPartial(given="M")), 120, every=40)
    weights(strategy, returns)
    with pytest.raises(lw.OptionError, match='given is "M"'):
        weights(strategy, returns.rename(columns={"M": "N"}), index="N")


def test_a_conditioning_asset_that_stops_trading_is_named_with_the_date():
    returns = blocks(200)
    returns.iloc[150:, 0] = np.nan
    with pytest.raises(lw.OptionError, match=r'\d{4}-\d\d-\d\d.*"A0".*eligible in every window'):
        weights(portfolio(given="A0"), returns)


def test_a_named_index_that_has_not_begun_is_refused():
    returns = blocks(200)
    returns.iloc[:150, -1] = np.nan
    with pytest.raises(lw.DataError, match='"M", the index, which has no returns yet'):
        weights(portfolio(given="M"), returns)
