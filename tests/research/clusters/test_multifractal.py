import io
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage

import lagwise as lw
from tests.structure.markets import sector_returns

RETURNS = sector_returns(0, 24, bars=400)
SECTORS = {name: "wxyz"[place % 4] for place, name in enumerate(RETURNS)}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@dataclass(frozen=True, eq=False)
class GivenTree:
    """Answers with a tree whose leaf i is the asset named S00i."""

    tree: np.ndarray

    def cluster(self, window):
        n, tree = len(window.assets), self.tree.copy()
        nodes = np.append(np.argsort(window.assets), np.arange(n, 2 * n - 1))
        tree[:, :2] = nodes[tree[:, :2].astype(int)]
        return lw.Clustering(window.assets, np.zeros(n, int), tree)


def test_the_tables_agree_with_cluster_and_hurst():
    found = lw.multifractal(RETURNS, sectors=SECTORS, bootstrap=3, shuffles=3, q=[3], n_windows=0)
    assets = found.assets
    assert assets["order"].tolist() == lw.cluster(RETURNS, "dbht").order.tolist()
    np.testing.assert_allclose(assets["delta"], lw.hurst(RETURNS)["delta"])
    assert {"h3", "p_shuffle", "validated"} <= set(assets)
    for sector, group in assets.groupby("sector"):
        expected = group.groupby("order")["delta"].agg(["size", "mean", "sem"])
        np.testing.assert_allclose(found.by_order.loc[("sector", sector)], expected)
        row = found.trends.loc[("sector", sector)]
        assert row["correlation"] == pytest.approx(group["order"].corr(group["delta"]))
    counts = [24, assets["multifractal"].sum(), assets["validated"].sum()]
    assert found.trends.loc["overall", "assets"].tolist() == counts
    assert found.rolling.empty


def test_each_rolling_row_is_an_analysis_of_its_own_bars():
    rolling = lw.multifractal(RETURNS, window=100, n_windows=4).rolling
    assert rolling.index.equals(RETURNS.index[[99, 199, 299, 399]])
    bars = RETURNS.iloc[100:200]
    groups, matrix = lw.cluster(bars, "dbht"), bars.ewm(alpha=1 - np.exp(-0.03)).corr().tail(24)
    mean = matrix.to_numpy()[np.triu_indices(24, 1)].mean()
    delta = lw.hurst(bars)["delta"].mean()
    expected = [24, groups.labels.nunique(), mean, groups.order.mean(), delta]
    np.testing.assert_allclose(rolling.iloc[1], expected)


def test_the_order_of_columns_changes_nothing():
    options = {"sectors": SECTORS, "bootstrap": 3, "shuffles": 3, "n_windows": 2}
    one, other = (lw.multifractal(r, **options) for r in (RETURNS, RETURNS.iloc[:, ::-1]))
    pd.testing.assert_frame_equal(one.assets, other.assets[::-1], rtol=1e-12)
    pd.testing.assert_frame_equal(one.trends, other.trends, rtol=1e-12)
    pd.testing.assert_frame_equal(one.rolling, other.rolling, rtol=1e-12)


@pytest.mark.parametrize(("probability", "words"), [(0.2, "rises with"), (0.0, "no evidence")])
def test_the_verdict_finds_the_models_risks_and_not_their_absence(probability, words):
    tree = linkage(np.random.default_rng(0).random((80, 2)), "single")
    model = lw.HierarchicalModel.from_tree(tree, 1e-5 * np.eye(80), 2000, probability)
    assert words in lw.multifractal(model.market(), GivenTree(tree), n_windows=0).verdict


def test_weak_assets_can_be_dropped_from_the_groups():
    fat = RETURNS.assign(**{name: RETURNS[name] ** 3 * 500 for name in RETURNS.columns[:8]})
    found = lw.multifractal(fat, drop_weak=True, n_windows=0)
    strong = found.assets["multifractal"].sum()
    assert 8 <= found.trends.loc["cluster", "assets"].sum() == strong < 24


def test_ragged_flat_and_duplicate_assets():
    odd = RETURNS.assign(flat=0.0, twin=RETURNS["A000"], late=RETURNS["A001"].tail(100))
    odd.iloc[:60, 2] = np.nan
    found = lw.multifractal(odd, window=100, n_windows=4)
    assert "late" in found.notes[0]
    assert "late" not in found.assets.index
    assert found.assets.loc["A002", "bars"] == 340
    assert found.trends["assets"].iloc[0] == 25
    assert found.rolling["assets"].tolist() == [24, 25, 25, 25]  # never the flat one
    assert found.rolling.notna().all(axis=None)
    with pytest.raises(lw.DataError, match="at most half of them zero"):
        lw.multifractal(RETURNS * 0, n_windows=2)


@pytest.mark.parametrize(
    ("returns", "options", "words"),
    [
        (RETURNS, {"window": 500}, "the data has 400"),
        (RETURNS, {"shufles": 5}, 'Did you mean "shuffles"'),
        (RETURNS, {"clusterer": {"name": "wavelet-partial", "level": 1}}, "no dendrogram"),
        (RETURNS.iloc[:, :3], {}, "at least 4 assets"),
        (RETURNS.head(30), {}, "at least 40 returns"),
        (RETURNS.to_numpy(), {}, "pandas or Polars frame"),
    ],
)
def test_bad_input_is_refused(returns, options, words):
    with pytest.raises(lw.LagwiseError, match=words):
        lw.multifractal(returns, **options)


@pytest.fixture
def run(command):
    (100 * (1 + RETURNS).cumprod()).to_csv("prices.csv")
    pd.Series(SECTORS).replace({"w": "[red]w", "x": "=1+1"}).to_csv("sectors.csv")
    usual = ("prices.csv", "--sectors", "sectors.csv", "--set", "n_windows=3")
    return lambda *flags: command("multifractal", *usual, *flags)


def test_the_command_prints_tables_and_a_verdict(run):
    done = run("--shuffles", 19, "--bootstrap", 2, "--set", "clusterer.graph=pmfg")
    assert done.returncode == 0
    for words in ("24 assets, 399 bars", "[red]w", "validated", "mean_order", "shuffled returns"):
        assert words in done.stdout


@pytest.mark.parametrize("table", ["assets", "by-order", "trends", "rolling"])
def test_every_table_comes_in_every_format(run, table):
    rows = json.loads(run("--format", "json").stdout)[table.replace("-", "_")]
    assert json.loads(run("--format", "json", "--table", table).stdout) == rows
    text = run("--format", "csv", "--table", table).stdout
    assert pd.read_csv(io.StringIO(text)).shape == (len(rows), len(rows[0]))
    assert ",=1+1" not in text
    assert len(run("--table", table).stdout.splitlines()) > len(rows)


def test_the_command_refuses_an_unknown_setting(run):
    done = run("--set", "clusterer.grahp=pmfg")
    assert done.returncode == 1
    assert 'Did you mean "graph"' in done.stderr


@pytest.mark.realdata
def test_us_stocks_are_multifractal_with_no_trend_in_order(real_data):
    prices = pd.read_parquet(real_data / "us_stocks_prices.parquet").loc["1997":"2012"]
    market = lw.Market.from_prices(prices.dropna(axis=1), index="SPY")
    found = lw.multifractal(market, n_windows=0)
    assert len(found.assets) == 305
    assert found.assets["delta"].median() == pytest.approx(0.025, abs=0.001)
    assert "no evidence" in found.verdict
