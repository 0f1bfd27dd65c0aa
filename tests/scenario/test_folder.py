import errno
import json
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lagwise as lw
from lagwise.cli import running
from lagwise.core.abridged import Abridged

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def scenario(prices_file):
    settings = {"data.path": prices_file, "data.index": "SPY", "placebo": 19}
    return lambda **more: lw.load_scenario(settings=settings | more)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def assert_same(found, expected):
    for name, value in vars(expected).items():
        if isinstance(value, pd.DataFrame):
            frame = getattr(found, name)
            assert frame.empty == value.empty
            if not value.empty:
                pd.testing.assert_frame_equal(frame, value, check_exact=True, check_freq=False)
        elif name == "answers":
            assert list(found.answers) == list(value)
            assert all(found.answers[key].equals(frame) for key, frame in value.items())
        elif name == "appraisal":
            assert_same(found.appraisal, value)
        elif name != "provenance":
            np.testing.assert_equal(getattr(found, name), value, name)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"strategy.name": "cluster-portfolio", "strategy.clusterer": "dbht", "strategy.window": 60},
        {"strategy.detector.band": 0},  # never trades
        {"sizing.vol_target": 2, "sizing.max_leverage": 1000, "execution.cost_bps": 9000},
    ],
)
def test_a_result_reopens_whole_and_its_scenario_reproduces_it(scenario, settings, tmp_path):
    result = scenario(**settings).run()
    lw.save_run(result, tmp_path / "run")
    for again in (
        lw.load_run(tmp_path / "run"),
        lw.load_scenario(tmp_path / "run/scenario.toml").run(),
    ):
        assert_same(again.record, result.record)
        assert_same(again.appraisal, result.appraisal)
        assert again.provenance.data == result.provenance.data
        assert again.warnings == result.warnings


def test_a_reopened_result_saves_the_same_figures(scenario, tmp_path):
    lw.save_run(scenario(**{"data.start": "2000-02-01"}).run(), tmp_path / "first")
    lw.save_run(lw.load_run(tmp_path / "first"), tmp_path / "second")
    for name in ("metrics.json", "returns.csv"):
        assert (tmp_path / "first" / name).read_text() == (tmp_path / "second" / name).read_text()
    first, second = (lw.load_scenario(tmp_path / n / "scenario.toml") for n in ("first", "second"))
    assert first.run().returns.equals(second.run().returns)


def test_a_walk_forward_and_its_sweep_reopen(scenario, tmp_path):
    grid = {"sweep.strategy.detector.n_clusters": [2, "silhouette"], "sweep.strategy.span": [1, 3]}
    walk = scenario(**grid, walk_forward={"train": 100, "test": 50}).sweep()
    lw.save_run(walk, tmp_path / "walk")
    lw.save_run(walk.sweep, tmp_path / "sweep")
    for again in (
        lw.load_run(tmp_path / "walk"),
        lw.load_scenario(tmp_path / "walk/scenario.toml").sweep(),
    ):
        assert_same(again.sweep, walk.sweep)
        assert_same(again.result.record, walk.result.record)
        pd.testing.assert_frame_equal(again.choices, walk.choices)
    assert_same(lw.load_run(tmp_path / "sweep"), walk.sweep)


def test_zoned_hourly_bars_reopen(tmp_path):
    returns = lw.LaggedFactors(n_assets=8, n_bars=90).returns()
    returns.index = pd.date_range("2024-03-29", periods=90, freq="h", tz="Europe/Paris")
    plan = lw.Plan(lw.strategies.LeadLagBaskets(lw.detectors.CCF()), placebo=3)
    result = lw.backtest(plan, lw.Market.from_returns(returns))
    lw.save_run(result, tmp_path / "run")
    assert_same(lw.load_run(tmp_path / "run").record, result.record)


def test_a_run_folder_replaces_only_itself(scenario, tmp_path):
    result, folder = scenario().run(), tmp_path / "run"
    lw.save_run(result, folder)
    lw.save_run(scenario(placebo=0).run(), folder)
    assert lw.load_run(folder).record.placebo.empty
    for name in ("notes.txt", "scenario.toml"):
        (folder / name).write_text("mine")
        before = contents(folder)
        with pytest.raises(lw.StorageError, match=name):
            lw.save_run(result, folder)
        assert contents(folder) == before
    with pytest.raises(lw.StorageError, match="did not write"):
        lw.save_run(result, tmp_path)


def test_any_field_of_a_record_reopens(scenario, tmp_path):
    result = scenario().run()
    answers = {"../expected": result.weights / 2, "Expected": result.weights / 3}
    rates = pd.DataFrame({"rate": 1e-4}, result.returns.index)
    more = {"control": "equal weight", "delay": 2, "risk_free": rates, "answers": answers}
    result.record = replace(result.record, warnings=(Abridged("A and 2 more", "ABC"),), **more)
    lw.save_run(result, tmp_path / "run")
    assert_same(lw.load_run(tmp_path / "run").record, result.record)
    assert lw.load_run(tmp_path / "run").warnings[0].lists == (("A", "B", "C"),)


