import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lagwise as lw

FILES = {
    "metrics.json",
    "returns.csv",
    "weights.parquet",
    "scenario.toml",
    "run.json",
    "tearsheet.html",
}


def test_run_prints_a_verdict_and_writes_what_python_gives(command, prices_file):
    done = command("run", "--data", prices_file, "--set", "data.index=SPY", "--out", "runs/a")
    assert done.returncode == 0, done.stderr
    strategy = lw.strategies.LeadLagBaskets(lw.detectors.DTWKMedoids())
    plan = lw.Plan(strategy, lw.Sizing(hold=7, vol_target=0.15))
    result = lw.backtest(plan, lw.read_market(prices_file, index="SPY"), cache=False)
    assert done.stdout.strip().startswith(result.verdict)
    assert {path.name for path in Path("runs/a").iterdir()} >= FILES
    assert json.loads(Path("runs/a/metrics.json").read_text()) == result.metrics
    returns = pd.read_csv("runs/a/returns.csv", converters={"net": float})
    assert list(returns) == ["date", "gross", "net", "turnover"]
    assert returns["net"].tolist() == result.returns.tolist()


def test_with_no_index_the_summary_says_so_and_each_run_gets_its_folder(command, prices_file):
    for _ in range(2):
        assert "nothing is hedged" in command("run", "--data", prices_file).stdout
    assert len(list(Path("runs").iterdir())) == 2


def test_the_demo_shows_a_simulated_yes_and_no_and_what_to_do_next(command):
    lines = command("demo", "--out", "both").stdout.strip().splitlines()
    yes, no = (lw.load_run(f"both/{name}").appraisal.doubts for name in ("demo", "demo-no-lead"))
    assert not yes
    assert "placebo" in no
    assert "luck" not in no
    assert "simulated" in lines[0]
    assert lines[-1].strip().startswith("lagwise run --data")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "--data FILE"),
        (["--data", "absent.csv"], "absent.csv"),
        (["absent.toml"], "no scenario file"),
        (["prices.csv"], "--data"),
        (["--data", "prices.csv", "--set", "span"], "KEY=VALUE"),
        (["--data", "prices.csv", "--set", "span=3"], "not part of a scenario"),
        (["--data", "prices.csv", "--set", "data.index=SPX"], 'Did you mean "SPY"?'),
        (["--data", "prices.csv", "--set", "data.idx=SPY"], 'Did you mean "index"?'),
        (["--data", "prices.csv", "--set", "strategy.window=400"], "shorten strategy.window"),
        (["--data", "prices.csv", "--set", "strategy.detector.n_clusters=20"], "at least 20"),
        (["--data", "prices.csv", "--set", "execution.impact=1"], "no volume"),
        (["--data", "prices.csv", "--out", "prices.csv"], "is a file"),
        (["--data", "prices.csv", "--out", "."], "working folder"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(command, prices_file, arguments, words):
    done = command("run", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.count("Error:") == 1
    assert words in done.stderr
    assert list(Path().iterdir()) == [Path(prices_file.name)]


def test_names_stay_text_in_the_terminal(command, prices_file):
    prices = pd.read_csv(prices_file, index_col=0).rename(columns={"SPY": "[red]\x1b[2J"})
    prices.iloc[100:, -1] = None
    prices.to_csv("[bold]odd.csv")
    done = command("run", "--data", "[bold]odd.csv", "--set", "strategy.laggers=1")
    assert "[bold]odd.csv" in done.stdout
    assert "[red]" in done.stdout
    assert "\x1b" not in done.stdout


def test_plugins_lists_names_with_options_and_explains_one(command):
    listing = command("plugins").stdout
    for words in ("dtw-kmedoids", "n_clusters=5", "dbht", "hrp", "lead-lag-follow", "sortino"):
        assert words in listing
    assert "the longest lag" in command("plugins", "dtw-kmedoids").stdout
    assert "Did you mean" in command("plugins", "dtw-kmedoid").stderr


def test_help_loads_no_heavy_library():
    script = "import sys, lagwise.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "numba", "pydantic"} & set(loaded)


def test_the_strategy_and_the_index_have_flags(command, prices_file):
    flags = ("--data", prices_file, "--strategy", "cluster-portfolio", "--index", "S001")
    command("run", *flags, "--set", "strategy.window=60", "--out", "done")
    loaded = lw.load_scenario("done")
    assert loaded.plan.strategy.clusterer == lw.structure.Linkage()
    assert (loaded.plan.sizing, loaded.market().index) == (lw.Sizing(), "S001")


@pytest.mark.parametrize("flag", ["--scores", "--weights"])
def test_a_signal_from_a_file_reruns_from_anywhere(command, prices_file, flag, monkeypatch):
    prices = pd.read_csv(prices_file, index_col=0)
    prices.pct_change(20).to_csv("signal.csv")
    groups = pd.Series(np.arange(prices.shape[1]) % 2, prices.columns)
    groups.to_csv("groups.csv")
    neutral = ("--set", "sizing.neutral=groups.csv")
    command("run", "--data", prices_file, flag, "signal.csv", *neutral, "--out", "first")
    first = Path("first").absolute()
    monkeypatch.chdir(first / "record")
    again = lw.load_scenario(first).run()
    assert again.returns.any()
    assert again.returns.equals(lw.load_run(first).returns)
