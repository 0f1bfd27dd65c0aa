import errno
import json
import socket
import sys
from pathlib import Path

import pandas as pd
import pytest

import lagwise as lw
from lagwise.cli import running
from tests.engine.probes import assert_same

SCENARIO = """
[data.simulate]
n_assets = 12
n_bars = 150

[strategy.detector]
n_clusters = 2

[sweep]
"strategy.span" = [1, 3]
"strategy.detector" = [{ name = "ccf" }, { name = "dtw-kmedoids", n_clusters = 3, band = "none" }]
"""


@pytest.fixture
def scenario(tmp_path):
    (path := tmp_path / "grid.toml").write_text(SCENARIO)
    return path


def test_a_sweep_opens_with_a_verdict_and_its_folder_reproduces_it(command, scenario):
    done = command("sweep", scenario, "--out", "swept")
    saved = lw.load_run("swept")
    assert done.returncode == 0
    assert done.stdout.strip().startswith(saved.verdict)
    assert len(saved.table) == 4
    assert_same(saved, lw.load_scenario("swept/scenario.toml").sweep(cache=False))


def test_a_key_is_swept_or_fixed_from_the_command_line(command, scenario):
    settings = ("--set", "strategy.detector=ccf", "--set", "sweep.sizing.hold=[1, 2, 3]")
    assert command("sweep", scenario, *settings, "--out", "swept").returncode == 0
    assert lw.load_run("swept").keys == ("strategy.span", "sizing.hold")


def test_a_walk_forward_is_saved_with_its_choices(command, scenario):
    assert "lower walk_forward.train" in command("sweep", scenario, "--walk-forward").stderr
    folds = ("--set", "walk_forward.train=40", "--set", "walk_forward.test=30")
    assert "Out of sample" in command("sweep", scenario, *folds, "--out", "walked").stdout
    assert len(lw.load_run("walked").choices) == 3


def test_a_grid_over_the_limit_writes_nothing(command, scenario):
    done = command("sweep", scenario, "--set", f"sweep.seed={list(range(2000))}")
    assert done.returncode == 1
    assert "8,000 points; the limit is 4,096" in done.stderr
    assert not Path("runs").exists()


def test_a_full_disk_keeps_the_figures_and_the_earlier_folder(command, scenario, monkeypatch):
    first = command("sweep", scenario, "--out", "swept")

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    second = command("sweep", scenario, "--out", "swept")
    assert (second.returncode, second.stdout) == (1, first.stdout)
    assert "No space left" in second.stderr
    assert len(lw.load_run("swept").table) == 4


def test_an_unreachable_scheduler_is_one_message(command, scenario, monkeypatch):
    monkeypatch.setattr(running, "CONNECT_SECONDS", 0.3)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    done = command("sweep", scenario, "--scheduler", address)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: No Dask scheduler answers at {address}")
    assert not Path("runs").exists()
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "lagwise[dask]" in command("sweep", scenario, "--scheduler", address).stderr


def test_the_cache_is_shown_and_cleared(command, scenario, tmp_path, monkeypatch):
    monkeypatch.setenv("LAGWISE_CACHE", str(tmp_path))
    monkeypatch.setattr("lagwise.engine.studies.cache.QUICK_SECONDS", 0.0)  # keep every answer
    assert "0 answers" in command("cache").stdout
    command("orders", scenario)
    assert "130 answers" in command("cache").stdout
    assert "\n0 answers" in command("cache", "--clear").stdout
    assert list(tmp_path.iterdir()) == [scenario]


def test_orders_agree_in_every_format(command, scenario):
    Path("held.csv").write_text("asset,value\nS001,250\n=OLD(),100\n")
    asked = ("orders", scenario, "--holdings", "held.csv", "--capital", 1000)
    loaded, held = lw.load_scenario(scenario), {"S001": 0.25, "=OLD()": 0.1}
    expected = lw.orders(loaded.plan, loaded.market(), held, 1000).table

    facts = json.loads(command(*asked, "--format", "json").stdout)
    assert facts["date"] == "2000-07-28"
    assert "stale" in facts["warnings"][0]
    pd.testing.assert_frame_equal(pd.DataFrame(facts["orders"]).set_index("asset"), expected)

    done = command(*asked, "--format", "csv")
    Path("orders.csv").write_text(done.stdout)
    rows = pd.read_csv("orders.csv", index_col="asset")
    assert rows["value"].tolist() == pytest.approx(expected["value"].tolist())
    assert set(rows["date"]) == {"2000-07-28"}
    assert "'=OLD()" in rows.index
    assert "stale" in done.stderr

    table = command(*asked).stdout
    assert all(text in table for text in (*expected.index, "2000-07-28", "stale"))


def test_the_table_of_orders_lists_trades_in_lots_from_an_empty_account(command):
    Path("coins.csv").write_text("date,A,B\n2024-01-02,0.00123,50\n2024-01-03,0.00124,51\n")
    Path("book.csv").write_text("date,A,B\n2024-01-03,0.5,0.001\n")
    Path("held.csv").write_text("asset,weight\n")
    asked = ("orders", "--data", "coins.csv", "--weights", "book.csv", "--capital", 1000)
    shown = command(*asked, "--lot", 100, "--holdings", "held.csv").stdout
    assert all(text in shown for text in ("0.00124", "403,200", "stay as they are: 1."))
    assert "own book" not in shown
    assert "own book" in command(*asked).stdout