@pytest.mark.parametrize("litter", [".DS_Store", "Thumbs.db", "record/._costs.parquet"])
def test_what_a_file_browser_leaves_is_ignored(scenario, tmp_path, litter):
    folder = shutil.copytree(STORED / "format-1-run", tmp_path / "run")
    (folder / litter).write_bytes(b"\0")
    lw.save_run(stored := lw.load_run(folder), folder)
    assert lw.load_run(folder).returns.equals(stored.returns)


def test_runs_that_start_in_one_second_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(time, "strftime", lambda *_: "20240102-030405")
    claims = [running.claim(None, "run") for _ in range(16)]
    assert not Path("runs").exists()
    with ThreadPoolExecutor(4) as pool:
        folders = set(pool.map(lambda claimed: claimed(), claims))
    assert folders == set(Path("runs").iterdir())
    assert len(folders) == 16


def test_a_full_disk_leaves_the_earlier_run_whole(scenario, tmp_path, monkeypatch):
    result, folder = scenario().run(), tmp_path / "runs" / "one"
    lw.save_run(result, folder)
    before = contents(folder.parent)

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    with pytest.raises(lw.StorageError, match="No space left"):
        lw.save_run(result, folder)
    assert contents(folder.parent) == before


def test_killing_a_writer_never_leaves_a_folder_that_reads_wrongly(scenario, tmp_path):
    results = [scenario(**{"strategy.span": span}).run() for span in (1, 5)]
    for name, result in zip(("a", "b", "out"), [*results, results[0]], strict=True):
        lw.save_run(result, tmp_path / name)
    script = (
        "import itertools, lagwise as lw\n"
        "for run in itertools.cycle([lw.load_run('a'), lw.load_run('b')]):\n"
        "    lw.save_run(run, 'out'); print(flush=True)"
    )
    for seed in range(3):
        command = [sys.executable, "-c", script]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as writer:
            assert writer.stdout.readline()
            time.sleep(random.Random(seed).uniform(0, 0.3))
            writer.kill()
        # Between two renames the earlier run is whole, but under a hidden name beside its own.
        folder = next(p for p in (tmp_path / "out", *tmp_path.glob(".out-*/old")) if p.exists())
        found = lw.load_run(folder)
        (same,) = [result for result in results if result.returns.equals(found.returns)]
        assert found.metrics["sharpe"] == same.metrics["sharpe"]


def test_damage_and_a_newer_format_are_refused(tmp_path):
    folder = shutil.copytree(STORED / "format-1-run", tmp_path / "run")
    with pytest.raises(lw.StorageError, match="not a run folder"):
        lw.load_run(tmp_path)
    (folder / "weights.parquet").write_bytes(b"")
    with pytest.raises(lw.StorageError, match=r"weights\.parquet is missing or was changed"):
        lw.load_run(folder)
    (folder / "run.json").write_text('{"format": 99}')
    with pytest.raises(lw.StorageError, match="Upgrade lagwise"):
        lw.load_run(folder)
    (folder / "run.json").write_text('{"form')
    with pytest.raises(lw.StorageError, match="damaged"):
        lw.load_run(folder)


@pytest.mark.parametrize("name", ["format-1-run", "format-2-run"])
def test_a_stored_run_opens_and_reproduces(name):
    folder = STORED / name
    stored, rerun = lw.load_run(folder), lw.load_scenario(folder / "scenario.toml").run()
    assert stored.metrics["sharpe"] == json.loads((folder / "metrics.json").read_text())["sharpe"]
    for frame in ("ledger", "costs", "weights", "placebo", "by_delay", "by_cost", "scores"):
        found, expected = getattr(stored.record, frame), getattr(rerun.record, frame)
        assert list(found.columns) == list(expected.columns)
        np.testing.assert_allclose(found, expected, atol=1e-12)
    assert stored.verdict in stored.tearsheet().html


def test_a_stored_walk_forward_of_format_1_opens_and_reproduces():
    folder = STORED / "format-1-walk-forward"
    stored, rerun = lw.load_run(folder), lw.load_scenario(folder / "scenario.toml").sweep()
    np.testing.assert_allclose(stored.sweep.returns, rerun.sweep.returns, atol=1e-12)
    np.testing.assert_allclose(stored.returns, rerun.returns, atol=1e-12)
    assert stored.choices["point"].tolist() == rerun.choices["point"].tolist()
    assert "<html" in stored.tearsheet().html
