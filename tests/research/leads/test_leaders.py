from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from benchmarks.study_false_leads import lead_free, share_with_a_lead

MODEL = lw.LaggedFactors(n_assets=12, n_bars=600, n_factors=1, max_lag=2, noise=0.5)
AHEAD, BEHIND = set(MODEL.assets[:4]), set(MODEL.assets[8:])


def test_planted_leaders_are_named_with_their_lags():
    market = MODEL.market()
    found = lw.leaders(market, "dtw-kmedoids")
    assert set(found.leaders) == AHEAD
    assert set(found.laggers) == BEHIND
    assert list(found.table["lag"].sort_index()) == list(MODEL.lags - 1)
    assert found.matrix.loc["S000", "S011"] == 2
    assert found.matrix.index.equals(found.table.index)
    assert (found.first, found.last, found.windows) == (market.times[-252], market.times[-1], 12)
    assert found.verdict.startswith("Significant at the 5% level, allowing for all 12 assets")


def test_a_detector_without_clusters_gets_groups_from_leading_to_lagging():
    found = lw.leaders(MODEL.market(), "ccf", variant="lag-one")
    assert found.clustered_by == "flow"
    assert list(found.table["cluster"].sort_index()) == list(MODEL.lags)
    assert found.flow.loc[0, 1] == -found.flow.loc[1, 0] > 0
    assert "lag" not in found.table


def test_scores_are_the_mean_of_each_windows_own():
    frame = MODEL.returns().loc["2000-03-01":"2000-12-31"]
    found = lw.leaders(MODEL.market(), "levy-area", start="2000-03", end="2000", window=30)
    ends = range(len(frame), 29, -30)
    plain = pd.DataFrame(lw.detect(frame.iloc[end - 30 : end], "levy-area").scores for end in ends)
    assert np.allclose(found.table["score"].sort_index(), plain.mean())


@pytest.mark.parametrize("detector", [None, "dtw-kmedoids", "ccf", "levy-area"])
def test_false_leads_come_at_about_the_stated_rate(detector):
    frames = (lead_free(seed, 0.5 * (seed % 2), assets=10) for seed in range(240))
    assert abs(share_with_a_lead(frames, detector) - 0.05) <= 2.5 * np.sqrt(0.05 * 0.95 / 240)


def test_a_ranker_whose_scores_are_all_positive_finds_no_false_lead():
    class Busiest:
        def rank(self, found):
            return np.abs(found.matrix).sum(axis=1)

    found = lw.leaders(lw.Market.from_returns(lead_free(0, 0.0)), "ccf", ranker=Busiest())
    assert found.verdict.startswith("No significant lead")


@pytest.mark.parametrize(("bars", "windows"), [(110, 5), (15, 1)])
def test_too_few_windows_are_ranked_but_not_tested(bars, windows):
    found = lw.leaders(MODEL.market()[:bars], "dtw-kmedoids")
    assert found.table["p_value"].isna().all()
    assert not found.leaders
    assert f"takes 6 windows, and these bars make {windows}" in found.verdict


def test_assets_may_come_and_go():
    frame = MODEL.returns().assign(stale=0.0, empty=np.nan)
    frame.iloc[:210, 0] = frame.iloc[400:, 11] = frame.iloc[::10, 5] = np.nan
    frame.iloc[12:54, 1:] = np.nan
    found = lw.leaders(lw.Market.from_returns(frame.iloc[12:]), "dtw-kmedoids", start="2000")
    assert "S000" in found.leaders
    assert "S011" in found.laggers
    assert found.table.loc["S011", "cluster"] == -1
    assert found.table.loc["S011", "lag"] > 0
    assert found.table.loc["S005", "windows"] == found.windows > found.table.loc["S000", "windows"]
    assert "stale, empty" in found.notes[-1]


def test_windows_with_too_few_assets_are_skipped_and_counted():
    frame = MODEL.returns().tail(252).copy()
    frame.iloc[:42, 1:] = np.nan
    found = lw.leaders(lw.Market.from_returns(frame), "ccf")
    assert found.windows == 10
    assert found.notes[-1].endswith("eligible assets: 2.")


def test_the_index_is_subtracted_and_never_ranked():
    frame = MODEL.returns()
    index = np.random.default_rng(0).normal(0, 0.03, len(frame))
    market = lw.Market.from_returns(frame.add(index, axis=0).assign(SPY=index), index="SPY")
    pd.testing.assert_frame_equal(lw.leaders(market).table, lw.leaders(MODEL.market()).table)


def test_hidden_bars_and_former_members_stay_out():
    market = MODEL.market()
    members = np.ones(market.values.shape, bool)
    members[:, 3] = False
    found = lw.leaders(replace(market, members=members, hidden=np.arange(600) >= 590), "ccf")
    assert "S003" not in found.table.index
    assert found.last == market.times[589]


@pytest.mark.parametrize("detector", [None, "ccf"])
def test_workers_and_the_order_of_columns_change_nothing(detector):
    frame = lead_free(1, 0.2)
    one = lw.leaders(lw.Market.from_returns(frame), detector, workers=1)
    two = lw.leaders(lw.Market.from_returns(frame.iloc[:, ::-1]), detector, workers=2)
    pd.testing.assert_frame_equal(one.table, two.table, rtol=0, atol=1e-12)


@dataclass(frozen=True)
class Broken:
    fault: str

    def detect(self, window):
        matrices = {"shape": np.zeros((2, 2)), "nan": np.full((12, 12), np.nan)}
        return lw.LeadLag(window.assets, matrices[self.fault])


@pytest.mark.parametrize("fault", ["shape", "nan", "raise"])
def test_a_broken_detector_is_named_with_the_windows_date(fault):
    with pytest.raises(lw.LagwiseError, match=r"window ending 2000-01-31: Broken"):
        lw.leaders(MODEL.market()[:42], Broken(fault))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"market": 100 * (1 + MODEL.returns()).cumprod()}, "prices"),
        ({"market": MODEL.market()[:0]}, "0 bars"),
        ({"market": lw.Market.from_returns(MODEL.returns()[["S000"]])}, "takes two assets"),
        ({"start": "2030"}, "0 bars"),
        ({"start": "soon"}, "start is"),
        ({"alpha": 5}, "alpha is 5"),
        ({"window": 1}, "window is 1"),
        ({"groups": 0}, "groups is 0"),
        ({"detector": "kmeans", "window": 5}, "needs at least 11"),
        ({"detector": "dtw-kmedoids", "n_clusters": 13}, "the 13 eligible assets"),
        ({"band": 3}, "Name it: --detector dtw-kmedoids"),
        ({"max_lag": 0}, "max_lag is 0"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(lw.LagwiseError, match=message):
        lw.leaders(**{"market": MODEL.market()} | arguments)


def test_it_says_when_the_default_year_leaves_most_of_the_data_unread():
    market = lw.Market.from_returns(lw.LaggedFactors(n_assets=12, n_bars=600).returns())
    first = str(market.times[0].date())
    (note,) = lw.leaders(market, "ccf").notes
    assert "last 252 of 600 bars" in note
    assert first in note
    assert not lw.leaders(market, "ccf", start=first).notes
