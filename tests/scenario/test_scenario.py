import datetime as dt

import pandas as pd
import pytest

import lagwise as lw
from lagwise.scenario.overrides import parse_settings


@pytest.fixture
def write(tmp_path, prices_file):
    def write(text, **how):
        path = tmp_path / "fast.toml"
        path.write_text(f'{text}\n[data]\npath = "{prices_file.name}"\n', **how)
        return path

    return write


def test_no_scenario_is_the_papers_rule(prices_file):
    plan = lw.load_scenario(settings={"data.path": prices_file}).plan
    detector = lw.detectors.DTWKMedoids(n_clusters=5, band=5, lag="mode")
    baskets = lw.strategies.LeadLagBaskets(detector, 21, 0.75, 0.25, 7, "laggers")
    sizing, execution = lw.Sizing(hold=7, vol_target=0.15), lw.Execution(delay=1, cost_bps=2)
    assert plan == lw.Plan(baskets, sizing, execution, placebo=99)


def test_settings_do_not_leak_into_the_next_scenario(prices_file):
    lw.load_scenario(settings={"data.path": prices_file, "sizing.hold": 2})
    assert lw.load_scenario(settings={"data.path": prices_file}).plan.sizing.hold == 7


def test_a_named_strategy_comes_with_the_sizing_that_suits_it(prices_file):
    class Slow(lw.strategies.ClusterPortfolio):
        sizing = {"hold": 3, "max_weight": 0.2}  # noqa: RUF012

    class Plugin:
        @lw.hookimpl
        def lagwise_strategies(self):
            return {"slow": Slow}

    def sizing(name, **more):
        settings = {"data.path": prices_file, "strategy.name": name} | more
        return lw.load_scenario(settings=settings, registry=lw.Registry([Plugin()])).plan.sizing

    assert sizing("lead-lag-baskets") == lw.Sizing(hold=7, vol_target=0.15)
    assert sizing("cluster-portfolio") == lw.Sizing()
    more = {"strategy.clusterer": "dbht", "sizing.hold": 2}
    assert sizing("slow", **more) == lw.Sizing(hold=2, max_weight=0.2)


def test_a_file_without_sizing_takes_targets_as_they_are(write):
    assert lw.load_scenario(write("")).plan.sizing == lw.Sizing()


def test_paths_are_relative_to_the_file_and_settings_to_the_working_folder(
    write, prices_file, tmp_path, monkeypatch
):
    path, elsewhere = write(""), tmp_path / "elsewhere"
    elsewhere.mkdir()
    pd.read_csv(prices_file).iloc[:50].to_csv(elsewhere / prices_file.name, index=False)
    monkeypatch.chdir(elsewhere)
    assert len(lw.load_scenario(path).market()) == 300
    assert len(lw.load_scenario(path, {"data.path": prices_file.name}).market()) == 50


def test_a_byte_order_mark_and_windows_line_ends_are_read(write):
    path = write("placebo = 19", encoding="utf-8-sig", newline="\r\n")
    assert lw.load_scenario(path).plan.placebo == 19


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[strategy.detector]\nname = "dtw-kmedoid"', 'Did you mean "dtw-kmedoids"?'),
        ("[strategy]\nwindw = 5", 'strategy.windw is not an option. Did you mean "window"?'),
        ("[sizng]\nhold = 5", 'Did you mean "sizing"?'),
        ("[sizing]\nhold = 0", "sizing.hold is 0"),
        ("[sizing]\nvol_target = 15", "sizing.vol_target is 15"),
        ("[execution]\ndelay = true", "execution.delay is True"),
        ("[strategy]\nleaders = nan", "strategy.leaders is nan"),
        ("sizing = 3", "it must be a table"),
        ("sweep = 3", "it must be a table"),
        ("strategy = 3", "strategy is 3"),
        ('[sweep]\n"strategy.span" = 3', "must be a list"),
        ("[walk_forward]\ntrian = 3", 'Did you mean "train"?'),
        ("[strategy]\nname = lead-lag-baskets", "The line is: name = lead-lag-baskets"),
        ('[data]\npath = "C:\\Users\\prices.csv"', "single quotes"),
        ("[data]\nindex = \u201cSPY\u201d", "plain quotes"),
    ],
)
def test_a_mistake_is_named_with_its_file(write, text, words):
    with pytest.raises(lw.OptionError, match=r"fast\.toml") as error:
        lw.load_scenario(write(text))
    assert words in str(error.value)


def test_naming_another_plugin_drops_the_options_of_the_files_own(write):
    path = write('[strategy.detector]\nname = "dtw-kmedoids"\nband = 3')

    def detector(**settings):
        given = {f"strategy.detector.{key}": value for key, value in settings.items()}
        return lw.load_scenario(path, given).plan.strategy.detector

    assert detector(name="ccf") == lw.detectors.CCF()
    assert detector(variant="peak", name="ccf") == lw.detectors.CCF(variant="peak")
    assert detector(name="dtw-kmedoids") == lw.detectors.DTWKMedoids(band=3)


def test_a_key_that_is_set_leaves_the_grid_and_another_can_join(write):
    path = write('[sweep]\nstrategy.span = [1, 3]\n"sizing.hold" = [1, 2]')
    settings = {"strategy.span": 5, "sweep.strategy.window": [10, 20]}
    grid = lw.load_scenario(path, settings).grid
    assert grid == {"sizing.hold": [1, 2], "strategy.window": [10, 20]}


def test_data_keys_can_be_swept(write):
    path = write('placebo = 0\n[sweep]\n"data.index" = ["none", "SPY"]')
    swept = lw.load_scenario(path).sweep()
    hedged = lw.load_scenario(path, {"data.index": "SPY"}).run()
    assert swept.returns[1].tolist() == hedged.returns.tolist() != swept.returns[0].tolist()


def test_command_line_values_are_toml_or_else_text():
    given = ["a=1", "b=SPY", "c=2000-01-01", "d=[1, 2]", "e = S&P 500", "f=x=y"]
    assert parse_settings(given) == {
        "a": 1,
        "b": "SPY",
        "c": dt.date(2000, 1, 1),
        "d": [1, 2],
        "e": "S&P 500",
        "f": "x=y",
    }


def test_the_starter_spells_out_the_defaults(command, prices_file):
    assert command("init").returncode == 0
    assert command("init").returncode == 1
    default = lw.load_scenario(settings={"data.path": prices_file})
    assert lw.load_scenario("scenario.toml").plan == default.plan


def test_a_signal_and_its_groups_are_found_beside_the_scenario(write, tmp_path, monkeypatch):
    (tmp_path / "scores.csv").write_text("date,S000,S001\n2000-03-01,1,-2\n")
    (tmp_path / "groups.csv").write_text("asset,group\nS000,a\nS001,a\n")
    text = (
        '[strategy]\nname = "given-scores"\nfile = "scores.csv"\n[sizing]\nneutral = "groups.csv"'
    )
    path = write(text)
    monkeypatch.chdir(tmp_path.parent)
    assert lw.load_scenario(path).run().weights["S000"].iloc[-1] > 0
