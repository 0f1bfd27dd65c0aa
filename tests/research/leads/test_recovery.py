from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import lagwise as lw
from lagwise import LaggedFactors

SMALL = {"n_assets": 24, "n_bars": 40}


@dataclass(frozen=True)
class FirstLeads:
    def detect(self, window):
        place = np.arange(len(window.assets))
        return lw.LeadLag(window.assets, np.sign(place - place[:, None]), "score")


@dataclass(frozen=True)
class Broken:
    def detect(self, window):
        raise KeyError("lost")


def by_hand(model, rows=slice(None)):
    found = lw.detect(model.returns().iloc[rows], n_clusters=2)
    errors = found.matrix.to_numpy() - model.matrix
    pairs = ~np.eye(model.n_assets, dtype=bool)
    ari = adjusted_rand_score(model.labels, found.labels)
    return ari, (errors[pairs] ** 2).mean(), (errors[model.related] == 0).mean()


def test_trials_are_what_detect_gives_on_each_seeds_market():
    found = lw.recovery("dtw-kmedoids", SMALL | {"seed": 7}, seeds=3)
    expected = [by_hand(LaggedFactors(**SMALL, seed=seed)) for seed in (7, 8, 9)]
    assert found.trials["seed"].tolist() == [7, 8, 9]
    np.testing.assert_allclose(found.trials[["ari", "mse", "exact"]], expected)
    row = found.table.iloc[0]
    assert row.exact_low < row.exact == pytest.approx(np.mean(expected, axis=0)[2])


def test_sliding_windows_are_scored_singly_and_pooled():
    model = LaggedFactors(24, 101, noise=0.5)
    found = lw.recovery("dtw-kmedoids", model, seeds=1, window=21, step=8)
    table = found.table.set_index("view")
    each = [by_hand(model, slice(end - 21, end)) for end in range(21, 102, 8)]
    np.testing.assert_allclose(
        table.loc["per window", ["ari", "mse", "exact"]].tolist(), np.mean(each, axis=0)
    )
    assert table.exact["pooled"] > table.exact["per window"] + 0.1


def test_a_swept_option_reaches_only_the_detectors_that_have_it():
    sweep = {"model.n_factors": np.array([1, 3]), "detector.band": [1, 5]}
    found = lw.recovery(model={"n_assets": 36, "noise": 0}, sweep=sweep, seeds=2)
    exact = found.table.set_index(["detector", *found.axes]).exact.unstack()
    assert (exact.loc["aligned-factors"] == 1).all(axis=None)
    assert (exact[5]["dtw-kmedoids"] == 1).all()
    assert (exact[1]["dtw-kmedoids"] < 0.6).all()


def test_only_detectors_that_cluster_assets_are_told_the_number_of_factors():
    given = ["dtw-kmedoids", {"name": "dtw-kmedoids", "n_clusters": 6}, "kmeans", "levy-area"]
    found = lw.recovery(given, SMALL, seeds=1)
    assert [one.get("n_clusters") for one in found.settings["detectors"]] == [None, 6, 12, None]
    assert found.notes == ("Told the true number of factors, as n_clusters: dtw-kmedoids.",)
    assert found.table["ari"].isna().tolist() == [False, False, True, True]
    assert found.table["exact"].isna().tolist() == [False, False, False, True]


def test_the_order_of_the_models_assets_gives_nothing_away():
    assert lw.recovery(FirstLeads(), seeds=30).table.direction[0] == pytest.approx(0.5, abs=0.1)


def test_settings_give_the_same_result_on_any_number_of_workers():
    sweep, steps = {"window": [None, 30], "model.noise": [0.5, 2]}, []
    first = lw.recovery(model=SMALL, sweep=sweep, seeds=3, workers=1)
    again = lw.recovery(**first.settings, workers=3, progress=lambda *step: steps.append(step))
    pd.testing.assert_frame_equal(first.trials, again.trials, check_exact=True)
    assert steps[-1] == (12, 12)


def test_detectors_with_one_name_get_their_own_rows():
    twins = [lw.detectors.CCF(), lw.detectors.CCF("peak")]
    assert lw.recovery(twins, SMALL, seeds=1).table.detector.tolist() == ["ccf (1)", "ccf (2)"]


def test_a_failure_names_the_detector_and_the_market():
    with pytest.raises(lw.PluginError, match=r"seed 0.*bar 100: Broken raised KeyError"):
        lw.recovery(Broken())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"detectors": []}, "detectors is empty"),
        ({"detectors": "dtw-kmedoid"}, 'Did you mean "dtw-kmedoids"'),
        ({"model": {"nois": 1}}, 'Did you mean "noise"'),
        ({"sweep": {"noise": [1]}}, 'Did you mean "model.noise"'),
        ({"sweep": {"model.noise": 1}}, "must be a list"),
        ({"sweep": {"model.noise": []}}, "one or more values"),
        ({"sweep": {"model.noise": [1, -1]}}, "model.noise is -1"),
        ({"sweep": {"detector.band": [-1]}}, "detector.band is -1"),
        ({"detectors": "ccf", "sweep": {"detector.band": [1]}}, "is no option"),
        ({"window": 101}, "at most model.n_bars, 100"),
        ({"window": 6}, "aligned-factors needs at least"),
        ({"seeds": 0}, "seeds is 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(lw.OptionError, match=message):
        lw.recovery(**arguments)


def test_partial_lags_bring_in_the_detector_that_sees_them():
    model = {"n_assets": 12, "n_bars": 1000, "max_lag": 1, "noise": 0.7, "partial": 0.3}
    direction = lw.recovery(model=model, seeds=2).table.set_index("detector")["direction"]
    assert direction["granger"] > 0.95
    assert direction["dtw-kmedoids"] < 0.7
