from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score, silhouette_score

import lagwise as lw
from tests.structure.test_wavelet_partial import blocks


@pytest.fixture
def returns():
    both = blocks(300, strength=2)
    return both.drop(columns="M") - np.outer(both["M"], both.cov()["M"][:-1] / both["M"].var())


@pytest.mark.parametrize("name", ["dbht", "linkage", "wavelet-partial"])
def test_labels_follow_the_frame_and_find_the_blocks(returns, name):
    groups = lw.cluster(returns, name)
    assert groups.labels.index.equals(returns.columns)
    assert adjusted_rand_score(np.arange(20) // 5, groups.labels) == 1
    assert (groups.order is None) == (name == "wavelet-partial")
    backwards = lw.cluster(returns.iloc[:, ::-1], name)
    pd.testing.assert_frame_equal(backwards.table.iloc[::-1], groups.table)
    record = groups.record()
    assert record.selection["silhouette"].idxmax() == 4
    assert len(record.edges) == (54 if name == "dbht" else 0)
    assert list(record.by_scale) == ([1, 2, 3, 4, 5] if name == "wavelet-partial" else [])


def test_tree_order_and_matrix_are_in_the_frames_order(returns):
    groups = lw.cluster(returns, "linkage", method="average")
    pd.testing.assert_frame_equal(groups.correlation, returns.corr())
    distance = np.sqrt((1 - groups.correlation.to_numpy()) / 2)
    tree = linkage(squareform(distance, checks=False), "average")
    np.testing.assert_allclose(cophenet(groups.tree), cophenet(tree))
    assert groups.order.tolist() == lw.Clustering(tuple(returns), np.zeros(20), tree).order.tolist()
    expected = silhouette_score(distance, groups.labels, metric="precomputed")
    assert groups.silhouette.mean() == pytest.approx(expected)


def test_edges_carry_the_correlation_of_the_assets_they_name(returns):
    groups = lw.cluster(returns, "dbht", decay=None)
    matrix = returns.corr()
    for source, target, value in groups.edges.itertuples(index=False):
        assert value == pytest.approx(matrix.loc[source, target])


def test_an_instance_of_ones_own_needs_no_registration(returns):
    @dataclass(frozen=True)
    class ByLastSign:
        def cluster(self, window):
            return lw.Clustering(window.assets, 7 * (window.returns[-1] > 0))

    groups = lw.cluster(returns.set_axis(range(20), axis=1), ByLastSign())
    assert groups.labels.to_dict() == dict(enumerate(7 * (returns.iloc[-1] > 0)))
    assert list(groups.record().clusters.index) == [0, 7]


def test_options_change_an_instance():
    groups = lw.cluster(blocks(), lw.structure.WaveletPartial(level=2), given="M")
    assert groups.clusterer == lw.structure.WaveletPartial(level=2, given="M")


def test_sectors_are_compared_by_name(returns):
    sectors = {f"A{i}": "wxyz"[i // 5] for i in reversed(range(19))}
    groups = lw.cluster(returns, "linkage", sectors=sectors)
    assert groups.sector_agreement == 1
    assert groups.table["sector"].iloc[:19].to_dict() == sectors
    assert sorted(groups.summary["sector_share"]) == [0.8, 1, 1, 1]


def test_the_bootstrap_is_labelled_as_the_orders_are(returns):
    groups = lw.cluster(returns, "dbht")
    assert groups.validate(draws=3)["order"].to_dict() == groups.order.to_dict()
    with pytest.raises(lw.OptionError, match="no dendrogram"):
        lw.cluster(returns, "wavelet-partial").validate()


def test_a_ragged_market_keeps_the_assets_that_are_mostly_there(returns):
    ragged = returns.copy()
    ragged.iloc[:100, 0] = ragged.iloc[:10, 1] = np.nan
    market = lw.Market.from_returns(ragged)
    groups = lw.cluster(market, "linkage")
    expected = lw.cluster(ragged.iloc[:, 1:].fillna(0), "linkage")
    pd.testing.assert_frame_equal(groups.table, expected.table)
    assert groups.notes[0].endswith(": A0.")
    assert "10 of" in groups.notes[1]
    assert len(lw.cluster(market, "linkage", window=200).labels) == 20
    with pytest.raises(lw.DataError, match='"A0" has returns on 67%'):
        lw.cluster(market, "wavelet-partial", given="A0")
    with pytest.raises(lw.DataError, match="Fewer than 2 assets"):
        lw.cluster(lw.Market.from_returns(ragged.iloc[:, :2]), "linkage")
    with pytest.raises(lw.DataError, match='"A0"'):
        lw.cluster(ragged, "linkage")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clusterer": "dbth"}, 'Did you mean "dbht"'),
        ({"level": 3}, "level is not an option"),
        ({"window": 301}, "the data has 300"),
        ({"window": 0}, "at least 2"),
        ({"clusterer": "wavelet-partial", "n_clusters": 21}, "at least 21 assets"),
    ],
)
def test_bad_arguments_are_refused(returns, options, message):
    with pytest.raises(lw.LagwiseError, match=message):
        lw.cluster(returns, **options)


def test_prices_and_reversed_dates_are_refused(returns):
    with pytest.raises(lw.DataError, match="look like prices"):
        lw.cluster((1 + returns).cumprod())
    with pytest.raises(lw.DataError, match="oldest first"):
        lw.cluster(returns.iloc[::-1])
